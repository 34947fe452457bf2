"""Thinning the training set of the nearest-neighbour rule. Rows are in the measure's embedding."""

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.pool import blocks, checkpoint
from patrec.stats.measures import Measure

_BLOCK = 2048


def edited(
    X: FloatArray, labels: IntArray, measure: Measure, k: int, n_jobs: int | None
) -> IntArray:
    """Wilson's editing: the rows whose class is not outvoted among their k nearest others.

    A class that would vanish is kept whole.
    """
    if len(X) < 2:
        return np.arange(len(X))
    _, found = without_self(*measure.nearest(X, NeighbourIndex(X), min(k + 1, len(X)), n_jobs))
    kept, count = np.empty(len(X), bool), labels.max() + 1
    for block in blocks(len(X), _BLOCK):
        rows = np.arange(block.stop - block.start)
        cells = rows[:, None] * count + labels[found[block]]
        votes = np.bincount(cells.ravel(), minlength=len(rows) * count).reshape(-1, count)
        kept[block] = votes[rows, labels[block]] == votes.max(axis=1)
    return np.flatnonzero(kept | ~np.isin(labels, labels[kept]))


def condensed(X: FloatArray, labels: IntArray, measure: Measure, n_jobs: int | None) -> IntArray:
    """Hart's condensing: rows among which each other row's nearest is of its own class.

    From the first row on, a row joins if those kept so far get it wrong, until a pass adds none.
    """
    kept = np.arange(len(X)) == 0
    for _ in range(len(X)):  # each pass but the last adds a row
        before = kept.sum()
        for block in blocks(len(X), _BLOCK):
            _add_mistaken(X, labels, measure, kept, block, n_jobs)
        if kept.sum() == before:
            break
    return np.flatnonzero(kept)


def _add_mistaken(
    X: FloatArray,
    labels: IntArray,
    measure: Measure,
    kept: BoolArray,
    block: slice,
    n_jobs: int | None,
) -> None:
    rows, store = block.start + np.flatnonzero(~kept[block]), np.flatnonzero(kept)
    if not len(rows):
        return
    points = X[rows]
    distances, found = measure.nearest(points, NeighbourIndex(X[store]), 1, n_jobs)
    distances, is_wrong = distances[:, 0], labels[store[found[:, 0]]] != labels[rows]
    while is_wrong.any():
        checkpoint()
        first = is_wrong.argmax()
        joining, rest = rows[first], slice(first + 1, None)
        kept[joining] = True
        rows, points, distances = rows[rest], points[rest], distances[rest]
        to_new = measure.table(X[joining, None], points)[0]
        is_wrong = np.where(to_new < distances, labels[rows] != labels[joining], is_wrong[rest])
        distances = np.minimum(distances, to_new)
