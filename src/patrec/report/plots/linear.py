"""The planes of a linear classifier."""

from itertools import combinations, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

from patrec.arrays import FloatArray
from patrec.classify import Logistic
from patrec.classify.linear import sides_of_planes
from patrec.drawing.canvas import axes, finished, legend
from patrec.drawing.lettering import SMALL, plain, short, shortened
from patrec.drawing.palette import GREY, INK, colour_of, stroke
from patrec.report.plots.classes import Entries, key, places_of, scatter
from patrec.report.plots.given import Shown, fitted
from patrec.report.plots.plane import Plane
from patrec.report.plots.regions import corrected_sample
from patrec.report.plots.steps import at_step
from patrec.stats.validation import require

_MOST_PLANES = 10


def discriminant_lines(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    limits: Any = None,
    step: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The lines d(x) = 0 of a linear classifier of two features. Arrows point to where d > 0."""
    plane, weights, names, styles, note = _prepared(model, X, y, limits, step, (2,))
    ax = axes(ax)
    entries = scatter(ax, plane.points, plane.shown.labels)
    spans = np.diff(plane.limits).ravel()
    for each, name, style in zip(weights, names, styles, strict=True):
        look = stroke(style, marker="")
        if len(names) == 1:
            look.update(color=INK, ls="-")
        entries.append((key(**look), name))
        if len(ends := _section(each, plane.limits)):
            ax.plot(*ends.T, **look)
            normal, start = each[:2] * spans, 0.7 * ends[0] + 0.3 * ends[-1]
            tip = start + 0.07 * spans * normal / np.hypot(*normal)
            arrow = {"arrowstyle": "-|>", "color": look["color"], "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", tuple(tip), tuple(start), arrowprops=arrow, in_layout=False)
    entries += corrected_sample(ax, model, plane, step)
    return plane.finished(ax, entries, [*plane.notes, note])


def discriminant_planes(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    limits: Any = None,
    step: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """On 3-D axes: the planes d(x) = 0 among three features, or each d(x) as a height over two."""
    plane, weights, names, styles, note = _prepared(model, X, y, limits, step, (2, 3))
    points, limits, titles = plane.points, plane.limits, plane.names
    if len(limits) == 3:
        faces = [_section(each, limits) for each in weights]
    else:
        weights, names, styles, note = _functions(at_step(model, step), as_borders=False)
        floor = np.array(list(product(*limits)))[[0, 1, 3, 2]]
        faces = [np.c_[floor, floor @ each[:2] + each[2]] for each in weights]
        reach = max(abs(face[:, 2]).max() for face in faces) or 1
        points, limits = np.c_[points, np.zeros(len(points))], np.vstack([limits, [-reach, reach]])
        titles = [*titles, "d(x)"]
    space: Any = axes(ax, "3d")
    if len(plane.limits) == 2:
        space.plot(*floor[[0, 1, 2, 3, 0]].T, np.zeros(5), color=GREY, lw=0.8)
    entries: Entries = scatter(space, points, plane.shown.labels)
    for face, name, style in zip(faces, names, styles, strict=True):
        colour, dashes = colour_of(style) if len(names) > 1 else GREY, stroke(style)["ls"]
        entries.append((key(color=colour, ls=dashes), name))
        if len(face) >= 3:
            look = {"facecolor": (colour, 0.18), "edgecolor": colour, "linestyle": dashes}
            space.add_collection3d(Poly3DCollection([face], **look))
    space.set(xlim=limits[0], ylim=limits[1], zlim=limits[2])
    for axis, title in zip((space.xaxis, space.yaxis, space.zaxis), titles, strict=True):
        axis.set_major_locator(MaxNLocator(4, prune="both"))
        axis.set_tick_params(labelsize=SMALL, pad=0)
        axis.set_label_text(short(title, 22), **plain(title, size=SMALL))
        axis.labelpad = 2
    space.set_box_aspect(None, zoom=0.9)
    if len(plane.limits) == 3:  # by the finished model, so that all steps share the view
        space.view_init(*_along(_weights(model)[0, :-1] * np.diff(limits).ravel()))
    if said := " ".join(filter(None, [plane.shown.note, note])):
        space.text2D(0.5, 0.98, said, ha="center", transform=space.transAxes, **plain(size=SMALL))
    legend(space, entries)
    return finished(space, 4)


def _along(normal: FloatArray) -> tuple[float, float]:
    """A height and a bearing, in degrees, from which a plane is seen nearly edge-on."""
    bearings = np.r_[-70:-19:5, 20:71:5, 110:161:5, -160:-109:5]  # those that show three axes
    up, around = np.meshgrid(np.radians([18, 10]), np.radians(bearings), indexing="ij")
    views = np.dstack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    normal = normal * [1, 1, 4 / 3]  # the box is less high than wide
    slants = abs(views @ normal) / (np.linalg.norm(normal) or 1)
    best = abs(slants - 0.12).round(1).argmin()
    return float(np.degrees(up.flat[best])), float(np.degrees(around.flat[best]))


def _prepared(
    model: Any, X: Any, y: Any, limits: Any, step: int | None, widths: tuple[int, ...]
) -> tuple[Plane, FloatArray, list[str], list[int], str]:
    fitted(model, ["coef_"], "a linear classifier (try decision_regions)")
    fitted(model, ["classes_"], "a linear classifier")
    width = np.shape(model.coef_)[-1]
    require(
        width in widths and getattr(model, "n_features_in_", width) == width,
        f"This plot takes a model that is linear in {' or '.join(map(str, widths))} features, and "
        f"this one has {width:,} weights. Try decision_regions.",
    )
    shown = Shown.of(X, y, model.classes_)
    plane = Plane.of(model, shown, most=width, margin=0.2, limits=limits)
    require(len(plane.columns) == width, "X must hold numbers.")
    return plane, *_functions(at_step(model, step), as_borders=True)


def _weights(model: Any) -> FloatArray:
    """A row for each function: its weights for the features as they are given, and its constant."""
    coef, intercept = np.atleast_2d(model.coef_), model.intercept_
    if isinstance(model, Logistic):
        coef = coef / model.scaling_.scale
        intercept = intercept - coef @ model.scaling_.mean
    return np.asarray(np.c_[coef, intercept])


def _functions(model: Any, as_borders: bool) -> tuple[FloatArray, list[str], list[int], str]:
    """Each function's weights and constant, its name and its style; and a note on the rest."""
    weights, count = _weights(model), len(model.classes_)
    classes, places = shortened(model.classes_, 10), places_of(model.classes_).tolist()
    scheme: Any = getattr(model, "scheme", "ovo" if hasattr(model, "support_") else "argmax")
    sides = sides_of_planes(scheme, count)
    if len(weights) == count == 2:  # a function for each class, where others keep the difference
        weights = np.diff(weights, axis=0)
    require(
        len(weights) == len(sides),
        f"This {type(model).__name__} has {len(weights)} functions for {count} classes, so they "
        "are not the borders of the classes. Try decision_regions.",
    )
    if hasattr(model, "support_") and count > 2:  # an SVM's are positive for the first class
        weights = -weights
    if as_borders and scheme == "argmax" and count > 2:  # two classes meet where theirs are equal
        sides = list(combinations(range(count), 2))
        pairs = np.array(sides[:_MOST_PLANES])
        weights = weights[pairs[:, 1]] - weights[pairs[:, 0]]
    note = f"The first {_MOST_PLANES} of {len(sides):,} planes." * (len(sides) > _MOST_PLANES)
    names, styles = [], []
    for at, (other, own) in enumerate(sides[:_MOST_PLANES]):
        names.append(
            f"d({classes[own]})" if other is None else f"{classes[own]} | {classes[other]}"
        )
        styles.append(places[own] if other is None else count + at)
    return weights[: len(names)], names, styles, note


def _section(weights: FloatArray, limits: FloatArray) -> FloatArray:
    """Where w·x + b = 0 crosses the edges of a box, in order around their middle."""
    corners = np.array(list(product(*limits)))
    values = corners @ weights[:-1] + weights[-1]
    crossings = np.array(
        [
            corners[a] + (corners[b] - corners[a]) * values[a] / (values[a] - values[b])
            for a, b in combinations(range(len(corners)), 2)
            if (a ^ b).bit_count() == 1 and (values[a] > 0) != (values[b] > 0)
        ]
    )
    if len(crossings) <= 3:
        return crossings
    centred = (crossings - crossings.mean(axis=0)) / np.diff(limits).T
    flat = centred @ np.linalg.svd(centred)[2][:2].T
    return np.asarray(crossings[np.argsort(np.arctan2(*flat.T))])
