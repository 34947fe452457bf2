"""What the estimators share that are trained by EM."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.density.covariances import COVARIANCE_TYPES, CovarianceType, spread_over
from patrec.kernels.gaussian import Scores
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, require_count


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
        count = self.n_components
        require(
            is_auto(count) or (isinstance(count, int | np.integer) and count >= 1),
            'n_components must be "auto" or a whole number, at least 1.',
        )
        require(
            self.covariance_type in COVARIANCE_TYPES,
            f"covariance_type must be one of {', '.join(COVARIANCE_TYPES)}.",
        )
        require_number("reg_covar", self.reg_covar, zero=True, auto=True)
        require_number("tol", self.tol, zero=True)
        require_count("max_iter", self.max_iter, least=0)

    def _warn_unless(self, converged: bool) -> None:
        if self.max_iter and not converged:
            warnings.warn(
                f"EM stopped after max_iter={self.max_iter} steps, while the likelihood still "
                "rose. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )
