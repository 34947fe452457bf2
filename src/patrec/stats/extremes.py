"""The rows of the highest keys in each group, as a statistic that adds up over blocks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray


@dataclass(frozen=True)
class Extremes:
    """Up to `most` rows of each group, the highest first; of equal ones, the earliest.

    >>> keys, groups = np.array([1.0, 5, 3, 2]), np.array([0, 0, 0, 1])
    >>> Extremes.of(2, keys, groups, np.arange(4)).places
    array([1, 2, 3])
    """

    most: int
    keys: FloatArray
    groups: IntArray
    places: IntArray
    carried: tuple[Array, ...]  # whatever else is wanted of these rows

    @classmethod
    def of(
        cls, most: int, keys: FloatArray, groups: IntArray, places: IntArray, *carried: Array
    ) -> Self:
        rows = np.arange(len(keys))
        if len(keys) > most and not groups.any():  # one group needs no sorting of all
            rows = np.flatnonzero(keys >= np.partition(keys, -most)[-most])
        rows = rows[np.lexsort((places[rows], -keys[rows], groups[rows]))]
        ranks = np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows])
        rows = rows[ranks < most]
        return cls(most, keys[rows], groups[rows], places[rows], tuple(x[rows] for x in carried))

    def __add__(self, other: Self) -> Self:
        one, two = ((x.keys, x.groups, x.places, *x.carried) for x in (self, other))
        return self.of(self.most, *map(np.concatenate, zip(one, two, strict=True)))
