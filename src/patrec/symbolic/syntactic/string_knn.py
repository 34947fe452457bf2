"""The k-nearest-neighbour rule by edit distance."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import log_shares
from patrec.classify.knn import vote
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.nearest import least, require_voting
from patrec.symbolic.syntactic.string_measures import EDIT_METRICS, EditDistances, in_blocks
from patrec.symbolic.syntactic.strings import StringClassifier


class StringKNN(StringClassifier):
    """A vote among the k training strings that the fewest edits lead to.

    Of equally distant strings the earlier one is taken, and a tied vote goes to the first class.

    Parameters
    ----------
    n_neighbors
        k. With fewer training strings, all of them vote.
    weights
        "uniform", or "distance" for votes of 1/distance.
    metric
        "levenshtein" inserts, deletes and replaces symbols; "indel" does not replace; "osa" also
        swaps two adjacent symbols.
    relative
        Divide each distance by the mean length of its two strings.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> model = StringKNN(1).fit(["sitting", "mitten"], ["verb", "noun"])
    >>> model.kneighbors(["kitten"], 2)
    (array([[1., 3.]]), array([[1, 0]]))
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Literal["uniform", "distance"] = "distance",
        metric: Literal["levenshtein", "indel", "osa"] = "levenshtein",
        relative: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.relative = relative
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_voting(self.n_neighbors, self.weights)
        require(self.metric in EDIT_METRICS, f"metric must be one of {', '.join(EDIT_METRICS)}.")
        require(self.relative in (True, False), "relative must be True or False.")
        strings, self.labels_ = self._training(X, y)
        self.measure_ = EditDistances(strings, self.metric, bool(self.relative))
        return self

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[FloatArray, IntArray]:
        """Distances to the nearest training strings, and their places; nearest first."""
        strings, k = self._new(X), self.n_neighbors if n_neighbors is None else n_neighbors
        require_count("n_neighbors", k)
        parts = in_blocks(partial(least, k=k), self.measure_, strings, self.n_jobs)
        distances, found = map(np.concatenate, zip(*parts, strict=True))
        return distances, found

    def predict_proba(self, X: Any) -> FloatArray:
        """Each class's share of the vote."""
        distances, found = self.kneighbors(X)
        return vote(distances, self.labels_[found], len(self.classes_), self.weights)

    def class_scores(self, X: Any) -> FloatArray:
        return log_shares(self.predict_proba(X))
