"""An attribute: a column as a few values, each with a code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.data.spellings import meaning
from patrec.symbolic.rough.cells import Cells


@dataclass(frozen=True)
class Attribute:
    """The codes 0, 1, 2 … are those of the categories or intervals. A cut ends its interval.

    The next code is that of a gap, and the one after it that of a category not seen before.
    Spellings of one value, such as TRUE and True, are one category.
    """

    name: str
    categories: Sequence[str] | None  # None for numbers
    cuts: FloatArray

    @classmethod
    def of_text(cls, cells: Cells, place: int) -> Self:
        values = cells.texts(place)[1]
        spellings = {meaning(each): each for each in sorted(values[pd.notna(values)], reverse=True)}
        return cls(cells.names[place], sorted(spellings.values()), np.empty(0))

    @property
    def gap(self) -> int:
        return len(self.cuts) + 1 if self.categories is None else len(self.categories)

    @property
    def examples(self) -> Array:
        """A value for each code; a gap stands in for a new category."""
        if self.categories is not None:
            return np.array([*self.categories, np.nan, np.nan], object)
        above = np.nextafter(self.cuts.max(initial=0), np.inf)
        return np.append(self.cuts, [above, np.nan, np.nan])

    def codes(self, cells: Cells, place: int) -> Array:
        dtype = np.min_scalar_type(self.gap + 1)
        if self.categories is None:
            return interval_codes(cells.numbers(place), self.cuts).astype(dtype)
        rows, values = cells.texts(place)
        places = {meaning(each): code for code, each in enumerate(self.categories)}
        known = np.array([places.get(meaning(each), self.gap + 1) for each in values])
        known[pd.isna(values)] = self.gap
        return np.asarray(known.astype(dtype)[rows])


def interval_codes(values: FloatArray, cuts: FloatArray) -> Array:
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def cut_between(low: float, high: float, rounded: bool = True) -> float:
    """A number from `low` to below `high`: the middle, or a short one near it.

    >>> cut_between(1.9, 3.0), cut_between(0.12345, 0.12999), cut_between(0, 1)
    (2.5, 0.127, 0.5)
    """
    low, high = float(low), float(high)
    cut, half = low / 2 + high / 2, high / 2 - low / 2
    if rounded and 1e-300 < half < 1e300:
        cut = round(cut, -math.floor(math.log10(half / 2)))
    return cut + 0.0 if low <= cut < high else low
