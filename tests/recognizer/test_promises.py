"""What the defaults promise, on simulated data whose truth is known."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC, SVR

from patrec import DataNote, InputError, Recognizer
from patrec.recognizer import METHODS, search
from patrec.recognizer.methods import Method, Task


def two_gaussians(count, seed):
    """Means 2 apart, so that P(1 | x) = expit(2·x₁) and the least error is Φ(−1)."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=count)
    return random.normal(size=(count, 3)) + np.outer(2 * y - 1, [1, 0, 0]), y


TRAIN, (NEW, NEW_Y) = two_gaussians(1500, 0), two_gaussians(8000, 1)
FOR_TABLES = [name for name, method in METHODS.items() if "table" in method.inputs]


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(*TRAIN)


def test_posteriors_are_near_the_true_ones(model):
    assert np.abs(model.predict_proba(NEW)[:, 1] - expit(2 * NEW[:, 0])).mean() < 0.03


def test_the_reported_interval_holds_the_best_possible_accuracy(model):
    low, high = model.validation_.scores.accuracy_interval
    assert low < norm.cdf(1) < high
    assert low < model.score(NEW, NEW_Y) < high


@pytest.mark.parametrize("rate", [0.02, 0.1])
def test_about_the_stated_share_of_known_samples_is_unknown(rate):
    assert (
        rate / 2
        < Recognizer(unknown_rate=rate).fit(*TRAIN).evaluate(NEW, NEW_Y).unknown
        < 1.3 * rate
    )


def test_a_loss_gives_the_bayes_risk():
    cut = -np.log(10) / 2
    bayes_risk = (10 * norm.cdf(cut - 1) + norm.sf(cut + 1)) / 2
    scores = Recognizer(loss=[[0, 1], [10, 0]]).fit(*TRAIN).evaluate(NEW, NEW_Y)
    assert scores.mean_loss == pytest.approx(bayes_risk, abs=0.03)
    assert scores.uncertain == 0


def test_a_reject_cost_moves_only_the_status(model):
    plain, careful = model.decide(NEW), Recognizer(reject_cost=0.1).fit(*TRAIN).decide(NEW)
    assert plain["best"].equals(careful["best"])
    known = careful[careful["status"] != "unknown"]
    assert ((known["status"] == "uncertain") == (known["confidence"] < 0.9)).all()


def test_pure_noise_is_reported_as_chance():
    accuracies = [
        Recognizer()
        .fit(random.normal(size=(100, 10)), random.permutation(100) % 2)
        .facts()["accuracy"]
        for random in map(np.random.default_rng, range(20))
    ]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.03)


def test_what_only_tells_the_group_earns_no_accuracy():
    random = np.random.default_rng(0)
    groups = random.permutation(600) % 40
    X, y = random.normal(size=(40, 6))[groups] + random.normal(0, 0.1, (600, 6)), groups % 2
    assert Recognizer().fit(X, y).facts()["accuracy"] > 0.95
    low, high = Recognizer().fit(X, y, groups).facts()["accuracy_interval"]
    assert low < 0.5 < high


def test_one_drifted_day_does_not_switch_off_unknown():
    X, y = (each[:1000].copy() for each in TRAIN)
    days = np.arange(1000) // 200
    X[days == 4, 1] += 40
    with pytest.warns(DataNote, match="drift"):
        model = Recognizer().fit(X, y, days)
    assert model.evaluate(NEW, NEW_Y).unknown < 0.05
    assert (model.decide(NEW + np.array([0, 0, 10]))["status"] == "unknown").mean() > 0.9


def test_slow_channels_among_noisy_ones_are_split_in_blocks():
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(1000, 4)).cumsum(axis=0), random.normal(size=(1000, 8))]
    assert Recognizer().fit(X, np.repeat([0, 1] * 5, 100)).validation_.kind == "blocks"


def test_a_class_that_is_hardly_ever_chosen_is_pointed_out():
    X, y = TRAIN
    rows = np.r_[np.flatnonzero(y == 0), np.flatnonzero(y == 1)[:15]]
    with pytest.warns(DataNote, match=r'Seldom.*"1" \d of 15.*--loss'):
        Recognizer().fit(X[rows][:, 1:], y[rows])


def test_withheld_digits_are_mostly_unknown():
    X, y = load_digits(return_X_y=True)
    training = (y < 6) & (np.arange(len(y)) % 2 == 0)
    order = np.random.default_rng(0).permutation(np.flatnonzero(training))
    scores = Recognizer(unknown_rate=0.05).fit(X[order], y[order]).evaluate(X[1::2], y[1::2])
    assert scores.new_found > 0.8
    assert scores.accuracy > 0.98


def test_one_class_makes_a_novelty_detector():
    with pytest.warns(DataNote, match="novelty detector"):
        model = Recognizer().fit(TRAIN[0], ["good"] * 1500)
    assert (model.decide(NEW)["status"] == "accepted").mean() > 0.97
    assert (model.decide(NEW + np.array([0, 8, 0]))["status"] == "unknown").mean() > 0.97


def test_large_data_is_searched_on_a_sample_and_judged_on_other_rows(monkeypatch):
    monkeypatch.setattr(search, "_ROWS_AT_ONCE", 600)
    model = Recognizer().fit(*TRAIN)
    scores = model.validation_.scores
    assert scores.rows == 750
    assert scores.accuracy_interval[0] < model.score(NEW, NEW_Y) < scores.accuracy_interval[1]
    assert model.score(NEW, NEW_Y) > norm.cdf(1) - 0.015


def test_the_nearest_cover_keeps_cover_and_harts_bound_for_nearest_neighbours():
    least = norm.cdf(-1)
    assert 1 - Recognizer("cover").fit(*TRAIN).score(NEW, NEW_Y) < 2 * least * (1 - least)


@pytest.mark.parametrize(
    "method",
    [*sorted({*FOR_TABLES} - {"cover"}), LogisticRegression(), RidgeClassifier(), SVC()],
    ids=str,
)
def test_each_method_comes_near_the_least_error(method):
    assert Recognizer(method).fit(*TRAIN).score(NEW, NEW_Y) > norm.cdf(1) - 0.035


@pytest.mark.parametrize("name", FOR_TABLES)
def test_trying_all_settings_at_once_equals_fitting_each(name):
    X, y = make_blobs(150, 4, centers=3, cluster_std=5, random_state=0)
    X, method = X / X.std(), METHODS[name]
    task = Task(X[:120], y[:120], 3, seed=0, n_jobs=1)
    expected = Method.try_all(method, task, X[120:])
    np.testing.assert_allclose(method.try_all(task, X[120:]), expected, atol=0.02)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "svn"}, 'Closest: "svm"'),
        ({"method": SVR()}, "classifier"),
        ({"method": SVC}, "classifier"),
        ({"loss": np.ones((3, 3))}, "2 classes"),
        ({"unknown_rate": 5}, "0.02"),
        ({"use": ["x9"]}, "x9"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(**settings).fit(*TRAIN)


def test_one_sample_a_class_gives_no_false_certainty():
    X, y = load_digits(return_X_y=True)
    model = Recognizer().fit(X[:10], y[:10])
    assert model.predict_proba(X[10:]).max(axis=1).mean() < model.score(X[10:], y[10:]) + 0.1
    assert model.score(X[:10], y[:10]) == 1
