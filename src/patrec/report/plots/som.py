"""A self-organising map, from above and among its samples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from patrec.arrays import IntArray
from patrec.drawing.canvas import axes, colour_bar, finished, legend, titles
from patrec.drawing.palette import INK, colour_of
from patrec.neural.lattice import Lattice
from patrec.report.plots.classes import MOST_KEYS, Labels, scatter, tag
from patrec.report.plots.given import Shown, fitted
from patrec.report.plots.plane import Plane
from patrec.report.plots.steps import at_step
from patrec.stats.validation import require

_MOST_MARKED, _MOST_TAGS = 1600, 60


def u_matrix(som: Any, *, step: int | None = None, ax: Axes | None = None) -> Axes:
    """Each unit shaded by its distance to its neighbours, so that dark ridges part the clusters.

    Units that won samples show their class, if the map was fitted with labels. Those are of the
    finished map, so an earlier `step` has none.
    """
    fitted(som, ["u_matrix"], "a fitted SOM")
    heights, places = at_step(som, step).u_matrix(), som.positions_
    ax = axes(ax)
    look: dict[str, Any] = {"cmap": "Greys", "clim": (heights.min(), heights.max() * 1.15 or 1)}
    shades: Any
    if som.topology_ == "hexagonal":
        turns = np.pi / 3 * np.arange(6)
        cells = places[:, None] + np.c_[np.sin(turns), np.cos(turns)] / np.sqrt(3)
        shades = PolyCollection(
            list(cells), array=heights.ravel(), edgecolors="face", lw=0.3, **look
        )
        shades.set_rasterized(len(places) > _MOST_MARKED)
        ax.add_collection(shades)
    else:
        shades = ax.imshow(heights, interpolation="none", origin="upper", **look)
    across, down = places.max(axis=0) + 0.6
    ratio = (down + 0.6) / (across + 0.6)
    ax.set(xlim=(-0.6, across), ylim=(down, -0.6), xticks=[], yticks=[], frame_on=False)
    ax.set_aspect("equal" if 0.3 < ratio < 3 else "auto")
    colour_bar(ax, shades, "distance to neighbours")
    labels = Labels([], np.full(len(places), -1))
    if som.votes_ is not None and (step is None or step in (-1, len(som.history_) - 1)):
        labels = Labels.of(som.unit_labels_.ravel(), len(places), som.classes_)
    won = np.flatnonzero((som.hits_.ravel() > 0) & (labels.places >= 0))
    titles(ax)
    if len(won):
        some = won[:: -(-len(won) // _MOST_MARKED)]
        size = float(np.clip(130 / max(across, down), 2.5, 9))
        legend(ax, scatter(ax, places[some], labels.take(some), ms=size, mew=size / 9))
    finished(ax, float(np.clip(4 * ratio, 1.6, 4.2)))
    if len(labels.take(won).present) > MOST_KEYS:
        units = _hearts(som, labels.places, won)
        owners = labels.places[units]
        tag(
            ax, places[units], [labels.names[at] for at in owners], list(map(colour_of, owners)), 11
        )
    return ax


def _pairs(som: Any) -> IntArray:
    rows, columns = som.hits_.shape
    return Lattice(rows, columns, som.topology_).pairs


def _hearts(som: Any, owners: IntArray, won: IntArray) -> IntArray:
    """For each class, the unit nearest to the middle of its largest patch."""
    pairs, count = _pairs(som), len(owners)
    pairs = pairs[owners[pairs[:, 0]] == owners[pairs[:, 1]]]
    patches = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (count, count)))[1]
    hits, places, hearts = np.bincount(patches, som.hits_.ravel()), som.positions_, []
    for owner in np.unique(owners[won])[:_MOST_TAGS]:
        own = won[owners[won] == owner]
        own = own[patches[own] == patches[own][hits[patches[own]].argmax()]]
        hearts.append(own[np.hypot(*(places[own] - places[own].mean(axis=0)).T).argmin()])
    return np.array(hearts)


def som_lattice(
    som: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Any = None,
    step: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The units at their weights in two `features`, joined to neighbours, over the samples."""
    fitted(som, ["u_matrix"], "a fitted SOM")
    weights = at_step(som, step).cluster_centers_
    classes = None if som.votes_ is None else som.classes_
    plane = Plane.of(som, Shown.of(som.cluster_centers_ if X is None else X, y, classes), features)
    require(len(plane.columns) == 2, "The lattice is drawn in two features. Use u_matrix.")
    ax = axes(ax)
    entries = [] if X is None else scatter(ax, plane.points, plane.shown.labels, alpha=0.55)
    units, places = weights[:, plane.columns], som.positions_
    pairs = _pairs(som)
    pairs = pairs[np.hypot(*(places[pairs[:, 0]] - places[pairs[:, 1]]).T) < 1.01]  # no diagonals
    # One path with breaks is written far faster than a line for each pair.
    path = np.concatenate([units[pairs], np.full((len(pairs), 1, 2), np.nan)], axis=1)
    fine = float(np.interp(len(units), [50, 900], [1.1, 0.5]))
    ax.plot(*path.reshape(-1, 2).T, color=INK, lw=fine)
    if len(units) <= _MOST_MARKED:
        entries.append((ax.plot(*units.T, "o", color=INK, ms=3.2 * fine)[0], "unit"))
    return plane.finished(ax, entries, [plane.shown.note * (X is not None)])
