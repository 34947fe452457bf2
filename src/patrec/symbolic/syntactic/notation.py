"""Grammars as text: `S -> a S b [0.4] | ε [0.6]`."""

import math
import re
import warnings
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from patrec.data.scanning import is_utf8
from patrec.data.source import decode, open_source
from patrec.errors import DataNote, InputError, closest_hint
from patrec.symbolic.syntactic.productions import MOST_SYMBOLS, Production, endless

if TYPE_CHECKING:
    from lark import Lark, Token

LONGEST_TEXT = 20_000_000  # characters

ARROW = re.compile("-{1,2}>|::?=|=>|[→⟶⇒➔➝]|[-－—]{1,2}＞|[－—]{1,2}>")
_SYNTAX = r"""
start: (rule? _BREAK)* rule?
rule: NAME _ARROW body (_BAR body)*
body: (NAME | QUOTED | SIGN | DECIMAL)* PROBABILITY?

_BAR.3: /(\n([^\S\n]*(#[^\n]*)?\n){0,20}[^\S\n]*)?[|｜]/
_BREAK: "\n"
DECIMAL.3: /\d{1,20}\.\d+/
NAME.2: /<[^\W\d][\w -]{0,100}>|\w+['′]*/
QUOTED: /'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"|‘[^’\n]*’|“[^”\n]*”/
PROBABILITY: /\[[^\]\n]*\]/
SIGN: /[^\s\w'"‘’“”\[\]|｜#]/
%ignore /[^\S\n]+|#[^\n]*/
"""
_EMPTY = ("ε", "ϵ", "λ", "eps", "epsilon")
_SHORT_NAME = re.compile(r"[A-Z][0-9_]*['′]*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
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
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{name} has more than {LONGEST_TEXT:,} characters, which is the limit.")
    return _Reader(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), name).written()


def read_file(path: Path, encoding: str | None) -> Written:
    source = open_source(path)
    # One arrow is too little for the detector to tell GBK by.
    has_sign = any(sign.encode("gbk") in source.data for sign in "→ελ")
    if not encoding and has_sign and b"\0" not in source.data and not is_utf8(source.data):
        encoding = "gb18030"
    decode(source, encoding)
    for note in source.notes:
        warnings.warn(note.replace("--encoding", "its encoding"), DataNote, stacklevel=3)
    return read(source.data.decode(), source.name)


def write(grammar: Written) -> str:
    """Text that `read` turns into the same grammar."""

    def alternative(production: Production) -> str:
        words = [
            _quoted(s) if isinstance(s, str) else grammar.nonterminals[s] for s in production.body
        ]
        return " ".join(words or "ε") + f" [{production.probability!r}]" * grammar.stochastic

    lines = []
    for head, productions in groupby(grammar.productions, lambda each: each.head):
        name, bodies = grammar.nonterminals[head], [*map(alternative, productions)]
        bar = " | " if sum(map(len, bodies)) < 70 else f"\n{' ' * len(name)}  | "
        lines.append(f"{name} -> {bar.join(bodies)}")
    return "\n".join(lines)


def _quoted(letter: str) -> str:
    if not letter.isprintable():
        return f"'\\u{ord(letter):04x}'" if ord(letter) < 2**16 else f"'\\U{ord(letter):08x}'"
    return f"'\\{letter}'" if letter in "\\'" else f"'{letter}'"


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
        parts: list[Any] = [rule.children for rule in cast("list[Any]", rules)]
        return [(head, body.children) for head, *bodies in parts for body in bodies]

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
        return InputError(f"{self.name}, line {line}, column {column}: {sentence}")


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
