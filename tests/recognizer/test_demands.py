"""Caps, minimax, priors, fusion and a member's own rejections, through `Recognizer`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.classify import KNN
from patrec.recognizer import search


def samples(rows, seed, shares=(0.5, 0.5)):
    """Unit Gaussians 2 apart."""
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), rows, p=shares)
    return random.normal(size=(rows, 2)) + np.outer(y, [2, 0]), y


X, Y = samples(1500, 0)
NEW, NEW_Y = samples(20_000, 1)


@pytest.fixture(scope="module")
def plain():
    return Recognizer("gaussian").fit(X, Y)


def test_a_miss_cap_moves_the_forced_choice_but_not_the_posteriors(plain):
    model = Recognizer("gaussian", max_miss={1: 0.05}).fit(X, Y)
    decisions = model.decide(NEW)
    assert 0.02 < np.mean(decisions["best"][NEW_Y == 1] != 1) < 0.05
    assert set(decisions["status"]) == {"accepted", "unknown"}
    np.testing.assert_array_equal(model.predict(NEW), decisions["best"])
    np.testing.assert_array_equal(model.predict_proba(NEW), plain.predict_proba(NEW))
    assert 'at most 5% of "1" is missed, with 95% confidence' in model.summary()


def test_an_error_cap_moves_only_the_status(plain):
    model = Recognizer("gaussian", max_error=0.08).fit(X, Y)
    scores = model.evaluate(NEW, NEW_Y)
    assert 0.05 < scores.wrong / (scores.wrong + scores.correct) < 0.08
    np.testing.assert_array_equal(model.predict(NEW), plain.predict(NEW))
    assert model.decide([[1, 30]])["status"].tolist() == ["unknown"]


def test_caps_combine_with_each_other_and_with_a_loss():
    model = Recognizer("gaussian", loss=[[0, 3], [1, 0]], max_miss={1: 0.1}, max_error=0.1)
    scores = model.fit(X, Y).evaluate(NEW, NEW_Y)
    assert scores.per_class["recall"][1] > 0.9
    assert scores.wrong / (scores.wrong + scores.correct) < 0.1


def test_minimax_evens_out_three_unequal_classes():
    model = Recognizer("gaussian", minimax=True).fit(*samples(4000, 0, (0.6, 0.15, 0.25)))
    assert np.ptp(model.evaluate(*samples(15_000, 1, [1 / 3] * 3)).per_class["recall"]) < 0.06


def test_every_row_of_a_rare_capped_class_counts_when_the_rest_are_sampled(monkeypatch):
    monkeypatch.setattr(search, "_ROWS_AT_ONCE", 1000)
    monkeypatch.setattr(search, "_MOST_TESTED", 1000)
    rows, y = samples(5000, 0, (0.98, 0.02))
    model = Recognizer("gaussian", max_miss={1: 0.05}).fit(rows, y)
    assert np.mean(model.predict(NEW[NEW_Y == 1]) != 1) < 0.05
    uncapped = Recognizer("gaussian").fit(rows, y)
    np.testing.assert_allclose(model.predict_proba(NEW), uncapped.predict_proba(NEW), atol=1e-9)


def test_new_priors_reach_the_bayes_error_of_the_new_mix(plain):
    rows, y = samples(20_000, 2, (0.9, 0.1))
    edge = 1 + np.log(9) / 2
    least = 0.9 * norm.sf(edge) + 0.1 * norm.cdf(edge - 2)
    model = plain.with_priors({1: 0.1, 0: 0.9})
    assert 1 - model.score(rows, y) == pytest.approx(least, abs=0.006)
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(0.1, abs=0.015)
    assert plain.rule_.priors is None
    np.testing.assert_array_equal(clone(model).fit(X, Y).predict(rows), model.predict(rows))


def test_labelled_priors_keep_their_labels_in_the_model_file(tmp_path):
    model = Recognizer("gaussian", priors=pd.Series([1, 9], [1, 0])).fit(X, Y)
    patrec.save(model, tmp_path / "model.patrec")
    assert patrec.load(tmp_path / "model.patrec").priors == {1: 1, 0: 9}


def test_an_earlier_model_file_takes_priors_if_it_kept_its_class_sizes():
    folder = Path(__file__).parents[1] / "store/fixtures/format-1"
    model = patrec.load(folder / "Recognizer-curves.patrec").with_priors([1, 1, 2])
    assert model.rule_.trained_priors == pytest.approx([1 / 3] * 3)
    with pytest.raises(InputError, match="Train it again"):
        patrec.load(folder / "Recognizer-gaussian.patrec").with_priors([1, 1, 2])


def test_four_fused_observations_double_the_distance_between_the_classes(plain):
    order = np.argsort(NEW_Y, kind="stable")
    objects = NEW_Y[order] * 10**6 + pd.Series(order).groupby(NEW_Y[order]).cumcount() // 4
    scores = plain.evaluate(NEW[order], NEW_Y[order], fuse=objects)
    assert 1 - scores.accuracy == pytest.approx(norm.cdf(-2), abs=0.006)


def test_a_wild_observation_has_no_vote_and_a_wild_object_is_unknown(plain):
    rows = [[0, 0], [90, 0], [90, 0], [0, 0], [90, 0]]
    decisions = plain.decide(rows, fuse=pd.Series(list("babba"), name="part"))
    assert decisions[["part", "samples", "decision", "status"]].to_numpy().tolist() == [
        ["b", 3, 0, "accepted"],
        ["a", 2, None, "unknown"],
    ]


def test_fusion_is_refused_for_mixed_objects_and_under_a_cap(plain):
    with pytest.raises(InputError, match="more than one label"):
        plain.evaluate(X[:2], [0, 1], fuse=["a", "a"])
    with pytest.raises(InputError, match="Sample 2 has no object"):
        plain.decide(X[:2], fuse=["a", None])
    with pytest.raises(InputError, match="single samples"):
        Recognizer("gaussian", max_error=0.1).fit(X, Y).decide(X[:2], fuse=[0, 0])


@pytest.mark.parametrize(
    ("settings", "y", "reason"),
    [
        ({"max_miss": {1: 0.001}}, Y, "takes 2,995 samples"),
        ({"max_error": 0.001}, Y, "takes 2,995 samples"),
        ({"minimax": True, "priors": [1, 2]}, Y, "takes no priors"),
        ({"max_error": 0.1}, 0 * Y, "With one class"),
        ({"max_error": 5}, Y, "such as 0.01"),
    ],
)
def test_what_cannot_hold_is_refused_before_the_search(monkeypatch, settings, y, reason):
    monkeypatch.delattr(search.Search, "run")
    with pytest.raises(InputError, match=reason):
        Recognizer(**settings).fit(X, y)


def test_recalibration_keeps_a_cap_on_its_class_and_withdraws_the_assurance():
    model = Recognizer("gaussian", max_miss={1: 0.05}).fit(X[:400], Y[:400])
    rows, y = np.r_[NEW[:60], NEW[:10] + 20], [*NEW_Y[:60], *[-1] * 10]
    with pytest.warns(DataNote, match="no longer assured"):
        again = model.recalibrated(rows, y)
    assert again.facts()["caps"] == [{"class": 1, "rate": 0.05, "assured": False}]


class Wary(GaussianNB):
    def status(self, X):
        return np.where(X[:, 1] > 0, "uncertain", "accepted")


def test_a_classifiers_own_rejections_count_in_decisions_and_in_validation():
    model = Recognizer(Wary(), loss=1 - np.eye(2)).fit(X, Y)
    statuses = model.decide([[0, -1], [0, 1], [0, 40]])["status"].tolist()
    assert statuses == ["accepted", "uncertain", "unknown"]
    assert model.validation_.scores.uncertain == pytest.approx(0.5, abs=0.05)


def test_an_error_cap_does_not_cut_through_samples_that_the_model_cannot_tell_apart():
    """Nearest neighbours agree on most rows, and these err more often than the cap allows."""
    with pytest.raises(InputError, match="cannot be shown"):
        Recognizer(KNN(1), max_error=0.1).fit(X, Y)
    model = Recognizer(KNN(5), max_error=0.12).fit(X, Y)
    scores = model.evaluate(NEW, NEW_Y)
    assert scores.wrong / (scores.wrong + scores.correct) < 0.12
    assert scores.rejected < 0.6
