"""The votes of the k nearest neighbours in many subsets of columns.

A squared distance is a sum over the columns, so each step of a `Plan` adds one term to sums that
are there already.
"""

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.subset_plan import Plan
from patrec.kernels.vector import (
    LANES,
    Lanes,
    aligned,
    bits,
    count_bits,
    fma,
    full,
    load,
    lowest_bit,
    minimum,
    spread,
    store,
)

_STRETCH = 4 * LANES  # samples, which are looked at again only if one of them is near


def subset_votes(
    plan: Plan, training: Array, labels: IntArray, n_classes: int, queries: Array, k: int
) -> Array:
    """Counts: subsets × classes × queries. Both tables are float32, with a row for each column.

    Of equally distant samples the earlier one votes.
    """
    count = len(labels)
    room = -(-count // _STRETCH) * _STRETCH
    references = aligned((len(plan.columns), room))
    references[:, :count], references[:, count:] = training[plan.columns], 0
    sums = aligned((plan.height + 1, room))
    sums[0, :count], sums[0, count:] = 0, np.inf
    votes = np.zeros((plan.n_subsets, n_classes, queries.shape[1]), np.float32)
    lows = aligned((room // _STRETCH, LANES))
    scratch = lows, aligned((LANES,)), np.empty(k, np.float32), np.empty(k, np.int64)
    queries = np.ascontiguousarray(queries[plan.columns].T)
    _vote(plan.steps, references, labels, queries, sums, *scratch, votes)
    return votes


@kernel
def _vote(
    steps: Array,
    references: Array,
    labels: Array,
    queries: Array,
    sums: Array,
    lows: Array,
    squares: Array,
    distances: Array,
    nearest: Array,
    votes: Array,
) -> None:
    k, count = len(nearest), sums.shape[1]
    for query in range(len(queries)):
        for step in range(len(steps)):
            depth, column, subset = steps[step, 0], steps[step, 1], steps[step, 2]
            value, before, new = spread(queries, (query, column)), sums[depth], references[column]
            if subset < 0:
                for start in range(0, count, LANES):
                    store(sums, (depth + 1, start), _added(before, new, value, start))
                continue
            lowest = full(np.inf)
            for first in range(0, count, _STRETCH):
                low = full(np.inf)
                for start in range(first, first + _STRETCH, LANES):
                    low = minimum(_added(before, new, value, start), low)
                store(lows, (first // _STRETCH, 0), low)
                lowest = minimum(low, lowest)
            store(squares, 0, lowest)
            limit, found = _limit(squares, k), 0
            for first in range(0, count, _STRETCH):
                if not bits(load(lows, (first // _STRETCH, 0)) < limit):
                    continue
                for start in range(first, first + _STRETCH, LANES):
                    total = _added(before, new, value, start)
                    near = bits(total < limit)
                    store(squares, 0, total)
                    while near:
                        lane, near = lowest_bit(near), near & (near - 1)
                        if squares[lane] < limit:
                            _insert(squares[lane], start + lane, found, distances, nearest)
                            found = min(found + 1, k)
                            limit = distances[k - 1] if found == k else limit
            for place in range(found):
                votes[subset, labels[nearest[place]], query] += 1


@inlined
def _added(sums: Array, column: Array, value: Lanes, start: int) -> Lanes:
    difference = load(column, start) - value
    return fma(difference, difference, load(sums, start))


@inlined
def _limit(lows: Array, k: int) -> np.float32:
    """Just above the k-th least of the lanes' minima: k samples lie below, and seldom many more."""
    reach, low = np.float32(0), load(lows, 0)
    for lane in range(LANES):
        is_among = count_bits(bits(low < spread(lows, lane))) < k
        reach = max(reach, lows[lane] if is_among else np.float32(0))
    return np.float32(reach * (1 + 2e-7) + 1e-37 if k <= LANES else np.inf)


@inlined
def _insert(square: Lanes, sample: int, found: int, distances: Array, nearest: Array) -> None:
    place = min(found, len(nearest) - 1)
    while place > 0 and distances[place - 1] > square:
        distances[place], nearest[place] = distances[place - 1], nearest[place - 1]
        place -= 1
    distances[place], nearest[place] = square, sample
