from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binomtest, norm
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import patrec
from patrec import DataNote, InputError
from patrec.evaluate import estimate_accuracy

SCHEMES = ["cross-validation", "hold-out", "leave-one-out", "bootstrap"]


class NearestMean(BaseEstimator):
    def fit(self, X, y):
        self.means_ = [X[y == label].mean(axis=0) for label in (0, 1)]
        return self

    def predict(self, X):
        return cdist(X, self.means_).argmin(axis=1)


class NearestRow(BaseEstimator):
    def fit(self, X, y):
        self.rows_, self.labels_ = X, y
        return self

    def predict(self, X):
        return self.labels_[cdist(X, self.rows_).argmin(axis=1)]


class Spy(BaseEstimator):
    """Records what each of its copies was trained and tested on."""

    seen: ClassVar[list] = []

    def fit(self, X, y, groups=None):
        self.training_, self.groups_ = X, groups
        return self

    def predict(self, X):
        self.seen.append((self.training_, self.groups_, X))
        return np.zeros(len(X), int)


def trials(*data, **options):
    Spy.seen.clear()
    estimate_accuracy(Spy(), *data, n_resamples=10, **options)
    return Spy.seen[:-1] if options["scheme"] == "bootstrap" else Spy.seen  # last: all on all


def gaussians(n_groups, size=1, distance=2.0, drift=0.0, seed=0):
    random, groups = np.random.default_rng(seed), np.repeat(np.arange(n_groups), size)
    y = random.integers(2, size=len(groups))
    X = random.normal(size=(len(y), 4)) + drift * random.normal(size=(n_groups, 4))[groups]
    X[:, 0] += distance * y
    return X, y, groups if size > 1 else None


@pytest.mark.parametrize("scheme", SCHEMES)
def test_two_gaussians_err_at_the_bayes_rate(scheme):
    estimate = estimate_accuracy(NearestMean(), *gaussians(1500), scheme=scheme)
    assert estimate.error == pytest.approx(norm.cdf(-1), abs=0.03)
    assert estimate.interval[0] < norm.cdf(1) < estimate.interval[1]
    assert estimate.confusion.to_numpy().sum() == pytest.approx(estimate.rows)
    assert scheme in str(estimate)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("kind", ["rows", "groups", "copies", "drift"])
def test_the_nearest_neighbour_scores_chance_on_noise_however_rows_depend(scheme, kind):
    """The plain .632 rule would claim 68%, and a shuffled split of dependent rows 100%."""
    X, y, _ = gaussians(400, distance=0)
    groups, random = np.repeat(np.arange(400), 3), np.random.default_rng(1)
    if kind == "drift":
        X, y = random.normal(size=(3000, 4)).cumsum(axis=0), np.repeat(y[:100], 30)
    elif kind != "rows":
        order = random.permutation(1200)
        X = X[groups] + (kind == "groups") * random.normal(0, 0.01, (1200, 4))
        X, y, groups = X[order], y[groups][order], groups[order]
    groups = groups if kind == "groups" else None
    estimate = estimate_accuracy(NearestRow(), X, y, groups, scheme=scheme, n_resamples=20)
    assert estimate.accuracy == pytest.approx(0.5, abs=0.14 if kind == "drift" else 0.08)
    assert estimate.interval[0] < 0.5 < estimate.interval[1]


@pytest.mark.parametrize("grouped", [False, True])
def test_leave_one_out_is_scikit_learns(grouped):
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))[:90]
    X, y, groups = X[order], y[order], np.arange(90) % 7 if grouped else None
    splitter = LeaveOneGroupOut() if grouped else LeaveOneOut()
    expected = cross_val_predict(GaussianNB(), X, y, groups=groups, cv=splitter)
    estimate = estimate_accuracy(GaussianNB(), X, y, groups, scheme="leave-one-out")
    assert estimate.confusion.to_numpy().tolist() == confusion_matrix(y, expected).tolist()
    assert (estimate.accuracy, estimate.units) == (np.mean(expected == y), 7 if grouped else 90)


def test_the_bootstrap_is_efron_and_tibshiranis_blend():
    X, y, _ = gaussians(200)
    estimate = estimate_accuracy(NearestRow(), X, y, scheme="bootstrap")
    left_out = 1 - np.trace(estimate.confusion) / 200
    by_chance = 2 * y.mean() * (1 - y.mean())  # this classifier repeats its training labels
    assert estimate.error == pytest.approx(0.632 / (1 - 0.368 * left_out / by_chance) * left_out)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_groups_stay_on_one_side_and_reach_a_classifier_that_takes_them(scheme):
    X, y, groups = gaussians(12, 10)
    for training, given, test in trials(np.c_[groups, X], y, groups, scheme=scheme):
        assert not set(training[:, 0]) & set(test[:, 0])
        assert given.tolist() == training[:, 0].tolist()


def test_the_bootstraps_repeated_rows_reach_a_classifier_as_groups():
    for training, given, _ in trials(*gaussians(60), scheme="bootstrap"):
        assert pd.factorize(given)[0].tolist() == pd.factorize(training[:, 0])[0].tolist()


def test_groups_reach_a_search_inside_a_pipeline():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
    estimate = estimate_accuracy(make_pipeline(SimpleImputer(), search), *gaussians(6, 30))
    assert estimate.accuracy > 0.75


@pytest.mark.parametrize("scheme", SCHEMES)
def test_by_time_only_earlier_rows_teach_or_else_a_note_says_so(scheme):
    X, y, _ = gaussians(200)
    times = np.random.default_rng(0).permutation(200)
    if scheme in SCHEMES[:2]:
        for training, _, test in trials(np.c_[times, X], y, None, times, scheme=scheme):
            assert training[:, 0].max() < test[:, 0].min()
    else:
        with pytest.warns(DataNote, match="order of time"):
            estimate = estimate_accuracy(NearestMean(), X, y, times=times, scheme=scheme)
        assert "order of time" in estimate.notes[0]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_hold_out_tests_the_share_asked_for(share):
    estimate = estimate_accuracy(NearestMean(), *gaussians(200), scheme="hold-out", test_size=share)
    assert estimate.rows == 200 * share


def test_one_tested_group_bounds_nothing():
    estimate = estimate_accuracy(NearestMean(), *gaussians(3, 50), scheme="hold-out")
    assert estimate.interval == (0, 1)
    assert "Only one group" in estimate.notes[0]


def test_a_class_that_cannot_be_taught_is_named():
    X, y, _ = gaussians(60)
    y[0] = 7
    assert '"7"' in estimate_accuracy(NearestRow(), X, y).notes[0]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("shape", [(60, 1), (12, 10)], ids=["rows", "groups"])
def test_the_interval_covers_the_accuracy_on_new_data(scheme, shape):
    covered = 0
    for seed in range(60):
        data, new = gaussians(*shape, drift=0.8, seed=seed), gaussians(4000, drift=0.8, seed=99)
        truth = np.mean(NearestMean().fit(*data[:2]).predict(new[0]) == new[1])
        low, high = estimate_accuracy(NearestMean(), *data, scheme=scheme, n_resamples=20).interval
        covered += low <= truth <= high
    assert binomtest(covered, 60, 0.95, alternative="less").pvalue > 0.01


@pytest.mark.parametrize("scheme", ["hold-out", "bootstrap"])
def test_a_file_with_text_and_gaps_serves_a_pipeline_and_a_recognizer(scheme, tmp_path):
    X, y, groups = gaussians(10, 12, distance=6)
    table = pd.DataFrame(X, columns=list("abcd")).mask(X < -2)
    table = table.assign(valve=np.where(X[:, 1] > 0, "open", "shut"), day=groups)
    table.assign(label=np.array(["air", "氨"])[y]).to_csv(tmp_path / "gas.csv", index=False)
    data = patrec.read(tmp_path / "gas.csv", group="day")
    columns = make_column_transformer((OneHotEncoder(), ["valve"]), remainder=SimpleImputer())
    for model in (
        make_pipeline(columns, LinearDiscriminantAnalysis()),
        patrec.Recognizer("gaussian"),
    ):
        estimate = estimate_accuracy(model, data, scheme=scheme, n_resamples=2)
        assert estimate.accuracy > 0.9
        assert estimate.units <= 10
        assert list(estimate.confusion.index) == ["air", "氨"]
        assert estimate == estimate_accuracy(model, data, scheme=scheme, n_resamples=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scheme": "holdout"}, 'Closest: "hold-out"'),
        ({"n_folds": 1}, "at least 2"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"test_size": 30}, "between 0 and 1"),
        ({"y": None}, "no labels"),
        ({"y": np.zeros(40)}, "two classes"),
        ({"groups": [1, 2]}, "one entry for each"),
        ({"times": [1, 2]}, "one entry for each"),
        ({"classifier": GaussianNB}, "must be a scikit-learn classifier"),
        ({"classifier": LinearRegression()}, "which is no class"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    X, y, _ = gaussians(40)
    with pytest.raises(InputError, match=message):
        estimate_accuracy(**{"classifier": NearestMean(), "X": X, "y": y} | change)
