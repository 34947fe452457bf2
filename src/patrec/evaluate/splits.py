"""Dealing rows into folds, so that what belongs together is never on both sides of a split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.evaluate.dependence import are_copies, first_equal_rows, follow_in_time
from patrec.stats.sampling import rows_by_class

_FIRST_STRETCH = 1 / 3  # of the time, which only trains
_BLOCKS_TO_SCORE = 8


@dataclass(frozen=True)
class Split:
    """Each row's fold, and its unit: rows of one unit are not independent, and share a fold."""

    folds: IntArray
    units: IntArray
    kind: str  # "stratified", "groups", "blocks" or "time"
    reason: str

    @property
    def tested(self) -> BoolArray:
        """By time, nothing comes before the first fold to train on."""
        return self.folds >= (self.kind == "time")

    def training(self, fold: int) -> BoolArray:
        """The rows that may teach the model which is tested on `fold`."""
        return np.asarray(self.folds < fold if self.kind == "time" else self.folds != fold)

    def trials(self) -> Iterator[tuple[int, BoolArray, BoolArray]]:
        """Each tested fold, its training rows and its test rows."""
        for fold in np.unique(self.folds[self.tested]).tolist():
            yield fold, self.training(fold), self.folds == fold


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
    X: FloatArray,
    labels: IntArray,
    groups: IntArray | None,
    n_folds: int,
    seed: int,
    times: FloatArray | None = None,
) -> Split:
    """The split that the data call for. X may have gaps."""
    groups = groups if groups is not None and groups.max() > 0 else None
    times = times if times is not None and np.ptp(times) > 0 else None
    firsts = first_equal_rows(X)
    n_repeats = int(np.sum(firsts != np.arange(len(X))))
    copies = firsts if are_copies(X, firsts) else None
    if times is not None and (split := _by_time(labels, groups, times, n_folds)):
        split = _with_copies_moved(split, copies, times)
    elif groups is not None:
        split = _by_group(labels, groups, times, copies, n_folds, seed)
    elif times is not None:
        split = _by_group(labels, pd.factorize(times)[0], times, copies, n_folds, seed)
    elif follow_in_time(X, labels):
        blocks = _class_blocks(labels, n_folds)
        reason = "successive rows are much alike, so each class is split in consecutive blocks"
        split = _with_copies_moved(Split(blocks, blocks, "blocks", reason), copies, None)
    else:
        units = np.arange(len(X)) if copies is None else pd.factorize(copies)[0]
        reason = "the rows look independent, so they are shuffled within each class"
        split = Split(stratified_folds(labels, n_folds, seed, units), units, "stratified", reason)
    if copies is not None and (split.folds[copies] == split.folds).all():
        reason = f"{split.reason}; repeated rows ({n_repeats:,}) stay with their copies"
        return replace(split, reason=reason)
    return split


def dependent_units(
    X: FloatArray, labels: IntArray, times: FloatArray | None
) -> tuple[IntArray, str | None]:
    """For scoring rows that have no groups: which count as one, and why, if that is not plain."""
    if times is None and not follow_in_time(X, labels):
        firsts = first_equal_rows(X)
        return firsts if are_copies(X, firsts) else np.arange(len(X)), None
    blocks = _class_blocks(labels, _BLOCKS_TO_SCORE, times)
    return blocks, (
        f"The rows follow each other in time, so the interval counts {blocks.max() + 1} "
        "consecutive blocks, not rows. Another run may differ by more: give several files."
    )


def confined_classes(labels: IntArray, groups: IntArray) -> BoolArray:
    """For each class, whether all its rows are in one group."""
    return np.asarray(pd.Series(groups).groupby(labels).nunique().to_numpy() == 1)


def _by_group(
    labels: IntArray,
    groups: IntArray,
    times: FloatArray | None,
    copies: IntArray | None,
    n_folds: int,
    seed: int,
) -> Split:
    units: IntArray = groups.astype(np.int64)
    count = int(groups.max()) + 1
    reason = f"each of the {count} groups is tested by a model that has not seen it"
    if times is not None:
        reason = f"the times do not set earlier groups before later ones of each class, so {reason}"
    if (confined := confined_classes(labels, groups)).any():
        rows = confined[labels]
        units[rows] = count + _class_blocks(labels, n_folds, times)[rows]
        reason += (
            f"; but {confined.sum()} of the {len(confined)} classes occur in one group only and "
            "are split in consecutive blocks, which may flatter"
        )
    if copies is not None:
        joined = _join(units, copies)
        # Copies that run through all groups would leave nothing to split.
        if np.bincount(joined).max() <= max(int(np.bincount(units).max()), len(units) // 2):
            units = joined
    return Split(stratified_folds(labels, n_folds, seed, units), units, "groups", reason)


def _by_time(
    labels: IntArray, groups: IntArray | None, times: FloatArray, n_folds: int
) -> Split | None:
    """Each stretch is tested on what came before it. None if that would leave too little tested."""
    reason = "each stretch of time is tested by a model that has seen only earlier rows"
    if groups is not None:
        ranks = pd.Series(times).rank()
        times = ranks.groupby(groups).transform("mean").to_numpy()
        if times.var() < 0.7 * ranks.var(ddof=0):  # they ran side by side, or each from minute 0
            return None
        reason = "later groups are tested by a model that has seen only earlier ones"
    folds = _stretches(times, n_folds)
    if groups is None and not _tests_most_classes(labels, folds):
        reason = "the classes follow one another, so each is tested on its later rows"
        for rows in rows_by_class(labels, int(labels.max()) + 1):
            folds[rows] = _stretches(times[rows], n_folds)
    if folds.max() < 2 or not _tests_most_classes(labels, folds):
        return None
    return Split(folds, folds if groups is None else groups, "time", reason)


def _stretches(times: FloatArray, n_folds: int) -> IntArray:
    """Fold 0 for the first times, then `n_folds` more. Equal times share a fold."""
    distinct, places = np.unique(times, return_inverse=True)
    if len(distinct) <= n_folds + 1:
        return places
    first = min(round(_FIRST_STRETCH * len(distinct)), len(distinct) - n_folds)
    return np.maximum(0, 1 + (places - first) * n_folds // (len(distinct) - first))


def _tests_most_classes(labels: IntArray, folds: IntArray) -> bool:
    """Whether nine rows in ten are of classes that are taught, and then tested on many rows."""
    by_class = pd.Series(folds).groupby(labels)
    # A model that has seen a single class has nothing to tell it from.
    second_class = by_class.min().nsmallest(2).max()
    is_testable = pd.Series(folds > by_class.transform("min").clip(lower=second_class))
    return bool((is_testable.groupby(labels).transform("mean") > 0.3).mean() >= 0.9)


def _class_blocks(labels: IntArray, n_blocks: int, times: FloatArray | None = None) -> IntArray:
    """Which of `n_blocks` consecutive stretches of its class each row is in.

    Like stretches of all classes make one unit: where classes alternate they share a period, and
    its drift.
    """
    blocks = np.empty(len(labels), np.int64)
    for rows in rows_by_class(labels, int(labels.max()) + 1):
        rows = rows if times is None else rows[np.argsort(times[rows], kind="stable")]
        blocks[rows] = np.arange(len(rows)) * n_blocks // max(len(rows), 1)
    return np.unique(blocks, return_inverse=True)[1]


def _with_copies_moved(split: Split, copies: IntArray | None, times: FloatArray | None) -> Split:
    """Each copy goes to the earliest of its kind, unless that would empty a fold."""
    if copies is None:
        return split
    order = pd.Series(np.arange(len(copies)) if times is None else times)
    earliest = order.groupby(copies).transform("idxmin").to_numpy()
    if len(np.unique(split.folds[earliest])) <= split.folds.max():
        return split
    return replace(split, folds=split.folds[earliest], units=split.units[earliest])


def _join(first: IntArray, second: IntArray) -> IntArray:
    """The finest units in which rows that share either a first or a second unit stay together."""
    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first), bool), (first, offset + second)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], np.int64)
