"""The steps of C-means that go one at a time: drawing a centre, moving a row, merging clusters."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, summing
from patrec.kernels.neighbours import squared_distance
from patrec.kernels.tiles import TILE_ROWS, Place, squared_distances
from patrec.kernels.vector import LANES, fma, full, load, minimum, store

_CLEARLY = 1 - 1e-9  # so that rounding cannot send a row to and fro


@kernel
def draw_centre(
    points: FloatArray,
    panels: FloatArray,
    weights: FloatArray,
    squares: FloatArray,
    chances: FloatArray,
    cumulative: FloatArray,
    trials: FloatArray,
    sums: FloatArray,
) -> int:
    """Draw six rows with odds w·D², and take the one that lowers J most (greedy k-means++).

    `squares` has each row's D², to its nearest centre so far, and is brought up to date.
    `chances` are six random numbers in [0, 1).
    """
    total = 0.0
    for panel in range(len(panels)):
        store(sums, (0, 0), load(weights, panel * LANES) * load(squares, panel * LANES))
        total += _sum(sums, np.int64(0))
        cumulative[panel] = total
    drawn = (
        _row_at(chances[0] * total, cumulative, weights, squares),
        _row_at(chances[1] * total, cumulative, weights, squares),
        _row_at(chances[2] * total, cumulative, weights, squares),
        _row_at(chances[3] * total, cumulative, weights, squares),
        _row_at(chances[4] * total, cumulative, weights, squares),
        _row_at(chances[5] * total, cumulative, weights, squares),
    )
    for k in range(TILE_ROWS):
        store(sums, (k, 0), full(0.0))
    for panel in range(len(panels)):
        tile, first = squared_distances(points, drawn, panels, panel), panel * LANES
        for k in range(TILE_ROWS):
            nearer = minimum(tile[k], load(squares, first))
            store(trials, (k, first), nearer)
            store(sums, (k, 0), fma(nearer, load(weights, first), load(sums, (k, 0))))
    best, least = 0, np.inf
    for k in range(TILE_ROWS):
        inertia = _sum(sums, k)
        if inertia < least:
            best, least = k, inertia
    for first in range(0, len(squares), LANES):
        store(squares, first, load(trials, (best, first)))
    return drawn[best]


@summing
def _sum(table: FloatArray, row: Place) -> float:
    total = 0.0
    for lane in range(LANES):
        total += table[row, lane]
    return total


@inlined
def _row_at(share: float, cumulative: FloatArray, weights: FloatArray, squares: FloatArray) -> int:
    """The row at which the running sum of w·D² passes `share`. Never one of the padding."""
    low, high = 0, len(cumulative) - 1
    while low < high:
        half = (low + high) // 2
        low, high = (low, half) if cumulative[half] > share else (half + 1, high)
    share -= cumulative[low - 1] if low else 0.0
    found = low * LANES
    for row in range(low * LANES, (low + 1) * LANES):
        odds = weights[row] * squares[row]
        if odds > 0 and share >= 0:
            found = row
        share -= odds
    return found


@kernel
def transfer_rows(
    X: FloatArray,
    weights: FloatArray,
    labels: IntArray,
    means: FloatArray,
    masses: FloatArray,
    live_until: IntArray,
    first_visit: int,
    period: int,
) -> int:
    """Move each row in turn from j to the k where J falls most, and update both means.

    Taking it out saves w·n_j/(n_j − w)·‖x − m_j‖²; putting it in costs w·n_k/(n_k + w)·‖x − m_k‖².

    A row is visited again after `period` others. Unless j or k has changed meanwhile, that move is
    no better than it was. So a cluster that changes is *live* for so long (Hartigan and Wong).
    """
    moved = 0
    for row in range(len(X)):
        j, weight = labels[row], weights[row]
        if weight >= masses[j] * _CLEARLY:  # it is alone
            continue
        target, visit = j, first_visit + row
        is_live = visit <= live_until[j]
        least = masses[j] / (masses[j] - weight) * squared_distance(X, row, means, j) * _CLEARLY
        for k in range(len(means)):
            if not is_live and visit > live_until[k]:
                continue
            if masses[k] * (X[row, 0] - means[k, 0]) ** 2 >= least * (masses[k] + weight):
                continue  # in few dimensions, one feature rules out most centres
            cost = masses[k] * squared_distance(X, row, means, k)
            if cost < least * (masses[k] + weight) and k != j:
                target, least = k, cost / (masses[k] + weight)
        if target != j:
            _absorb(means, masses, j, X, row, -weight)
            _absorb(means, masses, target, X, row, weight)
            labels[row] = target
            live_until[j] = live_until[target] = visit + period
            moved += 1
    return moved


@inlined
def _absorb(
    means: FloatArray, masses: FloatArray, j: int, X: FloatArray, row: int, weight: float
) -> None:
    masses[j] += weight
    share = weight / masses[j]
    for feature in range(means.shape[1]):
        means[j, feature] += share * (X[row, feature] - means[j, feature])


@kernel
def merge_pairs(
    means: FloatArray, masses: FloatArray, costs: FloatArray, partners: IntArray, merges: int
) -> None:
    """Merge the pairs that raise J least, by n_j·n_k/(n_j + n_k)·‖m_j − m_k‖² (Ward's rule).

    A cluster that is merged away has mass 0. `costs` has a lower bound on each one's cheapest
    merge, at first 0, and `partners` the other party, or −1 if that has to be sought.
    """
    while merges > 0:
        j = -1
        for k in range(len(means)):
            if masses[k] > 0 and (j < 0 or costs[k] < costs[j]):
                j = k
        if partners[j] < 0:
            for k in range(len(means)):
                if masses[k] > 0 and k != j:
                    share = masses[k] / (masses[j] + masses[k])
                    cost = share * masses[j] * squared_distance(means, j, means, k)
                    if partners[j] < 0 or cost < costs[j]:
                        costs[j], partners[j] = cost, k
            continue
        j, gone = min(j, partners[j]), max(j, partners[j])
        partners[j] = -1
        _absorb(means, masses, j, means, gone, masses[gone])
        masses[gone] = 0
        merges -= 1
        for k in range(len(means)):  # no merge makes another cheaper, so the bounds hold
            if partners[k] == j or partners[k] == gone:
                partners[k] = -1
