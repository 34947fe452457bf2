"""Which classes are taken for which."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from patrec.drawing.canvas import (
    LINE,
    axes,
    colour_bar,
    finished,
    lines_in,
    name_ticks,
    room,
    titles,
)
from patrec.drawing.lettering import EM, SMALL, plain, shortened, width_of
from patrec.drawing.palette import INK
from patrec.report.plots.bars import MOST_BARS
from patrec.report.plots.given import numbers, scores_in
from patrec.stats.validation import require

_MOST_WRITTEN, _MOST_CONFUSED = 12, 30


def confusion(scores: Any, *, ax: Axes | None = None) -> Axes:
    """Rows counted by true class and forced choice, shaded by their share of the true class.

    `scores` are `Scores`, a fitted `Recognizer`, or a table of counts with a row for each true
    class. Of over 50 classes, those in the commonest mistakes are drawn.
    """
    is_table = isinstance(scores, pd.DataFrame) or np.shape(getattr(scores, "shape", 0)) == (2,)
    table = pd.DataFrame(scores) if is_table else scores_in(scores).confusion
    require(table is not None, "These scores have no confusion matrix. Give model.evaluate(X, y).")
    assert table is not None
    counts = numbers(table, "The confusion table")
    require(
        counts.size > 0 and (counts >= 0).all() and table.index.is_unique,
        "The confusion table must hold counts, with one row for each true class.",
    )
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
    classes = table.index.append(table.columns).unique()
    rows, columns = np.arange(len(table)), classes.get_indexer(table.columns)
    ax, notes = axes(ax), []
    kept = np.arange(len(classes))
    if len(classes) > (most := lines_in(ax, MOST_BARS + 5)):
        wrong = counts * (rows[:, None] != columns)
        worst = np.argsort(-wrong, axis=None, kind="stable")[: 50 * most]
        truth, chosen = np.unravel_index(worst, wrong.shape)
        involved = pd.unique(np.c_[truth, columns[chosen]].ravel())
        kept = np.sort(involved[: min(most, _MOST_CONFUSED)])
        notes.append(f"The {len(kept)} most confused of {len(classes):,} classes.")
    down, across = np.isin(rows, kept), np.isin(columns, kept)
    counts, shares = counts[down][:, across], shares[down][:, across]
    rows, columns = np.searchsorted(kept, rows[down]), np.searchsorted(kept, columns[across])

    letters = room(ax) / (EM * SMALL)
    names = shortened(classes[kept], max(0.27 * letters, 10))
    widest = max(map(width_of, names))
    cell = (letters - widest - (11 if len(columns) <= _MOST_WRITTEN else 21)) / len(columns)
    heads, every = names, 1
    if widest > cell - 0.6:  # the columns go by the numbers of the rows
        heads = [str(place + 1) for place in range(len(names))]
        names = [f"{name} ({head})" for name, head in zip(names, heads, strict=True)]
        every = 1 if cell > 3 or len(columns) <= _MOST_WRITTEN else 5 if cell > 0.9 else 10
    name_ticks(ax.yaxis, np.arange(len(rows)), [names[at] for at in rows])
    ticks = np.arange(min(every, len(columns)) - 1, len(columns), every)
    name_ticks(ax.xaxis, ticks, [heads[at] for at in columns[ticks]])
    ax.tick_params(axis="x", length=2.5)
    # By the root, so that a few mistakes still show.
    shades = ax.imshow(
        np.sqrt(np.where(shares > 0, shares, np.nan)),
        cmap="Blues",
        vmin=-0.1,
        vmax=1,
        aspect="auto",
        interpolation="none",
        origin="upper",
    )
    for side in "top", "right":
        ax.spines[side].set_visible(True)
    texts = {
        (row, column): _count(counts[row, column], cell) for row, column in np.argwhere(counts)
    }
    if len(columns) <= _MOST_WRITTEN and max(map(len, texts.values()), default=0) <= cell + 0.5:
        for (row, column), text in texts.items():
            colour = "white" if shares[row, column] > 0.4 else INK
            ax.text(column, row, text, ha="center", va="center", c=colour, **plain(size=SMALL))
    else:
        marks = {"ticks": np.sqrt([0.01, 0.1, 0.5, 1]), "format": _as_share}
        colour_bar(ax, shades, "share of the true class", **marks)
    if new := np.setdiff1d(rows, columns).size * (not is_table):
        notes.append(f"Never trained: the last {'class' if new == 1 else f'{new} classes'}.")
    titles(ax, "decided" if is_table else "forced choice", "true", notes)
    return finished(ax, max(len(rows) * LINE * 0.9, min(0.6 * len(rows), 3.1)))


def _as_share(root: float, _: Any) -> str:
    return f"{root**2:.0%}"


def _count(count: float, letters: float) -> str:
    if count % 1:
        return f"{count:.2g}" if count < 10 else f"{count:.0f}"
    if len(whole := f"{count:,.0f}") <= letters or count < 1000:
        return whole
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"
