"""From columns that have a type, as binary formats store them, to a `Dataset`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from patrec.data.assembly import assemble
from patrec.data.cells import (
    GAPS,
    canonical,
    is_word,
    mended_numbers,
    number_unit,
    tidy,
    to_numbers,
)
from patrec.data.dataset import Dataset
from patrec.data.mending import Mender
from patrec.data.roles import Request, Roles
from patrec.data.source import Source


def column_names(source: Source, stored: Iterable[str]) -> list[str]:
    names = [tidy(name) or f"column {place}" for place, name in enumerate(stored, 1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise source.error(f'has more than one column "{repeated[0]}". Rename all but one.')
    return names


def text_columns(table: pd.DataFrame) -> set[str]:
    return {str(name) for name, dtype in table.dtypes.items() if dtype.kind not in "fiu"}


@dataclass
class Progress:
    """What the earlier pieces of a file have settled."""

    mender: Mender
    rows: int = 0
    are_numbers: dict[str, bool] = field(default_factory=dict)  # of the columns stored as text
    finest: dict[str, Any] = field(default_factory=dict)  # the value that sets a time's format


def assemble_typed(
    source: Source,
    table: pd.DataFrame,
    roles: Roles,
    request: Request,
    progress: Progress | None = None,
) -> Dataset:
    """Features that are stored as numbers never pass through text."""
    before = progress or Progress(Mender(source))
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1) + before.rows)
    text = text_columns(table)
    model_text = request.layout.text if request.layout else frozenset()
    for_numbers = {name for name, column in roles.features.items() if column not in model_text}
    is_number = table.columns.isin(for_numbers - text)
    parts = [table.loc[:, is_number].astype(np.float64)]
    for name in table.columns[~is_number]:
        column = table[name]
        if name in for_numbers and request.layout and column.dtype.kind == "b":
            parts.append(column.astype(np.float64).to_frame())
            continue
        cells = as_text(column, before.finest.get(name))
        if name in for_numbers and name not in before.are_numbers:
            before.are_numbers[name] = bool(request.layout) or _means_numbers(cells, column.dtype)
        if before.are_numbers.get(name):
            values = (
                mended_numbers(before.mender, cells, True)
                if progress
                else to_numbers(source, cells)
            )
            parts.append(pd.DataFrame({name: values}, table.index))
        else:
            parts.append(cells.to_frame())
    return assemble(source, pd.concat(parts, axis=1)[table.columns], roles, request)


def as_text(column: "pd.Series[Any]", finest: Any = None) -> "pd.Series[str]":
    """The column as a CSV file would have it, but with canonical numbers.

    Times get as many digits as the `finest` of them needs, which may be in another piece.
    """
    codes, values = pd.factorize(column)
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(values.categories.dtype)
    if values.dtype.kind == "f":  # NumPy gives the shortest digits for each width of float.
        distinct = [canonical(str(value)) for value in values.to_numpy()]
    elif values.dtype.kind in "iu":
        distinct = pa.array(values).cast(pa.string()).to_numpy(zero_copy_only=False).tolist()
    elif finest is not None:
        distinct = values.insert(0, finest).astype(str).tolist()[1:]
    else:
        distinct = values.astype(str).tolist()
    cells = np.array([*distinct, ""], dtype=object)[codes]  # A gap has the code −1.
    return pd.Series(cells, column.index, dtype=object, name=column.name)


def _means_numbers(cells: "pd.Series[str]", stored_as: Any) -> bool:
    """Text is judged as in a CSV file, but a single word keeps declared categories as text."""
    if isinstance(stored_as, pd.CategoricalDtype):
        return not any(is_word(cell.strip()) for cell in cells.unique())
    filled = cells[~cells.isin(GAPS)]
    return number_unit(filled.iloc[:: len(filled) // 2000 + 1].tolist()) is not None
