"""Sensor responses seen by their ratios, which a change of gain or concentration spares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.limits import FAR

_OF_ONE_SIGN = 0.9
FEWEST_FOR_PATTERN = 3  # with fewer magnitudes, their level is too much of what they say


@dataclass(frozen=True)
class Magnitudes:
    """The columns that keep to one side of zero, as responses do, and their usual sizes.

    Other columns pass through unchanged. No result depends on a column's unit.

    >>> X = np.array([[1.0, 20, -3], [2, 40, -6], [4, 80, -12]])
    >>> Magnitudes.fit(X).without_level(X)[:, 0]
    array([2., 2., 2.])
    """

    columns: BoolArray
    sizes: FloatArray  # of those columns

    @classmethod
    def fit(cls, X: FloatArray) -> Self:
        """X has no gaps."""
        one_sided = np.maximum((X > 0).mean(axis=0), (X < 0).mean(axis=0)) >= _OF_ONE_SIGN
        columns = one_sided & is_graded(X)
        return cls(columns, np.median(np.abs(X[:, columns]), axis=0))

    def without_level(self, X: FloatArray) -> FloatArray:
        """Each row's magnitudes divided by their mean relative size."""
        if len(self.sizes) < FEWEST_FOR_PATTERN:
            return X
        level = np.abs(self._relative(X)).mean(axis=1, keepdims=True)
        return self._with(X, X[:, self.columns] / level.clip(1e-9))

    def logarithms(self, X: FloatArray) -> FloatArray:
        """arsinh, which turns a gain into a shift as the logarithm does, but is smooth at 0."""
        return self._with(X, np.arcsinh(self._relative(X) / 0.3))

    def roots(self, X: FloatArray) -> FloatArray:
        relative = self._relative(X)
        return self._with(X, np.sign(relative) * np.sqrt(np.abs(relative)))

    def pattern(self, X: FloatArray) -> FloatArray:
        return self.logarithms(self.without_level(X))

    def _relative(self, X: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.asarray(X[:, self.columns] / self.sizes).clip(-FAR, FAR)

    def _with(self, X: FloatArray, magnitudes: FloatArray) -> FloatArray:
        X = X.copy()
        X[:, self.columns] = magnitudes
        return X


def is_graded(X: FloatArray) -> BoolArray:
    """Whether each column has over two values, unlike a constant or the mark of a category."""
    return np.asarray(((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0))
