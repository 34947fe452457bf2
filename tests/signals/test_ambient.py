import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from patrec import DataNote, InputError
from patrec.signals import AmbientCompensator


@pytest.fixture
def sniff(pulse, rng):
    """MQ2 gains 3 in level and 2% in response for each point of humidity. MQ7 is immune."""

    def make(humidity, size=40.0, base=100.0, noise=0.05):
        response, wet = size * pulse(120, 30, 80, 5, 8), humidity - 50
        clean = np.column_stack([base + 3 * wet + np.exp(0.02 * wet) * response, base + response])
        table = pd.DataFrame(clean + rng.normal(0, noise, clean.shape), columns=["MQ2", "MQ7"])
        table.insert(1, "humidity", humidity)
        return table.assign(pressure=rng.normal(1000, 5))

    return make


def test_level_and_gain_are_brought_to_the_mean_weather(sniff):
    model = AmbientCompensator(["humidity", "pressure"])
    model.fit([sniff(humidity) for humidity in np.linspace(30, 70, 21)])
    assert_allclose(model.levels_ / model.scales_[:, None], [[3, 0], [0, 0]], atol=0.01)
    assert_allclose(model.gains_ / model.scales_[:, None], [[0.02, 0], [0, 0]], atol=0.001)
    got = model.transform([sniff(25, noise=0), sniff(np.linspace(60, 75, 120), noise=0)])
    assert list(got.channels) == list(model.get_feature_names_out()) == ["MQ2", "MQ7"]
    for steps in got:
        assert_allclose(steps, sniff(50, noise=0)[["MQ2", "MQ7"]], atol=0.2)


def test_a_class_recorded_on_humid_days_is_not_taken_for_humidity(sniff, rng):
    y = np.arange(40) % 2
    X = [sniff(35 + 30 * k + rng.normal(0, 3), size=20 + 40 * k, base=100 + 50 * k) for k in y]
    X = [table.drop(columns="pressure") for table in X]
    model = AmbientCompensator(["humidity"]).fit(X, y)
    assert_allclose(model.levels_ / model.scales_, [[3, 0]], atol=0.01)
    assert_allclose(model.gains_ / model.scales_, [[0.02, 0]], atol=0.001)
    assert model.fit(X).levels_[0, 1] / model.scales_[0] > 1  # without the labels, it is


def test_weather_that_hardly_varies_within_classes_gets_hardly_any_slope(sniff, rng):
    y = np.arange(20) % 2
    for _ in range(5):
        X = [sniff(35 + 30 * k + rng.normal(0, 0.01), base=rng.normal(100, 1)) for k in y]
        # Least squares would give about 300 here.
        assert abs(AmbientCompensator(["humidity"]).fit(X, y).levels_[0, 1]) < 0.1


def test_too_few_recordings_change_nothing_and_say_so(sniff):
    X = [sniff(humidity) for humidity in (30, 50, 70)]
    with pytest.warns(DataNote, match="takes 5 recordings"):
        got = AmbientCompensator("humidity").fit_transform(X)
    assert_allclose(got[0], X[0].drop(columns="humidity"))


def test_unrecorded_weather_counts_as_the_mean(sniff):
    X = [sniff(humidity) for humidity in np.linspace(30, 70, 21)]
    X[10]["humidity"] = np.nan
    got = AmbientCompensator(["humidity", "pressure"]).fit_transform(X)
    assert_allclose(got[10], X[10][["MQ2", "MQ7"]], atol=0.1)


def test_channels_that_are_absent_or_leave_no_sensor_are_refused(sniff):
    with pytest.raises(InputError, match='Closest: "humidity"'):
        AmbientCompensator(["Humidity"]).fit([sniff(50)])
    with pytest.raises(InputError, match="every channel"):
        AmbientCompensator(range(4)).fit([sniff(50)])
