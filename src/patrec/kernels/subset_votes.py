"""The votes of the k nearest neighbours in many subsets of columns.

A squared distance is a sum over the columns, so each step of a `Plan` adds one term to sums that
are there already. A sum can only grow: samples that are too far in the columns so far are skipped,
a stretch at a time.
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
    largest,
    load,
    lowest_bit,
    minimum,
    padded,
    spread,
    store,
)

_STRETCH = 4 * LANES  # samples, which are looked at only if one of them may be near
_MANY = 1500  # samples, or queries × subsets, from which it pays to sort


def subset_votes(
    plan: Plan, training: Array, labels: IntArray, n_classes: int, queries: Array, k: int
) -> Array:
    """Counts: subsets × classes × queries. Both tables are float32, with a row for each column.

    Of equally distant samples the earlier one votes.
    """
    if plan.height > 1 or len(labels) < _MANY:
        return _votes(plan, training, labels, n_classes, queries, k)
    # In a lone column nothing can be skipped, but a reading that recurs is asked about once.
    votes = np.empty((plan.n_subsets, n_classes, queries.shape[1]), np.float32)
    alone = Plan.of([[0]], [[0]])
    for subset, column in zip(plan.steps[:, 2], plan.columns[plan.steps[:, 1]], strict=True):
        values, places = np.unique(queries[column], return_inverse=True)
        found = _votes(alone, training[column, None], labels, n_classes, values[None], k)
        votes[subset] = found[0][:, places]
    return votes


def _votes(
    plan: Plan, training: Array, labels: IntArray, n_classes: int, queries: Array, k: int
) -> Array:
    count, training = len(labels), training[plan.columns]
    stretches = -(-count // _STRETCH)
    order: IntArray = np.arange(count)
    shared = plan.steps[: np.argmax(plan.steps[:, 2] >= 0), 1]
    if len(shared) and min(count, queries.shape[1] * plan.n_subsets) >= _MANY:
        order = _gathered(training[shared], order)
    references = aligned((len(training), stretches * _STRETCH))
    references[:, :count], references[:, count:] = training[:, order], 0
    ranks = aligned((stretches * _STRETCH,))
    ranks[:count], ranks[count:] = order, np.inf
    earliest = ranks.reshape(stretches, -1, LANES).min(axis=1)
    sums = aligned((plan.height + 1, stretches * _STRETCH))
    sums[0, :count], sums[0, count:] = 0, np.inf
    floors = np.full((plan.height + 1, padded(stretches)), np.inf, np.float32)
    floors[0, :stretches] = 0
    votes = np.zeros((plan.n_subsets, n_classes, queries.shape[1]), np.float32)
    places = np.zeros(plan.height + 1, np.int64), np.empty(stretches, np.int64)
    scratch = aligned((stretches, LANES)), aligned((LANES,)), np.empty((2, k), np.float32)
    queries = np.ascontiguousarray(queries[plan.columns].T)
    samples = references, ranks, earliest, labels
    _vote(plan.steps, *samples, queries, sums, floors, *places, *scratch, votes)
    return votes


def _gathered(columns: Array, samples: IntArray) -> IntArray:
    """In the order of a k-d tree whose leaves are stretches."""
    if len(samples) <= _STRETCH:
        return np.sort(samples)
    widest = columns[:, samples[:: 1 + len(samples) // 64]].var(axis=1, dtype=float).argmax()
    half = -(-len(samples) // (2 * _STRETCH)) * _STRETCH
    samples = samples[columns[widest, samples].argpartition(half)]
    return np.concatenate([_gathered(columns, each) for each in (samples[:half], samples[half:])])


@kernel
def _vote(
    steps: Array,
    references: Array,
    ranks: Array,  # each reference's place among the training rows
    earliest: Array,  # the least of them in each stretch and lane
    labels: Array,
    queries: Array,
    sums: Array,
    floors: Array,  # the least sum in each stretch
    homes: Array,  # the stretch with the least floor
    visited: Array,
    lows: Array,
    squares: Array,
    nearest: Array,  # distances, and ranks
    votes: Array,
) -> None:
    k = nearest.shape[1]
    for query in range(len(queries)):
        for step in range(len(steps)):
            depth, column, subset = steps[step, 0], steps[step, 1], steps[step, 2]
            value, before, new = spread(queries, (query, column)), sums[depth], references[column]
            if subset < 0:
                homes[depth + 1] = _push(before, new, value, sums[depth + 1], floors[depth + 1])
                continue
            store(squares, 0, _least(before, new, value, homes[depth]))
            limit, lowest, count = _limit(squares, k), full(np.inf), 0
            for first in range(0, floors.shape[1], LANES):
                near = bits(load(floors, (depth, first)) < limit)
                while near:
                    visited[count], near = first + lowest_bit(near), near & (near - 1)
                    low = _least(before, new, value, visited[count])
                    store(lows, (count, 0), low)
                    lowest, count = minimum(low, lowest), count + 1
            store(squares, 0, lowest)
            limit, last, found = _limit(squares, k), np.float32(0), 0
            for visit in range(count):
                stretch = visited[visit]
                if not _ahead(load(lows, (visit, 0)), load(earliest, (stretch, 0)), limit, last):
                    continue
                for start in range(stretch * _STRETCH, (stretch + 1) * _STRETCH, LANES):
                    total = _added(before, new, value, start)
                    near = _ahead(total, load(ranks, start), limit, last)
                    store(squares, 0, total)
                    while near:
                        lane, near = lowest_bit(near), near & (near - 1)
                        _insert(squares[lane], ranks[start + lane], found, nearest)
                        found = min(found + 1, k)
                        if found == k:
                            limit, last = nearest[0, k - 1], nearest[1, k - 1]
                            near &= _ahead(total, load(ranks, start), limit, last)
            for place in range(found):
                votes[subset, labels[int(nearest[1, place])], query] += 1


@inlined
def _added(sums: Array, column: Array, value: Lanes, start: int) -> Lanes:
    difference = load(column, start) - value
    return fma(difference, difference, load(sums, start))


@inlined
def _push(before: Array, column: Array, value: Lanes, sums: Array, floors: Array) -> int:
    """Fill the new `sums` and `floors`, and give the stretch that comes nearest."""
    home, least = 0, np.float32(np.inf)
    for stretch in range(len(sums) // _STRETCH):
        low = full(np.inf)
        for part in range(0, _STRETCH, LANES):
            total = _added(before, column, value, stretch * _STRETCH + part)
            store(sums, stretch * _STRETCH + part, total)
            low = minimum(total, low)
        floors[stretch] = floor = -largest(0 - low)
        home, least = stretch if floor < least else home, min(floor, least)
    return home


@inlined
def _least(sums: Array, column: Array, value: Lanes, stretch: int) -> Lanes:
    low = full(np.inf)
    for part in range(0, _STRETCH, LANES):
        low = minimum(_added(sums, column, value, stretch * _STRETCH + part), low)
    return low


@inlined
def _ahead(squares: Lanes, ranks: Lanes, limit: np.float32, last: np.float32) -> int:
    """The lanes, as bits, that are nearer than the `limit`, or as near and before the `last`."""
    return int(bits(squares < limit) | (bits(ranks < last) & ~bits(squares > limit)))


@inlined
def _limit(lows: Array, k: int) -> np.float32:
    """Just above the k-th least of the lanes' minima: k samples lie below, and seldom many more."""
    reach, low = np.float32(0), load(lows, 0)
    for lane in range(LANES):
        is_among = count_bits(bits(low < spread(lows, lane))) < k
        reach = max(reach, lows[lane] if is_among else np.float32(0))
    return np.float32(reach * (1 + 2e-7) + 1e-37 if k <= LANES else np.inf)


@inlined
def _insert(square: Lanes, rank: Lanes, found: int, nearest: Array) -> None:
    place = min(found, nearest.shape[1] - 1)
    while place > 0 and (nearest[0, place - 1], nearest[1, place - 1]) > (square, rank):
        nearest[0, place], nearest[1, place] = nearest[0, place - 1], nearest[1, place - 1]
        place -= 1
    nearest[0, place], nearest[1, place] = square, rank
