"""Gaussians of far fewer rows than features, without a features × features matrix.

In units of the pooled deviations, shrinkage adds the same variance in every direction. Across the
space that the training rows span, that is all the variance there is, and all classes are alike.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.aside import aside
from patrec.limits import FAR
from patrec.stats.gaussian import VARIANCE_FLOOR, Moments

_FEWEST_FEATURES = 256  # in fewer, whole matrices are as quick


def is_wide(X: FloatArray) -> bool:
    return bool(X.shape[1] > max(_FEWEST_FEATURES, 1.5 * len(X)))


@dataclass(frozen=True)
class Span:
    """Of standardised rows."""

    units: FloatArray
    axes: FloatArray  # orthonormal rows

    @classmethod
    def fit(cls, X: FloatArray, variances: FloatArray) -> tuple[Self, FloatArray]:
        """Also the rows' coordinates, in which copies of a row are still equal."""
        units, first = np.sqrt(variances), dict[bytes, int]()
        axes, coordinates = aside(np.linalg.qr, (X / units).T)
        originals = [first.setdefault(row.tobytes(), place) for place, row in enumerate(X)]
        return cls(units, np.ascontiguousarray(axes.T)), coordinates.T[originals]

    @cached_property
    def projection(self) -> FloatArray:
        """Coordinates × features."""
        return self.axes / self.units

    def coordinates(self, X: FloatArray) -> FloatArray:
        return np.asarray(X.clip(-FAR, FAR) @ self.projection.T)

    def log_densities_across(self, X: FloatArray, shrinkage: float) -> FloatArray:
        """What to add to the log-density of each row's coordinates, for that of the row."""
        rest = X.clip(-FAR, FAR) / self.units - self.coordinates(X) @ self.axes
        variance, directions = shrinkage + VARIANCE_FLOOR, len(self.units) - len(self.axes)
        volume = directions * np.log(2 * np.pi * variance) / 2 + np.log(self.units).sum()
        return np.asarray(np.einsum("ij,ij->i", rest, rest) / (-2 * variance) - volume)

    def covariances(self, inner: FloatArray, shrinkage: float) -> FloatArray:
        """Of the features, from those of the coordinates."""
        across = np.eye(len(self.units)) - self.axes.T @ self.axes
        whole = self.axes.T @ inner @ self.axes + (shrinkage + VARIANCE_FLOOR) * across
        return np.asarray(whole * np.outer(self.units, self.units))


class SpanMoments(Moments):
    """Of coordinates, where the features' pooled variances are 1 in every direction."""

    @cached_property
    def target(self) -> FloatArray:
        return np.ones(self.means.shape[1])
