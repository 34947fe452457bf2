"""Tables of patterns, ±1 or 0/1, for the methods that count bits."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.coding import Columns
from patrec.columns.table import as_numbers, is_text
from patrec.neural.patterns import off_value
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.methods import methods_for


def takes_patterns(method: Any) -> bool:
    return any(each.space == "bits" for each in methods_for(method, n_classes=2))


def bit_columns(table: pd.DataFrame, but: Collection[str]) -> list[str]:
    """Columns to keep even if they are copies of each other: that is how a code corrects errors."""

    def is_bit(values: FloatArray) -> bool:
        return set(pd.unique(values[~np.isnan(values)])) in ({0, 1}, {-1, 1})

    return [
        str(name)
        for name, cells in table.items()
        if name not in but and not is_text(cells) and is_bit(as_numbers(cells))
    ]


def require_patterns(values: FloatArray, columns: Columns) -> int | None:
    """Gives the `off_value` of the numbers. Categories are bits already."""
    return off_value(values[:, : len(columns.numbers)], columns.numbers)


def recoded(values: FloatArray, columns: Columns, ensemble: Any) -> FloatArray:
    """For an ensemble of patterns, new ones in the coding of its training. Others are refused."""
    if not isinstance(ensemble, Ensemble) or all(each.space != "bits" for each in ensemble.members):
        return values
    require_patterns(values, columns)
    spaces, numbers = ensemble.spaces, values[:, : len(columns.numbers)]
    numbers[numbers <= 0] = -1 if (spaces.unscaled(spaces.filling.donors) < -0.5).any() else 0
    return values
