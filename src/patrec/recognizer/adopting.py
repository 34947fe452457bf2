"""A `Recognizer` from sets or rules that were written by hand. Samples, if any, only test them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from patrec.classify import FuzzyClassifier
from patrec.columns.given import unpacked
from patrec.columns.identifiers import text_identifier
from patrec.columns.labels import as_trained, label_array, name_of
from patrec.columns.samples import Samples
from patrec.columns.table import as_text, has_names, is_text, named_table
from patrec.data import Dataset
from patrec.data.source import listed
from patrec.decide import DecisionRule
from patrec.recognizer.answering import scores_of
from patrec.recognizer.fuzzy import WrittenSets
from patrec.recognizer.intake import Intake
from patrec.recognizer.logic import WrittenRules
from patrec.recognizer.origin import Origin
from patrec.recognizer.parts import Parts
from patrec.recognizer.validation import Validation
from patrec.recognizer.written import Written
from patrec.stats.validation import require
from patrec.symbolic.logic.classifier import RuleClassifier

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

_NEED_LEARNING = ("max_error", "max_miss", "minimax", "compensate", "window", "step", "max_size")


def written_kind(method: Any) -> type[WrittenSets | WrittenRules] | None:
    """What stands in for the ensemble, if the method brings its knowledge along."""
    if isinstance(method, FuzzyClassifier) and method.sets is not None:
        return WrittenSets
    return WrittenRules if isinstance(method, RuleClassifier) and method.rules is not None else None


def adopted(
    given: "Recognizer", X: Any, y: Any, groups: Any, times: Any, amounts: Any
) -> tuple["Recognizer", list[str]]:
    """A fitted copy, and the notes that reading the data did not already give."""
    kind = written_kind(given.method)
    assert kind is not None
    _refuse_learning(given, amounts, kind)
    data, table, notes = X if isinstance(X, Dataset) else None, None, []
    _, y, groups, times = unpacked(X, y, groups, times)
    if X is not None:
        samples = Samples.of(X)
        require(
            samples.lengths is None,
            f"Written {kind.noun} are for tables, and these are recordings.",
        )
        table = samples.table
    written = kind(clone(given.method).fit(table, y))
    columns = written.columns(None if table is None else named_table(table))
    classes, used = written.classifier.classes_, list(columns.names)
    names = used if table is None else list(named_table(table).columns)
    if data and y is None and names[-1] not in used and _names_classes(data.X[names[-1]], classes):
        y = as_text(data.X[names.pop()])
        notes.append(f'Column "{y.name}", the last, is taken as the label; --label sets another.')
    left_out = {
        name: _identifier(named_table(table)[name]) or kind.unused
        for name in names
        if name not in used
    }
    notes += (
        [f"Not used, as the {kind.noun} do not name them: {listed(left_out)}."] if left_out else []
    )
    notes += written.notes(None if table is None else named_table(table)[names])
    columns = replace(columns, names=names, left_out=left_out)

    model = type(given)(**given.get_params(deep=False))
    model.classes_, model.rule_, model.columns_ = classes, _rule(given, classes), columns
    model.ensemble_, model.parts_ = written, Parts()
    model.origin_ = Origin.of(columns, name_of(y), groups, data, False)
    model.n_features_in_ = len(names)
    if table is None or has_names(table):
        model.feature_names_in_ = np.array(names, object)
    reason = f"the {kind.noun} are as written, and nothing is learned"
    model.validation_ = Validation("written", 0, reason, 0 if table is None else len(table), None)
    if table is not None and y is not None and pd.notna(label_array(y, len(table))).any():
        intake = Intake.of(model, table)
        scores, said = scores_of(model, intake, y, groups, times, None)
        reason += ", so every labelled row tests them"
        model.validation_ = replace(model.validation_, reason=reason, scores=scores)
        notes += [*intake.notes, *said]
        present = set(as_trained(label_array(y, len(table)), classes))
        if absent := [each for each in classes if each not in present]:
            notes.append(f"No sample tests the {kind.noun} of {listed(absent)}.")
    model.notes_ = [*(data.notes if data else ()), *notes]
    return model, notes


def _refuse_learning(model: "Recognizer", amounts: Any, kind: type[Written]) -> None:
    asked = [name for name in _NEED_LEARNING if np.size(value := getattr(model, name)) and value]
    asked += ["amount"] * (amounts is not None)
    options = ", ".join("--" + name.replace("_", "-") for name in asked)
    require(
        not asked,
        f"Written {kind.noun} decide as they are, and nothing is learned from the samples. "
        f"Leave out {options}, or the {kind.noun}.",
    )
    require(
        model.unknown_rate == type(model)().unknown_rate,
        f"{kind.unknown_when} --unknown-rate.",
    )


def _rule(model: "Recognizer", classes: Any) -> DecisionRule:
    """Under a loss, even this plain one, a rule has no bar of its own for the confidence."""
    count = len(classes)
    loss = 1 - np.eye(count) if model.loss is None else model.loss
    rule = DecisionRule.of(classes, loss, model.reject_cost, 0, np.ones(count))
    return rule if model.priors is None else rule.with_priors(model.priors)


def _identifier(column: "pd.Series[Any]") -> str | None:
    """An identifier is left out as such, so that it comes back beside the answers."""
    kind = is_text(column) and text_identifier(str(column.name), as_text(column).value_counts())
    return kind or None


def _names_classes(column: "pd.Series[Any]", classes: Any) -> bool:
    cells = as_text(column).dropna().to_numpy()
    return len(cells) > 0 and pd.Series(as_trained(cells, classes)).isin(classes).mean() >= 0.5
