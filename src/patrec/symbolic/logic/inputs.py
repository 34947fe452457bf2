"""The columns that rules read, and the tests on them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.classify.fuzzy.closeness import in_widths, log_membership
from patrec.columns.table import Column, as_numbers, as_text, is_plain_number
from patrec.data.cells import tidy
from patrec.data.spellings import meaning
from patrec.errors import closest_hint
from patrec.symbolic.logic.rules import TRUE, Among, Between, Missing, RuleSet, Term, Test
from patrec.symbolic.logic.words import is_number
from patrec.symbolic.text import Place

# In any letter case, "true" and "false" also match these, besides 1 and 0.
ANSWERS = {TRUE: ("yes", "y", "是"), "false": ("no", "n", "否")}


@dataclass
class Input:
    """Encoded, it is a number. A category that no rule names gets one below 0."""

    name: str
    place: Place | None  # where it is first tested
    limits: list[float] = field(default_factory=list)
    terms: dict[str, Term] = field(default_factory=dict)
    values: dict[str, Place | None] = field(default_factory=dict)
    is_number: bool = False
    expects_gaps: bool = False  # some rule asks whether it is missing

    def encode(self, column: Column) -> FloatArray:
        if self.is_number:
            numbers = as_numbers(column)
            return np.where(np.isfinite(numbers), numbers, np.nan).clip(-1e300, 1e300)
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:  # a cell that cannot be hashed
            codes, distinct = pd.factorize(as_text(column))
        cells = as_text(pd.Series(distinct, dtype=object))
        if is_plain_number(column.dtype):
            cells[np.isinf(np.asarray(distinct, np.float64))] = np.nan
        places = [self._place_of(cell, -1 - at) for at, cell in enumerate(cells)]
        return np.array([*places, np.nan]).take(codes)

    def absent_from(self, column: Column) -> list[str]:
        """The values that the rules name, and no cell has."""
        present = set(self.encode(column).tolist())
        return [each for each in self.values if present.isdisjoint(self._codes(each))]

    def degree(self, test: Test, x: FloatArray) -> Array:
        """How far it holds: true or false, or from 0 to 1 if it is fuzzy. At a gap, not at all."""
        if isinstance(test, Missing):
            return np.isnan(x)
        if isinstance(test, Between):
            above = x >= test.low if test.with_low else x > test.low
            return above & (x <= test.high if test.with_high else x < test.high)
        values = (each for each in test.values if each not in self.terms)
        crisp = [code for each in values for code in self._codes(each)]
        degree = x == crisp[0] if len(crisp) == 1 else np.isin(x, crisp)
        for term in (self.terms[each] for each in test.values if each in self.terms):
            u = in_widths(_beyond(term, x), np.array(term.width))
            degree = np.maximum(degree, np.exp(log_membership(u, term.shape)) * ~np.isnan(x))
        return np.asarray(degree)

    def nearness(self, test: Test, x: FloatArray) -> Array:
        """Like `degree`, but it keeps falling with the distance, however far that is."""
        if not self.limits or isinstance(test, Missing):
            return self.degree(test, x)
        span = min(max(self.limits) - min(self.limits), 1e300) or abs(self.limits[0]) or 1
        ranges: list[Between | Term] = [test] if isinstance(test, Between) else []
        for each in test.values if isinstance(test, Among) else ():
            ranges.append(self.terms.get(each) or Between("", at := self._codes(each)[0], at))
        distance = np.min([_beyond(each, x) for each in ranges], axis=0)
        return np.asarray(np.nan_to_num(span / (span + distance)))

    def _codes(self, value: str) -> list[float]:
        """Of the cells that it matches, whatever else the rules name."""
        if self.is_number:
            return [float(meaning(value))]
        codes = [self._places[meaning(tidy(value))]]
        if answers := ANSWERS.get(value.lower()):
            codes += [at for each, at in self._places.items() if each.lower() in answers]
        return [*map(float, codes)]

    def _place_of(self, cell: object, other: int) -> float:
        return self._places.get(meaning(cell), other) if isinstance(cell, str) else np.nan

    @cached_property
    def _places(self) -> dict[str, int]:
        """By meaning, so that the spellings of one number or truth value share a place."""
        meanings = {meaning(tidy(each)) for each in self.values}
        for each in self.values:
            for answer in ANSWERS.get(each.lower(), ()):
                meanings |= set(map("".join, product(*zip(answer, answer.upper(), strict=True))))
        return {each: at for at, each in enumerate(sorted(meanings))}


def inputs_of(
    rules: RuleSet, tests: Iterable[Test], concluded: Collection[str]
) -> dict[str, Input]:
    """In the order in which the rules first name them."""
    inputs: dict[str, Input] = {}
    tests = [test for test in tests if test.name not in concluded]
    for test in tests:
        each = inputs.setdefault(test.name, Input(test.name, test.place))
        each.expects_gaps |= isinstance(test, Missing)
        if isinstance(test, Between):
            each.is_number = True
            each.limits += [test.low, test.high]
    for term in rules.terms:
        if term.name in concluded:
            sentence = f'a fuzzy set is for a column, but rules conclude "{term.name}". Rename one.'
            raise rules.error(term.place, sentence)
        each = inputs.get(term.name) or Input(term.name, None)  # a set may go unused
        if each.terms.setdefault(term.value, term) != term:
            sentence = f'"{term.name} is {term.value}" has a fuzzy set already. Keep one.'
            raise rules.error(term.place, sentence)
        each.is_number = True
        each.limits += [term.low, term.high]
    sets = {(term.name.casefold(), term.value): term for term in rules.terms}
    for test in tests:
        each = inputs[test.name]
        for value in test.values if isinstance(test, Among) else ():
            if value in each.terms:
                continue
            if alike := sets.get((test.name.casefold(), value)):
                sentence = f'the fuzzy set "{value}" is for "{alike.name}", not "{test.name}".'
                raise rules.error(test.place, f"{sentence} Spell the name one way.")
            each.values.setdefault(value, test.place)
            if each.is_number and not is_number(meaning(value)):
                raise rules.error(test.place, _no_number(each, value))
            each.limits += [float(meaning(value))] if each.is_number else []
    for each in inputs.values():
        each.limits = sorted({limit for limit in each.limits if abs(limit) <= 1e300})
    return inputs


def check_kind(each: Input, column: Column, rules: RuleSet) -> None:
    """A word that is asked of numbers would never hold. Most likely its fuzzy set is missing."""
    if each.is_number or not each.values or any(map(is_number, map(meaning, each.values))):
        return
    cells = [meaning(cell) for cell in column.iloc[:: 1 + len(column) // 200].dropna()]
    # Whole numbers may be codes among words, such as 2, 4 and "more".
    if all(map(is_number, cells)) and any("." in cell for cell in cells):
        value, place = next(iter(each.values.items()))
        raise rules.error(place, _no_number(each, value))


def _no_number(column: Input, value: str) -> str:
    return (
        f'"{column.name}" holds numbers, and "{value}" is neither a number nor a fuzzy set.'
        f"{closest_hint(value, column.terms)} To make it a set, add a line such as "
        f'"fuzzy {column.name} is {value} from 30 width 5".'
    )


def _beyond(plateau: Between | Term, x: FloatArray) -> FloatArray:
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(np.maximum(plateau.low - x, x - plateau.high), 0))
