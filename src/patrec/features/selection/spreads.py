"""Class means and covariances for any few columns of a table, however wide that is."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.stats.gaussian import Moments

_MOST_KEPT = 2**21  # entries


class Spreads:
    """Of standardised rows. A subset's covariances are the whole's, cut to its columns."""

    def __init__(
        self,
        X: FloatArray,
        labels: IntArray,
        n_classes: int,
        covariance: str,
        pooling: float,
        shrinkage: float,
    ) -> None:
        self.X, self.labels, self.covariance = X, labels, covariance
        self.counts = np.bincount(labels, minlength=n_classes)
        self.steadying = (1.0 if covariance == "shared" else pooling), shrinkage
        self.n_matrices = 1 if covariance == "shared" else n_classes
        is_small = self.n_matrices * X.shape[1] ** 2 <= _MOST_KEPT
        self._whole = self._estimate(X) if is_small else None

    def of(self, columns: IntArray) -> tuple[FloatArray, FloatArray]:
        """The means, and a covariance for each class or one for all."""
        if self._whole is None:
            return self._estimate(np.take(self.X, columns, axis=1))
        means, covariances = self._whole
        return means[:, columns], covariances.take(columns, 1).take(columns, 2)

    def _estimate(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        moments = Moments.of(X, self.labels, len(self.counts), self.covariance)
        covariances = moments.covariances(*self.steadying)
        if covariances.ndim == 2:
            covariances = covariances[:, :, None] * np.eye(X.shape[1])
        return moments.means, covariances
