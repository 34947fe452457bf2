"""Rough-set rules as a classifier keeps them, and in the language of rule files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from patrec.arrays import Array, BoolArray, IntArray
from patrec.symbolic.logic.inputs import ANSWERS
from patrec.symbolic.logic.rules import (
    AllOf,
    Among,
    AnyOf,
    Between,
    Condition,
    Fact,
    Missing,
    Not,
    Rule,
    RuleSet,
    all_of,
    class_name,
)
from patrec.symbolic.rough.attributes import Attribute

_STEPS = 10_000  # of a certainty factor
_THRESHOLD = 0.6  # for a sample to be accepted: above an even chance, and below one row's 2/3


@dataclass(frozen=True)
class RoughRule:
    """It holds where each of its columns has an allowed code. With none, where no other holds."""

    columns: Sequence[int]
    allowed: Sequence[BoolArray]
    label: int
    support: int = 0  # the training rows that it covers and that are of its class
    covered: int = 0
    cf: float = 0.0

    def holds(self, codes: dict[int, Array]) -> BoolArray:
        tests = zip(self.columns, self.allowed, strict=True)
        return np.asarray(np.logical_and.reduce([each.take(codes[at]) for at, each in tests]))

    def counted(self, labels: IntArray) -> "RoughRule":
        """With the figures for the `labels` of the rows that it covers."""
        support = int(np.count_nonzero(labels == self.label))
        cf = (support + 1) / (len(labels) + 2) if support else 0.0
        return replace(self, support=support, covered=len(labels), cf=cf)


def merged(conditions: Iterable[tuple[int, BoolArray]], label: int) -> RoughRule:
    """With one condition for each column."""
    tests: dict[int, BoolArray] = {}
    for column, allowed in conditions:
        tests[column] = tests.get(column, True) & allowed
    return RoughRule([*tests], [*tests.values()], label)


def coarsened(
    attributes: Sequence[Attribute], rules: Sequence[RoughRule]
) -> tuple[list[Attribute], list[RoughRule]]:
    """The same rules, on attributes that have only the cuts and categories which they need."""
    masks: dict[int, list[BoolArray]] = {}
    for rule in rules:
        for column, allowed in zip(rule.columns, rule.allowed, strict=True):
            masks.setdefault(column, []).append(allowed)
    coarse, kept = [Attribute(each.name, None, np.empty(0)) for each in attributes], {}
    for column, allowed_by_rule in masks.items():
        fine = attributes[column]
        coarse[column], kept[column] = fine, np.arange(fine.gap + 2)
        if fine.categories is None:
            cuts = np.flatnonzero(np.diff(np.array(allowed_by_rule)[:, :-2]).any(axis=0))
            coarse[column] = replace(fine, cuts=fine.cuts[cuts])
            kept[column] = np.r_[cuts, kept[column][-3:]]
    return coarse, [
        replace(rule, allowed=[b[kept[a]] for a, b in zip(rule.columns, rule.allowed, strict=True)])
        for rule in rules
    ]


def with_short_factors(rules: Sequence[RoughRule]) -> Iterator[RoughRule]:
    """Four decimals; and rules of different classes never tie, however a reader sorts those."""
    owners: dict[int, int] = {}
    for rule in rules:
        steps = int(np.clip(round(rule.cf * _STEPS), 1, _STEPS - 1))
        while rule.columns and steps > 1 and owners.setdefault(steps, rule.label) != rule.label:
            steps -= 1
        yield replace(rule, cf=steps / _STEPS if rule.cf else 0.0)


def spelled(rules: Sequence[RoughRule], attributes: Sequence[Attribute], classes: Array) -> RuleSet:
    """In the language of rule files. The classes are listed if one of them has no rule."""
    target, names, spelt = class_name([each.name for each in attributes]), [*map(str, classes)], []
    for rule in rules:
        tests = zip(rule.columns, rule.allowed, strict=True)
        condition = all_of(_condition(attributes[at], allowed) for at, allowed in tests)
        share = 1000 * rule.support // max(rule.covered, 1) / 10
        remark = f"support {rule.support:,}" + f", certainty {share:g}%" * (rule.covered > 0)
        spelt.append(Rule(condition, Fact(target, names[rule.label]), rule.cf, remark))
    return RuleSet(
        tuple(spelt),
        target=None if target == class_name(()) else target,
        settings={"threshold": _THRESHOLD},
        classes=() if len({each.label for each in rules}) == len(names) else tuple(names),
    )


def _condition(attribute: Attribute, allowed: BoolArray) -> Condition:
    name, (*known, at_gap, if_new) = attribute.name, allowed.tolist()
    if not any(known) and (attribute.categories is None or not if_new):
        return Missing(name)
    if all(known) and (attribute.categories is None or if_new):
        test: Condition = Not(Missing(name))
    elif attribute.categories is None:
        ends, inside = [-np.inf, *attribute.cuts.tolist(), np.inf], np.flatnonzero(known)
        test = Between(name, ends[inside[0]], ends[inside[-1] + 1])
    else:
        pairs = zip(attribute.categories, known, strict=True)
        named = tuple(value for value, is_allowed in pairs if is_allowed != if_new)
        test = _just(name, named, attribute.categories)
        test = Not(test) if if_new else test
    return AnyOf((test, Missing(name))) if at_gap else test


def _just(name: str, values: tuple[str, ...], categories: Sequence[str]) -> Condition:
    """To a rule file "true" also means "yes", so a "yes" that is not wanted is ruled out."""
    implied = {answer for each in values for answer in ANSWERS.get(each.lower(), ())}
    others = tuple(each for each in categories if each.lower() in implied and each not in values)
    return AllOf((Among(name, values), Not(Among(name, others)))) if others else Among(name, values)


def plainest(rule: RoughRule, attributes: Sequence[Attribute]) -> RoughRule:
    """Names the categories that are allowed, unless those that are not are fewer."""
    allowed = [each.copy() for each in rule.allowed]
    for column, mask in zip(rule.columns, allowed, strict=True):
        if attributes[column].categories is not None:
            mask[-1] &= 2 * mask[:-2].sum() > len(mask) - 2
    return replace(rule, allowed=allowed)
