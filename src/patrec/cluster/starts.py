"""First centres for C-means. Each start gives `count` of them; copies are re-seeded later."""

from collections.abc import Callable
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.descent import batch
from patrec.cluster.farthest import farthest_points
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.partition import Rows
from patrec.kernels.pool import checkpoint
from patrec.kernels.regrouping import draw_centre, merge_pairs
from patrec.kernels.tiles import TILE_ROWS
from patrec.kernels.vector import LANES, aligned, padded
from patrec.stats.scaling import Scaling

Start: TypeAlias = Callable[[Rows, int, Generator], FloatArray]

_SAMPLE = 2000  # rows for the starts that compare all pairs
_STEPS = 100  # for each solution on the way from 1 to c centres
_MERGE_WORK = 2e7


def plus_plus(rows: Rows, count: int, random: Generator) -> FloatArray:
    """Each centre is the best of six rows drawn with odds w·D², D to the nearest centre so far."""
    size = padded(len(rows))
    weights, squares = np.zeros(size, np.float32), np.full(size, 1e30, np.float32)
    weights[: len(rows)] = rows.weights / rows.weights.sum()
    scratch = np.empty(size // LANES), aligned((TILE_ROWS, size)), aligned((TILE_ROWS, LANES))
    chances = random.random((count, TILE_ROWS))
    chances[0] = chances[0, 0]  # the best of six would always lie in the middle
    chosen = []
    for six in chances:
        checkpoint()
        chosen.append(draw_centre(rows.points, rows.panels, weights, squares, six, *scratch))
    return rows.X[chosen]


def first_rows(rows: Rows, count: int, _: Generator) -> FloatArray:
    return rows.X[:count]


def random_rows(rows: Rows, count: int, random: Generator) -> FloatArray:
    return rows.X[np.argsort(random.exponential(size=len(rows)) / rows.weights)[:count]]


def random_partition(rows: Rows, count: int, random: Generator) -> FloatArray:
    return _means_of(rows, random.permutation(len(rows)) % count, count)


def densest(rows: Rows, count: int, random: Generator) -> FloatArray:
    """The densest rows, each at least d from the denser ones, for the largest d that gives enough.

    Density is the weight within the ball that holds a row's k nearest neighbours, over its radius.
    """
    rows = _sample(rows, count, random)
    k = min(len(rows), max(2, min(len(rows) // (2 * count), 32)))
    squares, found = NeighbourIndex(rows.X).search(rows.X, k, rows.n_jobs)
    sparseness = np.sqrt(squares[:, -1]) / rows.weights[found].sum(axis=1)
    X = rows.X[np.argsort(sparseness, kind="stable")]

    def kept_apart(square: float) -> list[int]:
        chosen, free = list[int](), np.ones(len(X), bool)
        while len(chosen) < count and free.any():
            chosen.append(int(free.argmax()))
            free &= np.square(X - X[chosen[-1]]).sum(axis=1) > square
        return chosen

    square = float(np.square(X - X[0]).sum(axis=1).max())
    for _ in range(100):
        if len(kept_apart(square := square * 0.7)) == count:
            break
    else:
        square = 0
    # At the largest d, the last rows chosen are on the fringes.
    return np.take(X, np.resize(kept_apart(square * 0.7), count), axis=0)


def max_min(rows: Rows, count: int, _: Generator) -> FloatArray:
    """The first row, then each time the row farthest from its nearest centre."""
    chosen = [row for row, _ in islice(farthest_points(rows.X), count)]
    return np.take(rows.X, np.resize(chosen, count), axis=0)


def hierarchical(rows: Rows, count: int, random: Generator) -> FloatArray:
    """The means that Ward's method leaves of a sample."""
    rows = _sample(rows, count, random)
    return merged(rows.X, rows.weights, count)


def incremental(rows: Rows, count: int, _: Generator) -> FloatArray:
    """The solution for c − 1 centres and the row farthest from them, from c = 1 upward."""
    centres = rows.X[:1]
    while len(centres) < count:
        solution = batch(rows, centres, _STEPS, 0)
        centres = np.vstack([solution.centres, rows.X[solution.squares.argmax()]])
    return centres


def sum_projection(rows: Rows, count: int, _: Generator) -> FloatArray:
    """class = round((c − 1)·(s − min)/(max − min)), s the sum of a row's standardised features."""
    sums = Scaling.standardising(rows.X, rows.weights).transform(rows.X).sum(axis=1)
    shares = (sums - sums.min()) / (np.ptp(sums) or 1)
    return _means_of(rows, np.floor((count - 1) * shares + 0.5).astype(int), count)


STARTS: dict[str, Start] = {
    "k-means++": plus_plus,
    "first": first_rows,
    "random": random_rows,
    "random-partition": random_partition,
    "density": densest,
    "max-min": max_min,
    "hierarchical": hierarchical,
    "incremental": incremental,
    "sum": sum_projection,
}
BY_CHANCE = ("k-means++", "random", "random-partition", "density", "hierarchical")


def merged(means: FloatArray, masses: FloatArray, count: int) -> FloatArray:
    """The `count` means that are left when the pairs that raise J least have been merged.

    >>> merged(np.c_[[0.0, 3, 10]], np.array([2.0, 1, 1]), 2)
    array([[ 1.],
           [10.]])
    """
    means, masses = means.copy(), masses.clip(masses.max() * 1e-30)
    costs, partners = np.zeros(len(means)), np.full(len(means), -1)
    at_once = int(_MERGE_WORK / means.size) + 1
    for surplus in range(len(means) - count, 0, -at_once):
        checkpoint()
        merge_pairs(means, masses, costs, partners, min(surplus, at_once))
    return np.asarray(means[masses > 0])


def _sample(rows: Rows, count: int, random: Generator) -> Rows:
    taken = np.sort(random.permutation(len(rows))[: max(_SAMPLE, 4 * count)])
    return Rows(rows.X[taken], rows.weights[taken], rows.n_jobs)


def _means_of(rows: Rows, labels: IntArray, count: int) -> FloatArray:
    """A class without rows gets a copy of the first class's mean."""
    masses = np.bincount(labels, rows.weights, count)
    sums = np.zeros((count, rows.X.shape[1]))
    np.add.at(sums, labels, (rows.X - rows.origin) * rows.weights[:, None])
    source = np.where(masses > 0, np.arange(count), 0)
    return np.asarray(rows.origin + sums[source] / masses[source, None])
