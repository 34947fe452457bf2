"""The distance from a point to the affine hull of its nearest neighbours in one class.

With the k neighbours' mean m and their offsets V (k × features), the squared distance is::

    min over a of  ‖x − m − Vᵀa‖² + λ‖a‖²  =  ‖r‖² − bᵀ(VVᵀ + λI)⁻¹b,   r = x − m,  b = Vr

The ridge λ keeps the hull from reaching far beyond the neighbours that span it. With the Cholesky
factor L of the k × k matrix, the last term is ‖L⁻¹b‖². A system this small cannot fill a vector,
so each lane works on a query of its own.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.tiles import read_only
from patrec.kernels.vector import LANES, aligned, fma, full, load, maximum, store, widen


def hull_distances(
    queries: FloatArray, references: FloatArray, neighbours: IntArray, ridges: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Squared distances (queries × ridges), and the neighbours' mean squared distance from m.

    λ is the ridge times that spread, so a ridge has no unit.
    """
    count, k = neighbours.shape
    results = np.empty((len(ridges) + 1, count + LANES))
    products, factor = aligned((2, k + 1, k + 1, LANES), np.float64)
    _hull_distances(
        read_only(queries),
        read_only(references),
        np.ascontiguousarray(neighbours),
        read_only(ridges),
        aligned((k + 1, queries.shape[1], LANES), np.float64),
        products,
        factor,
        results,
    )
    return results[:-1, :count].T, results[-1, :count]


@kernel
def _hull_distances(
    queries: FloatArray,
    references: FloatArray,
    neighbours: IntArray,
    ridges: FloatArray,
    offsets: FloatArray,
    products: FloatArray,
    factor: FloatArray,
    results: FloatArray,
) -> None:
    (count, k), n_features = neighbours.shape, queries.shape[1]
    zero = widen(full(0.0))
    for first in range(0, count, LANES):
        # Rows 0…k−1 of `offsets` are V, and row k is r.
        for lane in range(LANES):
            query = min(first + lane, count - 1)
            for i in range(k):
                row = np.uint64(neighbours[query, i])
                for feature in range(n_features):
                    offsets[i, feature, lane] = references[row, feature]
            for feature in range(n_features):
                offsets[k, feature, lane] = queries[np.uint64(query), feature]
        for feature in range(n_features):
            anchor, total = load(offsets, (0, feature, 0)), zero
            for i in range(k):
                total = total + (load(offsets, (i, feature, 0)) - anchor)
            mean = anchor + total / k  # exactly the neighbours' value, if they all agree
            for i in range(k + 1):
                store(offsets, (i, feature, 0), load(offsets, (i, feature, 0)) - mean)

        spread = zero
        for i in range(k + 1):
            for j in range(i + 1):
                total = zero
                for feature in range(n_features):
                    total = fma(
                        load(offsets, (i, feature, 0)), load(offsets, (j, feature, 0)), total
                    )
                store(products, (i, j, 0), total)
            if i < k:
                spread = spread + load(products, (i, i, 0)) / k
        store(results, (len(ridges), first), spread)

        # Eliminate column by column (Cholesky without its square roots). The matrix has b as its
        # last row and ‖r‖² in its corner, and what is left of that corner is the distance.
        for setting in range(len(ridges)):
            for i in range(k + 1):
                for j in range(i + 1):
                    store(factor, (i, j, 0), load(products, (i, j, 0)))
            for j in range(k):
                pivot = fma(spread, ridges[setting], load(factor, (j, j, 0)))
                inverse = 1.0 / maximum(pivot, 1e-300)
                for i in range(j + 1, k + 1):
                    ratio = zero - load(factor, (i, j, 0)) * inverse
                    for column in range(j + 1, i + 1):
                        left = fma(
                            ratio, load(factor, (column, j, 0)), load(factor, (i, column, 0))
                        )
                        store(factor, (i, column, 0), left)
            store(results, (setting, first), load(factor, (k, k, 0)))
