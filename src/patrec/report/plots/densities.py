"""Estimated densities over their samples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from patrec.arrays import FloatArray
from patrec.drawing.canvas import axes, finished, legend, titles
from patrec.drawing.palette import GREY, PALE, colour_of, stroke
from patrec.report.plots.classes import MOST_CURVES, Entries, key, scatter
from patrec.report.plots.given import Shown, fitted, named
from patrec.report.plots.plane import Plane
from patrec.report.plots.steps import at_step
from patrec.stats.validation import require

_MASSES = (0.95, 0.75, 0.5, 0.25)


def density(
    model: Any, X: Any, y: Any = None, *, step: int | None = None, ax: Axes | None = None
) -> Axes:
    """A density of one feature over a histogram, or the contours of one of two features.

    `model` has `score_samples`, or maps names to such models, or is a `DensityBayes`, whose classes
    are drawn. `step` is a place in a mixture's `history_`.
    """
    classes, note = None, ""
    if hasattr(model, "densities_"):
        require(step is None, "A classifier's densities have no steps. Leave step out.")
        classes, first = model.classes_, model
        models = dict(zip(classes[:MOST_CURVES], model.densities_, strict=False))
        note = f"The first {len(models)} of {len(classes):,} classes." * (
            len(models) < len(classes)
        )
    else:
        models = named(model)
        for each in models.values():
            fitted(each, ["score_samples"], "a fitted density, such as Parzen")
        first = next(iter(models.values()))
    plane = Plane.of(first, Shown.of(X, y, classes), margin=0.2)
    require(
        plane.table.shape[1] == len(plane.columns),
        f"A density is drawn over 1 or 2 features, not {plane.table.shape[1]:,}. Fit on fewer.",
    )
    labels, is_line = plane.shown.labels, len(plane.columns) == 1
    by_class = set(models) <= set(labels.names)
    styles = [labels.names.index(name) for name in models] if by_class else range(len(models))
    grid = plane.grid(400 if is_line else 90)
    asked = plane.samples_at(*grid)
    asked = asked if classes is None else np.asarray(asked)
    heights = [
        np.exp(at_step(each, step).score_samples(asked).clip(max=300)).reshape(grid[0].shape)
        for each in models.values()
    ]
    ax = axes(ax)
    entries: Entries = []
    if is_line:
        values = plane.points[~np.isnan(plane.points)]
        if not by_class:
            bins = int(np.clip(2 * len(values) ** (1 / 3), 5, 40))
            bars = ax.stairs(*np.histogram(values, bins, density=True), fill=True, color=PALE)
            entries.append((bars, "samples"))
        rug = ax.get_xaxis_transform()
        for place in np.unique(labels.places)[:MOST_CURVES]:
            own = plane.points[labels.places == place, 0][:300]
            colour = colour_of(place) if place >= 0 else GREY
            ax.plot(own, np.full(len(own), 0.025), "|", c=colour, mew=0.6, transform=rug)
        for name, style, height in zip(models, styles, heights, strict=True):
            line = ax.plot(grid[0], height, **stroke(style, marker=""))[0]
            entries.append((line, "density" if name is None else name))
        ax.set(xlim=tuple(plane.limits[0]), ylim=(0, None))
        titles(ax, plane.names[0], "density", [plane.shown.note, note])
        legend(ax, entries)
        return finished(ax, 2.5)
    entries = scatter(ax, plane.points, labels)
    for name, style, height in zip(models, styles, heights, strict=True):
        levels, look = _levels(height), stroke(style, marker="", lw=1.2)
        if len(levels) and len(models) == 1:
            shades = [(colour_of(style), 0.1 * (1 + at)) for at in range(len(levels))]
            ax.contourf(*grid, height, [*levels, 2 * height.max()], colors=shades, zorder=0)
        if len(levels):
            dashes: Any = [look["ls"]]
            ax.contour(
                *grid, height, levels, colors=look["color"], linewidths=1.2, linestyles=dashes
            )
        entries += [(key(**look), name)] * (name is not None and not (by_class and entries))
    held = "Contours hold 25, 50, 75 and 95% of the mass in view."
    return plane.finished(ax, entries, [held, plane.shown.note, note])


def _levels(heights: FloatArray) -> FloatArray:
    ordered = np.sort(heights, axis=None)[::-1]
    masses = ordered.cumsum()
    levels = np.unique(ordered[np.searchsorted(masses, np.multiply(_MASSES, masses[-1]))])
    return np.asarray(levels[levels < ordered[0]])
