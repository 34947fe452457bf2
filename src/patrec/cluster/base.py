"""What clusterers share whose clusters are centres."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import _check_sample_weight, assert_all_finite

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.partition import nearest
from patrec.kernels.pool import blocks, parallel_map, single_blas_thread
from patrec.kernels.tiles import middle
from patrec.stats.lazy import blockwise
from patrec.stats.validation import require, validate_new, validate_rows

WIDEST = 1e145  # sums of squared distances stay finite


class CentreClusterer(ClusterMixin, BaseEstimator):
    """A clusterer that gives a new sample to the nearest of `cluster_centers_`."""

    cluster_centers_: FloatArray
    labels_: IntArray

    @blockwise
    def predict(self, X: Any) -> IntArray:
        """The nearest centre of each row; of equally near ones, the first."""
        X = validate_new(self, X)
        return nearest(X, self.cluster_centers_, getattr(self, "n_jobs", None))


def nearest_centres(
    X: FloatArray, centres: FloatArray, n_jobs: int | None = 1
) -> tuple[IntArray, FloatArray]:
    """Each row's nearest centre and the squared distance to it, exact at any offset.

    >>> nearest_centres(np.array([[1.0], [8.0]]), np.array([[0.0], [10.0]]))
    (array([0, 1]), array([1., 4.]))
    """
    squares = np.empty(len(X))
    return nearest(X, centres, n_jobs, squares), squares


def validate_samples(
    estimator: Any, X: Any, sample_weight: Any = None
) -> tuple[FloatArray, FloatArray]:
    """scikit-learn's checks for `fit`. Gives X and a weight for each row, in float64."""
    X = validate_rows(estimator, X, finite=False)
    if not 1e-250 < np.einsum("ij,ij", X, X) < WIDEST**2:  # one pass settles nearly all data
        assert_all_finite(X, estimator_name=type(estimator).__name__, input_name="X")
        require_squares(X)
    if sample_weight is None:
        return X, np.ones(len(X))
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
    require((weights >= 0).all(), "sample_weight must not be negative.")
    require(weights.any(), "Every sample_weight is zero. At least one must be positive.")
    return X, np.ascontiguousarray(weights)


def require_squares(X: FloatArray) -> None:
    """Refuse values whose squares would overflow or vanish."""
    reach = max(X.max(), -X.min())
    require(reach < WIDEST, f"Values of {reach:.0e} are too large to square. Scale the data.")
    require(
        reach == 0 or reach > 1 / WIDEST,
        f"Values of at most {reach:.0e} are too small to square. Scale the data.",
    )


def count_distinct(X: FloatArray, most: int) -> int:
    """The number of different rows, or `most` if there are more.

    >>> count_distinct(np.array([[0.0], [-0.0], [2.0]]), 5)
    2
    """
    row = np.dtype((np.void, X.shape[1] * X.itemsize))
    seen: set[Any] = set()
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


def centre_distances(X: FloatArray, centres: FloatArray, n_jobs: int | None = 1) -> FloatArray:
    """The distance from each row to each centre, to ten digits at any offset."""
    origin, distances = middle(centres), np.empty((len(X), len(centres)))
    shifted = centres - origin
    lengths = np.einsum("ij,ij->i", shifted, shifted)

    def fill(block: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            rows = X[block] - origin
            sums = np.einsum("ij,ij->i", rows, rows)[:, None] + lengths
            squares = sums - rows @ (2 * shifted.T)
            distances[block] = np.sqrt(squares)
            row, j = np.nonzero(~(squares > 1e-5 * sums))  # too much has cancelled, or overflowed
            for some in blocks(len(row), len(rows)):
                exact = np.hypot.reduce(X[block][row[some]] - centres[j[some]], axis=1, initial=0)
                distances[block][row[some], j[some]] = exact.clip(0, np.finfo(float).max)

    with single_blas_thread():
        parallel_map(fill, blocks(len(X), max(64, 65536 // sum(centres.shape))), n_jobs)
    return distances
