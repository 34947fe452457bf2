"""Single linkage of wide data by Borůvka's minimum spanning tree.

In each round every cluster takes its shortest edge to another. That measures more pairs than Prim's
way, but in tiles, which do not wait for memory once the data have outgrown the cache.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.outsiders import OutsiderIndex, shuffled


def spanning_edges(X: FloatArray, n_jobs: int | None = 1) -> tuple[IntArray, FloatArray]:
    """The tree's edges as pairs of rows, and their squared lengths; shortest first.

    >>> spanning_edges(np.array([[0.0], [9.0], [2.0]]))[1]
    array([ 4., 49.])
    """
    count, rows = len(X), shuffled(len(X))
    index, slacks = OutsiderIndex(X[rows]), np.full(count, 0.5)
    # A row's partner is the nearest in another cluster. Once they join, its distance is a bound.
    clusters, partners, bounds = np.arange(count), np.arange(count), np.zeros(count)
    edges, squares = np.empty((2, 0), np.int64), np.empty(0)
    while clusters.any():
        lost = clusters[partners] == clusters
        shortest = np.full(count, np.inf)
        np.minimum.at(shortest, clusters[~lost], bounds[~lost])
        active = clusters != np.bincount(clusters).argmax()  # the others' edges will reach it
        asked = np.flatnonzero(active & lost & (bounds < shortest[clusters]))
        bounds[asked], partners[asked] = index.nearest_outsiders(asked, clusters, slacks, n_jobs)

        ends = np.flatnonzero(active & (clusters[partners] != clusters))
        ends = ends[np.argsort(bounds[ends], kind="stable")]
        ends = ends[np.unique(clusters[ends], return_index=True)[1]]
        edges = np.hstack([edges, [ends, partners[ends]]])
        squares = np.append(squares, bounds[ends])
        clusters = connected_components(_graph(edges, count), directed=False)[1]

    # An edge may have been taken from both ends, and edges of equal length may close a ring.
    order = np.argsort(squares, kind="stable")
    kept = order[
        np.sort(minimum_spanning_tree(_graph(edges[:, order], count)).data).astype(int) - 1
    ]
    return rows[edges[:, kept].T], squares[kept]


def _graph(edges: IntArray, count: int) -> csr_array:
    """With weights 1, 2, 3 …"""
    ends = edges.astype(np.int32)  # older releases of SciPy's graph routines take no other
    return csr_array((np.arange(1.0, ends.shape[1] + 1), tuple(ends)), (count, count))
