"""What clusterers share whose clusters are centres."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import _check_sample_weight, validate_data

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.neighbours import NeighbourIndex
from patrec.stats.validation import require, validate_new

_WIDEST = 1e145  # sums of squared distances stay finite


class CentreClusterer(ClusterMixin, BaseEstimator):
    """A clusterer that gives a new sample to the nearest of `cluster_centers_`."""

    cluster_centers_: FloatArray
    labels_: IntArray

    def predict(self, X: Any) -> IntArray:
        """The nearest centre of each row; of equally near ones, the first."""
        X = validate_new(self, X)
        return nearest_centres(X, self.cluster_centers_, getattr(self, "n_jobs", None))[0]


def nearest_centres(
    X: FloatArray, centres: FloatArray, n_jobs: int | None = 1
) -> tuple[IntArray, FloatArray]:
    """Each row's nearest centre and the squared distance to it, exact at any offset.

    >>> nearest_centres(np.array([[1.0], [8.0]]), np.array([[0.0], [10.0]]))
    (array([0, 1]), array([1., 4.]))
    """
    squares, labels = NeighbourIndex(centres).search(X, 1, n_jobs)
    return labels[:, 0], squares[:, 0]


def validate_samples(
    estimator: Any, X: Any, sample_weight: Any = None
) -> tuple[FloatArray, FloatArray]:
    """scikit-learn's checks for `fit`. Gives X and a weight for each row, in float64."""
    X = validate_data(estimator, X, dtype=np.float64, order="C")
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
    require((weights >= 0).all(), "sample_weight must not be negative.")
    require(weights.any(), "Every sample_weight is zero. At least one must be positive.")
    require(
        max(X.max(), -X.min()) < _WIDEST,
        f"Values beyond ±{_WIDEST:.0e} are too large to square. Scale the data.",
    )
    return X, np.ascontiguousarray(weights)


def count_distinct(X: FloatArray, most: int) -> int:
    """The number of different rows, or `most` if there are more.

    >>> count_distinct(np.array([[0.0], [-0.0], [2.0]]), 5)
    2
    """
    row = np.dtype((np.void, X.shape[1] * X.itemsize))
    seen: set[bytes] = set()
    start, size = 0, 2 * most
    while start < len(X) and len(seen) < most:  # nearly always, the first few rows settle it
        seen.update(np.add(X[start : start + size], 0, order="C").view(row).ravel().tolist())
        start, size = start + size, max(size, min(4 * size, 1 << 16))
    return min(len(seen), most)


def require_distinct(X: FloatArray, n_clusters: int, weights: FloatArray | None = None) -> None:
    """Refuse more clusters than there are different rows with any weight."""
    counted = X if weights is None or weights.all() else X[weights > 0]
    if (distinct := count_distinct(counted, n_clusters)) < n_clusters:
        points = f"{distinct:,} distinct point{'s' * (distinct != 1)}"
        raise InputError(
            f"Cannot make {n_clusters:,} clusters of {points} (n_samples={len(counted)}). "
            f"Ask for at most {distinct:,}."
        )
