"""The covariances of a mixture's kernels: their forms, and what keeps them from collapsing."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.linalg import lapack

from patrec.arrays import FloatArray
from patrec.errors import InputError
from patrec.kernels.aside import aside
from patrec.kernels.pool import checkpoint
from patrec.stats.gaussian import inverse_factors, is_positive_definite, nonsingular
from patrec.stats.parameters import checked_array
from patrec.stats.validation import require

CovarianceType: TypeAlias = Literal["full", "tied", "diag", "spherical"]
COVARIANCE_TYPES = get_args(CovarianceType)


@dataclass(frozen=True)
class Constraint:
    """How `count` kernels get their covariances from their scatters.

    `added` goes on the diagonals. With a `floor`, no kernel is narrower than it in any direction.
    Raising just those directions is the likeliest choice that obeys it, so EM still never falls.
    """

    count: int
    covariance_type: str
    added: FloatArray
    floor: FloatArray | None = None

    @property
    def is_diagonal(self) -> bool:
        return self.covariance_type in ("diag", "spherical")

    def covariances(self, counts: FloatArray, scatters: FloatArray) -> FloatArray:
        """For each kernel a matrix, or its diagonal."""
        if self.covariance_type == "tied":
            return np.repeat(
                self._raised(scatters.sum(0, keepdims=True) / counts.sum()), self.count, 0
            )
        if not self.is_diagonal:
            return self._raised(scatters / counts[:, None, None])
        variances = np.maximum(scatters / counts[:, None], 0) + self.added
        floor = np.zeros(1) if self.floor is None else self.floor
        if self.covariance_type == "spherical":
            variances[:], floor = variances.mean(axis=1, keepdims=True), floor.mean(keepdims=True)
        return np.maximum(variances, floor)

    def _raised(self, covariances: FloatArray) -> FloatArray:
        covariances = (covariances + covariances.transpose(0, 2, 1)) / 2 + np.diag(self.added)
        if self.floor is not None:
            whitener, root = self._floor_factors
            for covariance in covariances:
                checkpoint()
                if lapack.dpotrf(covariance - self.floor, lower=1)[1]:
                    variances, axes = aside(np.linalg.eigh, whitener @ covariance @ whitener.T)
                    lacking = root @ axes * np.sqrt(np.maximum(1 - variances, 0))
                    covariance += lacking @ lacking.T
        return covariances

    @cached_property
    def _floor_factors(self) -> tuple[FloatArray, FloatArray]:
        assert self.floor is not None
        return inverse_factors(self.floor[None])[0], np.linalg.cholesky(self.floor)


def factors_of(covariances: FloatArray) -> FloatArray:
    """As `inverse_factors`, also where one wild row makes a matrix singular to rounding."""
    with suppress(np.linalg.LinAlgError):
        if covariances.ndim == 3 or covariances.min() > 0:
            return inverse_factors(covariances)
    with suppress(np.linalg.LinAlgError):
        if covariances.ndim == 3:
            return inverse_factors(np.array([nonsingular(each) for each in covariances]))
    raise InputError(
        "A kernel has collapsed onto equal values, or onto a line or plane. "
        'Set reg_covar="auto" or raise it, or ask for fewer components.'
    )


def spread_over(factors: FloatArray, means: FloatArray) -> FloatArray:
    """A factor for each kernel, and for each feature, where one stands for all."""
    return np.broadcast_to(factors, means.shape + means.shape[1:] * (factors.ndim - 2))


def compact(values: FloatArray, covariance_type: str) -> FloatArray:
    """From a matrix or diagonal for each kernel, to the shape that scikit-learn gives them."""
    if covariance_type == "tied":
        return np.asarray(values[0])
    return values[:, 0] if covariance_type == "spherical" else values


def covariances_from(factors: FloatArray) -> FloatArray:
    """Undo `inverse_factors`."""
    if factors.ndim == 2:
        return factors**-2.0
    roots = np.array([lapack.dtrtri(factor, lower=1)[0] for factor in factors])
    return np.asarray(roots @ roots.transpose(0, 2, 1))


def given_covariances(precisions: Any, covariance_type: str, count: int, width: int) -> FloatArray:
    """A matrix or diagonal for each kernel, from a `precisions_init` in scikit-learn's shape."""
    shape = {
        "full": (count, width, width),
        "tied": (width, width),
        "diag": (count, width),
        "spherical": (count,),
    }[covariance_type]
    values = checked_array("precisions_init", precisions, shape)
    if covariance_type in ("diag", "spherical"):
        require(values.min() > 1e-300, "precisions_init must be above 0.")
        return np.ones((count, width)) / values.reshape(count, -1)
    matrices = np.broadcast_to(values, (count, width, width))
    require(
        all(map(is_positive_definite, matrices)),
        "precisions_init must be symmetric and positive definite.",
    )
    factors = inverse_factors(matrices)
    return np.asarray(factors.mT @ factors)
