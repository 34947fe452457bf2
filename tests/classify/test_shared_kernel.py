import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.exceptions import ConvergenceWarning

from patrec import InputError
from patrec.classify import DensityBayes, SharedKernelClassifier
from patrec.density import GaussianMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TYPES = ["full", "tied", "diag", "spherical"]


def overlapping(count, seed=0):
    """Each of three classes has a cluster of its own, and a part of one that they all share."""
    random, y = np.random.default_rng(seed), np.arange(count) % 3
    return random.normal(size=(count, 3)) + 4 * np.eye(3)[y] * (random.random((count, 1)) < 0.6), y


X, Y = overlapping(240)
NEW, _ = overlapping(60, seed=1)


def fitted(sharing, **options):
    return SharedKernelClassifier(2, sharing=sharing, random_state=0, **options).fit(X, Y)


def kernel_densities(rows, means, covariances):
    pairs = zip(means, covariances, strict=True)
    return np.transpose([multivariate_normal(*pair).pdf(rows) for pair in pairs])


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.sampled_from([0, 0.1, 0.5, 1]),
    st.sampled_from(TYPES),
    st.sampled_from([9, 150]),
)
def test_the_likelihood_never_falls(seed, sharing, kind, count):
    model = SharedKernelClassifier(3, sharing=sharing, covariance_type=kind, tol=1e-5, max_iter=40)
    (likelihoods,) = (
        model.set_params(random_state=seed).fit(*overlapping(count, seed)).lower_bounds_
    )
    assert (np.diff(likelihoods) > -1e-9).all()


@pytest.mark.parametrize("kind", TYPES)
def test_no_sharing_is_a_separate_mixture_for_each_class(kind):
    separate = DensityBayes(GaussianMixture(2, covariance_type=kind, random_state=0)).fit(X, Y)
    model = fitted(0, covariance_type=kind)
    assert_allclose(model.log_likelihoods(NEW), separate.log_likelihoods(NEW))
    assert not model.weights_[np.arange(3)[:, None] != model.owners_].any()


def test_a_little_sharing_is_close_to_none():
    none, little = (fitted(sharing, tol=0, max_iter=4) for sharing in (0, 1e-12))
    assert_allclose(little.predict_proba(NEW), none.predict_proba(NEW), atol=1e-6)


@pytest.mark.parametrize("sharing", [0, 0.4, 1])
def test_a_step_follows_the_equations(sharing):
    model = fitted(sharing, reg_covar=0, trace=True, tol=0, max_iter=2)
    before, after = model.history_
    affinities = np.where(Y[:, None] == model.owners_, 1, sharing)
    terms = kernel_densities(X, before["means"], before["covariances"])
    terms *= affinities * before["weights"][Y]
    shares = terms / terms.sum(axis=1, keepdims=True)
    assert after["log_likelihood"] == pytest.approx(np.log(terms.sum(axis=1)).mean())
    assert_allclose(model.weights_, [shares[k == Y].mean(axis=0) for k in range(3)], atol=1e-12)
    assert_allclose(model.means_, [np.average(X, 0, each) for each in shares.T])
    assert_allclose(model.covariances_, [np.cov(X.T, ddof=0, aweights=each) for each in shares.T])
    densities = kernel_densities(NEW, model.means_, model.covariances_) @ model.weights_.T
    assert_allclose(model.log_likelihoods(NEW), np.log(densities))


def test_the_average_is_the_mean_of_five_densities():
    each = [np.exp(fitted(sharing).log_likelihoods(NEW)) for sharing in np.linspace(0, 1, 5)]
    assert_allclose(np.exp(fitted("average").log_likelihoods(NEW)), np.mean(each, axis=0))


def test_a_common_cluster_is_shared():
    model = fitted(1, tol=1e-5)
    common = np.linalg.norm(model.means_, axis=1) < 2
    foreign = np.arange(3)[:, None] != model.owners_
    assert (model.weights_ * foreign)[:, common].sum() > 0.3


def test_stopping_at_the_cap_is_said():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        fitted(0.5, max_iter=2, tol=0)


@pytest.mark.parametrize("value", [-0.1, 1.5, np.nan, "mean", None])
def test_a_bad_sharing_is_refused(value):
    with pytest.raises(InputError, match="sharing"):
        fitted(value)
