"""A distance learned from the labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import parallel_map
from patrec.stats.sampling import sample_rows
from patrec.stats.whitening import LocalWhitening, shrinkage_for

_STRETCH_POWER = 0.3
_ROWS_FOR_STRETCH = 3000


@dataclass(frozen=True)
class Metric:
    """Column weights, local whitening, maybe a stretch, and a factor for a mean variance of 1."""

    weights: FloatArray
    whitening: LocalWhitening
    stretch: FloatArray | None
    factor: float

    @classmethod
    def fit(
        cls,
        X: FloatArray,
        labels: IntArray,
        weights: FloatArray,
        least_shrinkage: float,
        n_jobs: int | None,
        stretched: bool = False,
    ) -> Self:
        shrinkage = shrinkage_for(X, least_shrinkage)
        whitening = LocalWhitening(shrinkage=shrinkage, n_jobs=n_jobs).fit(X * weights, labels)
        metric = cls(weights, whitening, None, 1.0)
        rows = sample_rows(labels, _ROWS_FOR_STRETCH, seed=0)
        if stretched and shrinkage < 1 and np.ptp(labels):
            stretch = _across_boundaries(metric.transform(X[rows]), labels[rows], shrinkage, n_jobs)
            metric = replace(metric, stretch=stretch)
        variance = metric.transform(X[rows]).var(axis=0).mean()
        return replace(metric, factor=float(variance or 1) ** -0.5)

    def transform(self, X: FloatArray) -> FloatArray:
        X = np.asarray(self.whitening.transform(X * self.weights))  # it may be set to give tables
        X = X * self.factor
        X = X if self.stretch is None else X @ self.stretch
        # Seven digits are plenty, and the rows that a model keeps then take half the file.
        return X.astype(np.float32).astype(np.float64)


def _across_boundaries(
    X: FloatArray, labels: IntArray, shrinkage: float, n_jobs: int | None
) -> FloatArray:
    """A matrix that stretches the directions from samples to their nearest of other classes.

    The idea is that of Hastie and Tibshirani's discriminant adaptive neighbours, made global.
    """

    def directions(label: int) -> FloatArray:
        own, others = X[labels == label], X[labels != label]
        squares, found = NeighbourIndex(others).search(own, min(3, len(others)))
        lengths = np.sqrt(squares + 0.3 * np.median(squares) + 1e-12)
        return np.reshape((others[found] - own[:, None]) / lengths[..., None], (-1, X.shape[1]))

    across = np.vstack(parallel_map(directions, np.unique(labels).tolist(), n_jobs))
    spreads, axes = aside(np.linalg.eigh, across.T @ across)
    spreads = (1 - shrinkage) * spreads.clip(0) / (spreads.mean() or 1) + shrinkage
    return np.asarray(axes * spreads**_STRETCH_POWER @ axes.T)
