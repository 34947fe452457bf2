"""The local hyperplane distance of Vincent and Bengio."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.kernels.hull import hull_distances
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks, parallel_map
from patrec.limits import FAR
from patrec.stats.sampling import rows_by_class
from patrec.stats.scaling import Scaling
from patrec.stats.validation import (
    require,
    require_count,
    validate_clipped,
    validate_training,
)
from patrec.stats.whitening import LocalWhitening

_NEGLIGIBLE = 1e-6  # of a squared distance, so that a sample on a hull has a finite score


class LocalHull(Classifier):
    """Choose the class whose k nearest samples span the closest hyperplane.

    The nearest-neighbour rule errs in the holes between samples. The affine hull of a class's
    nearest samples fills those holes, and a ridge keeps it from reaching much further.

    Parameters
    ----------
    n_neighbors
        Samples of each class that span its hull.
    ridge
        The penalty on leaving the neighbours' mean, relative to their mean squared spread.
    whiten
        Standardise, then apply `LocalWhitening`. With False, distances are in the units given.
    shrinkage
        That of `LocalWhitening`.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    The point (5, 0) is nearest to a sample of "b", but lies on the line through those of "a".

    >>> X, y = [[0, 0], [10, 0], [5, 3], [6, 3]], ["a", "a", "b", "b"]
    >>> LocalHull(whiten=False).fit(X, y).predict([[5, 0]]).tolist()
    ['a']
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        ridge: float = 0.3,
        whiten: bool = True,
        shrinkage: float | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.whiten = whiten
        self.shrinkage = shrinkage
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_count("n_neighbors", self.n_neighbors)
        require(0 < self.ridge < np.inf, "ridge must be finite and above 0.")
        X, self.classes_, labels = validate_training(self, X, y)
        self.steps_: list[Scaling | LocalWhitening] = []
        if self.whiten:
            scaling = Scaling.standardising(X)
            X = scaling.transform(X)
            whitening = LocalWhitening(shrinkage=self.shrinkage, n_jobs=self.n_jobs).fit(X, labels)
            X = np.asarray(whitening.transform(X))  # a DataFrame, if scikit-learn is so configured
            self.steps_ = [scaling, whitening]
        self.indexes_ = [
            NeighbourIndex(X[rows]) for rows in rows_by_class(labels, len(self.classes_))
        ]
        self.floor_ = float(_NEGLIGIBLE * X.var(axis=0).sum() or 1.0)
        return self

    def distances(self, X: Any) -> FloatArray:
        """The distance to each class's local hull, rows × classes."""
        return np.asarray(np.sqrt(self.measure(X, [self.n_neighbors], [self.ridge])[0][0, 0]))

    def class_scores(self, X: Any) -> FloatArray:
        return self.scores_of(self.distances(X) ** 2)

    def decision_function(self, X: Any) -> FloatArray:
        """−ln d² for each class."""
        return as_decision_function(self.class_scores(X))

    def scores_of(self, squared_distances: FloatArray) -> FloatArray:
        """Class scores for what `measure` gives."""
        return np.asarray(-np.log(squared_distances + self.floor_))

    def measure(
        self,
        X: Any,
        ks: Sequence[int],
        ridges: Sequence[float],
        on_search: Callable[[slice, int, FloatArray, IntArray], None] | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Several settings for the price of one search.

        Gives squared distances (ks × ridges × rows × classes), and the mean squared spread of the
        neighbours (ks × rows × classes). `on_search` is told of each search: the rows of X, the
        class, the neighbours' squared distances and their places in that class.
        """
        X = validate_clipped(self, X)
        for step in self.steps_:
            X = np.asarray(step.transform(X)).clip(-FAR, FAR)
        squares = np.empty((len(ks), len(ridges), len(X), len(self.classes_)))
        spreads = np.empty((len(ks), len(X), len(self.classes_)))

        def measure_block(task: tuple[slice, int]) -> None:
            block, label = task
            index = self.indexes_[label]
            apart, found = index.search(X[block], min(max(ks), len(index.references)))
            if on_search:
                on_search(block, label, apart, found)
            for place, k in enumerate(ks):
                distances, spreads[place, block, label] = hull_distances(
                    X[block], index.references, found[:, :k], np.array(ridges)
                )
                squares[place, :, block, label] = distances.T.clip(0)

        rows = blocks(len(X), 1 + min(2047, 2**20 // X.shape[1]))
        tasks = [(block, label) for block in rows for label in range(len(self.classes_))]
        parallel_map(measure_block, tasks, self.n_jobs if len(X) > 32 else 1)
        return squares, spreads
