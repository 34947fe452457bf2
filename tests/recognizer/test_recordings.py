"""Recordings, windows, compensation and amounts, on simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.demos import NoseSimulator
from patrec.recognizer.recordings.cutting import Cutting, split_windows
from patrec.recognizer.recordings.descriptions import WAVEFORM, Description, candidates
from patrec.recognizer.recordings.linear import Discriminant
from patrec.signals import Recordings

NOSE = NoseSimulator(gases=("ethanol", "acetone", "ammonia"), sensors=("S1", "S2", "S3", "S4"))
TRAIN, NEW = NOSE.recordings(range(5), 4), NOSE.recordings(range(5, 15), 3)


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(TRAIN, amounts=TRAIN.amounts)


def test_new_days_are_recognised_and_quantified(model):
    decisions = model.decide(NEW)
    assert decisions.columns[0] == "file"
    assert (decisions["best"] == NEW.y).mean() > 0.97
    assert (decisions["ppm"] / NEW.amounts - 1).abs().median() < 0.15
    assert NEW.amounts.between(decisions["ppm_low"], decisions["ppm_high"]).mean() > 0.85


def test_a_gas_never_trained_is_unknown():
    nose = NoseSimulator(classes=NOSE.gases)  # four sensors are too few to tell toluene apart
    model, stranger = Recognizer().fit(nose.recordings()), replace(nose, classes=["toluene"])
    assert model.evaluate(stranger.recordings(range(5, 15), 2)).new_found > 0.8


def test_every_form_of_the_recordings_gives_the_same_answers(model, tmp_path):
    some = NEW.X[:5]
    expected = model.decide(some)
    patrec.save(model, tmp_path / "model")
    for same in [each.to_numpy() for each in some], [each.iloc[:, ::-1] for each in some]:
        pd.testing.assert_frame_equal(model.decide(same), expected)
    pd.testing.assert_frame_equal(patrec.load(tmp_path / "model").decide(some), expected)
    pd.testing.assert_frame_equal(model.decide(some[0]), expected[:1], rtol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda steps: steps[:5], "is too short: it has 5 steps"),
        (lambda steps: steps[:0], "holds no readings"),
        (lambda steps: steps * np.nan, "holds no readings"),
        (lambda steps: steps.drop(columns="S2"), 'has no readings of "S2"'),
    ],
)
def test_an_unfit_recording_is_named_and_the_others_are_answered(model, spoil, message):
    with pytest.warns(DataNote, match=f"Recording 2 {message}"):
        decisions = model.decide([NEW.X[0], spoil(NEW.X[1]), NEW.X[2]])
    assert (decisions["status"][1], np.isnan(decisions["ppm"][1])) == ("unknown", True)
    pd.testing.assert_frame_equal(decisions[::2], model.decide(NEW.X[:3])[::2], rtol=1e-4)


def test_a_stump_is_left_out_of_training():
    with pytest.warns(DataNote, match="Recording 1 is too short.*left out"):
        model = Recognizer("gaussian").fit([TRAIN.X[0][:3], *TRAIN.X[1:]], TRAIN.y, TRAIN.groups)
    assert model.facts()["training_rows"] == len(TRAIN.X) - 1


def test_tables_and_recordings_are_not_mixed_up(model):
    with pytest.raises(InputError, match="trained on recordings"):
        model.predict(NOSE.table())
    with pytest.raises(InputError, match="trained on a table"):
        Recognizer("gaussian").fit(NOSE.table()).predict(NEW.X)


def test_choosing_among_descriptions_earns_no_accuracy_on_noise():
    accuracies = [
        Recognizer().fit(random.normal(size=(60, 24, 2)), np.arange(60) % 2).facts()["accuracy"]
        for random in map(np.random.default_rng, range(12))
    ]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.05)


def test_a_shape_is_found_wherever_it_lies():
    def shapes(count, seed):
        random, y = np.random.default_rng(seed), np.arange(count) % 2
        X = [random.normal(0, 0.2, random.integers(100, 140)) for _ in y]
        for steps, label in zip(X, y, strict=True):
            start = random.integers(80)
            steps[start : start + 16] += np.linspace(-2, 2, 16)[:: 1 - 2 * label]
        return X, y

    assert Recognizer().fit(*shapes(40, 0)).score(*shapes(100, 1)) > 0.95


def test_the_weather_of_each_gas_s_days_is_not_learned():
    nose = replace(NOSE, log_air=True, own_days=True)
    data = nose.recordings(range(6), 8)
    with pytest.warns(DataNote, match='ambient.*"temperature", "humidity"'):
        model = Recognizer().fit(data.X, data.y)
    assert model.evaluate(nose.recordings(range(6, 36), 2)).accuracy > 0.9


def test_compensation_takes_humidity_out_of_a_table():
    """The sensor reads 2·class + 3·humidity + noise, so the least error is Φ(−2)."""

    def rows(count, seed, wet):
        random, y = np.random.default_rng(seed), np.arange(count) % 2
        humidity = random.normal(wet, 1, count)
        sensor = 2 * y + 3 * humidity + random.normal(0, 0.5, count)
        return pd.DataFrame({"sensor": sensor, "humidity": humidity}), y

    model = Recognizer(compensate=["humidity"]).fit(*rows(300, 0, wet=0))
    scores = model.evaluate(*rows(1000, 1, wet=3))
    assert (scores.accuracy > 0.95, scores.unknown < 0.1) == (True, True)
    assert model.facts()["compensated_by"] == ["humidity"]


def hums(count, steps, seed):
    """Runs of equal level and power, which differ in pitch only."""
    random, y = np.random.default_rng(seed), np.arange(count) % 2
    phases = (np.arange(steps) * (0.6 + 0.3 * label) + random.uniform(0, 7) for label in y)
    return [np.sin(phase)[:, None] + random.normal(0, 1, (steps, 1)) for phase in phases], y


def test_a_recording_s_windows_give_one_answer_and_count_once():
    model = Recognizer("gaussian", window=60).fit(*hums(20, 300, 0))
    assert (model.validation_.kind, model.validation_.scores.rows) == ("groups", 20)
    assert model.score(*hums(30, 600, 1)) == 1


def test_one_long_recording_of_each_class_is_validated_in_blocks():
    model = Recognizer("gaussian", window=60, step=60).fit(*hums(2, 3000, 0))
    assert "one recording only" in model.validation_.reason
    assert model.score(*hums(10, 600, 1)) == 1


def test_a_table_s_rows_are_each_answered_by_a_window():
    def log(seed):
        runs, y = hums(8, 500, seed)
        return pd.DataFrame({"volts": np.concatenate(runs).ravel()}), y.repeat(500)

    model = Recognizer("gaussian", window=80, step=20).fit(*log(0))
    assert model.validation_.kind == "blocks"
    assert model.score(*log(1)) > 0.85
    assert len(model.decide(log(1)[0][:7])) == 7


@given(
    st.lists(st.integers(200, 400), min_size=1, max_size=6), st.integers(1, 15), st.integers(1, 20)
)
def test_no_step_is_on_both_sides_of_a_split(lengths, window, step):
    lengths = np.array(lengths)
    runs = np.repeat(np.arange(len(lengths)), lengths)
    steps = Recordings(np.arange(len(runs))[:, None] * 1.0, lengths)
    pieces, _, lasts = Cutting(window, step).cut(steps)
    assert lasts.tolist() == [piece[-1, 0] for piece in pieces]
    split, kept = split_windows((runs % 2, runs, None), lasts, pieces.lengths, 5, 0)
    for _, training, tested in split.trials():
        assert not np.isin(pieces[kept[training]].values, pieces[kept[tested]].values).any()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"step": 5}, "--window"), ({"window": 0}, "window must"), ({"compensate": "rh"}, '"rh"')],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(**settings).fit(TRAIN)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 2**32 - 1), st.integers(1, 30), st.sampled_from([0, 1e-6, 1, 1e6]))
def test_a_recording_s_features_are_finite_and_its_own(seed, length, scale):
    random = np.random.default_rng(seed)
    all_of = Recordings.of([scale * random.uniform(size=(length + extra, 2)) for extra in range(3)])
    for option in candidates(all_of)[0]:
        fitted = option.fit(all_of, 0, 1)
        features = fitted.features(all_of, 1)
        assert np.isfinite(features).all()
        np.testing.assert_allclose(fitted.features(all_of[1:2], 1), features[1:2])


def test_a_waveform_is_the_means_of_equal_stretches():
    features = Description(WAVEFORM, points=2).features(Recordings.of([[0, 3, 9]]), 1)
    assert features.tolist() == [[1, 7]]


@pytest.mark.parametrize("n_features", [4, 200])
def test_the_discriminant_is_fisher_s_with_a_ridge(n_features):
    random, y = np.random.default_rng(0), np.arange(60) % 3
    X = random.normal(size=(60, n_features)) + np.eye(3, n_features)[y]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    (ours,) = Discriminant.fit_each(X, y, 3, [0.1])
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    ridge = 0.1 * (np.trace(peer.covariance_) / min(X.shape) + 1e-3)
    expected = np.linalg.solve(peer.covariance_ + ridge * np.eye(n_features), peer.means_.T)
    np.testing.assert_allclose(
        ours.weights / ours.weights.std(), expected / expected.std(), atol=1e-6
    )


@pytest.fixture(scope="module")
def windowed():
    """A model of a table's windows, and a new table."""
    logs = [
        (pd.DataFrame({"volts": np.concatenate(runs).ravel()}), y.repeat(500))
        for runs, y in (hums(8, 500, seed) for seed in (0, 1))
    ]
    return Recognizer("gaussian", window=50, step=50).fit(*logs[0]), *logs[1]


def test_rows_whose_window_is_mostly_missing_are_unknown(windowed):
    model, X, _ = windowed
    holed = X[:300].mask((X.index[:300].to_series().between(100, 209)), axis=0)
    with pytest.warns(DataNote, match="unknown: 100 rows, first row 101"):
        typicality = model.decide(holed)["typicality"]
    assert np.flatnonzero(typicality == 0).tolist() == [*range(100, 200)]
    assert not np.isin(model.pick(holed, 6), range(100, 200)).any()
    with pytest.warns(DataNote, match="Give longer runs"):
        assert set(model.decide(X[:7])["status"]) == {"unknown"}


def test_the_picked_row_is_the_one_whose_class_the_window_has(windowed):
    model, X, _ = windowed
    assert set(model.pick(X, 5) % 50) == {49}


def test_one_odd_window_raises_no_alarm_for_its_many_rows(windowed, recwarn):
    model, X, _ = windowed
    decisions = model.decide(pd.concat([X[:150], X[150:200] * 50]))
    assert (set(decisions["status"][150:]), recwarn.list) == ({"unknown"}, [])


def test_a_recalibration_admits_that_neighbouring_windows_are_alike(windowed):
    model, X, y = windowed
    assert "may flatter" in model.recalibrated(X * 3, y).facts()["validation"]


def test_a_summary_counts_recordings_or_windows(model, windowed):
    assert " recordings)" in model.summary()
    assert " windows)" in windowed[0].summary()
    fused = Recognizer("gaussian", window=60).fit(*hums(20, 300, 0))
    assert "each of the 20 recordings" in fused.facts()["validation"]


def test_a_stuck_channel_is_named_with_its_reading(model):
    with pytest.warns(DataNote, match='Dead or stuck.*: "S2" at 1023\\.'):
        model.decide([each.assign(S2=1023.0) for each in NEW.X])


def test_one_recording_needs_no_list_around_it(model):
    pd.testing.assert_frame_equal(model.decide(NEW.X[0].to_numpy()), model.decide(NEW.X[:1]))
    with pytest.warns(DataNote, match='no readings of "S2"') as notes:
        assert model.decide(NEW.X[0].drop(columns="S2"))["status"].tolist() == ["unknown"]
    assert len(notes) == 1  # and none of gaps that are filled


def test_too_few_recordings_to_check_a_model_are_pointed_out():
    firsts = np.unique(TRAIN.y, return_index=True)[1]
    with pytest.warns(DataNote, match="confidences are unchecked"):
        model = Recognizer().fit([TRAIN.X[at] for at in firsts], TRAIN.y.to_numpy()[firsts])
    assert model.facts()["description"] == "response shape of ln(R/R0)"
    with pytest.warns(DataNote, match="With only 8 recordings"):
        Recognizer().fit(TRAIN.X[:8], ["good"] * 8)


def test_amounts_claim_no_error_once_the_sensors_have_moved(model):
    moved = [each.assign(S1=each["S1"] ** 3) for each in NEW.X]
    assert model.recalibrated(moved, NEW.y).facts()["amounts"] == {"ppm": {"mean_error": None}}


def test_whole_numbers_stay_so_when_a_class_is_added_from_labels_with_gaps():
    y = np.arange(120) % 3
    X = np.random.default_rng(0).normal(size=(120, 3)) + 8 * np.eye(3)[y]
    labels = np.where(np.arange(120) < 30, y, np.nan)
    new = Recognizer("gaussian").fit(X[y < 2], y[y < 2]).recalibrated(X, labels)
    assert [*map(str, new.classes_)] == ["0", "1", "2"]
    with pytest.raises(InputError, match="not of the same type"):
        Recognizer("gaussian").fit(X[y < 2], y[y < 2] == 1).recalibrated(X, labels)


@pytest.mark.filterwarnings("ignore::patrec.DataNote", "error:Dead or stuck")
def test_a_live_channel_is_not_called_stuck_for_one_flat_feature(model):
    random = np.random.default_rng(0)
    model.decide([each.iloc[random.permutation(len(each))] for each in NEW.X])


def test_a_class_is_added_from_all_the_windows_of_its_recordings(tmp_path):
    nose = NoseSimulator(classes=NOSE.gases)
    model = Recognizer("gaussian", window=20, step=20).fit(nose.recordings(range(5), 2))
    nose = replace(nose, classes=[*NOSE.gases, "toluene"])
    today, later = nose.recordings(range(5, 9), 2), nose.recordings(range(9, 14), 2)
    patrec.save(model.recalibrated(today, today.y), tmp_path / "model")
    new = patrec.load(tmp_path / "model")
    assert (new.decide(later)["decision"][later.y == "toluene"] == "toluene").mean() > 0.7
    assert new.facts()["accuracy"] is None
