"""Recordings as kernels take them: all steps in one array, and the offsets between recordings."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.pool import parallel_map
from patrec.kernels.tiles import read_only


def over_recordings(
    task: Callable[[slice, FloatArray, IntArray, int], None],
    values: FloatArray,
    lengths: IntArray,
    block_steps: int,
    n_jobs: int | None,
    least_steps: int = 1,
) -> None:
    """Call `task(rows, values, offsets, longest)` for blocks of about `block_steps` steps.

    Recording i of a block is `values[offsets[i]:offsets[i + 1]]`. In sizing the blocks, a short
    recording counts as `least_steps`.
    """
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    if values.ndim != 2 or offsets[-1] != len(values) or (lengths < 1).any():
        raise ValueError("The lengths of the recordings do not add up to their steps.")
    values = read_only(values)
    block_of = np.cumsum(np.maximum(lengths, least_steps)) // max(block_steps, 1)
    cuts = [*np.flatnonzero(np.diff(block_of, prepend=-1)), len(lengths)]

    def run(rows: slice) -> None:
        task(rows, values, offsets[rows.start : rows.stop + 1], int(lengths[rows].max()))

    parallel_map(run, [slice(*ends) for ends in pairwise(cuts)], n_jobs)
