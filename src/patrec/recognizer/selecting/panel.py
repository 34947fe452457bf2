"""The quick classifiers by which sensors are judged. A subset is as good as the best of them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.features.selection.folds import GaussianFold, shuffled_neighbours
from patrec.features.selection.judge import Subset, plans_for
from patrec.features.selection.shortcuts import FoldMaker
from patrec.features.selection.validated import Scoring, Trials, Validated
from patrec.recognizer.selecting.views import View

_ROWS_FOR_QUADRATIC = 20  # in a typical class


def classifiers_for(labels: IntArray, thorough: bool) -> list[FoldMaker]:
    """Linear and quadratic Gaussian, and nearest neighbours."""
    sizes = np.bincount(labels)
    typical = np.median(sizes[sizes > 0])
    k = int(np.clip(typical**0.5, 1, 11))
    makers: list[FoldMaker] = [
        partial(shuffled_neighbours, k=each) for each in sorted({k, 3 if thorough else k})
    ]
    shrinkages = (0.01, 0.3) if thorough else (0.01 if len(labels) >= 200 else 0.1,)
    makers += [
        partial(GaussianFold, covariance="shared", pooling=1, shrinkage=s) for s in shrinkages
    ]
    if typical >= _ROWS_FOR_QUADRATIC:
        makers.append(partial(GaussianFold, covariance="full", pooling=0.1, shrinkage=0.01))
    return makers


class Panel:
    """Each of the classifiers on each of the views, which are standardised."""

    def __init__(
        self,
        views: Sequence[View],
        labels: IntArray,
        n_classes: int,
        trials: Trials,
        makers: Sequence[FoldMaker],
        scoring: Scoring,
        n_jobs: int | None,
    ) -> None:
        def judge(view: View, make: FoldMaker) -> Validated:
            folds = [
                (make(view.X[training], labels[training], n_classes, view.X[tests]), labels[tests])
                for training, tests in trials
            ]
            return Validated(folds, view.groups, scoring, n_jobs)

        self.judges = [[judge(view, make) for make in makers] for view in views]

    def all_scores(self, subsets: Sequence[Subset]) -> FloatArray:
        """Views × classifiers × subsets."""
        plans = [plans_for(subsets, judges[0].groups, 1) for judges in self.judges]
        pairs = zip(self.judges, plans, strict=True)
        return np.array([[judge.planned(own) for judge in judges] for judges, own in pairs])

    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        return np.asarray(self.all_scores(subsets).max(axis=(0, 1)))

    def work(self, size: int) -> float:
        return sum(judge.work(size) for judges in self.judges for judge in judges)
