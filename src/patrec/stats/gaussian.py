"""Class means and covariances, and ways to steady the covariances."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.stats.sampling import rows_by_class

_MOST_ENTRIES = 2**27  # of all covariance matrices together: 1 GiB
_VARIANCE_FLOOR = 1e-9  # of the standardised data's


@dataclass(frozen=True)
class Moments:
    """Counts, means and scatters Σ(x − m)(x − m)ᵀ of standardised data.

    There is a scatter for each class, or one for all if shared; just its diagonal if diagonal.
    """

    counts: IntArray
    means: FloatArray
    scatters: FloatArray

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray, n_classes: int, covariance: str) -> Self:
        n_features, n_scatters = X.shape[1], 1 if covariance == "shared" else n_classes
        shape = (n_features,) if covariance == "diagonal" else (n_features, n_features)
        if n_scatters * np.prod(shape) > _MOST_ENTRIES:
            raise InputError(
                f"Covariance matrices of {n_features:,} features would take over 1 GiB. "
                'Use covariance="diagonal", or reduce the features first, by PCA for example.'
            )
        means, scatters = np.zeros((n_classes, n_features)), np.zeros((n_scatters, *shape))
        for label, rows in enumerate(rows_by_class(labels, n_classes)):
            if len(rows):
                offsets = X[rows]
                means[label] = offsets.mean(axis=0)
                offsets -= means[label]
                scatter = (offsets**2).sum(axis=0) if len(shape) == 1 else offsets.T @ offsets
                scatters[label % n_scatters] += scatter
        return cls(np.bincount(labels, minlength=n_classes), means, scatters)

    def covariances(self, pooling: float, shrinkage: float) -> FloatArray:
        """Unbiased estimates, moved toward the pooled one and then toward its diagonal.

        A class of one sample has no estimate of its own and takes the pooled one.
        """
        freedom = (self.counts - 1).clip(0)
        pooled = self.scatters.sum(axis=0) / max(freedom.sum(), 1)
        covariances: FloatArray = pooled[None].copy()
        if len(self.scatters) == len(freedom):
            freedom = freedom.reshape(-1, *[1] * pooled.ndim)
            own = np.where(freedom > 0, self.scatters / freedom.clip(1), pooled)
            covariances = (1 - pooling) * own + pooling * pooled
        # A feature that is constant within every class still needs some variance.
        target = (pooled if pooled.ndim == 1 else pooled.diagonal()).clip(1e-3)
        added = shrinkage * target + _VARIANCE_FLOOR
        covariances *= 1 - shrinkage
        covariances += added if pooled.ndim == 1 else np.diag(added)
        return covariances


def inverse_factors(covariances: FloatArray) -> FloatArray:
    """L⁻¹ for each Σ = LLᵀ, or for each diagonal of variances."""
    if covariances.ndim == 2:
        return covariances**-0.5
    return np.array([lapack.dtrtri(lower, lower=1)[0] for lower in np.linalg.cholesky(covariances)])
