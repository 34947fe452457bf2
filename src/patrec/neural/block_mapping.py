"""What a batch map asks of its training rows, answered by passes over a Dask array."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import nearest_centres
from patrec.neural import mapping
from patrec.neural.lattice import Lattice
from patrec.stats.blocks import Blocks, Piece
from patrec.stats.extremes import Extremes


@dataclass(frozen=True)
class MapBlocks:
    """As `MapRows`. Rows and weights are measured from `origin`."""

    blocks: Blocks
    origin: FloatArray

    def __len__(self) -> int:
        return len(self.blocks)

    def whole(self) -> FloatArray:
        return self.blocks.rows_at(np.arange(len(self)))[0] - self.origin

    def totals(self, weights: FloatArray) -> FloatArray:
        totals: FloatArray = self._total(_totals, weights)
        return totals

    def errors(self, weights: FloatArray, lattice: Lattice) -> tuple[float, float]:
        distances, apart = self._total(_errors, weights, lattice)
        return distances / len(self), apart / len(self)

    def polishing(self, weights: FloatArray, pairs: IntArray) -> tuple[float, bool, FloatArray]:
        """Only a unit's farthest rows can move, so `relieve` is shown just those."""
        total, far = self._total(_farthest, weights)
        if not total:
            return 0.0, False, np.empty(0)
        (X,), winners, distances = far.carried, far.groups, far.keys
        order, floor = np.argsort(far.places), mapping.MEDIAN_FLOOR * total / len(self)
        X, winners, distances = X[order], winners[order], distances[order]
        has_moved = mapping.relieve(X, weights, winners, distances, pairs)
        totals = mapping.median_totals(X, winners, distances, floor, len(weights))
        totals += self._total(_median_totals, weights, floor, far.places)
        return total / len(self), has_moved, totals

    def tally(self, weights: FloatArray, n_classes: int) -> tuple[IntArray, IntArray]:
        counts, near = self._total(_tally, weights, n_classes)
        return counts, near.carried[0].reshape(len(weights), -1)

    def _total(self, statistic: Any, *given: Any) -> Any:
        return self.blocks.total(partial(_centred, statistic, self.origin, given))


def _centred(statistic: Any, origin: FloatArray, given: tuple[Any, ...], piece: Piece) -> Any:
    return statistic(piece._replace(X=piece.X - origin), *given)


def _totals(piece: Piece, weights: FloatArray) -> FloatArray:
    return mapping.MapRows(piece.X).totals(weights)


def _errors(piece: Piece, weights: FloatArray, lattice: Lattice) -> tuple[float, ...]:
    return tuple(mean * len(piece.X) for mean in mapping.MapRows(piece.X).errors(weights, lattice))


def _farthest(piece: Piece, weights: FloatArray) -> tuple[float, Extremes]:
    winners, squares = nearest_centres(piece.X, weights)
    distances, most = np.sqrt(squares), mapping.MOST_TO_SPARE + 1
    return float(distances.sum()), Extremes.of(most, distances, winners, piece.places, piece.X)


def _median_totals(
    piece: Piece, weights: FloatArray, floor: float, left_out: IntArray
) -> FloatArray:
    winners, squares = nearest_centres(piece.X, weights)
    distances = np.where(np.isin(piece.places, left_out), np.inf, np.sqrt(squares))
    return mapping.median_totals(piece.X, winners, distances, floor, len(weights))


def _tally(piece: Piece, weights: FloatArray, n_classes: int) -> tuple[IntArray, Extremes]:
    rows = mapping.MapRows(piece.X, piece.y)
    squares, found = rows.nearest_rows(weights)
    units, found = np.arange(len(weights)).repeat(found.shape[1]), found.ravel()
    near = Extremes.of(
        mapping.ROWS_TO_LABEL, -squares.ravel(), units, found + piece.start, piece.y[found]
    )
    return rows.counts(weights, n_classes), near
