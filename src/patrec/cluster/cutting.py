"""Choosing where to cut a tree of merges."""

import numpy as np

from patrec.arrays import FloatArray
from patrec.cluster.counting import count_clusters
from patrec.cluster.descent import batch
from patrec.cluster.knees import most_clusters
from patrec.cluster.tree import sizes_of
from patrec.kernels.partition import Rows

_CLEAR_DROP = 5, 2.2  # along one feature, where chance leaves wider gaps; among several


def fewest_rows(n_rows: int) -> float:
    """The rows of a smaller branch are strays."""
    return float(max(2, n_rows**0.5 / 2))


def natural_count(tree: FloatArray, rows: FloatArray, linkage: str, n_jobs: int | None) -> int:
    """The number of clusters, with any strays above the cut. One, if the data show no valleys.

    A tree's own J is too ragged to have clear knees, as no merge is ever undone. So the clusters
    are counted as by `CMeans`, and the cut leaves as many branches that are no strays.
    """
    most = min(most_clusters(len(rows)), 1 + int(np.count_nonzero(tree[:, 2])))
    smaller = sizes_of(tree)[tree[::-1, :2].astype(np.int64)].min(axis=1)
    fewest = fewest_rows(len(rows))
    counts = 2 + np.flatnonzero(smaller >= fewest)  # just below each merge of two large branches
    if not (allowed := int(np.count_nonzero(counts <= most))):
        return 1
    if linkage == "single":  # chains may have any shape, so J says little
        heights = np.r_[tree[len(rows) - counts, 2], 0]
        with np.errstate(divide="ignore"):
            drops = heights[:allowed] / heights[1 : allowed + 1].clip(np.median(tree[:, 2]))
        if drops.max() > _CLEAR_DROP[rows.shape[1] > 1]:
            return int(counts[drops.argmax()])
    every = Rows(rows, np.ones(len(rows)), n_jobs)
    found = count_clusters(every, None, np.random.default_rng(0), quickly=True)
    sizes = batch(every, found.centres, 1, 0).masses
    large = min(int(np.count_nonzero(sizes >= fewest)), allowed + 1)
    return min(max(len(sizes), int(np.r_[1, 1, counts][large])), most)
