"""Template matching."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.errors import InputError, closest_hint
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks
from patrec.limits import FAR
from patrec.stats.measures import Measure
from patrec.stats.sampling import rows_by_class
from patrec.stats.validation import require, validate_clipped, validate_training

_SIMILARITIES = ("correlation", "cosine")  # their distance is 1 − the coefficient
_CORRELATION = Measure("correlation", 2.0)


class Matches(NamedTuple):
    """For each sample, the template that it is most like."""

    template: IntArray  # its row in `templates_`
    label: Array
    distance: FloatArray
    correlation: FloatArray  # Pearson's, across the features; 0 if either row is flat


class TemplateMatcher(Classifier):
    """A sample takes the class of the template that it is most like.

    Parameters
    ----------
    metric
        "correlation", which ignores a sample's gain and offset, or any other measure of `KNN`.
    templates
        "all" training samples, or the class "means", which gives the minimum-distance classifier.
    threshold
        Past it, `status` is "unknown". It is the least coefficient for "correlation" and "cosine",
        and the greatest distance for the other measures.
    p
        The power of the Minkowski distance.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    templates_, labels_
        The templates, and each one's place in `classes_`.

    Examples
    --------
    >>> shapes = [[0, 1, 2, 3], [3, 2, 1, 0]]
    >>> model = TemplateMatcher("correlation", threshold=0.9).fit(shapes, ["rise", "fall"])
    >>> model.match([[10, 30, 50, 70]]).correlation.round(3)
    array([1.])
    >>> model.status([[10, 30, 50, 70], [0, 5, 5, 0]]).tolist()
    ['accepted', 'unknown']
    """

    def __init__(
        self,
        metric: str = "euclidean",
        *,
        templates: Literal["all", "means"] = "all",
        threshold: float | None = None,
        p: float = 2,
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.templates = templates
        self.threshold = threshold
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require(
            isinstance(self.templates, str) and self.templates in ("all", "means"),
            'templates must be "all" or "means". To match your own, give them to fit.',
        )
        self._greatest_distance(self.metric)
        X, self.classes_, labels = validate_training(self, X, y, copy=self.templates == "all")
        self.measure_ = Measure.fit(self.metric, self.p, X)
        self.templates_, self.labels_ = X, labels
        if self.templates == "means":
            members = rows_by_class(labels, len(self.classes_))
            self.templates_ = np.array([X[rows].mean(axis=0) for rows in members])
            self.labels_ = np.arange(len(members))
        # Added to distances before their logarithm is taken, so that a perfect match is finite.
        sample = self.measure_.embed(X[:: 1 + len(X) // 200].clip(-FAR, FAR))
        apart, _ = self._nearest(sample, np.arange(1))
        self.floor_ = float(np.median(apart[apart > 0]) / 100) if apart.any() else 1.0
        return self

    def match(self, X: Any, within: Any = None) -> Matches:
        """Each sample's nearest template, with the distance and the correlation coefficient.

        `within` keeps the search to one class: a label, or one for each sample.
        """
        X = validate_clipped(self, X)
        queries = self.measure_.embed(X)
        if within is None:
            distances, found = self._nearest_of_all(queries)
        else:
            distances, found = np.empty(len(X)), np.empty(len(X), np.intp)
            asked = rows_by_class(self._places(within, len(X)), len(self.classes_))
            for rows, members in zip(asked, self._members(), strict=True):
                if len(rows):
                    distances[rows], found[rows] = self._nearest(queries[rows], members)
        correlations = np.empty(len(X))
        for block in blocks(len(X), 1 + 2**20 // X.shape[1]):
            correlations[block] = _correlations(X[block], self.templates_[found[block]])
        return Matches(found, self.classes_[self.labels_[found]], distances, correlations)

    def status(self, X: Any, within: Any = None) -> Array:
        """Whether each sample is "accepted" or, past the threshold, "unknown"."""
        distances = self.match(X, within).distance
        is_near = distances <= self._greatest_distance(self.measure_.name)
        return np.where(is_near, "accepted", "unknown")

    def distances(self, X: Any) -> FloatArray:
        """To each class's nearest template, rows × classes."""
        X = validate_clipped(self, X)
        queries = self.measure_.embed(X)
        return np.column_stack([self._nearest(queries, rows)[0] for rows in self._members()])

    def class_scores(self, X: Any) -> FloatArray:
        return np.asarray(-2 * np.log1p(self.distances(X) / self.floor_))

    def predict(self, X: Any) -> Array:
        X = validate_clipped(self, X)
        found = self._nearest_of_all(self.measure_.embed(X))[1]
        return np.asarray(self.classes_[self.labels_[found]])

    def _members(self) -> list[IntArray]:
        return rows_by_class(self.labels_, len(self.classes_))

    def _nearest_of_all(self, queries: FloatArray) -> tuple[FloatArray, IntArray]:
        """Class by class, so that a tie goes as it does in `class_scores`."""
        return self._nearest(queries, np.concatenate(self._members()))

    def _nearest(self, queries: FloatArray, among: IntArray) -> tuple[FloatArray, IntArray]:
        index = NeighbourIndex(self.measure_.embed(self.templates_[among]))
        distances, found = self.measure_.nearest(queries, index, 1, self.n_jobs)
        return np.minimum(distances[:, 0], FAR**2), among[found[:, 0]]

    def _places(self, within: Any, count: int) -> IntArray:
        wanted = np.asarray(within, object)
        require(
            wanted.shape in ((), (count,)),
            f"within must be one class, or one for each of the {count} rows.",
        )
        wanted = np.broadcast_to(wanted, count)
        places: IntArray = pd.Index(self.classes_.astype(object)).get_indexer(pd.Index(wanted))
        if (places < 0).any():
            stranger = wanted[places.argmin()]
            raise InputError(
                f"within names {stranger!r}, which is not among the classes that have templates."
                + closest_hint(str(stranger), self.classes_)
            )
        return places

    def _greatest_distance(self, metric: str) -> float:
        threshold = self.threshold
        if threshold is None:
            return np.inf
        is_number = isinstance(threshold, int | float | np.number)
        if metric in _SIMILARITIES:
            require(is_number and -1 <= threshold <= 1, "threshold must be from -1 to 1, or None.")
            return 1 - threshold + 1e-12  # so that rounding fails no perfect match
        require(is_number and threshold >= 0, "threshold must be a distance from 0 up, or None.")
        return threshold


def _correlations(A: FloatArray, B: FloatArray) -> FloatArray:
    """Of each row of A with the same row of B."""
    A, B = (_CORRELATION.embed(rows)[:, :-1] for rows in (A, B))  # the last axis marks flat rows
    return np.asarray(np.einsum("ij,ij->i", A, B).clip(-1, 1))
