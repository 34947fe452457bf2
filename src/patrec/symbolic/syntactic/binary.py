"""A grammar with at most two symbols in a body, as the context-free parsers need it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patrec.symbolic.syntactic.productions import Production, cheapest, check_tree_size

Span = tuple[int, int, int]  # a symbol, and where its part of the string starts and stops


class Rule(NamedTuple):
    head: int
    body: tuple[int, ...]
    cost: float
    source: Production | None  # None for the later links of a long production


class Unit(NamedTuple):
    """A rule of which one symbol, the child, covers the whole span: any other derives nothing."""

    head: int
    child: int
    cost: float
    rule: int
    side: int


class BinaryGrammar:
    """A → B C D becomes A → B X and X → C D. Terminals are numbered after the nonterminals."""

    def __init__(self, productions: Sequence[Production], count: int) -> None:
        letters = sorted({s for each in productions for s in each.body if isinstance(s, str)})
        self.terminals = {letter: count + place for place, letter in enumerate(letters)}
        self.size = count + len(letters)
        self.rules: list[Rule] = []
        for production in productions:
            body = [self.terminals[s] if isinstance(s, str) else s for s in production.body]
            link = Rule(production.head, (), production.cost, production)
            for symbol in body[:-2]:
                self.rules.append(link._replace(body=(symbol, self.size)))
                link = Rule(self.size, (), 0.0, None)
                self.size += 1
            self.rules.append(link._replace(body=tuple(body[-2:])))

    def vanishing(self, penalty: float = math.inf) -> dict[int, tuple[float, int]]:
        """The least cost of deriving nothing, and its rule. A terminal costs `penalty`."""
        missing = [(each, (), penalty) for each in self.terminals.values() if penalty < math.inf]
        return cheapest([*(rule[:3] for rule in self.rules), *missing])

    def units(self, vanishing: dict[int, float]) -> list[Unit]:
        return [
            Unit(head, child, cost + sum(vanishing[other] for other in others), number, side)
            for number, (head, body, cost, _) in enumerate(self.rules)
            for side, child in enumerate(body)
            if not (others := body[:side] + body[side + 1 :]) or others[0] in vanishing
        ]

    def derivation(
        self,
        length: int,
        vanishing: dict[int, tuple[float, int]],
        choice: Callable[[Span], tuple[int, int]],
    ) -> list[Production]:
        """The leftmost derivation. `choice` gives a span's rule, and where its halves meet."""
        terminals = set(self.terminals.values())
        pending, steps, nodes = [(0, 0, length)], [], 0
        while pending:
            symbol, start, stop = span = pending.pop()
            if symbol in terminals:
                continue
            number, split = choice(span) if start < stop else (vanishing[symbol][1], start)
            _, body, _, source = self.rules[number]
            if source is not None:
                steps.append(source)
                check_tree_size(nodes := nodes + len(source.body))
            if len(body) == 2:
                pending += [(body[1], split, stop), (body[0], start, split)]
            elif body:
                pending.append((body[0], start, stop))
        return steps
