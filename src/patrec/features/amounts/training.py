"""Which classes get a curve of their own, on which rows, and how wide their intervals are."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.evaluate.splits import Split, choose_split
from patrec.features.amounts.blend import Recipe
from patrec.features.amounts.curve import Curve, Tested, fit_curve
from patrec.features.amounts.spread import margin
from patrec.kernels.pool import parallel_map, single_blas_thread
from patrec.stats.sampling import rows_by_class, sample_rows

FEWEST_ROWS = 6  # for a class's own curve
_FOLDS = 5
# For each of up to 8 curves; more curves share that effort.
_FULL_CURVES = 8
_MOST_ROWS = 5000
_MOST_CELLS = 3_000_000
_MOST_CENTRES = 1000
_ROWS_IN_ANY_CASE = 200


class Table(NamedTuple):
    """The curves, and arrays of (classes + 1) × outputs whose last row is for any class."""

    curves: list[Curve]
    routes: IntArray  # to a curve, or −1 to the constant
    constants: FloatArray
    margins: FloatArray
    errors: FloatArray
    counts: IntArray  # of rows with an amount
    validation: str
    samples: list[int]  # the sizes of those that stand for more rows
    resplit: list[int]  # classes for which the common split would not do


@dataclass(frozen=True)
class Training:
    """`labels` and `recognised` count from 0, and are `n_classes` where no class is given."""

    X: FloatArray
    Y: FloatArray
    labels: IntArray
    n_classes: int
    recognised: IntArray | None
    groups: IntArray | None
    times: FloatArray | None
    seed: int

    @cached_property
    def members(self) -> dict[tuple[int, int], IntArray]:
        """For each class and output, the rows that have an amount."""
        by_class = [*rows_by_class(self.labels, self.n_classes + 1)[:-1], np.arange(len(self.X))]
        return {
            (label, output): rows[~np.isnan(self.Y[rows, output])]
            for label, rows in enumerate(by_class)
            for output in range(self.Y.shape[1])
        }

    def run(self, method: str, confidence: float, n_jobs: int | None) -> Table:
        shape = self.n_classes + 1, self.Y.shape[1]
        cells, routes, constants = self._routes(shape)
        # A pooled curve has all classes to learn, so it shares effort only with the other pooled.
        rivals = [shape[1] if label == self.n_classes else len(cells) for label, _ in cells]
        shares = [min(1, _FULL_CURVES / count) for count in rivals]
        samples = [self._sample(*each) for each in zip(cells, shares, strict=True)]
        used = np.unique(np.concatenate(samples or [self._sample((self.n_classes, 0), 0)]))
        common = self._split(used, self.groups, self.times)
        splits = [_part_of(common, np.searchsorted(used, rows)) for rows in samples]
        resplit = [place for place, split in enumerate(splits) if not _trials(split)]
        for place in resplit:
            splits[place] = self._own_split(samples[place])
        is_signed = [bool((y < 0).any()) for y in self.Y.T]

        def fit(place: int) -> Tested:
            rows, output = samples[place], cells[place][1]
            centres = max(_ROWS_IN_ANY_CASE, int(shares[place] ** 0.5 * _MOST_CENTRES))
            recipe = Recipe(method, is_signed[output], centres, len(rows), self.seed)
            return fit_curve(self.X[rows], self.Y[rows, output], _trials(splits[place]), recipe)

        with single_blas_thread(), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a network's effort is capped
            warnings.filterwarnings("ignore", "y residual is constant", UserWarning)
            tested = parallel_map(fit, range(len(cells)), n_jobs)
            evidence = [
                _Evidence(each, rows, split.units)
                for each, rows, split in zip(tested, samples, splits, strict=True)
            ]
            margins, errors = np.zeros((2, *shape))
            for cell in self.members:
                own = evidence[routes[cell]] if routes[cell] >= 0 else None
                margins[cell], errors[cell] = self._judged(cell, own, constants[cell], confidence)
        counts = np.reshape([len(rows) for rows in self.members.values()], shape)
        curves, odd = [each.curve for each in tested], sorted({cells[each][0] for each in resplit})
        cut = [
            len(rows) for cell, rows in zip(cells, samples, strict=True) if len(rows) < counts[cell]
        ]
        return Table(curves, routes, constants, margins, errors, counts, common.reason, cut, odd)

    def _routes(self, shape: tuple[int, int]) -> tuple[list[tuple[int, int]], IntArray, FloatArray]:
        cells: list[tuple[int, int]] = []
        routes, constants = np.full(shape, -1), np.full(shape, np.nan)
        for (label, output), rows in reversed(self.members.items()):  # the pooled ones first
            y, cell, pooled = self.Y[rows, output], (label, output), (self.n_classes, output)
            if not len(y):
                continue
            # Clean air is known by its zeros, however few.
            is_few = cell != pooled and len(y) < FEWEST_ROWS and y.any()
            if is_few or (cell != pooled and len(y) == len(self.members[pooled])):
                routes[cell], constants[cell] = routes[pooled], constants[pooled]
            elif y.min() == y.max():
                constants[cell] = y[0]
            else:
                routes[cell] = len(cells)
                cells.append(cell)
        return cells, routes, constants

    def _sample(self, cell: tuple[int, int], share: float) -> IntArray:
        most = min(_MOST_ROWS, _MOST_CELLS // self.X.shape[1])
        rows, most = self.members[cell], max(_ROWS_IN_ANY_CASE, int(share * most))
        return rows[sample_rows(self.labels[rows], most, self.seed)]

    def _split(self, rows: IntArray, groups: IntArray | None, times: FloatArray | None) -> Split:
        return choose_split(
            self.X[rows],
            np.unique(self.labels[rows], return_inverse=True)[1],
            None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
            _FOLDS,
            self.seed,
            None if times is None else times[rows],
        )

    def _own_split(self, rows: IntArray) -> Split:
        """By their groups if that leaves enough to learn from, else in consecutive blocks."""
        if _trials(split := self._split(rows, self.groups, None)):
            return split
        blocks = np.arange(len(rows)) * _FOLDS // len(rows)
        return Split(blocks, blocks, "blocks", "")

    def _judged(
        self, cell: tuple[int, int], own: "_Evidence | None", constant: float, confidence: float
    ) -> tuple[float, float]:
        """The margin, and the mean absolute error on held-out rows of the class."""
        label, output = cell
        if own is None and np.isnan(constant):
            return 0, np.nan
        margins, error = [0.0], 0.0
        if own is not None:
            tested = ~np.isnan(own.tested.scores)
            mine = tested & np.isin(own.rows, self.members[cell])
            # A class that borrows the pooled curve may fare worse on it than the others.
            for rows in filter(np.any, (tested, mine)):
                margins.append(margin(own.tested.scores[rows], own.units[rows], confidence))
            error = np.abs(own.tested.residuals[mine]).mean() if mine.any() else np.nan
        if self.recognised is not None and label < self.n_classes:
            rows = np.flatnonzero((self.recognised == label) & ~np.isnan(self.Y[:, output]))
            if (self.labels[rows] != label).any():
                rows = np.random.default_rng(self.seed).permutation(rows)[:_MOST_ROWS]
                y = self.Y[rows, output]
                scores = y - constant if own is None else own.scores_of(rows, self.X[rows], y)
                if (known := ~np.isnan(scores)).any():
                    units = rows if self.groups is None else self.groups[rows]
                    margins.append(margin(scores[known], units[known], confidence))
        return max(margins), error


class _Evidence(NamedTuple):
    tested: Tested
    rows: IntArray  # that the curve learned from, rising
    units: IntArray

    def scores_of(self, rows: IntArray, X: FloatArray, y: FloatArray) -> FloatArray:
        """Of any rows, each by a curve that has not learned from it."""
        estimates, errors = self.tested.curve.with_errors(X)
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        learned = self.rows[places] == rows
        with np.errstate(over="ignore"):  # `margin` bounds them
            scores = (y - estimates) / errors
        return np.asarray(np.where(learned, self.tested.scores[places], scores))


def _part_of(split: Split, rows: IntArray) -> Split:
    return replace(split, folds=split.folds[rows], units=split.units[rows])


def _trials(split: Split) -> list[tuple[BoolArray, BoolArray]]:
    """Those with enough to learn from; none if they test too few of the rows."""
    count = len(split.folds)
    trials = [
        (training, test)
        for _, training, test in split.trials()
        if training.sum() >= max(2, min(count / 4, 10))
    ]
    return trials if sum(test.sum() for _, test in trials) >= count / 4 else []
