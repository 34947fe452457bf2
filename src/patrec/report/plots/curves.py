"""The curves of `Scores`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.special import betaincinv

from patrec.arrays import Array, FloatArray
from patrec.drawing.canvas import axes, finished, in_percent, legend, titles
from patrec.drawing.lettering import shortened
from patrec.drawing.palette import BLUE, GREY, PALE, RED, stroke
from patrec.errors import InputError
from patrec.report.plots.classes import MOST_CURVES, Entries, key, places_of
from patrec.report.plots.given import scores_in

_MOST_PALE = 100


def error_reject(scores: Any, *, ax: Axes | None = None) -> Axes:
    """Chow's curve: how the error falls as the riskiest samples are rejected."""
    scores = scores_in(scores)
    curve = _present(scores.error_reject, "error-reject curve")
    ax = axes(ax)
    alone = "o" if len(curve) == 1 else ""
    line = ax.plot(curve["rejected"], curve["error"], color=BLUE, lw=2, marker=alone)[0]
    entries: Entries = [(line, "rejecting by risk")]
    top = curve["error"].max()
    if scores.new_rows == 0 and scores.rejected < 1:  # else these shares are of other rows
        error = scores.wrong / (1 - scores.rejected)
        now = ax.plot(scores.rejected, error, "D", color=RED, mec="white", ms=8, clip_on=False)[0]
        entries.append((now, f"as set: {scores.rejected:.1%} rejected, {error:.1%} wrong"))
        top = max(top, error)
    # Nothing happens after the error has reached 0.
    end = max(curve["rejected"][curve["error"] > 0].to_numpy().max(initial=0), scores.rejected)
    ax.set(xlim=(0, min(1.3 * end + 0.05, 1)), ylim=np.array([-0.02, 1.1]) * (top or 0.01))
    in_percent(ax.xaxis, ax.yaxis)
    titles(ax, "samples rejected", "error among the accepted")
    legend(ax, entries)
    return finished(ax, 2.5)


def roc(scores: Any, *, ax: Axes | None = None) -> Axes:
    """Each class against the rest, with the area under its curve. Of many, the worst are named."""
    scores = scores_in(scores)
    table = _present(scores.roc, "ROC curves")
    classes, areas = scores.breakdown.trained, scores.curves.areas
    owners = pd.Index(classes).get_indexer(table.index)
    points, styles = table[["false_alarm", "recall"]].to_numpy(), places_of(classes)
    order = np.argsort(areas, kind="stable")[: len(np.unique(owners))]
    worst = np.sort(order[: MOST_CURVES if len(order) <= MOST_CURVES else 6])
    rest = order[len(worst) :]
    ax = axes(ax)
    pale = [points[owners == at] for at in rest[:: 1 + len(rest) // _MOST_PALE]]
    ax.add_collection(LineCollection(pale, colors=PALE, linewidths=0.8))
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
    entries: Entries = []
    for at, name in zip(worst, shortened((classes[at] for at in worst), 14), strict=True):
        ax.plot(*points[owners == at].T, **stroke(styles[at]))
        entries.append((key(**stroke(styles[at])), f"{name}: {areas[at]:.3f}"))
    ax.set(xlim=(-0.02, 1), ylim=(0, 1.03))
    in_percent(ax.xaxis, ax.yaxis)
    more = f"In colour: the {len(worst)} worst of {len(order):,} classes." * bool(len(rest))
    titles(ax, "false alarms", "found", [more, "The figures are areas under the curves."])
    legend(ax, entries)
    return finished(ax)


def calibration(scores: Any, *, ax: Axes | None = None) -> Axes:
    """How often answers of each confidence are right. On the diagonal, it can be trusted."""
    scores = scores_in(scores)
    bins = _present(scores.reliability, "reliability curve")
    said, right, rows = (bins[name].to_numpy() for name in ("confidence", "accuracy", "rows"))
    ax = axes(ax)
    ideal = ax.plot([0, 1], [0, 1], color=GREY, lw=1, ls="--")[0]
    ax.vlines(said, *intervals(right * rows, rows).T, color=BLUE, lw=1, alpha=0.6)
    sizes = 14 + 130 * np.sqrt(rows / rows.sum())
    ax.scatter(said, right, sizes, BLUE, edgecolors="white", zorder=3, clip_on=False)
    ax.set(xlim=(max(min(said.min() - 0.08, 0.5), 0), 1.02), ylim=(0, 1.03))
    in_percent(ax.xaxis, ax.yaxis)
    titles(ax, "confidence", "right", ["Larger dot: more samples. Line: 95% interval."])
    found = f"found: {scores.calibration_error:.1%} off on average"
    legend(ax, [(ideal, "ideal"), (key(color=BLUE, marker="o", ls="none"), found)])
    return finished(ax, 2.5)


def intervals(hits: Array, counts: Array) -> FloatArray:
    """Clopper and Pearson's 95% intervals, low and high, for independent samples."""
    hits = np.round(hits)
    low = np.nan_to_num(betaincinv(hits, counts - hits + 1, 0.025), nan=0)
    high = np.nan_to_num(betaincinv(hits + 1, counts - hits, 0.975), nan=1)
    return np.column_stack([low, high])


def _present(table: pd.DataFrame | None, name: str) -> pd.DataFrame:
    if table is None or table.empty:
        raise InputError(
            f"These scores have no {name}. Give model.evaluate(X, y), with samples of two or more "
            "trained classes."
        )
    return table
