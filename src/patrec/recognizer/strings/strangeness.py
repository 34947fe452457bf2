"""How far a string lies from all that are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.kernels.pool import parallel_map
from patrec.stats.sampling import sample_rows
from patrec.symbolic.syntactic.bags import Bags
from patrec.symbolic.syntactic.nearest import least
from patrec.symbolic.syntactic.string_measures import EditDistances
from patrec.symbolic.syntactic.substrings import lengths_of, string_blocks, substring_bags

_MOST_REFERENCES, _MOST_SYMBOLS = 2000, 1_000_000
_HEAD = 128  # symbols, past which edit distances grow costly
_LENGTH = 3  # of the substrings
_NEAREST = 2
_FLOOR = 0.02  # of the distances, so that a copy is not infinitely usual
_OF_FOREIGN = 10.0  # times the squared share of foreign symbols: a stray one counts for little


@dataclass(frozen=True, eq=False)
class StringStrangeness:
    """The mean logarithm of the distance to the nearest references, by two measures.

    Edits, between the strings' beginnings, see the order of the symbols. Counts of substrings see
    the whole string, and its length. Symbols that training never had add to both.
    """

    references: Sequence[str]
    alphabet: str
    had_empty: bool
    labels: Sequence[int] = ()  # of the references; the first model files have none

    @classmethod
    def fit(cls, strings: Array, labels: IntArray, seed: int) -> Self:
        rows = sample_strings(strings, labels, _MOST_REFERENCES, _MOST_SYMBOLS, seed)
        alphabet = "".join(sorted(set().union(*strings)))
        known = dict(zip(strings[rows], labels[rows].tolist(), strict=True))
        return cls([*known], alphabet, not all(strings), [*known.values()])

    def of(self, strings: Array, n_jobs: int | None) -> FloatArray:
        listed = strings.tolist()
        blocks = string_blocks(listed, 100_000, 512)
        return np.concatenate(parallel_map(lambda part: self._of(listed[part]), blocks, n_jobs))

    def nearest(self, strings: Array, count: int) -> IntArray:
        """The places of the references that are the fewest edits from each string's beginning."""
        heads = [each[:_HEAD] for each in strings]
        parts = string_blocks(heads, 100_000, 512)
        return np.vstack([least(self._heads.to(heads[part]), count)[1] for part in parts])

    def foreign(self, strings: Sequence[str]) -> list[str]:
        """What is left of each without the known symbols."""
        known = dict.fromkeys(map(ord, self.alphabet))
        return [each.translate(known) for each in strings]

    def _of(self, strings: list[str]) -> FloatArray:
        bags, lengths = substring_bags(strings, _LENGTH, 1), lengths_of(strings)
        by_counts = self._bags.distances(bags) / (bags.squares[:, None] + self._bags.squares).clip(
            1
        )
        by_edits = self._heads.to([each[:_HEAD] for each in strings])
        nearest = np.array([least(each, _NEAREST)[0] for each in (np.sqrt(by_counts), by_edits)])
        shares = lengths_of(self.foreign(strings)) / lengths.clip(1)
        shares[lengths == 0] = not self.had_empty
        return np.asarray(np.log(nearest + _FLOOR).mean(axis=(0, 2)) + _OF_FOREIGN * shares**2)

    @cached_property
    def _bags(self) -> Bags:
        return substring_bags(self.references, _LENGTH, 1)

    @cached_property
    def _heads(self) -> EditDistances:
        return EditDistances([each[:_HEAD] for each in self.references], "levenshtein", True)


def most_strings(strings: Array, most_rows: int | None, most_symbols: int) -> int:
    """How many of them fit both bounds."""
    fitting = most_symbols * len(strings) // max(1, sum(map(len, strings)))
    return max(2, min(fitting, most_rows or fitting))


def sample_strings(
    strings: Array, labels: IntArray, most_rows: int | None, most_symbols: int, seed: int
) -> IntArray:
    return sample_rows(labels, most_strings(strings, most_rows, most_symbols), seed)
