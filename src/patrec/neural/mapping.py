"""The parts of a map's training that see all rows at once."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csc_array

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import nearest_centres
from patrec.kernels.neighbours import NeighbourIndex
from patrec.neural.lattice import Lattice

_CELLS_FOR_PLANE = 200_000
_POWER_STEPS = 10
_MOST_TO_SPARE = 6  # rows, of a unit that may be called away
_CAUTION = 1.5  # a move also costs some order on the map
_POLISH_ROUNDS = (2, 8)  # at least, and at most
_MENDING_ROUNDS = 6
_MOST_ROWS_A_UNIT = 30  # a unit with more cannot afford to move for one of them
_MOST_COST = 0.35  # of a move: its length · √(the unit's rows), in usual distances to a runner-up


def principal_plane(X: FloatArray, lattice: Lattice, random: Generator) -> FloatArray:
    """Weights spread evenly over the first two principal axes, the first along the longer side."""
    X = X[random.permutation(len(X))[: max(200, _CELLS_FOR_PLANE // X.shape[1])]]
    mean = X.mean(axis=0)
    size = np.abs(X - mean).max() or 1.0
    Z, axes = (X - mean) / size, random.normal(size=(X.shape[1], 4))
    for _ in range(_POWER_STEPS):
        axes = np.linalg.qr(Z.T @ (Z @ axes))[0]
    _, lengths, turn = np.linalg.svd(Z @ axes, full_matrices=False)
    axes = (lengths[:, None] / np.sqrt(len(Z)) * turn @ axes.T)[:2]
    places = lattice.positions - lattice.positions.mean(axis=0)
    spreads = places.std(axis=0)
    places = (places / np.where(spreads > 0, spreads, 1))[:, np.argsort(-spreads, kind="stable")]
    return np.asarray(mean + size * places[:, : len(axes)] @ axes)


def batch_step(
    X: FloatArray, weights: FloatArray, lattice: Lattice, sigma: float, n_jobs: int | None
) -> FloatArray:
    """w = Σ h·x / Σ h over all rows, h = exp(−d²/2σ²) with d from the unit to the row's winner."""
    winners = nearest_centres(X, weights, n_jobs)[0]
    members = _members(winners, np.ones(len(X)), len(weights))
    totals = lattice.smoothed(np.c_[members.sum(axis=1), members @ X], sigma)
    return np.divide(totals[:, 1:], totals[:, :1], out=weights.copy(), where=totals[:, :1] > 0)


def polished(
    X: FloatArray, weights: FloatArray, lattice: Lattice, n_jobs: int | None
) -> FloatArray:
    """Weights of a lower quantisation error, in the same order on the map.

    Underused units relieve their neighbours. Each unit then takes Weiszfeld's step toward the
    geometric median of its rows, where their mean distance is least. Some of that gain is spent on
    mending folds.
    """
    pairs, weights, first_error = lattice.pairs, weights.copy(), 0.0
    pairs = np.r_[pairs, pairs[:, ::-1]]
    for turn in range(1, _POLISH_ROUNDS[1] + 1):
        winners, squares = nearest_centres(X, weights, n_jobs)
        if not squares.any():
            break
        distances = np.sqrt(squares)
        floor, first_error = 0.1 * distances.mean(), first_error or distances.mean()
        has_moved = _relieve(X, weights, winners, distances, pairs)
        members = _members(winners, floor / distances.clip(floor), len(weights))
        masses = members.sum(axis=1)[:, None]
        np.divide(members @ X, masses, out=weights, where=masses > 0)
        if turn >= _POLISH_ROUNDS[0] and not has_moved:
            break
    if len(weights) > 2 and len(X) <= _MOST_ROWS_A_UNIT * len(weights):
        return _mended(X, weights, lattice, first_error, n_jobs)
    return weights


def _mended(
    X: FloatArray, weights: FloatArray, lattice: Lattice, most_error: float, n_jobs: int | None
) -> FloatArray:
    """Where a row's runner-up is no neighbour of its winner, let a neighbour step just ahead of it.

    Near the median of its rows, a short step costs a unit little. The quantisation error stays
    within `most_error`.
    """
    kept, rings = weights, lattice.rings
    for _ in range(_MENDING_ROUNDS):
        squares, found = NeighbourIndex(weights).search(X, 2, n_jobs)
        distances, winners = np.sqrt(squares), found[:, 0]
        if distances[:, 0].mean() > most_error:
            break
        kept, weights = weights, weights.copy()
        rows = np.flatnonzero(~lattice.are_neighbours(*found.T) & (distances[:, 1] > 0))
        units, folded = rings[winners[rows]], X[rows]
        lengths = np.column_stack([np.linalg.norm(folded - weights[u], axis=1) for u in units.T])
        steps = lengths - 0.99 * distances[rows, 1:]
        costs = steps * np.sqrt(np.bincount(winners, minlength=len(weights))[units] + 0.1)
        offers = np.flatnonzero(costs.min(axis=1) < _MOST_COST * distances[:, 1].mean())
        if not len(offers):
            break
        offers = offers[np.argsort(costs[offers].min(axis=1), kind="stable")]
        places = costs[offers].argmin(axis=1)
        movers, firsts = np.unique(units[offers, places], return_index=True)  # one step each
        taken = offers[firsts], places[firsts]
        shares = steps[taken] / lengths[taken]
        weights[movers] += shares[:, None] * (folded[taken[0]] - weights[movers])
    return kept


def _relieve(
    X: FloatArray, weights: FloatArray, winners: IntArray, distances: FloatArray, pairs: IntArray
) -> bool:
    """Give a unit's farthest row to a neighbour whose own rows, if any, lose less by that.

    Changes `winners` and `distances` in place, and tells whether any row moved.
    """
    counts = np.bincount(winners, minlength=len(weights))
    if not len(pairs) or counts.min() > _MOST_TO_SPARE:
        return False
    few = np.flatnonzero(counts[winners] <= _MOST_TO_SPARE)
    squares, found = NeighbourIndex(weights).search(X[few], 2)
    losses = np.bincount(winners[few], np.sqrt(squares[:, 1]) - distances[few], len(weights))
    reaches, farthest = np.zeros(len(weights)), np.zeros(len(weights), np.int64)
    np.maximum.at(reaches, winners, distances)
    outermost = np.flatnonzero(distances == reaches[winners])
    farthest[winners[outermost]] = outermost
    busy, spare = pairs[(counts[pairs[:, 0]] > 1) & (counts[pairs[:, 1]] <= _MOST_TO_SPARE)].T
    gains = reaches[busy] - _CAUTION * losses[spare]
    busy, spare, gains = busy[gains > 0], spare[gains > 0], gains[gains > 0]
    ways = np.square(X[farthest[busy]] - weights[spare]).sum(axis=1)
    is_settled = np.zeros(len(weights), bool)  # a unit has a part in one move at most
    for offer in np.lexsort((ways, -gains)).tolist():
        if is_settled[busy[offer]] or is_settled[spare[offer]]:
            continue
        own = winners[few] == spare[offer]
        heirs = found[own, 1]
        if not is_settled[heirs].any():
            is_settled[[busy[offer], spare[offer], *heirs]] = True
            winners[few[own]], distances[few[own]] = heirs, np.sqrt(squares[own, 1])
            winners[farthest[busy[offer]]] = spare[offer]
    return bool(is_settled.any())


def _members(winners: IntArray, shares: FloatArray, n_units: int) -> csc_array:
    """Units × rows, with each row's share at its winner."""
    return csc_array((shares, winners, np.arange(len(winners) + 1)), (n_units, len(winners)))
