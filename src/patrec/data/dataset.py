"""What reading gives, and what a trained model asks of it."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data.source import counted, listed

Kind: TypeAlias = Literal["table", "recordings", "strings"]
PLACE = "place"  # names the index of the extras, in a sample of a larger input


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
    kind : what its samples are. `columns` are the channels of recordings, or the one column that
        holds strings.
    recording : the column that told the recordings of a long table apart, if any.
    """

    columns: tuple[str, ...]
    text: frozenset[str]
    label: str | None
    unused: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    kind: Kind = "table"
    recording: str | None = None


@dataclass(frozen=True)
class Portion:
    """Successive samples that come from one file."""

    file: str  # empty if it is the only one
    samples: int
    skipped: tuple[int, ...] = ()  # its data rows, from 0, that were left out for want of a label


@dataclass(frozen=True)
class Dataset:
    """The samples of one or more files, in file order. A recording is one sample.

    Attributes
    ----------
    X : by `kind`, a DataFrame of features (float64 for numbers, `str` for text, NaN for
        gaps), a list of recordings (float64 DataFrames of steps × channels), or a list of strings.
    y : the labels as text, named after their column.
    groups : the group of each sample as text, named after its column.
    amounts : the `value` of LIBSVM's `label;value`, a .ts file's target, or a listing's amount.
    extras : the columns that are neither features, label nor group, as written.
    notes : a sentence for everything that was skipped or guessed.
    order : the names of all columns, the label's too, as they stand in the first file.
    times : when each sample was taken; dates and clock times are in seconds.
    string_column : the column that the strings came from.
    portions : the samples file by file, if there are several files or rows were left out.
    recording_column : the column that told the recordings of a long table apart.
    """

    X: Any
    y: "pd.Series[str] | None"
    groups: "pd.Series[str] | None"
    amounts: Any
    extras: pd.DataFrame
    notes: tuple[str, ...]
    order: tuple[str, ...] = ()
    times: "pd.Series[float] | None" = None
    string_column: str = "string"
    portions: tuple[Portion, ...] = ()
    recording_column: str | None = None

    @property
    def kind(self) -> Kind:
        if isinstance(self.X, pd.DataFrame):
            return "table"
        return "strings" if isinstance(self.X[0], str) else "recordings"

    @property
    def columns(self) -> list[str]:
        """The names of the features, the channels, or the one column of strings."""
        if self.kind == "strings":
            return [self.string_column]
        return list((self.X if self.kind == "table" else self.X[0]).columns)

    @property
    def stretches(self) -> IntArray | None:
        """In a sample of a larger input, the same number for rows that followed each other."""
        places = self.extras.index
        return np.cumsum(np.diff(places, prepend=-2) != 1) if places.name == PLACE else None

    def facts(self) -> dict[str, Any]:
        """What was read, as plain data, ready for JSON. `rows` counts samples of any kind."""
        facts: dict[str, Any] = {
            "kind": self.kind,
            "rows": len(self.X),
            "features": self.columns,
            "text_features": [],
            "gaps": {name: int(n) for name, n in zip(self.columns, self._gaps(), strict=True) if n},
            "label": None if self.y is None else self.y.name,
            "classes": _sizes(self.y),
            "group": None if self.groups is None else self.groups.name,
            "groups": _sizes(self.groups),
            "warnings": list(self.notes),
        }
        if self.kind == "table":
            facts["text_features"] = list(self.X.select_dtypes(exclude="number").columns)
        elif self.kind == "recordings":
            facts["steps"] = _lengths(self.X)
        else:
            facts |= {"lengths": _lengths(self.X), "alphabet": sorted(set().union(*self.X))}
        return facts

    def summary_lines(self) -> list[tuple[str, str]]:
        """What was read, in plain words: a title and a text for each line."""
        facts = self.facts()
        rows, names = facts["rows"], facts["features"]
        if self.kind == "table":
            size = f"{counted(rows, 'row')}, {counted(len(names), 'feature')}"
            parts = ("Features", listed(names))
        elif self.kind == "recordings":
            steps, channels = _span(facts["steps"], "step"), counted(len(names), "channel")
            size = f"{counted(rows, 'recording')} of {steps}, {channels}"
            parts = ("Channels", listed(names))
        else:
            symbols = _span(facts["lengths"], "symbol")
            size = f'{counted(rows, "string")} of {symbols}, from "{self.string_column}"'
            alphabet = facts["alphabet"]
            shown = " ".join(alphabet[:40]) + " …" * (len(alphabet) > 40)
            parts = ("Alphabet", f"{counted(len(alphabet), 'symbol')}: {shown}")
        gaps = counted(sum(facts["gaps"].values()), "cell")
        lines = [
            ("Data", size),
            parts,
            ("Text", listed(facts["text_features"])),
            ("Gaps", f"{gaps} in {listed(facts['gaps'])}" if facts["gaps"] else ""),
            ("Classes", _sizes_text(facts["classes"], facts["label"])),
            ("Groups", _sizes_text(facts["groups"], facts["group"])),
        ]
        return [(title, text) for title, text in lines if text]

    def _gaps(self) -> Any:
        if self.kind == "recordings":
            return sum(np.isnan(steps.to_numpy()).sum(axis=0) for steps in self.X)
        return self.X.isna().sum() if self.kind == "table" else [self.X.count("")]


def _sizes(column: "pd.Series[str] | None") -> dict[Any, int]:
    return {} if column is None else column.value_counts().sort_index().to_dict()


def _sizes_text(sizes: dict[str, int], column: str) -> str:
    shown = [f'"{_ending(name)}" ({count:,})' for name, count in sizes.items()]
    return f'{listed(shown, quote="")}, from "{column}"' if sizes else ""


def _ending(name: str) -> str:
    """A name short enough to list. Paths differ at their ends."""
    return name if len(name) <= 45 else f"…{name[-44:]}"


def _lengths(samples: list[Any]) -> dict[str, float]:
    lengths = [len(sample) for sample in samples]
    return {"min": min(lengths), "median": float(np.median(lengths)), "max": max(lengths)}


def _span(lengths: dict[str, int], noun: str) -> str:
    longest = counted(lengths["max"], noun)
    return longest if lengths["min"] == lengths["max"] else f"{lengths['min']:,} to {longest}"
