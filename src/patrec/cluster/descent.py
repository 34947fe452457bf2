"""The two ways in which C-means lowers J: all rows at once, or one by one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, TypeAlias

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.partition import Partition, Rows
from patrec.kernels.pool import blocks, checkpoint
from patrec.kernels.regrouping import transfer_rows

History: TypeAlias = list[dict[str, Any]]

_POLISHES, _RECOUNTS = 20, 4
_TRANSFER_WORK = 2e8  # multiplications between two looks at Ctrl-C


@dataclass(frozen=True)
class Solution:
    """Centres, with each row given to the nearest."""

    centres: FloatArray
    labels: IntArray
    squares: FloatArray  # each row's squared distance to its centre
    masses: FloatArray  # each cluster's weight
    inertia: float
    steps: int
    converged: bool

    def as_step(self, name: str) -> dict[str, Any]:
        return _step(name, self.centres, self.labels, self.inertia)


def batch(
    rows: Rows, centres: FloatArray, max_iter: int, tolerance: float, history: History | None = None
) -> Solution:
    """Give each row to its nearest centre, move each centre to its rows' mean, and repeat.

    It stops when no row moves, or the centres' squared moves add up to at most `tolerance`.
    """
    return _descend(Partition(rows, centres), max_iter, tolerance, history)


def _descend(
    partition: Partition, max_iter: int, tolerance: float, history: History | None = None
) -> Solution:
    moved, steps = partition.assign(), 0
    for _ in range(_RECOUNTS):
        converged = False
        while steps < max_iter and not converged:
            steps += 1
            shift = partition.place(_means(partition))
            if history is not None:
                history.append(_batch_step(partition, moved))
            settled, moved = not moved, partition.assign()
            converged = settled and not moved
            converged |= shift <= tolerance and bool(partition.counts.all())
        solution = _solution(partition, steps, bool(converged or not moved))
        if moved or steps == max_iter:
            break
        # The running sums lose their digits when a wild row passes through a cluster.
        if is_exact(_means(partition), partition.centres, solution.masses, solution.inertia):
            break
    return solution


def is_exact(means: FloatArray, centres: FloatArray, masses: FloatArray, inertia: float) -> bool:
    """Whether J would be the same, to rounding, with the centres at the means."""
    return _weighted_sum(masses, np.square(means - centres).sum(axis=1)) <= 1e-14 * inertia


def new_seeds(labels: IntArray, counts: IntArray) -> IntArray:
    """The first of the rows with these labels that are not alone, one for each empty cluster."""
    wanted, counts, taken = np.count_nonzero(counts == 0), counts.copy(), list[int]()
    for place, label in enumerate(labels):
        if len(taken) < wanted and counts[label] > 1:
            counts[label] -= 1
            taken.append(place)
    return np.array(taken, int)


def _means(partition: Partition) -> FloatArray:
    """An empty cluster takes the row that is farthest from its centre, and is not alone there."""
    if (means := partition.means()) is None:
        squares, counts = partition.measure(), partition.counts
        last = len(squares) - min(len(squares), len(counts))  # others may be alone
        farthest = np.argpartition(squares, last)[last:]
        farthest = farthest[np.argsort(-squares[farthest], kind="stable")]
        taken = farthest[new_seeds(partition.labels[farthest], counts)]
        partition.reseed(taken, np.flatnonzero(counts == 0))
        means = partition.means()
    assert means is not None
    return means


def _solution(partition: Partition, steps: int, converged: bool) -> Solution:
    squares = partition.measure()
    inertia = _weighted_sum(partition.rows.weights, squares)
    return Solution(
        partition.centres, partition.labels, squares, partition.masses, inertia, steps, converged
    )


def transfer(
    rows: Rows, centres: FloatArray, max_iter: int, tolerance: float, history: History | None = None
) -> Solution:
    """From the partition that the centres make, pass over the rows and move each if J falls."""
    partition = Partition(rows, centres)
    moved = partition.assign()
    partition.place(_means(partition))
    if history is not None:
        history.append(_batch_step(partition, moved))
    X, means = rows.X - rows.origin, partition.centres - rows.origin
    labels, masses = partition.labels.copy(), partition.masses
    steps, converged, sweeps = 0, False, _sweeps(X, rows.weights.copy(), labels, means, masses)
    while steps < max_iter and not converged:
        steps += 1
        before = means.copy()
        moved = next(sweeps)
        if history is not None:
            inertia = _weighted_sum(rows.weights, np.square(X - means[labels]).sum(axis=1))
            history.append(_step("transfer", means + rows.origin, labels, inertia, moved=moved))
        converged = not moved or np.square(means - before).sum() <= tolerance
    partition.place(means + rows.origin)
    if converged and not moved:
        # No batch step moves a row now, unless rounding or copies of a row misled the transfers.
        return replace(_descend(partition, max_iter, 0), steps=steps)
    partition.assign()
    return _solution(partition, steps, bool(converged))


def polish(rows: Rows, centres: FloatArray, max_iter: int, tolerance: float) -> Solution:
    """Batch steps, and then transfers of the rows near a boundary, while either lowers J.

    Batch steps stop early in many dimensions and in small clusters, where a row holds its own
    centre near itself. Transfers allow for that.
    """
    partition = Partition(rows, centres)
    solution = _descend(partition, max_iter, tolerance)
    for _ in range(_POLISHES):
        if not solution.converged:
            break
        # To move, a row's gap must be under (√(n_j/(n_j − w) · (n_k + w)/n_k) − 1)·‖x − m_j‖.
        masses, weights = solution.masses, rows.weights
        own = masses[solution.labels]
        least = max(masses.min(), masses.mean() / 8)  # or one stray row would make all count
        with np.errstate(divide="ignore", invalid="ignore"):
            factors = np.sqrt(own / (own - weights) * (1 + weights / least)) - 1
            near = np.flatnonzero(partition.gaps() < factors * np.sqrt(solution.squares))
        before = _means(partition) - rows.origin
        means, masses = before.copy(), partition.masses
        movable = rows.X[near] - rows.origin, weights[near], solution.labels[near]
        for moved in islice(_sweeps(*movable, means, masses), max_iter):
            if not moved:
                break
        if np.square(means - before).sum() <= tolerance:
            break
        partition.place(means + rows.origin)
        last, solution = solution.inertia, _descend(partition, max_iter, tolerance)
        if solution.inertia >= last:
            break
    return solution


def _sweeps(
    X: FloatArray, weights: FloatArray, labels: IntArray, means: FloatArray, masses: FloatArray
) -> Iterator[int]:
    """Pass over the rows again and again, changing the last three. Yields how many moved."""
    live_until = np.full(len(means), len(X))
    for start in count(0, len(X)):
        moved = 0
        for block in blocks(len(X), int(_TRANSFER_WORK / (means.size + 8 * len(means))) + 1):
            checkpoint()
            rows = X[block], weights[block], labels[block]
            moved += transfer_rows(*rows, means, masses, live_until, start + block.start, len(X))
        yield moved


def _weighted_sum(weights: FloatArray, values: FloatArray) -> float:
    return float(np.einsum("i,i", weights, values))  # a BLAS sum would depend on its threads


def _batch_step(partition: Partition, moved: int) -> dict[str, Any]:
    rows = partition.rows
    squares = np.square(rows.X - partition.centres[partition.labels]).sum(axis=1)
    inertia = _weighted_sum(rows.weights, squares)
    return _step("batch", partition.centres, partition.labels, inertia, moved=moved)


def _step(
    name: str, centres: FloatArray, labels: IntArray, inertia: float, **more: int
) -> dict[str, Any]:
    return {
        "kind": name,
        "centers": centres.copy(),
        "labels": labels.astype(np.int32),
        "sizes": np.bincount(labels, minlength=len(centres)),
        "inertia": inertia,
        **more,
    }
