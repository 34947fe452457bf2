"""The reported accuracy against what new simulated data gets."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import patrec
from patrec import DataNote, Recognizer
from patrec.classify import FisherDiscriminant
from patrec.recognizer.search import Search

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(2, size=900)
X = pd.DataFrame(RANDOM.normal(size=(900, 4)), columns=list("abcd"))
X["a"] += 2 * Y  # the least error is Φ(−1)


def test_a_give_away_is_kept_and_the_accuracy_is_also_given_without_it(tmp_path):
    with pytest.warns(DataNote, match='"lab" gives the label away'):
        model = Recognizer().fit(X.assign(lab=Y + RANDOM.uniform(0, 0.9, 900)), Y)
    facts, plain = model.facts(), Recognizer().fit(X, Y).facts()
    assert (facts["accuracy"] > 0.99, "lab" in facts["features"]) == (True, True)
    assert facts["without"] == {
        "columns": ["lab"],
        "accuracy": plain["accuracy"],
        "accuracy_interval": plain["accuracy_interval"],
    }
    assert f"{plain['accuracy']:.1%}" in model.summary()
    patrec.save(model, tmp_path / "model")
    assert patrec.load(tmp_path / "model").summary() == model.summary()


def test_the_audit_comes_before_the_search(monkeypatch):
    monkeypatch.setattr(Search, "run", lambda _: 1 / 0)
    with pytest.warns(DataNote, match='constant: "e"'), pytest.raises(ZeroDivisionError):
        Recognizer().fit(X.assign(e=1), Y)


def test_weather_that_tells_the_day_of_each_class_is_no_feature():
    days = 2 * (np.arange(900) % 6) + Y
    table = X.assign(humidity=40 + 10 * Y + RANDOM.normal(size=12)[days] + X["b"] / 20)
    model = Recognizer().fit(table, Y, days)
    assert model.score(table.assign(humidity=90 - table["humidity"]), Y) > norm.cdf(1) - 0.04


def test_by_time_a_change_is_not_learned_from_the_future():
    """The sensor is wired the other way round for the last fifth of the tested time."""
    times = RANDOM.permutation(900)
    signal = X["c"] + 8 * (Y - 0.5) * np.where(times < 780, 1, -1)
    table = X.assign(a=signal, c=times + RANDOM.uniform(size=900))
    model = Recognizer(use=["c"])
    assert model.fit(table, Y).facts()["accuracy"] > 0.97
    validation = model.fit(table, Y, times=times).validation_
    assert (validation.kind, validation.scores.rows) == ("time", 600)
    assert validation.scores.accuracy == pytest.approx(0.8, abs=0.02)


def test_by_time_steady_data_gets_its_true_accuracy():
    dates = pd.date_range("2024-01-01", periods=900, freq="h")
    low, high = Recognizer().fit(X, Y, times=dates).facts()["accuracy_interval"]
    assert low < norm.cdf(1) < high


def test_it_says_what_shuffling_would_have_claimed():
    runs = np.arange(900) // 45
    table = X / 10 + RANDOM.normal(size=(20, 4))[runs]
    model = Recognizer().fit(table, runs % 2, runs)
    assert model.validation_.shuffled_accuracy > 0.95 > model.facts()["accuracy"]
    assert "Shuffled" in model.facts()["validation"]
    assert "Shuffled" not in Recognizer().fit(X, Y, runs).facts()["validation"]


def test_evaluate_does_not_count_repeats_or_neighbours_in_time_as_new_evidence():
    model = Recognizer("gaussian").fit(X[:600], Y[:600])
    once = model.evaluate(X[600:], Y[600:]).accuracy_interval
    rows = RANDOM.permutation(np.repeat(np.arange(600, 900), 10))
    assert model.evaluate(X.iloc[rows], Y[rows]).accuracy_interval == pytest.approx(once, abs=2e-3)
    rows.sort()
    with pytest.warns(DataNote, match="follow each other in time"):
        logged = model.evaluate(X.iloc[rows] + RANDOM.normal(0, 0.01, (3000, 4)), Y[rows])
    assert np.ptp(logged.accuracy_interval) > 0.6 * np.ptp(once)


def test_noise_is_called_chance():
    with pytest.warns(
        DataNote, match=f"not clearly above chance.*{max(Y.mean(), 1 - Y.mean()):.1%}"
    ):
        Recognizer().fit(X[["b", "c", "d"]], Y)
    assert Recognizer().fit(X, Y).notes_ == []


def test_two_groups_that_are_both_recognised_are_too_few_but_not_called_guesswork():
    y = np.tile([0, 1], 40)
    X = np.random.default_rng(0).normal(10 * y[:, None], size=(80, 3))
    model = Recognizer("gaussian").fit(X, y, groups=np.repeat(["may", "june"], 40))
    assert model.validation_.scores.accuracy == 1
    assert [note[-20:] for note in model.notes_ if "chance" in note] == ["Collect more groups."]


def test_a_method_that_rejects_by_itself_is_fitted_once_for_each_fold():
    sizes = []

    class Doubting(FisherDiscriminant):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

        def status(self, X):
            return np.full(len(X), "uncertain", object)

    model = Recognizer(Doubting(), unknown_rate=0).fit(X, Y)
    assert len(sizes) == 5 + 1
    assert "100.0% rejected" in model.summary()


def test_two_groups_well_above_chance_are_not_called_guesswork_either():
    y, groups = np.tile([0, 1], 200), np.repeat(["may", "june"], 200)
    X = np.random.default_rng(0).normal(y[:, None], size=(400, 3))
    with pytest.warns(DataNote, match=r"groups were \d\d% to \d\d% right, but so few say little"):
        Recognizer("gaussian").fit(
            X + (groups == "may")[:, None] * [0.8, 0, 0] * y[:, None], y, groups=groups
        )
