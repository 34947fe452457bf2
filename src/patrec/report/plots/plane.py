"""A plane through the space of the features, on which a model is asked and samples are drawn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from patrec.arrays import FloatArray
from patrec.drawing.canvas import finished, legend, titles
from patrec.drawing.lettering import shortened
from patrec.report.plots.classes import Entries, tag_classes
from patrec.report.plots.given import Shown, column_places, numbers, quantiles
from patrec.stats.validation import require


@dataclass(frozen=True)
class Plane:
    shown: Shown
    table: pd.DataFrame  # the samples, in the model's columns
    columns: list[int]  # those that are drawn
    points: FloatArray
    limits: FloatArray  # low and high of each drawn column
    by_name: bool

    @classmethod
    def of(
        cls,
        model: Any,
        shown: Shown,
        features: Any = None,
        most: int = 2,
        margin: float = 0.1,
        limits: Any = None,
    ) -> Self:
        require(not shown.are_recordings, "This plot takes a table, not recordings.")
        table, known = shown.X, list(getattr(model, "feature_names_in_", ()))
        layout = getattr(model, "layout_", None)
        require(
            layout is None or (layout.kind == "table" and not model.window),
            "This plot takes a model of single rows, not of recordings, windows or strings.",
        )
        width = getattr(model, "n_features_in_", table.shape[1])
        if known and shown.is_named:
            if layout is not None:  # a Recognizer does without the columns that it left out
                known, width = list(layout.columns), len(layout.columns)
            lacking = [name for name in known if name not in table.columns]
            require(not lacking, f'X lacks the column "{next(iter(lacking), "")}" of the model.')
            table = table[known]
        require(
            table.shape[1] == width,
            f"The model takes {width:,} features, but X has {table.shape[1]:,}. Give all its "
            "columns, and choose among them with features=.",
        )
        table = table.set_axis(known, axis=1) if known else table
        numeric = np.flatnonzero([kind.kind in "biuf" for kind in table.dtypes]).tolist()
        columns = numeric[:most] if features is None else column_places(features, list(table))
        require(
            0 < len(set(columns)) == len(columns) <= most and set(columns) <= set(numeric),
            f"This plot takes up to {most} different columns of numbers.",
        )
        points = numbers(table.iloc[:, columns], "X")
        box = _around(points, margin) if limits is None else _given(limits, len(columns))
        return cls(shown, table, columns, points, box, bool(known))

    @property
    def names(self) -> list[str]:
        return shortened(self.table.columns[self.columns], 34)

    @property
    def notes(self) -> list[str]:
        is_cut = self.table.shape[1] > len(self.columns)
        return [self.shown.note, "The other features are held at their middle values." * is_cut]

    def grid(self, count: int) -> list[FloatArray]:
        return list(np.meshgrid(*(np.linspace(low, high, count) for low, high in self.limits)))

    def samples_at(self, *coordinates: FloatArray) -> Any:
        """What the model takes, for these points of the plane."""
        if all(kind.kind in "biuf" for kind in self.table.dtypes):
            middle = np.nan_to_num(quantiles(numbers(self.table, "X"), [0.5]))
            rows = middle.repeat(coordinates[0].size, axis=0)
            rows[:, self.columns] = np.column_stack([each.ravel() for each in coordinates])
            return pd.DataFrame(rows, columns=self.table.columns) if self.by_name else rows
        usual = {
            name: cells.median() if cells.dtype.kind in "biuf" else cells.mode().get(0)
            for name, cells in self.table.items()
        }
        drawn = zip(self.table.columns[self.columns], map(np.ravel, coordinates), strict=True)
        table = pd.DataFrame(usual | dict(drawn))
        return table if self.by_name else table.to_numpy()

    def finished(self, ax: Axes, entries: Entries, notes: list[str] | None = None) -> Axes:
        """Like ranges get the same scale on both axes, so that distances and angles look true."""
        ax.set(xlim=tuple(self.limits[0]), ylim=tuple(self.limits[1]))
        across, up = np.diff(self.limits).ravel().tolist()
        if is_true := 0.45 < up / across < 1.25:
            ax.set_aspect("equal")
        titles(ax, self.names[0], self.names[1], self.notes if notes is None else notes)
        legend(ax, entries)
        finished(ax, min(4.2 * up / across, 4.2) if is_true else 3.4)
        return tag_classes(ax, np.nan_to_num(self.points), self.shown.labels)


def _around(points: FloatArray, margin: float) -> FloatArray:
    """A handful of samples gets more room: their borders lie far from them."""
    low, high = quantiles(points, [0, 1])
    require(np.isfinite(low).all(), "A column to be drawn has no readings.")
    pad = np.where(high > low, max(margin, 2 / len(points)) * (high - low), 0.5 + 0.01 * abs(low))
    return np.asarray(np.c_[low - pad, high + pad])


def _given(limits: Any, count: int) -> FloatArray:
    box = numbers(limits, "limits")
    require(
        box.shape in ((2,), (count, 2)) and (np.diff(box) > 0).all(),
        f"limits must be (low, high), or one such pair for each of the {count} axes.",
    )
    return np.broadcast_to(box, (count, 2)).copy()
