"""Regular and context-free grammars, plain and stochastic."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from patrec.errors import InputError
from patrec.stats.settings import is_number
from patrec.stats.validation import require
from patrec.symbolic.syntactic import notation
from patrec.symbolic.syntactic.binary import BinaryGrammar
from patrec.symbolic.syntactic.correction import LinearCorrector, SpanCorrector, linear_side
from patrec.symbolic.syntactic.earley import Chart, EarleyParser
from patrec.symbolic.syntactic.notation import Written
from patrec.symbolic.syntactic.productions import (
    LONGEST_STRING,
    MOST_SYMBOLS,
    Production,
    Tree,
    endless,
    tree_of,
)
from patrec.symbolic.syntactic.strings import as_strings
from patrec.symbolic.text import file_text

# An edit costs more than any tree's −ln P, so probability only breaks ties.
EDIT_FIRST = 2.0**24


@dataclass(frozen=True)
class Parse:
    """A string of the language, and its most probable tree.

    Attributes
    ----------
    string, tree
        After a correction, the corrected string and its tree.
    log_probability
        ln P of that tree, or None if the grammar is plain.
    edits
        What turns the given string into `string`: (kind, place in the given string, old, new), of
        the kinds "replace", "insert" and "delete". `errors` is their number.
    """

    string: str
    tree: Tree
    log_probability: float | None
    edits: tuple[tuple[str, int, str, str], ...] = ()

    @property
    def errors(self) -> int:
        return len(self.edits)

    @property
    def probability(self) -> float | None:
        return None if self.log_probability is None else math.exp(self.log_probability)


@dataclass(frozen=True, repr=False)
class Grammar:
    """A regular or context-free grammar, plain or stochastic. Each terminal is one character.

    Parameters
    ----------
    text
        A line for each nonterminal, the start symbol first, with alternatives parted by `|`. In a
        stochastic grammar each ends in its probability. It is kept in a standard form.

    Examples
    --------
    >>> grammar = Grammar("S -> a S b [0.4] | a b [0.6]")
    >>> grammar.accepts("aabb"), round(grammar.probability("aabb"), 6)
    (True, 0.24)
    >>> grammar.parse("aabb").tree
    (S 'a' (S 'a' 'b') 'b')
    >>> mended = grammar.correct("aacb")
    >>> mended.string, mended.edits
    ('aabb', (('replace', 2, 'c', 'b'),))
    """

    text: str

    def __post_init__(self) -> None:
        require(isinstance(self.text, str), "Grammar takes text. For a file, use Grammar.read.")
        self._hold(notation.read(self.text))

    @classmethod
    def of(cls, written: Written) -> "Grammar":
        """From productions in the order of their heads, without a detour through text."""
        require(
            sum(1 + len(each.body) for each in written.productions) <= MOST_SYMBOLS,
            f"The grammar would have more than {MOST_SYMBOLS:,} symbols, which is the limit. "
            "Use fewer strings, or settings that generalise more.",
        )
        grammar = object.__new__(cls)
        grammar._hold(written)
        return grammar

    @classmethod
    def read(cls, path: str | os.PathLike[str], encoding: str | None = None) -> "Grammar":
        """From a text file, whose encoding is detected unless given."""
        require(isinstance(path, str | os.PathLike), "Grammar.read takes the path of a file.")
        with file_text(path, encoding, notation.LONGEST_TEXT) as (text, name):
            return cls.of(notation.read(text, name))

    def write(self, path: str | os.PathLike[str]) -> None:
        """To a UTF-8 file that `read` opens."""
        try:
            Path(path).write_text(self.text + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({error.strerror}). Check the path."
            ) from None

    @property
    def nonterminals(self) -> tuple[str, ...]:
        """Their names. The first is the start symbol."""
        return self._written.nonterminals

    @property
    def productions(self) -> tuple[Production, ...]:
        return self._written.productions

    @property
    def is_stochastic(self) -> bool:
        return self._written.stochastic

    @cached_property
    def terminals(self) -> tuple[str, ...]:
        return tuple(sorted({s for p in self.productions for s in p.body if isinstance(s, str)}))

    @cached_property
    def is_regular(self) -> bool:
        """Whether it is right-linear or left-linear."""
        return linear_side(self._useful) != 0

    def accepts(self, string: str) -> bool:
        return self._chart(string) is not None

    __contains__ = accepts

    def parse(self, string: str) -> Parse | None:
        """The most probable tree (any one, if plain), or None for a string of no tree."""
        chart = self._chart(string)
        return self._parse(string, self._earley.derivation(chart, len(string))) if chart else None

    def log_probability(self, string: str) -> float:
        """ln P(string), summed over all its trees. It does not underflow on long strings."""
        require(
            self.is_stochastic,
            "This grammar has no probabilities. Write them in, or use with_probabilities(strings).",
        )
        chart = self._chart(string)
        return min(0.0, -chart.total) if chart else -math.inf

    def probability(self, string: str) -> float:
        return math.exp(self.log_probability(string))

    def correct(self, string: str) -> Parse:
        """The string of the language that is the fewest edits away; of those, the most probable."""
        return self._parse(string, self._derivation(string))

    def distance(self, string: str) -> int:
        """The fewest replacements, insertions and deletions that bring it into the language."""
        return round(self.cost(string, EDIT_FIRST)) // int(EDIT_FIRST)

    def cost(self, string: str, penalty: float) -> float:
        """The least −ln P(tree) + `penalty` × edits, over all trees of the language."""
        _check(string)
        require(is_number(penalty, 1e-9, 1e12), "penalty must be a number from 1e-9 to 1e12.")
        if penalty >= EDIT_FIRST and (chart := self._chart_if_quick(string)):
            return chart.best
        return self._corrector.cost(string, float(penalty))

    def with_probabilities(self, strings: Any) -> "Grammar":
        """A stochastic grammar, from how often the strings' best trees use each production.

        Half a use is added to each, so that the language stays the same.
        """
        uses: Counter[Production] = Counter()
        for string, copies in Counter(checked_strings(strings)).items():
            derivation = self._derivation(string)
            uses.update({each: n * copies for each, n in Counter(derivation).items()})
        totals = [0.0] * len(self.nonterminals)
        for each in self.productions:
            totals[each.head] += uses[each] + 0.5
        productions = [
            each._replace(probability=(uses[each] + 0.5) / totals[each.head])
            for each in self.productions
        ]
        return Grammar.of(Written(self.nonterminals, tuple(productions), True))

    def __repr__(self) -> str:
        if len(self.text) < 200:
            return f"Grammar({self.text!r})"
        return f"<Grammar of {len(self.productions):,} productions>"

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[object, ...]:
        return Grammar.of, (self._written,)

    @cached_property
    def _written(self) -> Written:
        return notation.read(self.text)

    def _hold(self, written: Written) -> None:
        vars(self).update(text=notation.write(written), _written=written)

    @cached_property
    def _useful(self) -> list[Production]:
        never = set(endless(self.productions, len(self.nonterminals)))
        return [each for each in self.productions if never.isdisjoint(each.body)]

    @cached_property
    def _earley(self) -> EarleyParser:
        return EarleyParser(BinaryGrammar(self._useful, len(self.nonterminals)), self.is_stochastic)

    @cached_property
    def _corrector(self) -> LinearCorrector | SpanCorrector:
        if self.is_regular:
            return LinearCorrector(self._useful, len(self.nonterminals))
        return SpanCorrector(self._earley.grammar)

    def _chart(self, string: str) -> Chart | None:
        _check(string)
        return self._earley.chart(string)

    def _chart_if_quick(self, string: str) -> Chart | None:
        """Only a long string is worth a plain parse before it is corrected: it may need none."""
        _check(string)
        if self.is_regular or len(string) < 100:
            return None
        try:
            return self._earley.chart(string)
        except InputError:  # too ambiguous, but the compiled corrector may cope
            return None

    def _derivation(self, string: str) -> list[Production]:
        if chart := self._chart_if_quick(string):
            return self._earley.derivation(chart, len(string))
        return self._corrector.derivation(string, EDIT_FIRST)

    def _parse(self, given: str, derivation: Sequence[Production]) -> Parse:
        from rapidfuzz.distance import Levenshtein

        tree = tree_of(derivation, self.nonterminals)
        string = tree.string
        operations = cast(
            "list[tuple[str, int, int]]", Levenshtein.editops(given, string).as_list()
        )
        edits = tuple(
            (kind, i, given[i : i + (kind != "insert")], string[j : j + (kind != "delete")])
            for kind, i, j in operations
        )
        log_probability = 0.0 - math.fsum(each.cost for each in derivation)
        return Parse(string, tree, log_probability if self.is_stochastic else None, edits)


def _check(string: str) -> None:
    require(isinstance(string, str), "Give one string, with a character for each symbol.")
    require(
        len(string) <= LONGEST_STRING,
        f"The string has more than {LONGEST_STRING:,} symbols, which is the limit. Cut it up.",
    )


def checked_strings(X: Any) -> list[str]:
    strings = as_strings(X)
    _check(max(strings, key=len))
    return strings
