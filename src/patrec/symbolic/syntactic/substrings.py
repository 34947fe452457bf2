"""The substrings of many strings at once, and where they stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.symbolic.syntactic.bags import Bags, Keys, mixed

LONGEST_SUBSTRING = 32
MOST_ZONES = 1000
_START = np.uint64(2**40)  # above any code, so that no key is that of a shorter substring
_POWER = 0.75  # of the counts, so that a long run of one symbol does not outweigh all else


@dataclass(frozen=True)
class Symbols:
    """All symbols end to end: each one's code, its string, and its place in that."""

    codes: Keys
    owners: IntArray
    places: IntArray
    lengths: IntArray  # of the strings

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        lengths = lengths_of(strings)
        codes = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), "<u4")
        owners = np.repeat(np.arange(len(strings)), lengths)
        places = np.arange(len(codes)) - (np.cumsum(lengths) - lengths)[owners]
        return cls(codes.astype(np.uint64), owners, places, lengths)

    def substrings(self, longest: int) -> Iterator[tuple[int, IntArray, Keys]]:
        """For each length from 1: where the substrings start among the symbols, and their keys."""
        room = self.lengths[self.owners] - self.places
        starts, keys = np.arange(len(room)), np.full(len(room), _START)
        for length in range(1, longest + 1):
            fits = room[starts] >= length
            starts = starts[fits]
            keys = mixed(keys[fits] + self.codes[starts + length - 1])
            yield length, starts, keys


def substring_bags(strings: Sequence[str], longest: int, zones: int) -> Bags:
    """How often each substring occurs in each of `zones` stretches of its string.

    An occurrence is shared between the two nearest zones, so a small shift changes little.

    >>> substring_bags(["abb", ""], 2, 1).counts.sum(axis=1).round(2)  # a, b twice, ab, bb
    array([4.68, 0.  ])
    """
    symbols = Symbols.of(strings)

    def occurrences() -> Iterator[tuple[IntArray, Keys, FloatArray]]:
        for length, starts, keys in symbols.substrings(longest):
            owners = symbols.owners[starts]
            if zones == 1:
                yield owners, keys, np.ones(len(keys))
                continue
            middles = (symbols.places[starts] + length / 2) / symbols.lengths[owners]
            onward, zone = np.modf(middles * (zones - 1))
            keys = keys + zone.astype(np.uint64)
            yield np.tile(owners, 2), np.r_[keys, keys + np.uint64(1)], np.r_[1 - onward, onward]

    return Bags.of(len(strings), occurrences(), _POWER)


def lengths_of(strings: Sequence[str]) -> IntArray:
    return np.fromiter(map(len, strings), np.int64, len(strings))


def string_blocks(strings: Sequence[str], most_symbols: int, most_strings: int) -> list[slice]:
    """Consecutive slices within both bounds. A longer string has one to itself.

    >>> string_blocks(["aa", "b", "cccc", "d"], 3, 10)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None)]
    """
    totals, found, start = np.r_[0, np.cumsum(lengths_of(strings))], [], 0
    while start < len(strings):
        stop = int(np.searchsorted(totals, totals[start] + most_symbols, "right")) - 1
        found.append(slice(start, start := max(start + 1, min(stop, start + most_strings))))
    return found
