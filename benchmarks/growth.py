"""How the time of `Recognizer.fit` grows with the rows, for every method. The data is simulated."""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from joblib import cpu_count

import patrec
from benchmarks.sets import Sets, Table
from patrec.recognizer import METHODS

_TESTED = 1000
_CASES = [  # method, the lesser number of rows, features, classes
    ("auto", 10_000, 20, 4),
    ("auto", 1000, 20, 40),
    ("auto", 1000, 200, 4),
    ("auto", 500, 200, 4),  # up to 8,000 rows every setting is tried, so this grows most
    *((method, 1000, 20, 4) for method in ("auto", *METHODS)),
]


def growth_table(_: Sets) -> Table:
    yield [
        *("method", "simulated rows × features", "classes", "CPU s", "accuracy"),
        *("ten times the rows, CPU s", "accuracy", "growth"),
    ]
    with ProcessPoolExecutor(cpu_count(), get_context("spawn")) as pool:
        yield from pool.map(_row, *zip(*_CASES, strict=True))


def _row(method: str, rows: int, features: int, classes: int) -> list[str]:
    warnings.simplefilter("ignore")
    trained(method, 25 * classes, features, classes)  # loads the compiled kernels
    few, many = (trained(method, each, features, classes) for each in (rows, 10 * rows))
    figures = [text for each in (few, many) for text in (f"{each[0]:.2f}", f"{each[1]:.1%}")]
    return [method, f"{rows:,} × {features}", str(classes), *figures, f"{many[0] / few[0]:.1f}×"]


def samples(inputs: str, rows: int, features: int, classes: int) -> tuple[Any, np.ndarray]:
    """Overlapping classes of three clouds each. The clouds do not depend on the number of rows."""
    random = np.random.default_rng(0)
    centres, mixing = random.normal(size=(3 * classes, 10)), random.normal(size=(10, features))
    clouds = random.integers(len(centres), size=rows)
    hidden = centres[clouds] + random.normal(size=(rows, 10))
    X = hidden @ mixing + random.normal(size=(rows, features))
    if inputs == "patterns":
        X = np.sign(X)
    elif inputs == "strings":
        letters = np.array(list("abcd"))[np.digitize(X, [-3, 0, 3])]
        X = ["".join(each) for each in letters]
    return X, clouds % classes


def trained(method: str, rows: int, features: int, classes: int) -> tuple[float, float]:
    """The CPU time of training on one thread, and the accuracy on further samples."""
    inputs = METHODS[method].inputs[0] if method in METHODS else "table"
    X, y = samples(inputs, rows + _TESTED, features, classes)
    start = time.process_time()
    model = patrec.Recognizer(method, n_jobs=1).fit(X[:rows], y[:rows])
    return time.process_time() - start, model.score(X[rows:], y[rows:])
