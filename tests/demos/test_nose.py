from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import patrec
from patrec.demos import Failure, NoseSimulator

IDEAL = NoseSimulator(noise=0, air_effect=0, drift=0, jitter=0, seed=3)


def test_a_single_gas_rises_and_recovers_by_first_order():
    data, array = IDEAL.recordings([0], 1), IDEAL.array
    for gas, (steps, ppm) in enumerate(zip(data.X, data.amounts, strict=True)):
        response = steps.to_numpy() / array.baselines - 1
        settled = array.sensitivities[gas] * (ppm / 100) ** array.exponents
        assert_allclose(response[:21], 0, atol=1e-12)
        assert_allclose(response[30], settled * (1 - np.exp(-10 / array.rise_times[gas])))
        assert_allclose(response[75], response[60] * np.exp(-15 / array.recovery_times[gas]))


def test_the_settled_response_is_a_power_of_the_concentration():
    data = replace(IDEAL, classes=["acetone"]).table([0], 20)
    slopes, levels = np.polyfit(np.log(data.amounts / 100), np.log(data.X), 1)
    assert_allclose(slopes, IDEAL.array.exponents)
    assert_allclose(np.exp(levels), IDEAL.array.baselines * IDEAL.array.sensitivities[1])


def test_a_long_exposure_settles_at_the_value_in_the_table():
    nose = replace(IDEAL, classes=["ethanol+toluene"], steps=(1, 600, 0), drift=1, air_effect=0.1)
    steps = nose.recordings([200], 1).X[0]
    assert_allclose(steps.iloc[-1] - steps.iloc[0], nose.table([200], 1).X.iloc[0])


def test_the_loads_of_a_mixture_add_up_and_its_responses_fall_short():
    array = IDEAL.array
    one, other, both = (
        array.parts(np.array(ppm)).sum(axis=0)
        for ppm in ([50, 0, 0, 0], [0, 0, 200, 0], [50, 0, 200, 0])
    )
    power = 1 / array.exponents
    assert_allclose(both**power, one**power + other**power)
    assert (both < one + other).all()


def test_amounts_are_those_of_the_class():
    data = replace(IDEAL, classes=["air", "ethanol+ammonia"]).table([0], 5)
    ppm = data.extras.drop(columns="file")
    assert_allclose(ppm.sum(axis=1), data.amounts)
    assert_array_equal(ppm > 0, np.outer(data.y != "air", [1, 0, 1, 0]))
    assert ppm[ppm > 0].stack().dropna().between(20, 400).all()
    assert_array_equal(data.X[data.y == "air"], 0)


def test_baseline_and_gain_drift_exponentially_with_age():
    nose = replace(IDEAL, drift=0.3, ppm=(100, 100), classes=["ethanol"])
    new, old = (each.to_numpy() for each in nose.recordings([0, 730], 1).X)
    assert_allclose(old[0] / new[0], np.exp(2 * nose.array.ageing[0]))
    gains = (old[60] / old[0] - 1) / (new[60] / new[0] - 1)
    assert_allclose(gains, np.exp(2 * nose.array.ageing[1]))


def test_the_logged_air_explains_baseline_and_gain():
    nose = replace(IDEAL, air_effect=0.05, log_air=True, ppm=(100, 100), classes=["ethanol"])
    steps = np.array(nose.recordings(range(6), 2).X)
    air = np.c_[(steps[:, 0, 8:] - [22, 45]) / [3, 10], np.ones(12)]
    baselines, gains = steps[:, 0, :8], steps[:, 60, :8] / steps[:, 0, :8] - 1
    for values, effects in zip((baselines, gains), nose.array.air_effects, strict=True):
        assert_allclose(np.linalg.lstsq(air, np.log(values))[0][:2], effects)


def test_with_days_of_their_own_the_weather_tells_the_gas():
    data = replace(IDEAL, own_days=True, log_air=True).table(range(4), 10)
    assert_array_equal(pd.crosstab(data.groups, data.y)[list(IDEAL.gases)], 10 * np.eye(4))
    humidity = data.X["humidity"]
    assert humidity.groupby(data.y).var().mean() < 0.1 * humidity.var()


def test_noise_has_the_stated_deviation():
    nose = replace(IDEAL, noise=0.02, classes=["air"])
    errors = np.array(nose.recordings([0], 10).X) / nose.array.baselines - 1
    assert errors.std() == pytest.approx(0.02, rel=0.04)  # five standard errors


@pytest.mark.parametrize("kind", ["dead", "stuck", "noisy"])
def test_a_failure_touches_one_sensor_from_its_day_on(kind):
    sound = IDEAL.recordings([9, 10], 1).X
    failed = replace(IDEAL, failures=[Failure("S3", 10, kind)]).recordings([9, 10], 1).X
    sound, failed = np.array(sound), np.array(failed)
    assert_array_equal(failed[:4], sound[:4])
    assert_array_equal(np.delete(failed, 2, axis=2), np.delete(sound, 2, axis=2))
    if kind == "noisy":
        assert np.std(failed[4:, :, 2] / sound[4:, :, 2]) == pytest.approx(0.5, rel=0.15)
    else:
        assert_array_equal(failed[4:, :, 2], IDEAL.array.baselines[2] * (kind == "stuck"))


def test_lengths_and_exposures_vary_within_the_jitter():
    recordings = replace(IDEAL, jitter=0.25).recordings(repeats=2).X
    exposures = {each["S1"].argmax() - (each["S1"].diff() > 0).argmax() + 1 for each in recordings}
    for counts, usual in ({len(each) for each in recordings}, 100), (exposures, 40):
        assert len(counts) > 5
        assert 0.75 * usual <= min(counts) < max(counts) <= 1.25 * usual


def test_a_sample_depends_on_the_seed_but_not_on_what_else_is_measured():
    nose = NoseSimulator()
    alone = replace(nose, gases=["ammonia"]).recordings([7], 1)
    among = nose.recordings([3, 7], 2)
    place = among.extras["file"].tolist().index(alone.extras["file"][0])
    assert_allclose(among.X[place], alone.X[0])
    assert not np.allclose(replace(nose, seed=1).table().X, nose.table().X)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["air", "乙醇", "CO", "CO+乙醇"]), min_size=1, unique=True),
    st.lists(st.integers(0, 999), min_size=1, max_size=3),
    st.booleans(),
    st.integers(0, 99),
)
def test_a_written_folder_reads_back(tmp_path_factory, classes, days, log_air, seed):
    folder = tmp_path_factory.mktemp("nose")
    nose = NoseSimulator(("乙醇", "CO"), classes=classes, log_air=log_air, seed=seed)
    written = nose.write(folder, days, 2)
    read = patrec.read(folder, group="day", time="day")
    assert read.columns == written.columns
    assert read.extras["file"].tolist() == written.extras["file"].tolist()
    for name in "y", "groups", "amounts", "times":
        assert getattr(read, name).tolist() == getattr(written, name).tolist()
    assert_allclose(np.vstack(read.X), np.vstack(written.X), rtol=1e-6)
    if "CO+乙醇" in classes:
        assert_allclose(read.extras["CO_ppm"].astype(float), written.extras["CO_ppm"])


def test_writing_spares_what_is_there(tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(patrec.InputError, match="new or empty folder"):
        IDEAL.write(tmp_path)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"gases": "ethanol"}, "distinct names"),
        ({"sensors": ["A", "A"]}, "distinct names"),
        ({"gases": ["air"]}, "meaning of its own"),
        ({"gases": ["../up"]}, "cannot name a gas"),
        ({"classes": ["ethanol+aceton"]}, 'Closest: "acetone"'),
        ({"failures": [Failure("MQ2")]}, 'no sensor "MQ2"'),
        ({"failures": [Failure("S1", 0, "wet")]}, "dead, stuck, noisy"),
        ({"ppm": (0, 10)}, "ppm"),
        ({"noise": -1}, "noise"),
        ({"steps": (5, 0, 5)}, "steps"),
        ({"jitter": 1}, "jitter"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(patrec.InputError, match=message):
        NoseSimulator(**setting)


@pytest.mark.parametrize("plan", [(5, 1), ([], 1), ([0.5], 1), ([-1], 1), ([0], 0), ([0], 10**9)])
def test_a_bad_or_endless_campaign_is_refused(plan):
    with pytest.raises(patrec.InputError):
        IDEAL.recordings(*plan)
