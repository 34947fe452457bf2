"""Whatever the user passes as X, as a table of named columns of numbers or text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils import check_array

from patrec.arrays import Array, FloatArray
from patrec.data.cells import GAPS, holds_numbers, tidy
from patrec.data.roles import numbered
from patrec.errors import InputError


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)


def as_table(X: Any) -> dict[str, Array]:
    """Columns by name; without names, they are x1, x2, …"""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        if isinstance(X, Sequence) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or the numbers beside a text would be turned into text
        X = check_array(X, dtype=None, ensure_all_finite=False)
        return dict(zip(numbered(X.shape[1]), X.T, strict=True))
    if 0 in X.shape:
        raise InputError(f"X has no {'columns' if len(X) else 'rows'}. Pass some data.")
    names = list(map(str, X.columns)) if has_names(X) else numbered(X.shape[1])
    if len(set(names)) < len(names):
        repeated = pd.Index(names)[pd.Index(names).duplicated()][0]
        raise InputError(f'X has more than one column "{repeated}". Give each its own name.')
    return {name: _values(column) for name, (_, column) in zip(names, X.items(), strict=True)}


def _values(column: "pd.Series[Any]") -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):  # categories, even if they are numbers
        return np.asarray(column.astype(object).map(_Category.of, na_action="ignore"), object)
    if types.is_complex_dtype(column):
        raise InputError(f'Column "{column.name}" holds complex numbers. Split it into two.')
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    if types.is_timedelta64_dtype(column):
        return np.asarray(column.dt.total_seconds())
    return column.to_numpy(object)


class _Category(str):
    """Text that is not to be read as a number."""

    @classmethod
    def of(cls, value: object) -> "_Category":
        return cls(_as_text(value))


def is_text(values: Array) -> bool:
    if values.dtype.kind in "biuf":
        return False
    distinct = pd.Series(values, dtype=object).dropna().iloc[:: 1 + len(values) // 10_000]
    if any(isinstance(value, _Category) for value in distinct.iloc[:1]):
        return True
    return not holds_numbers(
        [str(int(value) if isinstance(value, bool | np.bool_) else value) for value in distinct]
    )


def as_numbers(name: str, values: Array) -> FloatArray:
    """A copy in float64, with NaN for gaps and infinities."""
    if values.dtype.kind not in "biuf":
        cells = pd.Series(values, dtype=object)
        values = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        for row, cell in cells[np.isnan(values)].dropna().items():
            if str(cell).strip() not in GAPS:
                raise InputError(
                    f'Column "{name}" holds numbers, but has "{str(cell)[:60]}" at position {row}. '
                    "Write a number or leave a gap."
                )
    return np.where(np.isfinite(values), values, np.nan).astype(np.float64, copy=False)


def as_text(values: Array) -> "pd.Series[Any]":
    """Tidy text, with NaN for gaps."""
    cells = pd.Series(values, dtype=object)
    if types.infer_dtype(cells) != "string":
        cells = cells.map(_as_text, na_action="ignore")
    codes, distinct = pd.factorize(cells)
    return pd.Series(
        np.array([*(tidy(each) or None for each in distinct), None])[codes], dtype=object
    )


def _as_text(value: object) -> str:
    """A gap makes pandas turn a column's 1 into 1.0, which is still the same category."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
