"""Patterns of bits, and the energy of a network that recalls them."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from patrec.drawing.canvas import axes, finished, in_whole_numbers, legend, room, titles
from patrec.drawing.lettering import EM, SMALL, plain, shortened
from patrec.drawing.palette import BLUE, GREY, RED
from patrec.report.plots.classes import Entries, sampled
from patrec.report.plots.given import fitted, numbers, step_among
from patrec.stats.validation import require

_MOST_PATTERNS, _MOST_ACROSS = 50, 8


def energy(hopfield: Any, pattern: Any, *, step: int | None = None, ax: Axes | None = None) -> Axes:
    """The energy as a pattern is recalled. `step` rings a place in `hopfield.steps(pattern)`."""
    fitted(hopfield, ["energy_trace"], "a fitted Hopfield")
    energies = hopfield.energy_trace(pattern)
    at = None if step is None else step_among(step, len(energies))
    ax = axes(ax)
    marker, style = "o" * (len(energies) <= 60), "default" if hopfield.continuous else "steps-post"
    line = ax.plot(energies, color=BLUE, marker=marker, ms=4, drawstyle=style)[0]
    entries: Entries = [(line, "this recall")]
    if not hopfield.continuous:  # graded units rest short of the stored corners
        stored = np.unique(hopfield.energy(hopfield.patterns_[:_MOST_PATTERNS]))
        lines = ax.hlines(stored, 0, max(len(energies) - 1, 1), GREY, ":", lw=0.9)
        entries.append((lines, "stored patterns"))
    if at is not None:
        ax.plot(at, energies[at], "o", ms=11, mfc="none", mec=RED, mew=2)
    in_whole_numbers(ax.xaxis)
    titles(ax, "sweeps" if hopfield.continuous else "units changed", "energy")
    legend(ax, entries)
    return finished(ax, 2.2)


def patterns(
    patterns: Any,
    *,
    shape: tuple[int, int] | None = None,
    names: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Patterns as small pictures side by side: dark for high values, and orange for gaps.

    They are rows of values, pictures, or a fitted `Hopfield`'s stored ones. `shape` is (rows,
    columns) of one; as near to a square as their length allows by default.
    """
    if hasattr(patterns, "fit"):
        fitted(patterns, ["patterns_"], "patterns, or a fitted Hopfield")
        patterns = patterns.patterns_
    values = np.atleast_2d(numbers(patterns, "patterns, all of one length,"))
    require(values.ndim <= 3 and np.isfinite(values).any(), "Give rows of values, or pictures.")
    size = values[0].size
    if shape is None:
        across = next(n for n in range(isqrt(size), 0, -1) if size % n == 0)
        across = across if across > 1 else size
        shape = (values.shape[1], values.shape[2]) if values.ndim == 3 else (size // across, across)
    require(
        np.shape(shape) == (2,) and np.asarray(shape).dtype.kind == "i" and min(shape) > 0,
        "shape must be (rows, columns): two whole numbers.",
    )
    high, wide = shape
    values = values.reshape(1, *shape) if values.shape == (high, wide) and high > 1 else values
    require(high * wide == values[0].size, f"{size:,} values do not fill {high} × {wide}.")
    require(names is None or len(names) == len(values), f"names must name all {len(values):,}.")
    pictures = values[:_MOST_PATTERNS].reshape(-1, high, wide)
    count = len(pictures)
    columns = -(-count // -(-count // (_MOST_ACROSS if count > 12 else 6)))
    rows, gap = -(-count // columns), max(round(0.15 * wide), 1)
    ax = axes(ax)
    unit = min((room(ax) - 0.25) / (columns * (wide + gap)), 2.2 / high)  # inches for a value
    head = gap if names is None else max(int(np.ceil(0.26 / unit)), gap)
    low, top = float(np.nanmin(values)), float(np.nanmax(values))
    low, top = (-1, 1) if -1 <= low < 0 and top <= 1 else (min(low, 0), max(top, 1e-300))
    greys = (0.92 - 0.8 * (pictures - low) / (top - low))[..., None].repeat(3, axis=3)
    greys[np.isnan(pictures)] = 0.9, 0.62, 0
    sheet = np.ones((rows * (high + head), columns * (wide + gap) - gap, 3))
    letters = max((wide + gap) * unit / (EM * SMALL) - 0.5, 5)
    texts = [] if names is None else shortened(list(names)[:count], letters)
    for place, picture in enumerate(greys):
        y, x = place // columns * (high + head) + head, place % columns * (wide + gap)
        sheet[y : y + high, x : x + wide] = picture
        for text in texts[place : place + 1]:
            where = x + wide / 2 - 0.5, y - 0.5 - 0.03 / unit
            ax.text(*where, text, ha="center", va="bottom", **plain(text, size=SMALL))
    ax.imshow(sheet, interpolation="none", origin="upper", aspect="equal")
    ax.set(xticks=[], yticks=[], frame_on=False)
    titles(ax, notes=[sampled(count, len(values), "patterns")])
    return finished(ax, max(len(sheet) * unit, 0.3))
