"""How well patrec measures concentrations on gas-drift, beside its peers."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    train_test_split,
)

import patrec
from benchmarks.sets import Sets, Table
from patrec.features import Quantifier

BATCHES = np.array([1, 2, 3, 4, 5, 6, 8, 9])
GIVEN = ("true gas", "no gas", "recognised gas")


def amounts_table(sets: Sets) -> Table:
    """Errors are mean absolute, and root mean square in brackets. Widths are medians."""
    peers = ["PLS", "random forest", "patrec"]
    yield ["error, ppm", "given", *peers, "covered, %", "width", "fit of each, s"]
    data = patrec.read(*sets.paths("gas"))
    X, y, gas = data.X.to_numpy(), data.amounts.to_numpy(), data.y.astype(int).to_numpy()
    later = {given: [] for given in GIVEN}
    for name, train, test, groups in _trials(gas, BATCHES[pd.factorize(data.groups)[0]]):
        results = _compared(X[train], y[train], gas[train], groups, X[test], gas[test])
        for given, (answers, seconds) in zip(GIVEN, results, strict=True):
            figures = _figures(answers, y[test])
            if groups is not None:
                later[given].append(figures)
            yield [name, given, *_cells(figures), "; ".join(f"{each:.1f}" for each in seconds)]
    for given, figures in later.items():
        yield ["**mean of the batches**", given, *_cells(np.mean(figures, axis=0)), ""]


def _trials(gas: np.ndarray, batch: np.ndarray) -> Iterator[tuple[str, Any, Any, Any]]:
    rows = np.arange(len(gas))
    yield (
        "random halves",
        *train_test_split(rows, train_size=0.5, stratify=gas, random_state=0),
        None,
    )
    for number in BATCHES[1:]:
        yield f"batch {number}", batch < number, batch == number, batch[batch < number]


def _compared(
    X: np.ndarray, y: np.ndarray, gas: np.ndarray, groups: Any, test: np.ndarray, truth: np.ndarray
) -> Iterator[tuple[list[np.ndarray], list[float]]]:
    """For each of `GIVEN`: the three methods' answers and patrec's interval, and the times."""
    trees = ExtraTreesClassifier(random_state=0, n_jobs=-1)
    held_out = cross_val_predict(trees, X, gas, cv=_folds(X, groups))
    recognised = trees.fit(X, gas).predict(test)
    by_gas = [_timed(_each_class, fit, X, y, gas, groups) for fit in (_pls, _forest)]
    pooled = [_timed(_each_class, fit, X, y, 0 * gas, groups) for fit in (_pls, _forest)]
    for peers, classes, settings in (
        (by_gas, truth, {"classes": gas}),
        (pooled, 0 * truth, {}),
        (by_gas, recognised, {"classes": gas, "recognised": held_out}),
    ):
        model, seconds = _timed(Quantifier().fit, X, y, groups=groups, **settings)
        answers = [_answers(models, test, classes) for models, _ in peers]
        answers += [model.predict(test, classes), *model.predict_interval(test, classes)]
        yield answers, [*(each for _, each in peers), seconds]


def _folds(X: np.ndarray, groups: Any) -> list:
    count = 1 if groups is None else len(np.unique(groups))
    if count == 1:
        return list(KFold(5, shuffle=True, random_state=0).split(X))
    return list(GroupKFold(min(5, count)).split(X, groups=groups))


def _pls(X: np.ndarray, y: np.ndarray, groups: Any) -> Any:
    folds = _folds(X, groups)
    if min(len(train) for train, _ in folds) <= 20:  # too few for the largest model
        folds = _folds(X, None)
    grid = {"n_components": [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20]}
    search = GridSearchCV(PLSRegression(), grid, scoring="neg_mean_absolute_error", cv=folds)
    return search.fit(X, y)


def _forest(X: np.ndarray, y: np.ndarray, groups: Any) -> Any:
    """A third of the features at each split, as is usual for regression."""
    return RandomForestRegressor(200, max_features=1 / 3, random_state=0, n_jobs=-1).fit(X, y)


def _each_class(fit: Callable, X: np.ndarray, y: np.ndarray, gas: np.ndarray, groups: Any) -> dict:
    members = {label: gas == label for label in np.unique(gas)}
    return {
        label: fit(X[rows], y[rows], None if groups is None else groups[rows])
        for label, rows in members.items()
    }


def _answers(models: dict, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    answers = np.empty(len(X))
    for label in np.unique(classes):
        answers[classes == label] = models[label].predict(X[classes == label])
    return answers.clip(0)


def _timed(call: Callable, *arguments: Any, **settings: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*arguments, **settings), time.perf_counter() - start


def _figures(answers: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    errors, (low, high) = np.abs(np.array(answers[:3]) - y), answers[3:]
    covered = 100 * np.mean((low <= y) & (y <= high))
    return np.r_[errors.mean(1), np.sqrt((errors**2).mean(1)), covered, np.median(high - low)]


def _cells(figures: np.ndarray) -> list[str]:
    errors = [f"{mean:.1f} ({root:.0f})" for mean, root in figures[:6].reshape(2, 3).T]
    return [*errors, f"{figures[6]:.1f}", f"{figures[7]:.0f}"]
