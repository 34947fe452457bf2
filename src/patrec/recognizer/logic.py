"""Models whose rules are written by hand, and the proofs behind their answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.columns.coding import Columns, TextColumn
from patrec.columns.table import as_text, is_text
from patrec.data.roles import find_columns
from patrec.data.source import counted, listed
from patrec.data.spellings import meaning
from patrec.errors import InputError, closest_hint
from patrec.recognizer.written import Written, bounds_around
from patrec.symbolic.logic.classifier import NO_COLUMN, RuleClassifier
from patrec.symbolic.logic.facts import asked_of, columns_for, columns_of
from patrec.symbolic.logic.rules import UNNAMED
from patrec.symbolic.logic.words import is_number
from patrec.symbolic.text import mistake

_ANYTHING = (-1e300, 1e300)


@dataclass(frozen=True)
class WrittenRules(Written):
    classifier: RuleClassifier

    method, noun, unused = "rules", "rules", "in no rule"
    unknown_when = "With written rules, a sample is unknown where none fires. Leave out"

    @property
    def width(self) -> int:
        return len(self.classifier.knowledge.inputs)

    def columns(self, table: pd.DataFrame | None) -> Columns:
        inputs, facts = self.classifier.knowledge.inputs, self.classifier.facts or {}
        if not (needed := list(columns_for(inputs, facts))):
            rules = self.classifier.rules
            raise mistake(str(rules) if isinstance(rules, PathLike) else UNNAMED, None, NO_COLUMN)
        found = (
            {name: name for name in needed}
            if table is None
            else find_columns(table.columns, needed)
        )
        texts = {found[name] for name in needed if self._is_text(name, table, found[name])}
        used = list(dict.fromkeys(found.values()))
        numbers = {found[name]: name for name in needed if found[name] not in texts}
        columns = Columns(
            used,
            list(numbers),
            self._bounds(list(numbers.values()), np.empty((0, len(numbers)))),
            [TextColumn(name, [""], False, True) for name in used if name in texts],
            {},
        )
        if table is None:
            return columns
        return replace(columns, bounds=self._bounds([*numbers.values()], columns.encode(table)[0]))

    def notes(self, table: pd.DataFrame | None) -> list[str]:
        return [*self._idle(), *([] if table is None else self._unmet(table))]

    def encode(self, columns: Columns, table: pd.DataFrame) -> tuple[FloatArray, list[str]]:
        readings, notes = _readings(columns, table)
        return self.classifier.encoded(readings), notes

    def proofs(self, columns: Columns, table: pd.DataFrame) -> list[str]:
        return self.classifier.explain(_readings(columns, table)[0])

    def estimate(
        self, X: FloatArray, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Each class's certainty, plus its share of what no class claims; and the greatest."""
        certainties, best, _ = self.classifier.verdicts(X, n_jobs)
        claimed, open_to = np.maximum(certainties, 0), 1 + 1e-6 + np.minimum(certainties, 0)
        rest = np.maximum(1 - claimed.sum(axis=1, keepdims=True), 1e-6)
        shares = claimed + rest * open_to / open_to.sum(axis=1, keepdims=True)
        shares[np.arange(len(X)), best] += 1e-10  # ties fall as the classifier breaks them
        return shares / shares.sum(axis=1, keepdims=True), claimed.max(axis=1)

    def statuses(self, X: FloatArray, n_jobs: int | None) -> Array:
        return self.classifier.verdicts(X, n_jobs).statuses

    def degrees(self, X: FloatArray, n_jobs: int | None) -> pd.DataFrame:
        names = [f"certainty {each}" for each in self.classifier.classes_]
        return pd.DataFrame(self.classifier.verdicts(X, n_jobs).certainties, columns=names)

    def rule_text(self) -> str:
        model = self.classifier
        others = f", with the answers of {listed(model.facts)}" if model.facts else ""
        return (
            f"the greatest certainty by {counted(len(model.knowledge.rule_set.rules), 'rule')}"
            f"{others}; unknown where none speaks for a class; uncertain below "
            f"{model.threshold_:.4g}, within {model.margin_:.4g} of another class, or where a gap "
            "could change the answer"
        )

    def _is_text(self, name: str, table: pd.DataFrame | None, column: str) -> bool:
        """As the other models, the rules or the samples have it, in that order."""
        for model in (self.classifier.facts or {}).values():
            if name in columns_of(model):
                return hasattr(model, "layout_") and name in model.layout_.text
        each = self.classifier.knowledge.inputs[name]
        if each.is_number or (table is not None and table[column].notna().any()):
            return not each.is_number and table is not None and is_text(table[column])
        # Whole numbers may be codes among words, such as 2, 4 and "more".
        are_numbers = all(is_number(meaning(value)) for value in each.values)
        return not (are_numbers and any("." in meaning(value) for value in each.values))

    def _bounds(self, names: list[str], samples: FloatArray) -> FloatArray:
        """A code that a rule names is a reading. Other models know their own columns' codes."""
        inputs, facts = self.classifier.knowledge.inputs, self.classifier.facts or {}
        bounds = np.tile(_ANYTHING, (len(names), 1))
        for at, name in enumerate(names):
            if name not in inputs or asked_of(name, facts):
                continue
            values = map(meaning, inputs[name].values)
            limits = np.array([*inputs[name].limits, *map(float, filter(is_number, values))])
            ends = [*bounds_around([np.r_[limits, samples[:, at]]])[0], *limits.clip(*_ANYTHING)]
            for model in facts.values():
                if hasattr(model, "columns_") and name in (numbers := [*model.columns_.numbers]):
                    ends += [*model.columns_.bounds[numbers.index(name)]]
            bounds[at] = min(ends), max(ends)
        return bounds

    def _idle(self) -> Iterator[str]:
        knowledge = self.classifier.knowledge
        tested = {each.name for fact in knowledge.rules for each, _ in knowledge.premises(fact)}
        tested |= {fact.name for fact in knowledge.classes.values()}
        if idle := [name for name in knowledge.values if name not in tested]:
            hint = closest_hint(idle[0], [*knowledge.inputs, *tested])
            yield f"Concluded, but tested by no rule: {listed(idle)}.{hint}"
        folded = pd.Series([name.casefold() for name in knowledge.classes], [*knowledge.classes])
        if alike := [*folded[folded.duplicated(keep=False)].index]:
            yield f"These differ only in letter case, but are separate classes: {listed(alike)}."

    def _unmet(self, table: pd.DataFrame) -> Iterator[str]:
        knowledge = self.classifier.knowledge
        if hidden := [name for name in knowledge.values if name in table]:
            yield f"The rules conclude {listed(hidden)}, and do not read it from the data."
        for name, column in find_columns(table.columns, knowledge.inputs).items():
            each = knowledge.inputs[name]
            if not each.is_number and (absent := each.absent_from(table[column])):
                hint = closest_hint(absent[0], as_text(table[column]).dropna().unique()[:1000])
                yield f'No sample has {listed(absent)} in column "{column}".{hint}'


def rules_of(ensemble: object) -> WrittenRules:
    if not isinstance(ensemble, WrittenRules):
        raise InputError(
            "This model has no written rules, and so no proofs. Find rules with `patrec rules`, "
            "or write some, and give their file to `patrec train --rules`."
        )
    return ensemble


def _readings(columns: Columns, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The columns that are used, with gaps for overflow codes; and notes on the gaps."""
    values, findings = columns.encode(table)
    found = find_columns(table.columns, columns.used)
    cells: dict[str, object] = dict(zip(columns.numbers, values.T, strict=False))
    cells |= {each.name: table[found[each.name]].array for each in columns.texts}
    notes = [f'{each.text} No test but "is missing" holds for them.' for each in findings]
    return pd.DataFrame(cells, copy=False), notes
