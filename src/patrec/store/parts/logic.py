"""Rules. They are kept as their text, which the parser checks as it does any other."""

from collections.abc import Mapping

from sklearn.base import BaseEstimator

from patrec.store.parts.claims import CLASSIFIER, Claims, Contents, Rules
from patrec.symbolic.logic.classifier import RuleClassifier
from patrec.symbolic.logic.facts import check_facts

_SETTINGS = ("cutoff_", "threshold_", "margin_")

CONTENTS: Contents = {
    RuleClassifier: CLASSIFIER
    | dict.fromkeys(_SETTINGS, float)
    | {"rules_": str, "has_order_": bool, "facts": Mapping[str, BaseEstimator] | None},
}


def _rule_classifier(model: RuleClassifier) -> Claims:
    check_facts(model.facts or {}, model.knowledge)
    yield "classes_", len(model.classes_) == len(model.knowledge.classes)
    for name in _SETTINGS:
        yield name, 0 <= getattr(model, name) <= 1


RULES: Rules = {RuleClassifier: _rule_classifier}
