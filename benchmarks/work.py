"""The timed work. Each function prepares one contestant, and gives what is to be timed."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from benchmarks.sets import Sets, simulated

Work: TypeAlias = Callable[[], Any]

_CS = [4.0**power for power in range(-1, 5)]
_GAMMAS = np.array([4.0**power for power in range(-2, 2)])  # each over the number of features


def _data(sets: Sets, name: str, dtype: str) -> list[np.ndarray]:
    if name == "wide":
        X, y = simulated(5000, 784, 2)
        train, test, y_train, y_test = X[:4000], X[4000:], y[:4000], y[4000:]
    elif name == "long":
        X, y = simulated(55_000, 128, 2)
        train, test, y_train, y_test = X[:50_000], X[50_000:], y[:50_000], y[50_000:]
    elif name == "halves":
        train, test, y_train, y_test = sets.published("letter")
        y_train, y_test = y_train // 13, y_test // 13
    else:
        train, test, y_train, y_test = sets.published(name)
    scaler = StandardScaler().fit(train)
    return [*(scaler.transform(X).astype(dtype) for X in (train, test)), y_train, y_test]


def _svm(library: str, **settings: Any) -> Any:
    if library == "patrec":
        return import_module("patrec.classify").SVM(**settings)
    return import_module(f"{library}.svm").SVC(cache_size=512, **settings)


def svm_search(library: str, dtype: str, sets: Sets, name: str) -> Work:
    """Gives each setting's cross-validated accuracy."""
    X, _, y, _ = _data(sets, name, dtype)
    folds, gammas = StratifiedKFold(5, shuffle=True, random_state=0), _GAMMAS / X.shape[1]
    if library == "patrec":
        search = import_module("patrec.classify").TunedSVM(_CS, gammas, cv=folds)
    else:
        jobs = -1 if library == "sklearn" else None  # the extension has threads of its own
        search = GridSearchCV(_svm(library), {"C": _CS, "gamma": gammas}, cv=folds, n_jobs=jobs)
    return lambda: search.fit(X, y).cv_results_["mean_test_score"]


def svm_fit(library: str, dtype: str, sets: Sets, name: str) -> Work:
    """Gives the support vectors' rows."""
    X, _, y, _ = _data(sets, name, dtype)
    return lambda: _svm(library, C=10, gamma=1 / X.shape[1]).fit(X, y).support_


def svm_predict(library: str, dtype: str, sets: Sets, name: str) -> Work:
    X, test, y, _ = _data(sets, name, dtype)
    model = _svm(library, C=10, gamma=1 / X.shape[1]).fit(X, y)
    return lambda: model.predict(test)


def neighbours(library: str, dtype: str, sets: Sets, name: str) -> Work:
    """Builds the index and searches it. Gives distances, since rows may tie."""
    X, test, y, _ = _data(sets, name, dtype)
    if library == "faiss":
        knn = import_module("faiss").knn
        return lambda: np.sqrt(knn(test, X, 10)[0].clip(0))
    if library == "patrec":
        model = import_module("patrec.classify").KNN(10)
    else:
        kind = import_module(f"{library}.neighbors").NearestNeighbors
        model = kind(n_neighbors=10, algorithm="brute", n_jobs=-1)
    return lambda: model.fit(X, y).kneighbors(test)[0]


def trees(library: str, dtype: str, sets: Sets, name: str) -> Work:
    X, test, y, _ = _data(sets, name, dtype)
    if library == "patrec":
        model = import_module("patrec.classify").ExtraTrees(100)
    else:
        kind = import_module(f"{library}.ensemble").ExtraTreesClassifier
        model = kind(100, random_state=0, n_jobs=-1)
    return lambda: model.fit(X, y).predict(test)


def recognizer(library: str, dtype: str, sets: Sets, name: str) -> Work:
    """The whole default fit against the peer's SVM search alone. Gives the best accuracy."""
    if library != "patrec":
        search = svm_search(library, dtype, sets, name)
        return lambda: search().max()
    X, _, y, _ = _data(sets, name, dtype)
    model = import_module("patrec").Recognizer()
    return lambda: model.fit(X, y).validation_.scores.accuracy


def large_svm(library: str) -> Work:
    """Gives the accuracy on 10,000 further rows."""
    X, y = simulated(110_000, 50, 2)
    X = StandardScaler().fit_transform(X)
    model = _svm(library, C=1, gamma=1 / 50)
    model.fit(X[:500], y[:500])
    return lambda: model.fit(X[:100_000], y[:100_000]).score(X[100_000:], y[100_000:])
