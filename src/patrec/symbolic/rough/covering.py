"""Rules by sequential covering, as in LEM2 and MODLEM: one class at a time, one rule at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patrec.arrays import IntArray
from patrec.kernels.pool import checkpoint
from patrec.symbolic.rough.candidates import Candidates, Condition
from patrec.symbolic.rough.partitions import majorities

_MOST_CONDITIONS = 200
_ROWS_FOR_PARTNER = 20


class Draft(NamedTuple):
    conditions: list[Condition]
    label: int


class Grown(NamedTuple):
    conditions: list[Condition]
    wanted: IntArray  # the rows that it covers
    others: IntArray


class Goal(NamedTuple):
    label: int
    wanted: IntArray  # the rows to cover
    others: IntArray  # those to keep out


def class_goals(labels: IntArray, rows: IntArray) -> Iterator[Goal]:
    for label in np.unique(labels[rows]).tolist():
        yield Goal(label, rows[labels[rows] == label], rows[labels[rows] != label])


def approximation_goals(blocks: IntArray, labels: IntArray) -> Iterator[Goal]:
    """Certain rules keep to a class's lower approximation, and possible ones to the upper.

    The possible rules for where it is the commonest class are kept apart, so that they win there.
    """
    commonest, shares = (each[blocks] for each in majorities(blocks, labels))
    for label in np.unique(labels).tolist():
        upper, leads = np.isin(blocks, blocks[labels == label]), commonest == label
        lower, most = leads & (shares == 1), leads & (shares > 0.5)
        parts = (lower, lower), (most & ~lower, most), (leads & ~most,) * 2, (upper & ~leads,) * 2
        for wanted, inside in parts:
            if wanted.any():
                yield Goal(label, np.flatnonzero(wanted), np.flatnonzero(~inside))


def covering(
    candidates: Candidates, goal: Goal, least: float, most_rules: int
) -> tuple[list[Draft], bool]:
    """The rules, and whether they are all. A condition must gain more than `least`."""
    (label, wanted, others), tries_pairs = goal, True
    drafts: list[Draft] = []
    for _ in range(most_rules):
        checkpoint()
        rule = _grown(candidates, Grown([], wanted, others), least)
        if tries_pairs and len(wanted) >= max(_ROWS_FOR_PARTNER, 2.5 * len(rule.wanted)):
            rule, tries_pairs = _from_pair(candidates, rule, wanted, others, least)
        if rule.conditions:
            drafts.append(Draft(rule.conditions, label))
        if not len(wanted := np.setdiff1d(wanted, rule.wanted, assume_unique=True)):
            return drafts, True
    return drafts, False


def _grown(candidates: Candidates, rule: Grown, least: float) -> Grown:
    while len(rule.others) and len(rule.conditions) < _MOST_CONDITIONS:
        if (condition := candidates.best(rule.wanted, rule.others, least)) is None:
            break
        rule = _narrowed(candidates, rule, condition)
    return rule


def _narrowed(candidates: Candidates, rule: Grown, condition: Condition) -> Grown:
    covered = (rows[candidates.holds(condition, rows)] for rows in (rule.wanted, rule.others))
    return Grown([*rule.conditions, condition], *covered)


def _from_pair(
    candidates: Candidates,
    rule: Grown,
    wanted: IntArray,
    others: IntArray,
    least: float,
) -> tuple[Grown, bool]:
    """A wider rule, if one starts with a condition that gains nothing by itself; and whether so."""
    if first := candidates.partner(wanted, others):
        start = _narrowed(candidates, Grown([], wanted, others), first)
        if len(start.wanted):
            other = _grown(candidates, start, least)
            if len(other.wanted) - len(other.others) > len(rule.wanted) - len(rule.others):
                return other, True
    return rule, False
