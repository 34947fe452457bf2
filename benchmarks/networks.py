"""The layered networks beside scikit-learn's `MLPClassifier`."""

import time
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.sets import Sets, Table, half_split, simulated
from benchmarks.timing import measure
from benchmarks.work import Work
from patrec.demos import vehicle_table
from patrec.neural import BPClassifier, RBFNetwork, SingleLayer

_CALLS = 1000
_SEEDS = range(3)
_UNENDING = {"tol": 0.0, "n_iter_no_change": 10**9, "random_state": 0}


def _standardised(X: Any, dtype: str) -> np.ndarray:
    return StandardScaler().fit_transform(np.asarray(X, float)).astype(dtype)


def _training(model: Any, X: np.ndarray, y: np.ndarray, test: np.ndarray, truth: Any) -> Work:
    return lambda: f"{model.fit(X, y).score(test, truth):.1%} after {model.n_iter_:,} epochs"


def letter(library: str, dtype: str, sets: Sets) -> Work:
    X, y = sets.whole("letter")
    kind, X = BPClassifier if library == "patrec" else MLPClassifier, _standardised(X, dtype)
    model = kind((64,), batch_size=200, max_iter=50, **_UNENDING)
    return _training(model, X[:16_000], y[:16_000], X[16_000:], y[16_000:])


def vehicles(library: str, dtype: str, _: Sets) -> Work:
    table = vehicle_table()
    X, y = _standardised(table.iloc[:, :3], dtype), table["label"].factorize()[0]
    settings = {"learning_rate_init": 0.2, "momentum": 0.9, "max_iter": 100_000, **_UNENDING}
    if library == "patrec":
        model = BPClassifier((8,), "logistic", solver="classic", **settings)
    else:
        plain = {"nesterovs_momentum": False, "shuffle": False}
        model = MLPClassifier((8,), "logistic", solver="sgd", **plain, **settings)
    return _training(model, X[::2], y[::2], X, y)


def wide(library: str, dtype: str, _: Sets) -> Work:
    X, y = simulated(11_000, 784, 10)
    kind, X = BPClassifier if library == "patrec" else MLPClassifier, _standardised(X, dtype)
    model = kind((512,), batch_size=200, max_iter=10, **_UNENDING)
    return _training(model, X[:10_000], y[:10_000], X[10_000:], y[10_000:])


def one_sample(library: str, dtype: str, sets: Sets) -> Work:
    X, test, y, truth = sets.published("letter")
    model = BPClassifier((64,), max_iter=10)
    if library != "patrec":
        model = make_pipeline(StandardScaler(), MLPClassifier((64,), max_iter=10, random_state=0))
    model.fit(X.astype(dtype), y)
    rows = list(test[:_CALLS, None].astype(dtype))
    return lambda: f"{np.mean([model.predict(row)[0] for row in rows] == truth[:_CALLS]):.1%}"


def speed_table(sets: Sets) -> Table:
    yield ["work", "fastest peer", "s", "patrec, s", "ratio", "peer's accuracy", "patrec's"]
    for title, prepare in {
        "letter, 16-64-26, batches of 200": letter,
        "vehicles, 3-8-3, full batch with momentum": vehicles,
        "simulated 10,000 × 784, 784-512-10, batches of 200": wide,
        f"{_CALLS:,} single samples, 16-64-26, scaler included": one_sample,
    }.items():
        peers = {
            dtype: measure(prepare, "sklearn", dtype, sets) for dtype in ("float32", "float64")
        }
        dtype = min(peers, key=lambda each: peers[each].seconds)
        theirs, ours = peers[dtype], measure(prepare, "patrec", "float64", sets)
        times = [f"{each.seconds:.3g}" for each in (theirs, ours)]
        ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
        yield [title, f"sklearn, {dtype}", *times, ratio, theirs.answer, ours.answer]


def accuracy_table(sets: Sets) -> Table:
    """With defaults: the mean error in % over three seeds, and the seconds of a fit."""
    yield [
        "set",
        "`MLPClassifier`, standardised",
        "`BPClassifier`",
        "`RBFNetwork`",
        "`SingleLayer`",
    ]
    for name in "letter", "satimage", "pendigits":
        yield [name, *_errors([sets.published(name)] * len(_SEEDS))]
    for name in "vehicle", "pima", "ionosphere", "digits", "wine", "breast cancer":
        yield [f"{name}, halves", *_errors([half_split(*sets.whole(name), s) for s in _SEEDS])]


def _errors(splits: list) -> list[str]:
    figures = []
    for seed, (X, test, y, truth) in zip(_SEEDS, splits, strict=True):
        peer = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
        ours = [kind(random_state=seed) for kind in (BPClassifier, RBFNetwork, SingleLayer)]
        for model in peer, *ours:
            start = time.perf_counter()
            model.fit(X, y)
            figures.append((time.perf_counter() - start, 100 * (1 - model.score(test, truth))))
    means = np.reshape(figures, (len(splits), -1, 2)).mean(axis=0)
    return [f"{error:.1f} ({seconds:.2g} s)" for seconds, error in means]
