"""The k-nearest-neighbour rule by edit distance."""

from functools import partial
from typing import Any, Literal, Self

from patrec.arrays import FloatArray, IntArray
from patrec.stats.validation import require
from patrec.symbolic.syntactic.nearest import NearestVote, least
from patrec.symbolic.syntactic.string_measures import EDIT_METRICS, EditDistances, in_blocks
from patrec.symbolic.syntactic.strings import StringClassifier


class StringKNN(StringClassifier, NearestVote):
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
        self._check_voting()
        require(self.metric in EDIT_METRICS, f"metric must be one of {', '.join(EDIT_METRICS)}.")
        require(self.relative in (True, False), "relative must be True or False.")
        strings, self.labels_ = self._training(X, y)
        self.measure_ = EditDistances(strings, self.metric, bool(self.relative))
        return self

    def _nearest(self, X: Any, k: int) -> list[tuple[FloatArray, IntArray]]:
        strings = self._new(X)
        return in_blocks(partial(least, k=k), self.measure_, strings, self.n_jobs)
