"""The parts of a plane that a model gives to each class or cluster."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from sklearn.base import is_regressor

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.decide.rule import UNCERTAIN, UNKNOWN
from patrec.drawing.canvas import axes
from patrec.drawing.palette import COLOURS, GREY, INK
from patrec.errors import DataNote
from patrec.report.plots.classes import MOST_KEYS, Entries, Labels, key, scatter
from patrec.report.plots.given import Shown, fitted, history_to, numbers
from patrec.report.plots.plane import Plane
from patrec.report.plots.steps import at_step
from patrec.stats.validation import require

_COARSE, _HALVINGS, _MOST_VALUES, _MOST_RINGS = 128, 2, 2_000_000, 500
_NOTHING, _UNCERTAIN, _UNKNOWN = -1, -2, -3
_UNKNOWN_SHADE, _STRIPES = 0.8, 0.62


def decision_regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Any = None,
    limits: Any = None,
    step: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Where a classifier or clusterer gives each answer, under the samples.

    It adds what the model has: uncertain and unknown regions, centres, support vectors and margins.
    Of more than two columns it draws two `features`, and holds the others at their medians.
    `limits` is (low, high) for both axes, or a pair for each. `step` is a place in `history_`.
    """
    fitted(model, ["predict", "labels_"], "a fitted classifier or clusterer")
    require(
        not (hasattr(model, "__sklearn_tags__") and is_regressor(model)),
        f"This plot takes a classifier or clusterer, not {type(model).__name__}.",
    )
    then, classes = at_step(model, step), getattr(model, "classes_", None)
    rejects = hasattr(model, "decide") or hasattr(model, "status")
    shown, margin = Shown.of(X, y, classes), 0.25 if rejects else 0.1
    plane = Plane.of(model, shown, features, margin=margin, limits=limits)
    require(len(plane.columns) == 2, "Decision regions need two columns of numbers.")
    own = plane.table if plane.by_name else plane.table.to_numpy()
    if not hasattr(then, "predict"):
        then = _ByNearest(model, plane)
    with warnings.catch_warnings(action="ignore", category=DataNote):  # of the grid, not the data
        codes = _refined(lambda *at: _answers(then, plane.samples_at(*at), classes), plane)
    if classes is None:
        found = np.full(len(own), _NOTHING)
        whole = plane.table.notna().all(axis=1).to_numpy()
        found[whole] = _answers(then, own[whole], None).clip(_NOTHING)
        count = max(found.max(), codes.max()) + 1
        if len(plane.shown.labels.present):
            colours = np.r_[_like_classes(found, count, plane.shown.labels), _UNKNOWN:0]
            codes = colours[codes]
        else:
            labels = Labels([f"cluster {n}" for n in range(count)], found)
            plane = replace(plane, shown=replace(plane.shown, labels=labels))
    ax = axes(ax)
    extent: Any = tuple(plane.limits.ravel())
    ax.imshow(_painted(codes), extent=extent, origin="lower", aspect="auto", interpolation="none")
    entries = scatter(ax, plane.points, plane.shown.labels)
    if not len(plane.shown.labels.present) and classes is not None and len(classes) <= MOST_KEYS:
        tints = _tints(np.arange(len(classes)))
        names = plane.shown.labels.names
        entries = [(Patch(fc=tuple(tints[at]), ec=GREY), name) for at, name in enumerate(names)]
    if (codes == _UNCERTAIN).any():
        entries.append((Patch(fc="white", ec=str(_STRIPES), hatch="////"), UNCERTAIN))
    if (codes == _UNKNOWN).any():
        entries.append((Patch(fc=str(_UNKNOWN_SHADE), ec=GREY), UNKNOWN))
    entries += _centres(ax, then, plane) + _margins(ax, then, plane)
    return plane.finished(ax, entries + corrected_sample(ax, model, plane, step))


def corrected_sample(ax: Axes, model: Any, plane: Plane, step: int | None) -> Entries:
    """Ring the sample that a step learned from, if X is still what the model was fitted on."""
    row = None if step is None else history_to(model, step)[-1].get("sample")
    if row is None or row not in plane.shown.rows:
        return []
    point = plane.points[plane.shown.rows == row]
    return [(ax.plot(*point.T, "o", ms=14, mfc="none", mec=INK, mew=1.5)[0], "this step's sample")]


def _like_classes(clusters: IntArray, count: int, labels: Labels) -> IntArray:
    """For each cluster the colour of the class that it matches best, or else one of its own."""
    both, shared = (clusters >= 0) & (labels.places >= 0), np.zeros((count, len(labels.names)))
    np.add.at(shared, (clusters[both], labels.places[both]), 1)
    matched, classes = linear_sum_assignment(shared, maximize=True)
    colours = np.full(count, -1)
    colours[matched] = classes
    colours[colours < 0] = len(labels.names) + np.arange(count - len(matched))
    return colours


class _ByNearest:
    """For a clusterer that labels only its own samples: the cluster of the nearest."""

    def __init__(self, model: Any, plane: Plane) -> None:
        require(
            len(model.labels_) == plane.shown.total,
            f"This {type(model).__name__} labels only its own samples. Give the X of its fit.",
        )
        self._tree = KDTree(numbers(plane.table, "X"))
        self._labels = np.asarray(model.labels_)[plane.shown.rows]

    def predict(self, X: Any) -> Array:
        return np.asarray(self._labels[self._tree.query(X)[1]])


def _answers(model: Any, X: Any, classes: Any) -> IntArray:
    """Each answer's place among the colours, or the code of its rejection."""
    if hasattr(model, "decide"):
        table = model.decide(X)
        best, status = table["best"], table["status"].to_numpy()
    else:
        best, status = model.predict(X), model.status(X) if hasattr(model, "status") else ""
    if classes is None:
        places = np.asarray(best, np.int64).clip(_NOTHING)
    else:
        places = Labels.of(pd.Series(best), len(best), classes).places
    return np.where(status == UNKNOWN, _UNKNOWN, np.where(status == UNCERTAIN, _UNCERTAIN, places))


def _refined(answers: Callable[[FloatArray, FloatArray], IntArray], plane: Plane) -> IntArray:
    """Answers on a fine grid. Past a coarse one, the model is asked only along the borders."""
    side = int(np.clip(np.sqrt(_MOST_VALUES / plane.table.shape[1]), 16, _COARSE))
    codes, asked = np.zeros((side, side), np.int64), np.ones((side, side), bool)
    for turn in range(_HALVINGS + 1 if side == _COARSE else 2):
        if turn:
            asked = _borders(codes).repeat(2, 0).repeat(2, 1)
            codes = codes.repeat(2, 0).repeat(2, 1)
        if asked.any():
            cells = np.argwhere(asked)[:, ::-1]
            x, y = (plane.limits[:, 0] + (cells + 0.5) / len(codes) * np.diff(plane.limits).T).T
            codes[asked] = answers(x, y)
    return codes


def _borders(codes: IntArray) -> BoolArray:
    around = np.pad(codes, 1, "edge")
    sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    return np.asarray(np.any([side != codes for side in sides], axis=0))


def _tints(places: IntArray) -> FloatArray:
    return np.asarray(0.76 + 0.24 * to_rgba_array(COLOURS)[places % len(COLOURS), :3])


def _painted(codes: IntArray) -> Array:
    shades = np.vstack([_tints(np.arange(len(COLOURS))), np.outer([_UNKNOWN_SHADE, 1, 1], [1] * 3)])
    image = (255 * shades).astype(np.uint8)[np.where(codes < 0, codes, codes % len(COLOURS))]
    stripes = np.subtract.outer(*[np.arange(len(codes))] * 2) % 8 < 2
    image[(codes == _UNCERTAIN) & stripes] = round(255 * _STRIPES)
    image[_borders(codes)] = 110
    return np.asarray(image)


def _centres(ax: Axes, model: Any, plane: Plane) -> Entries:
    centres = getattr(model, "cluster_centers_", None)
    if centres is None or np.shape(centres)[1:] != plane.table.shape[1:]:
        return []
    size = 15 if len(centres) <= 20 else 8
    star = ax.plot(*centres[:_MOST_RINGS, plane.columns].T, "*", ms=size, c=INK, mec="white")[0]
    return [(star, "centre")]


def _margins(ax: Axes, model: Any, plane: Plane) -> Entries:
    """Of an SVM, which may be the end of a pipeline that scales."""
    machine = model[-1] if hasattr(model, "steps") else getattr(model, "best_estimator_", model)
    if not hasattr(machine, "support_vectors_") or not hasattr(model, "classes_"):
        return []
    if machine is model:
        vectors = np.asarray(model.support_vectors_)[:, plane.columns]
    elif hasattr(model, "scaling_"):
        scaling = model.scaling_
        vectors = (machine.support_vectors_ * scaling.scale + scaling.mean)[:, plane.columns]
    else:
        is_own = getattr(machine, "shape_fit_", (0,))[0] == plane.shown.total
        vectors = plane.points[np.isin(plane.shown.rows, machine.support_) & is_own]
    entries: Entries = []
    if len(vectors):
        some = vectors[:: -(-len(vectors) // _MOST_RINGS)]
        size = 10 if len(some) < 60 else 7
        ring = ax.plot(*some.T, "o", ms=size, mfc="none", mec=INK, mew=0.7)[0]
        share = f"{len(some):,} of " * (len(some) < len(vectors))
        entries.append((ring, f"{share}{len(vectors):,} support vectors"))
    if len(model.classes_) == 2 and plane.table.shape[1] <= 100:
        x, y = plane.grid(80)
        values = np.reshape(model.decision_function(plane.samples_at(x, y)), x.shape)
        if levels := [level for level in (-1, 1) if values.min() < level < values.max()]:
            ax.contour(x, y, values, levels, colors=INK, linewidths=0.9, linestyles="--")
            entries.append((key(color=INK, lw=0.9, ls="--"), "margin"))
    return entries
