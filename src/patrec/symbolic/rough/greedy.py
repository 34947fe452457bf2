"""One reduct of a table of any size, and the core.

The table is consistent: rows that agree in all columns have one label.
"""

from collections.abc import Iterator

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.kernels.discerning import split_entropies
from patrec.symbolic.rough.partitions import is_mixed, partition, refined


def greedy_reduct(
    columns: list[Array], labels: IntArray, costs: FloatArray | None, n_jobs: int | None
) -> list[int]:
    """Add the column that removes most entropy for its cost; then drop those no longer needed."""
    prices = np.ones(len(columns)) if costs is None else costs + 1e-9 * (costs.max() or 1)
    rows = np.argsort(labels, kind="stable")
    blocks: IntArray = np.zeros(len(rows), np.int64)
    left = [*range(len(columns))]
    chosen: list[int] = []
    while (mixed := is_mixed(blocks, labels[rows])).any():
        order = np.flatnonzero(mixed)[np.argsort(blocks[mixed], kind="stable")]
        rows, blocks = rows[order], blocks[order]
        trials = [np.zeros(len(labels), np.uint8), *(columns[each] for each in left)]
        entropies = split_entropies(trials, rows, blocks, labels[rows], n_jobs)
        gains = ((entropies[0] - entropies[1:]) / entropies[0]).round(10)
        chosen.append(left.pop(int(np.argmax((gains + 1e-11) / prices[left]))))
        blocks = refined(blocks, [columns[chosen[-1]][rows]])
    chosen.sort(key=lambda each: prices[each])  # so the dearest, or else the latest, go first
    nothing = np.zeros(len(labels), np.int64)
    return sorted(_needed(columns, labels, chosen, nothing, dropping=True))


def core(columns: list[Array], labels: IntArray, reduct: list[int]) -> list[int]:
    """The columns that the whole table cannot lose. They are in every reduct."""
    others = (column for place, column in enumerate(columns) if place not in reduct)
    return sorted(_needed(columns, labels, reduct, partition(others, len(labels)), dropping=False))


def _needed(
    columns: list[Array], labels: IntArray, places: list[int], kept: IntArray, dropping: bool
) -> Iterator[int]:
    """From the last to the first, those that the others and the partition `kept` cannot replace."""
    earlier = [np.zeros(len(labels), np.int32)]
    for place in places[:-1]:
        earlier.append(refined(earlier[-1], [columns[place]]).astype(np.int32))
    for place in reversed(places):
        is_needed = is_mixed(refined(kept, [earlier.pop()]), labels).any()
        if is_needed:
            yield place
        if is_needed or not dropping:
            kept = refined(kept, [columns[place]])
