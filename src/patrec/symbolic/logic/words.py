"""Rule text as words and signs, statement by statement; and any name as one word."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from patrec.symbolic.logic.rules import SETTINGS
from patrec.symbolic.text import CODE_POINT, Place, escaped, mistake

MOST_NESTING = 50
KEYWORDS = {
    word: word.upper()
    for word in ("if", "then", "otherwise", "and", "or", "not", "is", "in", "between", "missing")
} | {"else": "OTHERWISE", "cf": "CF"}
# Keywords only where a statement starts, so that a column may be called "threshold".
OPENERS = {word: word.upper() for word in ("fuzzy", "decide", "classes")}
OPENERS |= dict.fromkeys(SETTINGS, "SETTING")
_SIGNS = {
    **dict.fromkeys(["<", "<=", ">", ">="], "ORDER"),
    **{"=": "IS", "==": "IS", "!=": "UNEQUAL", "<>": "UNEQUAL", ",": "COMMA", ":": "COLON"},
    **{"(": "LPAR", ")": "RPAR", "[": "LSQB", "]": "RSQB", "{": "LBRACE", "}": "RBRACE"},
}
# As a Chinese keyboard or a word processor gives them.
_PLAIN = str.maketrans(
    dict(zip("（）［］【】｛｝＜＞＝！，、：−–－．％", "()[][]{}<>=!,,:---.%", strict=True))
    | {"≤": "<=", "≥": ">=", "≠": "!=", "≦": "<=", "≧": ">=", "∞": "inf"}
)
_PUNCTUATION = r"()\[\]{}<>=!,:（）［］【】｛｝＜＞＝！，、：≤≥≠≦≧"
_PIECE = re.compile(
    rf"""[\s\ufeff\u200b]*+(?:
        [#＃](?P<remark>.*)
      | (?P<quoted>"(?:[^"\\]|\\.)*+" | [“”„](?:[^“”"\\]|\\.)*+[“”"]
            | '(?:[^'\\]|\\.)*+' | [‘’](?:[^‘’'\\]|\\.)*+[‘’'])
      | (?P<unclosed>["“”„'‘’])
      | (?P<stop>[;；。]|\.(?!\S))
      | (?P<sign>[<>=!＜＞＝！]++|[{_PUNCTUATION}])
      | (?P<word>(?:[^\s\ufeff\u200b{_PUNCTUATION}"“”„#＃;；。.]|\.(?=\S))++)
      | $)""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[+-]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[+-]?+[0-9]++)?+|inf)", re.I)
_BARE = re.compile(r"[^\W\d](?:[\w.-]*\w)?")
_ESCAPE = re.compile(rf"\\({CODE_POINT}|[\\\"'“”‘’])")
# A line goes on in the next if it ends in one of these, or if the next starts with one of those.
_LEAVES_OPEN = {"IF", "THEN", "OTHERWISE", "AND", "OR", "NOT", "COMMA", "COLON", "LPAR", "LBRACE"}
_GOES_ON = {"THEN", "AND", "OR", "CF", "RPAR", "RBRACE"}


class Word(NamedTuple):
    kind: str  # a terminal of the grammar
    text: str
    place: Place
    end: int  # the column after it


def quoted(name: str) -> str:
    r"""The name as one word: as it is, or in quotes where it could be misread.

    >>> print(quoted("MQ-135"), quoted("温度"), quoted("If"), quoted('a "b"\n'))
    MQ-135 温度 "If" "a \"b\"\u000a"
    """
    if _BARE.fullmatch(name) and name.lower() not in KEYWORDS and not is_number(name):
        return name
    return '"' + "".join(escaped(letter, '"') for letter in name) + '"'


def is_number(text: str) -> bool:
    return text.isascii() and _NUMBER.fullmatch(text) is not None


def statements(text: str, source: str) -> Iterator[tuple[list[Word], str]]:
    """The words of each statement, and the remark at its end."""
    words: list[Word] = []
    remark, depth = "", 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        for at, word in enumerate(_words(line, number, source)):
            if word.kind == "remark":
                remark = word.text if at else remark
                continue
            if words and (word.kind == "stop" or (at == 0 and _starts_anew(words[-1], word))):
                yield words, remark
                words, depth = [], 0
            if word.kind == "stop":
                continue
            if not words:
                remark = ""
                if word.kind == "WORD":
                    word = word._replace(kind=OPENERS.get(word.text.lower(), "WORD"))
            depth += (word.kind in ("LPAR", "LSQB")) - (word.kind in ("RPAR", "RSQB"))
            if depth > MOST_NESTING:
                raise mistake(
                    source,
                    word.place,
                    f"brackets are nested more than {MOST_NESTING} deep, which is the limit. Let "
                    "another rule conclude the inner part.",
                )
            words.append(word)
    if words:
        yield words, remark


def _starts_anew(last: Word, first: Word) -> bool:
    if first.kind in ("IF", "OTHERWISE"):
        return last.kind != "COLON"
    return last.kind not in _LEAVES_OPEN and first.kind not in _GOES_ON


def _words(line: str, number: int, source: str) -> Iterator[Word]:
    for piece in _PIECE.finditer(line):
        if (kind := piece.lastgroup) is None:
            return
        text, place = piece[kind], Place(number, piece.start(kind) + 1)
        if kind == "unclosed":
            raise mistake(source, place, "this quote is not closed. Close it on the same line.")
        if kind == "quoted":
            kind, text = "QUOTED", _ESCAPE.sub(_unescaped, text[1:-1])
        elif kind == "sign":
            if (text := text.translate(_PLAIN)) not in _SIGNS:
                remedy = 'Compare with <, <=, >, >=, = or !=, and conclude with "then".'
                raise mistake(source, place, f'"{text[:20]}" is no sign of the rules. {remedy}')
            kind = _SIGNS[text]
        elif kind == "word":
            if is_number(plain := text.translate(_PLAIN)):
                kind, text = "NUMBER", plain
            elif (at := _operator_in(text)) is not None:
                sentence = (
                    f'"{text[at]}" is no sign of the rules. Write "and", "or", "not" or a list '
                    "such as {red, green}; or put a name or value that has it in quotes."
                )
                raise mistake(source, Place(number, place.column + at), sentence)
            else:
                kind = KEYWORDS.get(text.lower(), "WORD")
        elif kind == "remark":
            text = text.strip()
        yield Word(kind, text, place, piece.end() + 1)


def _operator_in(word: str) -> int | None:
    """Where a sign stands that looks like logic or arithmetic. "Na+" is only a name."""
    places = (
        at
        for at, letter in enumerate(word)
        if letter in "&＆" or (unicodedata.category(letter) == "Sm" and letter != "+")
    )
    return next(places, None)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else escape[1]
