"""Discretisations and the rough-set classifiers."""

import numpy as np

from patrec.neural import BPClassifier
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    Claims,
    Contents,
    Rules,
    distinct,
    within,
)
from patrec.symbolic.rough.attributes import Attribute
from patrec.symbolic.rough.classifier import RoughClassifier
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.network import RoughBPClassifier
from patrec.symbolic.rough.rules import RoughRule

CONTENTS: Contents = {
    Attribute: {"cuts": "finite cuts?"},
    Discretiser: ESTIMATOR | {"attributes_": list[Attribute]},
    RoughClassifier: CLASSIFIER
    | {"attributes_": list[Attribute], "rules_": list[RoughRule], "pruning_": float},
    RoughBPClassifier: CLASSIFIER
    | {
        "attributes_": list[Attribute],
        "network_": BPClassifier,
        "precision": float,
        "boundary_share_": float,
        "columns_": "int reduct",
        "boundary_": "int sets? reduct",
        "had_gaps_": "bool reduct",
        "fillings_": "finite reduct",
    },
}


def _attribute(attribute: Attribute) -> Claims:
    yield "cuts", (attribute.cuts[1:] > attribute.cuts[:-1]).all()
    yield "categories", distinct(attribute.categories or ())


def _discretiser(model: Discretiser) -> Claims:
    yield "attributes_", len(model.attributes_) == model.n_features_in_


def _rule(rule: RoughRule) -> Claims:
    yield "allowed", [each.dtype for each in rule.allowed] == [bool] * len(rule.columns)
    yield "support", 0 <= rule.support <= rule.covered
    yield "cf", 0 <= rule.cf < 1


def _classifier(model: RoughClassifier) -> Claims:
    rules, attributes = model.rules_, model.attributes_
    yield "attributes_", len(attributes) == model.n_features_in_
    yield "attributes_", distinct([each.name for each in attributes])
    yield "rules_", [not each.columns for each in rules] == [False] * (len(rules) - 1) + [True]
    for rule in rules:
        yield "rules_", within(np.array(rule.columns), len(attributes))
        yield "rules_", 0 <= rule.label < len(model.classes_)
        shapes = [(attributes[at].gap + 2,) for at in rule.columns]
        yield "rules_", [each.shape for each in rule.allowed] == shapes


def _network(model: RoughBPClassifier) -> Claims:
    yield "columns_", within(model.columns_, model.n_features_in_)
    yield "attributes_", len(model.attributes_) == len(model.columns_)
    yield "boundary_", (model.boundary_ >= 0).all()
    yield "boundary_", (model.boundary_ <= [each.gap for each in model.attributes_]).all()
    yield "network_", model.network_.n_features_in_ == sum(model.widths_)
    yield "network_", len(model.network_.classes_) == len(model.classes_)


RULES: Rules = {
    Attribute: _attribute,
    Discretiser: _discretiser,
    RoughBPClassifier: _network,
    RoughClassifier: _classifier,
    RoughRule: _rule,
}
