import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from patrec import InputError
from patrec.neural import SingleLayer

BIPOLAR, AND = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), np.array([1, 0, 0, 0])
BINARY = (BIPOLAR + 1) // 2


def weights_of(model):
    return np.c_[model.coef_, model.intercept_]


def test_hebbs_rule_learns_the_bipolar_and_gate_by_the_textbook_steps():
    model = SingleLayer("threshold", "hebb", shuffle=False, trace=True).fit(BIPOLAR, AND)
    steps = [[*step["coef"][0], *step["intercept"]] for step in model.history_]
    assert steps == [[1, 1, 1], [0, 2, 0], [1, 1, -1], [2, 2, -2]]
    assert_array_equal(model.outputs(BIPOLAR)[:, 0], [1, -1, -1, -1])


def test_hebbs_rule_learns_nothing_from_a_target_of_zero():
    model = SingleLayer("threshold", "hebb", bipolar=False, shuffle=False).fit(BINARY, AND)
    assert_array_equal(weights_of(model), [[1, 1, 1]])


def test_the_delta_rule_learns_the_binary_and_gate_in_six_epochs():
    model = SingleLayer("threshold", bipolar=False, shuffle=False).fit(BINARY[::-1], AND[::-1])
    assert_array_equal(weights_of(model), [[2, 1, -2]])
    assert (4 * model.loss_curve_).tolist() == [1, 3, 3, 2, 1, 0]


def test_a_piecewise_linear_unit_learns_the_and_gate_exactly():
    model = SingleLayer("piecewise", shuffle=False, goal=1e-12).fit(BIPOLAR, AND)
    assert_allclose(model.outputs(BIPOLAR)[:, 0], [1, -1, -1, -1], atol=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=30, deadline=None)
@given(st.sampled_from(["threshold", "sigmoid", "piecewise"]), st.booleans(), st.integers(0, 99))
def test_the_delta_rule_follows_its_formula(activation, bipolar, seed):
    X, y, low = np.random.default_rng(seed).normal(size=(9, 2)), np.arange(9) % 3, -int(bipolar)
    function = {
        "threshold": lambda z: np.where(z > 0, 1, low),
        "sigmoid": lambda z: low + (1 - low) * expit(2 * z),
        "piecewise": lambda z: np.clip((1 + low) / 2 + 2 * z, low, 1),
    }[activation]
    model = SingleLayer(activation, slope=2, bipolar=bipolar, eta0=0.3, max_iter=1, shuffle=False)
    weights, augmented = np.zeros((3, 3)), np.c_[X, np.ones(9)]
    for x, targets in zip(augmented, np.where(np.eye(3)[y], 1, low), strict=True):
        weights += 0.3 * np.outer(targets - function(weights @ x), x)
    assert_allclose(weights_of(model.fit(X, y)), weights, atol=1e-12)
    assert_allclose(model.outputs(X), function(augmented @ weights.T), atol=1e-12)


def test_a_sigmoid_unit_settles_at_the_logistic_regression():
    X, y = make_classification(500, 4, n_redundant=0, flip_y=0.3, random_state=0)
    expected = LogisticRegression(C=1e9).fit(X, y).predict_proba(X)[:, 1:]
    assert_allclose(SingleLayer(bipolar=False).fit(X, y).outputs(X), expected, atol=0.05)


def test_xor_ends_at_the_cap_and_is_explained():
    with pytest.warns(ConvergenceWarning, match="no plane separates"):
        SingleLayer("threshold", shuffle=False, max_iter=50).fit(BINARY, [0, 1, 1, 0])


@pytest.mark.parametrize("activation", ["threshold", "sigmoid", "piecewise"])
def test_raw_features_need_no_scaling(activation):
    X, y = load_wine(return_X_y=True)
    assert SingleLayer(activation).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize(
    "setting",
    [{"activation": "relu"}, {"rule": "oja"}, {"eta0": 0}, {"slope": -1}, {"max_iter": 0}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SingleLayer(**setting).fit(BINARY, AND)
