import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from patrec.signals import Aligner, Deblurrer, Denoiser, Quantiser, Resampler


def through(model, x):
    return model.fit_transform([x])[0].squeeze()


def tone(frequency, length=2000):
    return np.sin(2 * np.pi * frequency * np.arange(length) + 1)


def rms(x):
    return np.sqrt(np.mean(np.square(x)))


def lagged(x, time):
    return lfilter([1 - np.exp(-1 / time)], [1, -np.exp(-1 / time)], x)


def test_an_average_of_nine_steps_leaves_a_third_of_the_noise(rng):
    assert rms(through(Denoiser(window=9), rng.normal(size=50_000))) == pytest.approx(1 / 3, 0.03)


def test_the_median_removes_spikes_even_at_the_ends_and_keeps_an_edge():
    step = np.repeat([0.0, 1.0], 20)
    assert_array_equal(through(Denoiser("median"), step + 99 * (np.arange(40) % 13 == 0)), step)


def test_savitzky_golay_keeps_a_polynomial_and_has_the_published_weights():
    parabola = (np.arange(30) - 11.0) ** 2
    assert_allclose(through(Denoiser("savgol", window=11), parabola), parabola, atol=1e-9)
    assert_allclose(35 * through(Denoiser("savgol"), np.eye(15)[7])[5:10], [-3, 12, 17, 12, -3])


@pytest.mark.parametrize("frequency", [0.02, 0.1, 0.2])
def test_butterworth_has_its_gain_and_no_delay(frequency):
    gain = 1 / (1 + (np.tan(np.pi * frequency) / np.tan(np.pi * 0.1)) ** 8)
    got = through(Denoiser("butterworth", order=4), 1e8 + tone(frequency)) - 1e8
    assert_allclose(got[200:-200], gain * tone(frequency)[200:-200], atol=1e-6)


@pytest.mark.parametrize("method", ["inverse", "wiener"])
def test_undoing_the_lag_restores_a_step(method):
    step = np.repeat([0.0, 1.0, 0.3], 60)
    slow = 500 + np.column_stack([lagged(step, 4), lagged(step, 25)])
    got = through(Deblurrer([4, 25], method=method), slow)
    assert_allclose(got, 500 + np.column_stack([step, step]), rtol=0, atol=1e-9)


def test_the_wiener_filter_has_the_gain_of_theory():
    frequency, a = 0.02, np.exp(-1 / 10)
    delay = np.exp(-2j * np.pi * frequency)
    signal = abs((1 - a) / (1 - a * delay) / (1 - delay)) ** 2
    got = through(Deblurrer(10, noise=3), lagged(tone(frequency), 10))
    assert_allclose(got[300:-300], signal / (signal + 9) * tone(frequency)[300:-300], atol=1e-6)


def test_the_wiener_filter_learns_the_noise_and_beats_both_the_inverse_and_the_sensor(rng):
    walks = rng.normal(size=(20, 500)).cumsum(axis=1)
    read = lagged(walks, 15) + rng.normal(0, 0.5, walks.shape)
    model = Deblurrer(15).fit(read)
    assert model.noises_ == pytest.approx([0.5], rel=0.25)
    error = rms(model.transform(read).values.ravel() - walks.ravel())
    inverse = Deblurrer(15, method="inverse").fit_transform(read).values.ravel()
    assert error < min(rms(inverse - walks.ravel()) / 5, rms(read - walks) / 2)


@pytest.mark.parametrize("length", [2, 7, 100, 333])
def test_resampling_keeps_a_line_from_end_to_end(length):
    X = [1e8 + np.linspace(-3, 5, size) for size in (2, 3, 10, 100, 1001)]
    for got in Resampler(length).fit_transform(X):
        assert_allclose(got.ravel() - 1e8, np.linspace(-3, 5, length), atol=1e-6)


@pytest.mark.parametrize("rate", [0.1, 0.37, 1, 2.5])
def test_a_slow_tone_is_sampled_at_the_new_rate(rate):
    got = through(Resampler(rate=rate), tone(0.004, 2001))
    assert_allclose(got, tone(0.004 / rate, round(2000 * rate) + 1), atol=0.01)


@pytest.mark.parametrize("frequency", [0.055, 0.098, 0.31])
def test_a_tone_above_the_new_nyquist_frequency_is_60_db_down(frequency):
    assert rms(through(Resampler(rate=0.1), tone(frequency, 4000))[40:-40]) < 1e-3 * 0.5**0.5


def test_the_default_length_is_the_median():
    assert set(Resampler().fit_transform([range(5), range(9), range(99)]).lengths) == {9}


@pytest.mark.parametrize("by", ["onset", "correlation"])
@pytest.mark.parametrize("lasts", [80, 999])
def test_delayed_copies_are_brought_together(pulse, rng, by, lasts):
    def recordings(onsets):
        return [
            rng.uniform(0, 99)
            + np.outer(pulse(rng.integers(280, 320), at, at + lasts, 8, 12), [1, -1e3])
            * rng.uniform(1, 3)
            for at in onsets
        ]

    model, onsets = Aligner(by).fit(recordings([40, 55, 60, 72, 90])), np.array([20, 61, 130])
    new = recordings(onsets)
    assert_array_equal(model.shifts(new), 60 - onsets)
    assert_array_equal(model.transform(new)[2][:-70], new[2][70:])
    assert np.abs(model.set_params(max_shift=5).fit(new).shifts(new)).max() == 5


def test_correlation_aligns_a_noisy_wave_packet(rng):
    delays, t = rng.integers(-30, 30, 40), np.arange(200) - 100
    moved = t - delays[:, None]
    X = np.sin(moved / 2) * np.exp(-((moved / 8) ** 2)) + rng.normal(0, 0.05, moved.shape)
    assert np.ptp(Aligner("correlation").fit(X).shifts(X) + delays) <= 1


@pytest.mark.parametrize("bits", [6, 8, 12, 16])
def test_each_bit_gains_six_decibels(bits):
    sine = tone(2**0.5 / 100, 50_000)
    ratio = 20 * np.log10(rms(sine) / rms(through(Quantiser(bits), sine) - sine))
    assert ratio == pytest.approx(6.02 * bits + 1.76, abs=0.3)


def test_codes_run_over_each_channels_range_and_saturate():
    model = Quantiser(3, limits=(0, [8, 80]), codes=True)
    assert through(model, [[-5, 0], [3.5, 35], [8, 1e9]]).tolist() == [[0, 0], [3, 3], [7, 7]]
