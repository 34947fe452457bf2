"""Choices of features, and maps of them."""

import numpy as np

from patrec.classify import FisherDiscriminant
from patrec.features.pattern_map import PatternMap
from patrec.features.selector import FeatureSelector
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules, distinct

CONTENTS: Contents = {
    PatternMap: ESTIMATOR
    | dict.fromkeys(["mean_", "spread_"], "finite features")
    | dict.fromkeys(["components_", "loadings_"], "finite 2 features")
    | {
        "method_": str,
        "references_": "finite rows features or none",
        "labels_": "int rows or none",
    },
    FeatureSelector: ESTIMATOR
    | THREADS
    | {
        "support_": "bool features",
        "selected_groups_": "list chosen",
        "n_features_to_select_": "size chosen",
        "score_": float,
        "cost_": float,
        "n_evaluations_": int,
    },
}


def _selector(model: FeatureSelector) -> Claims:
    yield "support_", model.support_.sum() >= model.n_features_to_select_


def _pattern_map(model: PatternMap) -> Claims:
    yield "spread_", (model.spread_ >= 0).all()
    if not hasattr(model, "classes_"):
        return
    classes, judge, rows = model.classes_, model.classifier_, model.references_
    yield "classes_", isinstance(classes, np.ndarray) and classes.ndim == 1 and distinct(classes)
    places, width = np.arange(len(classes)), model.n_features_in_
    yield "classifier_", isinstance(judge, FisherDiscriminant) and judge.n_features_in_ == width
    yield "classifier_", np.array_equal(judge.classes_, places)
    yield "references_", isinstance(rows, np.ndarray) and rows.dtype == np.float64
    yield "labels_", np.array_equal(np.unique(model.labels_), places)


RULES: Rules = {PatternMap: _pattern_map, FeatureSelector: _selector}
