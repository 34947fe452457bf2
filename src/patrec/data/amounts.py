"""Columns that say how much there is of a sample's class."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from patrec.data.cells import to_numbers
from patrec.data.dataset import Dataset
from patrec.data.roles import find_columns
from patrec.data.source import Source
from patrec.errors import closest_hint


def amounts_in(
    source: Source, data: Dataset, names: Sequence[str], optional: bool, skipped: int = 0
) -> Any:
    """A Series for one name, and a DataFrame for several; None if none is there.

    The one amount that a format carries by itself, as LIBSVM's `label;value`, goes by any name.
    """
    found = find_columns(data.extras.columns, names)
    if len(names) == 1 and not found and data.amounts is not None and data.amounts.name == "amount":
        return data.amounts.rename(names[0])
    if not optional and (absent := next((name for name in names if name not in found), None)):
        hint = closest_hint(absent, data.order)
        raise source.error(f'has no column "{absent}" to use as an amount. Check --amount.{hint}')
    columns = {}
    for name, own in found.items():
        cells = data.extras[own].fillna("").astype(str).astype(object)
        decimal = (
            "," if cells.str.contains(",").any() and not cells.str.contains(r"\.").any() else "."
        )
        rows = pd.RangeIndex(1, len(cells) + 1) + skipped
        columns[name] = to_numbers(Source(f"{source.name}'s data"), cells.set_axis(rows), decimal)
    table = pd.DataFrame(columns)
    return None if not columns else table[names[0]] if len(names) == 1 else table
