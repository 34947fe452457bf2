"""Scores class by class, and curves, kept as a few small arrays that a model file can hold."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.evaluate.curves import error_reject_curve, reliability_bins, roc_arrays
from patrec.evaluate.intervals import share_interval
from patrec.limits import MOST_CLASSES
from patrec.stats.sampling import rows_by_class

OTHER_NEW = "(other new classes)"
_POINTS = 51  # of a curve
_ROC_POINTS = 2000  # of all classes together, though each gets five


@dataclass(frozen=True, eq=False)
class _ComparedByValue:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            _equal(getattr(self, each.name), getattr(other, each.name)) for each in fields(self)
        )


def _equal(first: Any, second: Any) -> bool:
    has_floats = all(np.asarray(each).dtype.kind == "f" for each in (first, second))
    return np.array_equal(first, second, equal_nan=has_floats)


@dataclass(frozen=True, eq=False)
class Breakdown(_ComparedByValue):
    """What became of each true class. The trained classes come first, then the new ones."""

    classes: Array
    cells: IntArray  # a row of true class, forced choice and count for each pair that occurred
    rejections: IntArray  # classes × (uncertain, unknown)
    recall_intervals: FloatArray  # trained classes × (low, high)

    @classmethod
    def of(
        cls,
        trained: Array,
        y: Any,
        best: IntArray,
        uncertain: BoolArray,
        unknown: BoolArray,
        units: IntArray | None,
        repeats: IntArray | None = None,
    ) -> Self:
        """`best` has places among the `trained` classes. `repeats` counts the rows like each."""
        repeats = np.ones(len(best), np.int64) if repeats is None else repeats
        classes, truth = _with_new_classes(trained, pd.Index(y), repeats)
        counts = np.bincount(truth * len(trained) + best, repeats).astype(np.int64)
        counts = counts[pairs := np.flatnonzero(counts)]
        rejections = [
            np.bincount(truth[each], repeats[each], len(classes)).astype(np.int64)
            for each in (uncertain, unknown)
        ]
        intervals = np.full((len(trained), 2), np.nan)
        for place, rows in enumerate(rows_by_class(truth, len(classes))[: len(trained)]):
            if len(rows):
                own_units = None if units is None else pd.factorize(units[rows])[0]
                intervals[place] = share_interval(best[rows] == place, own_units)
        cells = np.c_[*np.divmod(pairs, len(trained)), counts]
        return cls(classes, cells, np.stack(rejections, axis=1), intervals)

    @property
    def trained(self) -> list[Any]:
        return list(self.classes[: len(self.recall_intervals)])

    def confusion(self) -> pd.DataFrame:
        return confusion_table(self._counts(), list(self.classes), self.trained)

    def per_class(self) -> pd.DataFrame:
        counts = self._counts()
        known = counts[: counts.shape[1]]
        right, rows, chosen = known.diagonal(), known.sum(axis=1), known.sum(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            false_alarm = (chosen - right) / (known.sum() - rows)
            rates = {
                "recall": right / rows,
                "recall_low": self.recall_intervals[:, 0],
                "recall_high": self.recall_intervals[:, 1],
                "precision": right / chosen,
                "specificity": 1 - false_alarm,
                "false_alarm": false_alarm,
            }
            for_new = np.full(len(counts) - len(known), np.nan)
            columns = {
                "trained": np.arange(len(counts)) < len(known),
                "rows": counts.sum(axis=1),
                **{name: np.r_[rate, for_new] for name, rate in rates.items()},
                "uncertain": self.rejections[:, 0],
                "unknown": self.rejections[:, 1],
                "rejected": self.rejections.sum(axis=1) / counts.sum(axis=1),
            }
        return pd.DataFrame(columns, pd.Index(list(self.classes), name="class"))

    def mistakes(self) -> list[tuple[Any, Any, int]]:
        """True class, forced choice and count among the trained classes, the commonest first."""
        truth, best, counts = self.cells.T
        wrong = np.flatnonzero((truth != best) & (truth < len(self.recall_intervals)))
        wrong = wrong[np.argsort(-counts[wrong], kind="stable")]
        parts = self.classes[truth[wrong]], self.classes[best[wrong]], counts[wrong].tolist()
        return list(zip(*parts, strict=True))

    def _counts(self) -> IntArray:
        counts = np.zeros((len(self.classes), len(self.recall_intervals)), np.int64)
        counts[self.cells[:, 0], self.cells[:, 1]] = self.cells[:, 2]
        return counts


@dataclass(frozen=True, eq=False)
class Curves(_ComparedByValue):
    """The points of the curves, in the columns that `patrec.evaluate.curves` names."""

    error_reject: FloatArray | None
    roc: FloatArray | None
    areas: FloatArray | None
    reliability: FloatArray | None

    @classmethod
    def of(
        cls,
        truth: IntArray,
        best: IntArray,
        risk: FloatArray | None,
        posteriors: FloatArray | None,
        weights: FloatArray | None = None,
    ) -> Self:
        error_reject = None
        if risk is not None:
            error_reject = (
                error_reject_curve(truth != best, risk, _POINTS, weights).to_numpy().copy()
            )
        if posteriors is None:
            return cls(error_reject, None, None, None)
        points = int(np.clip(_ROC_POINTS // posteriors.shape[1], 5, _POINTS))
        roc, areas = roc_arrays(truth, posteriors, points, weights)
        return cls(error_reject, roc, areas, reliability_bins(truth, posteriors))


def confusion_table(counts: Array, true: Any, chosen: Any) -> pd.DataFrame:
    return pd.DataFrame(counts, pd.Index(true, name="true"), pd.Index(chosen, name="best"))


def _with_new_classes(
    trained: Array, y: "pd.Index[Any]", repeats: IntArray
) -> tuple[Array, IntArray]:
    """The trained classes and then the new ones, commonest first; and each row's place."""
    truth = pd.Index(trained).get_indexer(y)
    codes, new = pd.factorize(y[truth < 0], use_na_sentinel=False)
    sizes = np.bincount(codes, repeats[truth < 0]) * (new.astype(object) != OTHER_NEW)
    order = np.argsort(-sizes, kind="stable")
    # A column of identifiers, taken for labels, would make a class of every row.
    truth[truth < 0] = len(trained) + np.argsort(order)[codes].clip(max=MOST_CLASSES)
    names = [*new[order[:MOST_CLASSES]].tolist(), *[OTHER_NEW] * (len(new) > MOST_CLASSES)]
    return np.fromiter([*trained.tolist(), *names], object), truth
