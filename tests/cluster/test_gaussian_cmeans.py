import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import patrec
from patrec.cluster import CMeans, GaussianCMeans, error_rate


def strips(angle, seed, count=2, rows=150):
    side = np.repeat(np.arange(count), rows)
    X = np.random.default_rng(seed).normal(size=(len(side), 2)) * [20, 1] + np.outer(side, [0, 9])
    return X @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]], side


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(0, np.pi), st.integers(0, 1000))
def test_it_separates_two_long_parallel_ellipses_that_cmeans_cuts_across(angle, seed):
    X, side = strips(angle, seed)
    assert error_rate(side, CMeans(2, random_state=seed).fit_predict(X)) > 0.3
    for n_clusters in 2, "auto":
        assert error_rate(side, GaussianCMeans(n_clusters, random_state=seed).fit_predict(X)) < 0.01


def test_it_separates_several_ellipses_and_crossed_ones():
    X, side = strips(0.6, 0, count=4)
    assert error_rate(side, GaussianCMeans(4, random_state=0).fit_predict(X)) < 0.01
    cross = np.r_[strips(0.5, 1, count=1)[0], strips(2, 2, count=1)[0]]
    assert error_rate(side[:300], GaussianCMeans(2, random_state=0).fit_predict(cross)) < 0.08


@pytest.mark.parametrize("n_features", [1, 2, 6])
def test_one_ellipse_is_one_cluster(n_features):
    random = np.random.default_rng(0)
    X = random.normal(size=(500, n_features)) @ random.normal(size=(n_features, n_features))
    assert GaussianCMeans(random_state=0).fit(X).n_clusters_ == 1


def test_samples_go_by_the_textbook_cost():
    X, _ = strips(1, 0)
    model, new = GaussianCMeans(2, random_state=0).fit(X[:220]), strips(0, 1)[0]
    costs = [
        np.log(np.linalg.det(S)) + ((new - m) @ np.linalg.inv(S) * (new - m)).sum(1) - 2 * np.log(w)
        for m, S, w in zip(model.cluster_centers_, model.covariances_, model.weights_, strict=True)
    ]
    assert_array_equal(model.predict(new), np.argmin(costs, axis=0))
    assert_array_equal(model.predict(X[:220]), model.labels_)


def test_each_gaussian_is_that_of_its_samples():
    X, _ = strips(1, 0, rows=6000)  # more than the starts are compared on
    model = GaussianCMeans(2, random_state=0).fit(X)
    for cluster in range(2):
        members = X[model.labels_ == cluster]
        assert_allclose(model.cluster_centers_[cluster], members.mean(axis=0))
        assert_allclose(model.covariances_[cluster], np.cov(members.T), rtol=1e-3)
        assert model.weights_[cluster] == len(members) / len(X)


def test_the_trace_ends_when_no_sample_moves_and_is_saved(tmp_path):
    X, _ = strips(0, 0)
    model = GaussianCMeans(init=[[-3, 0], [3, 9]], trace=True).fit(X)
    patrec.save(model, tmp_path / "model")
    steps = patrec.load(tmp_path / "model").history_
    assert len(steps) == model.n_iter_ > 1
    assert steps[0]["moved"] > steps[-1]["moved"] == 0
    assert_array_equal(steps[-1]["labels"], model.labels_)
    assert_allclose(steps[-1]["covariances"], model.covariances_)
    assert not hasattr(model.set_params(trace=False).fit(X), "history_")


def test_stopping_at_the_cap_is_said():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        GaussianCMeans(init=[[-3, 0], [3, 9]], max_iter=1).fit(strips(0, 0)[0])


def test_an_empty_cluster_is_refilled():
    model = GaussianCMeans(init=[[0, 0], [0, 9], [1e6, 1e6]]).fit(strips(0, 0)[0])
    assert set(model.labels_) == {0, 1, 2}


def test_a_column_of_two_values_does_not_outweigh_real_clusters():
    X, side = strips(0.3, 0)
    X = np.c_[X, np.random.default_rng(0).integers(2, size=len(X))]
    assert error_rate(side, GaussianCMeans(2, random_state=0).fit_predict(X)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": 4}, "3 distinct points"),
        ({"covariance": "shared"}, "covariance must be"),
        ({"init": "first"}, "init must be"),
        ({"init": [[0, 0]]}, "rows of 1 number, all finite"),
        ({"init": [[0]], "n_clusters": 2}, "Set n_clusters=1"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(patrec.InputError, match=message):
        GaussianCMeans(**options).fit([[0], [1], [2], [2]])


def test_a_sample_at_the_end_of_a_strip_gets_no_cluster_of_its_own():
    side = np.repeat([0, 1], 200)
    strips = np.random.default_rng(0).normal(size=(400, 2)) * [10, 0.3] + np.outer(side, [0, 3])
    assert {GaussianCMeans(random_state=seed).fit(strips).n_clusters_ for seed in range(6)} == {2}
