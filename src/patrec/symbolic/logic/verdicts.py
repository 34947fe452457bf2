"""From the classes' certainties to an answer: the forced choice, and whether to accept it."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide.rule import ACCEPTED, UNCERTAIN, UNKNOWN
from patrec.symbolic.logic.chaining import ROUNDING, Chaining
from patrec.symbolic.logic.planning import Step
from patrec.symbolic.logic.rules import AllOf, AnyOf, Condition, Not

# The status for each reason, and how a proof words it.
REASONS = (
    (ACCEPTED, ""),
    (UNCERTAIN, "a missing value could change the answer"),
    (UNCERTAIN, "the certainty is below the threshold"),
    (UNCERTAIN, "the rules conflict"),
    (UNKNOWN, "no rule speaks for any class"),
)
_GAP, _WEAK, _CONFLICT, _SILENT = range(1, 5)


class Verdicts(NamedTuple):
    certainties: FloatArray  # rows × classes
    best: IntArray
    reasons: IntArray  # places in `REASONS`

    @property
    def statuses(self) -> Array:
        return np.array([status for status, _ in REASONS], object)[self.reasons]


def judged(run: Chaining, threshold: float, margin: float, watched: Mapping[str, bool]) -> Verdicts:
    """The plan's goals are the classes. A gap matters in the columns that are `watched`."""
    goals, rows = run.plan.goals, np.arange(run.count)
    proven = np.array([run.certainties[at].proven for at in goals])
    top = proven.max(axis=0)
    is_top = proven >= top - ROUNDING
    best = is_top.argmax(axis=0)
    defaults = [run.knowledge.defaults.get(run.plan.steps[at].fact) for at in goals]
    if len(tied := np.flatnonzero((is_top.sum(axis=0) > 1) & (top <= 0))):
        nearness = _nearness(run, tied) + 2 * np.array([[each is not None] for each in defaults])
        best[tied] = np.where(is_top[:, tied], nearness, -1).argmax(axis=0)

    def is_rivalled(certainties: FloatArray, margin: Array | float) -> Array:
        others = certainties.copy()
        others[best, rows] = 0
        second = others.max(axis=0)
        is_close = top - second < np.maximum(margin - ROUNDING, ROUNDING)
        return np.asarray((second > 0) & is_close)

    reasons = np.zeros(run.count, np.int64)
    is_silent = ~np.any([run.supported[at] for at in goals], axis=0)
    if gaps := [each for name, each in run.gaps.items() if watched[name]]:
        possible = np.array([run.certainties[at].possible for at in goals])
        # Any rule at all would put the default out.
        by_default = np.any([run.defaulted[at] for at in goals if at in run.defaulted], axis=0)
        is_open = is_rivalled(possible, np.where(by_default, np.inf, margin))
        reasons[np.any(gaps, axis=0) & is_open] = _GAP
        if len(gaps) == len(run.columns):
            is_silent |= by_default & np.all(gaps, axis=0)
    reasons[top < max(threshold - ROUNDING, ROUNDING)] = _WEAK
    reasons[is_rivalled(proven, margin) | (top <= 0)] = _CONFLICT
    reasons[is_silent] = _SILENT
    return Verdicts(proven.T, best, reasons)


def _nearness(run: Chaining, rows: IntArray) -> FloatArray:
    """Classes × rows: how nearly each one's best rule is met. "And" is here the mean."""
    knowledge, columns = run.knowledge, {name: x[rows] for name, x in run.columns.items()}
    none, settled = np.zeros(len(rows)), list[FloatArray]()

    def near(condition: Condition, step: Step, negated: bool) -> FloatArray:
        if isinstance(condition, Not):
            return near(condition.part, step, not negated)
        if isinstance(condition, AllOf | AnyOf):
            parts = (near(each, step, negated) for each in condition.parts)
            if isinstance(condition, AllOf) != negated:
                return sum(parts, none) / len(condition.parts)
            return reduce(np.maximum, parts)
        if negated:
            return np.asarray(run.degree(condition, step, True).proven[rows], np.float64)
        if facts := knowledge.facts_in(condition):
            steps = (step.premises[each] for each in facts)
            return reduce(np.maximum, (settled[at] for at in steps if at >= 0), none)
        return knowledge.inputs[condition.name].nearness(condition, columns[condition.name]) + none

    for step in run.plan.steps:
        rules = (each for each in knowledge.rules[step.fact] if each.certainty > 0)
        degrees = (near(rule.condition, step, False) for rule in rules if rule.condition)
        settled.append(reduce(np.maximum, degrees, none))
    return np.array([settled[at] for at in run.plan.goals])
