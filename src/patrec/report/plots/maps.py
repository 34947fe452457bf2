"""A map of the samples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from patrec.arrays import FloatArray, IntArray
from patrec.columns.given import unpacked
from patrec.drawing.canvas import axes, finished, legend, titles
from patrec.drawing.lettering import shortened
from patrec.drawing.palette import INK
from patrec.features import PatternMap
from patrec.report.plots.classes import MOST_KEYS, Labels, scatter, tag_classes
from patrec.report.plots.given import Shown, mean_of, standardised
from patrec.stats.validation import require

_AXES = {"fisher": "Fisher axis", "pca": "principal axis", "pls": "PLS axis"}
_MOST_COLUMNS, _MOST_MARKED = 256, 200
_ROWS_A_COLUMN = 8  # with fewer, Fisher's axes part even classes that were dealt at random


def sample_map(
    X: Any,
    y: Any = None,
    *,
    method: str = "auto",
    marked: Any = None,
    classes: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The samples on a plane. `marked`, a mask or places from 0, puts rings around some.

    `method` is "fisher", "pca" or "pls" as for `PatternMap`, or "none" for the first two columns.
    "auto" is "none" for two columns, "fisher" with enough labelled samples, and else "pca".
    """
    require(
        method in ("auto", "none", *_AXES),
        'method must be "auto", "fisher", "pca", "pls" or "none".',
    )
    X, y, _, _ = unpacked(X, y, None)
    rings = _places(marked, X)
    shown = Shown.of(X, y, classes, always=rings[:_MOST_MARKED])
    values, names = shown.table(with_text=True)
    labels, notes = shown.labels, [shown.note]
    if shown.are_recordings:
        pairs = zip(shown.channels()[0], values, strict=True)
        values = np.c_[values, [np.sqrt(mean_of((each - mean) ** 2)) for each, mean in pairs]]
        names = [f"{kind} of {name}" for kind in ("mean", "spread") for name in names]
        notes.append("From each channel's mean and spread.")
    if values.shape[1] == 1:
        points, names = np.c_[values, shown.rows + 1], [*names, "sample"]
    elif method == "none" or (method == "auto" and values.shape[1] == 2):
        points = values[:, :2]
    else:
        if (width := values.shape[1]) > _MOST_COLUMNS:
            values = values[:, np.sort(np.random.default_rng(0).permutation(width)[:_MOST_COLUMNS])]
            notes.append(f"From {_MOST_COLUMNS} of the {width:,} columns.")
        points, method = _projected(standardised(values), labels, method)
        names = [f"{_AXES[method]} {number}" for number in (1, 2)]
    ax = axes(ax)
    entries = scatter(ax, points, labels)
    if len(rings):
        ringed = points[np.isin(shown.rows, rings)]
        ax.plot(*ringed.T, "o", ms=10, mfc="none", mec="white", mew=2.6)
        ring = ax.plot(*ringed.T, "o", ms=10, mfc="none", mec=INK, mew=1.3)[0]
        entries.append((ring, "marked"))
    if len(labels.present) > MOST_KEYS:
        notes.append(f"{len(labels.present):,} classes, named where there is room.")
    titles(ax, *shortened(names[:2], 36), notes=notes)  # type: ignore[misc]
    legend(ax, entries)
    return tag_classes(finished(ax, 3.4), np.nan_to_num(points), labels)


def _projected(values: FloatArray, labels: Labels, method: str) -> tuple[FloatArray, str]:
    known, count = labels.places >= 0, len(labels.present)
    if method == "auto":
        is_enough = known.sum() >= _ROWS_A_COLUMN * values.shape[1] + 3 * count
        method = "fisher" if count > 1 and is_enough else "pca"
    if not values.any():
        return np.zeros((len(values), 2)), method
    is_taught = method != "pca" and count > 0
    learned = (values[known], labels.places[known]) if is_taught else (values,)
    return PatternMap(method).fit(*learned).transform(values), method  # type: ignore[arg-type]


def _places(marked: Any, X: Any) -> IntArray:
    if marked is None or not np.size(marked):
        return np.empty(0, np.int64)
    marked, count = np.ravel(marked), len(X)
    if marked.dtype == bool and len(marked) == count:
        return np.flatnonzero(marked)
    require(
        marked.dtype.kind in "iu" and marked.min() >= 0 and marked.max() < count,
        f"marked must be a truth value for each sample, or places from 0 to {count - 1:,}.",
    )
    return np.asarray(marked)
