"""A rough-set model's rules, in the columns' own names, units and categories."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.columns.coding import FILLED, TextColumn
from patrec.errors import InputError
from patrec.recognizer.ensemble import Ensemble
from patrec.stats.scaling import GuardedScaling
from patrec.stats.validation import require
from patrec.symbolic.logic.writing import written
from patrec.symbolic.rough.attributes import Attribute
from patrec.symbolic.rough.classifier import RoughClassifier
from patrec.symbolic.rough.rules import merged, plainest, spelled

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

GAP_IS_A_VALUE = "To rules, a gap is one more value."
_DIGITS = 5  # of a column's deviation. The classifier sees a little more than six.


def gap_notes(notes: list[str], methods: Iterable[Any]) -> list[str]:
    """The notes on a table's gaps, made true where none of the methods or members fills them."""
    if {each.space for each in methods} != {"unfilled"}:
        return notes
    return [each.replace(FILLED, GAP_IS_A_VALUE) for each in notes]


def rough_rules_of(model: "Recognizer") -> str:
    """The classifier saw standardised numbers, and a mark for each category."""
    ensemble, columns = model.ensemble_, model.columns_
    if not (
        isinstance(ensemble, Ensemble)
        and len(ensemble.members) == 1
        and isinstance(rough := ensemble.members[0].classifier, RoughClassifier)
    ):
        raise InputError("This model has no rules. Train one with --method rough, or --rules FILE.")
    require(
        not (model.parts.chain or model.parts.compensator),
        "Rules can be written only for a table's columns, as they were read. Train without "
        "recordings, windows and --compensate.",
    )
    scaling, count = ensemble.spaces.scaling, len(columns.numbers)
    attributes = [
        Attribute(name, None, _in_units(rough.attributes_[at].cuts, scaling, at))
        for at, name in enumerate(columns.numbers)
    ]
    attributes += [Attribute(each.name, each.categories, np.empty(0)) for each in columns.texts]
    marks = [
        (place, text, mark)
        for place, text in enumerate(columns.texts, count)
        for mark in range(text.width)
    ]

    def tests(pairs: Iterator[tuple[int, BoolArray]]) -> Iterator[tuple[int, BoolArray]]:
        for at, allowed in pairs:
            if at >= count:
                place, text, mark = marks[at - count]
                yield place, _by_category(text, mark, allowed)
            else:
                yield at, allowed

    rules = []
    for rule in rough.rules_:
        own = merged(tests(zip(rule.columns, rule.allowed, strict=True)), rule.label)
        rules.append(plainest(replace(rule, columns=own.columns, allowed=own.allowed), attributes))
    return written(spelled(rules, attributes, model.classes_))


def _in_units(cuts: FloatArray, scaling: GuardedScaling, at: int) -> FloatArray:
    if not len(cuts):
        return cuts
    fenced = cuts.clip(scaling.low[at], scaling.high[at])
    standard = fenced + np.copysign(np.expm1(np.abs(cuts - fenced)), cuts - fenced)
    mean, scale = float(scaling.scaling.mean[at]), float(scaling.scaling.scale[at])
    digits = _DIGITS - math.ceil(math.log10(scale))
    return np.array([round(mean + each * scale, digits) for each in standard.tolist()])


def _by_category(text: TextColumn, mark: int, allowed: BoolArray) -> BoolArray:
    """From the codes of one mark (off, on, gap) to those of its column."""
    off, on, unreadable = allowed[0], allowed[-3], allowed[-2]
    result = np.full(len(text.categories) + 2, off)
    result[mark] = on
    result[-2] = off if text.had_gaps else unreadable
    return result
