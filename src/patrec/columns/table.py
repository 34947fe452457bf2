"""Whatever the user passes as X, as a DataFrame; and its columns as numbers or as text."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils import check_array

from patrec.arrays import FloatArray
from patrec.data.cells import GAPS, holds_numbers, to_text
from patrec.data.roles import numbered
from patrec.errors import InputError
from patrec.stats.lazy import require_in_memory

Column: TypeAlias = "pd.Series[Any]"


def as_table(X: Any) -> pd.DataFrame:
    """Its column names are distinct text, or else mean nothing. The data is not copied."""
    require_in_memory(X)
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        if isinstance(X, Sequence) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or the numbers beside a text would be turned into text
        X = check_array(X, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(X if X.dtype.isnative else X.astype(X.dtype.newbyteorder()), copy=False)
    table: pd.DataFrame = X
    if 0 in table.shape:
        raise InputError(f"X has no {'columns' if len(table) else 'rows'}. Pass some data.")
    # Numbers such as wavelengths are names too, but pandas' own 0, 1, 2 … are not.
    if not has_names(table) and not table.columns.isin(range(table.shape[1])).all():
        table = table.set_axis([str(name) for name in table.columns], axis=1)
    if has_names(table) and table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f'X has more than one column "{repeated}". Give each its own name.')
    return table


def named_table(X: Any) -> pd.DataFrame:
    """Columns without names are x1, x2, …"""
    table = as_table(X)
    return table if has_names(table) else table.set_axis(numbered(table.shape[1]), axis=1)


def has_names(table: pd.DataFrame) -> bool:
    return table.columns.inferred_type == "string"


def is_plain_number(dtype: Any) -> bool:
    return bool(dtype.kind in "biuf")


def is_text(column: Column) -> bool:
    if is_plain_number(column.dtype) or column.dtype.kind in "cm":
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):  # even if the categories are numbers
        return True
    cells = column.dropna().iloc[:: 1 + len(column) // 10_000]
    return not holds_numbers(
        [str(int(cell) if isinstance(cell, bool | np.bool_) else cell) for cell in cells]
    )


def as_numbers(column: Column) -> FloatArray:
    """In float64, with NaN for gaps. It may be the column's own memory."""
    if column.dtype.kind == "c":
        raise InputError(f'Column "{column.name}" holds complex numbers. Split it into two.')
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if is_plain_number(column.dtype):
        return column.to_numpy(np.float64, na_value=np.nan)
    cells = column.astype(object).reset_index(drop=True)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    for row, cell in cells[np.isnan(numbers)].dropna().items():
        if str(cell).strip() not in GAPS:
            raise InputError(
                f'Column "{column.name}" holds numbers, but has "{str(cell)[:60]}" at position '
                f"{row}. Write a number or leave a gap."
            )
    return numbers


def as_text(column: Column) -> Column:
    """Tidy text, with NaN for gaps."""
    cells = column.astype(object)
    if types.infer_dtype(cells) != "string":
        cells = cells.map(_as_text, na_action="ignore")
    return to_text(cells, gaps=[""])


def _as_text(value: object) -> str:
    """A gap makes pandas turn a column's 1 into 1.0, which is still the same category."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
