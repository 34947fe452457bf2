"""Trying a loaded model, so that numbers that overflow fail now and not at some later sample."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from patrec.arrays import FloatArray
from patrec.classify.base import Classifier
from patrec.features import Quantifier
from patrec.recognizer import Recognizer
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.intake import Intake, alarm_notes
from patrec.recognizer.logic import WrittenRules
from patrec.recognizer.strings.intake import intake_of
from patrec.recognizer.written import Written
from patrec.signals import Recordings, Resampler
from patrec.signals.base import RecordingTransformer
from patrec.stats.scaling import Scaling
from patrec.symbolic.logic.classifier import RuleClassifier
from patrec.symbolic.syntactic.graphs import GraphClassifier
from patrec.symbolic.syntactic.strings import StringClassifier

_PULSE = np.array([1.0, 1, 1, 1, 2, 3, 3, 2])
_STRINGS = ["", "ab"]


def try_out(model: Any) -> None:
    """Its parts have been checked."""
    if isinstance(model, Recognizer) and model.parts.kind == "strings":
        model.rule_.decide(*intake_of(model, _STRINGS).estimate(model)[1:])
        _ = model.summary(), model.facts(), model.layout_
    elif isinstance(model, Recognizer):
        _try_recognizer(model)
    elif isinstance(model, RecordingTransformer):
        # A resampled recording may rightly be vast, so only the settings are tried.
        model.transform(_pulse(model.n_features_in_)[: int(not isinstance(model, Resampler))])
    elif isinstance(model, StringClassifier | GraphClassifier):
        samples = _STRINGS if isinstance(model, StringClassifier) else _graphs_for(model)
        if model.class_scores(samples).shape[1] != len(model.classes_):
            raise ValueError("its scores are not one for each class")
    elif isinstance(model, RuleClassifier):
        model.verdicts(np.zeros((1, len(model.knowledge.inputs))), 1)
        for each in (model.facts or {}).values():
            try_out(each)
    elif isinstance(model, Quantifier):
        _try_curves(model)
    else:
        names = getattr(model, "feature_names_in_", None)
        row = pd.DataFrame(np.zeros((1, model.n_features_in_)), columns=names)
        if not isinstance(model, Classifier):
            for output in ("predict", "score_samples", "transform"):
                if hasattr(model, output):
                    getattr(model, output)(row)
        elif model.class_scores(row).shape[1] != len(model.classes_):
            raise ValueError("its scores are not one for each class")


def _try_recognizer(model: Recognizer) -> None:
    parts, ensemble = model.parts, model.ensemble_
    if isinstance(ensemble, WrittenRules):
        try_out(ensemble.classifier)
    if isinstance(ensemble, Recalibrated):  # later recalibrations use either
        for each in filter(None, [ensemble.former, ensemble.fresh]):
            each.estimate(_rows_for(each), 1)
    rows = _rows_for(ensemble.former if isinstance(ensemble, Recalibrated) else ensemble)
    model.rule_.decide(*ensemble.estimate(rows, 1))
    if parts.chain or parts.compensator or parts.amounts:
        pulse = _pulse(model.columns_.width)
        intake = Intake(pulse.values, pulse if parts.chain else None, [], [])
        decisions = model.rule_.decide(*intake.estimate(model)[1:])
        intake.amounts(model, decisions["best"].to_numpy())
    if parts.amounts:
        _try_curves(parts.amounts.quantifier)
    check_random_state(model.random_state)  # it seeds picking and recalibration
    alarm_notes(model, rows, np.zeros(len(rows)))
    _ = model.summary(), model.facts(), model.layout_


def _try_curves(model: Quantifier) -> None:
    for curve in model.curves_:
        curve.with_errors(_rows_around(curve.blend.views[0].scaling.scaling))


def _rows_for(ensemble: Ensemble | Written) -> FloatArray:
    if isinstance(ensemble, Written):
        return np.zeros((1, ensemble.width))
    return _rows_around(ensemble.spaces.scaling.scaling)


def _rows_around(scaling: Scaling) -> FloatArray:
    """The mean, the mean with a gap, and a far row on either side."""
    steps = np.where(np.isfinite(scaling.scale), scaling.scale, 0)
    rows: FloatArray = scaling.mean + np.outer([0, 0, -100, 100], steps).clip(-1e300, 1e300)
    rows[1, 0] = np.nan
    return rows


def _graphs_for(model: GraphClassifier) -> list[Any]:
    import networkx as nx

    graph = nx.path_graph(2, nx.DiGraph if model.graphs_.directed else nx.Graph)
    nx.set_node_attributes(graph, "", model.node_label)
    return [graph]


def _pulse(channels: int) -> Recordings:
    return Recordings(np.outer(_PULSE, np.ones(channels)), np.array([len(_PULSE)]))
