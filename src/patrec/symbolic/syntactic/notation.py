"""Grammars as text: `S -> a S b [0.4] | ε [0.6]`."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from patrec.errors import InputError, closest_hint
from patrec.symbolic.syntactic.productions import MOST_SYMBOLS, Production, endless
from patrec.symbolic.text import CODE_POINT, Place, check_length, escaped, mistake

if TYPE_CHECKING:
    from lark import Lark, Token

LONGEST_TEXT = 20_000_000  # characters

ARROW = re.compile("-{1,2}>|::?=|=>|[→⟶⇒➔➝]|[-－—]{1,2}＞|[－—]{1,2}>")
_SYNTAX = r"""
start: (rule? _BREAK)* rule?
rule: NAME _ARROW body (BAR body)*
body: (NAME | QUOTED | SIGN | DECIMAL)* PROBABILITY?

BAR.3: /(\n([^\S\n]*(#[^\n]*)?\n){0,20}[^\S\n]*)?[|｜]/
_BREAK: "\n"
DECIMAL.3: /\d{1,20}\.\d+/
NAME.2: /<[^\W\d][\w -]{0,100}>|\w+['′]*/
QUOTED: /'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"|‘[^’\n]*’|“[^”\n]*”/
PROBABILITY: /\[[^\]\n]*\]/
SIGN: /[^\s\w'"‘’“”\[\]|｜#]/
%ignore /[^\S\n]+|#[^\n]*/
"""
_EMPTY = ("ε", "ϵ", "λ", "eps", "epsilon")
# As terminals these would quietly give another language than the one that was meant.
_DOUBTFUL = re.compile("[∣│┃¦丨ɛєℇ𝜀𝜖𝛆𝜆∅∈]")
_STOPS = (*";,.；，。",)
_SHORT_NAME = re.compile(r"[A-Z][0-9_]*['′]*")
_ESCAPE = re.compile(rf"\\({CODE_POINT}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_FORM = "Write a production as: S -> a S b | c"


class Written(NamedTuple):
    nonterminals: tuple[str, ...]
    productions: tuple[Production, ...]
    stochastic: bool


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(f"{_SYNTAX}_ARROW.3: /{ARROW.pattern}/", parser="lalr", lexer="basic")


def read(text: str, name: str = "The grammar") -> Written:
    """A mistake raises an InputError that gives `name`, the line, the column and the remedy."""
    check_length(len(text), LONGEST_TEXT, name)
    return _Reader(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), name).written()


def write(grammar: Written) -> str:
    """Text that `read` turns into the same grammar."""

    def alternative(production: Production) -> str:
        words = [
            "'" + escaped(s, "'") + "'" if isinstance(s, str) else grammar.nonterminals[s]
            for s in production.body
        ]
        return " ".join(words or "ε") + f" [{production.probability!r}]" * grammar.stochastic

    lines = []
    for head, productions in groupby(grammar.productions, lambda each: each.head):
        name, bodies = grammar.nonterminals[head], [*map(alternative, productions)]
        bar = " | " if sum(map(len, bodies)) < 70 else f"\n{' ' * len(name)}  | "
        lines.append(f"{name} -> {bar.join(bodies)}")
    return "\n".join(lines)


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self.numbers: dict[str, int] = {}
        self.short_names = True  # all like S, A1 or E', so that words need no spaces

    def written(self) -> Written:
        bodies = self._bodies()
        heads: dict[str, Token] = {}
        for head, _ in bodies:
            if head in _EMPTY:
                raise self._error(head, f'"{head}" is the empty string. Choose another name.')
            heads.setdefault(str(head), head)
        self.numbers = {name: number for number, name in enumerate(heads)}
        self.short_names = all(map(_SHORT_NAME.fullmatch, heads))
        stochastic = any(tokens[-1].type == "PROBABILITY" for _, tokens in bodies if tokens)
        chances: list[dict[tuple[int | str, ...], float]] = [{} for _ in heads]
        size = 0
        for head, tokens in bodies:
            given = tokens.pop() if tokens and tokens[-1].type == "PROBABILITY" else None
            body = tuple(symbol for token in tokens for symbol in self._symbols(token))
            if (size := size + 1 + len(body)) > MOST_SYMBOLS:
                raise self._error(head, f"a grammar has at most {MOST_SYMBOLS:,} symbols. Cut it.")
            if stochastic and given is None:
                raise self._error(
                    tokens[0] if tokens else head,
                    f"this production of {head} has no probability, but others do. "
                    "Add one, such as [0.5], or remove them all.",
                )
            own = chances[self.numbers[head]]
            own[body] = own.get(body, 0) + self._probability(given) if given else 1.0
        productions = []
        for number, (head, own) in enumerate(zip(heads.values(), chances, strict=True)):
            total = self._total(head, list(own.values())) if stochastic else 1
            productions += [
                Production(number, body, min(p / total, 1.0)) for body, p in own.items()
            ]
        if 0 in endless(productions, len(heads)):
            raise self._error(
                start := bodies[0][0],
                f"no derivation from {start} ever ends, so the language is empty. "
                "Add a production that has only terminals.",
            )
        return Written(tuple(heads), tuple(productions), stochastic)

    def _bodies(self) -> list[tuple["Token", list["Token"]]]:
        from lark import UnexpectedInput

        try:
            rules = _parser().parse(self.text).children
        except UnexpectedInput as error:
            token = getattr(error, "token", None)
            place = len(self.text) if token is not None and token.type == "$END" else None
            place = (error.pos_in_stream or 0) if place is None else place
            expected = getattr(error, "expected", ())
            raise self._error(
                place, _remedy(self.text[place : place + 1], token, expected)
            ) from None
        if not rules:
            raise self._error(0, f"there is no production. {_FORM}")
        found = []
        for head, *parts in (rule.children for rule in cast("list[Any]", rules)):
            bodies = [body.children for body in parts[::2]]
            for body, bar in zip(bodies, [*parts[1::2], "\n"], strict=True):
                if bar[0] == "\n":
                    self._check_line_end(body, bar)
            found += [(head, body) for body in bodies]
        return found

    def _check_line_end(self, body: list["Token"], bar: Any) -> None:
        """Other notations end a rule with a stop, or let a bar lead the first alternative."""
        if body and body[-1] in _STOPS:
            sentence = f"a line needs no {body[-1]} at its end. Delete it, or put it in quotes."
            raise self._error(body[-1], sentence)
        if not body and bar != "\n":
            sentence = "nothing stands before this |. Delete it, or write ε for the empty string."
            raise self._error(bar.end_pos - 1, sentence)

    def _symbols(self, token: "Token") -> Iterator[int | str]:
        if token.type == "QUOTED":
            yield from _ESCAPE.sub(lambda match: self._unescaped(token, match), token[1:-1])
        elif token.type == "DECIMAL":
            raise self._error(
                token,
                f"write a probability as [{token[:20]}] after its production, "
                f"or terminals as '{token[:20]}'.",
            )
        elif not token.isprintable():
            raise self._error(token, f"U+{ord(token[0]):04X} is an invisible character. Delete it.")
        elif token in self.numbers:
            yield self.numbers[token]
        elif token in _EMPTY:
            return
        elif doubt := _DOUBTFUL.search(token):
            raise self._error(
                (token.start_pos or 0) + doubt.start(),
                f"{doubt[0]} looks like | or ε. Write that, or put a terminal in quotes.",
            )
        elif self.text.startswith("//", token.start_pos):
            raise self._error(token, "a comment starts with #. Put terminals in quotes: '//'.")
        elif token.type == "SIGN":
            yield str(token)
        elif self.short_names and token[0] != "<":
            yield from self._run_together(token)
        elif token.isdigit() or (len(token) == 1 and not token.isupper()):
            yield from token
        else:
            raise self._undefined(token, 0, token)

    def _run_together(self, word: "Token") -> Iterator[int | str]:
        """aSb is a, S and b. The longest name that fits is taken."""
        place = 0
        while place < len(word):
            like = _SHORT_NAME.match(word, place, place + 100)
            name = like[0] if like else ""
            while name and name not in self.numbers:
                name = name[:-1]
            if name:
                yield self.numbers[name]
            elif like or word[place] in "'′":
                raise self._undefined(word, place if like else 0, like[0] if like else word)
            elif word[place].isupper():
                raise self._undefined(word, place, word[place])
            elif word[place] not in _EMPTY:
                yield word[place]
            place += len(name) or 1

    def _undefined(self, token: "Token", offset: int, name: str) -> InputError:
        return self._error(
            (token.start_pos or 0) + offset,
            f'"{name[:40]}" has no production. Add one, or put terminals in quotes.'
            + closest_hint(name[:40], list(self.numbers)[:1000]),
        )

    def _unescaped(self, token: "Token", match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16))
        if match[1] not in _ESCAPED:
            place = (token.start_pos or 0) + 1 + match.start()
            raise self._error(place, f"{match[0]} means nothing. For a backslash, write \\\\.")
        return _ESCAPED[match[1]]

    def _probability(self, token: "Token") -> float:
        above, slash, below = token[1:-1].partition("/")
        try:
            value = float(above) / float(below if slash else 1)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        if not 0 < value <= 1:
            raise self._error(
                token,
                f"{token[:20]} is no probability. Write a number above 0 and at most 1, such as "
                "[0.25] or [1/4], or put brackets that are terminals in quotes.",
            )
        return value

    def _total(self, head: "Token", chances: Sequence[float]) -> float:
        """What to divide by: 0.33, 0.33 and 0.33 mean thirds."""
        if abs((total := math.fsum(chances)) - 1) > 0.0101:
            raise self._error(head, f"the probabilities of {head} sum to {total:.4g}. Make it 1.")
        return total if abs(total - 1) > 1e-12 else 1

    def _error(self, where: "Token | int", sentence: str) -> InputError:
        place = where if isinstance(where, int) else where.start_pos or 0
        line, column = self.text.count("\n", 0, place) + 1, place - self.text.rfind("\n", 0, place)
        return mistake(self.name, Place(line, column), sentence)


def _remedy(character: str, token: "Token | None", expected: Container[str]) -> str:
    if token is None:
        if character in "[]":
            return "this bracket has no partner. Write a probability as [0.5], a terminal as '['."
        return "this quote has no partner. Close it on the same line."
    if "_ARROW" in expected:
        return f"one name and an arrow must begin the line. {_FORM}"
    if "SIGN" not in expected and "NAME" in expected:
        return f"a nonterminal's name must begin the line. {_FORM}"
    if token.type == "_ARROW":
        return "this is a second arrow. Begin a new line, or put terminals in quotes."
    return "a probability must end its production. Put | after it, or brackets in quotes."
