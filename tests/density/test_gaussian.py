import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import kstest, multivariate_normal, multivariate_t, t

import patrec
from patrec import InputError
from patrec.density import Gaussian

RANDOM = np.random.default_rng(0)
X, NEW = np.split(RANDOM.normal(size=(60, 3)) @ RANDOM.normal(size=(3, 3)) + 5, [40])
METHODS = ["moments", "ml", "bayes"]
PRIOR = {
    "mean_prior": np.array([1.0, 2, 3]),
    "mean_precision_prior": 2.5,
    "covariance_prior": np.eye(3) + 0.5,
    "degrees_of_freedom_prior": 6,
}


@pytest.mark.parametrize("count", [4, 40])
@pytest.mark.parametrize(("method", "ddof"), [("moments", 1), ("ml", 0)])
def test_estimates_are_those_of_the_textbook(method, ddof, count):
    model, covariance = Gaussian(method).fit(X[:count]), np.cov(X[:count].T, ddof=ddof)
    expected = multivariate_normal(X[:count].mean(axis=0), covariance).logpdf(NEW)
    assert_allclose(model.covariance_, covariance)
    assert_allclose(model.score_samples(NEW), expected)
    assert model.score(NEW) == pytest.approx(expected.mean())


def test_bayes_follows_the_recursion_and_predicts_by_students_density():
    mean, weight, spread, degrees = PRIOR.values()
    for x in X:
        spread = spread + weight / (weight + 1) * np.outer(x - mean, x - mean)
        mean, weight, degrees = (weight * mean + x) / (weight + 1), weight + 1, degrees + 1
    model = Gaussian("bayes", **PRIOR).fit(X)
    assert (model.mean_precision_, model.degrees_of_freedom_) == (weight, degrees)
    assert_allclose(model.mean_, mean)
    assert_allclose(model.covariance_, spread / (degrees - 4))
    predictive = multivariate_t(mean, spread * (weight + 1) / weight / (degrees - 2), degrees - 2)
    assert_allclose(model.score_samples(NEW), predictive.logpdf(NEW))


@settings(max_examples=30)
@given(
    st.sampled_from([*map(Gaussian, METHODS), Gaussian("bayes", **PRIOR)]),
    st.sets(st.integers(1, 39)),
    st.sampled_from([0, 1e8]),
)
def test_any_way_of_feeding_the_rows_gives_the_batch_fit(estimator, cuts, offset):
    whole, stepwise = (Gaussian(**estimator.get_params()) for _ in range(2))
    for part in np.split(X + offset, sorted(cuts)):
        assert np.isfinite(stepwise.partial_fit(part).score_samples(NEW)).all()
    whole.fit(X + offset)
    assert_allclose(stepwise.mean_, whole.mean_, rtol=1e-12)
    assert_allclose(stepwise.covariance_, whole.covariance_, rtol=1e-6, atol=1e-6)


def test_a_saved_estimate_goes_on_learning(tmp_path):
    patrec.save(Gaussian("bayes", **PRIOR).fit(X[:7]), tmp_path / "model")
    resumed = patrec.load(tmp_path / "model").partial_fit(X[7:])
    assert resumed.score(NEW) == pytest.approx(Gaussian("bayes", **PRIOR).fit(X).score(NEW))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [2, 40])
def test_units_only_rescale_the_density(method, count):
    units = np.array([1e-9, 1, 1e6])
    plain, other = (Gaussian(method).fit(X[:count] * u).score_samples(NEW * u) for u in (1, units))
    assert_allclose(other + np.log(units).sum(), plain)


def test_samples_follow_the_predictive_density():
    model = Gaussian("bayes", mean_prior=0, covariance_prior=1).fit([[0.0]])
    assert kstest(model.sample(5000, 0)[:, 0], t(4, scale=(3 / 8) ** 0.5).cdf).pvalue > 0.01
    drawn = Gaussian().fit(X).sample(50_000, 0)
    assert_allclose(np.cov(drawn.T), np.cov(X.T), atol=0.1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "mle"),
        ("shrinkage", 2),
        ("mean_prior", [0, 0]),
        ("mean_precision_prior", -1),
        ("covariance_prior", np.ones((3, 3))),
        ("covariance_prior", np.tri(3)),
        ("degrees_of_freedom_prior", 2),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        Gaussian("bayes").set_params(**{name: value}).fit(X)


@pytest.mark.parametrize(("unit", "remedy"), [(1e200, "larger"), (1e-200, "smaller")])
def test_values_that_cannot_be_squared_are_refused(unit, remedy):
    with pytest.raises(InputError, match=f"{remedy} units"):
        Gaussian().fit(X * unit)
