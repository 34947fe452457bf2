"""Giving each row to its nearest centre: exactly, at the speed of float32, and only if need be.

A row's *gap* is how much farther its second-nearest centre is than its nearest. One step narrows it
by at most the move of its own centre plus the largest move of another (Hamerly's bound). These are
summed for each cluster in `drift`, and a row is searched again only once its gap may be used up.

The search lays `LANES` rows side by side and passes the centres over them six at a time, so that
every lane keeps its own best two. As in `neighbours`, a tile gives lower bounds on the squared
distances. Where those leave any doubt, the row is measured in float64; ties go to the first centre.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.gathering import gather, prefetch_row
from patrec.kernels.neighbours import UNDERFLOW, squared_distance
from patrec.kernels.tiles import TILE_ROWS, products
from patrec.kernels.vector import (
    LANES,
    Lanes,
    fma,
    full,
    load,
    maximum,
    minimum,
    spread,
    store,
    where,
)

_FAR_ROW, _FAR_CENTRE = 1e26, 1e30  # squared lengths from which a tile might overflow
_BETWEEN = 1e28  # less than the squared distance from a far centre to a row that is not far
_ROUND_UP = 1 + 1e-14


class Centres(NamedTuple):
    exact: FloatArray
    origin: FloatArray
    scale: float
    rough: FloatArray  # (exact − origin)·scale in float32, padded to whole tiles
    lengths: FloatArray  # squared, of the rough centres, shrunk by the rounding error
    slack: FloatArray  # a centre's part in the step from a lower bound to an upper one
    drift: FloatArray


class Tally(NamedTuple):
    """Sums over each cluster's rows, kept apart for each shard of the rows."""

    pulls: FloatArray  # Σ w·(x − centre), which loses nothing to an offset
    masses: FloatArray  # Σ w
    counts: IntArray


@kernel
def assign(
    X: FloatArray,
    weights: FloatArray,
    labels: IntArray,
    limits: FloatArray,
    centres: Centres,
    tally: Tally,
    shard: int,
    due: IntArray,
    panel: FloatArray,
    found: FloatArray,
) -> tuple[int, int]:
    """Bring `labels` up to date, and the tally if there are weights. A label of −1 is none yet.

    `limits` has the drift at which each row is due. Gives the rows searched and the rows moved.
    """
    count = moved = 0
    for row in range(len(X)):
        due[count] = row
        count += limits[row] <= centres.drift[np.uint64(max(labels[row], 0))]
    for spare in range(count, count + 2 * LANES):
        due[spare] = 0
    for first in range(0, count, LANES):
        gather(X, due, first, centres.origin, centres.scale, panel)
        _search_panel(X, due, first + LANES, panel, centres, found)
        for lane in range(min(LANES, count - first)):
            row = due[first + lane]
            label, gap = int(found[0, lane]), found[1, lane] / centres.scale
            if not gap > 0:
                label, gap = _search_exactly(X, row, centres.exact)
            limits[row] = centres.drift[label] + gap
            if label != labels[row]:
                moved += 1
                if len(weights):
                    if labels[row] >= 0:
                        _enter(X, row, -weights[row], centres.exact, labels[row], tally, shard)
                    _enter(X, row, weights[row], centres.exact, label, tally, shard)
                labels[row] = label
    return count, moved


@kernel
def assign_plainly(
    X: FloatArray, centres: FloatArray, labels: IntArray, squares: FloatArray
) -> None:
    """Each row's nearest centre and squared distance, for a job too small to be worth tiles."""
    for row in range(len(X)):
        label, best = 0, np.inf
        for j in range(len(centres)):
            square = squared_distance(X, row, centres, j)
            label, best = j if square < best else label, min(square, best)
        labels[row], squares[row] = label, best


@inlined
def _search_panel(
    X: FloatArray, due: IntArray, ahead: int, panel: FloatArray, centres: Centres, found: FloatArray
) -> None:
    """Leave each lane's nearest centre in `found[0]`, and the least its gap can be in `found[1]`.

    Meanwhile the next panel's rows, from `due[ahead]` on, are fetched from memory.
    """
    best = second = full(np.inf)
    label = index = full(0.0)
    stop, share = ahead + LANES, LANES * TILE_ROWS // len(centres.rough) + 1
    for j in range(0, len(centres.rough), TILE_ROWS):
        if X.shape[1] >= 8:
            for _ in range(min(share, stop - ahead)):
                prefetch_row(X, due[ahead])
                ahead += 1
        tile = products(
            centres.rough, (j, j + 1, j + 2, j + 3, j + 4, j + 5), panel, len(panel) - 1
        )
        for k in range(TILE_ROWS):
            bound = fma(tile[k], -2.0, spread(centres.lengths, j + k))
            label = where(bound < best, index, label)
            second = minimum(maximum(bound, best), second)
            best = minimum(bound, best)
            index = index + 1.0
    length, error = _squared_lengths(panel), _error(panel.shape[1])
    lower = maximum(fma(length, 1 - error, second) - UNDERFLOW, 0.0)
    store(found, (0, 0), label)
    store(found, (1, 0), where(length < _FAR_ROW, lower, full(0.0)))
    store(found, (2, 0), fma(length, 1 + error, best) + UNDERFLOW)
    for lane in range(LANES):
        found[2, lane] += centres.slack[np.uint32(found[0, lane])]
    for lane in range(found.shape[1]):
        found[1, lane] = np.sqrt(found[1, lane]) - np.sqrt(found[2, lane])


@inlined
def _squared_lengths(panel: FloatArray) -> Lanes:
    a = b = c = d = full(0.0)  # in turn, so that no addition waits for the last
    for feature in range(panel.shape[1]):
        values = load(panel, (0, feature, 0))
        a, b, c, d = b, c, d, fma(values, values, a)
    return (a + b) + (c + d)


@inlined
def _error(n_features: int) -> float:
    """The most that a tile is off, as a share of ‖x‖² + ‖y‖²."""
    return (n_features + 16) * 2.0**-23


@inlined
def _search_exactly(X: FloatArray, row: int, centres: FloatArray) -> tuple[int, float]:
    label, best, second = 0, np.inf, np.inf
    for j in range(len(centres)):
        square = squared_distance(X, row, centres, j)
        second = min(second, max(square, best))
        if square < best:
            label, best = j, square
    return label, np.sqrt(min(second, 1e308)) * (1 - 1e-12) - np.sqrt(best)


@inlined
def _enter(
    X: FloatArray, row: int, weight: float, centres: FloatArray, j: int, tally: Tally, shard: int
) -> None:
    """Add a row to cluster j, or with a negative weight take it out."""
    tally.masses[shard, j] += weight
    tally.counts[shard, j] += 1 if weight > 0 else -1
    whole = X.shape[1] - X.shape[1] % LANES
    for feature in range(0, whole, LANES):
        offsets = load(X, (row, feature)) - load(centres, (j, feature))
        pulls = fma(offsets, weight, load(tally.pulls, (shard, j, feature)))
        store(tally.pulls, (shard, j, feature), pulls)
    for feature in range(np.uint64(whole), np.uint64(X.shape[1])):
        tally.pulls[shard, j, feature] += weight * (X[row, feature] - centres[j, feature])


@kernel
def measure(
    X: FloatArray,
    weights: FloatArray,
    labels: IntArray,
    centres: FloatArray,
    tally: Tally,
    shard: int,
    squares: FloatArray,
) -> None:
    """Each row's squared distance to its centre. With weights, the rows are also tallied."""
    for row in range(len(X)):
        squares[row] = squared_distance(X, row, centres, labels[row])
        if len(weights):
            _enter(X, row, weights[row], centres, labels[row], tally, shard)


@kernel
def find_means(centres: FloatArray, tally: Tally, means: FloatArray) -> bool:
    """Gather the tally in shard 0 and give each cluster's mean. False if a cluster has none."""
    pulls, masses, counts = tally
    complete = True
    for j in range(len(centres)):
        for shard in range(1, len(pulls)):
            masses[0, j] += masses[shard, j]
            counts[0, j] += counts[shard, j]
            masses[shard, j] = counts[shard, j] = 0
            for feature in range(centres.shape[1]):
                pulls[0, j, feature] += pulls[shard, j, feature]
                pulls[shard, j, feature] = 0
        complete &= counts[0, j] > 0 and masses[0, j] > 0
        for feature in range(centres.shape[1]):
            means[j, feature] = centres[j, feature] + pulls[0, j, feature] / masses[0, j]
    return complete


@kernel
def place(centres: Centres, targets: FloatArray, tally: Tally, moves: FloatArray) -> float:
    """Move the centres to `targets`, the tally being gathered. Gives the sum of squared moves."""
    error = _error(targets.shape[1])
    total = largest = second = 0.0
    for j in range(len(targets)):
        square = length = 0.0
        for feature in range(targets.shape[1]):
            step = targets[j, feature] - centres.exact[j, feature]
            square += step * step
            tally.pulls[0, j, feature] -= tally.masses[0, j] * step
            centres.exact[j, feature] = targets[j, feature]
            rough = (targets[j, feature] - centres.origin[feature]) * centres.scale
            centres.rough[j, feature] = rough
            length += rough * rough
        centres.lengths[j], centres.slack[j] = length * (1 - error), 2 * error * length
        if length > _FAR_CENTRE:
            centres.lengths[j], centres.slack[j] = _BETWEEN, np.inf
            for feature in range(targets.shape[1]):
                centres.rough[j, feature] = 0
        total += square
        moves[j] = np.sqrt(square)
        second = max(second, min(moves[j], largest))
        largest = max(largest, moves[j])
    for j in range(len(targets)):
        narrowing = moves[j] + (second if moves[j] == largest else largest)
        centres.drift[j] = (centres.drift[j] + narrowing) * _ROUND_UP
    return total
