"""The k-nearest-neighbour rule."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, log_shares
from patrec.classify.editing import condensed, edited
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
    edit
        Wilson's editing: drop each training sample whose class is outvoted among its k nearest
        others. A class that would vanish is kept whole.
    condense
        Hart's condensing, after any editing: keep just enough samples for the nearest one to
        classify the others rightly. The nearest one then decides alone, whatever k is.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    sample_indices_
        With `edit` or `condense`, the training rows that are kept.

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
        edit: bool = False,
        condense: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.edit = edit
        self.condense = condense
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_count("n_neighbors", self.n_neighbors)
        require(self.weights in ("uniform", "distance"), 'weights must be "uniform" or "distance".')
        for name in "edit", "condense":
            require(getattr(self, name) in (True, False), f"{name} must be True or False.")
        X, self.classes_, self.labels_ = validate_training(self, X, y, copy=True)
        self.measure_ = Measure.fit(self.metric, self.p, X)
        points = self.measure_.embed(X)
        self.__dict__.pop("sample_indices_", None)
        if self.edit or self.condense:
            self.sample_indices_ = kept = self._thinned(points, self.labels_)
            points, self.labels_ = points[kept], self.labels_[kept]
        self.index_ = NeighbourIndex(points)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[FloatArray, IntArray] | IntArray:
        """Distances to the nearest training rows, and those rows; nearest first.

        Without X, the neighbours of each training row that is kept, among the others.
        """
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:
            check_is_fitted(self)
            distances, found = self._nearest(self.index_.references, k + 1)
            distances, found = without_self(distances, found)
        else:
            X = validate_new(self, X)
            distances, found = self._nearest(self.measure_.embed(X), k)
        if hasattr(self, "sample_indices_"):
            found = self.sample_indices_[found]
        return (distances, found) if return_distance else found

    def predict_proba(self, X: Any) -> FloatArray:
        """Each class's share of the vote."""
        X = validate_new(self, X)
        k = 1 if self.condense else self.n_neighbors
        distances, found = self._nearest(self.measure_.embed(X), k)
        return vote(distances, self.labels_[found], len(self.classes_), self.weights)

    def class_scores(self, X: Any) -> FloatArray:
        return log_shares(self.predict_proba(X))

    def _thinned(self, points: FloatArray, labels: IntArray) -> IntArray:
        kept: IntArray = np.arange(len(points))
        if self.edit:
            kept = edited(points, labels, self.measure_, self.n_neighbors, self.n_jobs)
        if self.condense:
            kept = kept[condensed(points[kept], labels[kept], self.measure_, self.n_jobs)]
        return kept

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
