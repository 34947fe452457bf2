import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from patrec.signals import RandomConvolutions, SpectrumFeatures


@pytest.mark.parametrize("length", [33, 128, 1000])
def test_white_noise_fills_each_band_by_its_width_at_any_length(rng, length):
    model = SpectrumFeatures().fit(rng.normal(size=(5, 128)))
    powers = np.exp(model.transform(1e8 + rng.normal(0, 3, (1000, length)))).mean(axis=0)
    resolved = model.edges_[:-1] > 1.5 / length  # the mean takes the lowest frequencies with it
    assert_allclose(powers[resolved], (9 * 2 * np.diff(model.edges_))[resolved], rtol=0.1)


@pytest.mark.parametrize("length", [200, 777, 4000])
def test_a_tone_puts_its_power_in_its_band_at_any_length(rng, length):
    model = SpectrumFeatures(8).fit(rng.normal(size=(5, 200)))
    tone = 4 * np.sin(2 * np.pi * model.edges_[6:8].mean() * np.arange(length))
    powers = np.exp(model.transform([tone])[0])
    assert_allclose(powers, 8 * np.eye(8)[6], atol=0.01)


def test_convolutions_agree_with_their_definition(rng):
    X = [rng.normal(size=(length, 3)).cumsum(axis=0) for length in (1, 2, 9, 33, 300)]
    model = RandomConvolutions(4096, random_state=0).fit(X)
    for steps, got in zip(X, model.transform(X), strict=True):
        scaled, expected = (steps - model.origins_) / model.scales_, []
        for bank, dilation in enumerate(model.dilations_):
            radius, length = model.radii_[bank], len(steps)
            mixed = pd.Series(scaled @ model.mixtures_[bank])
            mixed = np.pad(mixed.rolling(2 * radius + 1, 1, center=True).mean(), 4 * dilation)
            taps = np.lib.stride_tricks.sliding_window_view(mixed, 8 * dilation + 1)[:, ::dilation]
            margin = 0 if model.padded_[bank] else min(4 * dilation, length // 4)
            stride = 1 + min(radius // 2, length // 128)
            outputs = taps[margin : length - margin : stride] @ model.weights_[bank]
            expected.append((outputs[:, None] > model.biases_[bank]).mean(axis=0))
        assert np.mean(np.abs(got - np.ravel(expected)) > 1e-6) < 1e-3  # but for rounding


@pytest.mark.parametrize("count", [1, 33, 1000, 10_000])
def test_as_many_float32_features_come_out_as_were_asked_for(rng, count):
    got = RandomConvolutions(count).fit_transform(rng.normal(size=(3, 20)))
    assert (got.shape, got.dtype) == ((3, count), np.float32)


def test_the_biases_are_spread_evenly_over_the_quantiles(rng):
    shares = RandomConvolutions(random_state=0).fit_transform(rng.normal(size=(50, 200, 2)))
    deciles = np.linspace(0.1, 0.9, 9)
    assert_allclose(np.quantile(shares.mean(axis=0), deciles), deciles, atol=0.03)


def test_units_and_offsets_do_not_matter_even_for_whole_numbers(rng):
    X = rng.integers(0, 4, (20, 50, 3))
    model = RandomConvolutions(2000, random_state=0)
    changed = model.fit_transform(X * [1e-6, 1, 1e6] + [0, 1e8, -5])
    assert np.mean(changed != model.fit_transform(X)) < 1e-3


def test_a_shape_is_recognised_anywhere_in_recordings_of_any_length(rng):
    y, X = np.arange(120) % 3, []
    shapes = np.array([np.ones(30), np.linspace(0, 1, 30), np.linspace(1, 0, 30)])
    for label in y:
        X.append(rng.normal(size=(rng.integers(60, 120), 2)))
        start = rng.integers(5, len(X[-1]) - 35)
        X[-1][start : start + 30, 1] += 6 * shapes[label]
    model = make_pipeline(RandomConvolutions(random_state=0), RidgeClassifier())
    assert model.fit(X[:60], y[:60]).score(X[60:], y[60:]) >= 0.95


def test_the_length_shows_only_if_it_tells_the_class_and_only_within_the_training_range(rng):
    y = np.arange(40) % 2
    X = [np.sin(np.arange(rng.integers(400, 500) + 400 * label) / 3) for label in y]
    later = [np.sin(np.arange(length) / 3) for length in (450, 850, 900, 5000)]

    def gaps(labels):
        model = RandomConvolutions(500, random_state=0).fit(X, labels)
        return np.abs(np.diff(model.transform(later), axis=0)).mean(axis=1)

    assert gaps(y)[0] > 2 * gaps(None)[0]
    assert gaps(y)[2] == pytest.approx(gaps(None)[2], rel=1e-3)
    assert_allclose(gaps(np.arange(40) // 20), gaps(None))
    assert_allclose(gaps(rng.normal(size=40)), gaps(None))


def test_parts_that_do_not_fit_never_reach_the_kernel(rng):
    X = rng.normal(size=(3, 20, 2))
    for name in "mixtures_", "dilations_", "radii_", "padded_", "weights_", "biases_":
        model = RandomConvolutions(100).fit(X)
        setattr(model, name, getattr(model, name)[1:])
        with pytest.raises(ValueError, match="do not fit"):
            model.transform(X)
