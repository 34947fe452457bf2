"""Fuzzy sets and a threshold from labelled samples."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.fuzzy.sets import FuzzySets
from patrec.evaluate.splits import stratified_folds
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import Scaling
from patrec.stats.scatter import class_means

UNKNOWN_RATE = 0.01
LEAST_THRESHOLD = -1e300  # as a logarithm: only a membership of 0 is below it
_NARROWEST = 0.25  # of the deviation within all classes
_POOLINGS, _MOST_TO_JUDGE = (0.0, 0.5, 1.0), 1000
_FOLDS, _MOST_HELD_OUT = 5, 5000


@dataclass(frozen=True)
class Spread:
    """Each class's mean and deviation σ, and how well each feature parts the classes."""

    means: FloatArray
    deviations: FloatArray
    relevance: FloatArray

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray, pooling: float) -> Self:
        """A class that hardly varies, or has one row, borrows its σ from the others."""
        scaling, counts = Scaling.standardising(X), np.bincount(labels)[:, None]
        X = scaling.transform(X)
        means = class_means(X, labels)
        squares = class_means((X - means[labels]) ** 2, labels) * counts
        pooled = np.sqrt(squares.sum(axis=0) / max(len(X) - len(means), 1))
        pooled = np.where(pooled > 1e-9, pooled, 0.1)
        own = np.maximum(np.sqrt(squares / (counts - 1).clip(1)), _NARROWEST * pooled)
        own = np.sqrt((1 - pooling) * own**2 + pooling * pooled**2)
        return cls(
            scaling.mean + means * scaling.scale,
            np.where(counts > 1, own, pooled) * scaling.scale,
            (counts * means**2).sum(axis=0) / len(X) + 1e-9,  # the share of variance between them
        )

    def least_excess(self, X: FloatArray) -> FloatArray:
        """How many σ each row's farthest feature lies from the mean of its nearest class."""
        classes = zip(self.means, self.deviations, strict=True)
        return np.asarray(
            np.min([(abs(X - mean) / spread).max(axis=1) for mean, spread in classes], axis=0)
        )

    def sets(
        self, plateau: float, weights: FloatArray | None, settings: Mapping[str, str]
    ) -> FuzzySets:
        """The plateau is the mean ± `plateau`·σ, and b² = 2σ²."""
        half = plateau * self.deviations
        weights = np.ones_like(half) * (self.relevance if weights is None else weights)
        return FuzzySets(
            self.means - half, self.means + half, 2**0.5 * self.deviations, weights, **settings
        )


def needed_pooling(
    X: FloatArray, labels: IntArray, sets_for: Callable[[Spread], FuzzySets], n_jobs: int | None
) -> float:
    """0, as in the textbook, unless pooling gets more rows right by three standard errors.

    They are training rows, which favours the sets that keep each class's own σ.
    """
    rows, hits = sample_rows(labels, _MOST_TO_JUDGE, 0), []
    X, labels = X[rows], labels[rows]
    for pooling in _POOLINGS:
        sets = sets_for(Spread.of(X, labels, pooling))
        hits.append(sets.scores(X, sets.widths.mean(axis=0), n_jobs).argmax(axis=1) == labels)
    best = int(np.argmax(np.sum(hits, axis=1)))
    is_clear = hits[best].sum() - hits[0].sum() > 3 * np.sqrt(np.sum(hits[best] != hits[0]))
    return _POOLINGS[best] if is_clear else 0.0


@dataclass(frozen=True)
class Trials:
    """Held-out rows, each fold with the spread of the others.

    The least of many features' memberships is small even for a usual sample, so no fixed threshold
    would do. These show how small.
    """

    folds: list[tuple[FloatArray, Spread]]

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray, pooling: float) -> Self:
        rows = sample_rows(labels, _MOST_HELD_OUT, 0)
        folds = [*_folds(X[rows], labels[rows], pooling)]
        return cls(folds or [(X[rows], Spread.of(X, labels, pooling))])

    def plateau(self, reach: float) -> float:
        """The narrowest, in σ, that leaves few rows more than `reach`·σ outside every class's."""
        excess = [spread.least_excess(X) for X, spread in self.folds]
        return max(0.0, float(np.quantile(np.concatenate(excess), 1 - UNKNOWN_RATE)) - reach)

    def log_threshold(
        self,
        plateau: float,
        weights: FloatArray | None,
        settings: Mapping[str, str],
        own: FloatArray,
        n_jobs: int | None,
    ) -> float:
        """The greatest membership that only `UNKNOWN_RATE` of the rows fall short of."""
        greatest = [
            spread.sets(plateau, weights, settings).log_memberships(X, own, n_jobs).max(axis=1)
            for X, spread in self.folds
        ]
        found = np.quantile(np.concatenate(greatest), UNKNOWN_RATE, method="lower")
        return max(float(found), LEAST_THRESHOLD)


def _folds(X: FloatArray, labels: IntArray, pooling: float) -> Iterator[tuple[FloatArray, Spread]]:
    folds = stratified_folds(labels, _FOLDS, 0)
    # New rows will stray farther than the farthest of a few, so these meet narrower sets.
    narrowing = 1 + 10 / len(X)
    for fold in np.unique(folds):
        others = folds != fold
        classes, numbered = np.unique(labels[others], return_inverse=True)
        if (held := ~others & np.isin(labels, classes)).any():
            spread = Spread.of(X[others], numbered, pooling)
            yield X[held], replace(spread, deviations=spread.deviations / narrowing)
