"""From a coded table to its rules: covering, and pruning as far as held-out rows allow."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from patrec.arrays import IntArray
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.pool import parallel_map
from patrec.symbolic.rough.candidates import Candidates
from patrec.symbolic.rough.covering import Draft, Goal, approximation_goals, class_goals, covering
from patrec.symbolic.rough.partitions import partition
from patrec.symbolic.rough.pruning import Vote, minimal

MOST_RULES = 2000  # for a class
_PRICES = (0.1, 0.25, 0.5, 1.0, 1.5, 2.5, 4.0, 8.0, 16.0, 32.0)
_FOLDS, _FEWEST_TO_TEST, _ROWS_TO_TEST = 5, 30, 2500


class Induced(NamedTuple):
    drafts: list[Draft]
    default: int | None  # None if the rules cover every row
    price: float
    is_whole: bool


def induced(
    candidates: Candidates, labels: IntArray, price: float | None, seed: int, n_jobs: int | None
) -> Induced:
    """A `price` of None is chosen by cross-validation. At 0, the rules are exact."""
    rows = np.arange(len(labels))
    if price == 0:
        goals = approximation_goals(partition(candidates.columns, len(rows)), labels)
        drafts, is_whole = covers(candidates, goals, exact=True)
        return Induced(drafts, None, 0.0, is_whole)
    drafts, is_whole = covers(candidates, class_goals(labels, rows), exact=False)
    if price is None:
        price = _validated_price(candidates, labels, seed, n_jobs)
    vote = Vote(candidates, labels, rows, drafts)
    for step in [*(each for each in _PRICES if each < price), price]:
        vote.prune(step)
    return Induced(vote.drafts, vote.default, price, is_whole)


def covers(candidates: Candidates, goals: Iterable[Goal], exact: bool) -> tuple[list[Draft], bool]:
    """The rules for all goals, and whether none has run into the limit."""
    drafts: list[Draft] = []
    is_whole = True
    for goal in goals:
        count = len(goal.wanted) + len(goal.others)
        least = (
            -np.inf if exact or count < _FEWEST_TO_TEST else min(0.5, count / 100) + count / 5000
        )
        found, is_all = covering(candidates, goal, least, MOST_RULES)
        drafts += minimal(candidates, goal, found) if exact else found
        is_whole &= is_all
    return drafts, is_whole


def _validated_price(
    candidates: Candidates, labels: IntArray, seed: int, n_jobs: int | None
) -> float:
    """The middle one of those whose errors are within a standard error of the least.

    The highest would often leave no rule where the classes overlap.
    """
    if len(labels) < _FEWEST_TO_TEST or not labels.any():
        return _PRICES[0]
    folds = stratified_folds(labels, _FOLDS, seed)
    n_tested = min(_FOLDS, -(-_FOLDS * _ROWS_TO_TEST // len(labels)))

    def errors(fold: int) -> Iterator[int]:
        rows, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        vote = Vote(
            candidates, labels, rows, covers(candidates, class_goals(labels, rows), False)[0]
        )
        least = latest = len(held)
        for price in _PRICES:
            if latest <= 1.3 * least + 20:  # beyond that, it only gets worse
                vote.prune(price)
                least = min(least, latest := vote.errors(held))
            yield latest

    threads = n_jobs if candidates.bins.size > 100_000 else 1
    wrong = np.sum(parallel_map(lambda fold: [*errors(fold)], range(n_tested), threads), axis=0)
    least = wrong.min()
    error = np.sqrt(least * (1 - least / np.count_nonzero(folds < n_tested)))
    good = np.flatnonzero(wrong <= least + error)
    return _PRICES[good[len(good) // 2]]
