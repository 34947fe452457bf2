"""What density estimates share."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import validate_data

from patrec.arrays import FloatArray
from patrec.stats.pooled import Pooled
from patrec.stats.validation import require

FAR = 1e100  # new values are clipped to this, so that their squares stay finite


class Density(DensityMixin, BaseEstimator):
    """An estimate of p(x), made from samples."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(self._checked(X), None)
        return self

    def fit_among(self, X: FloatArray, pooled: Pooled) -> Self:
        """Fit to one class of several. Settings left at "auto" lean on the spread within all."""
        self._fit(self._checked(X), pooled)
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
        rows: FloatArray = validate_data(self, X, dtype=np.float64, order="C", reset=reset)
        require_moderate(rows)
        return rows


def require_moderate(X: FloatArray) -> None:
    """Refuse training rows whose variances would overflow."""
    require(
        X.min() >= -FAR and X.max() <= FAR,
        f"X has values beyond ±{FAR:g}. Leave those rows out, or use larger units.",
    )


def is_number(value: Any, low: float, high: float = np.finfo(float).max) -> bool:
    """Whether a parameter is a finite number from `low` to `high`."""
    return isinstance(value, Real) and low <= float(value) <= high


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def checked_array(name: str, value: Any, shape: tuple[int, ...]) -> FloatArray:
    """A parameter as an array of its own."""
    message = f"{name} must be finite numbers in the shape {shape}."
    try:
        array = np.array(value, np.float64, ndmin=len(shape))
    except (TypeError, ValueError):
        array = np.array(np.nan)
    require(array.shape == shape and np.isfinite(array).all(), message)
    return array
