"""Axes to draw on, and the words around them. Only figures made here are ever resized."""

import textwrap
from collections.abc import Sequence
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from patrec.drawing.lettering import EM, SIZE, SMALL, plain, shortened, width_of
from patrec.drawing.palette import GREY
from patrec.errors import InputError

WIDTH, HEIGHT = 5.0, 2.8  # inches: of a figure, and of the axes in it
LINE = 0.17  # inches for each name down an axis
_MARGIN = 0.08
_OURS: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()  # whether pyplot manages the figure


def blank_axes(width: float = WIDTH, projection: Literal["3d"] | None = None) -> Axes:
    """Axes without pyplot, in a figure `width` inches wide whose height the plot on them sets."""
    figure = Figure((width, 4))
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    _OURS[figure] = False
    return figure.add_subplot(projection=projection)


def axes(ax: Axes | None, projection: Literal["3d"] | None = None, width: float = WIDTH) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(width, 4), layout="none")
        _OURS[figure] = True
        ax = figure.add_subplot(projection=projection)
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    if ax.name != (projection or "rectilinear"):
        wanted = f'axes made with projection="{projection}"' if projection else "ordinary axes"
        raise InputError(f"This plot needs {wanted}. Give such, or leave ax out.")
    if projection is None:
        for side in "top", "right":
            ax.spines[side].set_visible(False)
        ax.tick_params(labelsize=SMALL, length=2.5)
        for axis in ax.xaxis, ax.yaxis:
            if axis.get_scale() == "linear":
                axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return ax


def room(ax: Axes) -> float:
    """About how many inches the axes have across, with the words around them."""
    width = ax.figure.bbox.width / ax.figure.dpi
    return width if _is_ours(ax) else min(width, 1.3 * width * ax.get_position().width)


def lines_in(ax: Axes, most: int) -> int:
    """How many names fit down the axes. A figure made here grows to hold `most`."""
    return most if _is_ours(ax) else int(np.clip(ax.bbox.height / ax.figure.dpi / 0.14, 4, most))


def titles(ax: Axes, x: str = "", y: str = "", notes: Sequence[str] = ()) -> None:
    """Name the axes. The notes, on what is left out of the picture, stand under the name of x."""
    said = " ".join(filter(None, notes))
    letters = 0.85 * room(ax) / (EM * SMALL)
    if said and isinstance(ax.yaxis.get_major_locator(), FixedLocator):  # names push the axes right
        letters -= 0.8 * max(
            (width_of(each.get_text()) for each in ax.get_yticklabels()), default=0
        )
    below = "\n".join(filter(None, [x, *textwrap.wrap(said, max(int(letters), 20))]))
    ax.set_xlabel(below, **plain(below, size=SMALL if said else SIZE))
    ax.set_ylabel(y, **plain(y, size=SMALL if said else SIZE))


def name_ticks(axis: Any, places: Any, names: Sequence[str], **more: Any) -> None:
    axis.set_tick_params(length=0)
    axis.set_ticks(places, names, **plain(*names, size=SMALL), **more)


def in_percent(*axis: Any) -> None:
    for each in axis:
        each.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")


def in_whole_numbers(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def legend(ax: Axes, entries: Sequence[tuple[Artist, Any]]) -> None:
    """Under the axes, if the figure makes room there. Call after `titles`."""
    if not entries:
        return
    is_roomy = _is_ours(ax) or ax.figure.get_layout_engine() is not None
    letters = 0.85 * room(ax) / (EM * SMALL)
    names = shortened(
        (name for _, name in entries), max(letters / (1 + (len(entries) > 4)) - 6, 12)
    )
    place: dict[str, Any] = {"loc": "best", "ncols": 1 + (len(entries) > 8), "framealpha": 0.85}
    if is_roomy:
        lines = len(ax.get_xlabel().splitlines())
        drop = 0.05 + 0.19 * (len(ax.xaxis.get_majorticklocs()) > 0) + 0.17 * lines
        below = ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans)
        columns = _columns(np.array([width_of(name) + 5.5 for name in names]), letters + 2)
        place = {"loc": "upper center", "ncols": columns, "frameon": False}
        place |= {"bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    # The names go in afterwards: some versions drop those that begin with an underscore.
    box = ax.legend(
        [handle for handle, _ in entries],
        ["?"] * len(names),
        fontsize=SMALL,
        handlelength=1.8,
        handletextpad=0.4,
        columnspacing=1.0,
        labelspacing=0.3,
        borderaxespad=0.2,
        **place,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **plain(name, size=SMALL))


def _columns(widths: Any, letters: float) -> int:
    """The fewest columns that give the fewest rows of a legend."""
    counts = sorted({-(-len(widths) // rows) for rows in range(1, len(widths) + 1)}, reverse=True)
    return next((n for n in counts if sum(map(max, np.array_split(widths, n))) <= letters), 1)


def colour_bar(ax: Axes, shades: Any, name: str, **more: Any) -> None:
    ticks = more.pop("ticks", MaxNLocator(4))
    bar = ax.figure.colorbar(shades, cax=ax.inset_axes((1.03, 0, 0.035, 1)), ticks=ticks, **more)
    bar.set_label(name, **plain(name, size=SMALL))
    bar.ax.tick_params(labelsize=SMALL, length=2, color=GREY)


def finished(ax: Axes, height: float = HEIGHT) -> Axes:
    """Fit a figure made here around axes `height` inches high, at half a layout engine's cost."""
    if not _is_ours(ax):
        return ax
    figure: Any = ax.figure
    if figure.get_layout_engine() is not None:  # a second plot on the same axes
        return ax
    width = figure.get_figwidth()
    figure.set_size_inches(width, height + 1)
    figure.subplots_adjust(0.14, 0.7 / (height + 1), 0.96, 1 - 0.3 / (height + 1))
    around = [each for each in (ax.get_legend(), *ax.child_axes) if each is not None]
    outer: Any = ax.get_tightbbox(bbox_extra_artists=around)
    spill = (outer.extents - ax.bbox.extents) * [-1, -1, 1, 1] / figure.dpi
    left, bottom, right, top = np.maximum(spill, [0, 0, 0.06, 0]) + _MARGIN
    left, right = min(left, 0.55 * width), min(right, 0.3 * width)
    total = bottom + height + top
    figure.set_size_inches(width, total)
    figure.subplots_adjust(left / width, bottom / total, 1 - right / width, 1 - top / total)
    if _OURS[figure]:  # so that a title which the user adds is given room
        figure.set_layout_engine("constrained")
    return ax


def _is_ours(ax: Axes) -> bool:
    return ax.figure in _OURS and len(ax.figure.axes) == 1
