"""How far a sample lies from every known class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify import LocalHull
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.pool import blocks, thread_count
from patrec.limits import FAR
from patrec.recognizer.middle import Middle
from patrec.recognizer.spaces import Views

_MOST_REFERENCES = 20_000
_N_NEAREST = 10
_CELLS_TO_REUSE = 4000  # of a class's references, on average; fewer are as soon searched again
SPACING_POWER = 0.45
RIVAL_POWER = 0.15
DEPTH_WEIGHT = 0.7
OF_A_TWIN = -10.0  # a row that training had too, as is usual with a few coarse columns
TOLERATED_EXCESS = 3.0  # about 20 standard deviations beyond the fence


@dataclass(frozen=True)
class Remoteness:
    """ln(d₁ / (spacing^0.45 · d₂^0.15)) in one space.

    d₁ and d₂ are the distances to the two nearest classes' local hulls. A known class that is
    sparse lies further from its own hull, so d₁ is set against the spacing of the samples nearby.
    A known sample is far nearer to its own class than to the next, so also against d₂. With a
    `middle`, the sample's depth in it is added.
    """

    hull: LocalHull
    index: NeighbourIndex
    log_spacings: FloatArray  # from each reference to its three nearest
    floor: float  # of squared distances, so that repeated rows are not infinitely dense
    middle: Middle | None = None  # not in older files

    @classmethod
    def fit(cls, X: FloatArray, labels: IntArray, n_jobs: int | None) -> Self:
        index = NeighbourIndex(X)
        squares, _ = without_self(*index.search(X, min(4, len(X)), n_jobs))
        spacings = squares.sum(axis=1) / max(1, squares.shape[1])
        floor = 0.01 * float(np.median(spacings[spacings > 0])) if spacings.any() else 0.01
        hull = LocalHull(whiten=False, n_jobs=n_jobs).fit(X, labels)
        return cls(hull, index, np.log(spacings + floor) / 2, floor)

    def magnified(self, factor: float) -> Self:
        """For a space that was stretched by the factor: the values are as they were before."""
        shift = (1 - SPACING_POWER - RIVAL_POWER) / SPACING_POWER * np.log(factor)
        single = (self.log_spacings + shift).astype(np.float32)
        return replace(self, log_spacings=single.astype(np.float64))

    def of(self, X: FloatArray, n_jobs: int | None) -> FloatArray:
        remoteness = np.empty(len(X))
        for block in blocks(len(X), 2048 * thread_count(n_jobs)):
            hulls, least, spacing = self._surroundings(X[block], n_jobs)
            logs = np.log(np.sort(hulls, axis=1)[:, :2] + self.floor) / 2
            own = logs[:, 0] - SPACING_POWER * spacing - RIVAL_POWER * logs[:, -1]
            if self.middle:
                own += DEPTH_WEIGHT * self.middle.depths(X[block])
            remoteness[block] = np.where(least > 1e-8 * self.floor, own, OF_A_TWIN)
        return remoteness

    def _surroundings(
        self, X: FloatArray, n_jobs: int | None
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The squared distances to each class's hull, and what `_nearest` gives.

        The nearest references are among each class's nearest, which the hulls need anyway.
        """
        setting, by_class = ([self.hull.n_neighbors], [self.hull.ridge]), self._spacings_by_class
        if by_class is None:
            return self.hull.measure(X, *setting)[0][0, 0], *self._nearest(X, n_jobs)
        squares = np.full((len(X), len(by_class), _N_NEAREST), np.inf)
        spacings = np.empty_like(squares)

        def note(rows: slice, label: int, apart: FloatArray, found: IntArray) -> None:
            cells = rows, label, slice(found.shape[1])
            squares[cells], spacings[cells] = apart, by_class[label].take(found)

        hulls = self.hull.measure(X, *setting, note)[0][0, 0]
        rivals = squares.reshape(len(X), -1)
        nearest = np.partition(rivals, _N_NEAREST - 1, axis=1)[:, :_N_NEAREST]
        cells = np.flatnonzero(rivals <= nearest[:, -1:])
        rows = cells // rivals.shape[1]
        least, spacing = nearest.min(axis=1), np.bincount(rows, spacings.take(cells)) / _N_NEAREST
        # A tie for the last place goes to the earlier reference, which only the index knows.
        is_open = (np.bincount(rows) > _N_NEAREST) | (np.abs(X).max(axis=1) > FAR)
        least[is_open], spacing[is_open] = self._nearest(X[is_open], n_jobs)
        return hulls, least, spacing

    def _nearest(self, X: FloatArray, n_jobs: int | None) -> tuple[FloatArray, FloatArray]:
        """The squared distance to the nearest reference, and the mean log spacing of several."""
        squares, nearest = self.index.search(X, min(_N_NEAREST, len(self.log_spacings)), n_jobs)
        return squares[:, 0], self.log_spacings[nearest].mean(axis=1)

    @cached_property
    def _spacings_by_class(self) -> list[FloatArray] | None:
        """In the order of the hulls' references. None if a search of all is quicker, or needed."""
        hull, references = self.hull, self.index.references
        parts = [index.references for index in hull.indexes_]
        is_usual = hull.n_neighbors == _N_NEAREST <= len(references) and not hull.steps_
        if not is_usual or references.size < _CELLS_TO_REUSE * len(parts):
            return None
        grouped = np.concatenate(parts)
        here, there = _by_content(references), _by_content(grouped)
        if not np.array_equal(references[here], grouped[there]):
            return None
        spacings = np.empty(len(grouped))
        spacings[there] = self.log_spacings[here]  # copies of a row have the same
        return np.split(spacings, np.cumsum([*map(len, parts)])[:-1])


def _by_content(X: FloatArray) -> IntArray:
    """An order of the rows that does not depend on the one they come in."""
    digits = X.view(np.uint64)
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) | 1
    return np.argsort((digits ^ digits >> 32) @ factors)


@dataclass(frozen=True)
class Strangeness:
    """The mean `Remoteness` in two spaces.

    One favours the columns that tell the known classes apart. The other counts all columns alike,
    since a new class may show in one that has been of no use so far.
    """

    whitened: Remoteness
    reshaped: Remoteness | None  # a small model does without

    @classmethod
    def fit(cls, views: Views, labels: IntArray, seed: int, n_jobs: int | None) -> Self:
        views, labels = views.sample(labels, _MOST_REFERENCES, seed)
        spaces = views.whitened, views.reshaped
        whitened, reshaped = (Remoteness.fit(X, labels, n_jobs) for X in spaces)
        # The middle of a single class is where its most usual samples are.
        middle = Middle.fit(views.whitened, seed) if np.ptp(labels) else None
        return cls(replace(whitened, middle=middle), reshaped)

    @property
    def by_space(self) -> dict[str, Remoteness]:
        return {"whitened": self.whitened} | ({"reshaped": self.reshaped} if self.reshaped else {})

    def of(self, views: Views, n_jobs: int | None) -> FloatArray:
        parts = [each.of(getattr(views, name), n_jobs) for name, each in self.by_space.items()]
        remoteness = sum(parts) / len(parts)
        # Scaling squeezes a wild reading so that it cannot spoil training. Here it counts in full.
        wildness = views.spaces.scaling.excess(views.standard).max(axis=1) - TOLERATED_EXCESS
        return np.asarray(remoteness + wildness.clip(0))
