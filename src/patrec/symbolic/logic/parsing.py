"""From text to a `RuleSet`. The text only ever meets this grammar, and is never run."""

import math
import re
from dataclasses import replace
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken, v_args

from patrec.symbolic.logic.advice import advice
from patrec.symbolic.logic.rules import (
    MOST_CHARACTERS,
    TRUE,
    UNNAMED,
    AllOf,
    Among,
    AnyOf,
    Between,
    Condition,
    Fact,
    Missing,
    Not,
    Rule,
    RuleSet,
    Term,
)
from patrec.symbolic.logic.words import Word, is_number, statements
from patrec.symbolic.text import Place, check_length, mistake

MOST_RULES = 20_000

# Of one statement. `words` finds the terminals.
_GRAMMAR = """
?start: rule | labelled | term | setting | target | classes
labelled: value COLON rule
rule: IF either THEN conclusion [certainty]
    | OTHERWISE conclusion [certainty]               -> default
conclusion: name | name IS value
certainty: CF [IS | COLON] (NUMBER | WORD)
term: FUZZY name IS value (WORD | NUMBER)*
setting: SETTING [IS | COLON] NUMBER
target: DECIDE name
classes: CLASSES COLON? value (COMMA value)*

?either: both (OR both)*
?both: single (AND single)*
?single: test
    | NOT single                                     -> negation
    | LPAR either RPAR                               -> bracketed
test: name                                           -> holds
    | name same value                                -> equals
    | name same MISSING                              -> missing
    | name ORDER NUMBER                              -> limit
    | NUMBER ORDER name [ORDER NUMBER]               -> limits
    | name IS? NOT? BETWEEN NUMBER AND NUMBER        -> between
    | name member (LPAR | LSQB) NUMBER COMMA NUMBER (RPAR | RSQB) -> interval
    | name member LBRACE value (COMMA value)* RBRACE -> among
same: IS | IS NOT | UNEQUAL
member: IN | NOT IN | IS IN | IS NOT IN
?name: WORD | QUOTED
?value: WORD | QUOTED | NUMBER

%declare IF THEN OTHERWISE AND OR NOT IS IN BETWEEN MISSING CF FUZZY DECIDE CLASSES SETTING
%declare WORD QUOTED NUMBER ORDER UNEQUAL COMMA COLON LPAR RPAR LSQB RSQB LBRACE RBRACE
"""
_FUZZY = 'Write, say, "fuzzy T is warm from 19 to 25 width 4 parabolic".'


class _MistakeError(Exception):
    """A token and a sentence."""


def parsed(text: str, source: str = UNNAMED) -> RuleSet:
    """
    >>> parsed("IF 1 < x <= 2 THEN class = a CF 0.8").rules[0].condition
    Between(name='x', low=1.0, high=2.0, with_low=False, with_high=True)
    """
    check_length(len(text), MOST_CHARACTERS, source)
    rules: list[Rule] = []
    terms: list[Term] = []
    settings: dict[str, Any] = {}
    for words, remark in statements(text, source):
        place = words[0].place
        if len(rules) + len(terms) == MOST_RULES:
            sentence = f"there are more than {MOST_RULES:,} rules, which is the limit. Keep fewer."
            raise mistake(source, place, sentence)
        match _statement(words, source):
            case Rule() as rule:
                rules.append(replace(rule, remark=remark, place=place))
            case Term() as term:
                terms.append(term)
            case name, value:
                if settings.setdefault(name, value) != value:
                    raise mistake(source, place, f'"{name}" is given twice. Keep one of the two.')
    if not rules:
        raise mistake(source, None, 'there is no rule. Write, say, "if x > 3 then class is big".')
    target, classes = settings.pop("decide", None), settings.pop("classes", ())
    return RuleSet(tuple(rules), tuple(terms), target, settings, classes, source)


def _statement(words: list[Word], source: str) -> Any:
    parser, at = _parser().parse_interactive(), 0
    try:
        for word in words:
            parser.feed_token(Token(word.kind, word.text, None, *word.place))
            at += 1
        return parser.feed_token(Token("$END", ""))
    except UnexpectedToken:
        raise mistake(source, *advice(words, at)) from None
    except _MistakeError as error:
        raise mistake(source, _place(error.args[0]), error.args[1]) from None


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Meaning())


@v_args(inline=True)
class _Meaning(Transformer[Token, Any]):
    """A method for each line of the grammar. They run as the parser goes, so nothing recurses."""

    def labelled(self, label: Token, _: Token, rule: Rule) -> Rule:
        return replace(rule, label=label.value)

    def rule(self, _: Token, condition: Any, __: Token, fact: Fact, cf: float | None) -> Rule:
        return Rule(condition, fact, 1.0 if cf is None else cf)

    def default(self, word: Token, fact: Fact, cf: float | None) -> Rule:
        if cf is not None and cf < 0:
            raise _MistakeError(word, "a default cannot speak against. Give it a cf from 0 to 1.")
        return Rule(None, fact, 1.0 if cf is None else cf)

    def conclusion(self, name: Token, *rest: Token) -> Fact:
        return Fact(name.value, rest[1].value if rest else TRUE)

    def certainty(self, *words: Token) -> float:
        text = re.sub("[%％]$", "e-2", words[-1])
        if not is_number(text) or abs(float(text)) > 1:
            raise _MistakeError(words[-1], "a certainty lies from -1 to 1. Write, say, 0.8 or 80%.")
        return float(text)

    def setting(self, name: Token, _: Token | None, number: Token) -> tuple[str, float]:
        if not 0 <= float(number) <= 1:
            raise _MistakeError(number, f"the {name.lower()} lies from 0 to 1. Write, say, 0.2.")
        return name.lower(), float(number)

    def target(self, _: Token, name: Token) -> tuple[str, str]:
        return "decide", name.value

    def classes(self, *words: Token) -> tuple[str, tuple[str, ...]]:
        names = (each.value for each in words if each.type in ("WORD", "QUOTED", "NUMBER"))
        return "classes", tuple(dict.fromkeys(names))

    def term(self, first: Token, name: Token, _: Token, value: Token, *rest: Token) -> Term:
        said, shape, words = dict[str, float](), "normal", iter(rest)
        for word in words:
            if (key := word.lower()) in ("normal", "parabolic"):
                shape = key
            elif key not in ("from", "to", "at", "width") or key in said:
                raise _MistakeError(word, f'"{word[:60]}" is out of place. {_FUZZY}')
            elif not is_number(number := next(words, "")):
                raise _MistakeError(word, f'"{word}" needs a number after it. {_FUZZY}')
            else:
                said[key] = float(number)
        ends = said.keys() - {"width"}
        if not ends or ("at" in ends and len(ends) > 1):
            raise _MistakeError(first, f'a fuzzy set needs "from", "to" or both, or "at". {_FUZZY}')
        if not 0 <= said.get("width", -1) < math.inf:
            raise _MistakeError(first, f"a fuzzy set needs a width of 0 or more. {_FUZZY}")
        low = said.get("from", said.get("at", -math.inf))
        high = said.get("to", said.get("at", math.inf))
        _interval(name, low, high, True, True)
        if math.isinf(low) and math.isinf(high):
            raise _MistakeError(first, f"a fuzzy set needs one finite end. {_FUZZY}")
        return Term(name.value, value.value, low, high, said["width"], shape, place=_place(name))

    def either(self, *parts: Any) -> Condition:
        return AnyOf(parts[::2])

    def both(self, *parts: Any) -> Condition:
        return AllOf(parts[::2])

    def negation(self, _: Token, part: Condition) -> Condition:
        return part.part if isinstance(part, Not) else Not(part)

    def bracketed(self, _: Token, part: Condition, __: Token) -> Condition:
        return part

    def same(self, *words: Token) -> bool:
        return not any(word.type in ("NOT", "UNEQUAL") for word in words)

    def member(self, *words: Token) -> bool:
        return self.same(*words)

    def holds(self, name: Token) -> Condition:
        return Among(name.value, (TRUE,), place=_place(name))

    def equals(self, name: Token, affirms: bool, value: Token) -> Condition:
        return _signed(Among(name.value, (value.value,), place=_place(name)), affirms)

    def missing(self, name: Token, affirms: bool, _: Token) -> Condition:
        return _signed(Missing(name.value, place=_place(name)), affirms)

    def among(self, name: Token, affirms: bool, *rest: Token) -> Condition:
        values = tuple(each.value for each in rest[1::2])
        return _signed(Among(name.value, values, place=_place(name)), affirms)

    def limit(self, name: Token, sign: str, number: Token) -> Condition:
        if sign[0] == "<":
            return _interval(name, -math.inf, float(number), False, "=" in sign)
        return _interval(name, float(number), math.inf, "=" in sign, True)

    def limits(self, number: Token, sign: Token, name: Token, then: Any, last: Any) -> Condition:
        if then is None:
            return self.limit(name, ("<" if sign[0] == ">" else ">") + sign[1:], number)
        if sign[0] != then[0]:
            raise _MistakeError(then, 'the two signs must point one way, as in "1 < x <= 2".')
        if sign[0] == ">":
            number, sign, then, last = last, then, sign, number
        return _interval(name, float(number), float(last), "=" in sign, "=" in then)

    def between(self, name: Token, *rest: Token) -> Condition:
        test = _interval(name, float(rest[-3]), float(rest[-1]), True, True)
        return _signed(test, self.same(*rest))

    def interval(self, name: Token, affirms: bool, *rest: Token) -> Condition:
        opening, low, _, high, closing = rest
        test = _interval(name, float(low), float(high), opening.value == "[", closing.value == "]")
        return _signed(test, affirms)


def _interval(name: Token, low: float, high: float, with_low: bool, with_high: bool) -> Between:
    if low > high or (low == high and not (with_low and with_high and math.isfinite(low))):
        sentence = f"no number lies between {low:g} and {high:g}. Put the lower limit first."
        raise _MistakeError(name, sentence)
    with_low, with_high = with_low and low > -math.inf, with_high or high == math.inf
    return Between(name.value, low, high, with_low, with_high, place=_place(name))


def _signed(test: Condition, affirms: bool) -> Condition:
    return test if affirms else Not(test)


def _place(word: Token) -> Place:
    return Place(word.line or 0, word.column or 0)
