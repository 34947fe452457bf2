"""Bringing each column to zero mean and unit variance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray


@dataclass(frozen=True)
class Scaling:
    """(X − mean) / scale. A constant column has scale 1.

    >>> X = np.array([[1.0, 7.0], [3.0, 7.0]])
    >>> Scaling.standardising(X).transform(X)
    array([[-1.,  0.],
           [ 1.,  0.]])
    """

    mean: FloatArray
    scale: FloatArray

    @classmethod
    def standardising(cls, X: FloatArray, weights: FloatArray | None = None) -> Self:
        # Measured from the first row, a constant column is exactly 0 rather than rounding noise.
        offsets = X - X[0]
        mean = np.average(offsets, axis=0, weights=weights)
        offsets -= mean
        reach = np.maximum(offsets.max(axis=0), -offsets.min(axis=0))
        offsets /= np.where(reach > 0, reach, 1)  # so that squares neither overflow nor vanish
        scale = reach * np.sqrt(np.average(np.square(offsets, out=offsets), 0, weights))
        return cls(X[0] + mean, np.where(scale > 0, scale, 1.0))

    def transform(self, X: FloatArray) -> FloatArray:
        scaled = X - self.mean
        scaled /= self.scale
        return scaled
