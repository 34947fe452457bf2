"""Each point's nearest neighbour outside its own group, by the sieve of `neighbours`.

The squared distance between a and b counts as ‖a − b‖² / (s_a + s_b). With *slacks* s of ½ that is
the usual one, and with 1/(2·size) it is Ward's.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.neighbours import (
    ALL_LANES,
    BLOCK_WORK,
    UNDERFLOW,
    NeighbourIndex,
    Points,
    squared_distance,
)
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import TILE_ROWS, products, read_only, strip_width, tile_rows
from patrec.kernels.vector import LANES, aligned, bits, fma, load, lowest_bit, padded, store

_LEAST_BLOCK_WORK = 2**23  # worth handing to another thread


def shuffled(count: int) -> IntArray:
    """An order for the references. In a sorted one, each in turn might be the nearest so far."""
    return np.random.default_rng(0).permutation(count)


class OutsiderIndex(NeighbourIndex):
    def nearest_outsiders(
        self, queries: IntArray, groups: IntArray, slacks: FloatArray, n_jobs: int | None
    ) -> tuple[FloatArray, IntArray]:
        """For the references numbered `queries`: the squared distance, and the reference.

        >>> index, groups = OutsiderIndex(np.array([[0.0], [1.0], [3.0]])), np.array([0, 0, 1])
        >>> index.nearest_outsiders(np.arange(3), groups, np.full(3, 0.5), 1)
        (array([9., 4., 4.]), array([2, 2, 1]))
        """
        count, n_features = self.references.shape
        marks = np.ones((2, padded(count)), np.float32)
        marks[0, :count], marks[1, :count] = groups, slacks
        squares, found = np.full(len(queries), np.inf), np.full(len(queries), -1)
        width = strip_width(n_features, min(count, 1024))

        def search(block: slice) -> None:
            own = queries[block]
            _search(
                self._roughen(read_only(self.references[own])),
                np.arange(len(own)),
                own,
                self._panels,
                marks,
                slacks,
                self._scale**2 * (1 + self._error),
                aligned((TILE_ROWS, width)),
                squares[block],
                found[block],
            )

        work = self.references.size + 8 * count
        size = np.clip(len(queries) / 8, _LEAST_BLOCK_WORK / work, BLOCK_WORK / work)
        tiles = int(np.clip(size / TILE_ROWS, 8 if work < 2**26 else 1, 128))
        parallel_map(search, blocks(len(queries), tiles * TILE_ROWS), n_jobs)
        return squares, found


@kernel
def _search(
    queries: Points,
    order: IntArray,
    own: IntArray,
    references: Points,
    marks: FloatArray,
    slacks: FloatArray,
    unit: float,
    bounds: FloatArray,
    squares: FloatArray,
    found: IntArray,
) -> None:
    """`marks` has the groups and the slacks in float32. `unit` makes a square a rough one."""
    end = len(references.lengths)
    for first in range(0, end, bounds.shape[1]):
        width = min(bounds.shape[1], end - first)
        for start in range(0, len(own), TILE_ROWS):
            rows = tile_rows(order, start, len(own))
            for column in range(0, width, LANES):
                tile = products(queries.rough, rows, references.rough, (first + column) // LANES)
                lengths = load(references.lengths, first + column)
                for row in range(TILE_ROWS):
                    store(bounds, (row, column), fma(tile[row], -2.0, lengths))

            for query in range(start, min(start + TILE_ROWS, len(own))):
                group, slack = marks[0, own[query]], slacks[own[query]]
                shift = UNDERFLOW - queries.lengths[query]
                limit = squares[query] * unit
                for column in range(first, first + width, LANES):
                    bound = load(bounds, (query - start, column - first))
                    sieve = fma(load(marks, (1, column)), limit, limit * slack + shift)
                    passed = bits(bound > sieve) ^ ALL_LANES
                    if passed:
                        groups = load(marks, (0, column))
                        passed &= bits(groups < group) | bits(groups > group)
                    while passed:
                        other = column + lowest_bit(passed)
                        passed &= passed - 1
                        if other >= len(slacks):
                            break
                        square = squared_distance(queries.exact, query, references.exact, other)
                        square /= slack + slacks[other]
                        if square < squares[query]:
                            squares[query], found[query], limit = square, other, square * unit
                            sieve = fma(load(marks, (1, column)), limit, limit * slack + shift)
                            passed &= ~bits(bound > sieve)
