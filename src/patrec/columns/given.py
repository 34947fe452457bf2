"""What comes with the rows of X: labels, groups and times."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data import Dataset
from patrec.data.times import as_times
from patrec.stats.lazy import require_in_memory
from patrec.stats.validation import encode_groups, require


def unpacked(X: Any, y: Any, groups: Any, times: Any = None) -> tuple[Any, Any, Any, Any]:
    """A `Dataset` supplies whichever of the others is None."""
    if not isinstance(X, Dataset):
        require_in_memory(X)
        return X, y, groups, times
    return (
        X.X,
        X.y if y is None else y,
        X.groups if groups is None else groups,
        X.times if times is None else times,
    )


def group_numbers(groups: Any, n_rows: int) -> IntArray | None:
    """None unless there are at least two groups."""
    if groups is None:
        return None
    numbers = encode_groups(groups, n_rows)
    require(not pd.isna(np.asarray(groups)).any(), "Some rows have no group. Give each row one.")
    return numbers if numbers.any() else None


def time_numbers(times: Any, n_rows: int) -> FloatArray | None:
    if times is None:
        return None
    require(np.shape(times) == (n_rows,), f"times must have one entry for each of {n_rows} rows.")
    return as_times(times).to_numpy()
