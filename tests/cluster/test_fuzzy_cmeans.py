import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from patrec.cluster import FuzzyCMeans, error_rate
from patrec.errors import DataNote, InputError

IRIS = load_iris().data


def memberships(X, centres, m):
    return softmax(-np.log(cdist(X, centres, "sqeuclidean")) / (m - 1), axis=1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.sampled_from([7, 32, 33, 1100]), st.integers(1, 5)),
    count=st.integers(1, 5),
    m=st.sampled_from([1.05, 1.0625, 1.3, 1.5, 2, 3.7, 30]),
)
def test_steps_follow_the_formulas(shape, count, m):
    random = np.random.default_rng(0)
    X = random.normal(size=shape)
    centres = X[:count] + 0.1
    with warnings.catch_warnings(action="ignore"):
        model = FuzzyCMeans(m=m, init=centres, max_iter=2, tol=0).fit(X)
    for _ in range(2):
        weights = memberships(X, centres, m) ** m
        centres = weights.T @ X / weights.sum(axis=0)[:, None]
    assert_allclose(model.cluster_centers_, centres, atol=1e-10)
    new = random.normal(size=shape)
    assert_allclose(model.predict_proba(new), memberships(new, centres, m), atol=1e-9)
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    assert model.objective_ == pytest.approx((model.memberships_**m * squares).sum())


def test_the_objective_never_rises():
    model = FuzzyCMeans(m=2, init=IRIS[:3], trace=True).fit(IRIS)
    objectives = [step["objective"] for step in model.history_]
    assert len(objectives) == model.n_iter_ + 1
    assert (np.diff(objectives) < 0).all()
    assert objectives[-1] == pytest.approx(model.objective_)
    assert_allclose(model.history_[0]["centers"], IRIS[:3])
    assert_allclose(model.history_[-1]["memberships"], model.memberships_)


@pytest.mark.parametrize("m", [1.0001, 1.5, 2, 5])
def test_a_sample_on_a_centre_belongs_to_it_alone(m):
    X = np.repeat([[0.1, 0.7], [0.3, 0.2], [0.9, 0.6]], 7, axis=0)
    with warnings.catch_warnings(action="error"):
        model = FuzzyCMeans(m=m, init=X[::7]).fit(X)
    assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(3), atol=1e-15)
    assert_allclose(model.cluster_centers_, X[::7])


def test_the_default_m_is_2_in_few_dimensions():
    assert FuzzyCMeans(3, random_state=0).fit(IRIS).m_ == 2


def test_the_default_m_keeps_the_centres_apart_in_100_dimensions():
    random, y = np.random.default_rng(0), np.arange(400) % 5
    means = 0.6 * random.normal(size=(5, 100))
    X = means[y] + random.normal(size=(400, 100))
    model = FuzzyCMeans(5, random_state=0).fit(X)
    assert error_rate(y, model.labels_) < 0.02
    assert pdist(model.cluster_centers_).min() > pdist(means).min() / 2
    with pytest.warns(DataNote, match="run together"):
        FuzzyCMeans(5, m=2, random_state=0).fit(X)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_start_finds_each_of_many_clusters(seed):
    y = np.arange(2940) % 49
    X = 7 * np.c_[y % 7, y // 7] + np.random.default_rng(seed).normal(size=(len(y), 2))
    assert error_rate(y, FuzzyCMeans(49, random_state=seed).fit_predict(X)) < 0.005


def test_threads_change_nothing():
    X = np.random.default_rng(0).normal(size=(20_000, 12))
    with warnings.catch_warnings(action="ignore"):
        one, many = (FuzzyCMeans(m=1.2, init=X[:20], max_iter=3, n_jobs=n).fit(X) for n in (1, 3))
    assert_array_equal(one.memberships_, many.memberships_)


def test_stopping_at_the_cap_is_said():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert FuzzyCMeans(m=2, init=IRIS[::50], max_iter=2).fit(IRIS).n_iter_ == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"m": m}, "m must be above 1") for m in (1, 0.5, -2, np.nan, np.inf, None)),
        ({"n_clusters": 150}, "149 distinct points"),
        ({"n_clusters": 2, "init": IRIS[:3]}, "Set n_clusters=3"),
        ({"init": IRIS[[0, 0]]}, "equal"),
        ({"init": IRIS[:2, :2]}, "rows of 4"),
        ({"tol": -1}, "tol"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        FuzzyCMeans(**settings).fit(IRIS)


def test_too_many_memberships_are_refused():
    with pytest.raises(InputError, match="1 GiB"):
        FuzzyCMeans(2000).fit(np.arange(100_000.0)[:, None])
