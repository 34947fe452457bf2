"""What the estimators share that are trained by EM."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.density.covariances import COVARIANCE_TYPES, CovarianceType, spread_over
from patrec.kernels.gaussian import Scores
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require


def mixture_scores(weights: FloatArray, means: FloatArray, factors: FloatArray) -> Scores:
    """ln (weight · density) of each kernel."""
    with np.errstate(divide="ignore"):
        return Scores.gaussian(means, spread_over(factors, means), np.log(weights))


class KernelPool:
    """Gaussian kernels with `means_` and `factors_`: L⁻¹ of each covariance, or its diagonal."""

    n_components: Any
    covariance_type: CovarianceType
    reg_covar: Any
    tol: float
    max_iter: int
    means_: FloatArray
    factors_: FloatArray

    def _check_em_settings(self) -> None:
        count, whole = self.n_components, int | np.integer
        require(
            is_auto(count) or (isinstance(count, whole) and count >= 1),
            'n_components must be "auto" or a whole number, at least 1.',
        )
        require(
            self.covariance_type in COVARIANCE_TYPES,
            f"covariance_type must be one of {', '.join(COVARIANCE_TYPES)}.",
        )
        require_number("reg_covar", self.reg_covar, zero=True, auto=True)
        require_number("tol", self.tol, zero=True)
        require(
            isinstance(self.max_iter, whole) and self.max_iter >= 0,
            "max_iter must be a whole number, at least 0.",
        )

    def _warn_unless(self, converged: bool) -> None:
        if self.max_iter and not converged:
            warnings.warn(
                f"EM stopped after max_iter={self.max_iter} steps, while the likelihood still "
                "rose. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )
