"""Biomimetic pattern recognition (Wang Shoujue, 2002)."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.classify.covers.cover import Cover
from patrec.classify.covers.space import needs_standardising, smoothed, square_image_shape
from patrec.decide.rule import STATUSES
from patrec.kernels.pool import blocks, parallel_map, single_blas_thread
from patrec.stats.sampling import rows_by_class
from patrec.stats.scaling import Scaling
from patrec.stats.settings import is_auto, require_number, require_switch, switched
from patrec.stats.validation import require, validate_new, validate_training

_SHAPES = ("auto", "chain", "ring", "tree")
_FAR = 1e50  # coordinates are cut off here, so that squares over squares stay finite
_NEGLIGIBLE = 1e-6  # of a squared radius, so that a sample on a skeleton has a finite score


class BiomimeticCover(Classifier):
    """Learn each class alone, as a connected cover of its samples. Outside all covers is unknown.

    Like things change gradually, so what lies between two near samples of a class belongs to it.
    A cover is a union of hyper-sausages: all points within a radius of a segment between two
    samples. `predict` gives the class of the nearest segment, and `status` says if it is covered.

    Parameters
    ----------
    shape
        How a class's samples, in any order, are linked: by a short open "chain", a closed "ring",
        or the minimum spanning "tree". "auto" takes a chain or ring if it is nearly as short.
    radius
        Of every sausage. "auto" gives each its own, from how far the class's samples lie from the
        cover when left out of it. A class of one sample takes the median of the other classes.
    coverage
        The share of a class's new samples that an automatic radius is meant to hold.
    triangles
        Also cover the triangle that each two successive links span.
    image_shape
        (height, width) if each row is a grey image, which is then smoothed; or None. With an
        automatic radius, "auto" recognises square images of 16 × 16 pixels or more.
    standardise
        With an automatic radius, "auto" does so if that clearly helps the nearest-neighbour rule.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    covers_
        For each class a `Cover`, with its `shape`, `points`, `radii`, `segments` and `triangles`.
    image_shape_, scaling_
        What is done to a row before it is measured, or None. `partial_fit` leaves them as they are.

    Examples
    --------
    >>> X, y = [[0, 0], [10, 0], [5, 3], [6, 3]], ["a", "a", "b", "b"]
    >>> model = BiomimeticCover(radius=1).fit(X, y)
    >>> model.predict([[5, 0.5], [5, -9]]).tolist(), model.status([[5, 0.5], [5, -9]]).tolist()
    (['a', 'a'], ['accepted', 'unknown'])
    >>> model.partial_fit([[4, -9], [6, -9]], ["c", "c"]).status([[5, -9]]).tolist()
    ['accepted']
    """

    def __init__(
        self,
        shape: Literal["auto", "chain", "ring", "tree"] = "auto",
        *,
        radius: float | Literal["auto"] = "auto",
        coverage: float = 0.99,
        triangles: bool = False,
        image_shape: tuple[int, int] | Literal["auto"] | None = "auto",
        standardise: bool | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.radius = radius
        self.coverage = coverage
        self.triangles = triangles
        self.image_shape = image_shape
        self.standardise = standardise
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        X, classes, labels = self._validate(X, y, reset=True)
        self.image_shape_ = self._image_shape(X)
        may_scale = is_auto(self.standardise) and is_auto(self.radius) and not self.image_shape_
        scales = switched(
            self.standardise, may_scale and needs_standardising(X, labels, self.n_jobs)
        )
        self.scaling_ = Scaling.standardising(X) if scales else None
        return self._learn({}, X, classes, labels)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add classes, or more samples of known ones. No other class's cover changes.

        `classes` is ignored: none has to be announced.
        """
        if not hasattr(self, "covers_"):
            return self.fit(X, y)
        X, classes, labels = self._validate(X, y, reset=False)
        require(
            isinstance(classes[0], str) == isinstance(self.classes_[0], str),
            f"The new labels must be of the same kind as the known ones, such as "
            f"{self.classes_.tolist()[0]!r}: all text or all numbers.",
        )
        return self._learn(dict(zip(self.classes_, self.covers_, strict=True)), X, classes, labels)

    def distances(self, X: Any) -> FloatArray:
        """To each class's nearest segment or triangle, rows × classes."""
        return np.asarray(np.sqrt(self._measure(X)[0]))

    def relative_distances(self, X: Any) -> FloatArray:
        """The least distance over radius, rows × classes. A class covers the rows up to 1."""
        return np.asarray(np.sqrt(self._measure(X)[1]))

    def status(self, X: Any) -> Array:
        """ "accepted" in the nearest class's cover, "uncertain" only in another, else "unknown"."""
        squares, ratios = self._measure(X)
        inside = ratios <= 1 + 1e-9  # the surface belongs to the cover, however it is rounded
        in_nearest = inside[np.arange(len(inside)), self._scores(squares).argmax(axis=1)]
        return np.asarray(np.array(STATUSES, object)[2 - inside.any(axis=1) - in_nearest])

    def class_scores(self, X: Any) -> FloatArray:
        return self._scores(self._measure(X)[0])

    def decision_function(self, X: Any) -> FloatArray:
        """−ln d² for each class."""
        return as_decision_function(self.class_scores(X))

    def _validate(self, X: Any, y: Any, reset: bool) -> tuple[FloatArray, Array, IntArray]:
        require(self.shape in _SHAPES, 'shape must be "auto", "chain", "ring" or "tree".')
        require_number("radius", self.radius, auto=True)
        require_number("coverage", self.coverage, most=0.9999)
        require(self.triangles in (True, False), "triangles must be True or False.")
        require_switch("standardise", self.standardise)
        X, classes, labels = validate_training(self, X, y, reset=reset)
        require(np.abs(X).max() < _FAR, f"X has values beyond {_FAR:g}. Use larger units.")
        return X, classes, labels

    def _image_shape(self, X: FloatArray) -> tuple[int, int] | None:
        if is_auto(self.image_shape):
            return square_image_shape(X) if is_auto(self.radius) else None
        if self.image_shape is None:
            return None
        sides = np.array(self.image_shape, object)
        require(
            sides.shape == (2,)
            and all(isinstance(side, int | np.integer) and side > 0 for side in sides)
            and sides.prod() == X.shape[1],
            f'image_shape must be "auto", None or (height, width) with {X.shape[1]} pixels in all.',
        )
        return int(sides[0]), int(sides[1])

    def _learn(
        self, covers: dict[Any, Cover], X: FloatArray, classes: Array, labels: IntArray
    ) -> Self:
        """Build the covers of these classes, and keep the other `covers`."""
        X, radius = self._placed(X), None if is_auto(self.radius) else float(self.radius)

        def cover(job: tuple[Any, IntArray]) -> Cover:
            old, rows = covers.get(job[0]), X[job[1]]
            return Cover.of(
                np.vstack([old.samples, rows]) if old else rows,
                shape=self.shape,
                triangles=bool(self.triangles),
                radius=radius,
                coverage=self.coverage,
                are_images=self.image_shape_ is not None,
                n_jobs=self.n_jobs,
            )

        jobs = list(zip(classes, rows_by_class(labels, len(classes)), strict=True))
        with single_blas_thread():
            new = parallel_map(cover, jobs, self.n_jobs if X.size > 5000 else 1)
        known = np.union1d(self.classes_, classes) if covers else classes
        covers |= zip(classes, new, strict=True)
        usual = [np.median(each.radii) for each in covers.values() if each.n_samples > 1]
        for label, each in zip(classes, new, strict=True):
            if usual and not each.radii.any():  # one sample tells no spread
                covers[label] = replace(each, radii=each.radii + np.median(usual))
        self.classes_, self.covers_ = known, [covers[label] for label in known]
        self.floor_ = float(_NEGLIGIBLE * min(usual, default=0) ** 2 + 1e-200)
        return self

    def _placed(self, X: FloatArray) -> FloatArray:
        X = X.clip(-_FAR, _FAR)
        X = self.scaling_.transform(X).clip(-_FAR, _FAR) if self.scaling_ else X
        return smoothed(X, self.image_shape_) if self.image_shape_ else X

    def _measure(self, X: Any) -> FloatArray:
        """The least d² and the least d²/r², each rows × classes."""
        X = validate_new(self, X)
        least = np.empty((2, len(X), len(self.covers_)))

        def measure_block(block: slice) -> None:
            rows = self._placed(X[block])
            for label, cover in enumerate(self.covers_):
                least[:, block, label] = cover.index.measure(rows)

        with single_blas_thread():
            parallel_map(measure_block, blocks(len(X), 256), self.n_jobs)
        return least

    def _scores(self, squares: FloatArray) -> FloatArray:
        return np.asarray(-np.log(squares + self.floor_))
