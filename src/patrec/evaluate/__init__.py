"""Audits of the data, splits that do not flatter, and scores with intervals."""

from patrec.evaluate.auditing import Finding, audit
from patrec.evaluate.bounds import (
    ErrorBounds,
    bhattacharyya_distance,
    chernoff_distance,
    error_bounds,
    gaussian_error_bounds,
)
from patrec.evaluate.curves import (
    calibration_error,
    error_reject_curve,
    reliability_curve,
    roc_areas,
    roc_curves,
)
from patrec.evaluate.estimates import Estimate, estimate_accuracy
from patrec.evaluate.intervals import share_interval
from patrec.evaluate.scores import Scores, score_decisions

__all__ = [
    "ErrorBounds",
    "Estimate",
    "Finding",
    "Scores",
    "audit",
    "bhattacharyya_distance",
    "calibration_error",
    "chernoff_distance",
    "error_bounds",
    "error_reject_curve",
    "estimate_accuracy",
    "gaussian_error_bounds",
    "reliability_curve",
    "roc_areas",
    "roc_curves",
    "score_decisions",
    "share_interval",
]
