"""Regular grammars from examples: k-testable ones, and those found by merging states."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from patrec.kernels.pool import checkpoint
from patrec.stats.settings import require_number
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.grammar import Grammar, checked_strings
from patrec.symbolic.syntactic.notation import Written
from patrec.symbolic.syntactic.productions import Production

MOST_K = 100
MOST_TO_MERGE = 500_000  # symbols in all
MOST_MERGING_STEPS = 10_000_000
_END = ""  # among the counts of a state's symbols: the string ends here


def infer_k_testable(strings: Any, k: int = 2, *, stochastic: bool = True) -> Grammar:
    """The smallest k-testable language that holds the strings (García and Vidal, 1990).

    A string is in it if each run of k symbols, its beginning and its end were seen in an example.
    Probabilities are relative frequencies.

    >>> print(infer_k_testable(["ab", "aab", "abb"], stochastic=False))
    S -> 'a' S1
    S1 -> 'a' S1 | 'b' S2
    S2 -> ε | 'b' S2
    """
    require_k(k)
    runs: Counter[str] = Counter()
    ends: Counter[str] = Counter()
    for string in checked_strings(strings):
        runs.update(string[: i + 1] for i in range(min(k - 1, len(string))))
        runs.update([string[i : i + k] for i in range(len(string) - k + 1)])
        ends[string[max(0, len(string) - k + 1) :]] += 1
        require(len(runs) <= MOST_TO_MERGE, f"k = {k} gives too large a grammar. Lower it.")
    counts = {state: {_END: count} for state, count in ends.items()}
    links: dict[str, dict[str, str]] = {}
    for run, count in runs.items():  # a state is the last k − 1 symbols
        counts.setdefault(run[:-1], {})[run[-1]] = count
        links.setdefault(run[:-1], {})[run[-1]] = run[len(run) == k :]
    return _grammar("", counts, links, stochastic)


def infer_by_merging(
    strings: Any, counterexamples: Any = None, *, alpha: float = 0.05, stochastic: bool = True
) -> Grammar:
    """Merge the states of the strings' prefix tree, those of the shortest prefixes first.

    Without counterexamples, two states merge unless what follows them differs at the significance
    level `alpha` (ALERGIA: Carrasco and Oncina, 1994). With them, two states merge unless that
    lets one in (RPNI: Oncina and García, 1992).

    >>> print(infer_by_merging(["", "aa", "aaaa"], ["a", "aaa"], stochastic=False))
    S -> ε | 'a' S1
    S1 -> 'a' S
    """
    require_number("alpha", alpha, most=1)
    strings = checked_strings(strings)
    refused = [] if counterexamples is None else checked_strings(counterexamples)
    for both in sorted(set(strings) & set(refused))[:1]:
        require(False, f'"{both[:40]}" is an example and a counterexample. Remove one of them.')
    require(
        sum(map(len, strings + refused)) <= MOST_TO_MERGE,
        f"State merging takes at most {MOST_TO_MERGE:,} symbols in all. Use fewer strings.",
    )
    automaton = _Automaton(strings, refused)
    automaton.merge(alpha if counterexamples is None else None)
    counts: dict[int, Counter[str]] = {}
    for string in strings:
        state = 0
        for symbol in string:
            counts.setdefault(state, Counter())[symbol] += 1
            state = automaton.links[state][symbol]
        counts.setdefault(state, Counter())[_END] += 1
    return _grammar(0, counts, automaton.links, stochastic)


def require_k(k: Any) -> None:
    require_count("k", k)
    require(k <= MOST_K, f"k must be at most {MOST_K}.")


def _grammar(start: Any, counts: Any, links: Any, stochastic: bool) -> Grammar:
    """A nonterminal for each state, from how often each symbol left it and where that leads."""
    states, numbers, productions = [start], {start: 0}, []
    for head, state in enumerate(states):  # the list grows meanwhile
        total = sum(counts[state].values())
        for symbol, count in sorted(counts[state].items()):
            if symbol and (target := links[state][symbol]) not in numbers:
                numbers[target] = len(states)
                states.append(target)
            body = (symbol, numbers[target]) if symbol else ()
            productions.append(Production(head, body, count / total if stochastic else 1.0))
    names = ("S", *(f"S{number}" for number in range(1, len(states))))
    return Grammar.of(Written(names, tuple(productions), bool(stochastic)))


class _Automaton:
    """Settled states may form cycles. The others hang from them in trees."""

    def __init__(self, examples: Sequence[str], counterexamples: Sequence[str]) -> None:
        self.links: list[dict[str, int]] = [{}]
        self.counts: list[Counter[str]] = [Counter()]
        self.verdicts: dict[int, bool] = {}  # of the strings that end in a state
        self.steps = 0
        for strings, verdict in (examples, True), (counterexamples, False):
            for string in strings:
                state = 0
                for symbol in string:
                    self.counts[state][symbol] += verdict
                    state = self.links[state].setdefault(symbol, len(self.links))
                    if state == len(self.links):
                        self.links.append({})
                        self.counts.append(Counter())
                self.counts[state][_END] += verdict
                self.verdicts[state] = verdict

    def merge(self, alpha: float | None) -> None:
        settled = {0: 0}  # with the length of each one's prefix
        while fringe := self._fringe(settled):
            _, parent, symbol = min(fringe)
            state = self.links[parent][symbol]
            for target in settled:
                if alpha is not None and not self._alike(target, state, alpha):
                    continue
                self.links[parent][symbol] = target
                if self._fold(target, state):
                    break
                self.links[parent][symbol] = state
            else:
                settled[state] = settled[parent] + 1

    def _fringe(self, settled: dict[int, int]) -> list[tuple[int, int, str]]:
        """The links by which examples leave the settled states."""
        self._spend(len(settled))
        return [
            (depth, parent, symbol)
            for parent, depth in settled.items()
            for symbol, state in self.links[parent].items()
            if state not in settled and self.counts[parent][symbol]
        ]

    def _alike(self, target: int, state: int, alpha: float) -> bool:
        """Whether no frequency, here or further on, differs by more than Hoeffding's bound."""
        pending, width = [(target, state)], math.sqrt(math.log(2 / alpha) / 2)
        while pending:
            self._spend(1)
            one, other = pending.pop()
            ours, theirs = self.counts[one], self.counts[other]
            m, n = ours.total(), theirs.total()
            if n <= width**2:  # too few to differ, here or further on
                continue
            bound = width * (m**-0.5 + n**-0.5)
            if any(abs(ours[s] / m - theirs[s] / n) > bound for s in ours.keys() | theirs.keys()):
                return False
            onward = self.links[one]
            pending += [(onward[s], child) for s, child in self.links[other].items() if s in onward]
        return True

    def _fold(self, target: int, state: int) -> bool:
        """Lay the tree of `state` over what follows `target`, unless two verdicts clash."""
        pairs, undo = [(target, state)], list[tuple[dict[Any, Any], Any]]()
        for one, other in pairs:  # the list grows meanwhile
            if other in self.verdicts:
                if one not in self.verdicts:
                    undo.append((self.verdicts, one))
                if self.verdicts.setdefault(one, self.verdicts[other]) != self.verdicts[other]:
                    self._spend(len(pairs))
                    for table, key in undo:
                        del table[key]
                    return False
            for symbol, child in self.links[other].items():
                if symbol in self.links[one]:
                    pairs.append((self.links[one][symbol], child))
                else:
                    self.links[one][symbol] = child
                    undo.append((self.links[one], symbol))
        self._spend(len(pairs))
        for one, other in pairs:
            self.counts[one].update(self.counts[other])
        return True

    def _spend(self, steps: int) -> None:
        checkpoint()
        self.steps += steps
        require(
            self.steps <= MOST_MERGING_STEPS,
            f"State merging has taken {MOST_MERGING_STEPS:,} steps, which is the limit: no small "
            "automaton fits these strings. Use fewer of them, or a k-testable grammar.",
        )
