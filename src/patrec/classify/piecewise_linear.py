"""The piecewise-linear discriminant."""

from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.cluster import CMeans
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.stats.fisher import fisher_directions
from patrec.stats.sampling import rows_by_class
from patrec.stats.scaling import Scaling
from patrec.stats.validation import (
    require_count,
    seed_from,
    validate_clipped,
    validate_training,
)

_MOST_CHOSEN = 30


class PiecewiseLinear(Classifier):
    """Several prototypes a class, found by C-means. The nearest prototype wins.

    A prototype m has the linear function m·x − ½‖m‖², and its class takes the largest of these.

    Parameters
    ----------
    n_prototypes
        For each class, or as many as it has distinct rows. "auto" is half the square root of the
        class's rows, and at most 30.
    whiten
        Cluster standardised features, and measure distances by the covariance within the clusters.
        False takes Euclidean distances in the features as they are.
    random_state
        Seeds the clustering.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    prototypes_, labels_
        The prototypes, and each one's place in `classes_`.
    coef_, intercept_
        Each prototype's function, in the features' own units.

    Examples
    --------
    >>> X, y = [[0], [1], [4], [5], [8], [9]], ["out", "out", "in", "in", "out", "out"]
    >>> PiecewiseLinear(2).fit(X, y).predict([[-1], [4.5], [10]]).tolist()
    ['out', 'in', 'out']
    """

    def __init__(
        self,
        n_prototypes: int | Literal["auto"] = "auto",
        *,
        whiten: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.whiten = whiten
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        if self.n_prototypes != "auto":
            require_count("n_prototypes", self.n_prototypes)
        X, self.classes_, labels = validate_training(self, X, y)
        scaling, seed = Scaling.standardising(X), seed_from(self.random_state)
        pieces, counts = np.empty(len(X), np.intp), list[int]()
        for rows in rows_by_class(labels, len(self.classes_)):
            points = scaling.transform(X[rows]) if self.whiten else X[rows]
            clusters = CMeans(self._count(points), n_init=1, random_state=seed, n_jobs=self.n_jobs)
            found, places = np.unique(clusters.fit(points).labels_, return_inverse=True)
            pieces[rows] = sum(counts) + places
            counts.append(len(found))
        self.labels_ = np.repeat(np.arange(len(counts)), counts)
        members = rows_by_class(pieces, sum(counts))
        offsets = np.array([(X[rows] - scaling.mean).mean(axis=0) for rows in members])
        self.prototypes_ = scaling.mean + offsets
        if self.whiten:
            with single_blas_thread():
                fisher = fisher_directions(X, pieces, len(members))
            self.coef_, self.intercept_ = fisher.planes(np.bincount(pieces) / len(X))
        else:  # measured from the mean, so that a large offset costs no precision
            self.coef_ = offsets
            self.intercept_ = -(offsets**2).sum(axis=1) / 2 - offsets @ scaling.mean
        return self

    def class_scores(self, X: Any) -> FloatArray:
        X = validate_clipped(self, X)
        firsts = np.searchsorted(self.labels_, np.arange(len(self.classes_)))
        scores = np.empty((len(X), len(firsts)))
        for block in blocks(len(X), 1 + 2**20 // len(self.labels_)):
            values = X[block] @ self.coef_.T + self.intercept_
            scores[block] = np.maximum.reduceat(values, firsts, axis=1)
        return scores

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def _count(self, points: FloatArray) -> int:
        wanted = self.n_prototypes
        if wanted == "auto":
            wanted = int(np.clip(len(points) ** 0.5 / 2, 1, _MOST_CHOSEN))
        if len(np.unique(points[: 4 * wanted], axis=0)) >= wanted:  # spares sorting them all
            return wanted
        return min(wanted, len(np.unique(points, axis=0)))
