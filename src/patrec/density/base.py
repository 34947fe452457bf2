"""What density estimates share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin

from patrec.arrays import FloatArray
from patrec.limits import FAR
from patrec.stats.pooled import Pooled
from patrec.stats.validation import require, validate_rows


class Density(DensityMixin, BaseEstimator):
    """An estimate of p(x), made from samples."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(self._checked(X), None)
        return self

    def fit_among(self, X: FloatArray, pooled: Pooled) -> Self:
        """Fit a new copy to one class's checked rows. What is "auto" leans on `pooled`."""
        self.n_features_in_ = X.shape[1]
        self._fit(X, pooled)
        return self

    def score_samples(self, X: Any) -> FloatArray:
        """ln p(x) for each row."""
        raise NotImplementedError

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of ln p(x) over the rows."""
        return float(self.score_samples(X).mean())

    def _fit(self, X: FloatArray, pooled: Pooled | None) -> None:
        raise NotImplementedError

    def _checked(self, X: Any, reset: bool = True) -> FloatArray:
        rows = validate_rows(self, X, reset=reset)
        require_moderate(rows, are_all=reset)
        return rows


def require_moderate(X: FloatArray, are_all: bool = True) -> None:
    """Refuse training rows whose variances would overflow; or vanish, if these `are_all`."""
    require(
        X.min() >= -FAR and X.max() <= FAR,
        f"X has values beyond ±{FAR:g}. Leave those rows out, or use larger units.",
    )
    sizes = np.abs(X[:, np.abs(X[0]) < 1 / FAR]).max(axis=0)
    require(
        not (are_all and ((sizes > 0) & (sizes < 1 / FAR)).any()),
        f"A feature has only values within ±{1 / FAR:g}. Use smaller units.",
    )
