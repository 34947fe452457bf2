"""Strings of symbols: each method, and the default search."""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import patrec
from benchmarks.sets import Sets, Table
from patrec.recognizer import METHODS
from patrec.symbolic import StringKNN, SyntacticClassifier

_CONTESTANTS = {
    "nearest by edit distance, `StringKNN(1)`": partial(StringKNN, 1),
    "`SyntacticClassifier()`": SyntacticClassifier,
    **{
        f"`--method {name}`": partial(patrec.Recognizer, name)
        for name, method in METHODS.items()
        if "strings" in method.inputs
    },
    "default `Recognizer`": patrec.Recognizer,
}


def strings_table(sets: Sets) -> Table:
    """Chromosomes: each half trains for the other. Promoters: five folds. Times are for one fit."""
    chromosomes, promoters = (
        pd.read_csv(sets.folder / name / f"{name}.csv") for name in ("chromosomes", "promoters")
    )
    is_first = (chromosomes["half"] == "a").to_numpy()
    halves = [(is_first, ~is_first), (~is_first, is_first)]
    folds = [*StratifiedKFold(5, shuffle=True, random_state=0).split(promoters, promoters["label"])]
    yield ["method", "chromosomes, errors", "fit", "predict", "promoters, errors", "fit", "predict"]
    for name, make in _CONTESTANTS.items():
        yield [name, *_measured(make, chromosomes, halves), *_measured(make, promoters, folds)]


def _measured(make, table: pd.DataFrame, splits: list) -> list[str]:
    X, y, wrong, times = table["string"].to_numpy(), table["label"].to_numpy(), 0, []
    for training, test in splits:
        start = time.perf_counter()
        model = make().fit(X[training], y[training])
        fitted = time.perf_counter()
        wrong += np.sum(model.predict(X[test]) != y[test])
        times.append((fitted - start, time.perf_counter() - fitted))
    return [f"{wrong / len(y):.1%}", *(f"{each:.2f} s" for each in np.min(times, axis=0))]
