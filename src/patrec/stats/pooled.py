"""The spread within all classes, on which the estimate for one class can lean."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.stats.gaussian import LEAST_SHARE, Moments
from patrec.stats.scaling import Scaling


@dataclass(frozen=True)
class Pooled:
    """All is in the data's units, and is worked out when first asked for.

    >>> Pooled(np.array([[0.0], [2], [10], [12]]), np.array([0, 0, 1, 1])).variances.round(6)
    array([2.])
    """

    X: FloatArray
    labels: IntArray

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.standardising(self.X)

    @cached_property
    def varies(self) -> BoolArray:
        """Whether each column has more than one value."""
        return np.asarray((self.X[0] != self.X).any(axis=0))

    @cached_property
    def least(self) -> FloatArray:
        """The variance to give a column that is constant within a class."""
        return LEAST_SHARE * self.scaling.scale**2

    @cached_property
    def variances(self) -> FloatArray:
        return np.asarray(self._moments("diagonal").target() * self.scaling.scale**2)

    @cached_property
    def covariance(self) -> FloatArray:
        """Moved toward its diagonal, the more the fewer the rows are for the features."""
        moments, n_features = self._moments("shared"), self.X.shape[1]
        freedom = len(self.X) - len(moments.counts)
        shrinkage = max(1e-3, (n_features / (n_features + freedom)) ** 2)
        covariance = moments.covariances(1, shrinkage)[0]
        np.fill_diagonal(covariance, moments.target())
        return np.asarray(covariance * np.outer(self.scaling.scale, self.scaling.scale))

    def _moments(self, covariance: str) -> Moments:
        X = self.scaling.transform(self.X)
        return Moments.of(X, self.labels, int(self.labels.max()) + 1, covariance)
