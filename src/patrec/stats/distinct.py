"""Some different rows, as a statistic that adds up over blocks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray


@dataclass(frozen=True)
class Distinct:
    """All different rows in sorted order, or `most` of them if there are more.

    >>> (Distinct.of(np.c_[[3.0, 3]], 5) + Distinct.of(np.c_[[3.0, 1]], 5)).rows.ravel()
    array([1., 3.])
    """

    rows: FloatArray
    most: int

    @classmethod
    def of(cls, X: FloatArray, most: int) -> Self:
        return cls(np.unique(X + 0.0, axis=0)[:most] if len(X) else X.copy(), most)  # −0 + 0 is 0

    def __add__(self, other: Self) -> Self:
        return self.of(np.vstack([self.rows, other.rows]), self.most)
