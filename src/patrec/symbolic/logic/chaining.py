"""Forward from the data to the conclusions, for many rows at once.

"And" is the minimum, "or" the maximum, and "not" one minus the degree. A rule gives its conclusion
its degree times its certainty factor. Every degree is a pair: what the data proves, and the most
that it could be if the gaps were filled. Thus "not fever" is not proven by a missing temperature.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.kernels.pool import checkpoint
from patrec.symbolic.logic.knowledge import Knowledge
from patrec.symbolic.logic.planning import OPEN, UNPROVEN, Plan, Step
from patrec.symbolic.logic.rules import AllOf, AnyOf, Condition, Missing, Not, Rule, Test

ROUNDING = 1e-12
_KEPT_CELLS = 2**23  # of tests, which other rules may make again


class Range(NamedTuple):
    """Without gaps, the two are one array, which halves the work."""

    proven: Array
    possible: Array


class Firing(NamedTuple):
    rule: Rule
    rows: IntArray
    degrees: Array


def combined(first: FloatArray, second: FloatArray) -> FloatArray:
    """Two certainties on the same side: a + b − ab."""
    return first + second * (1 - first)


def balance(belief: FloatArray, disbelief: FloatArray) -> FloatArray:
    """(MB − MD) / (1 − min(MB, MD)), and 0 where both are certain.

    >>> balance(np.array([0.8, 1, 1]), np.array([0.5, 0.5, 1])).round(2)
    array([0.6, 1. , 0. ])
    """
    rest = 1 - np.minimum(belief, disbelief)
    return np.asarray((belief - disbelief) / np.where(rest > 0, rest, 1))


class Chaining:
    """Runs a plan on some rows. `certainties` then has a `Range` for each step."""

    def __init__(
        self,
        knowledge: Knowledge,
        plan: Plan,
        columns: Mapping[str, FloatArray],
        count: int,
        cutoff: float,
        trace: bool = False,
    ) -> None:
        self.knowledge, self.plan, self.columns, self.count = knowledge, plan, columns, count
        self._cutoff, self._trace = min(cutoff + ROUNDING, 1 - ROUNDING), trace
        self.gaps = {name: gaps for name, x in columns.items() if (gaps := np.isnan(x)).any()}
        self._tests: dict[tuple[Test, bool], Range] = {}
        self.certainties: list[Range] = []
        self.supported: list[BoolArray] = []  # where a rule speaks for the step's conclusion
        self.defaulted: dict[int, BoolArray] = {}  # by step: where no other rule gave an answer
        self.firings: list[list[Firing]] = []  # if traced
        for step in plan.steps:
            self.certainties.append(self._settled(step))

    def degree(self, condition: Condition, step: Step, negated: bool = False) -> Range:
        """A "not" is handed down to the tests, by De Morgan's laws."""
        if isinstance(condition, Not):
            return self.degree(condition.part, step, not negated)
        if isinstance(condition, AllOf | AnyOf):
            join = np.minimum if isinstance(condition, AllOf) != negated else np.maximum
            return _joined(join, (self.degree(each, step, negated) for each in condition.parts))
        if facts := self.knowledge.facts_in(condition):
            belief = _joined(np.maximum, (self._belief(step.premises[each]) for each in facts))
            return _opposite(belief) if negated else belief
        if (known := self._tests.get((condition, negated))) is None:
            known = self._tested(condition, negated)
            if len(self._tests) * self.count < _KEPT_CELLS:
                self._tests[condition, negated] = known
        return known

    def _tested(self, test: Test, negated: bool) -> Range:
        degree = self.knowledge.inputs[test.name].degree(test, self.columns[test.name])
        if negated:
            degree = ~degree if degree.dtype == bool else 1 - degree
        if isinstance(test, Missing) or (gaps := self.gaps.get(test.name)) is None:
            return Range(degree, degree)
        return Range(np.minimum(degree, ~gaps), np.maximum(degree, gaps))

    def _belief(self, at: int) -> Range:
        if at in (UNPROVEN, OPEN):
            none = np.zeros(self.count)
            return Range(none, none + 1 if at == OPEN else none)
        proven, possible = self.certainties[at]
        belief = np.maximum(proven, 0)
        return Range(belief, belief if possible is proven else np.maximum(possible, 0))

    def _settled(self, step: Step) -> Range:
        sides = [Range(*[np.zeros(self.count)] * 2) for _ in ("for", "against")]
        firings: list[Firing] = []

        def fire(rule: Rule, degree: Range) -> None:
            side = sides[is_against := rule.certainty < 0]
            if side.possible is side.proven and degree.possible is not degree.proven:
                side = sides[is_against] = Range(side.proven, side.proven.copy())
            firing = self._added(side.proven, rule, degree.proven)
            firings.extend([firing] if self._trace and len(firing.rows) else [])
            if side.possible is not side.proven:
                self._added(side.possible, rule, degree.possible)

        rules = self.knowledge.rules[step.fact]
        for rule in rules:
            checkpoint()
            assert rule.condition is not None
            fire(rule, self.degree(rule.condition, step))
        is_disputed = any(rule.certainty < 0 for rule in rules)
        if default := self.knowledge.defaults.get(step.fact):
            rivals = (self._belief(step.premises[f]) for f in self.knowledge.rivals(step.fact))
            best = _joined(np.maximum, [_balanced(*sides), *rivals])
            # A class's default may be a guess, as the status will tell. Others must be proven.
            is_exact = best.possible is best.proven or step.fact in self.knowledge.classes.values()
            none = best.proven <= 0
            fire(default, Range(none if is_exact else best.possible <= 0, none))
            self.defaulted[len(self.certainties)] = none
        self.firings.append(firings)
        self.supported.append(sides[0].proven > 0)
        return _balanced(*sides) if is_disputed else sides[0]

    def _added(self, total: FloatArray, rule: Rule, degree: Array) -> Firing:
        rows = np.flatnonzero(degree if degree.dtype == bool else degree > self._cutoff)
        total[rows] = combined(total[rows], (degrees := degree[rows]) * abs(rule.certainty))
        return Firing(rule, rows, degrees)


def _joined(join: np.ufunc, parts: Iterable[Range]) -> Range:
    def pair(first: Range, second: Range) -> Range:
        proven = join(first.proven, second.proven)
        is_exact = first.possible is first.proven and second.possible is second.proven
        return Range(proven, proven if is_exact else join(first.possible, second.possible))

    return reduce(pair, parts)


def _opposite(degree: Range) -> Range:
    proven = 1 - degree.possible
    return Range(proven, proven if degree.possible is degree.proven else 1 - degree.proven)


def _balanced(belief: Range, disbelief: Range) -> Range:
    proven = balance(belief.proven, disbelief.possible)
    is_exact = belief.possible is belief.proven and disbelief.possible is disbelief.proven
    return Range(proven, proven if is_exact else balance(belief.possible, disbelief.proven))
