"""Random convolutions beside aeon's MiniRocket: time, and the accuracy of a ridge classifier."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import patrec
from benchmarks.sets import Sets, Table
from benchmarks.timing import measure
from benchmarks.work import Work

_IN_THE_DATA_FOLDER = ["JapaneseVowels", "BasicMotions"]
_BUNDLED_WITH_AEON = ["ArrowHead", "GunPoint", "ItalyPowerDemand", "PickupGestureWiimoteZ"]
_LONG = "simulated, 2,000 steps"
_SEEDS = 10


def convolutions_table(sets: Sets) -> Table:
    """The time is to fit, and to transform the training and the test set, on all cores."""
    yield ["recordings", "aeon, s", "patrec, s", "ratio", "aeon, accuracy", "patrec, accuracy"]
    if not find_spec("aeon"):
        return
    for name in *_IN_THE_DATA_FOLDER, *_BUNDLED_WITH_AEON, _LONG:
        libraries = "aeon", "patrec"
        theirs, ours = (measure(convolutions, each, sets, name).seconds for each in libraries)
        scores = (measure(accuracy, each, sets, name, once=True).answer for each in libraries)
        times = f"{theirs:.3g}", f"{ours:.3g}", f"**{theirs / ours:.1f}×**"
        yield [name, *times, *(f"{score:.2%}" for score in scores)]


def convolutions(library: str, sets: Sets, name: str) -> Work:
    make, train, test, y_train, _ = _contestant(library, sets, name)

    def work() -> None:
        model = make(0)
        model.fit_transform(train, y_train)
        model.transform(test)

    return work


def accuracy(library: str, sets: Sets, name: str) -> Work:
    """Gives the mean over seeds, with the scaler and the classifier of `MiniRocketClassifier`."""
    make, train, test, y_train, y_test = _contestant(library, sets, name)

    def score(seed: int) -> float:
        ridge = RidgeClassifierCV(np.logspace(-3, 3, 10))
        model = make_pipeline(make(seed), StandardScaler(with_mean=False), ridge)
        return model.fit(train, y_train).score(test, y_test)

    return lambda: np.mean([score(seed) for seed in range(_SEEDS)])


def _contestant(library: str, sets: Sets, name: str) -> tuple[Callable, Any, Any, Any, Any]:
    """The transformer for a seed, and the data in the form that it takes fastest."""
    train, test, y_train, y_test = _simulated() if name == _LONG else _published(sets, name)
    if library == "patrec":
        kind = import_module("patrec.signals").RandomConvolutions
    else:
        kind = import_module("aeon.transformations.collection.convolution_based").MiniRocket
        longest = max(map(len, train + test))  # it needs one length
        train, test = (
            np.array([np.pad(x.T, ((0, 0), (0, longest - len(x)))) for x in X], np.float32)
            for X in (train, test)
        )
    return lambda seed: kind(random_state=seed, n_jobs=cpu_count()), train, test, y_train, y_test


def _published(sets: Sets, name: str) -> list:
    folder = sets.folder / "timeseries"
    if name in _BUNDLED_WITH_AEON:
        folder = Path(find_spec("aeon").origin).parent / "datasets" / "data" / name
    parts = [patrec.read(folder / f"{name}_{part}.ts") for part in ("TRAIN", "TEST")]
    recordings = [[frame.to_numpy() for frame in part.X] for part in parts]
    return [*recordings, *(np.asarray(part.y, str) for part in parts)]


def _simulated() -> list:
    """A plateau, a rising ramp or a falling one, at a random place and width in heavy noise."""
    rng, y = np.random.default_rng(0), np.arange(600) % 3
    X = rng.normal(0, 2, (600, 2000, 1))
    for steps, label in zip(X, y, strict=True):
        start, width = rng.integers(100, 800), rng.integers(300, 1100)
        steps[start : start + width, 0] += np.linspace(*[(1, 1), (0, 1.7), (1.7, 0)][label], width)
    return [list(X[:300]), list(X[300:]), y[:300], y[300:]]
