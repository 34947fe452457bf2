"""Curves that judge any classifier's posteriors: ROC, error against rejection, and reliability."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.stats.validation import require, require_count

ROC = ["threshold", "false_alarm", "recall"]
ERROR_REJECT = ["threshold", "rejected", "error"]
RELIABILITY = ["low", "high", "rows", "confidence", "accuracy"]


def roc_curves(y: Any, posteriors: Any, classes: Any, most_points: int = 200) -> pd.DataFrame:
    """Each class against the rest: what follows from calling it at a `threshold` or above.

    The index is the class. One that no row has, or every row, has no curve.

    >>> curves = roc_curves(list("aab"), [[0.9, 0.1], [0.6, 0.4], [0.7, 0.3]], ["a", "b"])
    >>> curves.loc["b"].reset_index(drop=True)
       threshold  false_alarm  recall
    0        inf          0.0     0.0
    1        0.4          0.5     0.0
    2        0.3          0.5     1.0
    3        0.1          1.0     1.0
    """
    points, _ = roc_arrays(*numbered_posteriors(y, posteriors, classes), most_points)
    return roc_table(points, classes)


def roc_areas(y: Any, posteriors: Any, classes: Any) -> "pd.Series[float]":
    """The exact area under each ROC curve, or NaN for a class that has none.

    It is the chance that a row of the class outranks a row of another, a tie counting half.
    """
    _, areas = roc_arrays(*numbered_posteriors(y, posteriors, classes), 2)
    return pd.Series(areas, pd.Index(classes, name="class"), name="auc")


def error_reject_curve(
    wrong: Any, risk: Any, most_points: int = 200, weights: Any = None
) -> pd.DataFrame:
    """Chow's curve: the share `rejected` for a risk above `threshold`, and the rest's `error`.

    Rows of equal risk are rejected together. With no loss, the risk is 1 − the largest posterior.
    `weights` says how many rows each row of a sample stands for.

    >>> error_reject_curve([False, False, True, True], [0.1, 0.2, 0.2, 0.4]).round(2)
       threshold  rejected  error
    0        0.4      0.00   0.50
    1        0.2      0.25   0.33
    2        0.1      0.75   0.00
    """
    wrong, risk = np.asarray(wrong, bool), np.asarray(risk, np.float64)
    require(
        wrong.shape == risk.shape == (risk.size,) and risk.size > 0 and np.isfinite(risk).all(),
        "wrong and risk must have one entry for each row, and every risk must be finite.",
    )
    thresholds = np.unique(risk)[::-1]
    accepted = _counts_to(thresholds, risk, weights, "right")
    errors = _counts_to(thresholds, risk[wrong], _part(weights, wrong), "right")
    points = np.c_[thresholds, 1 - accepted / accepted[0], errors / accepted]
    return pd.DataFrame(points[_spaced(points[:, 1], most_points)], columns=ERROR_REJECT)


def reliability_curve(y: Any, posteriors: Any, classes: Any, n_bins: int = 10) -> pd.DataFrame:
    """Rows binned by their largest posterior: its mean (`confidence`), and how often it is right.

    A bin reaches from above `low` up to `high`. Empty bins are left out.
    """
    return reliability_table(reliability_bins(*numbered_posteriors(y, posteriors, classes), n_bins))


def calibration_error(y: Any, posteriors: Any, classes: Any, n_bins: int = 10) -> float:
    """The expected calibration error: each bin's |confidence − accuracy|, weighted by its rows.

    >>> round(calibration_error([0, 0, 0, 1], [[0.95, 0.05]] * 4, [0, 1]), 2)
    0.2
    """
    return mean_gap(reliability_curve(y, posteriors, classes, n_bins))


def numbered_posteriors(y: Any, posteriors: Any, classes: Any) -> tuple[IntArray, FloatArray]:
    """Each row's place among `classes`, or −1, and the posteriors as a checked array."""
    classes = pd.Index(classes)
    require(classes.is_unique, "classes must name each column of the posteriors once.")
    truth = classes.get_indexer(pd.Index(y))
    require(
        bool((truth >= 0).any()),
        "No label is among the classes. Give both in the same type, such as text.",
    )
    return truth, checked_posteriors(posteriors, len(truth), len(classes))


def checked_posteriors(posteriors: Any, n_rows: int, n_classes: int) -> FloatArray:
    checked = np.asarray(posteriors, np.float64)
    require(
        checked.shape == (n_rows, n_classes) and np.isfinite(checked).all(),
        f"posteriors must be {n_rows:,} rows of {n_classes} probabilities, one for each class.",
    )
    return checked


def roc_arrays(
    truth: IntArray, posteriors: FloatArray, most_points: int, weights: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """All curves' points, each with the place of its class in front; and the areas."""
    curves, areas = [np.empty((0, 1 + len(ROC)))], np.full(posteriors.shape[1], np.nan)
    for place, scores in enumerate(posteriors.T):
        is_own = truth == place
        if not 0 < is_own.sum() < len(scores):
            continue
        thresholds = np.append(np.inf, np.unique(scores)[::-1])
        found, false = (
            (below := _counts_to(thresholds, scores[rows], _part(weights, rows), "left"))[0] - below
            for rows in (is_own, ~is_own)
        )
        rises, runs = np.diff(found), np.diff(false)
        areas[place] = runs @ (found[1:] + found[:-1]) / (2 * found[-1] * false[-1])
        corners = np.flatnonzero(np.r_[True, rises[1:] * runs[:-1] != rises[:-1] * runs[1:], True])
        rates = np.c_[false[corners] / false[-1], found[corners] / found[-1]]
        # By length alone, a good curve would get few points where it bends.
        kept = _spaced(rates.mean(axis=1) + np.linspace(0, 1, len(corners)), most_points)
        curves.append(np.c_[np.full(len(kept), place), thresholds[corners[kept]], rates[kept]])
    return np.vstack(curves), areas


def roc_table(points: FloatArray, classes: Any) -> pd.DataFrame:
    index = pd.Index(classes, name="class")[points[:, 0].astype(np.int64)]
    return pd.DataFrame(points[:, 1:], index, ROC, copy=True)


def reliability_bins(truth: IntArray, posteriors: FloatArray, n_bins: int = 10) -> FloatArray:
    return bins_of(reliability_sums(truth, posteriors, n_bins))


def reliability_sums(truth: IntArray, posteriors: FloatArray, n_bins: int = 10) -> FloatArray:
    """Each bin's rows, their confidences and their hits. Those of several pieces add up."""
    require_count("n_bins", n_bins)
    require(
        posteriors.min() >= -1e-6 and posteriors.max() <= 1 + 1e-6,
        "posteriors must lie from 0 to 1. Pass those of predict_proba, not decision values.",
    )
    confidence, right = posteriors.max(axis=1), posteriors.argmax(axis=1) == truth
    edges = np.arange(n_bins + 1) / n_bins
    bins = np.searchsorted(edges[1:-1], confidence)
    return np.array([np.bincount(bins, each, n_bins) for each in (None, confidence, right)])


def bins_of(totals: FloatArray) -> FloatArray:
    rows, *sums = totals
    edges = np.arange(len(rows) + 1) / len(rows)
    return np.asarray(np.c_[edges[:-1], edges[1:], rows, np.divide(sums, rows.clip(1)).T][rows > 0])


def reliability_table(bins: FloatArray) -> pd.DataFrame:
    return pd.DataFrame(bins, columns=RELIABILITY, copy=True).astype({"rows": np.int64})


def mean_gap(reliability: pd.DataFrame) -> float:
    gaps = (reliability["confidence"] - reliability["accuracy"]).abs()
    return float(np.average(gaps, weights=reliability["rows"]))


def _counts_to(
    levels: FloatArray, values: FloatArray, weights: Any, side: Literal["left", "right"]
) -> Array:
    """How many values lie below each level; on the right side, also those that equal it."""
    if weights is None:
        return np.searchsorted(np.sort(values), levels, side)
    order = values.argsort()
    return np.asarray(
        np.append(0, weights[order].cumsum())[values[order].searchsorted(levels, side)]
    )


def _part(weights: Any, rows: Array) -> Any:
    return None if weights is None else np.asarray(weights)[rows]


def _spaced(progress: FloatArray, most: int) -> Array:
    """The places of up to `most` points, evenly along a rising `progress`, and both its ends."""
    require(isinstance(most, int | np.integer) and most >= 2, "most_points must be 2 or more.")
    if len(progress) <= most:
        return np.arange(len(progress))
    return np.unique(np.searchsorted(progress, np.linspace(progress[0], progress[-1], most)))
