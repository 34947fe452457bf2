"""What the samples of each class look like."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from patrec.arrays import FloatArray, IntArray
from patrec.drawing.canvas import axes, finished, in_whole_numbers, legend, name_ticks, room, titles
from patrec.drawing.lettering import EM, SMALL, plain, short, shortened, width_of
from patrec.drawing.palette import GREY, PALE, colour_of, stroke
from patrec.limits import FAR
from patrec.report.plots.classes import Entries, Labels, key, sampled
from patrec.report.plots.given import (
    Shown,
    column_places,
    most_telling,
    quantiles,
    standardised,
    thinned,
)
from patrec.stats.validation import require

_MOST_TRACES, _MOST_STEPS, _MOST_RECORDINGS, _MOST_PALE = 48, 160, 400, 50
_SPOKES, _MOST_SPOKES = 12, 24
_UNLIKE = 30  # columns whose sizes differ more have no common scale


def traces(
    X: Any, y: Any = None, *, channel: Any = None, classes: Any = None, ax: Axes | None = None
) -> Axes:
    """Raw curves by class: one `channel` of recordings, or a table's rows across its columns.

    By default the channel is that in which the classes differ most. Bold curves are the samples
    nearest to the middle of their class.
    """
    shown = Shown.of(X, y, classes, _MOST_RECORDINGS)
    (values, names), labels = shown.table(), shown.labels
    require(not np.isnan(values).all(), "X has no readings to draw.")
    scale = None if shown.are_recordings else _scale_of(names)
    if shown.are_recordings:
        at = most_telling(values, labels, 1) if channel is None else column_places(channel, names)
        require(len(at) == 1, "Give one channel.")
        curves = [each[:, at[0]] for each in shown.channels()[0]]
        values, across, up = values[:, at], "step", short(names[at[0]], 30)
    else:
        require(channel is None, "A table has no channels. Leave channel out.")
        require(len(names) > 1, "Traces of a table need two or more columns. Use sample_map.")
        sizes = quantiles(abs(values), [0.9])[0]
        across, up = "column" if scale is None else "column's heading", "value"
        if np.nanmax(sizes) > _UNLIKE * np.min(sizes, where=sizes > 0, initial=np.inf):
            values, up = standardised(values), "standardised value"
        curves = list(values)
    ax = axes(ax)
    kept, note = labels.largest()
    groups = [(at, np.flatnonzero(labels.places == at)) for at in kept]
    groups.insert(0, (-1, np.flatnonzero(~np.isin(labels.places, kept))))
    entries: Entries = []
    is_jagged = not shown.are_recordings and len(names) > _MOST_SPOKES
    drawn, each = 0, _MOST_TRACES // (1 + is_jagged) // (len(kept) + bool(len(groups[0][1])))
    for place, rows in groups:
        some = rows[np.linspace(0, len(rows) - 1, min(len(rows), each)).astype(int)]
        colour = colour_of(place) if place >= 0 else GREY
        lines = [_line(curves[row], scale) for row in some]
        ax.add_collection(LineCollection(lines, colors=colour, linewidths=0.6, alpha=0.35))
        drawn += len(some)
        if place >= 0:
            gaps = abs(values[rows] - quantiles(values[rows], [0.5]))
            typical = rows[
                np.nan_to_num(gaps, nan=float(np.nanmax(abs(values)))).sum(axis=1).argmin()
            ]
            bold = _line(curves[typical], scale)
            every = max(len(bold) // 5, 1)
            ax.plot(
                *bold.T,
                **stroke(place, markevery=(int(place) % every, every), lw=1.7 - 0.6 * is_jagged),
            )
            entries.append((key(**stroke(place)), labels.names[place]))
    ax.autoscale_view()
    if scale is None:
        in_whole_numbers(ax.xaxis)
        letters = 0.8 * room(ax) / (EM * SMALL) / len(names) - 1
        fits = letters >= 8 or max(width_of(str(name)) for name in names) <= letters
        if fits and not shown.are_recordings:
            name_ticks(ax.xaxis, np.arange(len(names)) + 1, shortened(names, letters))
    titles(ax, across, up, [sampled(drawn, shown.total), note])
    legend(ax, entries)
    return finished(ax)


def _scale_of(names: list[Any]) -> FloatArray | None:
    """The headings of a spectrum: many numbers that rise or fall, such as wavelengths."""
    scale = pd.to_numeric(pd.Series(names, dtype=str), errors="coerce").to_numpy(float)
    if len(names) <= _MOST_SPOKES or not (abs(scale) < FAR).all():
        return None
    return scale if (np.diff(scale) > 0).all() or (np.diff(scale) < 0).all() else None


def _line(values: FloatArray, scale: FloatArray | None) -> FloatArray:
    steps = thinned(values, _MOST_STEPS)
    return np.column_stack([steps + 1 if scale is None else scale[steps], values[steps]])


def _spokes(values: FloatArray, names: list[Any], labels: Labels) -> IntArray | list[int]:
    """Neighbours in a spectrum say the same, so it gives one from each stretch."""
    if _scale_of(names) is None:
        return most_telling(values, labels, _SPOKES)
    stretches = np.array_split(np.arange(len(names)), _SPOKES)
    return [each[most_telling(values[:, each], labels, 1)[0]] for each in stretches]


def _folded(names: list[Any], letters: float, most_lines: int) -> list[str]:
    """Each name whole on a few lines, or else shortened to one."""
    texts = shortened(names, letters)
    for at, whole in enumerate(shortened(names, 3 * letters)):
        lines = textwrap.wrap(whole, max(int(0.87 * letters), 1), break_long_words=False)
        if len(lines) <= most_lines and max(map(width_of, lines)) <= letters:
            texts[at] = "\n".join(lines)
    return texts


def radar(
    X: Any, y: Any = None, *, features: Any = None, classes: Any = None, ax: Axes | None = None
) -> Axes:
    """Each class's median on a spoke for each feature, or for each channel's mean.

    Without `features`, the 12 in which the classes differ most are drawn; of a spectrum, whose
    headings are numbers in order, the best of each twelfth.
    """
    shown = Shown.of(X, y, classes)
    (values, names), labels = shown.table(), shown.labels
    chosen = _spokes(values, names, labels) if features is None else column_places(features, names)
    require(
        3 <= len(chosen) <= _MOST_SPOKES,
        f"A radar plot takes 3 to {_MOST_SPOKES} features, not {len(chosen)}. Try sample_map.",
    )
    if not len(labels.present):
        labels = Labels(["all samples"], np.zeros(len(values), np.int64))
    values, (kept, note) = values[:, chosen], labels.largest()
    pale = np.setdiff1d(labels.largest(_MOST_PALE)[0], kept)
    medians = np.vstack([quantiles(values[labels.places == at], [0.5]) for at in (*kept, *pale)])
    low, high = quantiles(np.vstack([quantiles(values, [0.05, 0.95]), medians]), [0, 1])
    radii = 0.12 + 0.88 * (medians - low) / np.where(high > low, high - low, 1)
    angles = 2 * np.pi * np.arange(len(chosen)) / len(chosen)
    spokes, around = np.c_[np.sin(angles), np.cos(angles)], np.r_[: len(chosen), 0]
    shapes = (radii[:, :, None] * spokes)[:, around]

    ax = axes(ax)
    web = [*(size * spokes[around] for size in (0.12, 0.56, 1)), *spokes[:, None] * [[0.12], [1]]]
    ax.add_collection(LineCollection(web, colors=PALE, linewidths=0.7))
    ax.add_collection(LineCollection(list(shapes[len(kept) :]), colors=GREY, lw=0.5, alpha=0.3))
    entries: Entries = []
    for place, shape in zip(kept, shapes, strict=False):
        line = ax.plot(*shape.T, **stroke(place, markevery=1, ms=5))[0]
        entries.append((line, labels.names[place]))
    lines = 2 if len(chosen) <= _SPOKES else 1
    texts = _folded([names[at] for at in chosen], 0.22 * room(ax) / (EM * SMALL), lines)
    for (x, up), text in zip(spokes, texts, strict=True):
        side = "center" if abs(x) < 0.01 else "left" if x > 0 else "right"
        lift = 1.24 if side == "center" else 1.08
        ax.text(1.06 * x, lift * up, text, ha=side, va="center", **plain(text, size=SMALL))
    ax.set(xlim=(-2, 2), ylim=(-1.38, 1.38), aspect="equal", xticks=[], yticks=[], frame_on=False)
    fewer = f"{len(chosen)} telling ones of {len(names):,} features."
    notes = ["Medians; each spoke runs from low to high.", note, shown.note]
    titles(ax, notes=[*notes, fewer * (features is None and len(chosen) < len(names))])
    legend(ax, entries)
    return finished(ax, 0.66 * room(ax))
