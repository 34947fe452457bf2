"""What reading gives, and what a trained model asks of it."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from patrec.data.source import counted, listed


@dataclass(frozen=True)
class Layout:
    """What a trained model expects of a new file.

    Attributes
    ----------
    columns : the feature columns it needs, in order.
    text : those of them that hold text; the rest hold numbers.
    label : the name of the label column in training, if known.
    unused : training columns that it does not need, such as identifiers and counters.
    order : the training columns as they stood in the file, if known. A label that is not among them
        is taken to come last.
    """

    columns: tuple[str, ...]
    text: frozenset[str]
    label: str | None
    unused: tuple[str, ...] = ()
    order: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """The samples of one or more files, a row each, in file order.

    Attributes
    ----------
    X : by `kind`, a DataFrame of features (float64 for numbers, `str` objects for text, NaN for
        gaps), a list of recordings (float64 DataFrames of steps × channels), or a list of strings.
    y : the labels as text, named after their column.
    groups : the group of each row as text, named after its column.
    amounts : the `value` of LIBSVM's `label;value`.
    extras : the columns that are neither features, label nor group, as written.
    notes : a sentence for everything that was skipped or guessed.
    order : the names of all columns, the label's too, as they stand in the first file.
    times : when each sample was taken; dates and clock times are in seconds.
    """

    X: Any
    y: "pd.Series[str] | None"
    groups: "pd.Series[str] | None"
    amounts: "pd.Series[float] | None"
    extras: pd.DataFrame
    notes: tuple[str, ...]
    order: tuple[str, ...] = ()
    times: "pd.Series[float] | None" = None

    @property
    def kind(self) -> Literal["table", "recordings", "strings"]:
        if isinstance(self.X, pd.DataFrame):
            return "table"
        return "strings" if isinstance(self.X[0], str) else "recordings"

    def facts(self) -> dict[str, Any]:
        """What was read, as plain data, ready for JSON."""
        return {
            "rows": len(self.X),
            "features": list(self.X.columns),
            "text_features": list(self.X.select_dtypes(exclude="number").columns),
            "gaps": {name: int(count) for name, count in self.X.isna().sum().items() if count},
            "label": None if self.y is None else self.y.name,
            "classes": {} if self.y is None else self.y.value_counts().sort_index().to_dict(),
            "warnings": list(self.notes),
        }

    def summary_lines(self) -> list[tuple[str, str]]:
        """What was read, in plain words: a title and a text for each line."""
        facts = self.facts()
        sizes = [f'"{name}" ({count:,})' for name, count in facts["classes"].items()]
        gaps = counted(sum(facts["gaps"].values()), "cell")
        lines = [
            ("Data", f"{counted(len(self.X), 'row')}, {counted(self.X.shape[1], 'feature')}"),
            ("Features", listed(facts["features"])),
            ("Text", listed(facts["text_features"])),
            ("Gaps", f"{gaps} in {listed(facts['gaps'])}" if facts["gaps"] else ""),
            ("Classes", f'{listed(sizes, quote="")}, from "{facts["label"]}"' if sizes else ""),
        ]
        return [(title, text) for title, text in lines if text]
