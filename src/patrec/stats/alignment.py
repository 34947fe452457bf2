"""Per-batch alignment: every batch is brought to one distribution, without labels."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import _check_sample_weight, check_array, validate_data

from patrec.arrays import FloatArray
from patrec.kernels.aside import aside
from patrec.kernels.pool import single_blas_thread
from patrec.stats.lazy import require_in_memory
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_clipped

_KNOTS = 256


class BatchAlignment(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Remove what sets a batch apart, by bringing it to a form that is the same for all batches.

    Fit one to each batch. Their outputs are then comparable, and the old batch's
    `inverse_transform` gives the new one in the old units. Both batches must hold the classes in
    about the same shares, or the difference is taken for drift; `sample_weight` can even it out.

    Parameters
    ----------
    method
        "standard" matches each column's mean and variance. "ranks" matches its whole distribution,
        and hides how far out a sample lies. "coral" (correlation alignment) standardises and then
        matches the correlations too.
    shrinkage
        For "coral": how far the correlations are moved toward 0, above 0 and up to 1.

    Attributes
    ----------
    scaling_
        The columns' `mean` and `scale`.
    quantiles_, levels_
        For "ranks": knots × columns of standardised values, and their ranks from 0 to 1.
    components_, variances_
        For "coral": the principal axes of the standardised batch, and the variances along them.

    Examples
    --------
    A sensor has lost half its gain and gained an offset.

    >>> old = np.array([[2.0], [4.0], [12.0]])
    >>> new = old / 2 + 7
    >>> BatchAlignment().fit(old).inverse_transform(BatchAlignment().fit_transform(new)).round(9).T
    array([[ 2.,  4., 12.]])
    """

    def __init__(
        self, method: Literal["standard", "ranks", "coral"] = "standard", *, shrinkage: float = 0.3
    ) -> None:
        self.method = method
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        require(
            self.method in ("standard", "ranks", "coral"),
            'method must be "standard", "ranks" or "coral".',
        )
        require(
            not isinstance(self.shrinkage, str) and 0 < self.shrinkage <= 1,
            "shrinkage must be above 0 and at most 1.",
        )
        require_in_memory(X)
        X = validate_data(self, X, dtype=np.float64, order="C")
        weights = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        require(weights.any(), "sample_weight is zero for every row.")
        X, weights = X[weights > 0], weights[weights > 0] / weights.sum()
        self.scaling_ = Scaling.standardising(X, weights)
        X = self.scaling_.transform(X)
        if self.method == "ranks":
            knots = np.array([_knots(column, weights) for column in X.T])
            self.quantiles_, self.levels_ = knots.transpose(1, 2, 0).copy()
        elif self.method == "coral":
            with single_blas_thread():
                _, singular, axes = aside(
                    np.linalg.svd, X * weights[:, None] ** 0.5, full_matrices=False
                )
            self.variances_, self.components_ = singular**2, axes
        return self

    def transform(self, X: Any) -> FloatArray:
        X = validate_clipped(self, X)
        X = self.scaling_.transform(X)
        if self.method == "ranks":
            return _interpolated(X, self.quantiles_, self.levels_)
        return self._times_correlations(X, -0.5)

    def inverse_transform(self, X: Any) -> FloatArray:
        """From the common form to this batch's units."""
        require_in_memory(X)
        X = check_array(X, dtype=np.float64)
        width = self.n_features_in_
        require(X.shape[1] == width, f"X has {X.shape[1]} features, but the batch had {width}.")
        if self.method == "ranks":
            X = _interpolated(X, self.levels_, self.quantiles_)
        return self._times_correlations(X, 0.5) * self.scaling_.scale + self.scaling_.mean

    def _times_correlations(self, X: FloatArray, power: float) -> FloatArray:
        if self.method != "coral":
            return X
        rest = self.shrinkage**power
        factors = ((1 - self.shrinkage) * self.variances_ + self.shrinkage) ** power - rest
        return np.asarray(rest * X + (X @ self.components_.T * factors) @ self.components_)


def _knots(column: FloatArray, weights: FloatArray) -> FloatArray:
    """Values and their mid-ranks, evenly spaced among the distinct values."""
    values, places = np.unique(column, return_inverse=True)
    shares = np.bincount(places, weights)
    taken = np.linspace(0, len(values) - 1, _KNOTS).round().astype(int)
    return np.array([values, shares.cumsum() - shares / 2])[:, taken]


def _interpolated(X: FloatArray, given: FloatArray, wanted: FloatArray) -> FloatArray:
    return np.column_stack([np.interp(*each) for each in zip(X.T, given.T, wanted.T, strict=True)])
