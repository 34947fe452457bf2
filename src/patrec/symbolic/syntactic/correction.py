"""Error-correcting parsing: the derivation of least −ln P + penalty × edits."""

from collections.abc import Callable, Sequence

import numpy as np

from patrec.arrays import IntArray
from patrec.kernels.correcting import EXTRA, NONE, correct_linear, correct_spans
from patrec.kernels.pool import blocks, checkpoint
from patrec.stats.validation import require
from patrec.symbolic.syntactic.binary import BinaryGrammar, Span
from patrec.symbolic.syntactic.productions import Production, cheapest, check_tree_size

MOST_CELLS = 2**26  # of a parser's table
MOST_STEPS = 10**10
_STEPS_AT_ONCE = 2**22


def linear_side(productions: Sequence[Production]) -> int:
    """1 if a nonterminal only ever stands last in a body, −1 if only first, else 0."""
    for side, others in (1, slice(None, -1)), (-1, slice(1, None)):
        if all(isinstance(s, str) for each in productions for s in each.body[others]):
            return side
    return 0


def _require_room(string: str, cells: int, steps: int) -> None:
    require(
        cells <= MOST_CELLS and steps <= MOST_STEPS,
        f"Correcting a string of {len(string):,} symbols with this grammar takes {cells:,} cells "
        f"and {steps:,} steps; the limits are {MOST_CELLS:,} and {MOST_STEPS:,}. Use shorter "
        "strings or a smaller grammar. A regular one needs far less than a context-free one.",
    )


class LinearCorrector:
    """Viterbi's search through a regular grammar's automaton, in time ∝ length × productions.

    A left-linear grammar is run on the reversed string.
    """

    def __init__(self, productions: Sequence[Production], count: int) -> None:
        self.side, self.size = linear_side(productions), count + 1
        arcs: list[tuple[int, int, int, float, Production | None]] = []
        for production in productions:
            body = production.body[:: self.side]
            last = body[-1] + 1 if body and isinstance(body[-1], int) else 0
            letters = [ord(s) for s in body if isinstance(s, str)] or [NONE]
            inner = range(self.size, self.size + len(letters) - 1)
            self.size += len(inner)
            states = [production.head + 1, *inner, last]
            arcs.append((states[0], letters[0], states[1], production.cost, production))
            arcs += [
                (states[i], letters[i], states[i + 1], 0, None) for i in range(1, len(letters))
            ]
        # Costs spread backwards from the end, so in this order few passes settle them.
        depths = cheapest([(0, (), 0), *((arc[0], (arc[2],), 1) for arc in arcs)])
        arcs.sort(key=lambda arc: depths[arc[2]][0])
        self.rules = np.array([arc[:3] for arc in arcs], np.int64)
        self.weights = np.array([arc[3] for arc in arcs], np.float64)
        self.targets, self.sources = self.rules[:, 2].tolist(), [arc[4] for arc in arcs]

    def cost(self, string: str, penalty: float) -> float:
        return self._search(string, penalty)[0]

    def derivation(self, string: str, penalty: float) -> list[Production]:
        choices = self._search(string, penalty)[1]
        steps, state, place, nodes = [], 1, 0, 0
        while state:
            if (choice := choices.item(place, state)) == EXTRA:
                place += 1
                continue
            if (source := self.sources[choice // 2]) is not None:
                steps.append(source)
                check_tree_size(nodes := nodes + len(source.body))
            state, place = self.targets[choice // 2], place + choice % 2
        return steps

    def _search(self, string: str, penalty: float) -> tuple[float, IntArray]:
        columns = len(string) + 1
        _require_room(string, columns * self.size, columns * len(self.rules))
        codes = np.array([*map(ord, string[:: self.side]), NONE], np.int64)
        costs, choices = np.full((2, self.size), np.inf), np.empty((columns, self.size), np.int32)
        for part in reversed(blocks(columns, 1 + _STEPS_AT_ONCE // len(self.rules))):
            checkpoint()
            correct_linear(
                self.rules, self.weights, penalty, codes, part.start, part.stop, costs, choices
            )
        return float(costs[0, 1]), choices


class SpanCorrector:
    """The least cost of each symbol on each span of the string, in time ∝ length³ × productions."""

    def __init__(self, grammar: BinaryGrammar) -> None:
        self.grammar = grammar
        self.numbers = [number for number, rule in enumerate(grammar.rules) if len(rule.body) == 2]
        pairs = [grammar.rules[number] for number in self.numbers]
        self.pairs = np.array([(rule.head, *rule.body) for rule in pairs], np.int64)
        self.weights = np.array([rule.cost for rule in pairs], np.float64)

    def cost(self, string: str, penalty: float) -> float:
        return self._search(string, penalty)[0]

    def derivation(self, string: str, penalty: float) -> list[Production]:
        return self._search(string, penalty)[1]()

    def _search(self, string: str, penalty: float) -> tuple[float, Callable[[], list[Production]]]:
        grammar, ends = self.grammar, len(string) + 1
        shape = (grammar.size, ends, ends)
        _require_room(string, grammar.size * ends**2, len(self.pairs) * ends**3 // 6)
        vanishing = grammar.vanishing(penalty)
        units = grammar.units({symbol: cost for symbol, (cost, _) in vanishing.items()})
        order = {symbol: place for place, symbol in enumerate(vanishing)}
        units.sort(key=lambda unit: order[unit.child])  # children first, so few passes settle them
        costs = np.full(shape, np.inf)
        choices, splits = np.zeros(shape, np.int32), np.zeros(shape, np.int16)

        # All symbols of a span are errors under A → ε, and under a terminal all but one match.
        lengths = np.abs(np.arange(ends) - np.arange(ends)[:, None])
        for letter, symbol in grammar.terminals.items():
            seen = np.cumsum([0, *(each == letter for each in string)])
            costs[symbol] = penalty * (lengths - (seen != seen[:, None]))
        for number, rule in enumerate(grammar.rules):
            if not rule.body:  # a head has at most one such rule
                costs[rule.head], choices[rule.head] = rule.cost + penalty * lengths, -1 - number

        links = np.array([unit[:2] for unit in units], np.int64).reshape(-1, 2)
        link_costs = np.array([unit.cost for unit in units], np.float64)
        for length in range(1, ends):
            checkpoint()
            correct_spans(
                self.pairs, self.weights, links, link_costs, length, costs, choices, splits
            )

        def choice(span: Span) -> tuple[int, int]:
            if (chosen := choices.item(span)) < 0:
                return -1 - chosen, 0
            if chosen < len(self.numbers):
                return self.numbers[chosen], splits.item(span)
            unit = units[chosen - len(self.numbers)]
            return unit.rule, span[1 if unit.side else 2]

        cost = float(costs[0, 0, -1]) if string else vanishing[0][0]
        return cost, lambda: grammar.derivation(len(string), vanishing, choice)
