"""What a rule file says. `writing.written` gives its text, and `parsing.parsed` reads that."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from patrec.errors import InputError
from patrec.symbolic.text import Place, mistake

MOST_CHARACTERS = 2**22
CLASS = "class"
TRUE = "true"  # "fever" is short for "fever is true"
UNNAMED = "The rules"  # for text that is from no file
SETTINGS = {"cutoff": 0.2, "threshold": 0.5, "margin": 0.2}  # with their defaults


@dataclass(frozen=True)
class Placed:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Between(Placed):
    """A number in an interval, by default low < x ≤ high."""

    name: str
    low: float = -math.inf
    high: float = math.inf
    with_low: bool = False
    with_high: bool = True


@dataclass(frozen=True)
class Among(Placed):
    """One of some values: categories, numbers, fuzzy terms, or what other rules conclude."""

    name: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Missing(Placed):
    """A gap. No other test holds at a gap, and nor does its negation."""

    name: str


@dataclass(frozen=True)
class Not:
    part: "Condition"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


Test: TypeAlias = Between | Among | Missing
Condition: TypeAlias = Test | Not | AllOf | AnyOf


class Fact(NamedTuple):
    name: str
    value: str = TRUE


@dataclass(frozen=True)
class Rule(Placed):
    """Without a condition it is a default, for rows in which its name gets no other value."""

    condition: Condition | None
    conclusion: Fact
    certainty: float = 1.0  # from −1 to 1; below 0 it speaks against the conclusion
    remark: str = ""  # such as "support 45"
    label: str = ""


@dataclass(frozen=True)
class Term(Placed):
    """A fuzzy set, such as "T is hot": a plateau, and flanks of some width."""

    name: str
    value: str
    low: float
    high: float
    width: float
    shape: str = "normal"


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...]
    terms: tuple[Term, ...] = ()
    target: str | None = None  # the name whose values are the classes, if it is not plain
    settings: dict[str, float] = field(default_factory=dict)
    classes: tuple[str, ...] = ()  # all of them, in order, if the rules are not to tell
    source: str = field(default=UNNAMED, compare=False)

    def error(self, place: Place | None, sentence: str) -> InputError:
        return mistake(self.source, place, sentence)


def all_of(conditions: Iterable[Condition]) -> Condition | None:
    """None, which makes a rule the default, if there are no conditions."""
    parts = tuple(conditions)
    return AllOf(parts) if len(parts) > 1 else parts[0] if parts else None


def class_name(columns: Collection[str]) -> str:
    """A name for rules to conclude, which no column has."""
    name = CLASS
    while name in columns:
        name += "_"
    return name


def leaves(condition: Condition | None, negated: bool = False) -> Iterator[tuple[Test, bool]]:
    """Each test, and whether it stands under a "not"."""
    if isinstance(condition, Not):
        yield from leaves(condition.part, not negated)
    elif isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from leaves(part, negated)
    elif condition is not None:
        yield condition, negated
