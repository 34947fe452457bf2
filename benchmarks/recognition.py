"""How well patrec recognises, beside its peers."""

import time

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from benchmarks.sets import Sets, Table, half_split
from patrec import Recognizer
from patrec.classify import SVM
from patrec.classify.tuned_svm import DEFAULT_CS, GAMMA_FACTORS

ACCURACY_SETS = (
    *("vehicle", "satimage", "pendigits", "letter", "gas", "digits", "phoneme"),
    *("pima", "ionosphere", "grid", "credit-g", "wine", "breast cancer"),
)
UNKNOWN_SETS = ("digits", "gas", "letter", "pendigits", "satimage", "vehicle")


def tuned_svc(n_features: int) -> Pipeline:
    grid = {"C": DEFAULT_CS, "gamma": np.divide(GAMMA_FACTORS, n_features)}
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=folds, n_jobs=-1))


def accuracy_table(sets: Sets, seeds: range = range(4)) -> Table:
    yield ["error, %", "tuned SVC", "ExtraTrees", "LightGBM", "patrec", "its own estimate", "ratio"]
    ratios = []
    for name in ACCURACY_SETS:
        X, y = sets.whole(name)
        coded, errors = pd.get_dummies(X, dtype=float).to_numpy(), []
        for seed in seeds:
            train, test, y_train, y_test = half_split(np.arange(len(y)), y, seed)
            peers = (
                tuned_svc(coded.shape[1]),
                ExtraTreesClassifier(500, random_state=0, n_jobs=-1),
                LGBMClassifier(n_estimators=300, learning_rate=0.05, verbose=-1, n_jobs=1),
            )
            scores = [peer.fit(coded[train], y_train).score(coded[test], y_test) for peer in peers]
            model = Recognizer().fit(X.iloc[train], y_train)
            scores += [model.score(X.iloc[test], y_test), model.validation_.scores.accuracy]
            errors.append(1 - np.array(scores))
        means = np.mean(errors, axis=0)
        # Five test rows' worth is added, or a set with next to no errors would decide the mean.
        ratios.append((means[3] + 5 / len(test)) / (means[:3].min() + 5 / len(test)))
        yield [name, *(f"{100 * mean:.1f}" for mean in means), f"{ratios[-1]:.2f}"]
    yield ["geometric mean", *[""] * 5, f"**{np.exp(np.log(ratios).mean()):.3f}**"]


def unknown_table(sets: Sets, seeds: range = range(10)) -> Table:
    yield ["new classes accepted, %", "nearest neighbour", "ExtraTrees", "LOF", "patrec"]
    means = []
    for name in UNKNOWN_SETS:
        X, y = sets.whole(name)
        means.append(np.mean([_accepted(X.to_numpy(), y, seed) for seed in seeds], axis=0))
        yield [name, *(f"{100 * mean:.0f}" for mean in means[-1])]
    yield ["mean", *(f"**{100 * mean:.1f}**" for mean in np.mean(means, axis=0))]


def _accepted(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    """The share of new classes' rows that pass the threshold which 95% of known rows pass."""
    classes = np.random.default_rng(seed).permutation(y.max() + 1)
    known = np.isin(y, classes[: max(2, round(0.6 * len(classes)))])
    train, test, y_train, _ = half_split(X[known], y[known], seed)
    rows, scaler = np.vstack([test, X[~known]]), StandardScaler().fit(train)
    scaled_train, scaled = scaler.transform(train), scaler.transform(rows)
    trees = ExtraTreesClassifier(500, random_state=0, n_jobs=-1).fit(train, y_train)
    usualness = (
        -NearestNeighbors(n_neighbors=1).fit(scaled_train).kneighbors(scaled)[0][:, 0],
        trees.predict_proba(rows).max(axis=1),
        LocalOutlierFactor(novelty=True).fit(scaled_train).score_samples(scaled),
        Recognizer().fit(train, y_train).decide(rows)["typicality"].to_numpy(),
    )
    return [
        np.mean(each[len(test) :] >= np.quantile(each[: len(test)], 0.05)) for each in usualness
    ]


def loss_table(sets: Sets, seeds: range = range(10)) -> Table:
    yield ["mean loss", "tuned SVC", "calibrated SVC, least risk", "patrec, no loss", "patrec"]
    for name in "vehicle", "satimage", "pima", "phoneme":
        X, y = sets.whole(name)
        counts = np.bincount(y)
        loss = 1 - np.eye(len(counts))
        loss[counts.argmin()] *= 10
        losses = []
        for seed in seeds:
            train, test, y_train, y_test = half_split(X, y, seed)
            search = tuned_svc(X.shape[1]).fit(train, y_train)
            best = make_pipeline(StandardScaler(), SVC(**search[-1].best_params_))
            calibrated = CalibratedClassifierCV(best, ensemble=False).fit(train, y_train)
            model = Recognizer(loss=loss).fit(train, y_train)
            choices = (
                search.predict(test),
                (calibrated.predict_proba(test) @ loss).argmin(axis=1),
                model.predict_proba(test).argmax(axis=1),
                model.predict(test),
            )
            losses.append([loss[y_test, choice].mean() for choice in choices])
        yield [name, *(f"{mean:.3f}" for mean in np.mean(losses, axis=0))]


def holdout_table(sets: Sets) -> Table:
    yield ["test error, %; fit, s", "tuned SVC", "s", "patrec", "s"]
    for name in "letter", "satimage", "pendigits", "svmguide1", "vehicle":
        parts = half_split(*sets.whole(name), 0) if name == "vehicle" else sets.published(name)
        train, test, y_train, y_test = parts
        Recognizer().fit(train[::20], y_train[::20])  # loads the kernels
        cells = []
        for model in tuned_svc(train.shape[1]), Recognizer():
            start = time.perf_counter()
            model.fit(train, y_train)
            seconds = time.perf_counter() - start
            cells += [f"{100 * (1 - model.score(test, y_test)):.2f}", f"{seconds:.1f}"]
        yield [name, *cells]


def guide_table(sets: Sets) -> Table:
    """The worked examples of Hsu, Chang and Lin's practical guide to LIBSVM."""
    yield ["test accuracy, %", "scaled", "C", "γ", "the guide", "SVC", "patrec"]
    for name, scaled, C, gamma, published in (
        ("svmguide1", False, 1, "auto", 66.925),
        ("svmguide1", True, 1, "auto", 96.15),
        ("svmguide1", True, 2, 2, 96.875),
        ("svmguide3", False, 1, "auto", 2.439),
        ("svmguide3", True, 1, "auto", 12.195),
        ("svmguide3", True, 128, 0.125, 87.805),
    ):
        train, test, y_train, y_test = sets.published(name)
        if scaled:
            scaler = MinMaxScaler((-1, 1)).fit(train)
            train, test = scaler.transform(train), scaler.transform(test)
        models = (kind(C=C, gamma=gamma).fit(train, y_train) for kind in (SVC, SVM))
        scores = [f"{100 * model.score(test, y_test):.3f}" for model in models]
        yield [name, "yes" if scaled else "no", str(C), str(gamma), f"{published:.3f}", *scores]
