"""A figure for each of several names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data import Dataset
from patrec.drawing.canvas import (
    LINE,
    axes,
    finished,
    in_percent,
    lines_in,
    name_ticks,
    room,
    titles,
)
from patrec.drawing.lettering import EM, SMALL, plain, short, shortened, width_of
from patrec.drawing.palette import BLUE, GREY, INK, PALE, colour_of
from patrec.report.plots.classes import Labels, per_sample
from patrec.report.plots.given import fitted, numbers
from patrec.stats.validation import require

MOST_BARS = 50
_MOST_IMPORTANT = 20


def class_counts(y: Any, *, classes: Any = None, ax: Axes | None = None) -> Axes:
    """How many samples each class has. `y` is the labels, or a `Dataset`."""
    y = y.y if isinstance(y, Dataset) else y
    require(y is not None, "The data has no labels. Name their column when reading it.")
    return counts_plot(Labels.of(y, len(per_sample(y, "y")), classes), "classes", ax)


def counts_plot(labels: Labels, noun: str, ax: Axes | None) -> Axes:
    counts, lacking = labels.counts, int(np.sum(labels.places < 0))
    require(len(counts) > 0, "No sample has a label.")
    ax = axes(ax)
    places, most, notes = np.arange(len(counts)), lines_in(ax, MOST_BARS), []
    if len(counts) > most:
        half, order = min(most // 2, 15), np.argsort(-counts, kind="stable")
        places = np.r_[order[:half], order[-half:]]
        notes.append(f"The {half} largest and {half} smallest of {len(counts):,} {noun}.")
    notes.append(f"{lacking:,} more have none." * (lacking > 0))
    names, texts = [labels.names[at] for at in places], [f"{n:,}" for n in counts[places]]
    bars(ax, names, counts[places], list(map(colour_of, places.tolist())), texts)
    titles(ax, "samples", notes=notes)
    return finished(ax, height_for(len(places)))


def importance(values: Any, *, label: str = "importance", ax: Axes | None = None) -> Axes:
    """The sensors or features that matter most, from a Series or a mapping of names to numbers."""
    wanted = "values must map names to numbers, as a dict or a Series does."
    require(isinstance(values, Mapping | pd.Series) and len(values) > 0, wanted)
    names = list(values.keys())
    sizes = numbers(values if isinstance(values, pd.Series) else list(values.values()), "values")
    require(sizes.ndim == 1 and not np.isnan(sizes).all(), wanted)
    ax = axes(ax)
    order = np.argsort(-sizes, kind="stable")[: np.sum(~np.isnan(sizes))]
    order = order[: lines_in(ax, _MOST_IMPORTANT)]
    decimals = int(np.clip(2 - np.floor(np.log10(np.nanmax(abs(sizes)) or 1)), 0, 9))
    texts = [
        f"{size:z,.{decimals}f}" if abs(size) < 1e9 else f"{size:.3g}" for size in sizes[order]
    ]
    bars(ax, [names[at] for at in order], sizes[order], [BLUE], texts)
    note = f"The first {len(order)} of {len(names):,}." * (len(order) < len(names))
    titles(ax, short(label, 50), notes=[note])
    return finished(ax, height_for(len(order)))


def candidates(model: Any, *, ax: Axes | None = None) -> Axes:
    """The held-out accuracy of each method that a `Recognizer` tried, and which it kept."""
    tried = model
    if not isinstance(model, list | tuple):
        fitted(model, ["rule_"], "a fitted Recognizer")
        tried = model.validation_.candidates
    require(
        len(tried) > 0 and all(isinstance(each, Mapping) and "accuracy" in each for each in tried),
        "This model has no record of its candidates. Train it again, on two or more classes.",
    )
    ax = axes(ax)
    tried = sorted(tried, key=lambda each: -(each["accuracy"] or 0))[: lines_in(ax, MOST_BARS)]
    shares = np.array([each["accuracy"] or 0 for each in tried])
    texts = [f"{a:.1%}" + " kept" * each["kept"] for a, each in zip(shares, tried, strict=True)]
    colours = [BLUE if each["kept"] else PALE for each in tried]
    bars(ax, [each["method"] for each in tried], shares, colours, texts)
    titles(ax, "held-out accuracy of each method alone")
    return finished(ax, height_for(len(tried)))


def bars(
    ax: Axes, names: Sequence[Any], values: Array, colours: Sequence[str], texts: Sequence[str]
) -> None:
    """Bars from 0, each with its figure at its end, so that they need no scale."""
    rows = name_rows(ax, names)
    xs, ys = np.outer(values, [0, 1, 1, 0]), rows[:, None] + [-0.36, -0.36, 0.36, 0.36]
    ax.add_collection(PolyCollection(list(np.dstack([xs, ys])), facecolors=colours, linewidths=0))
    low, high = min(values.min(), 0), max(values.max(), 0)
    span = (high - low) or 1
    for row, value, text in zip(rows.tolist(), values, texts, strict=True):
        ax.text(max(value, 0) + 0.015 * span, row, text, va="center", **plain(size=SMALL))
    share = min((max(map(width_of, texts)) + 1) * EM * SMALL / (0.6 * room(ax)), 0.6)
    ax.set_xlim(low, low + span / (1 - share))
    ax.set_xticks([])
    ax.axvline(0, color=INK, lw=0.8, clip_on=False)
    for side in "left", "bottom":
        ax.spines[side].set_visible(False)


def shares_with_intervals(
    ax: Axes, names: Sequence[Any], shares: FloatArray, ends: FloatArray
) -> None:
    rows = name_rows(ax, names)
    ax.hlines(rows, *ends.T, color=GREY, lw=1.2)
    ax.plot(shares, rows, "o", color=BLUE, ms=6)
    margin = 0.04 * max(1 - ends.min(), 0.05)
    ax.set_xlim(ends.min() - margin, 1 + margin)
    in_percent(ax.xaxis)
    ax.grid(axis="x", color=PALE, lw=0.5)
    ax.set_axisbelow(True)


def name_rows(ax: Axes, names: Sequence[Any], share: float = 0.4) -> IntArray:
    """Names down the left, in this share of the width."""
    rows = np.arange(len(names))
    name_ticks(ax.yaxis, rows, shortened(names, max(share * room(ax) / (EM * SMALL), 10)))
    ax.set_ylim(len(names) - 0.5, -0.5)
    return rows


def height_for(count: int) -> float:
    return count * float(np.interp(count, [4, 25], [0.3, LINE]))
