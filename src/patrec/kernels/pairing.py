"""Ward linkage in rounds: all clusters that are each other's nearest merge at once.

Under Ward's distance, merging such a pair brings no cluster nearer to another. So a cluster's
partner holds until that is merged, and its distance remains a lower bound even then. Searching for
many clusters at a time is several times quicker than for one, and uses all cores.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.merging import Centres, merge_nearest
from patrec.kernels.outsiders import OutsiderIndex, shuffled

# Costs, as so many searches within a round.
_ROUND_COST = 150
_LONE_MERGE_COST = 20


def ward_merges(centres: Centres, n_jobs: int | None = 1) -> tuple[IntArray, FloatArray]:
    """For each merge in turn, a row of either cluster, and their squared distance.

    >>> ward_merges(Centres.of(np.array([[0.0], [2.0], [7.0]]), np.ones(3)))[1]
    array([ 4., 48.])
    """
    rows = shuffled(len(centres.rows))
    points, bounds, partners = centres.at(rows), np.zeros(len(rows)), np.full(len(rows), -1)
    made_at, merges, credit = np.zeros(len(rows)), [], np.inf
    # Where each merge waits for the last, as along a row of widening gaps, rounds do not pay.
    while (count := len(rows)) > 1 and credit > 0:
        # A cluster far from all others can wait: its partner would be taken anyway.
        limit = np.partition(bounds, count * 2 // 5)[count * 2 // 5]
        urgent = np.flatnonzero((partners < 0) & (bounds <= limit))
        bounds[urgent], partners[urgent] = OutsiderIndex(points).nearest_outsiders(
            urgent, np.arange(count), 0.5 / centres.sizes[rows], n_jobs
        )
        a, b = _mutual_pairs(bounds, partners)
        squares = _merge(centres, rows[a], rows[b])
        # Rounding must not put a merge before those that made its clusters.
        made_at[a] = np.maximum(squares, np.maximum(made_at[a], made_at[b]))
        merges.append((np.column_stack([rows[a], rows[b]]), made_at[a]))
        points[a] = centres.at(rows[a])

        kept = np.delete(np.arange(count), b)
        moved = np.full(count + 1, -1)
        moved[kept] = np.arange(len(kept))
        moved[a] = partners[a] = -1
        rows, points, bounds, made_at = rows[kept], points[kept], bounds[kept], made_at[kept]
        partners = moved[partners[kept]]
        credit = min(credit, 4 * count) + _LONE_MERGE_COST * len(a) - len(urgent) - _ROUND_COST

    pairs, squares = merge_nearest(centres, rows, "ward", n_jobs)
    born = np.zeros(len(centres.rows))
    born[rows] = made_at
    merges.append((pairs, np.maximum.accumulate(np.maximum(squares, born[pairs].max(axis=1)))))
    pairs, squares = map(np.concatenate, zip(*merges, strict=True))
    order = np.argsort(squares, kind="stable")
    return pairs[order], squares[order]


def _mutual_pairs(bounds: FloatArray, partners: IntArray) -> tuple[IntArray, IntArray]:
    """Clusters, and their partners that have none nearer. No cluster is in two pairs."""
    a = np.flatnonzero((partners >= 0) & (bounds[partners] >= bounds))
    claims = np.full(len(bounds), len(bounds))
    np.minimum.at(claims, np.concatenate([a, partners[a]]), np.concatenate([a, a]))
    a = a[(claims[a] == a) & (claims[partners[a]] == a)]
    return a, partners[a]


def _merge(centres: Centres, a: IntArray, b: IntArray) -> FloatArray:
    steps = centres.rows[b] - centres.rows[a] + (centres.offsets[b] - centres.offsets[a])
    shares = centres.sizes[b] / (centres.sizes[a] + centres.sizes[b])
    squares: FloatArray = 2 * centres.sizes[a] * shares * np.einsum("ij,ij->i", steps, steps)
    centres.offsets[a] += shares[:, None] * steps
    centres.sizes[a] += centres.sizes[b]
    return squares
