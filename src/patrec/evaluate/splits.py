"""Dealing rows into folds, so that what belongs together is never on both sides of a split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from patrec.arrays import FloatArray, IntArray
from patrec.stats.sampling import rows_by_class

_FEWEST_FOR_ORDER = 50
_PAIRS_FOR_ORDER = 5000


@dataclass(frozen=True)
class Split:
    """Each row's fold, and its unit: rows of one unit are not independent, and share a fold."""

    folds: IntArray
    units: IntArray
    kind: str  # "stratified", "groups" or "blocks"
    reason: str


def stratified_folds(
    labels: IntArray, n_folds: int, seed: int, units: IntArray | None = None
) -> IntArray:
    """Folds with about the same share of each class. There are fewer if the units are fewer.

    >>> np.bincount(stratified_folds(np.repeat([0, 1], [6, 3]), 3, seed=0))
    array([3, 3, 3])
    """
    random = np.random.default_rng(seed)
    units = np.arange(len(labels)) if units is None else pd.factorize(units)[0]
    sizes = np.bincount(units)
    n_folds = min(n_folds, len(sizes))
    fold_of = np.empty(len(sizes), np.int64)
    order = random.permutation(len(sizes))
    if sizes.max() * 100 <= len(labels) or sizes.max() == 1:
        # Units this small can be dealt like cards, class by class.
        label_of = np.empty(len(sizes), np.int64)
        label_of[units] = labels
        fold_of[order[np.argsort(label_of[order], kind="stable")]] = np.arange(len(sizes)) % n_folds
        return fold_of[units]

    # The largest unit first, each to the fold that has least of its classes so far.
    shares = coo_array((1 / np.bincount(labels)[labels], (units, labels))).tocsr()
    held = np.zeros((n_folds, shares.shape[1]))
    for unit in order[np.argsort(-sizes[order], kind="stable")]:
        entries = slice(*shares.indptr[unit : unit + 2])
        classes, share = shares.indices[entries], shares.data[entries]
        fold_of[unit] = (held[:, classes] @ share + 1e-9 * held.sum(axis=1)).argmin()
        held[fold_of[unit], classes] += share
    return np.unique(fold_of, return_inverse=True)[1][units]


def choose_split(
    X: FloatArray, labels: IntArray, groups: IntArray | None, n_folds: int, seed: int
) -> Split:
    """The split that the data call for. X may have gaps."""
    units: IntArray
    if groups is not None and groups.max() > 0:
        units, kind = groups.astype(np.int64), "groups"
        reason = f"each of the {groups.max() + 1} groups is tested by a model that has not seen it"
        groups_of_class = np.bincount(np.unique(np.c_[labels, groups], axis=0)[:, 0])
        confined = groups_of_class[labels] == 1
        if confined.any():
            units[confined] = (groups.max() + 1 + _class_blocks(labels, n_folds))[confined]
            reason += (
                f"; but {np.sum(groups_of_class == 1)} of the {len(groups_of_class)} classes "
                "occur in one group only and are split in consecutive blocks, which may flatter"
            )
    elif follow_in_time(X, labels):
        units, kind = _class_blocks(labels, n_folds), "blocks"
        reason = "successive rows are much alike, so each class is split in consecutive blocks"
    else:
        units, kind = np.arange(len(labels)), "stratified"
        reason = "the rows look independent, so they are shuffled within each class"

    copies = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False))[0]
    n_repeats = len(X) - int(copies.max()) - 1
    if n_repeats and _are_copies(X, copies):
        joined = _join(units, copies)
        # Copies that run through all groups would leave nothing to split.
        largest = max(int(np.bincount(units).max()), len(X) // 2)
        if kind == "stratified" or np.bincount(joined).max() <= largest:
            units = joined
            reason += f"; repeated rows ({n_repeats:,}) stay with their copies"
    return Split(stratified_folds(labels, n_folds, seed, units), units, kind, reason)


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


def _class_blocks(labels: IntArray, n_blocks: int) -> IntArray:
    """A number for each of `n_blocks` consecutive stretches of each class."""
    blocks = np.empty(len(labels), np.int64)
    for label, rows in enumerate(rows_by_class(labels, int(labels.max()) + 1)):
        blocks[rows] = label * n_blocks + np.arange(len(rows)) * n_blocks // max(len(rows), 1)
    return blocks


def _are_copies(X: FloatArray, copies: IntArray) -> bool:
    """Whether equal rows are copies of one measurement, rather than bound to occur.

    A few coarse columns repeat by themselves, and new data will repeat them just the same. The test
    is how many equal pairs independent columns would give.
    """
    sample = slice(None, None, 1 + len(X) // 20_000)
    chance = np.prod([_share_of_equal_pairs(pd.factorize(column)[0] + 1) for column in X[sample].T])
    return bool(_share_of_equal_pairs(copies) > 10 * chance)


def _share_of_equal_pairs(codes: IntArray) -> float:
    counts = np.bincount(codes).astype(np.float64)
    return float(counts @ (counts - 1) / (len(codes) * (len(codes) - 1)))


def _join(first: IntArray, second: IntArray) -> IntArray:
    """The finest units in which rows that share either a first or a second unit stay together."""
    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first), bool), (first, offset + second)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], np.int64)
