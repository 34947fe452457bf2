"""How much of the class is still open once another attribute splits the blocks of a partition."""

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.pool import parallel_map


def split_entropies(
    columns: list[Array], rows: IntArray, blocks: IntArray, labels: IntArray, n_jobs: int | None
) -> FloatArray:
    """n · H(class | block, value) in nats, for each column of codes 0, 1, 2 …

    `blocks` and `labels` are those of the `rows`, which are sorted by block and then by label.
    """
    new_block = np.diff(blocks, append=-1) != 0
    block_ends = 1 + np.flatnonzero(new_block)
    label_ends = 1 + np.flatnonzero(new_block | (np.diff(labels, append=-1) != 0))
    counts = np.arange(np.diff(block_ends, prepend=0).max() + 1)
    steps = np.diff(counts * np.log(counts.clip(1)))

    def entropy(column: Array) -> float:
        codes = column[rows].astype(np.int32)
        tally = np.zeros(codes.max() + 1, np.int64)
        return _sum(codes, block_ends, steps, tally) - _sum(codes, label_ends, steps, tally)

    return np.array(parallel_map(entropy, columns, n_jobs if len(rows) > 10_000 else 1))


@kernel
def _sum(codes: Array, ends: Array, steps: Array, tally: Array) -> float:
    """Σ n·ln n over the runs and the codes in each. `steps[n]` is its rise from n to n + 1."""
    total, start = 0.0, 0
    for end in ends:
        total += _run(codes[start:end], steps, tally)
        start = end
    return total


@inlined
def _run(codes: Array, steps: Array, tally: Array) -> float:
    total = 0.0
    for code in codes:
        total += steps[tally[code]]
        tally[code] += 1
    for code in codes:
        tally[code] = 0
    return total
