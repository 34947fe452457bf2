"""Partitions of the rows, as the number of each row's block: 0, 1, 2 …"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, IntArray


def refined(blocks: IntArray, columns: Iterable[Array]) -> IntArray:
    """Rows stay together if they also agree in all the columns. Numbered as they appear."""
    keys, size = blocks.astype(np.int64), int(blocks.max(initial=0)) + 1
    for column in columns:
        levels = int(column.max(initial=0)) + 1
        if size * levels >= 2**63:
            keys, distinct = pd.factorize(keys)
            size = len(distinct)
        keys *= levels
        keys += column
        size *= levels
    return np.asarray(pd.factorize(keys)[0])


def partition(columns: Iterable[Array], n_rows: int) -> IntArray:
    """
    >>> partition([np.array([5, 3, 5, 5]), np.array([0, 0, 0, 1])], 4)
    array([0, 1, 0, 2])
    """
    return refined(np.zeros(n_rows, np.int64), columns)


def members(blocks: IntArray) -> IntArray:
    """One row of each block."""
    rows = np.empty(blocks.max(initial=-1) + 1, np.int64)
    rows[blocks] = np.arange(len(blocks))
    return rows


def is_mixed(blocks: IntArray, labels: IntArray) -> BoolArray:
    """For each row, whether its block has several labels."""
    mixed = np.zeros(blocks.max(initial=-1) + 1, bool)
    mixed[blocks[labels != labels[members(blocks)][blocks]]] = True
    return mixed[blocks]


def majorities(blocks: IntArray, labels: IntArray) -> tuple[IntArray, Array]:
    """Each block's commonest label, the first of several, and that label's share."""
    pairs = refined(blocks, [labels])
    rows, counts = members(pairs), np.bincount(pairs)
    width, best = int(labels.max()) + 1, np.zeros(blocks.max() + 1, np.int64)
    np.maximum.at(best, blocks[rows], counts * width + width - 1 - labels[rows])
    return width - 1 - best % width, best // width / np.bincount(blocks)
