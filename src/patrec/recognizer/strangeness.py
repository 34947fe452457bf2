"""How far a sample lies from every known class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify import LocalHull
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.recognizer.spaces import Views

_MOST_REFERENCES = 20_000
SPACING_POWER = 0.45
RIVAL_POWER = 0.15
OF_A_TWIN = -10.0  # a row that training had too, as is usual with a few coarse columns
TOLERATED_EXCESS = 3.0  # about 20 standard deviations beyond the fence


@dataclass(frozen=True)
class Remoteness:
    """ln(d₁ / (spacing^0.45 · d₂^0.15)) in one space.

    d₁ and d₂ are the distances to the two nearest classes' local hulls. A known class that is
    sparse lies further from its own hull, so d₁ is set against the spacing of the samples nearby.
    A known sample is far nearer to its own class than to the next, so also against d₂.
    """

    hull: LocalHull
    index: NeighbourIndex
    log_spacings: FloatArray  # from each reference to its three nearest
    floor: float  # of squared distances, so that repeated rows are not infinitely dense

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
        logs = np.log(np.sort(self.hull.distances(X), axis=1)[:, :2] ** 2 + self.floor) / 2
        squares, nearest = self.index.search(X, min(10, len(self.log_spacings)), n_jobs)
        spacing = self.log_spacings[nearest].mean(axis=1)
        remoteness = logs[:, 0] - SPACING_POWER * spacing - RIVAL_POWER * logs[:, -1]
        return np.where(squares[:, 0] > 1e-8 * self.floor, remoteness, OF_A_TWIN)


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
        return cls(*(Remoteness.fit(X, labels, n_jobs) for X in spaces))

    @property
    def by_space(self) -> dict[str, Remoteness]:
        return {"whitened": self.whitened} | ({"reshaped": self.reshaped} if self.reshaped else {})

    def of(self, views: Views, n_jobs: int | None) -> FloatArray:
        parts = [each.of(getattr(views, name), n_jobs) for name, each in self.by_space.items()]
        remoteness = sum(parts) / len(parts)
        # Scaling squeezes a wild reading so that it cannot spoil training. Here it counts in full.
        wildness = views.spaces.scaling.excess(views.standard).max(axis=1) - TOLERATED_EXCESS
        return np.asarray(remoteness + wildness.clip(0))
