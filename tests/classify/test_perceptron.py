import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning

from patrec import InputError
from patrec.classify import Perceptron
from patrec.kernels import corrections

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
THREE = [[0, 0], [1, 1], [-1, 1]], [1, 2, 3]


def augmented(model):
    return np.c_[model.coef_, model.intercept_]


def by_hand(X, y, epochs, rate=1):
    """The weights after each correction."""
    X, weights = np.c_[X, np.ones(len(X))], np.zeros((y.max() + 1, X.shape[1] + 1))
    for x, own in [*zip(X, y, strict=True)] * epochs:
        rivals = weights @ x >= (weights @ x)[own]
        rivals[own] = False
        if rivals.any():
            weights = weights - rate * np.outer(rivals, x)
            weights[own] += rate * x
            yield weights


def test_the_three_class_exercise_comes_out_as_in_the_textbook():
    with warnings.catch_warnings(action="error"):
        model = Perceptron(shuffle=False, trace=True).fit(*THREE)
    assert augmented(model).tolist() == [[0, -2, 0], [2, 0, -2], [-2, 0, -2]]
    assert [(step["epoch"], step["sample"]) for step in model.history_] == [
        *[(1, 0), (1, 1), (1, 2)],
        (2, 0),
    ]
    assert (model.separated_, model.n_iter_, model.n_corrections_) == (True, 3, 4)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 5), st.sampled_from([1, 0.5]))
def test_each_step_follows_the_rule_and_the_pocket_has_the_best(seed, n_classes, rate):
    X, y = np.random.default_rng(seed).integers(-3, 4, (12, 3)), np.arange(12) % n_classes
    model = Perceptron(shuffle=False, eta0=rate, max_iter=8, trace=True).fit(X, y)
    expected = list(by_hand(X, y, 8, rate))
    assert_array_equal([np.c_[s["coef"], s["intercept"]] for s in model.history_], expected)

    def errors(weights):
        values = np.c_[X, np.ones(12)] @ weights.T
        return np.sum((values >= values[np.arange(12), y, None]).sum(axis=1) > 1)

    assert errors(augmented(model)) == min(map(errors, expected))


def test_against_the_rest_it_takes_scikit_learns_steps():
    X, y = load_iris(return_X_y=True)
    model = Perceptron("ovr", shuffle=False, max_iter=15, trace=True).fit(np.round(X * 10), y)
    peer = linear_model.Perceptron(shuffle=False, max_iter=15, tol=None).fit(np.round(X * 10), y)
    last = {step["plane"]: np.r_[step["coef"][0], step["intercept"]] for step in model.history_}
    assert_array_equal(list(last.values()), augmented(peer))


def test_a_start_that_separates_is_left_alone():
    model = Perceptron().set_params(margin=0).fit(CORNERS, [0, 0, 0, 1], [2, 2], -3)
    assert_allclose(augmented(model), [[2, 2, -3]])
    with pytest.raises(InputError, match=r"coef_init .* \(1, 2\)"):
        model.fit(CORNERS, [0, 0, 0, 1], coef_init=[1, 2, 3])


# In order, the weights cycle through four of which none gets three corners right.
@pytest.mark.parametrize(("shuffle", "best"), [(False, 0.5), (True, 0.75)])
def test_on_xor_it_stops_says_so_and_keeps_the_best_seen(shuffle, best):
    with pytest.warns(ConvergenceWarning, match="does not show whether .* linearly separable"):
        model = Perceptron(shuffle=shuffle).fit(CORNERS, [0, 1, 1, 0])
    assert not model.separated_
    assert model.score(CORNERS, [0, 1, 1, 0]) == best


@pytest.mark.parametrize("scheme", ["argmax", "ovo"])
@pytest.mark.parametrize("seed", range(5))
def test_separable_classes_are_separated_in_any_units(scheme, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 4))
    values = X @ random.normal(size=(4, 3))
    clear = np.diff(np.sort(values))[:, -1] > 0.3
    X, y = X[clear] * [1e-170, 1e-6, 1, 1e6] + [0, 0, 1e8, 0], values[clear].argmax(axis=1)
    model = Perceptron(scheme).fit(X, y)
    assert model.separated_
    assert model.score(X, y) == 1
    assert set(model.status(X)) == {"accepted"}


def test_with_few_errors_left_it_waits_for_a_thin_gap():
    X = np.random.default_rng(0).normal(size=(20_000, 50))
    clear = X[abs(X[:, 0] + X[:, 1]) > 0.028]
    assert Perceptron().fit(clear, clear[:, 0] + clear[:, 1] > 0).separated_
    assert Perceptron().fit(*load_digits(return_X_y=True)).separated_


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_the_default_copes_with_raw_measurements(load):
    X, y = load(return_X_y=True)
    assert Perceptron().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.92


@pytest.mark.parametrize("scheme", ["argmax", "ovr", "ovo"])
def test_tracing_and_pausing_change_nothing(scheme, monkeypatch):
    X, y = load_iris(return_X_y=True)
    plain = Perceptron(scheme, max_iter=12).fit(X, y)
    traced = Perceptron(scheme, max_iter=12, trace=True).fit(X, y)
    monkeypatch.setattr(corrections, "_BLOCK_WORK", 1000)
    for other in traced, Perceptron(scheme, max_iter=12).fit(X, y):
        assert_array_equal(augmented(other), augmented(plain))
    assert len(traced.history_) == plain.n_corrections_
    assert plain.n_iter_ == 12


def test_features_that_would_overflow_unscaled_are_refused():
    X = np.array(CORNERS) * 1e160
    assert Perceptron().fit(X, [0, 0, 0, 1]).separated_
    with pytest.raises(InputError, match="standardize=True"):
        Perceptron(shuffle=False).fit(X, [0, 0, 0, 1])
