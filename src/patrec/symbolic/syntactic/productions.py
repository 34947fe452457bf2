"""Productions, and the trees that they build."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from patrec.errors import InputError

LONGEST_STRING = 1_000_000
MOST_SYMBOLS = 500_000  # of a grammar: each production's head and body
MOST_NODES = 2_000_000  # of a tree
_MOST_INDENTS = 40


class Production(NamedTuple):
    """head → body. A nonterminal is its number, and a terminal a string of one character."""

    head: int
    body: tuple[int | str, ...]
    probability: float = 1.0

    @property
    def cost(self) -> float:
        return -math.log(self.probability)


@dataclass(eq=False, repr=False)
class Tree:
    """A parse tree. Each child is a tree or a terminal. No method recurses, so any depth will do.

    `repr` gives it in brackets, and `print` as an outline.
    """

    symbol: str
    children: list["Tree | str"] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[int, "Tree | str"]]:
        """Each node with its depth, parents first and from left to right."""
        pending: list[tuple[int, Tree | str]] = [(0, self)]
        while pending:
            depth, node = pending.pop()
            yield depth, node
            if isinstance(node, Tree):
                pending.extend((depth + 1, child) for child in reversed(node.children))

    @property
    def string(self) -> str:
        """The terminals at its leaves."""
        return "".join(node for _, node in self.walk() if isinstance(node, str))

    def __repr__(self) -> str:
        parts, unclosed = [], 0
        for depth, node in self.walk():
            parts.append(")" * (unclosed - depth) + " " * (depth > 0))
            parts.append(f"({node.symbol}" if isinstance(node, Tree) else repr(node))
            unclosed = depth + isinstance(node, Tree)
        return "".join(parts) + ")" * unclosed

    def __str__(self) -> str:
        return "\n".join(
            "  " * min(depth, _MOST_INDENTS)
            + f"[{depth}] " * (depth > _MOST_INDENTS)
            + (node.symbol if isinstance(node, Tree) else repr(node))
            for depth, node in self.walk()
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._flat() == other._flat()

    def __reduce__(self) -> tuple[object, ...]:
        return _unflattened, (self._flat(),)  # pickle and deepcopy would recurse

    def _flat(self) -> list[tuple[int, bool, str]]:
        return [
            (depth, True, node.symbol) if isinstance(node, Tree) else (depth, False, node)
            for depth, node in self.walk()
        ]


def _unflattened(nodes: list[tuple[int, bool, str]]) -> Tree:
    path = [Tree(nodes[0][2])]
    for depth, is_tree, symbol in nodes[1:]:
        del path[depth:]
        path[-1].children.append(node := Tree(symbol) if is_tree else symbol)
        if isinstance(node, Tree):
            path.append(node)
    return path[0]


def tree_of(derivation: Iterable[Production], names: Sequence[str]) -> Tree:
    """The tree of a leftmost derivation."""
    pending = [root := Tree(names[0])]
    for production in derivation:
        node = pending.pop()
        node.children = [s if isinstance(s, str) else Tree(names[s]) for s in production.body]
        pending.extend(child for child in reversed(node.children) if isinstance(child, Tree))
    return root


def check_tree_size(nodes: int) -> None:
    if nodes > MOST_NODES:
        raise InputError(
            f"The parse tree has more than {MOST_NODES:,} nodes, which is the limit. "
            "Use a shorter string, or a grammar with fewer levels."
        )


def cheapest(
    rules: Sequence[tuple[int, Sequence[int], float]],
) -> dict[int, tuple[float, int]]:
    """For rules (head, nonterminals, cost): each head's least total cost, and the rule for it.

    Knuth's generalisation of Dijkstra's search. A head whose derivations never end is left out.
    """
    users = defaultdict(list)
    for number, (_, body, _) in enumerate(rules):
        for symbol in body:
            users[symbol].append(number)
    missing, totals = [len(body) for _, body, _ in rules], [cost for _, _, cost in rules]
    ready = sorted((totals[number], number) for number in range(len(rules)) if not missing[number])
    best: dict[int, tuple[float, int]] = {}
    while ready:
        cost, number = heapq.heappop(ready)
        if (head := rules[number][0]) in best:
            continue
        best[head] = cost, number
        for user in users[head]:
            missing[user] -= 1
            totals[user] += cost
            if not missing[user]:
                heapq.heappush(ready, (totals[user], user))
    return best


def endless(productions: Sequence[Production], count: int) -> list[int]:
    """Those of `count` nonterminals that derive no string."""
    ending = cheapest(
        [(head, [s for s in body if isinstance(s, int)], 0) for head, body, _ in productions]
    )
    return [symbol for symbol in range(count) if symbol not in ending]


def reached(starts: Iterable[int], links: Sequence[Iterable[int]]) -> set[int]:
    """The starts, and all that their links lead to."""
    pending = list(found := set(starts))
    while pending:
        for symbol in links[pending.pop()]:
            if symbol not in found:
                found.add(symbol)
                pending.append(symbol)
    return found
