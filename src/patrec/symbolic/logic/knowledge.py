"""A rule set, checked and sorted out: what it concludes, what it reads, and its classes."""

from collections.abc import Iterator
from functools import lru_cache

from patrec.data.source import listed
from patrec.data.spellings import meaning
from patrec.errors import closest_hint
from patrec.limits import MOST_CLASSES
from patrec.symbolic.logic.inputs import Input, inputs_of
from patrec.symbolic.logic.rules import (
    CLASS,
    TRUE,
    Among,
    Fact,
    Rule,
    RuleSet,
    Test,
    leaves,
)
from patrec.symbolic.logic.words import is_number
from patrec.symbolic.logic.writing import fact_text, rule_text
from patrec.symbolic.text import Place


class Knowledge:
    """Everything is sorted, so that not even rounding depends on the order of the rules."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set, self.error = rule_set, rule_set.error
        self.rules: dict[Fact, list[Rule]] = {}  # without the defaults
        self.values: dict[str, list[str]] = {}  # of each name that is concluded
        for fact in sorted({rule.conclusion for rule in rule_set.rules}, key=_order):
            self.rules[fact] = []
            self.values.setdefault(fact.name, []).append(fact.value)
        for rule in sorted(rule_set.rules, key=rule_text):
            self.rules[rule.conclusion] += [] if rule.condition is None else [rule]
        tests = [test for rule in rule_set.rules for test, _ in leaves(rule.condition)]
        self._check_names()
        self.classes = self._classes({test.name for test in tests})
        self._check_values()
        for test in tests:
            self._check_test(test)
        self.defaults = self._defaults()
        self.inputs: dict[str, Input] = inputs_of(rule_set, tests, self.values)

    def rivals(self, fact: Fact) -> list[Fact]:
        """The other answers to the same question."""
        group = [Fact(fact.name, value) for value in self.values[fact.name]]
        if fact in self.classes.values():
            group = list(self.classes.values())
        return [each for each in group if each != fact]

    def premises(self, fact: Fact) -> Iterator[tuple[Fact, bool]]:
        """The conclusions that its rules rest on, and whether each counts against it."""
        for rule in self.rules[fact]:
            for test, negated in leaves(rule.condition):
                for premise in self.facts_in(test):
                    yield premise, negated != (rule.certainty < 0)
        if fact in self.defaults:
            yield from ((each, True) for each in self.rivals(fact))

    def facts_in(self, test: Test) -> list[Fact]:
        """None, if it is a test on the data."""
        if isinstance(test, Among) and test.name in self.values:
            return [Fact(test.name, value) for value in test.values]
        return []

    def goal(self, text: str) -> Fact:
        """The conclusion that somebody asks for: as the rules write it, or a class."""
        known = self.classes | {f"{fact.name} is {fact.value}": fact for fact in self.rules}
        known |= {fact.name: fact for fact in self.rules if fact.value == TRUE}
        known |= {fact_text(fact): fact for fact in self.rules}
        if text not in known:
            hint = closest_hint(text, known) or f" They conclude {listed(known)}."
            raise self.error(None, f'no rule concludes "{text}".{hint}')
        return known[text]

    def _check_names(self) -> None:
        spelled: dict[str, str] = {}
        for rule in self.rule_set.rules:
            name = rule.conclusion.name
            if (other := spelled.setdefault(name.casefold(), name)) != name:
                sentence = f'"{name}" is also concluded as "{other}". Spell it one way.'
                raise self.error(rule.place, sentence)

    def _check_values(self) -> None:
        """Classes are exempt, as labels may differ in just this way."""
        classes, spelled = set(self.classes.values()), dict[tuple[str, str], Fact]()
        for rule in self.rule_set.rules:
            fact = rule.conclusion
            other = spelled.setdefault((fact.name, meaning(fact.value).casefold()), fact)
            if other != fact and fact not in classes:
                sentence = f'"{fact_text(fact)}" is also concluded as "{fact_text(other)}".'
                raise self.error(rule.place, f"{sentence} Spell it one way.")

    def _check_test(self, test: Test) -> None:
        if test.name not in self.values:
            return
        if not isinstance(test, Among):
            raise self.error(
                test.place,
                f'"{test.name}" is tested as a column, but rules conclude it. Give the conclusion '
                "another name.",
            )
        for fact in self.facts_in(test):
            if fact not in self.rules:
                values = self.values[fact.name]
                hint = closest_hint(fact.value, values) or f" Its values are {listed(values)}."
                if values == [TRUE]:
                    hint = f' Write "{fact.name}" or "not {fact.name}".'
                raise self.error(test.place, f'no rule concludes "{fact_text(fact)}".{hint}')

    def _classes(self, tested: set[str]) -> dict[str, Fact]:
        names, target = list(self.values), self.rule_set.target
        if target is not None and target not in self.values:
            hint = closest_hint(target, names) or f" They conclude {listed(names)}."
            raise self.error(None, f'"decide" names "{target}", which no rule concludes.{hint}')
        chosen = [target] if target is not None else [n for n in names if n.casefold() == CLASS]
        if (
            not chosen
            and all(fact.value == TRUE for fact in self.rules)
            and tested.isdisjoint(names)
        ):
            classes = {fact.name: fact for fact in self.rules}
            declared = {name: Fact(name) for name in self.rule_set.classes}
        else:
            chosen = chosen or [name for name in names if name not in tested or len(names) == 1]
            if len(chosen) != 1 or (target is None and self.values[chosen[0]] == [TRUE]):
                raise self.error(
                    self.rule_set.rules[-1].place,
                    f"the rules conclude {listed(names)}, and it is not plain which are the "
                    'classes. Conclude them as "class is NAME", or add a line "decide NAME".',
                )
            classes = {value: Fact(chosen[0], value) for value in self.values[chosen[0]]}
            declared = {name: Fact(chosen[0], name) for name in self.rule_set.classes}
        classes = self._declared(declared, classes) if declared else classes
        if len(classes) > MOST_CLASSES:
            sentence = f"there are more than {MOST_CLASSES:,} classes, which is the limit."
            raise self.error(None, f"{sentence} Merge some.")
        return classes

    def _declared(self, declared: dict[str, Fact], concluded: dict[str, Fact]) -> dict[str, Fact]:
        for name, fact in concluded.items():
            if name not in declared:
                place = next(rule.place for rule in self.rule_set.rules if rule.conclusion == fact)
                hint = closest_hint(name, declared) or " Add it there."
                raise self.error(place, f'"{name}" is not in the line of classes.{hint}')
        for fact in (fact for name, fact in declared.items() if name not in concluded):
            self.rules[fact] = []
            self.values.setdefault(fact.name, []).append(fact.value)
        return declared

    def _defaults(self) -> dict[Fact, Rule]:
        classes, seen = set(self.classes.values()), dict[str | None, Rule]()
        for rule in (each for each in self.rule_set.rules if each.condition is None):
            question = None if rule.conclusion in classes else rule.conclusion.name
            if (first := seen.setdefault(question, rule)) is not rule:
                line = (first.place or Place(0, 0)).line
                raise self.error(rule.place, f'line {line} has an "otherwise" too. Keep one.')
            if question and self.values[question] == [TRUE] and not self.rules[rule.conclusion]:
                raise self.error(
                    rule.place,
                    f'"{question}" would always hold, as a default only yields to rules for its '
                    f'own name. Write "if not … then {fact_text(rule.conclusion)}".',
                )
        return {rule.conclusion: rule for rule in seen.values()}


@lru_cache(maxsize=16)
def knowledge_of(text: str) -> Knowledge:
    from patrec.symbolic.logic.parsing import parsed  # Lark is slow to import

    return Knowledge(parsed(text))


def _order(fact: Fact) -> tuple[str, float, str]:
    return fact.name, float(fact.value) if is_number(fact.value) else float("inf"), fact.value
