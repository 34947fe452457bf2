"""Filling gaps from the rows that agree best on everything else."""

from dataclasses import dataclass

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.pool import blocks, parallel_map

N_DONORS = 8
COARSE_STEPS = 16  # in a standard unit, where donors are to take a byte a number


@dataclass(frozen=True)
class GapFilling:
    """Fills each NaN of standardised data with the mean of the nearest donor rows.

    A column's mean would put the row where no real sample lies, and it would be taken for unknown.

    >>> line = np.linspace(-1, 1, 201)[:, None] * [1, -1]
    >>> GapFilling(line).transform(np.array([[0.505, np.nan]])).round(3)
    array([[ 0.505, -0.505]])
    """

    donors: FloatArray  # may have gaps too

    def transform(
        self, X: FloatArray, rank: int | None = None, n_jobs: int | None = 1
    ) -> FloatArray:
        """With `rank`, below `N_DONORS`, from that one donor: a draw of what the row might be."""
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(rows):
            return X
        filled, count = X.copy(), min(N_DONORS, len(self.donors))
        values, given = np.nan_to_num(self.donors), ~np.isnan(self.donors)
        # A donor's own gap stands at the mean, with the column's variance of 1 as its doubt.
        terms = np.hstack([values**2 + ~given, -2 * values]).T

        def fill(block: slice) -> None:
            part = X[rows[block]]
            gaps = np.isnan(part)
            distances = np.hstack([~gaps, np.nan_to_num(part)]) @ terms
            nearest = _nearest(distances, count)
            if rank is not None:
                nearest = nearest[:, [rank % count]]
            means = values[nearest].sum(axis=1) / given[nearest].sum(axis=1).clip(1)
            filled[rows[block]] = np.where(gaps, means, part)

        parallel_map(fill, blocks(len(rows), 256), n_jobs)
        return filled


def _nearest(distances: FloatArray, count: int) -> IntArray:
    """In the donors' order. The earlier wins a tie, on every CPU and in the exports.

    >>> _nearest(np.array([[3.0, 1, 1, 0, 1]]), 3)
    array([[1, 2, 3]])
    """
    last = np.partition(distances, count - 1, axis=1)[:, [count - 1]]
    nearer = distances < last
    tied = ~(nearer | (distances > last))
    tied &= tied.cumsum(axis=1, dtype=np.int32) <= count - nearer.sum(axis=1, keepdims=True)
    return np.asarray(np.flatnonzero(nearer | tied).reshape(-1, count) % distances.shape[1])
