"""Class means and covariances, and ways to steady the covariances."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.stats.sampling import rows_by_class

_MOST_ENTRIES = 2**27  # of all covariance matrices together: 1 GiB
VARIANCE_FLOOR = 1e-9  # of the standardised data's
LEAST_SHARE = 1e-3  # of its total variance, for a feature that is constant within every class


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
        if covariance != "diagonal":
            require_room(n_scatters, n_features)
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
        freedom, pooled = (self.counts - 1).clip(0), self.pooled()
        covariances: FloatArray = pooled[None].copy()
        if len(self.scatters) == len(freedom):
            freedom = freedom.reshape(-1, *[1] * pooled.ndim)
            own = np.where(freedom > 0, self.scatters / freedom.clip(1), pooled)
            covariances = (1 - pooling) * own + pooling * pooled
        added = shrinkage * self.target() + VARIANCE_FLOOR
        covariances *= 1 - shrinkage
        covariances += added if pooled.ndim == 1 else np.diag(added)
        return covariances

    def pooled(self) -> FloatArray:
        """The unbiased estimate of a covariance that all classes share."""
        freedom = self.counts.sum() - np.count_nonzero(self.counts)
        return np.asarray(self.scatters.sum(axis=0) / max(freedom, 1))

    def target(self) -> FloatArray:
        """The pooled variances. A feature that is constant within every class still needs one."""
        pooled = self.pooled()
        return np.maximum(pooled if pooled.ndim == 1 else pooled.diagonal(), LEAST_SHARE)


def require_room(count: int, n_features: int, remedy: str = 'covariance="diagonal"') -> None:
    """Refuse `count` covariance matrices that are too large to hold."""
    if count * n_features**2 > _MOST_ENTRIES:
        raise InputError(
            f"Covariance matrices of {n_features:,} features would take over 1 GiB. "
            f"Use {remedy}, or reduce the features first, by PCA for example."
        )


def inverse_factors(covariances: FloatArray) -> FloatArray:
    """L⁻¹ for each Σ = LLᵀ, or for each diagonal of variances."""
    if covariances.ndim == 2:
        return covariances**-0.5
    return np.array([lapack.dtrtri(lower, lower=1)[0] for lower in np.linalg.cholesky(covariances)])


def nonsingular(covariance: FloatArray) -> FloatArray:
    """The same matrix, unless features are collinear: then with slightly larger variances."""
    floor = np.diag(VARIANCE_FLOOR * covariance.diagonal())
    return covariance if is_positive_definite(covariance - floor) else covariance + floor


def is_positive_definite(matrix: FloatArray) -> bool:
    """And symmetric, to within rounding."""
    deviations = np.sqrt(np.abs(matrix.diagonal()))
    is_symmetric = (np.abs(matrix - matrix.T) <= 1e-6 * np.outer(deviations, deviations)).all()
    return bool(is_symmetric and lapack.dpotrf(matrix, lower=1)[1] == 0)
