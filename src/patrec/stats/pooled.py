"""The spread within all classes, on which the estimate for one class can lean."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.stats.gaussian import LEAST_SHARE, Moments
from patrec.stats.scaling import GuardedScaling, Scaling

_ROWS_TO_SCALE = 10_000


@dataclass(frozen=True)
class Pooled:
    """All is in the data's units, and is worked out when first asked for.

    >>> Pooled(np.array([[0.0], [2], [10], [12]]), np.array([0, 0, 1, 1])).variances
    array([2.])
    """

    X: FloatArray
    labels: IntArray

    @cached_property
    def varies(self) -> BoolArray:
        """Whether each column has more than one value."""
        return np.asarray((self.X[0] != self.X).any(axis=0))

    @cached_property
    def least(self) -> FloatArray:
        """The variance to give a column that is constant within a class."""
        return LEAST_SHARE * guarded_deviations(self.X, constant=1) ** 2

    @cached_property
    def variances(self) -> FloatArray:
        within = self._moments("diagonal").pooled
        return np.where(within > 1e-20 * self.least, within, self.least)

    @cached_property
    def covariance(self) -> FloatArray:
        """Moved toward its diagonal, the more the fewer the rows are for the features."""
        moments, n_features = self._moments("shared"), self.X.shape[1]
        freedom = len(self.X) - len(moments.counts)
        covariance = (1 - max(1e-3, (n_features / (n_features + freedom)) ** 2)) * moments.pooled
        np.fill_diagonal(covariance, self.variances)
        return np.asarray(covariance)

    def _moments(self, covariance: str) -> Moments:
        return Moments.of(self.X, self.labels, int(self.labels.max()) + 1, covariance)


def scaling_stride(count: int) -> int:
    """Of so many rows, `guarded_deviations` looks at one in this many."""
    return 1 + count // _ROWS_TO_SCALE


def guarded_deviations(X: FloatArray, constant: float) -> FloatArray:
    """Of the columns, whatever a wild reading does. One that never varies gets `constant`."""
    deviations = GuardedScaling.fit(X[:: scaling_stride(len(X))]).scaling.scale
    if (flat := np.isinf(deviations)).any():  # in the sample, at least
        values = X[:, flat]
        varies = (values[0] != values).any(axis=0)
        deviations[flat] = np.where(varies, Scaling.standardising(values).scale, constant)
    return deviations
