"""What a report adds in time and size, and how many planted wrong labels it finds."""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_predict

import patrec
from benchmarks.sets import Sets, Table
from patrec.report import Page, evaluation_report, training_report
from patrec.report.evidence.answers import held_out_answers
from patrec.report.evidence.samples import dataset_of
from patrec.report.evidence.suspects import Doubts

_SIMULATED = (300_000, 8, 5), (400, 3000, 4), (3000, 20, 300)  # rows, columns, classes
_PLANTED = 0.02


def cost_table(sets: Sets) -> Table:
    """The limits are 5 s and 3 MB. Each page is made once, after a first that loads the fonts."""
    yield ["data", "training report, s", "MB", "evaluation report, s", "MB"]
    for number, (name, method, X, y) in enumerate(_cases(sets)):
        with warnings.catch_warnings(action="ignore"):
            model = patrec.Recognizer(method).fit(X, y)
            scores = model.evaluate(X, y)
        if number == 0:
            training_report(model, X, y)
        training = _cost(training_report, model, X, y)
        yield [name, *training, *_cost(evaluation_report, model, X, y, scores=scores)]


def _cases(sets: Sets) -> Iterator[tuple[str, str, Any, Any]]:
    for name in "credit-g", "letter":
        yield name, "auto", *sets.whole(name)
    yield "SmellNet", "auto", patrec.read(sets.folder / "smellnet/offline_training"), None
    random = np.random.default_rng(0)
    for rows, columns, classes in _SIMULATED:
        y = random.permutation(np.arange(rows) % classes)
        X = random.normal(0, 2, (classes, columns))[y] + random.normal(size=(rows, columns))
        yield f"simulated, {rows:,} × {columns:,}, {classes} classes", "gaussian", X, y


def _cost(report: Callable[..., Page], *given: Any, **options: Any) -> list[str]:
    start = time.perf_counter()
    size = len(report(*given, **options).html().encode())
    return [f"{time.perf_counter() - start:.1f}", f"{size / 1e6:.2f}"]


def mislabel_table(sets: Sets) -> Table:
    """2% of the labels are changed at random. Some that were left alone may be wrong as well.

    The peer lists as many rows: those whose label gets the fewest votes of cross-validated trees.
    """
    yield ["data", "planted", "listed", "planted among them", "the same for ExtraTrees"]
    for name in "wine", "breast cancer", "digits", "vehicle", "credit-g", "pendigits", "letter":
        X, y = sets.whole(name)
        random, count = np.random.default_rng(0), y.max() + 1
        planted = random.choice(len(y), round(_PLANTED * len(y)), replace=False)
        y = y.copy()
        y[planted] = (y[planted] + random.integers(1, count, len(planted))) % count
        with warnings.catch_warnings(action="ignore"):
            model = patrec.Recognizer().fit(X, y)
        data = dataset_of(X, y, model)
        answers, scores = held_out_answers(model, data), model.validation_.scores
        listed = Doubts.of(model, data, answers, scores.accuracy).table.index
        trees = ExtraTreesClassifier(100, random_state=0, n_jobs=-1)
        votes = cross_val_predict(trees, pd.get_dummies(X), y, method="predict_proba")
        peers = np.argsort(votes[np.arange(len(y)), y], kind="stable")[: len(listed)]
        found = (np.isin(each, planted).sum() for each in (listed, peers))
        yield [name, *map(str, (len(planted), len(listed), *found))]
