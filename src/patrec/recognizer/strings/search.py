"""The search of the tables, run on strings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.recognizer.methods import Method, methods_for
from patrec.recognizer.methods.strings import StringMethod
from patrec.recognizer.search import Search
from patrec.recognizer.strings.ensemble import StringTraining, StringViews, bounds_of
from patrec.recognizer.strings.strangeness import most_strings


@dataclass(frozen=True)
class StringSearch(Search):
    """X has the strings' profiles, which only the split and the figures for shuffled rows use."""

    strings: Array = field(kw_only=True)
    names: Array = field(kw_only=True)  # of the classes

    @property
    def _rows_at_once(self) -> int:
        return max(100, 4 * self.n_classes, most_strings(self.strings, 3000, 600_000))

    @property
    def _most_tested(self) -> int:
        return most_strings(self.strings, min(10_000, super()._most_tested), 2_000_000)

    def samples(self, fold: int) -> Array:
        return self.strings

    def training(self, X: Array, rows: IntArray) -> StringTraining:
        given = self.strings[rows], self.labels[rows], self.names
        return StringTraining.of(*given, self.seed, self.n_jobs)

    def views(self, training: StringTraining, samples: Array) -> StringViews:
        return StringViews(samples)


def string_methods(method: object, n_classes: int, strings: Array) -> list[Method]:
    """Of a blend, those that are quick enough on strings of this length."""
    methods, mean = methods_for(method, n_classes, of_strings=True), np.mean([*map(len, strings)])
    if len(methods) <= 1:
        return methods
    rows = (each for each in methods if isinstance(each, StringMethod))
    return [each.blended for each in rows if mean <= each.longest_blended]


def sample_sizes(methods: Sequence[Method], strings: Array) -> dict[str, int]:
    return {each.name: most_strings(strings, *bounds_of(each)) for each in methods}
