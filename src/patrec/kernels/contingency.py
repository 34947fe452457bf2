"""Pearson's χ² between the class and the cells that one, two or three binned columns make."""

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import blocks, parallel_map


def excess_chi_squares(
    bins: Array, n_bins: int, labels: IntArray, tuples: IntArray, n_jobs: int | None
) -> FloatArray:
    """χ² less its degrees of freedom, for each row of `tuples`. `bins` is uint8, columns × rows.

    It is near 0 if the class does not depend on those columns.
    """
    sizes = np.bincount(labels)
    ordered = np.ascontiguousarray(bins[:, np.argsort(labels, kind="stable")])
    ends, results = np.cumsum(sizes[sizes > 0]), np.empty(len(tuples))
    tuples = np.ascontiguousarray(tuples, np.int64)

    def count(block: slice) -> None:
        scratch = np.empty(len(labels), np.uint8), np.zeros((3, n_bins ** tuples.shape[1]))
        _chi_squares(ordered, n_bins, ends, tuples[block], *scratch, results[block])

    parallel_map(count, blocks(len(tuples), 1 + 2**24 // len(labels)), n_jobs)
    return results


@kernel
def _chi_squares(
    bins: Array, n_bins: int, ends: Array, tuples: Array, cells: Array, sums: Array, results: Array
) -> None:
    counts, totals, squares = sums[0], sums[1], sums[2]
    for at in range(len(tuples)):
        for row in range(len(cells)):
            cells[row] = 0
        for column in tuples[at]:
            for row in range(len(cells)):
                cells[row] = cells[row] * n_bins + bins[column, row]
        start = 0
        for end in ends:
            if len(counts) <= 16:  # a pass for each cell is vectorised, and counting by index not
                for cell in range(len(counts)):
                    found, members = np.int32(0), cells[start:end]
                    for row in range(len(members)):
                        found = np.int32(found + np.int32(members[row] == np.uint8(cell)))
                    counts[cell] = found
            else:
                for cell in cells[start:end]:
                    counts[cell] += 1
            for cell in range(len(counts)):
                totals[cell] += counts[cell]
                squares[cell] += counts[cell] ** 2 / (end - start)
                counts[cell] = 0
            start = end
        purity, used = 0.0, 0
        for cell in range(len(counts)):
            if totals[cell]:
                purity, used = purity + squares[cell] / totals[cell], used + 1
            totals[cell] = squares[cell] = 0
        results[at] = len(cells) * (purity - 1) - (used - 1) * (len(ends) - 1)
