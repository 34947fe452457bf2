"""Sums over the endlessly many derivations that empty and cyclic productions allow."""

import heapq
import math
from collections import defaultdict
from collections.abc import Container
from graphlib import TopologicalSorter

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from patrec.arrays import Array
from patrec.stats.validation import require
from patrec.symbolic.syntactic.binary import BinaryGrammar, Unit

LONGEST_CYCLE = 1000
_MOST_NEWTON_STEPS = 200

# For a symbol on a span: −ln P of its best tree and of all its trees, and the rule and split.
Item = tuple[float, float, int, int]


def merged(old: Item | None, new: Item) -> Item:
    if old is None:
        return new
    total = min(old[1], new[1]) - math.log1p(math.exp(-abs(old[1] - new[1])))
    best = new if new[0] < old[0] else old
    return best[0], total, best[2], best[3]


def vanishing_totals(grammar: BinaryGrammar, best: dict[int, float]) -> dict[int, float]:
    """−ln P(A derives nothing): the least root of x_A = Σ p · x_B · x_C, by Newton's method."""
    if not best:
        return {}
    places, size = {symbol: place for place, symbol in enumerate(best)}, len(best)
    rules = [rule for rule in grammar.rules if all(s in best for s in rule.body)]
    heads, lefts, rights = np.array(
        [[*(places[s] for s in (rule.head, *rule.body)), size, size][:3] for rule in rules]
    ).T
    chances, x = np.exp([-rule.cost for rule in rules]), np.append(np.zeros(size), 1)
    for _ in range(_MOST_NEWTON_STEPS):
        gaps = (np.bincount(heads, chances * x[lefts] * x[rights], size) - x[:-1]).clip(0)
        if (gaps <= 1e-16 * x[:-1]).all():
            break
        slopes = np.r_[chances * x[rights], chances * x[lefts]]
        jacobian = sparse.csc_array(
            (slopes, (np.r_[heads, heads], np.r_[lefts, rights])), (size, size + 1)
        )[:, :size]
        try:
            step = splu(sparse.csc_array(sparse.identity(size) - jacobian)).solve(gaps)
        except RuntimeError:  # singular, so x is at a double root
            break
        x, before = np.append((x[:-1] + step.clip(0)).clip(0, 1), 1), x
        if (x == before).all():
            break
    return {s: -math.log(x[place]) if x[place] > 1e-300 else best[s] for s, place in places.items()}


class UnitClosure:
    """Carries the symbols found on a span up through the rules A → B, around cycles too.

    Symbols that derive each other form a group, whose totals are (I − U)⁻¹ times what comes in.
    """

    def __init__(
        self,
        grammar: BinaryGrammar,
        vanishing: dict[int, float],
        writing: Container[int],
        stochastic: bool,
    ) -> None:
        self.vanishing = totals = vanishing_totals(grammar, vanishing) if stochastic else vanishing
        self.parents: dict[int, list[tuple[Unit, float]]] = defaultdict(list)
        for unit, summed in zip(grammar.units(vanishing), grammar.units(totals), strict=True):
            if unit.child in writing:
                self.parents[unit.child].append((unit, summed.cost))
        units = [pair for pairs in self.parents.values() for pair in pairs]
        links = np.array([unit[:2] for unit, _ in units], np.int32).reshape(-1, 2)
        graph = sparse.csr_array((np.ones(len(links)), tuple(links.T)), (grammar.size,) * 2)
        self.group = _children_first(connected_components(graph, connection="strong")[1], links)
        self.members: dict[int, list[int]] = defaultdict(list)
        for symbol, group in enumerate(self.group):
            self.members[group].append(symbol)
        cyclic = {self.group[u.head] for u, _ in units if self.group[u.head] == self.group[u.child]}
        self.sums = {group: self._sums(group) if stochastic else None for group in cyclic}

    def close(
        self,
        items: dict[int, Item],
        start: int,
        stop: int,
        wanted: Container[int],
        ahead: Container[int],
    ) -> int:
        """Add to `items` the symbols that are both `wanted` and `ahead`. Gives the steps taken."""
        queued = {self.group[symbol] for symbol in items}
        pending, steps = sorted(queued), 0
        while pending:
            if (group := heapq.heappop(pending)) in self.sums:
                self._go_round(group, items, start, stop)
            for child in self.members[group]:
                best, total = items[child][:2]
                for unit, summed in self.parents.get(child, ()):
                    steps += 1
                    above = self.group[head := unit.head]
                    if above != group and head in wanted and head in ahead:
                        new = (
                            best + unit.cost,
                            total + summed,
                            unit.rule,
                            start if unit.side else stop,
                        )
                        items[head] = merged(items.get(head), new)
                        if above not in queued:
                            queued.add(above)
                            heapq.heappush(pending, above)
        return steps

    def _sums(self, group: int) -> Array:
        places = {symbol: place for place, symbol in enumerate(self.members[group])}
        require(
            len(places) <= LONGEST_CYCLE,
            f"More than {LONGEST_CYCLE:,} nonterminals of this stochastic grammar derive each "
            "other without writing a symbol, which is the limit. Remove some like A -> B.",
        )
        system = np.eye(len(places))
        for child, place in places.items():
            for unit, summed in self.parents[child]:
                if unit.head in places:
                    system[places[unit.head], place] -= math.exp(-summed)
        return np.linalg.pinv(system, 0)

    def _go_round(self, group: int, items: dict[int, Item], start: int, stop: int) -> None:
        members = self.members[group]
        entering = np.array([items[s][1] if s in items else np.inf for s in members])
        pending = sorted((items[s][0], s) for s in members if s in items)
        while pending:  # Dijkstra's search for the best trees
            best, child = heapq.heappop(pending)
            for unit, _ in self.parents[child] if best == items[child][0] else ():
                cost, head = best + unit.cost, unit.head
                if self.group[head] == group and (head not in items or cost < items[head][0]):
                    items[head] = cost, cost, unit.rule, start if unit.side else stop
                    heapq.heappush(pending, (cost, head))
        if (sums := self.sums[group]) is not None:
            least = float(entering.min())
            for symbol, share in zip(members, sums @ np.exp(least - entering), strict=True):
                best, _, rule, split = items[symbol]
                total = min(best, least - math.log(share)) if share > 0 else best
                items[symbol] = best, total, rule, split


def _children_first(groups: Array, links: Array) -> list[int]:
    """The groups numbered anew, so that a child's comes before its head's."""
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(groups.tolist(), ()))
    for head, child in groups[links].tolist():
        if head != child:
            order.add(head, child)
    ranks = {group: rank for rank, group in enumerate(order.static_order())}
    return [ranks[group] for group in groups.tolist()]
