"""Class means and covariances, and ways to steady the covariances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.aside import aside
from patrec.kernels.moments import class_moments
from patrec.kernels.pool import checkpoint
from patrec.stats.scaling import Scaling

MOST_ENTRIES = 2**27  # of all covariance matrices together: 1 GiB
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
        if covariance != "diagonal":
            require_room(1 if covariance == "shared" else n_classes, X.shape[1])
        return cls(*aside(class_moments, X, labels, n_classes, covariance))

    @classmethod
    def standardising(
        cls, X: FloatArray, labels: IntArray, n_classes: int, covariance: str
    ) -> tuple[Scaling, Self]:
        """The scaling of raw rows, and their moments after it, mostly without rescaling them."""
        with np.errstate(over="ignore", invalid="ignore"):
            raw = cls.of(X, labels, n_classes, covariance)
        if standardised := raw.standardised(labels[0]):
            return standardised
        scaling = Scaling.standardising(X)
        return scaling, cls.of(scaling.transform(X), labels, n_classes, covariance)

    def standardised(self, anchor: int) -> tuple[Scaling, Self] | None:
        """As `standardising`, measured from the class `anchor`. None if squares may be lost."""
        total = self.counts.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = self.means - self.means[anchor]
            shift = self.counts @ offsets / total
            offsets -= shift
            squares = _diagonals(self.scatters).sum(axis=0) + self.counts @ (offsets * offsets)
        sizes = np.maximum(np.sqrt(squares), np.abs(self.means).max(axis=0))
        if not ((sizes < 1e100) & ((sizes > 1e-100) | (sizes == 0))).all():
            return None
        scale = np.where(squares > 0, np.sqrt(squares / total), 1.0)
        scatters = self.scatters / (scale * (scale if self.scatters.ndim == 2 else scale[:, None]))
        scaling = Scaling(self.means[anchor] + shift, scale)
        return scaling, type(self)(self.counts, scaling.transform(self.means), scatters)

    def __add__(self, other: Self) -> Self:
        """Of the rows of both. Only differences of means enter, so an offset costs nothing."""
        counts = self.counts + other.counts
        gaps, shares = other.means - self.means, other.counts / np.maximum(counts, 1)
        weighted = (self.counts * shares)[:, None] * gaps
        if self.scatters.ndim == 2:
            between = weighted * gaps
        elif len(self.scatters) < len(counts):
            between = weighted.T @ gaps
        else:
            between = weighted[:, :, None] * gaps[:, None]
        means = self.means + shares[:, None] * gaps
        return type(self)(counts, means, self.scatters + other.scatters + between)

    def covariances(self, pooling: float, shrinkage: float) -> FloatArray:
        """Unbiased estimates, moved toward the pooled one and then toward its diagonal."""
        common = (1 - shrinkage) * pooling * self.pooled
        diagonal = common if common.ndim == 1 else common.reshape(-1)[:: len(common) + 1]
        diagonal += shrinkage * self.target + VARIANCE_FLOOR
        covariances = (1 - shrinkage) * (1 - pooling) * self.own
        covariances += common
        return covariances

    @cached_property
    def own(self) -> FloatArray:
        """Unbiased estimates. A class of one sample has none, and takes the pooled one."""
        if len(self.scatters) < len(self.counts):
            return self.pooled[None]
        own: FloatArray = (self.scatters.T / np.maximum(self.counts - 1, 1)).T
        own[self.counts < 2] = self.pooled
        return own

    @cached_property
    def pooled(self) -> FloatArray:
        """The unbiased estimate of a covariance that all classes share."""
        freedom = self.counts.sum() - np.count_nonzero(self.counts)
        return np.ascontiguousarray(self.scatters.sum(axis=0) / max(freedom, 1))

    @cached_property
    def target(self) -> FloatArray:
        """The pooled variances. A feature that is constant within every class still needs one."""
        return np.asarray(np.maximum(_diagonals(self.pooled[None])[0], LEAST_SHARE))


def _diagonals(matrices: FloatArray) -> FloatArray:
    return matrices if matrices.ndim == 2 else matrices.diagonal(0, 1, 2)


def require_room(count: int, n_features: int, remedy: str = 'covariance="diagonal"') -> None:
    """Refuse `count` covariance matrices that are too large to hold."""
    if count * n_features**2 > MOST_ENTRIES:
        raise InputError(
            f"Covariance matrices of {n_features:,} features would take over 1 GiB. "
            f"Use {remedy}, or reduce the features first, by PCA for example."
        )


def inverse_factors(covariances: FloatArray) -> FloatArray:
    """L⁻¹ for each Σ = LLᵀ, or for each diagonal of variances."""
    if covariances.ndim == 2:
        return covariances**-0.5
    factors = np.array(covariances, np.float64, order="C")
    for factor in factors:  # in place: to LAPACK, which counts by columns, these are upper ones
        checkpoint()
        if lapack.dpotrf(factor.T, overwrite_a=1)[1] or lapack.dtrtri(factor.T, overwrite_c=1)[1]:
            raise np.linalg.LinAlgError("A covariance matrix is not positive definite.")
    return factors


def nonsingular(covariance: FloatArray) -> FloatArray:
    """The same matrix, unless features are collinear: then with slightly larger variances."""
    floor = np.diag(VARIANCE_FLOOR * covariance.diagonal())
    return covariance if is_positive_definite(covariance - floor) else covariance + floor


def is_positive_definite(matrix: FloatArray) -> bool:
    """And symmetric, to within rounding."""
    deviations = np.sqrt(np.abs(matrix.diagonal()))
    is_symmetric = (np.abs(matrix - matrix.T) <= 1e-6 * np.outer(deviations, deviations)).all()
    return bool(is_symmetric and lapack.dpotrf(matrix, lower=1)[1] == 0)
