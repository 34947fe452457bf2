"""An ensemble, as trained or recalibrated."""

from numbers import Real

import numpy as np

from patrec.classify.base import Classifier
from patrec.decide import Calibration, Typicality
from patrec.recognizer import Recognizer
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.drift.recalibrated import Correction
from patrec.recognizer.ensemble import Ensemble, Member
from patrec.recognizer.metric import Metric
from patrec.recognizer.middle import Middle
from patrec.recognizer.spaces import Spaces
from patrec.recognizer.strangeness import Remoteness
from patrec.recognizer.written import Written
from patrec.store.parts.claims import (
    Claims,
    Contents,
    Rules,
    distinct,
    within,
)

CONTENTS: Contents = {
    Calibration: {"weights": "finite members?", "bias": "finite classes"},
    Ensemble: {"members": "list members?", "calibration.weights": "finite members?"},
    Metric: {
        "weights": "finite features",
        "whitening.n_features_in_": "size features",
        "stretch": "finite features features",
    },
    Middle: {"mean": "finite features", "axes": "finite axes features"},
    Remoteness: {
        "index.references": "finite rows features",
        "hull.n_features_in_": "size features",
        "log_spacings": "finite rows",
    },
    Spaces: {
        "filling.donors": "float rows features",
        "axes": "finite axes features",
        **dict.fromkeys(["gap_rates", "scaling.low", "power.powers"], "finite features"),
        **{f"{name}.weights": "finite features" for name in ("whitened", "weighted", "reshaped")},
    },
    Typicality: {"held_out": "finite rows"},
    Correction: {"gain": "finite features", "offset": "float features"},
    Recalibrated: {
        "former.spaces.gap_rates": "finite features",
        "former.calibration.bias": "finite former",
        "corrections": "list corrections",
        "relearned": "bool classes",
        "columns": "list former",
        "doubt": "finite classes classes",
    },
}


def _ensemble(ensemble: Ensemble) -> Claims:
    counts = {len(each.classifier.classes_) for each in ensemble.members}
    yield "members", counts <= {len(ensemble.calibration.bias)}


def _member(member: Member) -> Claims:
    yield "classifier", isinstance(member.classifier, Classifier | Recognizer)
    yield "setting", all(isinstance(each, str | Real | None) for each in member.setting.values())


def _middle(middle: Middle) -> Claims:
    yield "scale", 0 < middle.scale < np.inf
    yield "rim", 0 <= middle.rim < np.inf


def _remoteness(remoteness: Remoteness) -> Claims:
    middle = remoteness.middle
    yield "middle", middle is None or len(middle.mean) == remoteness.hull.n_features_in_


def extent(ensemble: Ensemble | Recalibrated | Written) -> tuple[int, int]:
    """How many features it takes, and how many classes it gives."""
    if isinstance(ensemble, Written):
        return ensemble.width, len(ensemble.classifier.classes_)
    if isinstance(ensemble, Recalibrated):
        return extent(ensemble.former)[0], len(ensemble.relearned)
    return len(ensemble.spaces.gap_rates), len(ensemble.calibration.bias)


def _correction(correction: Correction) -> Claims:
    yield "gain", correction.gain.all()
    yield "offset", not np.isinf(correction.offset).any()
    yield "trust", 0 <= correction.trust <= 1


def _recalibrated(model: Recalibrated) -> Claims:
    width, count = extent(model)
    yield "corrections", all(len(each.gain) == width for each in model.corrections)
    yield (
        "fresh",
        extent(model.fresh) == (width, count) if model.fresh else not model.relearned.any(),
    )
    columns = np.array(model.columns)
    yield "columns", columns.dtype.kind == "i" and within(columns, count) and distinct(columns)
    yield "reach", 0 <= model.reach <= 1
    yield "doubt", (model.doubt >= 0).all() and np.allclose(model.doubt.sum(axis=1), 1)


RULES: Rules = {
    Correction: _correction,
    Ensemble: _ensemble,
    Member: _member,
    Middle: _middle,
    Recalibrated: _recalibrated,
    Remoteness: _remoteness,
}
