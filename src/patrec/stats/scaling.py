"""Bringing each column to zero mean and unit variance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import BoolArray, FloatArray

_FEWEST_TO_TRIM = 10
_LARGEST = 1e300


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
        if weights is None and X.dtype == np.float64:
            mean = np.einsum("ij->j", offsets) / len(X)  # far quicker than `mean` on narrow rows
            offsets -= mean
            squares = np.einsum("ij,ij->j", offsets, offsets)
            if squares.max(initial=0) < _LARGEST and not offsets[:, squares < 1e-250].any():
                return cls(X[0] + mean, np.where(squares > 0, np.sqrt(squares / len(X)), 1.0))
        else:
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


@dataclass(frozen=True)
class GuardedScaling:
    """Standardising that one wild reading cannot spoil. Gaps (NaN) stay gaps.

    Fences stand three spans outside the span of a column's middle 98%. Values count toward the mean
    and the scale only up to the fence, and beyond it they grow by their logarithm.

    >>> X = np.r_[np.arange(99.0), 1e12][:, None]
    >>> GuardedScaling.fit(X).transform(X)[[0, 98, 99], 0].round(1)
    array([-1.2,  1. , 31.4])
    """

    scaling: Scaling
    low: FloatArray  # the fences, in standard units
    high: FloatArray

    @classmethod
    def fit(cls, X: FloatArray) -> Self:
        ordered = np.sort(X.T.clip(-_LARGEST, _LARGEST), axis=1)  # NaN goes last
        counts, columns = (~np.isnan(ordered)).sum(axis=1), np.arange(X.shape[1])
        ordered[counts == 0, 0] = 0
        trim = np.where(counts < _FEWEST_TO_TRIM, 0, 1 + counts // 100)
        low, high = ordered[columns, trim], ordered[columns, (counts - 1 - trim).clip(0)]
        flat = low == high  # but for a few values, which are then all that the column says
        low = np.where(flat, ordered[:, 0], low)
        high = np.where(flat, ordered[columns, (counts - 1).clip(0)], high)
        fences = np.array([low - 3 * (high - low), high + 3 * (high - low)])

        fenced = ordered.T.clip(*fences)
        present = ~np.isnan(fenced)
        scaling = Scaling.standardising(np.where(present, fenced, low), present.astype(np.float64))
        # Nothing tells the unit of a constant column, so it adds to no distance. See `departs`.
        scaling = Scaling(scaling.mean, np.where(low < high, scaling.scale, np.inf))
        low, high = scaling.transform(fences)
        return cls(scaling, np.minimum(low, -3), np.maximum(high, 3))

    def transform(self, X: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            scaled = self.scaling.transform(X.clip(-_LARGEST, _LARGEST)).clip(-_LARGEST, _LARGEST)
        fenced = scaled.clip(self.low, self.high)
        scaled -= fenced
        beyond = scaled != 0
        fenced[beyond] += np.copysign(np.log1p(np.abs(scaled[beyond])), scaled[beyond])
        return fenced

    def excess(self, transformed: FloatArray) -> FloatArray:
        """ln(1 + the standard units by which each value lay beyond its fence)."""
        return np.asarray(np.abs(transformed - transformed.clip(self.low, self.high)))

    def departs(self, X: FloatArray) -> BoolArray:
        """Whether a row has another value in a column that was constant."""
        return np.asarray(self.departures(X).any(axis=1))

    def departures(self, X: FloatArray) -> BoolArray:
        """The cells that make a row depart."""
        constant, cells = np.isinf(self.scaling.scale), np.zeros(X.shape, bool)
        values, usual = X[:, constant], self.scaling.mean[constant]
        cells[:, constant] = np.abs(values / 2 - usual / 2) > 1e-6 * np.abs(usual)
        return cells
