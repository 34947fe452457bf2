"""The whole of one selection, from some of the rows: what is repeated inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.evaluate.splits import Split, choose_split
from patrec.features.selection.folds import Fold
from patrec.features.selection.interactions import joint_leads
from patrec.features.selection.judge import Subset, plans_for
from patrec.features.selection.searches import float_on, joined, larger
from patrec.features.selection.tally import Prices, Tally
from patrec.features.selection.validated import (
    Scoring,
    Trials,
    brier_scores,
    by_brier,
    by_loss,
    by_weighted_brier,
    least_risk,
)
from patrec.kernels.pool import blocks, checkpoint
from patrec.kernels.subset_plan import Plan
from patrec.recognizer.selecting.panel import Panel, classifiers_for
from patrec.recognizer.selecting.shortlist import shortlist
from patrec.recognizer.selecting.views import View
from patrec.stats.sampling import sample_rows

FOLDS = 5
ONE_BY_ONE = 20  # sensors; more are added in strides
_ROWS_BY_SENSORS = 60_000  # that a step of the search may try
ROWS_TO_SEARCH, ROWS_TO_TRAIN = 1200, 8000
_ROWS_TO_SCREEN, _CELLS_TO_SCREEN = 4000, 4_000_000
_TESTS_TO_PICK = 300  # in each inner fold, to pick the classifier by
_MOST_WIDTH, _AXES = 256, 64  # more features than that are classified by their principal axes
_PATIENCE, _LEAST_GAIN = 4, 0.003  # sizes; and Brier score


@dataclass(frozen=True)
class Chooser:
    views: Sequence[View]
    labels: IntArray
    groups: IntArray | None
    times: FloatArray | None
    split: Split
    prices: Prices
    seed: int
    n_jobs: int | None
    loss: FloatArray | None = None  # [true, decision]

    def choose(
        self, rows: IntArray, sizes: Sequence[int], may_stop: bool = False
    ) -> tuple[list[Subset], int]:
        """The best sensors of each size, and the evaluations. It may stop once more do not help."""
        some = self._sample(rows, ROWS_TO_SEARCH)
        count = max(_ROWS_BY_SENSORS // max(len(some), 300), sizes[-1] * 3 // 2)
        sensors, leads = self._candidates(rows, count, sizes[-1])
        views = [_standardised(view.of(sensors, some)) for view in self.views]
        labels = self.labels[some]
        makers, trials = classifiers_for(labels, thorough=False), self._trials(some)
        scoring = by_brier if self.loss is None else by_weighted_brier(self.loss)
        panel = Panel(views, labels, self._n_classes, trials, makers, scoring, self.n_jobs)
        tally = Tally(panel, replace(self.prices, costs=self.prices.costs[sensors]))
        found: list[Subset] = []
        for at, size in enumerate(sizes):
            if self.prices.budget < np.inf:  # what can be afforded first depends on what is to come
                tally.aim_at(size)
                _walk(tally, [0, *sizes[: at + 1]], leads)
                found.append(tally.best[size])
            else:
                _walk(tally, [0, *sizes][at : at + 2], leads)
                found = [tally.best[each] for each in sizes[: at + 1]]
            scores = [tally.scores[subset] for subset in found]
            if may_stop and max(scores) < max(scores[:-_PATIENCE], default=-np.inf) + _LEAST_GAIN:
                break
        return [tuple(sensors[at] for at in subset) for subset in found], tally.evaluations

    def decisions(self, rows: IntArray, tests: IntArray, subsets: Sequence[Subset]) -> IntArray:
        """Subsets × tests: the answers of the classifier that does best within `rows`."""
        rows = self._sample(rows, ROWS_TO_TRAIN)
        sensors = sorted(set().union(*subsets))
        places = {sensor: at for at, sensor in enumerate(sensors)}
        subsets = [tuple(places[sensor] for sensor in subset) for subset in subsets]
        labels, count = self.labels[rows], self._n_classes
        views, news = [], []
        for whole in self.views:
            view = whole.of(sensors, np.r_[rows, tests])
            X, new = view.scaled(np.arange(len(rows)), len(rows) + np.arange(len(tests)))
            if len(subsets) == 1 and X.shape[1] > _MOST_WIDTH:
                axes = _principal_axes(X, self.seed)
                X, new = X @ axes, new @ axes
                view = View(X, [[*range(X.shape[1])], *[[]] * (len(sensors) - 1)])
            views.append(View(X, view.groups))
            news.append(new)
        makers = classifiers_for(labels, thorough=True)
        trials = [(a, b[:: 1 + len(b) // _TESTS_TO_PICK]) for a, b in self._trials(rows)]
        scoring = _by_hits_and_brier if self.loss is None else _by_loss_and_brier(self.loss)
        panel = Panel(views, labels, count, trials, makers, scoring, self.n_jobs)
        winners = panel.all_scores(subsets).reshape(-1, len(subsets)).argmax(axis=0)
        decisions = np.zeros((len(subsets), len(tests)), np.int64)
        for winner in np.unique(winners).tolist():
            (at, kind), won = divmod(winner, len(makers)), np.flatnonzero(winners == winner)
            fold = makers[kind](views[at].X, labels, count, news[at])
            plans = plans_for([subsets[each] for each in won], views[at].groups, 1)
            for block in blocks(len(tests), 256):
                checkpoint()
                decisions[won, block] = np.concatenate(
                    [self._decided(fold, plan, block) for plan in plans]
                )
        return decisions

    def _decided(self, fold: Fold, plan: Plan, rows: slice) -> Array:
        if self.loss is None:
            return fold.decisions(plan, rows)
        return least_risk(fold.posteriors(plan, rows).transpose(0, 2, 1), self.loss)

    @property
    def _n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def _sample(self, rows: IntArray, most: int) -> IntArray:
        return rows[sample_rows(self.labels[rows], most, self.seed)]

    def _candidates(self, rows: IntArray, count: int, size: int) -> tuple[list[int], list[Subset]]:
        """About `count` sensors, and which of those may matter only together."""
        first, every = self.views[0], range(len(self.prices.costs))
        most = int(np.clip(_CELLS_TO_SCREEN // first.X.shape[1], 400, _ROWS_TO_SCREEN))
        rows = self._sample(rows, most)
        view, labels = _standardised(first.of(every, rows)), self.labels[rows]
        leads, sensors = joint_leads(view.X, labels, view.groups, self.n_jobs), list(every)
        if len(sensors) > count:
            cheapest = np.argsort(self.prices.costs, kind="stable")[:size].tolist()
            needed = set(cheapest if self.prices.budget < np.inf else ()).union(*leads)
            sensors = sorted(needed.union(shortlist(view, labels, count)))
        return sensors, [tuple(map(sensors.index, lead)) for lead in leads]

    def _trials(self, rows: IntArray) -> Trials:
        """Inner folds: the outer ones, as far as these rows have two that can be tested."""
        split = replace(self.split, folds=self.split.folds[rows])
        if len(np.unique(split.folds)) < 3:
            labels = np.unique(self.labels[rows], return_inverse=True)[1]
            groups = self.groups
            groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
            times = None if self.times is None else self.times[rows]
            split = choose_split(self.views[0].X[rows], labels, groups, FOLDS, self.seed, times)
        trials = [(np.flatnonzero(a), np.flatnonzero(b)) for _, a, b in split.trials() if a.any()]
        return trials or [(np.arange(len(rows)), np.arange(len(rows)))]


def _walk(tally: Tally, sizes: Sequence[int], leads: Sequence[Subset]) -> None:
    """From the best subset of the first size through the others. A stride adds several at once."""
    for start, size in pairwise(sizes):
        if size == start + 1 and size <= ONE_BY_ONE:
            float_on(tally, start, size, leads)
            continue
        subset = tally.best[start]
        for option in tally.ranked(larger(subset, tally)):
            if len(subset) < size and tally.prices.allow(joined(subset, option), tally.size):
                subset = joined(subset, option)
        tally.ranked([subset])


def _standardised(view: View) -> View:
    return View(view.scaled(np.arange(len(view.X)))[0], view.groups)


def _by_hits_and_brier(fold: Fold, plan: Plan, rows: slice, truth: IntArray) -> Array:
    posteriors = fold.posteriors(plan, rows)
    return np.asarray((posteriors.argmax(axis=1) == truth) + brier_scores(posteriors, truth) / 4)


def _by_loss_and_brier(loss: FloatArray) -> Scoring:
    rough, smooth = by_loss(loss / (np.ptp(loss, axis=1).mean() or 1)), by_weighted_brier(loss)
    return lambda *given: rough(*given) + smooth(*given) / 4


def _principal_axes(X: FloatArray, seed: int) -> FloatArray:
    from sklearn.utils.extmath import randomized_svd

    some = X[:: 1 + X.size // _CELLS_TO_SCREEN]
    return np.asarray(randomized_svd(some, min(_AXES, len(some)), n_iter=2, random_state=seed)[2].T)
