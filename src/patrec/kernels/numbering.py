"""From merges of rows to SciPy's linkage matrix."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel


def linkage_matrix(pairs: IntArray, heights: FloatArray) -> FloatArray:
    """`pairs` has any row of either cluster, for each merge in turn.

    >>> linkage_matrix(np.array([[2, 0], [0, 1]]), np.array([1.0, 5.0]))
    array([[0., 2., 1., 2.],
           [1., 3., 5., 3.]])
    """
    tree = np.empty((len(pairs), 4))
    tree[:, 2] = heights
    _number(np.ascontiguousarray(pairs, np.int64), np.arange(2 * len(pairs) + 1), tree)
    return tree


@kernel
def _number(pairs: IntArray, parents: IntArray, tree: FloatArray) -> None:
    count = len(pairs) + 1
    for merge in range(len(pairs)):
        a, b = _top(parents, pairs[merge, 0]), _top(parents, pairs[merge, 1])
        parents[a] = parents[b] = count + merge
        tree[merge, 0], tree[merge, 1], tree[merge, 3] = min(a, b), max(a, b), 0
        for part in a, b:
            tree[merge, 3] += 1 if part < count else tree[part - count, 3]


@inlined
def _top(parents: IntArray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]  # halving the path keeps later walks short
        node = parents[node]
    return node
