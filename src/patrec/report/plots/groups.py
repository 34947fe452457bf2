"""How results differ between groups, and over time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from patrec.arrays import FloatArray
from patrec.drawing.canvas import axes, finished, in_percent, legend, lines_in, titles
from patrec.drawing.lettering import SMALL, short
from patrec.drawing.palette import RED, stroke
from patrec.report.plots.bars import height_for, shares_with_intervals
from patrec.report.plots.classes import MOST_CURVES, Entries, per_sample
from patrec.report.plots.curves import intervals
from patrec.report.plots.given import numbers
from patrec.stats.validation import require

_MOST_GROUPS, _MOST_BINS, _BIN_ROWS = 30, 24, 20


def accuracy_by_group(hits: Any, groups: Any, *, ax: Axes | None = None) -> Axes:
    """Each group's accuracy, from whether each sample was right. Of many, the worst are drawn."""
    hits = _per_row(hits, "hits")
    require(
        np.isin(hits[~np.isnan(hits)], (0, 1)).all(),
        "hits must say whether each sample was right, as model.predict(X) == y does.",
    )
    codes, names = pd.factorize(per_sample(groups, "groups", len(hits)))
    known = (codes >= 0) & ~np.isnan(hits)
    require(known.any(), "No sample has both a group and a result.")
    right, counts = (np.bincount(codes[known], each) for each in (hits[known], None))
    ax = axes(ax)
    shown, notes = np.flatnonzero(counts), ["Lines are 95% intervals; dashed: all samples."]
    ends = intervals(right[shown], counts[shown])
    if len(shown) > (most := lines_in(ax, _MOST_GROUPS)):
        notes.insert(0, f"The {most} worst of {len(shown):,} groups.")
        worst = np.lexsort([ends[:, 1], right[shown] / counts[shown]])[:most]
        shown, ends = shown[worst], ends[worst]
    shares_with_intervals(ax, list(names[shown]), right[shown] / counts[shown], ends)
    ax.axvline(right.sum() / counts.sum(), color=RED, lw=1, ls="--")
    titles(ax, "accuracy", notes=notes)
    return finished(ax, max(height_for(len(shown)), 0.8))


def drift(times: Any, shares: Mapping[str, Any], *, ax: Axes | None = None) -> Axes:
    """Means over stretches of time, such as the shares of samples that were right or unknown.

    `times` are numbers or dates, or None for the order of the samples. `shares` maps each curve's
    name to a truth value or a number for each sample.
    """
    require(
        isinstance(shares, Mapping | pd.DataFrame) and 0 < len(shares.keys()) <= MOST_CURVES,
        f'shares must map 1 to {MOST_CURVES} names to a value for each sample: {{"right": hits}}.',
    )
    count = len(per_sample(next(iter(shares.items()))[1], "Each of shares"))
    curves = {name: _per_row(each, f'"{name}"', count) for name, each in shares.items()}
    name = "sample, in order" if times is None else short(getattr(times, "name", None) or "time")
    moments = pd.Series(
        np.arange(1, count + 1) if times is None else per_sample(times, "times", count)
    )
    moments = moments.infer_objects()
    if are_dates := pd.api.types.is_datetime64_any_dtype(moments):
        moments = (moments.dt.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
    at = numbers(moments, "times, unless they are dates,")
    known = ~np.isnan(at)
    require(known.any(), "No sample has a time.")
    at = at[known]
    # Stretches of equal count; samples of one moment stay together.
    edges = np.unique(at)
    if len(edges) > (most := int(np.clip(len(at) // _BIN_ROWS, 4, _MOST_BINS))):
        edges = np.unique(np.quantile(at, np.arange(most) / most, method="lower"))
    bins = np.searchsorted(edges, at, "right") - 1
    middles = np.bincount(bins, at) / np.bincount(bins)
    x = pd.to_datetime(middles, unit="s").to_numpy() if are_dates else middles
    ax = axes(ax)
    entries: Entries = []
    for place, (title, values) in enumerate(curves.items()):
        means = pd.Series(values[known]).groupby(bins).mean().to_numpy()
        entries.append((ax.plot(x, means, **stroke(place, markevery=1))[0], title))
    if are_shares := not any((abs(each - 0.5) > 0.5).any() for each in curves.values()):
        ax.set_ylim(-0.04, 1.04)
        in_percent(ax.yaxis)
    if are_dates:
        locator = AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        ax.xaxis.get_offset_text().set_fontsize(SMALL)
    note = f"Each point has about {len(at) / len(edges):,.0f} samples." * (len(at) > len(edges))
    titles(ax, name, "share of the samples" if are_shares else "mean", [note])
    legend(ax, entries)
    return finished(ax, 2.3)


def _per_row(values: Any, name: str, count: int | None = None) -> FloatArray:
    return numbers(per_sample(values, name, count), name)
