import numpy as np
import pytest
from numpy.testing import assert_allclose

from patrec import InputError
from patrec.classify import Logistic


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_penalised_log_loss_has_no_slope_at_the_fit(n_classes):
    random = np.random.default_rng(0)
    y = random.integers(n_classes, size=300)
    X = (random.normal(size=(300, 3)) + y[:, None]) * [1, 100, 0.01]
    model = Logistic(0.05).fit(X, y)
    misses = model.predict_proba(X) - np.eye(n_classes)[y]
    slopes = misses.T @ ((X - X.mean(axis=0)) / X.std(axis=0)) / len(X) + 0.05 * model.coef_
    assert_allclose(slopes, 0, atol=1e-3)


def test_with_more_features_than_rows_it_has_no_slope_either():
    random = np.random.default_rng(0)
    y = random.integers(3, size=20)
    X = np.tile(random.normal(size=(20, 70)) + y[:, None], (2, 1)).repeat(2, axis=1)
    model, y = Logistic(0.05).fit(X, np.tile(y, 2)), np.tile(y, 2)
    misses = model.predict_proba(X) - np.eye(3)[y]
    slopes = misses.T @ ((X - X.mean(axis=0)) / X.std(axis=0)) / len(X) + 0.05 * model.coef_
    assert_allclose(slopes, 0, atol=1e-3)
    assert_allclose(misses.mean(axis=0), 0, atol=1e-3)


@pytest.mark.parametrize("width", [1, 10])
def test_constant_features_leave_the_classes_shares(width):
    X = np.full((4, width), 7.0)
    assert_allclose(Logistic().fit(X, [0, 1, 1, 1]).predict_proba(X), [[0.25, 0.75]] * 4, atol=1e-3)


def test_a_penalty_of_zero_is_refused():
    with pytest.raises(InputError, match="penalty"):
        Logistic(0).fit([[0], [1]], [0, 1])
