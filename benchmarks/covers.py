"""Biomimetic covers: objects seen from any side, and ordinary tables."""

from collections.abc import Callable

import numpy as np
from scipy.io import loadmat
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import patrec
from benchmarks.sets import Sets, Table, half_split
from patrec.classify import BiomimeticCover

_OBJECTS, _KNOWN, _STEP = 20, 10, 4
_TABLES = ("wine", "breast cancer", "digits", "vehicle", "pendigits", "satimage", "phoneme")


def _cover(shuffled: bool = False, **settings) -> Callable:
    def answer(X, y, new):
        rows = np.random.default_rng(0).permutation(len(X)) if shuffled else slice(None)
        model = BiomimeticCover(**settings).fit(X[rows], y[rows])
        return model.predict(new), model.status(new) == "accepted"

    return answer


def _recognizer(method: str) -> Callable:
    def answer(X, y, new):
        decisions = patrec.Recognizer(method, random_state=0).fit(X, y).decide(new)
        return decisions["best"].to_numpy(), decisions["status"].to_numpy() == "accepted"

    return answer


def _svm(X, y, new):
    grid = {"C": [1, 10, 100], "gamma": 4.0 ** np.arange(-2, 2) / (X.var() * X.shape[1])}
    return GridSearchCV(SVC(), grid, cv=3).fit(X, y).predict(new), np.ones(len(new), bool)


_CONTESTANTS = {
    "`BiomimeticCover()`": _cover(),
    "the same, training rows shuffled": _cover(shuffled=True),
    "the same, `image_shape=None`": _cover(image_shape=None),
    '`Recognizer("cover")`': _recognizer("cover"),
    "`Recognizer()`": _recognizer("auto"),
    "scikit-learn's SVM, tuned": _svm,
}


def coil_table(sets: Sets, n_choices: int = 5) -> Table:
    """Trained on every fourth view of 10 objects; tested on the other 54 views of all 20. In %."""
    data = loadmat(sets.folder / "coil20" / "COIL20.mat")
    X, y = data["X"], data["Y"].ravel().astype(int) - 1
    is_test = np.arange(len(X)) % _STEP > 0
    drawn = (np.random.default_rng(seed).permutation(_OBJECTS) for seed in range(1, n_choices))
    choices = [np.arange(_KNOWN), *(each[:_KNOWN] for each in drawn)]

    def shares(answer: Callable, objects: np.ndarray) -> list[float]:
        training, known = np.isin(y, objects) & ~is_test, np.isin(y[is_test], objects)
        best, accepted = answer(X[training], y[training], X[is_test])
        right = best == y[is_test]
        of_known = (accepted & right)[known], (accepted & ~right)[known], ~accepted[known]
        return [100 * each.mean() for each in (*of_known, accepted[~known], ~accepted[~known])]

    yield ["", "objects", "known: correct", "wrong", "rejected", "strangers: accepted", "rejected"]
    for name, answer in _CONTESTANTS.items():
        results = [shares(answer, objects) for objects in choices]
        yield [name, "first ten", *(f"{each:.1f}" for each in results[0])]
        yield ["", f"mean of {n_choices} choices", *(f"{each:.1f}" for each in np.mean(results, 0))]


def ordinary_table(sets: Sets) -> Table:
    """Accuracy, and the known samples that are called unknown, in % of a half split's test rows."""
    yield ["", "cover: accuracy", "unknown", '`Recognizer("cover")`: accuracy', "unknown"]
    for name in _TABLES:
        X, new, y, new_y = half_split(*sets.whole(name), seed=0)
        bare = BiomimeticCover().fit(X, y)
        decisions = patrec.Recognizer("cover", random_state=0).fit(X, y).decide(new)
        events = (
            *(bare.predict(new) == new_y, bare.status(new) == "unknown"),
            *(decisions["best"] == new_y, decisions["status"] == "unknown"),
        )
        yield [name, *(f"{100 * each.mean():.1f}" for each in events)]
