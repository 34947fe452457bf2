"""Parzen's estimate of a density: a window on every sample."""

from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray
from patrec.density.bandwidth import RULES, widths_for
from patrec.density.base import Density
from patrec.kernels.windows import log_window_sums
from patrec.stats.parameters import checked_array
from patrec.stats.pooled import Pooled
from patrec.stats.settings import is_number
from patrec.stats.validation import require, require_count, validate_new


class Parzen(Density):
    """p(x) = (1/N) Σ N(x; xᵢ, diag(h)²): the mean of Gaussian windows of width h.

    Far from the data, where each window underflows, the logarithm is still right.

    Parameters
    ----------
    bandwidth
        h in the data's units: one number, as for scikit-learn's `KernelDensity`, or one for each
        feature. Or each feature's deviation times a factor, so that the units do not matter:
        "auto" takes the factor of greatest leave-one-out likelihood, and "scott" and "silverman"
        take it from those rules.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    widths_, bandwidth_
        h for each feature, and their geometric mean.
    samples_
        The training rows.

    Examples
    --------
    >>> model = Parzen(bandwidth=1).fit([[-1], [1]])
    >>> np.exp(model.score_samples([[0]])).round(4)
    array([0.242])
    """

    def __init__(
        self,
        bandwidth: float | FloatArray | Literal["auto", "scott", "silverman"] = "auto",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.n_jobs = n_jobs

    @property
    def bandwidth_(self) -> float:
        first = self.widths_[0]  # so that equal widths give exactly their value
        return float(first * np.exp(np.log(self.widths_ / first).mean()))

    def score_samples(self, X: Any) -> FloatArray:
        sums = log_window_sums(validate_new(self, X), self.samples_, self.widths_, self.n_jobs)
        volume = np.log(self.widths_ * np.sqrt(2 * np.pi)).sum()
        return np.asarray(sums - np.log(len(self.samples_)) - volume)

    def score(self, X: Any, y: Any = None) -> float:
        """The sum of ln p(x) over the rows, as for `KernelDensity`."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> FloatArray:
        """Rows drawn from the density."""
        check_is_fitted(self)
        require_count("n_samples", n_samples)
        random = check_random_state(random_state)
        centres = self.samples_[random.randint(len(self.samples_), size=n_samples)]
        return np.asarray(random.normal(centres, self.widths_))

    def _fit(self, X: FloatArray, pooled: Pooled | None) -> None:
        given = self.bandwidth
        if isinstance(given, str) and given in RULES:
            widths = widths_for(X, given, pooled, self.n_jobs)
        else:
            require(
                np.ndim(given) > 0 or is_number(given, 0),
                f"bandwidth must be above 0, or one of {', '.join(RULES)}.",
            )
            widths = checked_array("bandwidth", given, X.shape[1:] if np.ndim(given) else (1,))
            require(widths.min() > 1e-300, "bandwidth must be above 0.")
        self.widths_: FloatArray = widths * np.ones(X.shape[1])
        self.samples_ = X.copy()
