"""Fuzzy sets and covers."""

import numpy as np

from patrec.classify import FuzzyClassifier
from patrec.classify.fuzzy.sets import CHOICES, FuzzySets
from patrec.store.parts.claims import CLASSIFIER, Claims, Contents, Rules

CONTENTS: Contents = {
    FuzzyClassifier: CLASSIFIER
    | {
        "sets_": FuzzySets,
        "sets_.low": "float classes features",
        "sample_width_": "finite features",
        "log_threshold_": float,
    },
    FuzzySets: {
        **dict.fromkeys(["low", "high"], "float classes features"),
        **dict.fromkeys(["widths", "weights"], "finite classes features"),
    },
}


def _fuzzy_classifier(model: FuzzyClassifier) -> Claims:
    yield "sample_width_", (model.sample_width_ >= 0).all()
    yield "log_threshold_", model.log_threshold_ <= 0


def _fuzzy_sets(sets: FuzzySets) -> Claims:
    yield (
        "low and high",
        ((sets.low <= sets.high) & (sets.low < np.inf) & (sets.high > -np.inf)).all(),
    )
    yield "low and high", not sets.by_area or np.isfinite([sets.low, sets.high]).all()
    yield "widths", (sets.widths >= 0).all()
    yield "weights", (sets.weights >= 0).all() and sets.weights.any(axis=1).all()
    for name, choices in CHOICES.items():
        yield name, getattr(sets, name) in choices


RULES: Rules = {
    FuzzyClassifier: _fuzzy_classifier,
    FuzzySets: _fuzzy_sets,
}
