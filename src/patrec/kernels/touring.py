"""Shortening a path through all rows by 2-opt: a stretch is reversed wherever that saves length."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel, summing
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks, checkpoint

_CANDIDATES = 12  # a new link goes to one of a row's nearest
_MOST_SWEEPS = 50  # a handful are the rule, and any order is a valid path


def shortened(X: FloatArray, order: IntArray, closed: bool) -> IntArray:
    """A better order of the rows, for a ring if it is `closed` and else for a chain.

    >>> shortened(np.array([[0.0], [2], [1], [3]]), np.arange(4), closed=False)
    array([0, 2, 1, 3])
    """
    count = len(X)
    near = NeighbourIndex(X).search(X, min(_CANDIDATES, count))[1]
    tour = np.array(order, np.int64)
    if not closed:  # a chain is a ring through one more row, which is at distance 0 from all
        tour, near = np.append(tour, count), np.column_stack([np.full(count, count), near])
    places, X = np.argsort(tour), np.array(X, order="C")
    for _ in range(_MOST_SWEEPS):
        moves = 0
        for block in blocks(count, 256):
            checkpoint()
            moves += _sweep(X, near, tour, places, block.start, block.stop)
        if not moves:
            break
    return tour if closed else np.roll(tour, -places[count])[1:]


@summing
def _distance(X: FloatArray, a: int, b: int) -> float:
    total = 0.0
    if max(a, b) < len(X):
        for column in range(X.shape[1]):
            total += (X[a, column] - X[b, column]) ** 2
    return float(np.sqrt(total))


@kernel
def _sweep(
    X: FloatArray, near: IntArray, tour: IntArray, places: IntArray, start: int, stop: int
) -> int:
    """Links a–b and c–d become a–c and b–d, where b follows a and d follows c, either way round."""
    count, moves = len(tour), 0
    for a in range(start, stop):
        for step in range(-1, 2, 2):
            b = tour[(places[a] + step) % count]
            ab = _distance(X, a, b)
            for rank in range(near.shape[1]):
                c = near[a, rank]
                d, ac = tour[(places[c] + step) % count], _distance(X, a, c)
                if ac >= ab:
                    break
                if c == a or ac + _distance(X, b, d) >= (ab + _distance(X, c, d)) * (1 - 1e-9):
                    continue
                low = min(places[a], places[c]) + (step > 0)
                high = max(places[a], places[c]) - (step < 0)
                while low < high:
                    tour[low], tour[high] = tour[high], tour[low]
                    places[tour[low]], places[tour[high]] = low, high
                    low, high = low + 1, high - 1
                moves += 1
                break
    return moves
