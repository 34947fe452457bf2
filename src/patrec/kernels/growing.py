"""Growing extremely randomised trees (Geurts, Ernst and Wehenkel).

A node draws a few features, cuts each at a random point of its range there, and keeps the cut that
lowers the Gini impurity most. With n_c rows of class c on a side of n rows, that is the cut with
the largest sum over both sides of Σ n_c² / n.

The rows start sorted by class and every split keeps their order. So a node's rows are a few runs,
one for each class still present, and a cut is scored by counting along each run: no histogram, no
branch, and nothing spent on the classes that have already gone another way.
"""

from typing import Any, NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.pool import parallel_map
from patrec.kernels.trees import Forest


class _Scratch(NamedTuple):
    rows: IntArray  # each node owns a stretch of them
    spare: IntArray
    values: FloatArray  # 2 × rows: of the feature on trial, and of the best so far
    features: IntArray
    run_ends: IntArray
    waiting: IntArray  # a stack of right children: first row, end, parent


def grow_forest(
    X: FloatArray,
    labels: IntArray,
    n_trees: int,
    n_tries: int,
    least_split: int,
    seed: int,
    n_jobs: int | None,
) -> tuple[Forest, FloatArray]:
    """The trees, and the impurity that each feature removed."""
    order = np.argsort(labels, kind="stable")
    columns = np.empty(X.shape[::-1], np.float32)
    columns[:] = X[order].T
    labels, (count, n_features) = labels[order].astype(np.int32), X.shape
    seeds = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)

    def grow(batch: IntArray) -> tuple[Forest, FloatArray]:
        room = count * len(batch)
        forest = Forest(
            np.empty(len(batch), np.int32),
            np.empty(2 * room, np.int32),
            np.zeros(2 * room, np.float32),
            np.empty(2 * room, np.int32),
            np.empty(room, np.int32),
            np.empty(room, np.float32),
        )
        scratch = _Scratch(
            np.empty(count, np.uint32),
            np.empty(count, np.uint32),
            np.empty((2, count), np.float32),
            np.arange(n_features),
            np.empty(labels[-1] + 1, np.int64),
            np.empty((count, 3), np.int64),
        )
        gains = np.zeros(n_features)
        nodes, entries = _grow(columns, labels, n_tries, least_split, batch, scratch, forest, gains)
        sizes = len(batch), nodes, nodes, nodes, entries, entries
        parts: list[Any] = [part[:size].copy() for part, size in zip(forest, sizes, strict=True)]
        return Forest(*parts), gains

    n_batches = min(n_trees, 2 + n_trees * count // 50_000)
    grown = parallel_map(grow, np.array_split(seeds, n_batches), n_jobs)
    return _joined([forest for forest, _ in grown]), np.sum([gains for _, gains in grown], axis=0)


def _joined(forests: list[Forest]) -> Forest:
    nodes = entries = 0
    for forest in forests:
        forest.roots[:] += nodes
        forest.right[:] += np.where(forest.feature < 0, np.int32(entries), np.int32(nodes))
        nodes, entries = nodes + len(forest.feature), entries + len(forest.leaf_classes)
    return Forest(*map(np.concatenate, zip(*forests, strict=True)))


@kernel
def _grow(
    columns: FloatArray,
    labels: IntArray,
    n_tries: int,
    least_split: int,
    seeds: IntArray,
    scratch: _Scratch,
    forest: Forest,
    gains: FloatArray,
) -> tuple[int, int]:
    rows, spare, values, features, run_ends, waiting = scratch
    node = entry = 0
    for tree in range(len(seeds)):
        forest.roots[tree] = node
        for row in range(len(rows)):
            rows[row] = row
        first, end, n_waiting = 0, len(rows), 0
        while True:
            n_runs, start, purity = 0, first, 0.0
            while start < end:
                stop = _run_end(labels, rows, start, end)
                run_ends[n_runs] = stop
                n_runs, purity, start = n_runs + 1, purity + (stop - start) ** 2, stop

            best, best_feature, best_cut, slot = -1.0, -1, np.float32(0), 0
            tries = n_tries if n_runs > 1 and end - first >= least_split else 0
            drawn = 0
            while tries and drawn < len(features):
                other = drawn + int(_uniform(seeds, tree) * (len(features) - drawn))
                feature, features[other] = features[other], features[drawn]
                features[drawn], drawn = feature, drawn + 1
                low, high = np.float32(np.inf), np.float32(-np.inf)
                for place in range(np.uint64(first), np.uint64(end)):
                    value = values[slot, place] = columns[feature, rows[place]]
                    low, high = min(low, value), max(high, value)
                if low == high:  # a constant feature does not use up a try
                    continue
                tries -= 1
                cut = np.float32(low + _uniform(seeds, tree) * (np.float64(high) - low))
                cut = low if cut >= high else cut
                score = _score(values, slot, cut, first, run_ends, n_runs)
                if score > best:
                    best, best_feature, best_cut, slot = score, feature, cut, 1 - slot

            if best_feature >= 0:
                gains[best_feature] += best - purity / (end - first)
                forest.feature[node], forest.threshold[node] = best_feature, best_cut
                middle, n_right = np.uint64(first), np.uint64(0)
                for place in range(np.uint64(first), np.uint64(end)):
                    rows[middle] = spare[n_right] = rows[place]  # one of the two is written over
                    goes_right = np.uint64(values[1 - slot, place] > best_cut)
                    middle, n_right = middle + np.uint64(1) - goes_right, n_right + goes_right
                for place in range(n_right):
                    rows[middle + np.uint64(place)] = spare[place]
                waiting[n_waiting, 0], waiting[n_waiting, 1] = middle, end
                waiting[n_waiting, 2] = node
                n_waiting, end, node = n_waiting + 1, int(np.int64(middle)), node + 1
                continue

            forest.feature[node], forest.right[node] = -n_runs, entry
            start = first
            for run in range(n_runs):
                forest.leaf_classes[entry] = labels[rows[start]]
                forest.leaf_shares[entry] = (run_ends[run] - start) / (end - first)
                entry, start = entry + 1, run_ends[run]
            node += 1
            if n_waiting == 0:
                break
            n_waiting -= 1
            first, end = waiting[n_waiting, 0], waiting[n_waiting, 1]
            forest.right[waiting[n_waiting, 2]] = node
    return node, entry


@inlined
def _run_end(labels: IntArray, rows: IntArray, start: int, end: int) -> int:
    """Where the class of rows[start] ends, by bisection."""
    label = labels[rows[start]]
    if labels[rows[end - 1]] == label:
        return end
    while end - start > 1:
        middle = (start + end) >> 1
        same = labels[rows[middle]] == label
        start, end = (middle, end) if same else (start, middle)
    return end


@inlined
def _score(
    values: FloatArray, slot: int, cut: np.float32, first: int, run_ends: IntArray, n_runs: int
) -> float:
    start, n_right, left_squares, right_squares = first, 0, 0, 0
    for run in range(n_runs):
        right = 0
        for place in range(np.uint64(start), np.uint64(run_ends[run])):
            right += values[slot, place] > cut
        left_squares += (run_ends[run] - start - right) ** 2
        right_squares += right**2
        start, n_right = run_ends[run], n_right + right
    return left_squares / (start - first - n_right) + right_squares / n_right


@inlined
def _uniform(states: IntArray, tree: int) -> float:
    """The next number in [0, 1) from the tree's own linear congruential generator."""
    states[tree] = states[tree] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(states[tree] >> np.uint64(32)) * 2.0**-32
