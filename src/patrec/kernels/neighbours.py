"""Exact k nearest neighbours at the speed of float32.

Tiles give ‖x‖² − 2x·y + ‖y‖² quickly but roughly, so they only serve as a sieve. With both squared
lengths shrunk by the worst possible rounding error, that sum is a *lower bound* on the squared
distance. A point whose bound exceeds the k-th best distance so far cannot be a neighbour; the few
that pass are measured properly, in float64 and by differences. The answer is therefore the one that
brute force gives, with ties going to the earlier row.

Going through n points in random order, about k·ln(n/k) would pass. To do better, the sieve notes
the least bound in each lane. Those belong to `LANES` different points, so the k-th smallest of them
limits the k-th distance before any point has been measured. Few more than k pass then, and they
are ranked by counting: sorting them in one by one would mostly be spent on mispredicted branches.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, summing
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import (
    TILE_ROWS,
    middle,
    products,
    read_only,
    strip_width,
    tile_rows,
    to_panels,
    to_points,
)
from patrec.kernels.vector import (
    LANES,
    Lanes,
    aligned,
    bits,
    count_bits,
    fma,
    full,
    largest,
    load,
    lowest_bit,
    minimum,
    spread,
    store,
    where,
    widen,
)

ALL_LANES = (1 << LANES) - 1
UNDERFLOW = 1e-30  # more than float32 can lose to underflow in one distance
_FAR = 1e30  # squared lengths beyond this may overflow in a tile, so their points skip the sieve
_FEW_CELLS = 2**14
_MOST_TO_RANK = 64  # one bit of an integer each
BLOCK_WORK = 4e9  # multiplications in one block of queries: well under a second on any CPU


class Points(NamedTuple):
    exact: FloatArray
    rough: FloatArray  # centred, scaled and in float32: rows for queries, panels for references
    lengths: FloatArray  # squared, of the rough points, shrunk by the rounding error


@dataclass(eq=False)
class NeighbourIndex:
    """Reference rows, laid out for searching.

    >>> index = NeighbourIndex(np.array([[0.0], [10.0], [3.0]]))
    >>> index.search(np.array([[1.0]]), 2)
    (array([[1., 4.]]), array([[0, 2]]))
    """

    references: FloatArray

    def __post_init__(self) -> None:
        self.references = references = read_only(self.references)
        count, n_features = references.shape
        self._origin = middle(references)
        reach = np.abs(references[:: max(1, count // 32)] - self._origin).max()
        self._scale = 1 / reach if 1e-150 < reach < 1e150 else 1.0
        self._error = (n_features + 16) * 2.0**-23
        rough = self._roughen(self.references)
        rough.lengths[count:] = np.inf
        self._panels = rough._replace(rough=to_panels(rough.rough))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.references,)

    def search(
        self, queries: FloatArray, k: int, n_jobs: int | None = 1
    ) -> tuple[FloatArray, IntArray]:
        """Squared distances to each query's k nearest references, and their rows; nearest first."""
        if not 0 < k <= len(self.references) or queries.shape[1] != self.references.shape[1]:
            raise ValueError(
                f"Cannot find {k} neighbours of {queries.shape} in {self.references.shape}."
            )
        distances = np.full((len(queries), k), np.inf)
        # Should distances overflow, the first rows stand, as in any other tie.
        found = np.full((len(queries), k), np.arange(k))
        width = strip_width(queries.shape[1], min(len(self.references), 4096))

        def search_block(block: slice) -> None:
            count = block.stop - block.start
            lane_minima = np.full((count, LANES), np.inf, np.float32)
            _search(
                self._roughen(read_only(queries[block])),
                np.arange(count),
                self._panels,
                self._scale**2,
                self._error,
                aligned((TILE_ROWS, width)),
                lane_minima,
                np.empty(width + 2, np.int64),
                np.empty(_MOST_TO_RANK + LANES),
                distances[block],
                found[block],
            )

        # With few references, setting a block up would take as long as searching it.
        most = 64 * TILE_ROWS * (1 if self.references.size > _FEW_CELLS else 4)
        size = min(max(int(BLOCK_WORK / self.references.size), TILE_ROWS), most)
        parallel_map(search_block, blocks(len(queries), size), n_jobs)
        for query in np.flatnonzero(np.isinf(distances[:, -1]) & np.isfinite(distances[:, 0])):
            lost = np.isinf(distances[query])  # but not first rows that are listed already
            found[query, lost] = np.setdiff1d(np.arange(k), found[query, ~lost])[: lost.sum()]
        return distances, found

    def _roughen(self, X: FloatArray) -> Points:
        rough, lengths = to_points(X, self._origin, self._scale)
        lengths *= 1 - self._error
        lengths[lengths > _FAR] = np.nan  # NaN exceeds no limit, and is no lane's minimum
        return Points(X, rough, lengths)


def without_self(distances: FloatArray, found: IntArray) -> tuple[FloatArray, IntArray]:
    """From a search for the references themselves, drop each one as its own neighbour."""
    own = found == np.arange(len(found))[:, None]
    own[~own.any(axis=1), -1] = True  # earlier copies of the row have crowded it out
    shape = len(found), found.shape[1] - 1
    return distances[~own].reshape(shape), found[~own].reshape(shape)


@kernel
def _search(
    queries: Points,
    order: IntArray,
    references: Points,
    squared_scale: float,
    error: float,
    bounds: FloatArray,
    lane_minima: FloatArray,
    listed: IntArray,
    measured: FloatArray,
    distances: FloatArray,
    found: IntArray,
) -> None:
    count, k = distances.shape
    end = len(references.lengths)
    for first in range(0, end, bounds.shape[1]):  # a strip of references stays in the cache
        width = min(bounds.shape[1], end - first)
        for start in range(0, count, TILE_ROWS):
            rows = tile_rows(order, start, count)
            for column in range(0, width, LANES):
                tile = products(queries.rough, rows, references.rough, (first + column) // LANES)
                lengths = load(references.lengths, first + column)
                for row in range(TILE_ROWS):  # ‖x‖², the same all along a row, is left out
                    store(bounds, (row, column), fma(tile[row], -2.0, lengths))

            for query in range(start, min(start + TILE_ROWS, count)):
                row = query - start
                length = np.float64(queries.lengths[query])
                limit = distances[query, k - 1] * squared_scale
                if k <= LANES and first < 4 * bounds.shape[1]:
                    least = load(lane_minima, (query, 0))
                    for column in range(0, width, LANES):
                        least = minimum(load(bounds, (row, column)), least)
                    store(lane_minima, (query, 0), least)
                    # From a lower bound to an upper one, using ‖y‖² ≤ 2‖x‖² + 2‖x − y‖².
                    bound = _kth_smallest(lane_minima, query, least, k) + length
                    limit = min(limit, (bound + 8 * error * length) * (1 + 8 * error))
                sieve = full(limit * (1 + error) - length + UNDERFLOW)
                if first == 0 and k <= LANES:
                    n_listed = _list(bounds, row, width, sieve, listed)
                    while n_listed and listed[n_listed - 1] >= len(references.exact):
                        n_listed -= 1
                    if n_listed <= _MOST_TO_RANK:
                        for place in range(n_listed):
                            measured[place] = squared_distance(
                                queries.exact, query, references.exact, listed[place]
                            )
                        _rank(listed, measured, n_listed, query, distances, found)
                        continue
                for column in range(0, width, LANES):
                    passed = bits(load(bounds, (row, column)) > sieve) ^ ALL_LANES
                    while passed:
                        reference = first + column + lowest_bit(passed)
                        passed &= passed - 1
                        if reference < len(references.exact):
                            _offer(
                                queries.exact, query, references.exact, reference, distances, found
                            )
                            limit = min(limit, distances[query, k - 1] * squared_scale)
                            sieve = full(limit * (1 + error) - length + UNDERFLOW)


@inlined
def _kth_smallest(lane_minima: FloatArray, query: int, least: Lanes, k: int) -> float:
    """The largest lane that has fewer than k lanes below it."""
    below = full(0.0)
    for lane in range(LANES):
        below = where(least > spread(lane_minima, (query, lane)), below + 1.0, below)
    return np.float64(largest(where(below < k, least, full(-np.inf))))


@inlined
def _list(bounds: FloatArray, row: int, width: int, sieve: Lanes, listed: IntArray) -> int:
    """Write down the columns that pass the sieve, and count them."""
    count = 0
    for column in range(0, width, LANES):
        passed = bits(load(bounds, (row, column)) > sieve) ^ ALL_LANES
        place = np.uint64(count)
        count += count_bits(passed)
        while True:  # two at a time, there or not: more are rare, so the branch is foreseen
            for _ in range(2):
                listed[place] = column + lowest_bit(passed | 1 << LANES)
                passed &= passed - 1
                place += np.uint64(1)
            if not passed:
                break
    return count


@inlined
def _rank(
    listed: IntArray,
    measured: FloatArray,
    count: int,
    query: int,
    distances: FloatArray,
    found: IntArray,
) -> None:
    """Fill the query's empty list. A point's place is the number of those that come before it."""
    store(measured, count, widen(full(np.inf)))
    for own in range(count):
        distance, nearer, further = spread(measured, own), 0, 0
        for start in range(0, count, LANES):
            others = load(measured, start)
            nearer |= bits(others < distance) << start
            further |= bits(others > distance) << start
        place = count_bits(nearer | (~further & ((1 << own) - 1)))
        if place < distances.shape[1] and measured[own] < np.inf:
            distances[query, place], found[query, place] = measured[own], listed[own]


@inlined
def _offer(
    queries: FloatArray,
    query: int,
    references: FloatArray,
    reference: int,
    distances: FloatArray,
    found: IntArray,
) -> None:
    """Measure one pair exactly, and sort it into the query's list if it belongs there."""
    distance = squared_distance(queries, query, references, reference)
    place = distances.shape[1] - 1
    if distance < distances[query, place]:
        while place >= LANES and distance < distances[query, place - LANES]:  # in a long list
            place -= LANES
            store(distances, (query, place + 1), load(distances, (query, place)))
            store(found, (query, place + 1), load(found, (query, place)))
        while place > 0 and distance < distances[query, place - 1]:
            distances[query, place] = distances[query, place - 1]
            found[query, place] = found[query, place - 1]
            place -= 1
        distances[query, place] = distance
        found[query, place] = reference


@summing
def squared_distance(A: FloatArray, a: int, B: FloatArray, b: int) -> float:
    total = 0.0
    for feature in range(A.shape[1]):
        difference = A[a, feature] - B[b, feature]
        total += difference * difference
    return total
