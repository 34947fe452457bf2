"""Stochastic regular grammars that know the position in the string."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.pool import checkpoint
from patrec.kernels.profiles import MARGIN, MOVES, count_uses, log_probabilities
from patrec.symbolic.syntactic.grammar import Grammar, checked_strings
from patrec.symbolic.syntactic.notation import Written
from patrec.symbolic.syntactic.productions import Production

MOST_POSITIONS = 1024
MOST_FOR_MEMORY = 8  # symbols. With more, a position's pairs of them are too rare to be counted
_MOST_CELLS = 2**25  # of the forward pass over one string, and of all classes' tables
_STEPS_AT_ONCE = 2**24
_ROUNDS = 4  # of Baum-Welch. More fit the training strings better, and new ones no better
# How many uses each estimate borrows from the coarser one behind it.
_FROM_NEIGHBOURS, _FROM_POSITION = 4, 20


class Shape(NamedTuple):
    """What is believed of a profile before any string is seen."""

    pace: int  # positions for each symbol
    slip: float  # the odds of a move that is one longer, or one shorter, than the pace
    firmness: float  # of that belief, in uses
    blur: float  # how like its neighbours a position is


ELASTIC, RIGID = Shape(2, 0.09, 8, 0.9), Shape(1, 0.01, 1000, 0)


class Coded(NamedTuple):
    """Strings as rows of a profile's table. String s is `codes[bounds[s]:bounds[s + 1]]`."""

    codes: IntArray
    bounds: IntArray

    @classmethod
    def of(cls, strings: Sequence[str], alphabet: str) -> "Coded":
        """A foreign symbol is numbered last, and so is the nothing before a string's first."""
        known, points = _points(alphabet), _points("".join(strings))
        places = np.searchsorted(known, points)
        codes = np.where(np.append(known, -1)[places] == points, places, len(known))
        bounds = np.cumsum([0, *map(len, strings)], dtype=np.int64)
        if len(known) <= MOST_FOR_MEMORY:
            before = np.append(0, codes)
            before[bounds] = len(known)
            codes = before[:-1] * (len(known) + 1) + codes
        return cls(codes.astype(np.int64), bounds)

    def parts(self, positions: int) -> Iterator[tuple[slice, IntArray]]:
        """Runs of strings that take a moment each, with their bounds."""
        cuts = np.flatnonzero(np.diff(self.bounds[:-1] * positions // _STEPS_AT_ONCE)) + 1
        for start, stop in pairwise([0, *cuts, len(self.bounds) - 1]):
            checkpoint()
            yield slice(start, stop), self.bounds[start : stop + 1]


@dataclass(frozen=True, eq=False)
class Profile:
    """Productions Sⱼ → a Sⱼ₊ₘ for moves m of 0 to 3, and Sⱼ → ε.

    Staying and leaping absorb extra and missing symbols, and every symbol has some probability at
    every position, so the grammar corrects errors by itself, at costs learned for each place.

    Attributes
    ----------
    alphabet
        The known symbols, in order. One more row of `moves` stands for any other.
    moves
        P(symbol, move), as previous symbols × symbols × moves × positions. With more than 8 known
        symbols the previous one is ignored, and the first axis has length 1.
    stops
        The probability that the string ends at each position.
    """

    alphabet: str
    moves: FloatArray
    stops: FloatArray

    @classmethod
    def learn(
        cls, strings: Sequence[str], alphabet: str, shape: Shape, sharers: int = 1
    ) -> "Profile":
        """Spread each string evenly over the positions, then let Baum-Welch align them."""
        coded, symbols = Coded.of(strings, alphabet), len(alphabet) + 1
        lengths, memory = np.diff(coded.bounds), memory_for(alphabet)
        room = _MOST_CELLS // max(lengths.max(), sharers * memory * symbols * MOVES)
        last = int(min(shape.pace * lengths.mean(), MOST_POSITIONS - 1, room))
        pace = last / max(lengths.mean(), 1)
        usual = shape.slip ** np.abs(np.arange(MOVES) - max(pace, 1))
        usual *= min(pace, 1) / usual.sum()
        usual[0] += 1 - min(pace, 1)

        steps = np.arange(len(coded.codes)) - np.repeat(coded.bounds[:-1], lengths)
        places = np.rint(steps * last / np.repeat(lengths, lengths)).astype(np.int64)
        seen = np.bincount(coded.codes * (last + 1) + places, None, memory * symbols * (last + 1))
        uses = seen.reshape(memory, symbols, 1, -1) * usual[:, None]
        ends = np.append(np.zeros(last), len(strings))
        for _ in range(_ROUNDS):
            uses, ends = cls(alphabet, *_estimates(uses, ends, usual, shape))._uses(coded)
        moves, stops = _estimates(uses, ends, usual, shape)
        return cls(alphabet, moves.astype(np.float32), stops)

    def log_probabilities(self, coded: Coded) -> FloatArray:
        table, stops = self._padded
        out, rows = np.empty(len(coded.bounds) - 1), np.zeros((2, len(stops)))
        for part, bounds in coded.parts(len(stops)):
            log_probabilities(table, stops, coded.codes, bounds, rows, out[part])
        return out

    @cached_property
    def grammar(self) -> Grammar:
        """Its productions over the known symbols. S7_2 is position 7 after symbol number 2."""
        memory, known = len(self.moves), len(self.alphabet)
        states = [(0, memory - 1)]
        numbers, productions = {states[0]: 0}, []
        for head, (position, before) in enumerate(states):  # the list grows meanwhile
            chances = self.moves[before, :known, :, position].astype(np.float64)
            total = float(chances.sum() + self.stops[position])
            for symbol, move in np.argwhere(chances).tolist():
                if (state := (position + move, symbol % memory)) not in numbers:
                    numbers[state] = len(states)
                    states.append(state)
                body = self.alphabet[symbol], numbers[state]
                productions.append(Production(head, body, chances.item(symbol, move) / total))
            productions.append(Production(head, (), self.stops.item(position) / total))
        names = [f"S{j}" + f"_{before}" * (before < memory - 1) for j, before in states]
        return Grammar.of(Written(tuple(names), tuple(productions), True))

    @cached_property
    def _padded(self) -> tuple[FloatArray, FloatArray]:
        table = np.zeros((len(self.moves) * self.moves.shape[1], MOVES, MARGIN + len(self.stops)))
        table[..., MARGIN:] = self.moves.reshape(len(table), MOVES, -1)
        return table, np.append(np.zeros(MARGIN), self.stops)

    def _uses(self, coded: Coded) -> tuple[FloatArray, FloatArray]:
        """How often the strings are expected to use each production."""
        table, stops = self._padded
        uses, ends, longest = (
            np.zeros_like(table),
            np.zeros_like(stops),
            np.diff(coded.bounds).max(),
        )
        forward, backward = np.zeros((longest + 1, len(stops))), np.zeros((2, len(stops) + MARGIN))
        scales = np.zeros(longest)
        for _, bounds in coded.parts(len(stops)):
            count_uses(table, stops, coded.codes, bounds, forward, scales, backward, uses, ends)
        return (uses * table)[..., MARGIN:].reshape(self.moves.shape), (ends * stops)[MARGIN:]


def infer_profile(strings: Any, *, rigid: bool = False) -> Grammar:
    """A stochastic regular grammar with nonterminals for the positions along the strings.

    It gives every string over their symbols some probability. `rigid` is for strings that are
    aligned already.

    >>> grammar = infer_profile(["abbc", "abc", "abbbc", "aabbc"])
    >>> grammar.probability("abbc") > 100 * grammar.probability("cbba") > 0
    True
    """
    strings = checked_strings(strings)
    return Profile.learn(strings, alphabet_of(strings), RIGID if rigid else ELASTIC).grammar


def alphabet_of(strings: Sequence[str]) -> str:
    return "".join(sorted(set("".join(strings))))


def memory_for(alphabet: str) -> int:
    """The previous symbols that a profile tells apart."""
    return len(alphabet) + 1 if len(alphabet) <= MOST_FOR_MEMORY else 1


def _points(text: str) -> IntArray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _estimates(
    uses: FloatArray, ends: FloatArray, usual: FloatArray, shape: Shape
) -> tuple[FloatArray, FloatArray]:
    """Probabilities from counts, each drawn towards a coarser estimate, so that none is 0."""

    def shares(counts: FloatArray, axis: int | tuple[int, ...] = 0) -> FloatArray:
        return np.asarray(counts / counts.sum(axis, keepdims=True))

    joint = uses.sum(axis=0)
    written = joint.sum(axis=1)
    overall = shares(written.sum(axis=1, keepdims=True) + 0.5)
    beside = np.c_[written[:, :1], written[:, :-1]] + np.c_[written[:, 1:], written[:, -1:]]
    nearby = shape.blur * shares(beside + 2 * overall) + (1 - shape.blur) * overall
    symbols = shares(written + _FROM_NEIGHBOURS * nearby)

    within = np.arange(len(ends)) + np.arange(MOVES)[:, None] < len(ends)
    moves = shares((joint.sum(axis=0) + shape.firmness * usual[:, None]) * within)
    both: FloatArray = symbols[:, None] * shares(joint * within + shape.firmness * moves, 1)
    both = shares(uses * within + _FROM_POSITION * both, (1, 2)) if len(uses) > 1 else both[None]
    stops = (ends + 1e-3) / (ends + written.sum(axis=0) + 1)
    return both * (1 - stops), stops
