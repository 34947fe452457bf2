"""Selecting features: speed beside scikit-learn, branch and bound, and 4 of 16 gas sensors."""

from math import comb

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import patrec
from benchmarks.sets import Sets, Table
from benchmarks.timing import measure
from benchmarks.work import Work
from patrec.classify import SVM, GaussianBayes
from patrec.features import FeatureSelector
from patrec.features.selection.criteria import MONOTONE
from patrec.recognizer import select_features

_CLASSIFIERS = {
    "5 neighbours": KNeighborsClassifier,
    "linear Gaussian": LinearDiscriminantAnalysis,
    "quadratic Gaussian": QuadraticDiscriminantAnalysis,
}
_FORWARD = {"vehicle": 8, "satimage": 10, "letter": 8}
_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
_FEATURES_OF_SENSOR, _RANDOM_CHOICES = 8, 20


def _table(sets: Sets, name: str) -> tuple[np.ndarray, np.ndarray]:
    data = patrec.read(sets.paths(name)[0])
    return data.X.to_numpy(), np.unique(data.y, return_inverse=True)[1]


def _forward(sets: Sets, name: str, classifier: str, peer_jobs: int | None) -> Work:
    X, y = _table(sets, name)
    X, model, size = StandardScaler().fit_transform(X), _CLASSIFIERS[classifier](), _FORWARD[name]
    selector = FeatureSelector(size, search="forward", estimator=model, cv=_FOLDS)
    if peer_jobs:
        options = {"n_features_to_select": size, "cv": _FOLDS, "n_jobs": peer_jobs}
        selector = SequentialFeatureSelector(model, **options)
    return lambda: selector.fit(X, y).get_support()


def forward_table(sets: Sets) -> Table:
    """By 5-fold accuracy. The peer's time is the better of one process and all cores."""
    yield ["", "patrec, s", "scikit-learn, s", "×", "same features", "accuracy, %", "peer's"]
    for name, size in _FORWARD.items():
        X, y = _table(sets, name)
        X = StandardScaler().fit_transform(X)
        for classifier, kind in _CLASSIFIERS.items():
            ours = measure(_forward, sets, name, classifier, None)
            runs = (measure(_forward, sets, name, classifier, jobs, once=True) for jobs in (1, -1))
            peer = min(runs, key=lambda run: run.seconds)
            scores = [
                cross_val_score(kind(), X[:, run.answer], y, cv=_FOLDS) for run in (ours, peer)
            ]
            yield [
                f"{name}, {size} of {X.shape[1]}, {classifier}",
                *(f"{run.seconds:.3g}" for run in (ours, peer)),
                f"**{peer.seconds / ours.seconds:.0f}**",
                f"{np.sum(ours.answer & peer.answer)}",
                *(f"{100 * each.mean():.1f}" for each in scores),
            ]


def _bounding(sets: Sets, criterion: str) -> Work:
    X, y = _table(sets, "satimage")
    FeatureSelector(1, search="branch_and_bound").fit(X, y)  # compiles
    return lambda: FeatureSelector(10, search="branch_and_bound", criterion=criterion).fit(X, y)


def bounding_table(sets: Sets) -> Table:
    """10 of satimage's 36 features, and how near the stepwise searches come to that optimum."""
    yield [
        "criterion",
        "seconds",
        "evaluations",
        "of all subsets",
        "optimum",
        "floating",
        "forward",
    ]
    for criterion in MONOTONE:
        run = measure(_bounding, sets, criterion, once=True)
        others = [
            FeatureSelector(10, search=search, criterion=criterion).fit(*_table(sets, "satimage"))
            for search in ("floating", "forward")
        ]
        count = run.answer.n_evaluations_
        scores = [f"{each.score_:.4g}" for each in (run.answer, *others)]
        yield [
            criterion,
            f"{run.seconds:.2g}",
            f"{count:,}",
            f"{count / comb(36, 10):.2%}",
            *scores,
        ]


def sensors_table(sets: Sets) -> Table:
    """Each batch is tested on sensors that were chosen, and a classifier trained, without it."""
    data = patrec.read(*sets.paths("gas"))
    X, y, batches = data.X.to_numpy(), data.y.to_numpy(), data.groups.to_numpy()
    held_out = [batches == batch for batch in dict.fromkeys(batches)]

    def accuracies(choices: list[np.ndarray]) -> list[float]:
        """The mean over the batches, each with its own choice of sensors."""
        scores = []
        for tests, sensors in zip(held_out, choices, strict=True):
            kept = X[:, np.isin(np.arange(X.shape[1]) // _FEATURES_OF_SENSOR + 1, sensors)]
            kept = StandardScaler().fit(kept[~tests]).transform(kept)
            models = GaussianBayes("shared"), SVM(C=10)
            fitted = [model.fit(kept[~tests], y[~tests]) for model in models]
            scores.append([100 * model.score(kept[tests], y[tests]) for model in fitted])
        return np.mean(scores, axis=0).tolist()

    def chosen(rows: np.ndarray) -> patrec.recognizer.Selection:
        return select_features(X[rows], y[rows], batches[rows], keep=4, sensors=_FEATURES_OF_SENSOR)

    def row(name: str, scores: list[float]) -> list[str]:
        return [name, *(f"{score:.1f}" for score in scores)]

    yield ["mean accuracy on a new batch, %", "linear Gaussian", "SVM"]
    answer = chosen(np.ones(len(X), bool)).choice
    name = (
        f"4 by `select` (from all batches: {', '.join(answer.sensors)}; it says {answer.accuracy})"
    )
    yield row(
        name, accuracies([np.array(chosen(~tests).choice.sensors, int) for tests in held_out])
    )
    yield row("all 16", accuracies([np.arange(1, 17)] * len(held_out)))
    random = np.random.default_rng(0)
    draws = [
        accuracies([random.permutation(16)[:4] + 1] * len(held_out)) for _ in range(_RANDOM_CHOICES)
    ]
    for name, reduce in ("mean", np.mean), ("worst", np.min), ("best", np.max):
        yield row(f"4 at random, {name} of {_RANDOM_CHOICES}", reduce(draws, axis=0))
