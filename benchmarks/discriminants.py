"""The classic discriminants' defaults, beside scikit-learn's nearest equivalents."""

from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import Perceptron, RidgeClassifier, RidgeClassifierCV
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, LinearSVC

import patrec
from benchmarks.sets import Sets, Table, half_split, simulated
from benchmarks.timing import measure
from benchmarks.work import Work
from patrec import classify

_SETS = ("vehicle", "satimage", "phoneme")
_EPOCHS = 20


def _contestants() -> list[tuple[Any, str | None, str, Any]]:
    """Our classifier, its name in the method table, and the peer with its name."""
    quadratic = make_pipeline(PolynomialFeatures(), RidgeClassifierCV(np.logspace(-3, 3, 7)))
    return [
        (classify.Perceptron(), "perceptron", "Perceptron", Perceptron()),
        (classify.FisherDiscriminant(), "fisher", "LDA", LinearDiscriminantAnalysis()),
        (classify.LeastSquares(), "lsq", "RidgeClassifier", RidgeClassifier()),
        (classify.HoKashyap(), "hokashyap", "LinearSVC", LinearSVC()),
        (classify.PolynomialDiscriminant(), "polynomial", "quadratic ridge", quadratic),
        (classify.PiecewiseLinear(), "piecewise", "NearestCentroid", NearestCentroid()),
        (classify.PotentialFunction(), "potential", "SVC", SVC()),
        (
            classify.SubspaceClassifier(),
            "subspace",
            "QDA",
            QuadraticDiscriminantAnalysis(reg_param=0.001),
        ),
        (classify.TemplateMatcher(), "template", "1-NN", KNeighborsClassifier(1)),
        (classify.KNN(edit=True), None, "5-NN", KNeighborsClassifier()),
        (classify.KNN(condense=True), None, "1-NN", KNeighborsClassifier(1)),
    ]


def accuracy_table(sets: Sets, n_splits: int = 4) -> Table:
    """Accuracy in % on each set: bare on raw features, and through the `Recognizer`."""
    splits = [[half_split(*sets.whole(name), seed) for seed in range(n_splits)] for name in _SETS]

    def accuracies(model: Any) -> str:
        scores = [
            [clone(model).fit(X, y).score(new, new_y) for X, new, y, new_y in each]
            for each in splits
        ]
        return " / ".join(f"{100 * mean:.1f}" for mean in np.mean(scores, axis=1))

    yield [" / ".join(_SETS), "raw", "`Recognizer`", "peer", "raw", "standardised"]
    for ours, method, name, peer in _contestants():
        yield [
            f"`{ours}`",
            accuracies(ours),
            accuracies(patrec.Recognizer(method)) if method else "",
            name,
            accuracies(peer),
            accuracies(make_pipeline(StandardScaler(), peer)),
        ]


def perceptron_table(sets: Sets) -> Table:
    yield ["raw data", "epochs", "scikit-learn, ms", "patrec, ms", "ratio", "training accuracy"]
    for name in "iris", "pima", "phoneme", "vehicle", "letter", "100,000 × 50", "4,000 × 784":
        for epochs in None, _EPOCHS:
            peers = (measure(_perceptron, "sklearn", sets, name, epochs, jobs) for jobs in (1, -1))
            theirs = min(peers, key=lambda result: result.seconds)
            ours = measure(_perceptron, "patrec", sets, name, epochs, None)
            X, y = _data(sets, name)
            yield [
                name if name.isalpha() else f"simulated {name}",
                str(epochs or "default"),
                *(f"{1000 * each.seconds:.3g}" for each in (theirs, ours)),
                f"**{theirs.seconds / ours.seconds:.1f}×**",
                " and ".join(f"{each.answer.score(X, y):.1%}" for each in (theirs, ours)),
            ]


def _data(sets: Sets, name: str) -> tuple[np.ndarray, np.ndarray]:
    if name == "iris":
        return datasets.load_iris(return_X_y=True)
    if name.isalpha():
        X, y = sets.whole(name)
    else:
        X, y = simulated(*map(int, name.replace(",", "").split("×")), 2)
    return np.ascontiguousarray(X, np.float64), y


def _perceptron(library: str, sets: Sets, name: str, epochs: int | None, jobs: int | None) -> Work:
    """Gives the fitted model."""
    X, y = _data(sets, name)
    if library == "patrec":
        model = classify.Perceptron(max_iter=epochs)
    else:
        model = Perceptron(n_jobs=jobs, **{"max_iter": epochs, "tol": None} if epochs else {})
    return lambda: model.fit(X, y)
