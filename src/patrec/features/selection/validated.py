"""Judges that score a subset by how a classifier does on held-out rows."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone

from patrec.arrays import Array, FloatArray, IntArray
from patrec.features.selection.folds import Fold
from patrec.features.selection.judge import Groups, Subset, plans_for, width_of
from patrec.kernels.pool import blocks, checkpoint, parallel_map
from patrec.kernels.subset_plan import Plan
from patrec.stats.validation import require

# From a fold, a plan, some test rows and their true classes to scores, subsets × rows.
Scoring: TypeAlias = Callable[[Fold, Plan, slice, IntArray], Array]
Trials: TypeAlias = Sequence[tuple[IntArray, IntArray]]  # training rows and test rows


def by_loss(loss: FloatArray | None) -> Scoring:
    """Minus the loss of the decision of least risk. With no matrix, each mistake costs 1."""

    def score(fold: Fold, plan: Plan, rows: slice, truth: IntArray) -> Array:
        if loss is None:
            return np.asarray((fold.decisions(plan, rows) == truth) - 1.0)
        posteriors = fold.posteriors(plan, rows).transpose(0, 2, 1)
        return np.asarray(-loss[truth, least_risk(posteriors, loss)])

    return score


def by_brier(fold: Fold, plan: Plan, rows: slice, truth: IntArray) -> Array:
    """Minus Brier's score, which moves smoothly where a count of mistakes jumps."""
    return brier_scores(fold.posteriors(plan, rows), truth)


def brier_scores(posteriors: Array, truth: IntArray) -> Array:
    squares = np.einsum("scr,scr->sr", posteriors, posteriors)
    return np.asarray(2 * posteriors[:, truth, np.arange(len(truth))] - squares - 1)


def by_weighted_brier(loss: FloatArray) -> Scoring:
    """Brier's score, turned to what the loss cares about. If each mistake costs 1, it is Brier's.

    A class counts as much as its mistakes cost, and an error in its posterior as far as it moves
    the risks of the decisions apart. Confusing two classes that are priced alike costs nothing.
    """
    regrets = loss - loss.min(axis=1, keepdims=True)
    weights = regrets.mean(axis=1)
    weights = (weights / (weights.mean() or 1)).clip(1e-6)
    regrets = regrets / (regrets.max(axis=1, keepdims=True).clip(1e-300))
    regrets -= regrets.mean(axis=1, keepdims=True)

    def score(fold: Fold, plan: Plan, rows: slice, truth: IntArray) -> Array:
        shares = fold.posteriors(plan, rows).transpose(0, 2, 1) * weights
        errors = shares @ regrets / shares.sum(axis=2, keepdims=True) - regrets[truth]
        return np.asarray(-weights[truth] * np.einsum("src,src->sr", errors, errors))

    return score


class Validated:
    """The mean over the folds, each of which comes with the true classes of its test rows."""

    def __init__(
        self,
        folds: Sequence[tuple[Fold, IntArray]],
        groups: Groups,
        scoring: Scoring,
        n_jobs: int | None,
    ) -> None:
        self.folds, self.groups, self.scoring, self.n_jobs = folds, groups, scoring, n_jobs

    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        return self.planned(plans_for(subsets, self.groups, 1))

    def planned(self, plans: Sequence[Plan]) -> FloatArray:
        def score(task: tuple[Plan, Fold, IntArray]) -> FloatArray:
            plan, fold, truth = task
            by_time = int(2e8 / (len(plan.steps) * fold.work(plan.height)))
            by_memory = 2**21 // (plan.n_subsets * fold.n_classes)
            total = np.zeros(plan.n_subsets)
            for rows in blocks(len(truth), max(1, min(by_time, by_memory))):
                checkpoint()
                total += self.scoring(fold, plan, rows, truth[rows]).sum(1, np.float64)
            return total / len(truth)

        tasks = [(plan, *fold) for fold in self.folds for plan in plans]
        scores = np.concatenate(parallel_map(score, tasks, self.n_jobs))
        return np.asarray(scores.reshape(len(self.folds), -1).mean(axis=0))

    def work(self, size: int) -> float:
        width, step = width_of(size, self.groups), width_of(1, self.groups)
        return 1e4 + step * sum(len(truth) * fold.work(width) for fold, truth in self.folds)


class Refitted:
    """Any classifier, fitted anew for each subset and fold."""

    def __init__(
        self,
        estimator: Any,
        X: FloatArray,
        labels: IntArray,
        classes: Array,
        trials: Trials,
        groups: Groups,
        loss: FloatArray | None,
        n_jobs: int | None,
    ) -> None:
        self.estimator, self.X, self.labels, self.classes = estimator, X, labels, classes
        self.trials, self.groups, self.loss, self.n_jobs = trials, groups, loss, n_jobs

    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        return np.array(parallel_map(self._score, subsets, self.n_jobs))

    def work(self, size: int) -> float:
        return len(self.trials) * (2e6 + 20 * len(self.X) * width_of(size, self.groups))

    def _score(self, subset: Subset) -> float:
        X = self.X[:, sorted(column for group in subset for column in self.groups[group])]
        loss = 1 - np.eye(len(self.classes)) if self.loss is None else self.loss
        means = []
        for training, tests in self.trials:
            checkpoint()
            decisions = self._decide(X[training], self.labels[training], X[tests])
            means.append(loss[self.labels[tests], decisions].mean())
        return -float(np.mean(means))

    def _decide(self, X: FloatArray, labels: IntArray, tests: FloatArray) -> IntArray:
        if (labels == labels[0]).all():  # which many classifiers refuse
            return np.full(len(tests), labels[0])
        # The classes go as they were given, since a `class_weight` may name them.
        model = clone(self.estimator).fit(X, self.classes[labels])
        if self.loss is not None and hasattr(model, "predict_proba"):
            return least_risk(model.predict_proba(tests), self.loss[np.unique(labels)])
        places = pd.Index(self.classes).get_indexer(pd.Index(model.predict(tests)))
        require((places >= 0).all(), "estimator must be a classifier, but it predicts no class.")
        return places


def least_risk(posteriors: Array, loss: FloatArray) -> IntArray:
    """Risks that are equal but for rounding go to the first class, as equal votes do."""
    risks = posteriors @ loss
    least = risks.min(axis=-1, keepdims=True) + 1e-7 * np.ptp(loss)
    return np.asarray((risks <= least).argmax(axis=-1))
