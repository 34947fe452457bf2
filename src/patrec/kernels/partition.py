"""Rows shared out among centres: the two halves of a C-means step, spread over the cores."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from itertools import chain
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels import assigning
from patrec.kernels.assigning import Centres, Tally
from patrec.kernels.pool import Result, blocks, checkpoint, parallel_map
from patrec.kernels.tiles import TILE_ROWS, middle, read_only, to_panels, to_points
from patrec.kernels.vector import LANES, aligned

# Work is counted in multiplications of a tile.
_THREAD_WORK = 2e7  # less is not worth a hand-off
_BLOCK_WORK = 4e9  # well under a second on any CPU
_SETUP_WORK = 1500  # wide pairs that are measured plainly in the time that tiles take to set up
_BLOCK_ROWS = 1 << 16
_MOST_SHARDS = 16
_UNWEIGHTED = read_only(np.empty(0))


class Rows:
    """Rows with positive weights, and the origin and scale at which float32 serves them best."""

    def __init__(self, X: FloatArray, weights: FloatArray, n_jobs: int | None = 1) -> None:
        self.X, self.weights, self.n_jobs = read_only(X), read_only(weights), n_jobs
        self.origin = middle(X)
        reach = float(np.abs(X[:: max(1, len(X) // 32)] - self.origin).max())
        self.scale = 1 / reach if 1e-150 < reach < 1e150 else 1.0

    def __len__(self) -> int:
        return len(self.X)

    @cached_property
    def points(self) -> FloatArray:
        """The rows in float32, scaled so that no squared distance overflows."""
        reach = max(self.X.max() - self.origin.min(), self.origin.max() - self.X.min())
        return to_points(self.X, self.origin, min(self.scale, 1e12 / max(reach, 1e-290)))[0]

    @cached_property
    def panels(self) -> FloatArray:
        return to_panels(self.points)

    def sample(self, size: int, odds: FloatArray, random: np.random.Generator) -> Self:
        """About `size` rows, drawn by their odds and weighted to stand for all."""
        chances = np.minimum(1, odds * (size / odds.sum()))
        taken = np.flatnonzero(random.random(len(self)) < chances)
        return type(self)(self.X[taken], self.weights[taken] / chances[taken], self.n_jobs)


class Partition:
    """Centres, and the cluster of each row, which `assign` brings up to date.

    >>> partition = Partition(Rows(np.c_[[0.0, 1, 5, 7]], np.ones(4)), np.c_[[0.0, 4]])
    >>> partition.assign(), partition.labels, partition.means()
    (4, array([0, 0, 1, 1]), array([[0.5],
           [6. ]]))
    """

    def __init__(self, rows: Rows, centres: FloatArray) -> None:
        _require_fit(rows.X, centres)
        count, n_features = centres.shape
        self.rows, self.centres = rows, np.array(centres, np.float64, order="C")
        self.labels = np.full(len(rows), -1)
        self._limits = np.zeros(len(rows))
        tiled = count + -count % TILE_ROWS
        self._centres = Centres(
            self.centres,
            rows.origin,
            rows.scale,
            np.zeros((tiled, n_features), np.float32),
            np.full(tiled, np.inf, np.float32),
            np.zeros(tiled, np.float32),
            np.zeros(count),
        )
        self._row_work, self._searched = _row_work(centres), len(rows)
        # The shards do not depend on the threads, and so neither does the order of any sum.
        worthwhile = min(len(rows) * self._row_work / _THREAD_WORK, len(rows) / (32 * count))
        shards = 2 ** int(math.log2(min(max(worthwhile, 1), _MOST_SHARDS)))
        per_shard = -(-len(rows) // (shards * _block_rows(centres)))
        size = -(-len(rows) // (shards * per_shard))
        every = blocks(len(rows), size)
        self._shards = [every[some] for some in blocks(len(every), per_shard)]
        self._scratch = [
            (
                np.empty(size + 2 * LANES, np.int64),
                aligned((1, n_features, LANES)),
                aligned((3, LANES)),
            )
            for _ in self._shards
        ]
        shape = len(self._shards), count
        self._tally = Tally(np.zeros((*shape, n_features)), np.zeros(shape), np.zeros(shape, int))
        self._moves = np.empty(count)
        self.place(self.centres)

    @property
    def pulls(self) -> FloatArray:
        """Σ w·(x − centre) for each cluster."""
        return np.asarray(self._tally.pulls.sum(axis=0))

    @property
    def masses(self) -> FloatArray:
        return np.asarray(self._tally.masses.sum(axis=0))

    @property
    def counts(self) -> IntArray:
        return np.asarray(self._tally.counts.sum(axis=0))

    def gaps(self) -> FloatArray:
        """At least how much farther each row's second-nearest centre is than its own."""
        return np.asarray(self._limits - self._centres.drift[self.labels])

    def assign(self) -> int:
        """Give each row to its nearest centre. Returns how many moved."""
        work = self._searched * self._row_work + 32 * len(self.labels)
        self._searched, moved = map(sum, zip(*self._each(self._assign, work), strict=True))
        return int(moved)

    def _assign(self, shard: int, block: slice) -> tuple[int, int]:
        given = self.rows.X[block], self.rows.weights[block], self.labels[block]
        return assigning.assign(
            *given, self._limits[block], self._centres, self._tally, shard, *self._scratch[shard]
        )

    def means(self) -> FloatArray | None:
        """Each cluster's mean; None if a cluster is empty."""
        means = np.empty_like(self.centres)
        return means if assigning.find_means(self.centres, self._tally, means) else None

    def place(self, centres: FloatArray) -> float:
        """Move the centres, after `means`. Returns the sum of their squared moves."""
        return assigning.place(self._centres, centres, self._tally, self._moves)

    def reseed(self, rows: IntArray, clusters: IntArray) -> None:
        """Make each of these rows the centre and the one member of an empty cluster."""
        centres = self.centres.copy()
        centres[clusters] = self.rows.X[rows]
        self.labels[rows], self._limits[rows] = clusters, -np.inf
        self.place(centres)
        self.measure()

    def measure(self) -> FloatArray:
        """Each row's squared distance to its centre. Also clears the sums of rounding errors."""
        rows, squares = self.rows, np.empty(len(self.rows))
        for sums in self._tally:
            sums.fill(0)

        def measure_block(shard: int, block: slice) -> None:
            given = rows.X[block], rows.weights[block], self.labels[block]
            assigning.measure(*given, self.centres, self._tally, shard, squares[block])

        self._each(measure_block, 32 * rows.X.size)
        return squares

    def _each(self, task: Callable[[int, slice], Result], work: float) -> list[Result]:
        """`task(shard, block)` for all blocks, those of one shard in turn."""

        def run(shard: int) -> list[Result]:
            return parallel_map(partial(task, shard), self._shards[shard], 1)

        if work > _THREAD_WORK and len(self._shards) > 1:
            return [*chain(*parallel_map(run, range(len(self._shards)), self.rows.n_jobs))]
        checkpoint()
        return [task(shard, block) for shard, some in enumerate(self._shards) for block in some]


def nearest(
    X: FloatArray, centres: FloatArray, n_jobs: int | None, squares: FloatArray | None = None
) -> IntArray:
    """Each row's nearest centre. The squared distances to them go into `squares`, if given."""
    _require_fit(X, centres)
    labels = np.empty(len(X), np.int64)
    if len(X) * len(centres) * (X.shape[1] + 64) <= _SETUP_WORK * (X.shape[1] + 256):
        found = np.empty(len(X)) if squares is None else squares
        assigning.assign_plainly(read_only(X), read_only(centres), labels, found)
        return labels

    def search(block: slice) -> None:
        partition = Partition(Rows(X[block], _UNWEIGHTED), centres)
        partition.assign()
        labels[block] = partition.labels
        if squares is not None:
            squares[block] = partition.measure()

    size = min(_block_rows(centres), max(int(4 * _THREAD_WORK / _row_work(centres)), 4096))
    parallel_map(search, blocks(len(X), size), n_jobs)
    return labels


def _require_fit(X: FloatArray, centres: FloatArray) -> None:
    if not len(centres) or centres.shape[1:] != X.shape[1:]:  # kernels check no bounds
        raise ValueError(f"Centres of {centres.shape} do not fit rows of {X.shape}.")


def _row_work(centres: FloatArray) -> int:
    count, n_features = centres.shape
    return int((count + 32) * (n_features + 6))


def _block_rows(centres: FloatArray) -> int:
    return min(max(int(_BLOCK_WORK / _row_work(centres)), LANES), _BLOCK_ROWS)
