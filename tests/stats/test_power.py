import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import yeojohnson, yeojohnson_normmax
from sklearn.preprocessing import scale

from patrec.stats.power import PowerTransform
from patrec.stats.scaling import GuardedScaling

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOISE = np.random.default_rng(0).normal(size=1500)
X = scale(np.c_[NOISE, np.exp(NOISE / 3), np.exp(NOISE), -np.exp(NOISE), NOISE**2, NOISE**3])


def test_columns_are_transformed_as_by_scipy_and_standardised():
    model = PowerTransform.fit(X)
    expected = [yeojohnson(column, power) for column, power in zip(X.T, model.powers, strict=True)]
    assert_allclose(model.transform(X), scale(np.transpose(expected)), atol=1e-9)


def test_powers_are_within_half_a_grid_step_of_the_most_likely():
    likeliest = np.array([yeojohnson_normmax(column) for column in X.T])
    half_steps = np.where((likeliest > -1.4) & (likeliest < 3.4), 0.2, 0.5)
    assert (np.abs(PowerTransform.fit(X).powers - likeliest) <= half_steps).all()


def test_columns_of_one_or_two_values_are_left_as_they_are():
    flags = scale(np.c_[np.zeros(100), np.arange(100) < 5])
    rows = np.linspace(-9, 9, 20).reshape(10, 2)
    assert_allclose(PowerTransform.fit(flags).transform(rows), rows, atol=1e-9)


def test_the_wildest_guarded_readings_stay_finite_and_in_order():
    readings = np.array([-1e308, -1e10, -10, 0, 10, 1e10, 1e308])[:, None] * np.ones(X.shape[1])
    transformed = PowerTransform.fit(X).transform(GuardedScaling.fit(X).transform(readings))
    assert np.isfinite(transformed).all()
    assert (np.diff(transformed, axis=0) >= 0).all()
