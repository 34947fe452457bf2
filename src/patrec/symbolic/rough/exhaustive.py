"""All reducts of a consistent table, or all the smallest.

Two rows of different labels give a clause: the columns in which they differ. The reducts are the
minimal sets that meet every clause. Few clauses matter, so the n × n discernibility matrix is never
made: the sets that meet the clauses so far are tried on the table, and each that fails shows more.
Sets of columns and of clauses are the bits of an integer.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.symbolic.rough.partitions import members, partition

MOST_COLUMNS = 200
_PAIRS, _CLAUSES_AT_ONCE, _FAILURES_IN_A_ROUND = 1000, 30, 30


class TooMuchWorkError(Exception):
    pass


class Search:
    """`effort` is counted in steps of the search, of some microseconds each."""

    def __init__(self, columns: list[Array], labels: IntArray, effort: float) -> None:
        if len(columns) > MOST_COLUMNS:
            raise TooMuchWorkError
        self.columns, self.labels, self.effort = columns, labels, effort
        self.clauses: list[int] = []
        self.proven: set[int] = set()
        self.random = np.random.default_rng(0)

    def smallest(self) -> list[list[int]]:
        return next(found for size in count() if (found := self.up_to(size)))

    def up_to(self, size: int) -> list[list[int]]:
        """All reducts of at most so many columns, the smallest first."""
        while True:
            found, failures = [], 0
            new: list[int] = []
            for chosen in self._hitting_sets(size):
                self._spend(1 + len(new) / 100)
                if not all(chosen & clause for clause in new):
                    continue
                if missed := self._missed(chosen):
                    new += missed
                    if (failures := failures + 1) == _FAILURES_IN_A_ROUND:
                        break
                else:
                    found.append(chosen)
            if not new:
                return sorted(
                    ([*_bits(each)] for each in found), key=lambda each: (len(each), each)
                )
            self._spend((len(self.clauses) + len(new)) ** 2 / 200)
            self.clauses = _absorbed(self.clauses + new)

    def _missed(self, chosen: int) -> list[int]:
        """Some short clauses that the set does not meet."""
        if chosen in self.proven:
            return []
        labels = self.labels
        self._spend(20 + len(labels) * (10 + chosen.bit_count()) / 2000)
        blocks = partition((self.columns[each] for each in _bits(chosen)), len(labels))
        others = members(blocks)[blocks]
        if not len(rows := np.flatnonzero(labels != labels[others])):
            self.proven.add(chosen)
            return []
        self._spend(200 + 3 * len(self.columns))
        rows = self.random.permutation(rows)[:_PAIRS]
        differences = np.array([each[rows] != each[others[rows]] for each in self.columns]).T
        shortest = np.argsort(differences.sum(axis=1), kind="stable")[:_CLAUSES_AT_ONCE]
        packed = np.packbits(differences[shortest], axis=1, bitorder="little")
        return _absorbed([int.from_bytes(each.tobytes(), "little") for each in packed])

    def _hitting_sets(self, size: int) -> Iterator[int]:
        """Murakami and Uno's search: each column chosen must keep a clause that only it meets."""
        clauses, meets = self.clauses, [0] * len(self.columns)
        for number, clause in enumerate(clauses):
            self._spend(clause.bit_count() / 10)
            for column in _bits(clause):
                meets[column] |= 1 << number

        def extended(chosen: int, own: list[int], unmet: int, allowed: int) -> Iterator[int]:
            if not unmet:
                yield chosen
            elif len(own) < size:
                choices = clauses[next(_bits(unmet))] & allowed
                allowed &= ~choices
                self._spend(choices.bit_count() * (1 + len(clauses) / 4000) / 2)
                for column in _bits(choices):
                    rest = unmet & ~meets[column]
                    if not rest or len(own) + 1 < size:
                        kept = [each & ~meets[column] for each in own]
                        if all(kept):
                            kept.append(unmet ^ rest)
                            yield from extended(chosen | 1 << column, kept, rest, allowed)
                    allowed |= 1 << column

        return extended(0, [], (1 << len(clauses)) - 1, (1 << len(self.columns)) - 1)

    def _spend(self, steps: float) -> None:
        self.effort -= steps
        if self.effort < 0:
            raise TooMuchWorkError


def _absorbed(clauses: list[int]) -> list[int]:
    """The shortest first, without those that hold another."""
    kept: list[int] = []
    for clause in sorted(set(clauses), key=lambda each: (each.bit_count(), each)):
        lacking = ~clause
        if all(each & lacking for each in kept):
            kept.append(clause)
    return kept


def _bits(number: int) -> Iterator[int]:
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest
