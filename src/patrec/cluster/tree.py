"""Reading a tree of merges, held in SciPy's linkage format.

Row i of a tree is (a, b, height, size): clusters a and b merge into cluster n + i.
"""

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray


def nodes_at(tree: FloatArray, n_clusters: int) -> IntArray:
    """The cluster that holds each row when `n_clusters` are left, by its number in the tree."""
    n_rows = len(tree) + 1
    tops = _parents(tree, n_rows - n_clusters)
    for _ in range(n_rows.bit_length()):  # each pass doubles the steps taken upward
        tops = tops[tops]
    return tops[:n_rows]


def labels_at(tree: FloatArray, n_clusters: int) -> IntArray:
    """Each row's cluster when `n_clusters` are left, numbered in order of appearance.

    >>> labels_at(np.array([[0, 2, 1.0, 2], [1, 3, 5.0, 3]]), 2)
    array([0, 1, 0])
    """
    return np.asarray(pd.factorize(nodes_at(tree, n_clusters))[0])


def count_at(tree: FloatArray, height: float) -> int:
    """How many clusters are left before the first merge at or above `height`."""
    return len(tree) + 1 - int(np.searchsorted(np.maximum.accumulate(tree[:, 2]), height))


def depths_at(tree: FloatArray, n_clusters: int) -> IntArray:
    """How many merges each row has been in when `n_clusters` are left."""
    n_rows = len(tree) + 1
    tops = _parents(tree, n_rows - n_clusters)
    depths = (tops != np.arange(len(tops))).astype(np.int64)
    for _ in range(n_rows.bit_length()):
        depths, tops = depths + depths[tops], tops[tops]
    return np.asarray(depths[:n_rows])


def sizes_of(tree: FloatArray) -> FloatArray:
    """The number of rows in each cluster of the tree, single rows first."""
    return np.concatenate([np.ones(len(tree) + 1), tree[:, 3]])


def _parents(tree: FloatArray, merges: int) -> IntArray:
    n_rows = len(tree) + 1
    parents = np.arange(n_rows + merges)
    parents[tree[:merges, :2].astype(np.int64)] = n_rows + np.arange(merges)[:, None]
    return parents
