import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, make_blobs, make_circles
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from patrec import InputError
from patrec.neural import RBFNetwork, rbf_network

X, Y = make_circles(300, noise=0.08, factor=0.5, random_state=0)


def test_the_outputs_are_a_ridge_regression_on_gaussians(monkeypatch):
    monkeypatch.setattr(rbf_network, "_CELLS_IN_A_BLOCK", 500)
    model = RBFNetwork(12, gamma=2, alpha=0.1, standardize=False).fit(X, Y)
    hidden = rbf_kernel(X, model.cluster_centers_, gamma=2)
    assert hidden.shape == (300, 12)
    assert_allclose(model.hidden_outputs(X), hidden)
    expected = Ridge(0.1).fit(hidden, np.eye(2)[Y]).predict(hidden)
    assert_allclose(model.class_scores(X), expected, atol=1e-9)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 1000))
def test_a_unit_for_each_row_interpolates(seed):
    rows, y = np.random.default_rng(seed).normal(size=(12, 4)), np.arange(12) % 3
    assert_allclose(
        RBFNetwork(12, gamma=1, alpha=0).fit(rows, y).class_scores(rows), np.eye(3)[y], atol=1e-6
    )


def test_the_centres_are_those_of_each_classs_clusters():
    corners = np.array([[0, 0], [9, 9], [0, 9], [9, 0]])
    rows, blob = make_blobs(200, centers=corners, cluster_std=0.3, random_state=0)
    centres = RBFNetwork(4).fit(rows, blob // 2).cluster_centers_
    assert sorted(centres.round().tolist()) == sorted(corners.tolist())


def test_a_class_gets_a_unit_but_no_more_than_its_distinct_rows():
    assert len(RBFNetwork(1).fit(X, Y).cluster_centers_) == 2
    assert len(RBFNetwork(50).fit(np.tile(X[:6], (20, 1)), np.tile(Y[:6], 20)).coef_.T) == 6


def test_left_out_errors_are_those_of_fitting_without_each_row():
    hidden, targets = rbf_kernel(X[:20], X[20:25]), np.eye(2)[Y[:20]]
    fits = (Ridge(0.3).fit(np.delete(hidden, i, 0), np.delete(targets, i, 0)) for i in range(8))
    expected = sum(
        ((fit.predict(hidden[[i]]) - targets[i]) ** 2).sum() for i, fit in enumerate(fits)
    )
    assert_allclose(
        rbf_network._left_out_errors(hidden, targets, np.arange(8), np.array([0.3])), expected
    )


def test_the_defaults_do_well_on_raw_features():
    assert RBFNetwork().fit(X[::2] * [1, 1e6], Y[::2]).score(X[1::2] * [1, 1e6], Y[1::2]) > 0.97
    digits, shown = load_digits(return_X_y=True)
    assert RBFNetwork().fit(digits[::2], shown[::2]).score(digits[1::2], shown[1::2]) > 0.95


@pytest.mark.parametrize("setting", [{"n_components": 0}, {"gamma": 0}, {"alpha": "gcv"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        RBFNetwork(**setting).fit(X, Y)


def test_too_many_units_are_refused():
    with pytest.raises(InputError, match="limit is 2,000"):
        RBFNetwork(5000).fit(np.arange(6000.0)[:, None], np.arange(6000) % 2)
