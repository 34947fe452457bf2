"""The c-J curve of C-means, and the centres at its best knee."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct
from patrec.cluster.descent import batch, polish
from patrec.cluster.knees import best_knee, most_clusters
from patrec.cluster.starts import merged, plus_plus
from patrec.kernels.partition import Rows

_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 2000, 20_000, 500_000
_QUICK_VALUES = 20_000
_POLISHED_WORK = 1e7


class Count(NamedTuple):
    rows: Rows  # those that were looked at
    centres: FloatArray
    curve: FloatArray  # J for c = 1, 2, 3 …


def count_clusters(rows: Rows, most: int | None, random: Generator, quickly: bool = False) -> Count:
    """Up to `most` clusters. `quickly` looks at fewer rows, and makes no transfers."""
    values, n_features = _QUICK_VALUES if quickly else _MOST_VALUES, rows.X.shape[1]
    size = max(min(values // n_features, _MOST_ROWS), _FEWEST_ROWS, 20 * (most or 0))
    rows = _sample(rows, size, random)
    most = most or most_clusters(len(rows))
    # The curve goes well past `most`, as its first solutions are poor and would feign a knee.
    centres, curve = _curve(rows, count_distinct(rows.X, most + 2 + most // 4), random, quickly)

    def partition(place: int) -> IntArray:
        return batch(rows, centres[place], 1, 0).labels

    chosen = best_knee(rows.X, rows.weights, curve, partition, most, random)
    return Count(rows, centres[chosen], curve[: most + 1])


def _sample(rows: Rows, size: int, random: Generator) -> Rows:
    """About `size` rows at most. Whole weights stand for copies of a row."""
    weights, total = rows.weights, rows.weights.sum()
    if total > len(rows) and (weights == weights.round()).all():
        copies = weights.astype(int) if total <= size else random.multinomial(size, weights / total)
        X = np.repeat(rows.X, copies, axis=0)
        return Rows(X, np.full(len(X), total / len(X)), rows.n_jobs)
    return rows.sample(size, weights, random) if len(rows) > 1.2 * size else rows


def _curve(
    rows: Rows, most: int, random: Generator, quickly: bool
) -> tuple[list[FloatArray], FloatArray]:
    """Centres and J for c = 1 … most, each solution merged from the next."""
    solution = batch(rows, plus_plus(rows, most, random), 5, 0)
    centres, curve = [], []
    for count in range(most, 0, -1):
        tolerance = 1e-4 * count * solution.inertia / solution.masses.sum()
        # Transfers are slow, and matter where clusters are small for their dimension.
        is_small = len(rows) < count * min(8 * rows.X.shape[1], 100)
        is_polished = is_small and not quickly and count * rows.X.size < _POLISHED_WORK
        first, descend = (
            merged(solution.centres, solution.masses, count),
            polish if is_polished else batch,
        )
        solution = descend(rows, first, 10 if quickly else 30, tolerance)
        centres.append(solution.centres)
        curve.append(solution.inertia)
    return centres[::-1], np.array(curve[::-1])
