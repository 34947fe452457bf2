"""The vote of the nearest samples, where distances come as a table."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, log_shares
from patrec.classify.knn import vote
from patrec.stats.validation import require, require_count


def least(distances: FloatArray, k: int) -> tuple[FloatArray, IntArray]:
    """Each row's k least and their columns, least first. Of equal ones the earlier is taken.

    >>> least(np.array([[3.0, 1, 2, 1]]), 3)
    (array([[1., 1., 2.]]), array([[1, 3, 2]]))
    """
    k = min(k, distances.shape[1])
    rows, columns = np.nonzero(distances <= np.partition(distances, k - 1)[:, k - 1 : k])
    order = np.lexsort((distances[rows, columns], rows))
    firsts = np.searchsorted(rows, np.arange(len(distances)))
    found = columns[order[firsts[:, None] + np.arange(k)]]
    return np.take_along_axis(distances, found, 1), found


class NearestVote(Classifier):
    """A vote among the k nearest training samples, which a subclass finds."""

    n_neighbors: int
    weights: str
    labels_: IntArray

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[FloatArray, IntArray]:
        """Distances to the nearest training samples, and their places; nearest first."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        require_count("n_neighbors", k)
        distances, found = map(np.concatenate, zip(*self._nearest(X, k), strict=True))
        return distances, found

    def predict_proba(self, X: Any) -> FloatArray:
        """Each class's share of the vote."""
        distances, found = self.kneighbors(X)
        return vote(distances, self.labels_[found], len(self.classes_), self.weights)

    def class_scores(self, X: Any) -> FloatArray:
        return log_shares(self.predict_proba(X))

    def _check_voting(self) -> None:
        require_count("n_neighbors", self.n_neighbors)
        require(self.weights in ("uniform", "distance"), 'weights must be "uniform" or "distance".')

    @abstractmethod
    def _nearest(self, X: Any, k: int) -> Iterable[tuple[FloatArray, IntArray]]:
        """The answer of `kneighbors`, block by block."""
