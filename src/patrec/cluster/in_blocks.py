"""The steps of the C-means methods on a Dask array: one pass each, and nothing kept between."""

import zlib
from collections.abc import Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct, nearest_centres, require_squares
from patrec.cluster.descent import Solution, is_exact, new_seeds
from patrec.cluster.settings import wanted_count
from patrec.kernels.memberships import FuzzyRows, weighted_means
from patrec.kernels.partition import Partition, Rows, nearest
from patrec.stats.blocks import Blocks, Piece
from patrec.stats.distinct import Distinct
from patrec.stats.extremes import Extremes
from patrec.stats.gaussian import Moments
from patrec.stats.validation import require

_FARTHEST_CELLS = 2**15


class _Tally(NamedTuple):
    pulls: FloatArray  # Σ w·(x − centre)
    masses: FloatArray
    counts: IntArray
    inertia: float
    checksum: int  # of the labels, to tell whether a row has moved


def require_no_trace(estimator: Any) -> None:
    require(
        not estimator.trace,
        "trace=True keeps every row's cluster at every step, which is too much for a Dask array. "
        "Set trace=False, or trace a sample.",
    )


def least_count(n_clusters: Any, init: Any) -> int:
    """The clusters that are known to be wanted, before any row is seen."""
    is_given = isinstance(init, Sized) and not isinstance(init, str)
    return wanted_count(n_clusters) or max(1, len(init) if is_given else 0)


@dataclass(frozen=True)
class Sample:
    """Rows drawn from `blocks`, with positive weights that stand for all."""

    blocks: Blocks
    rows: Rows
    places: IntArray

    @classmethod
    def of(cls, blocks: Blocks, seed: int, count: int, n_jobs: int | None) -> Self:
        """If the array has `count` different rows, so has the sample."""
        X, weights, places = blocks.sample(seed, 20 * count)
        kept, weights = weights > 0, weights * (len(blocks) / len(X))
        X, weights, places = X[kept], weights[kept], places[kept]
        if count_distinct(X, count) < count:
            rare = blocks.total(partial(_distinct, count)).rows
            X, places = np.vstack([X, rare]), np.r_[places, np.full(len(rare), -1)]
            weights = np.r_[weights, np.full(len(rare), weights.sum() / len(blocks) or 1)]
        require_squares(X)
        return cls(blocks, Rows(X, weights, n_jobs), places)

    def first_rows(self, count: int) -> FloatArray:
        return self.blocks.total(partial(_first, count)).carried[0]

    def with_farthest(self, centres: FloatArray) -> Rows:
        """With the rows farthest from the centres, or a small, distant cluster would be missed."""
        most = max(len(centres), min(_FARTHEST_CELLS // centres.shape[1], len(self.rows) // 20))
        far = self.blocks.total(partial(_farthest, centres, most))
        others, (X, weights, _) = ~np.isin(self.places, far.places), far.carried
        weights = np.r_[self.rows.weights[others], weights]
        return Rows(np.vstack([self.rows.X[others], X]), weights, self.rows.n_jobs)

    def batch(
        self, centres: FloatArray, max_iter: int, tolerance: float, history: Any = None
    ) -> Solution:
        """As `descent.batch`, on all the blocks. The solution has no labels and no squares."""
        tally, steps, settled, converged = _tallied(self.blocks, centres), 0, False, False
        while steps < max_iter and not converged:
            steps += 1
            means, last = _means(self.blocks, centres, tally), tally
            if converged := settled and is_exact(means, centres, tally.masses, tally.inertia):
                break  # a further pass would find the same
            shift, centres = np.square(means - centres).sum(), means
            tally = _tallied(self.blocks, centres)
            is_full = bool(tally.counts.all())
            is_same = is_full and tally.checksum == last.checksum
            converged, settled = (settled and is_same) or (is_full and shift <= tolerance), is_same
        nothing: Any = np.empty(0)
        return Solution(
            centres, nothing, nothing, tally.masses, tally.inertia, steps, converged or settled
        )


def inertia_in_blocks(blocks: Blocks, centres: FloatArray) -> float:
    return _tallied(blocks, centres).inertia


def moments_around(blocks: Blocks, centres: FloatArray, covariance: str) -> Moments:
    """Of the rows that are nearest to each centre."""
    return blocks.total(partial(_moments, centres, covariance))


class FuzzyBlocks:
    """As `FuzzyRows`, of the rows less `origin`."""

    def __init__(self, blocks: Blocks, origin: FloatArray) -> None:
        self._blocks, self._origin = blocks, origin

    def totals(self, centres: FloatArray, m: float) -> tuple[FloatArray, float]:
        return self._blocks.total(partial(_fuzzy_totals, self._origin, centres, m))

    def next_centres(self, centres: FloatArray, m: float) -> FloatArray:
        return weighted_means(self.totals(centres, m)[0], centres)


def _tallied(blocks: Blocks, centres: FloatArray) -> _Tally:
    return _Tally(*blocks.total(partial(_tally, centres)))


def _means(blocks: Blocks, centres: FloatArray, tally: _Tally) -> FloatArray:
    pulls, masses = tally.pulls.copy(), tally.masses.copy()
    empty, seeds = np.flatnonzero(tally.counts == 0), centres[:0]
    if len(empty):
        X, weights, labels = blocks.total(partial(_farthest, centres, len(centres))).carried
        taken = new_seeds(labels, tally.counts)
        seeds, weights, labels = X[taken], weights[taken], labels[taken]
        np.subtract.at(pulls, labels, weights[:, None] * (seeds - centres[labels]))
        np.subtract.at(masses, labels, weights)
        masses[empty] = 1
    means = centres + pulls / masses[:, None]
    means[empty] = seeds
    return means


def _weighted(piece: Piece) -> tuple[FloatArray, FloatArray, Any]:
    """The rows that have any weight, their weights, and which they are."""
    if piece.y is None:
        return piece.X, np.ones(len(piece.X)), slice(None)
    kept = np.flatnonzero(piece.y)
    return piece.X[kept], piece.y[kept], kept


def _tally(centres: FloatArray, piece: Piece) -> tuple[Any, ...]:
    X, weights, _ = _weighted(piece)
    if not len(X):
        return 0, 0, 0, 0, 0
    partition = Partition(Rows(X, weights), centres)
    partition.assign()
    inertia = float(weights @ partition.measure())
    checksum = zlib.crc32(partition.labels.astype(np.min_scalar_type(len(centres))).data)
    return partition.pulls, partition.masses, partition.counts, inertia, checksum


def _farthest(centres: FloatArray, most: int, piece: Piece) -> Extremes:
    X, weights, kept = _weighted(piece)
    labels, squares = nearest_centres(X, centres)
    return Extremes.of(most, squares, np.zeros_like(labels), piece.places[kept], X, weights, labels)


def _first(most: int, piece: Piece) -> Extremes:
    X, _, kept = _weighted(piece)
    places = piece.places[kept][:most]
    return Extremes.of(most, np.zeros(len(places)), np.zeros_like(places), places, X[:most])


def _distinct(most: int, piece: Piece) -> Distinct:
    return Distinct.of(_weighted(piece)[0], most)


def _moments(centres: FloatArray, covariance: str, piece: Piece) -> Moments:
    return Moments.of(piece.X, nearest(piece.X, centres, 1), len(centres), covariance)


def _fuzzy_totals(
    origin: FloatArray, centres: FloatArray, m: float, piece: Piece
) -> tuple[FloatArray, float]:
    return FuzzyRows(piece.X - origin).totals(centres, m)
