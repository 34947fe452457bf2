"""Taking a sample of the rows that spares the rare classes."""

from itertools import pairwise

import numpy as np

from patrec.arrays import IntArray


def rows_by_class(labels: IntArray, n_classes: int) -> list[IntArray]:
    """The rows of each class, for labels 0 … n_classes − 1.

    >>> rows_by_class(np.array([1, 0, 1]), 3)
    [array([1]), array([0, 2]), array([], dtype=int64)]
    """
    ends = np.bincount(labels, minlength=n_classes).cumsum().tolist()
    # NumPy sorts short integers by their digits, in linear time.
    order = np.argsort(labels.astype(np.min_scalar_type(len(ends))), kind="stable")
    return [order[start:end] for start, end in pairwise([0, *ends])]


def sample_rows(labels: IntArray, most: int, seed: int) -> IntArray:
    """About `most` rows in their given order: the same share of each class, but a rare one whole.

    >>> np.bincount((labels := np.repeat([0, 1], [990, 10]))[sample_rows(labels, 100, seed=0)])
    array([99, 10])
    """
    if len(labels) <= most:
        return np.arange(len(labels))
    random = np.random.default_rng(seed)
    members = rows_by_class(labels, int(labels.max()) + 1)
    floor = max(2, most // (4 * len(members)))
    taken = [
        random.permutation(rows)[: max(floor, len(rows) * most // len(labels))] for rows in members
    ]
    return np.sort(np.concatenate(taken))
