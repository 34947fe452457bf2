from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles

from patrec import InputError, Recognizer, load, save
from patrec.classify import Perceptron
from patrec.decide.rule import status_ranks
from patrec.program import run
from patrec.recognizer.drift import pick
from patrec.recognizer.lowering import lower

NEARLY = np.resize([1.04, 0.96], 8)


def shuffled_about(X, y):
    """Each gas drifts its own way, which no correction of the sensors can undo."""
    return X * np.random.default_rng(5).lognormal(0, 0.3, (5, 8))[y], y


def test_picked_rows_are_distinct_and_cover_a_rare_class(nose, sniff):
    X, y = sniff(200, 1, [0] * 15 + [1] * 3 + [2, 3], drift=1)
    rows = pick(nose.reference, X, 10)
    assert len(set(rows)) == 10
    assert set(y[rows]) == {0, 1, 2, 3}


def test_picking_takes_repeated_rows_and_more_than_there_are(nose):
    assert len(set(pick(nose.reference, np.ones((9, 8)), 4))) == 4
    assert pick(nose.reference, np.ones((2, 8)), 4).tolist() == [0, 1]
    with pytest.raises(InputError, match="at least 1"):
        pick(nose.reference, np.ones((2, 8)), 0)


def test_changed_gains_are_undone_without_labels(nose, sniff):
    later, model = sniff(600, 2, drift=1), nose.recalibrated(sniff(200, 1, drift=1)[0])
    assert nose.accuracy(*later) < 0.8
    assert model.accuracy(*later) > 0.98
    assert model.unknown(later[0]) < 0.06
    assert not model.notes(later[0])


def test_ten_labels_undo_a_drift_that_differs_by_gas(nose, sniff):
    (X, y), later = (shuffled_about(*sniff(300, seed, drift=1)) for seed in (1, 2))
    rows = pick(nose.reference, X, 10)
    assert nose.recalibration(X, y, rows).rows.tolist() == rows.tolist()
    model = nose.recalibrated(X, y, rows)
    assert model.accuracy(*later) > 0.98
    assert model.estimate(later[0])[0].max(axis=1).mean() > 0.9
    assert 0 < model.unknown(later[0]) < 0.06
    assert model.unknown(later[0] * [1, 1, 100, 1, 1, 1, 1, 1]) == 1
    assert not model.notes(later[0])
    assert_allclose(model.estimate(later[0][:1])[0], model.estimate(later[0])[0][:1], atol=1e-6)


def test_held_out_estimates_do_not_know_their_labels(nose, sniff):
    X, _ = sniff(80, 1, drift=1)
    noise = np.random.default_rng(0).integers(4, size=80)
    assert np.mean(nose.recalibration(X, noise).posteriors.argmax(axis=1) == noise) < 0.45


def test_a_reference_gas_corrects_the_others(nose, sniff):
    model = nose.recalibrated(*sniff(60, 1, [2], drift=1))
    assert model.accuracy(*sniff(300, 2, drift=1)) > 0.95


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("gases", [[0], [3], [1, 2], [0] * 20 + [1, 2, 3]])
def test_a_batch_of_few_gases_does_not_ruin_the_others(nose, sniff, gases, labelled):
    (X, y), later = sniff(92, 1, gases, drift=0.3), sniff(400, 2, drift=0.3)
    model = nose.recalibrated(X, y if labelled else None, slice(12))
    assert model.accuracy(*later) >= nose.accuracy(*later) - 0.005


def test_a_gas_that_drifts_alone_leaves_the_others_where_they_are(nose, sniff):
    model = nose.recalibrated(*sniff(60, 1, [2], drift=1))
    assert model.accuracy(*sniff(300, 2, [0, 1, 3])) > 0.98


@pytest.mark.parametrize("gases", [(0, 1, 2, 3), (1,)])
def test_without_drift_the_model_is_kept(nose, sniff, gases):
    X, y = sniff(100, 1, gases)
    assert nose.recalibration(X).ensemble is nose.ensemble
    assert nose.recalibration(X, y, slice(10)).ensemble is nose.ensemble


@pytest.mark.parametrize("drift", [0, 1])
def test_a_new_label_adds_a_class_at_its_place(nose, sniff, drift):
    (X, y), (later, truth) = (sniff(200, seed, range(5), drift) for seed in (1, 2))
    places = np.array([0, 2, 3, 4, 1])
    model = nose.recalibrated(X, places[y], pick(nose.reference, X, 15), [0, 2, 3, 4])
    assert model.accuracy(later, places[truth]) > 0.96
    assert model.unknown(later) < 0.08


def test_an_unlabelled_new_gas_stays_unknown(nose, sniff):
    model = nose.recalibrated(sniff(270, 1, [0, 1, 2, 3] * 2 + [4], drift=0.5)[0])
    assert model.accuracy(*sniff(200, 2, drift=0.5)) > 0.98
    assert model.unknown(sniff(100, 2, [4], drift=0.5)[0]) > 0.9


def test_a_model_can_be_recalibrated_again_and_again(nose, sniff):
    model = nose
    for drift in 1, 2, 3:
        X, y = sniff(120, drift, drift=drift)
        model = model.recalibrated(X, y, pick(model.reference, X, 8))
    assert model.accuracy(*sniff(300, 9, drift=3)) > 0.97


def test_a_dead_sensor_is_done_without(nose, sniff):
    (X, _), (later, y) = sniff(100, 1), sniff(300, 2)
    X[:, 0] = later[:, 0] = 0
    model = nose.recalibrated(X)
    assert model.accuracy(later, y) > 0.97
    assert model.unknown(later) < 0.06
    assert not model.notes(later)


def test_classes_that_no_line_separates_come_back(train):
    X, y = make_circles(1200, noise=0.07, factor=0.5, random_state=0)
    moved = X * [1.5, 0.7] + [1, -1]
    model = train(X[:400], y[:400]).recalibrated(moved[400:800], y[400:800], slice(10))
    assert model.accuracy(moved[800:], y[800:]) > 0.97


def test_a_novelty_detector_follows_its_class(train, sniff):
    model = train(*sniff(150, 0, [0])).recalibrated(sniff(100, 1, [0], drift=1)[0])
    assert model.unknown(sniff(200, 2, [0], drift=1)[0]) < 0.08
    assert model.unknown(sniff(50, 2, [1], drift=1)[0]) == 1


@pytest.fixture(scope="module")
def awkward(train, sniff):
    def rows(count, seed, drift):
        X, y = sniff(count, seed, range(3), drift)
        random = np.random.default_rng(seed)
        X = np.c_[X, random.integers(2, size=count)]
        return np.where(random.random(X.shape) < 0.1, np.nan, X), y

    return train(*rows(30, 0, 0)), rows


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([1, 2, 3, 5, 12, 40]),
    st.lists(st.integers(-1, 3), max_size=6),
    st.sampled_from([None, np.nan, 0.0, 1e300]),
    st.sampled_from([np.s_[0], np.s_[:, 1], np.s_[0, 1], np.s_[:]]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_batch_gives_probabilities_or_a_refusal(awkward, count, named, value, cells):
    model, rows = awkward
    X, labels = rows(count, 1, 1)[0], np.array([*named, *[-1] * count][:count])
    if value is not None:
        X[cells] = value
    model.notes(X)
    assert len(pick(model.reference, X, 2)) == min(2, count)
    try:
        model = model.recalibrated(X, labels)
    except InputError:
        assert np.isnan(X).all(axis=1).any()
        return
    posteriors, typicalities = model.estimate(np.r_[X, rows(9, 2, 1)[0]])
    assert posteriors.min() >= 0
    assert_allclose(posteriors.sum(axis=1), 1)
    assert ((typicalities >= 0) & (typicalities <= 1)).all()


def test_a_correction_that_is_not_used_does_not_make_a_row_typical(nose, sniff):
    model = nose.recalibrated(*sniff(60, 1, [2], drift=1)).ensemble
    X = sniff(200, 2, [0, 1, 3], drift=1)[0]
    assert model.unchecked == [0, 1, 3]
    distrusted = replace(
        model, corrections=[model.corrections[0], replace(model.corrections[1], trust=1e-6)]
    )
    assert np.mean(distrusted.estimate(X, 1)[1] < 0.02) > 0.6
    assert np.mean(replace(distrusted, unchecked=()).estimate(X, 1)[1] < 0.02) < 0.2


def test_a_reference_gas_that_has_drifted_onto_another_class_is_recognised(nose, sniff):
    def drifted(count, seed):
        between = sniff(400, 3, [0])[0].mean(axis=0) / sniff(400, 3, [2])[0].mean(axis=0)
        return sniff(count, seed, [2])[0] * between * NEARLY, np.full(count, 2)

    assert nose.accuracy(*drifted(200, 2)) < 0.1
    model = nose.recalibrated(*drifted(60, 1))
    assert model.accuracy(*drifted(200, 2)) > 0.5
    assert model.accuracy(*sniff(300, 4, [0, 1, 3])) > 0.9


def test_a_method_that_rejects_by_itself_still_does_so_on_corrected_readings(sniff, tmp_path):
    model = Recognizer("cover", unknown_rate=0).fit(*sniff(200, 0))
    save(model.recalibrated(sniff(200, 1, drift=1)[0]), tmp_path / "model")
    later = load(tmp_path / "model")
    assert not later.ensemble_.relearned.any()
    statuses = later.decide(sniff(200, 2, drift=1)[0])["status"]
    assert (statuses == "accepted").mean() > 0.8
    assert (later.decide(sniff(2, 3, [4], drift=1)[0])["status"] == "unknown").all()


def test_a_class_that_is_added_is_not_rejected_by_the_former_method(sniff):
    model = Recognizer("cover").fit(*sniff(200, 0))
    later = model.recalibrated(*sniff(100, 1, range(5)))
    assert (later.decide(sniff(40, 2, [4])[0])["decision"] == 4).mean() > 0.8


@pytest.mark.parametrize("gases", [range(4), range(5)])
def test_a_program_keeps_the_rule_of_a_recalibrated_method(sniff, gases):
    model = Recognizer(Perceptron("ovr", max_iter=20), unknown_rate=0).fit(*sniff(200, 0))
    later = model.recalibrated(*sniff(150, 1, gases, drift=0.3))
    X = np.random.default_rng(0).uniform(1, 3, (40, 8))
    ranks = status_ranks(later.ensemble_.statuses(X, 1), len(X))
    assert ranks.any()
    assert (run(lower(later), X)["status"][:, 0] >= ranks).all()


def on_a_day(X, y, seed, by_gas, common=0.0):
    random = np.random.default_rng(seed)
    return X * random.lognormal(0, by_gas, (4, 8))[y] * random.lognormal(0, common, 8), y


def of_two_days(sniff, *drift):
    """Its typicality allows for the step between the days, and so for nearly any row."""
    days = [on_a_day(*sniff(200, seed), seed, *drift) for seed in (6, 7)]
    X, y = map(np.concatenate, zip(*days, strict=True))
    return Recognizer(random_state=0).fit(X, y, groups=np.repeat([0, 1], 200))


@pytest.mark.filterwarnings("ignore::patrec.DataNote")
def test_labels_count_though_the_rows_are_typical_of_other_classes(sniff):
    model, (X, y) = of_two_days(sniff, 0.25), on_a_day(*sniff(200, 8), 8, 0.25)
    labels, rows = np.full(200, None), model.pick(X, 8)
    labels[rows] = y[rows]
    assert model.score(X, y) < 0.8
    assert model.recalibrated(X, labels).score(X, y) > 0.98


@pytest.mark.filterwarnings("ignore::patrec.DataNote")
def test_a_correction_that_cuts_through_the_clusters_is_not_enough(sniff):
    model, (X, y) = of_two_days(sniff, 0.1, 0.15), on_a_day(*sniff(200, 8), 8, 0.15, 0.4)
    assert model.score(X, y) < 0.9
    assert model.recalibrated(X).score(X, y) > 0.98
