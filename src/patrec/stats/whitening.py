"""Local whitening: a metric in which the differences between like samples are round."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.pool import parallel_map, single_blas_thread
from patrec.stats.sampling import rows_by_class, sample_rows
from patrec.stats.validation import require, require_count, validate_new, validate_training

_MOST_ROWS = 20_000  # enough for a covariance; the neighbour search is quadratic


class LocalWhitening(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Whiten by the covariance of the differences between neighbours of the same class.

    Directions along which a class varies from one sample to the next shrink, and those along which
    it holds still grow. Unlike the within-class covariance, this follows curved and many-part
    classes. Neighbours are found in the units given, so standardise mixed units first.

    Parameters
    ----------
    n_neighbors
        Differences are taken to this many nearest samples of the same class.
    shrinkage
        How far the covariance is moved toward a multiple of the identity, above 0 and up to 1.
        "auto" is 0.3, and more where rows are few for the features.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    mean_
        The centre of the training data.
    components_, scales_, other_scale_
        `transform` multiplies each of these orthonormal directions by its scale, and all that is
        perpendicular to them by `other_scale_`.

    Examples
    --------
    Two classes lie along parallel lines. Whitening stretches the gap between them.

    >>> X = np.array([[x, y] for y in (0, 1) for x in range(0, 50, 5)])
    >>> Z = LocalWhitening().fit_transform(X, X[:, 1])
    >>> along, across = np.ptp(Z, axis=0) / np.ptp(X, axis=0)
    >>> print(round(across / along, 2))  # √((0.7 + 0.15) / 0.15)
    2.38
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        shrinkage: float | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.shrinkage = shrinkage
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        X, classes, labels = validate_training(self, X, y)
        shrinkage = self.shrinkage
        if shrinkage == "auto":
            shrinkage = shrinkage_for(X)
        require(
            not isinstance(shrinkage, str) and 0 < shrinkage <= 1,
            'shrinkage must be "auto", or above 0 and at most 1.',
        )
        require_count("n_neighbors", self.n_neighbors)

        rows = sample_rows(labels, _MOST_ROWS, seed=0)
        differences = self._differences(X[rows], labels[rows], len(classes))
        level = np.einsum("ij,ij", differences, differences) / differences.size or 1.0
        variances: FloatArray = np.zeros(0)
        self.components_: FloatArray = np.zeros((0, X.shape[1]))
        if shrinkage < 1:
            with single_blas_thread():
                variances, self.components_ = _principal_axes(differences)
        self.mean_ = X.mean(axis=0)
        self.scales_ = ((1 - shrinkage) * variances + shrinkage * level) ** -0.5
        self.other_scale_ = float((shrinkage * level) ** -0.5)
        return self

    def transform(self, X: Any) -> FloatArray:
        centred: FloatArray = validate_new(self, X) - self.mean_
        along = centred @ self.components_.T
        along *= self.scales_ - self.other_scale_
        centred *= self.other_scale_
        centred += along @ self.components_
        return centred

    def _differences(self, X: FloatArray, labels: IntArray, n_classes: int) -> FloatArray:
        def within(rows: IntArray) -> FloatArray:
            points, k = X[rows], min(self.n_neighbors, len(rows) - 1)
            if k < 1:
                return np.zeros_like(points)
            _, found = without_self(*NeighbourIndex(points).search(points, k + 1))
            return (points[found] - points[:, None]).reshape(-1, X.shape[1])

        return np.concatenate(parallel_map(within, rows_by_class(labels, n_classes), self.n_jobs))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def shrinkage_for(X: FloatArray, least: float = 0.3) -> float:
    """`least`, and more where rows are few for the features."""
    return float(np.clip(2 * X.shape[1] / len(X), least, 1))


def _principal_axes(differences: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Mean squares along orthonormal axes, without a features × features matrix for wide data."""
    count, n_features = differences.shape
    if count < n_features:
        _, singular, axes = aside(np.linalg.svd, differences, full_matrices=False)
        return singular**2 / count, axes
    variances, axes = aside(np.linalg.eigh, differences.T @ differences / count)
    return variances.clip(0), np.ascontiguousarray(axes.T)
