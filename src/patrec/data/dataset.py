"""What reading gives, and what a trained model asks of it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Layout:
    """What a trained model expects of a new file.

    Attributes
    ----------
    columns : the feature columns it needs, in order.
    text : those of them that hold text; the rest hold numbers.
    label : the name of the label column in training, if known.
    unused : training columns that it does not need, such as identifiers and counters.
    """

    columns: tuple[str, ...]
    text: frozenset[str]
    label: str | None
    unused: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """The samples of one or more files, a row each, in file order.

    Attributes
    ----------
    X : the features: float64 for numbers, `str` objects for text, NaN for gaps.
    y : the labels as text, named after their column.
    groups : the group of each row as text, named after its column.
    amounts : the `value` of LIBSVM's `label;value`.
    extras : the columns that are neither features, label nor group, as written.
    notes : a sentence for everything that was skipped or guessed.
    """

    X: pd.DataFrame
    y: "pd.Series[str] | None"
    groups: "pd.Series[str] | None"
    amounts: "pd.Series[float] | None"
    extras: pd.DataFrame
    notes: tuple[str, ...]
