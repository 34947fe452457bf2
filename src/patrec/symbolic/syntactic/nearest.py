"""The vote of the nearest samples, where distances come as a table."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.stats.validation import require, require_count


def least(distances: FloatArray, k: int) -> tuple[FloatArray, IntArray]:
    """Each row's k least and their columns, least first. Of equal ones the earlier is taken.

    >>> least(np.array([[3.0, 1, 2, 1]]), 3)
    (array([[1., 1., 2.]]), array([[1, 3, 2]]))
    """
    k = min(k, distances.shape[1])
    rows, columns = np.nonzero(distances <= np.partition(distances, k - 1)[:, k - 1 : k])
    order = np.lexsort((distances[rows, columns], rows))
    firsts = np.searchsorted(rows, np.arange(len(distances)))
    found = columns[order[firsts[:, None] + np.arange(k)]]
    return np.take_along_axis(distances, found, 1), found


def require_voting(n_neighbors: Any, weights: Any) -> None:
    require_count("n_neighbors", n_neighbors)
    require(weights in ("uniform", "distance"), 'weights must be "uniform" or "distance".')
