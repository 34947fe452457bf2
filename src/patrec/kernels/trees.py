"""Sending rows down a forest of decision trees.

All trees share flat arrays. A node's left child is the next node, so it records only the right one.
A leaf has a negative `feature`: minus the number of classes that it holds, which are listed from
`right` on in `leaf_classes` and `leaf_shares`.

Following one row down a tree is a chain of loads that each wait for the last, with a branch that
cannot be predicted. So a block of rows descends together, a level at a time and without branches,
and the CPU overlaps their loads.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import blocks, parallel_map, thread_count

_LEAST_BLOCK_ROWS, _BLOCK_CELLS = 1024, 2**17


class Forest(NamedTuple):
    roots: IntArray  # int32, as are the other integers
    feature: IntArray
    threshold: FloatArray  # float32; a row goes right if its feature is greater
    right: IntArray
    leaf_classes: IntArray
    leaf_shares: FloatArray  # float32

    def is_sound(self, n_features: int, n_classes: int) -> bool:
        """Whether every descent ends, inside the arrays. The kernel itself checks no bounds."""
        nodes, leaf = np.arange(len(self.feature)), self.feature < 0
        right, first_entry = self.right[~leaf], self.right[leaf].astype(np.int64)
        return bool(
            len(self.threshold) == len(nodes)
            and len(self.leaf_shares) == len(self.leaf_classes)
            and np.all((self.roots >= 0) & (self.roots < len(nodes)))
            and np.all(self.feature < n_features)
            and np.all((right > nodes[~leaf]) & (right < len(nodes)))
            and np.all(first_entry >= 0)
            and np.all(first_entry - self.feature[leaf] <= len(self.leaf_classes))
            and np.all((self.leaf_classes >= 0) & (self.leaf_classes < n_classes))
        )


def class_shares(forest: Forest, X: FloatArray, n_classes: int, n_jobs: int | None) -> FloatArray:
    """The mean over the trees of the class shares in each row's leaf."""
    shares = np.zeros((len(X), n_classes))

    def descend(block: slice) -> None:
        rows = np.array(X[block], np.float32, order="C")
        node_of, moving = np.empty((2, len(rows)), np.uint32)
        _descend(forest, rows, node_of, moving, shares[block])

    # Each block draws the whole forest through the cache, so it is as long as stays there itself.
    size = min(-(-len(X) // thread_count(n_jobs)), _BLOCK_CELLS // (X.shape[1] + 2 * n_classes))
    parallel_map(descend, blocks(len(X), max(size, _LEAST_BLOCK_ROWS)), n_jobs)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


@kernel
def _descend(
    forest: Forest, X: FloatArray, node_of: IntArray, moving: IntArray, shares: FloatArray
) -> None:
    for tree in range(len(forest.roots)):
        root = forest.roots[tree]
        for row in range(len(X)):
            node_of[row], moving[row] = root, row
        n_moving = len(X) if forest.feature[root] >= 0 else 0
        while n_moving:
            still_moving = 0
            for place in range(n_moving):
                row = moving[place]
                node = node_of[row]
                goes_right = X[row, np.uint32(forest.feature[node])] > forest.threshold[node]
                child = np.uint32(node + 1 + goes_right * (forest.right[node] - node - 1))
                node_of[row] = child
                moving[np.uint32(still_moving)] = row  # written over if this row has arrived
                still_moving += forest.feature[child] >= 0
            n_moving = still_moving
        for row in range(len(X)):
            leaf = node_of[row]
            for entry in range(forest.right[leaf], forest.right[leaf] - forest.feature[leaf]):
                shares[row, forest.leaf_classes[entry]] += forest.leaf_shares[entry]
