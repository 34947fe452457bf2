"""Tables of patterns, ±1 or 0/1, for the methods that count bits."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.coding import FILLED, Columns
from patrec.columns.finding import Finding
from patrec.columns.table import as_numbers, is_text
from patrec.neural.patterns import off_value
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.methods import methods_named
from patrec.recognizer.prototypes import are_prototypes


def takes_patterns(method: Any) -> bool:
    return any(each.space == "bits" for each in methods_named(method, n_classes=2))


def bit_columns(table: pd.DataFrame, but: Collection[str], n_classes: int) -> list[str]:
    """Columns to keep even if they are copies of each other: that is how a code corrects errors.

    A bit on which bare prototypes agree is kept too, as it shows how far a pattern is from all.
    """
    found = {}
    for name, cells in table.items():
        if name not in but and not is_text(cells):
            values = as_numbers(cells)
            levels = set(pd.unique(values[~np.isnan(values)]))
            if levels and (levels <= {0, 1} or levels <= {-1, 1}):
                found[str(name)] = values, len(levels)
    bits = np.transpose([values for values, _ in found.values()])
    fewest = 1 if are_prototypes(bits, n_classes) else 2
    return [name for name, (_, count) in found.items() if count >= fewest]


def pattern_notes(findings: Iterable[Finding], bits: Collection[str] = ()) -> list[str]:
    """Counting bits fills no gap, and takes `bits` that never varied like any others."""
    return [
        each.text + " They favour no class." if FILLED in each.remedy else str(each)
        for each in findings
        if not (each.kind == "dead" and set(each.columns) <= set(bits))
    ]


def counts_bits(ensemble: Any) -> bool:
    return isinstance(ensemble, Ensemble) and any(each.space == "bits" for each in ensemble.members)


def require_patterns(values: FloatArray, columns: Columns) -> int | None:
    """Gives the `off_value` of the numbers. Categories are bits already."""
    return off_value(values[:, : len(columns.numbers)], columns.numbers)


def recoded(values: FloatArray, columns: Columns, ensemble: Any) -> FloatArray:
    """For an ensemble of patterns, new ones in the coding of its training. Others are refused."""
    if not counts_bits(ensemble):
        return values
    require_patterns(values, columns)
    spaces, numbers = ensemble.spaces, values[:, : len(columns.numbers)]
    numbers[numbers <= 0] = -1 if (spaces.unscaled(spaces.filling.donors) < -0.5).any() else 0
    return values
