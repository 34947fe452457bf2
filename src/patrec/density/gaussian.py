"""One Gaussian: by moments, by maximum likelihood, or by recursive Bayesian estimation."""

from typing import Any, Literal, Self

import numpy as np
from scipy.special import gammaln
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray
from patrec.density.base import Density
from patrec.kernels.gaussian import log_densities
from patrec.stats.gaussian import (
    LEAST_SHARE,
    inverse_factors,
    is_positive_definite,
    nonsingular,
    require_room,
)
from patrec.stats.parameters import checked_array
from patrec.stats.pooled import Pooled
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, require_count, validate_clipped


class Gaussian(Density):
    """The normal density, from the count n, the mean m and the scatter S = Σ(x − m)(x − m)ᵀ.

    `partial_fit` takes further samples, one or many at a time, and gives what `fit` gives on all.

    Parameters
    ----------
    method
        "moments" is the unbiased S/(n − 1), and "ml" the maximum-likelihood S/n. "bayes" updates a
        normal-inverse-Wishart prior (μ₀, κ₀, ν₀, Ψ₀); its density is the Student predictive.
    shrinkage
        How far "moments" and "ml" are moved toward their diagonal, from 0 to 1. "auto" is 0 unless
        there are no more samples than features. Constant and collinear features work either way.
    mean_prior, mean_precision_prior
        μ₀, by default the samples' mean; and κ₀, the number of samples that it is worth.
    covariance_prior, degrees_of_freedom_prior
        Ψ₀, by default the samples' variances; and ν₀, by default features + 2, which makes Ψ₀ the
        covariance expected beforehand.

    Attributes
    ----------
    mean_, covariance_
        The estimates; for "bayes", the means of the posterior.
    n_samples_seen_, sample_mean_, scatter_
        n, m and S.
    mean_precision_, degrees_of_freedom_
        κ₀ + n and ν₀ + n, for "bayes".

    Examples
    --------
    >>> model = Gaussian().fit([[1], [2]]).partial_fit([[3]])
    >>> model.mean_, model.covariance_
    (array([2.]), array([[1.]]))
    >>> np.exp(model.score_samples([[2]])).round(4)
    array([0.3989])
    """

    def __init__(
        self,
        method: Literal["moments", "ml", "bayes"] = "moments",
        *,
        shrinkage: float | Literal["auto"] = "auto",
        mean_prior: Any = None,
        mean_precision_prior: float = 1.0,
        covariance_prior: Any = None,
        degrees_of_freedom_prior: float | None = None,
    ) -> None:
        self.method = method
        self.shrinkage = shrinkage
        self.mean_prior = mean_prior
        self.mean_precision_prior = mean_precision_prior
        self.covariance_prior = covariance_prior
        self.degrees_of_freedom_prior = degrees_of_freedom_prior

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add samples to those seen so far."""
        if not hasattr(self, "scatter_"):
            return self.fit(X)
        seen, (count, mean, scatter) = self.n_samples_seen_, _sums(self._checked(X, reset=False))
        shift, total = mean - self.sample_mean_, seen + count
        scatter += self.scatter_ + seen * count / total * np.outer(shift, shift)
        self._estimate(total, self.sample_mean_ + count / total * shift, scatter, None)
        return self

    def score_samples(self, X: Any) -> FloatArray:
        X = np.vstack([validate_clipped(self, X), self.mean_])
        normal = log_densities(X, self.mean_[None], self.factor_[None])[:, 0]
        if self.degrees_of_freedom_ is None:
            return normal[:-1]
        # Student's density has the same determinant and distances, and ν − features + 1 degrees.
        peak, width = normal[-1], X.shape[1]
        degrees, squares = self.degrees_of_freedom_ - width + 1, 2 * (peak - normal[:-1])
        power = (degrees + width) / 2
        peak += gammaln(power) - gammaln(degrees / 2) - width / 2 * np.log(degrees / 2)
        return np.asarray(peak - power * np.log1p(squares / degrees))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> FloatArray:
        """Rows drawn from the density."""
        check_is_fitted(self)
        require_count("n_samples", n_samples)
        random, width = check_random_state(random_state), self.n_features_in_
        noise = random.standard_normal((n_samples, width))
        if self.degrees_of_freedom_ is not None:
            degrees = self.degrees_of_freedom_ - width + 1
            noise /= np.sqrt(random.chisquare(degrees, (n_samples, 1)) / degrees)
        return np.asarray(self.mean_ + np.linalg.solve(self.factor_, noise.T).T)

    def _fit(self, X: FloatArray, pooled: Pooled | None) -> None:
        require_room(1, X.shape[1], "Parzen")
        self._estimate(*_sums(X), pooled)

    def _estimate(
        self, count: int, mean: FloatArray, scatter: FloatArray, pooled: Pooled | None
    ) -> None:
        require(
            self.method in ("moments", "ml", "bayes"), 'method must be "moments", "ml" or "bayes".'
        )
        require_number("shrinkage", self.shrinkage, zero=True, most=1, auto=True)
        covariance = scatter / max(count - (self.method != "ml"), 1)
        variances = covariance.diagonal()
        variances = np.where(variances > 0, variances, pooled.least if pooled else LEAST_SHARE)
        few = count <= len(mean) or count == 1
        target = pooled.covariance if pooled and few else np.diag(variances)
        if self.method == "bayes":
            shape = self._update_prior(count, mean, scatter, target)
        else:
            if is_auto(self.shrinkage):
                shrinkage = len(mean) / (len(mean) + count - 1) if few else 0.0
            else:
                shrinkage, target = float(self.shrinkage), np.diag(variances)
            self.mean_, self.covariance_ = mean, (1 - shrinkage) * covariance + shrinkage * target
            self.mean_precision_: float | None = None
            self.degrees_of_freedom_: float | None = None
            shape = self.covariance_.copy()
            np.fill_diagonal(shape, (1 - shrinkage) * variances + shrinkage * target.diagonal())
        self.factor_ = inverse_factors(nonsingular(shape)[None])[0]
        self.n_samples_seen_, self.sample_mean_, self.scatter_ = count, mean, scatter

    def _update_prior(
        self, count: int, mean: FloatArray, scatter: FloatArray, usual: FloatArray
    ) -> FloatArray:
        """Set the posterior, and give the shape matrix of the predictive density."""
        width, weight, degrees = len(mean), self.mean_precision_prior, self.degrees_of_freedom_prior
        degrees = width + 2 if degrees is None else degrees
        require_number("mean_precision_prior", weight, zero=True)
        require_number("degrees_of_freedom_prior", degrees, most=1e12)
        require(
            degrees > width - 1,
            f"degrees_of_freedom_prior must be above {width - 1}, one less than the features.",
        )
        centre, spread = mean, usual
        if self.mean_prior is not None:
            centre = checked_array("mean_prior", self.mean_prior, mean.shape)
        if self.covariance_prior is not None:
            spread = checked_array("covariance_prior", self.covariance_prior, scatter.shape)
            require(
                is_positive_definite(spread),
                "covariance_prior must be symmetric and positive definite.",
            )
        shift, total, degrees = mean - centre, float(weight + count), float(degrees + count)
        spread = spread + scatter + weight * count / total * np.outer(shift, shift)
        self.mean_ = mean - weight / total * shift
        self.mean_precision_, self.degrees_of_freedom_ = total, degrees
        has_mean = degrees > width + 1
        self.covariance_ = spread / (degrees - width - 1) if has_mean else spread + np.inf
        return np.asarray(spread * (total + 1) / (total * (degrees - width + 1)))


def _sums(X: FloatArray) -> tuple[int, FloatArray, FloatArray]:
    """Count, mean and scatter. Measured from the first row, a constant has no scatter at all."""
    offsets = X - X[0]
    shift = offsets.mean(axis=0)
    offsets -= shift
    return len(X), X[0] + shift, offsets.T @ offsets
