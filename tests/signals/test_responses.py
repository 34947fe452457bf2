import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.fft import dct
from scipy.signal import lfilter

from patrec.signals import ArrayNormaliser, ResponseFeatures, SensorResponse


def features(X, **settings):
    table = ResponseFeatures(**settings).set_output(transform="pandas").fit_transform(X)
    return table.rename(columns=lambda name: name.removeprefix("x0 "))


@pytest.mark.parametrize("baseline", ["auto", 50, slice(20, 90)])
@pytest.mark.parametrize("R0", [2e-6, 200.0, -200.0, 1e8])
@pytest.mark.parametrize(
    ("kind", "formula"),
    [
        ("difference", lambda R, R0: R - R0),
        ("ratio", lambda R, R0: R / R0),
        ("fractional", lambda R, R0: (R - R0) / R0),
        ("log", lambda R, R0: np.log(R / R0)),
        ("conductance", lambda R, R0: 1 / R - 1 / R0),
    ],
)
def test_responses_follow_their_formulas(pulse, kind, formula, R0, baseline):
    R = R0 * (1 - 0.999 * pulse())
    got = SensorResponse(kind, baseline=baseline).fit_transform([R])[0].ravel()
    assert_allclose(got, formula(R, R0), rtol=1e-6)


def test_the_found_baseline_averages_the_whole_quiet_stretch(pulse, rng):
    X = 50 + 20 * pulse() + rng.normal(size=(200, 600))
    errors = (X - SensorResponse().fit_transform(X).values.reshape(X.shape))[:, 0] - 50
    assert np.sqrt(np.mean(errors**2)) < 1.3 / np.sqrt(100)


def test_with_no_quiet_stretch_the_first_steps_are_the_baseline(pulse):
    R = pulse(start=0)
    assert_allclose(SensorResponse().fit_transform([R])[0].ravel(), R - R[:3].mean())


def test_a_baseline_may_count_from_the_end_or_lie_past_it():
    X = [[1, 2, 4, 6], [3]]
    for baseline, first in (slice(-2, None), -4), (slice(9, 12), -5), (99, -2.25):
        assert SensorResponse(baseline=baseline).fit_transform(X).values[[0, 4], 0].tolist() == [
            first,
            0,
        ]


def test_a_zero_baseline_keeps_the_shape_and_the_direction(pulse):
    for sign in 1, -1:
        got = SensorResponse("fractional").fit_transform([sign * 7 * pulse()])[0].ravel()
        assert_allclose(got, sign * 100 * pulse() / pulse().max())


def test_normalising_removes_the_concentration_and_keeps_the_noise_small(pulse, rng):
    response = np.outer(pulse(), [3, -4]) + rng.normal(0, 0.01, (600, 2))
    weak, strong = ArrayNormaliser().fit_transform([response, 50 * response])
    assert_allclose(weak, strong)
    assert_allclose(weak[340], [0.6, -0.8], atol=0.01)
    assert np.abs(weak[:100]).max() < 0.01
    each_step = ArrayNormaliser("step").fit_transform([response]).values
    assert_allclose(np.linalg.norm(each_step, axis=1), 1)


@pytest.mark.parametrize("exposure", ["auto", (100, 350)])
@pytest.mark.parametrize(("baseline", "size"), [(0, 5), (80, -30), (1e8, 3), (1e-6, 1e-7)])
def test_a_first_order_response_has_the_features_of_theory(pulse, exposure, baseline, size):
    got = features([baseline + size * pulse()], exposure=exposure).iloc[0]
    rise, recovery = 20 * np.log(9), 30 * np.log(9)
    expected = {
        "steady": size,
        "peak": size,
        "range": abs(size),
        "area": size * (250 - 20),
        "rise time": rise,
        "rise slope": 0.8 * size / rise,
        "recovery time": recovery,
        "recovery slope": -0.8 * size / recovery,
    }
    assert_allclose(got[list(expected)], list(expected.values()), rtol=0.015)
    assert_allclose(got[["baseline", "final"]], [baseline, 0], rtol=0, atol=abs(size) / 1000)


def test_moving_averages_cosines_and_noise_agree_with_scipy(rng):
    x = rng.normal(0, 3, 5000)
    got = features([x]).iloc[0]
    for time in 3, 10, 100:
        average = lfilter([1 / time], [1, 1 / time - 1], np.diff(x))
        assert_allclose(got[[f"ema {time} max", f"ema {time} min"]], [average.max(), average.min()])
    assert_allclose(got.filter(like="cosine"), dct(x)[1:5] / len(x))
    assert_allclose(got[["noise", "mean"]], [3, x.mean()], rtol=0.04)


@pytest.mark.parametrize("end", [350, 600])
def test_the_exposure_is_found_from_all_channels_together(pulse, rng, end):
    flicker = rng.random(600) < 0.02
    rising, falling = pulse(end=end), 1e6 - 1e5 * pulse(end=end, rise=12, recovery=40)
    channels = [rng.normal(0, 1e9, 600), rising + rng.normal(0, 0.02, 600), falling, flicker]
    X = [np.column_stack([*channels, np.ones(600), np.full(600, np.nan)])]
    assert_allclose(ResponseFeatures().fit(X).exposures(X), [[100, end]], atol=3)


def test_with_no_response_the_exposure_is_the_whole_recording(rng):
    X = [np.ones(400), np.sin(np.arange(400) / 7), *rng.normal(size=(50, 400))]
    exposures = ResponseFeatures().fit(X).exposures(X)
    assert exposures[:2].tolist() == [[0, 400]] * 2
    assert np.median(exposures, axis=0).tolist() == [0, 400]
    assert features(X[2:])["rise time"].median() == 0


def test_with_no_recovery_its_features_are_zero(pulse, rng):
    got = features(pulse(end=600) + rng.normal(0, 0.03, (30, 600)))
    assert not got[["recovery time", "recovery slope"]].to_numpy().any()
    assert_allclose(got["steady"], 1, atol=0.02)


def test_noise_moves_the_features_little(pulse, rng):
    names = ["steady", "peak", "area", "rise time", "rise slope", "recovery time", "recovery slope"]
    errors = (
        features(pulse() + rng.normal(0, 0.02, (100, 600)))[names]
        / features([pulse()])[names].iloc[0]
    )
    assert_allclose(errors, 1, atol=0.2)
    assert_allclose(errors.mean(), 1, atol=0.04)


@pytest.mark.parametrize("path", ["recovers", "turns over", "emerges", "splits"])
def test_no_feature_jumps_as_one_shape_turns_into_another(pulse, rng, path):
    short, late = pulse(200, 30, 80, 5, 8), pulse(200, 120, 170, 5, 8)
    start, end = {
        "recovers": (pulse(200, 30, 200, 5, 8), short),
        "turns over": (short, -late),
        "emerges": (0 * short, short / 5),
        "splits": (short, late),
    }[path]
    noise = rng.normal(0, 0.01, 200)

    whole = features(noise + np.linspace(start, end, 2000))
    # Zoom in on each feature's largest change: a jump would keep its size, and a slope shrinks.
    for name, span in (whole.max() - whole.min()).items():
        X, table = noise + np.linspace(start, end, 2000), whole
        for _ in range(2):
            at = np.abs(np.diff(table[name])).argmax()
            table = features(X := np.linspace(X[at], X[at + 1], 100))
        assert np.abs(np.diff(table[name])).max() <= 1e-3 * span + 1e-12, name
