"""Signs that rows are not independent: they follow each other in time, or are copies."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from patrec.arrays import FloatArray, IntArray

_FEWEST_FOR_ORDER = 50
_PAIRS_FOR_ORDER = 5000


def follow_in_time(X: FloatArray, labels: IntArray) -> bool:
    """Whether a row is under half as far from the next of its class as from a random one.

    Distances are squared, medians, and on ranked columns, so that no outlier or unit decides. Noisy
    columns would hide a few that wander slowly, so each is also looked at alone.
    """
    order = np.argsort(labels, kind="stable")
    places = np.flatnonzero(labels[order[:-1]] == labels[order[1:]])
    if len(X) < _FEWEST_FOR_ORDER or len(places) < _FEWEST_FOR_ORDER // 2:
        return False
    random = np.random.default_rng(0)
    shuffled = np.lexsort((random.random(len(X)), labels))
    places = random.permutation(places)[: min(_PAIRS_FOR_ORDER, 100 + 250_000 // X.shape[1])]
    rows = np.concatenate(
        [order[places], order[places + 1], shuffled[places], shuffled[places + 1]]
    )
    ranks = rankdata(np.nan_to_num(X[rows]), axis=0).reshape(2, 2, len(places), -1)
    steps = ranks[:, 1] - ranks[:, 0]
    squares = steps**2
    successive, by_chance = np.median(squares.sum(axis=2), axis=1)
    smooth = 10 * squares[0].mean(axis=0) < squares[1].mean(axis=0)
    # A column by which the file is sorted only rises, and a coarse one seldom moves.
    wanders = np.minimum((steps[0] > 0).mean(axis=0), (steps[0] < 0).mean(axis=0)) > 0.1
    return bool(successive < by_chance / 2 or (smooth & wanders).any())


def first_equal_rows(X: FloatArray) -> IntArray:
    """For each row, the first that equals it, gaps included.

    >>> first_equal_rows(np.array([[1, np.nan], [2, 0], [1, np.nan]]))
    array([0, 1, 0])
    """
    codes = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False))[0]
    # Codes are given in order of appearance, so a first row is one that raises the largest so far.
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def are_copies(X: FloatArray, copies: IntArray) -> bool:
    """Whether there are equal rows that are copies, rather than bound to occur.

    A few coarse columns repeat by themselves, and new data will repeat them just the same. The test
    is how many equal pairs independent columns would give.
    """
    if (copies == np.arange(len(X))).all():
        return False
    sample = slice(None, None, 1 + len(X) // 20_000)
    chance = np.prod([_share_of_equal_pairs(pd.factorize(column)[0] + 1) for column in X[sample].T])
    return bool(_share_of_equal_pairs(copies) > 10 * chance)


def _share_of_equal_pairs(codes: IntArray) -> float:
    counts = np.bincount(codes).astype(np.float64)
    return float(counts @ (counts - 1) / (len(codes) * (len(codes) - 1)))
