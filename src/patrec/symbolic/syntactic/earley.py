"""Earley's parser with one symbol of lookahead, and the probabilities of Stolcke's."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from patrec.errors import InputError
from patrec.kernels.pool import checkpoint
from patrec.symbolic.syntactic.binary import BinaryGrammar
from patrec.symbolic.syntactic.closure import Item, UnitClosure, merged
from patrec.symbolic.syntactic.productions import Production, reached

MOST_STEPS = 20_000_000
_TRIAL_STEPS = 500_000  # after which the pace so far is trusted
_END = -1


class Chart(NamedTuple):
    """−ln P of the best tree and of all trees, and what was found on each span."""

    best: float
    total: float
    spans: dict[tuple[int, int], dict[int, Item]]


class _Prediction(NamedTuple):
    """The symbols that may begin at a place, and their rules A → B C by B."""

    symbols: set[int]
    pairs: dict[int, list[tuple[int, int, float, int]]]


class EarleyParser:
    """Left to right, keeping only what the string so far and its next symbol allow.

    The time is linear in the length for regular and most unambiguous grammars, and cubic at worst.
    """

    def __init__(self, grammar: BinaryGrammar, stochastic: bool) -> None:
        self.grammar, self.vanishing = grammar, grammar.vanishing()
        # Who can stand first or last in a symbol, and the reverse for the first.
        self.firsts, self.openers, self.lasts, self.before = (
            [list[int]() for _ in range(grammar.size)] for _ in range(4)
        )
        self.pairs: dict[int, list[int]] = defaultdict(list)
        for number, (head, body, _, _) in enumerate(grammar.rules):
            for symbol in body[:1] if body and body[0] not in self.vanishing else body:
                self.firsts[head].append(symbol)
                self.openers[symbol].append(head)
            self.lasts[head] += body[-1:] if body and body[-1] not in self.vanishing else body
            if len(body) == 2:
                self.pairs[head].append(number)
                self.before[body[1]].append(body[0])
        writing = reached(grammar.terminals.values(), self.openers)
        costs = {symbol: cost for symbol, (cost, _) in self.vanishing.items()}
        self.closure = UnitClosure(grammar, costs, writing, stochastic)
        self.lookaheads = {_END: (set[int](), reached([0], self.lasts))}

    def chart(self, string: str) -> Chart | None:
        """None if the string is not in the language."""
        if not string:
            if 0 not in self.vanishing:
                return None
            return Chart(self.vanishing[0][0], self.closure.vanishing[0], {})
        if not self.grammar.terminals.keys() >= set(string):
            return None
        codes = [*(self.grammar.terminals[letter] for letter in string), _END]
        predictions: dict[frozenset[int], _Prediction] = {}
        predicted = [self._predict([0])]
        # For each place and symbol, the rules whose first half ends there and that need it next.
        waiting: list[dict[int, list[tuple[int, int, float, float, int]]]] = [{}]
        spans: dict[tuple[int, int], dict[int, Item]] = {}
        steps = 0
        for stop in range(1, len(codes)):
            beginning, ending = self._lookahead(codes[stop])
            if codes[stop - 1] not in predicted[-1].symbols or codes[stop - 1] not in ending:
                return None
            found: dict[int, dict[int, Item]] = {stop - 1: {codes[stop - 1]: (0.0, 0.0, 0, 0)}}
            starts = [1 - stop]  # short spans first, as longer ones are built on them
            waiting.append({})
            while starts:
                start = -heapq.heappop(starts)
                items = spans[start, stop] = found[start]
                steps += self.closure.close(items, start, stop, predicted[start].symbols, ending)
                for symbol, (best, total, _, _) in items.items():
                    pairs = predicted[start].pairs.get(symbol, ())
                    for head, second, cost, rule in pairs:
                        if second in beginning:
                            half = head, start, best + cost, total + cost, rule
                            waiting[stop].setdefault(second, []).append(half)
                    halves = waiting[start].get(symbol, ())
                    for head, origin, first_best, first_total, rule in halves:
                        if head in ending:
                            if origin not in found:
                                found[origin] = {}
                                heapq.heappush(starts, -origin)
                            new = first_best + best, first_total + total, rule, start
                            found[origin][head] = merged(found[origin].get(head), new)
                    steps += 1 + len(pairs) + len(halves)
            if (needed := frozenset(waiting[stop])) not in predictions:
                predictions[needed] = self._predict(needed)
                steps += sum(map(len, predictions[needed].pairs.values()))
            predicted.append(predictions[needed])
            _check_pace(steps, stop, len(string))
        whole = spans.get((0, len(string)), {}).get(0)
        return None if whole is None else Chart(whole[0], whole[1], spans)

    def derivation(self, chart: Chart, length: int) -> list[Production]:
        return self.grammar.derivation(
            length, self.vanishing, lambda span: chart.spans[span[1:]][span[0]][2:]
        )

    def _predict(self, needed: Iterable[int]) -> _Prediction:
        prediction = _Prediction(reached(needed, self.firsts), {})
        for head in sorted(prediction.symbols):
            for number in self.pairs.get(head, ()):
                _, (first, second), cost, _ = self.grammar.rules[number]
                prediction.pairs.setdefault(first, []).append((head, second, cost, number))
        return prediction

    def _lookahead(self, terminal: int) -> tuple[set[int], set[int]]:
        """The symbols that can begin with this terminal, and those that it can follow."""
        if terminal not in self.lookaheads:
            beginning = reached([terminal], self.openers)
            ending = reached((s for each in beginning for s in self.before[each]), self.lasts)
            self.lookaheads[terminal] = beginning, ending
        return self.lookaheads[terminal]


def _check_pace(steps: int, done: int, length: int) -> None:
    checkpoint()
    if steps > _TRIAL_STEPS and steps * length > MOST_STEPS * done:
        raise InputError(
            f"Parsing a string of {length:,} symbols with this grammar is on course for more than "
            f"{MOST_STEPS:,} steps, which is the limit. Use shorter strings, or a less ambiguous "
            "grammar: write S -> S A | A in place of S -> S S | A."
        )
