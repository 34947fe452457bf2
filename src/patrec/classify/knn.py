"""The k-nearest-neighbour rule."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, log_shares
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.stats.measures import Measure
from patrec.stats.validation import require, require_count, validate_new, validate_training


class KNN(Classifier):
    """A vote among the k nearest training samples.

    The neighbours are exact, also for data with a large offset. Of equally distant samples the
    earlier one is taken, and a tied vote goes to the first class.

    Parameters
    ----------
    n_neighbors
        k. With fewer training samples, all of them vote.
    weights
        "uniform", or "distance" for votes of 1/distance.
    metric
        "euclidean", "cityblock", "chebyshev", "minkowski", "mahalanobis", "canberra", "cosine",
        "correlation", "tanimoto" or "hamming".
    p
        The power of the Minkowski distance.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> model = KNN(3).fit([[0], [1], [2], [10], [11]], ["low", "low", "low", "high", "high"])
    >>> model.predict([[3], [9]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Literal["uniform", "distance"] = "uniform",
        metric: str = "euclidean",
        p: float = 2,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_count("n_neighbors", self.n_neighbors)
        require(self.weights in ("uniform", "distance"), 'weights must be "uniform" or "distance".')
        X, self.classes_, self.labels_ = validate_training(self, X, y, copy=True)
        self.measure_ = Measure.fit(self.metric, self.p, X)
        self.index_ = NeighbourIndex(self.measure_.embed(X))
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[FloatArray, IntArray] | IntArray:
        """Distances to the nearest training rows, and those rows; nearest first.

        Without X, the neighbours of each training row among the others.
        """
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:
            check_is_fitted(self)
            distances, found = self._nearest(self.index_.references, k + 1)
            distances, found = without_self(distances, found)
        else:
            X = validate_new(self, X)
            distances, found = self._nearest(self.measure_.embed(X), k)
        return (distances, found) if return_distance else found

    def predict_proba(self, X: Any) -> FloatArray:
        """Each class's share of the vote."""
        X = validate_new(self, X)
        distances, found = self._nearest(self.measure_.embed(X), self.n_neighbors)
        return vote(distances, self.labels_[found], len(self.classes_), self.weights)

    def class_scores(self, X: Any) -> FloatArray:
        return log_shares(self.predict_proba(X))

    def _nearest(self, queries: FloatArray, k: int) -> tuple[FloatArray, IntArray]:
        return self.measure_.nearest(queries, self.index_, min(k, len(self.labels_)), self.n_jobs)


def vote(distances: FloatArray, labels: IntArray, n_classes: int, weights: str) -> FloatArray:
    """Class shares, from each row's neighbours: their distances, nearest first, and labels."""
    votes = np.ones_like(distances)
    if weights == "distance":
        # Relative to the nearest; so if some coincide with the row, they alone vote.
        nearest = distances[:, :1]
        np.divide(nearest, distances, out=votes, where=distances > nearest)
    cells = np.arange(len(labels))[:, None] * n_classes + labels
    totals = np.bincount(cells.ravel(), votes.ravel(), len(labels) * n_classes)
    shares: FloatArray = totals.reshape(-1, n_classes) / votes.sum(axis=1, keepdims=True)
    return shares
