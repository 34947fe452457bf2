"""The parts of a map's training that see all rows at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csc_array

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import nearest_centres
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.partition import nearest
from patrec.neural.lattice import Lattice

_CELLS_FOR_PLANE = 200_000
_POWER_STEPS = 10
MOST_TO_SPARE = 6  # rows, of a unit that may be called away
ROWS_TO_LABEL = 5
MEDIAN_FLOOR = 0.1  # of the mean distance: a nearer row pulls no harder
_CAUTION = 1.5  # a move also costs some order on the map
_POLISH_ROUNDS = (2, 8)  # at least, and at most
_MENDING_ROUNDS = 6
_MOST_ROWS_A_UNIT = 30  # a unit with more cannot afford to move for one of them
_MOST_COST = 0.35  # of a move: its length · √(the unit's rows), in usual distances to a runner-up


@dataclass(frozen=True)
class MapRows:
    """What training asks of its rows. `MapBlocks` answers the same for a Dask array."""

    X: FloatArray
    labels: Any = None
    n_jobs: int | None = 1

    def __len__(self) -> int:
        return len(self.X)

    def whole(self) -> FloatArray:
        return self.X

    def totals(self, weights: FloatArray) -> FloatArray:
        """Σ (1, x) over the rows that each unit wins."""
        winners = nearest(self.X, weights, self.n_jobs)
        return _totals(self.X, winners, np.ones(len(self)), len(weights))

    def errors(self, weights: FloatArray, lattice: Lattice) -> tuple[float, float]:
        """The quantisation error and the topographic error."""
        squares, found = NeighbourIndex(weights).search(self.X, min(2, len(weights)), self.n_jobs)
        apart = ~lattice.are_neighbours(found[:, 0], found[:, -1])
        return float(np.sqrt(squares[:, 0]).mean()), float(apart.mean())

    def polishing(self, weights: FloatArray, pairs: IntArray) -> tuple[float, bool, FloatArray]:
        """The mean distance to a winner, whether `relieve` moved a row, and `median_totals`."""
        winners, squares = nearest_centres(self.X, weights, self.n_jobs)
        distances = np.sqrt(squares)
        if not (error := float(distances.mean())):
            return 0.0, False, np.empty(0)
        has_moved = relieve(self.X, weights, winners, distances, pairs)
        floor = MEDIAN_FLOOR * error
        return error, has_moved, median_totals(self.X, winners, distances, floor, len(weights))

    def tally(self, weights: FloatArray, n_classes: int) -> tuple[IntArray, IntArray]:
        """`counts`, and the labels of each unit's nearest rows."""
        return self.counts(weights, n_classes), self.labels[self.nearest_rows(weights)[1]]

    def counts(self, weights: FloatArray, n_classes: int) -> IntArray:
        """Units × classes: the rows won."""
        cells = nearest(self.X, weights, self.n_jobs) * n_classes + self.labels
        return np.bincount(cells, minlength=len(weights) * n_classes).reshape(-1, n_classes)

    def nearest_rows(self, weights: FloatArray) -> tuple[FloatArray, IntArray]:
        return NeighbourIndex(self.X).search(weights, min(ROWS_TO_LABEL, len(self)), self.n_jobs)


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


def batch_step(rows: Any, weights: FloatArray, lattice: Lattice, sigma: float) -> FloatArray:
    """w = Σ h·x / Σ h over all rows, h = exp(−d²/2σ²) with d from the unit to the row's winner."""
    return _means(lattice.smoothed(rows.totals(weights), sigma), weights)


def polished(rows: Any, weights: FloatArray, lattice: Lattice, n_jobs: int | None) -> FloatArray:
    """Weights of a lower quantisation error, in the same order on the map.

    Underused units relieve their neighbours. Each unit then takes Weiszfeld's step toward the
    geometric median of its rows, where their mean distance is least. Some of that gain is spent on
    mending folds.
    """
    pairs, weights, first_error = lattice.pairs, weights.copy(), 0.0
    pairs = np.r_[pairs, pairs[:, ::-1]]
    for turn in range(1, _POLISH_ROUNDS[1] + 1):
        error, has_moved, totals = rows.polishing(weights, pairs)
        if not error:
            break
        weights, first_error = _means(totals, weights), first_error or error
        if turn >= _POLISH_ROUNDS[0] and not has_moved:
            break
    if len(weights) > 2 and len(rows) <= _MOST_ROWS_A_UNIT * len(weights):
        return _mended(rows.whole(), weights, lattice, first_error, n_jobs)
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


def relieve(
    X: FloatArray, weights: FloatArray, winners: IntArray, distances: FloatArray, pairs: IntArray
) -> bool:
    """Give a unit's farthest row to a neighbour whose own rows, if any, lose less by that.

    Changes `winners` and `distances` in place, and tells whether any row moved.
    """
    counts = np.bincount(winners, minlength=len(weights))
    if not len(pairs) or counts.min() > MOST_TO_SPARE:
        return False
    few = np.flatnonzero(counts[winners] <= MOST_TO_SPARE)
    squares, found = NeighbourIndex(weights).search(X[few], 2)
    losses = np.bincount(winners[few], np.sqrt(squares[:, 1]) - distances[few], len(weights))
    reaches, farthest = np.zeros(len(weights)), np.zeros(len(weights), np.int64)
    np.maximum.at(reaches, winners, distances)
    outermost = np.flatnonzero(distances == reaches[winners])
    farthest[winners[outermost]] = outermost
    busy, spare = pairs[(counts[pairs[:, 0]] > 1) & (counts[pairs[:, 1]] <= MOST_TO_SPARE)].T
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


def median_totals(
    X: FloatArray, winners: IntArray, distances: FloatArray, floor: float, n_units: int
) -> FloatArray:
    """Σ (1, x)/distance for each unit, but for a factor: the sums of Weiszfeld's step."""
    return _totals(X, winners, floor / distances.clip(floor), n_units)


def _totals(X: FloatArray, winners: IntArray, shares: FloatArray, n_units: int) -> FloatArray:
    """Σ share·(1, x) over each unit's rows."""
    members = csc_array((shares, winners, np.arange(len(winners) + 1)), (n_units, len(winners)))
    return np.asarray(np.c_[members.sum(axis=1), members @ X])


def _means(totals: FloatArray, weights: FloatArray) -> FloatArray:
    """A unit with no share of any row keeps its weights."""
    return np.divide(totals[:, 1:], totals[:, :1], out=weights.copy(), where=totals[:, :1] > 0)
