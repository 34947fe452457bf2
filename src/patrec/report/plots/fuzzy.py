"""Fuzzy sets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from patrec.classify.fuzzy.closeness import in_widths, log_membership
from patrec.drawing.canvas import axes, finished, legend, titles
from patrec.drawing.lettering import short, shortened
from patrec.drawing.palette import INK, PALE, stroke
from patrec.report.plots.classes import MOST_CURVES, Entries, places_of
from patrec.report.plots.given import column_places, fitted, numbers
from patrec.stats.validation import require

_MOST_PALE = 60


def memberships(
    model: Any, feature: Any = 0, *, value: float | None = None, ax: Axes | None = None
) -> Axes:
    """Each class's fuzzy set on a feature, and how far a reading of this `value` belongs to each.

    `model` is a `FuzzyClassifier`, or a `Recognizer` of written sets.
    """
    model = getattr(getattr(model, "ensemble_", None), "classifier", model)
    fitted(model, ["plateaus_"], "a FuzzyClassifier, or a Recognizer of written sets")
    numbered = [f"x{place + 1}" for place in range(model.n_features_in_)]
    names = list(getattr(model, "feature_names_in_", numbered))
    at = column_places(feature, names)
    require(len(at) == 1, "Give one feature.")
    readings = np.ravel(numbers([] if value is None else value, "value"))
    require(len(readings) <= 1 and np.isfinite(readings).all(), "value must be one number.")
    (low, high), widths = model.plateaus_[:, at[0]].T, model.widths_[:, at[0]]
    reach = widths * (2.2 if model.sets_.membership == "normal" else 1)
    marks = np.r_[low, high, low - reach, high + reach, readings]
    marks = marks[np.isfinite(marks)]
    marks = marks if len(marks) else np.zeros(1)
    pad = 0.08 * np.ptp(marks) or 1
    x = np.linspace(marks.min() - pad, marks.max() + pad, 400)
    x = np.r_[np.union1d(x, marks[: 8 * MOST_CURVES]), readings]
    distances = np.fmax(np.maximum(low[:, None] - x, x - high[:, None]), 0)
    degrees = np.exp(log_membership(in_widths(distances, widths[:, None]), model.sets_.membership))
    order = np.arange(len(low)) if value is None else np.argsort(-degrees[:, -1], kind="stable")
    kept, curve = np.sort(order[:MOST_CURVES]), slice(len(x) - len(readings))

    ax = axes(ax)
    pale = [np.c_[x, each][curve][::2] for each in degrees[order[MOST_CURVES:_MOST_PALE]]]
    ax.add_collection(LineCollection(pale, colors=PALE, linewidths=0.7))
    entries: Entries = []
    styles = places_of(model.classes_)
    for place, name in zip(kept, shortened(model.classes_[kept], 16), strict=True):
        line = ax.plot(x[curve], degrees[place, curve], **stroke(styles[place]))[0]
        entries.append((line, name if value is None else f"{name}: {degrees[place, -1]:.2f}"))
    if value is not None:
        entries.append((ax.axvline(readings[0], color=INK, lw=1), f"reading {readings[0]:g}"))
    ax.set(xlim=(x.min(), x.max()), ylim=(-0.03, 1.06))
    note = f"In colour: {len(kept)} of {len(low):,} classes." * (len(kept) < len(low))
    titles(ax, short(names[at[0]]), "membership", [note])
    legend(ax, entries)
    return finished(ax, 2)
