"""Taking samples from a `Dataset`, and putting such parts end to end."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import BoolArray, IntArray
from patrec.data.dataset import Dataset
from patrec.data.joining import end_to_end


def taken(data: Dataset, rows: IntArray | BoolArray | slice) -> Dataset:
    def of(part: Any) -> Any:
        if isinstance(part, list):
            return [part[row] for row in np.arange(len(part))[rows]]
        return None if part is None else part.iloc[rows].reset_index(drop=True)

    names = "X", "y", "groups", "amounts", "extras", "times"
    return replace(data, portions=(), **{name: of(getattr(data, name)) for name in names})


def stacked(parts: Sequence[Dataset]) -> Dataset:
    parts = [part for part in parts if len(part.X)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    X: Any = [part.X for part in parts]
    if isinstance(X[0], list):
        X = [sample for samples in X for sample in samples]
    else:
        texts = {name: object for each in X for name in each.columns[each.dtypes != np.float64]}
        X = pd.concat([each.astype(texts) if texts else each for each in X], ignore_index=True)
    extras = pd.concat([part.extras for part in parts], ignore_index=True)
    if any(part.extras.shape[1] < extras.shape[1] for part in parts):
        extras = extras.fillna("")
    sizes, names = [len(part.X) for part in parts], ("y", "groups", "amounts", "times")
    columns: dict[str, Any] = {
        name: end_to_end([getattr(part, name) for part in parts], sizes) for name in names
    }
    return replace(parts[0], X=X, extras=extras, portions=(), **columns)


def widened_size(size: int, width: int) -> int:
    """A wide table gets larger pieces, since each costs some time for every column."""
    return size * min(16, 1 + width // 250)


def cell_count(data: Dataset) -> int:
    """About how many numbers the data holds, or could hold in the same memory."""
    if isinstance(data.X, pd.DataFrame):
        return len(data.X) * (data.X.shape[1] + 8 * data.extras.shape[1] + 2)
    # A DataFrame takes some kilobytes before it holds anything.
    return sum(len(each) // 2 + 20 if isinstance(each, str) else each.size + 500 for each in data.X)
