"""Rules as text, which reads back as the same rules."""

import math

from patrec.symbolic.logic.rules import (
    CLASS,
    TRUE,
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
from patrec.symbolic.logic.words import OPENERS, is_number, quoted


def written(rules: RuleSet, heading: str = "") -> str:
    """A line for each rule. The lines of `heading` stand above them, as remarks.

    >>> short = Between("petal length", high=2.45)
    >>> rule = Rule(AllOf((short, Among("soil", ("wet",)))), Fact("class", "A"), 0.9, "support 45")
    >>> print(written(RuleSet((rule, Rule(None, Fact("class", "B"))))), end="")
    if "petal length" <= 2.45 and soil is wet then class is A cf 0.9  # support 45
    otherwise class is B
    """
    lines = [_remark(line) for line in heading.splitlines()]
    lines += [] if rules.target is None else [f"decide {quoted(rules.target)}"]
    lines += [f"classes {', '.join(map(_value, rules.classes))}"] if rules.classes else []
    lines += [f"{name} {number_text(value)}" for name, value in rules.settings.items()]
    lines += map(term_text, rules.terms)
    lines += [
        rule_text(each) + f"  {_remark(each.remark)}" * bool(each.remark) for each in rules.rules
    ]
    return "".join(f"{line}\n" for line in lines)


def rule_text(rule: Rule) -> str:
    """Without its remark."""
    label = f'"{rule.label}"' if rule.label.lower() in OPENERS else _value(rule.label)
    label = f"{label}: " if rule.label else ""
    start = "otherwise" if rule.condition is None else f"if {condition_text(rule.condition)} then"
    certainty = "" if rule.certainty == 1 else f" cf {number_text(rule.certainty)}"
    return f"{label}{start} {fact_text(rule.conclusion)}{certainty}"


def fact_text(fact: Fact) -> str:
    is_short = fact.value == TRUE and fact.name != CLASS
    return quoted(fact.name) + ("" if is_short else f" is {_value(fact.value)}")


def term_text(term: Term) -> str:
    ends = {"at": term.low} if term.low == term.high else {"from": term.low, "to": term.high}
    plateau = "".join(f" {word} {number_text(x)}" for word, x in ends.items() if math.isfinite(x))
    start = f"fuzzy {quoted(term.name)} is {_value(term.value)}"
    return f"{start}{plateau} width {number_text(term.width)} {term.shape}"


def condition_text(condition: Condition) -> str:
    match condition:
        case AllOf(parts):
            return " and ".join(_bracketed(part, (AllOf, AnyOf)) for part in parts)
        case AnyOf(parts):
            return " or ".join(_bracketed(part, (AnyOf,)) for part in parts)
        case Missing(name):
            return f"{quoted(name)} is missing"
        case Not(Missing(name)):
            return f"{quoted(name)} is not missing"
        case Among(name, (value,)):
            return fact_text(Fact(name, value))
        case Not(Among(name, (value,))) if value != TRUE:
            return f"{quoted(name)} is not {_value(value)}"
        case Among(name, values):
            return f"{quoted(name)} in {{{', '.join(map(_value, values))}}}"
        case Not(Among(name, values)) if len(values) != 1:
            return f"{quoted(name)} not in {{{', '.join(map(_value, values))}}}"
        case Not(part):
            return f"not {_bracketed(part, (AllOf, AnyOf, Between))}"
    return _interval(condition)


def number_text(number: float) -> str:
    """The shortest that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _interval(test: Between) -> str:
    name, low, high = quoted(test.name), number_text(test.low), number_text(test.high)
    above, below = "=" if test.with_low else "", "=" if test.with_high else ""
    if test.low == -math.inf:
        return f"{name} <{below} {high}"
    if test.high == math.inf:
        return f"{name} >{above} {low}"
    return f"{low} <{above} {name} <{below} {high}"


def _bracketed(part: Condition, kinds: tuple[type, ...]) -> str:
    return f"({condition_text(part)})" if isinstance(part, kinds) else condition_text(part)


def _value(value: str) -> str:
    return value if is_number(value) and not value.endswith(".") else quoted(value)


def _remark(text: str) -> str:
    return f"# {''.join(each if each.isprintable() else ' ' for each in text)}".rstrip()
