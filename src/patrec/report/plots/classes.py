"""Which class each sample has, and how classes are told apart in a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.labels import as_trained
from patrec.drawing.lettering import EM, SMALL, plain, shortened, width_of
from patrec.drawing.palette import COLOURS, GREY, INK, MARKERS, colour_of, dots
from patrec.stats.sampling import sample_rows
from patrec.stats.validation import require

MOST_POINTS, MOST_KEYS, MOST_CURVES = 1500, 12, 8
_MOST_TAGS = 60
_STYLES = len(COLOURS) * len(MARKERS)
Entries = list[tuple[Artist, Any]]


def in_order(classes: Any) -> list[Any]:
    """Sorted, as `classes_` are. A class's place in this order gives its colour in every plot."""
    try:
        return sorted(classes)
    except TypeError:
        return sorted(classes, key=str)


def places_of(classes: Any) -> IntArray:
    """The place of each of these classes among the colours."""
    return _places(list(classes), in_order(classes))


def _places(some: list[Any], among: list[Any]) -> IntArray:
    place_of = {name: place for place, name in enumerate(among)}
    return np.array([place_of[name] for name in some], np.int64)


@dataclass(frozen=True)
class Labels:
    names: list[Any]
    places: IntArray  # of each sample among the names; −1 without a label

    @classmethod
    def of(cls, y: Any, count: int, classes: Any = None) -> Self:
        """Labels that are not among `classes` come after these, which so keep their colours."""
        names = [] if classes is None else in_order(dict.fromkeys(classes))
        if y is None:
            return cls(names, np.full(count, -1))
        y = per_sample(y, "y", count)
        codes, found = pd.factorize(y)
        seen = list(found)
        if names and seen:
            seen = list(as_trained(np.array(seen, object), np.asarray(classes)))
        names += in_order(set(seen) - set(names))
        places = _places(seen, names)
        return cls(names, np.append(places, -1)[codes])

    @property
    def counts(self) -> IntArray:
        return np.bincount(self.places + 1, minlength=len(self.names) + 1)[1:]

    @property
    def present(self) -> IntArray:
        return np.flatnonzero(self.counts)

    def largest(self, most: int = MOST_CURVES) -> tuple[IntArray, str]:
        """The places of the largest classes, and a note if there are more."""
        present = self.present
        kept = np.sort(present[np.argsort(-self.counts[present], kind="stable")[:most]])
        more = f"In colour: {most} of {len(present):,} classes, by size."
        return kept, more * (len(present) > most)

    def sample(self, most: int = MOST_POINTS) -> tuple[IntArray, str]:
        """Rows of every class, and a note if they are not all."""
        rows = sample_rows(self.places + 1, most, seed=0)
        if len(rows) > 2 * most:  # very many classes
            rows = np.sort(np.random.default_rng(0).choice(rows, 2 * most, replace=False))
        return rows, sampled(len(rows), len(self.places))

    def take(self, rows: Array) -> Self:
        return replace(self, places=self.places[rows])


def per_sample(values: Any, name: str, count: int | None = None) -> Any:
    """One entry for each sample, as an array or a Series."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series):
        values = np.asarray(values, object if isinstance(values, list | tuple) else None)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    each = "sample" if count is None else f"of the {count:,} samples"
    require(
        values.ndim == 1 and 0 < len(values) == (count or len(values)),
        f"{name} must have one entry for each {each}.",
    )
    return values


def sampled(shown: int, total: int, noun: str = "samples") -> str:
    return f"Drawn: {shown:,} of the {total:,} {noun}." * (shown < total)


def scatter(ax: Axes, points: FloatArray, labels: Labels, **more: Any) -> Entries:
    """Draw the samples, in 2 or 3 dimensions, and give the legend's entries if it can hold all."""
    size = float(np.interp(len(points), [30, 300, 1500], [7, 5, 3.6]))
    styles = np.where(labels.places < 0, -1, labels.places % _STYLES)
    grey = dots(0, size) | {"color": GREY}
    kinds, counts = np.unique(styles, return_counts=True)
    # In turns and with the rare classes last, so that no class buries another.
    turns = 4 if len(points) > 200 and 1 < len(kinds) <= MOST_KEYS else 1
    for turn, style in product(range(turns), kinds[np.argsort(-counts, kind="stable")]):
        look = grey if style < 0 else dots(style, size)
        ax.plot(*points[styles == style][turns - 1 - turn :: turns].T, **(look | more))
    present = labels.present
    if not 0 < len(present) <= MOST_KEYS:
        return []
    entries: Entries = [(key(**dots(place, 7)), labels.names[place]) for place in present]
    return entries + [(key(**grey), "no label")] * bool(kinds[0] < 0)


def key(**style: Any) -> Line2D:
    style.pop("markevery", None)
    return Line2D([], [], **style)


def tag_classes(ax: Axes, points: FloatArray, labels: Labels) -> Axes:
    """Name the classes where they lie, if they are too many for a legend. Call last."""
    if len(labels.present) > MOST_KEYS:
        places = labels.largest(_MOST_TAGS)[0]
        middles = np.array([np.median(points[labels.places == at], axis=0) for at in places])
        tag(ax, middles, [labels.names[at] for at in places], list(map(colour_of, places)))
    return ax


def tag(
    ax: Axes, points: FloatArray, names: Sequence[Any], colours: Sequence[str], most: float = 14
) -> None:
    """Put names at or just beside the points. One that would cover another is left out."""
    ax.get_xlim()  # settles the limits
    ax.apply_aspect()
    dpi, taken = ax.figure.dpi, np.empty((0, 4))
    frame = ax.bbox.get_points()
    for point, name, colour in zip(points, shortened(names, most), colours, strict=True):
        if not ax.viewLim.contains(*point):
            continue
        half = np.array([width_of(name) * EM * SMALL / 2 + 0.03, 0.095]) * dpi
        for shift in 0, 2, -2:
            middle = ax.transData.transform(point) + np.array([0, shift * half[1]])
            middle = np.minimum(np.maximum(middle, frame[0] + half), frame[1] - half)
            if not (abs(taken[:, :2] - middle) < taken[:, 2:] + half).all(axis=1).any():
                taken = np.vstack([taken, np.r_[middle, half]])
                box = {"boxstyle": "square,pad=0.12", "fc": "#ffffffd9", "ec": colour, "lw": 0.9}
                look: dict[str, Any] = {"ha": "center", "va": "center", "c": INK, "zorder": 6}
                x, y = ax.transData.inverted().transform(middle)
                ax.text(x, y, name, in_layout=False, bbox=box, **look, **plain(name, size=SMALL))
                break
