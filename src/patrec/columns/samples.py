"""Rows or recordings, as one table whose columns can be screened and encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, IntArray
from patrec.columns.table import as_table
from patrec.data import Dataset
from patrec.errors import InputError
from patrec.signals import Recordings
from patrec.signals.packing import pack


@dataclass(frozen=True)
class Samples:
    """`table` has the rows or, end to end, the steps of recordings with these `lengths`."""

    table: pd.DataFrame
    lengths: IntArray | None = None
    files: Sequence[str] | None = None

    @classmethod
    def of(cls, X: Any, channels: Sequence[str] | None = None) -> Self:
        """With `channels`, X is taken as recordings, and a channel that one lacks is all gaps."""
        files = None
        if isinstance(X, Dataset):
            if X.kind == "strings":
                raise InputError(
                    f'The samples are strings of symbols, from column "{X.columns[0]}", but this '
                    "takes tables and recordings. Make a table of features from them."
                )
            files, X = X.extras["file"].tolist() if "file" in X.extras else None, X.X
        if channels is None and not are_recordings(X):
            return cls(as_table(X))
        if isinstance(X, pd.DataFrame) and channels and set(channels) <= set(X.columns):
            X = [X]
        if isinstance(X, Recordings):
            return cls(pd.DataFrame(X.values, columns=X.channels, copy=False), X.lengths, files)
        if isinstance(X, list | tuple) and X:
            X = [_completed(each, channels) for each in X] if channels else X
            X = [each if len(np.shape(each)) == 0 or len(each) else _blank(each) for each in X]
        values, lengths, names = pack(X, None)
        return cls(pd.DataFrame(values, columns=names, copy=False), lengths, files)

    def __len__(self) -> int:
        return len(self.table if self.lengths is None else self.lengths)

    def per_row(self, each_sample: Array) -> Array:
        return each_sample if self.lengths is None else np.repeat(each_sample, self.lengths)

    def name(self, sample: int) -> str:
        return f"Recording {sample + 1:,}" if self.files is None else self.files[sample]


def are_recordings(X: Any) -> bool:
    """Equally long lists of numbers are the rows of a table."""
    if isinstance(X, Recordings) or getattr(X, "ndim", None) == 3:
        return True
    if not isinstance(X, list | tuple) or not X or not hasattr(X[0], "__len__"):
        return False
    if isinstance(X[0], pd.DataFrame) or getattr(X[0], "ndim", None) == 2:
        return True
    if isinstance(X[0], str | bytes | dict):
        return False
    is_nested = isinstance(next(iter(X[0]), None), list | tuple | np.ndarray)
    return is_nested or len({len(each) for each in X if hasattr(each, "__len__")}) > 1


def _completed(recording: Any, channels: Sequence[str]) -> Any:
    if not isinstance(recording, pd.DataFrame) or recording.columns.tolist() == channels:
        return recording
    is_named = recording.columns.is_unique and recording.columns.isin(channels).any()
    return recording.reindex(columns=[*channels]) if is_named else recording


def _blank(empty: Any) -> Any:
    """One step of gaps, so that a recording without any keeps its place."""
    if isinstance(empty, pd.DataFrame):
        return pd.DataFrame(np.nan, [0], empty.columns)
    return np.full((1, *np.shape(empty)[1:]), np.nan)
