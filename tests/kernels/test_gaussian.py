import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from patrec.kernels.gaussian import log_densities

seeds = st.integers(0, 2**16).map(np.random.default_rng)
offsets = st.sampled_from([0, 1e8])


@given(seeds, st.integers(1, 70), st.integers(1, 20), st.integers(1, 4), offsets)
def test_full_covariances_match_scipy(random, count, width, n_gaussians, offset):
    X, means = np.split(offset + 3 * random.normal(size=(count + n_gaussians, width)), [count])
    roots = random.normal(size=(n_gaussians, width, width + 3))
    covariances = roots @ roots.transpose(0, 2, 1)
    expected = [
        multivariate_normal(mean, covariance).logpdf(X).reshape(count)
        for mean, covariance in zip(means, covariances, strict=True)
    ]
    factors = np.linalg.inv(np.linalg.cholesky(covariances))
    assert_allclose(log_densities(X, means, factors).T, expected, rtol=1e-9)


@given(seeds, st.sampled_from([1, 33, 9000]), st.integers(1, 9), offsets)
def test_diagonal_covariances_match_scipy(random, count, width, offset):
    X, means = np.split(offset + random.normal(size=(count + 3, width)), [count])
    deviations = random.lognormal(size=(3, width))
    expected = norm.logpdf(X[:, None], means, deviations).sum(axis=2)
    assert_allclose(log_densities(X, means, 1 / deviations, n_jobs=3), expected, atol=1e-9)


def test_a_far_row_has_a_finite_log_density():
    factors = np.array([[[1e10, 0], [-1e10, 1e10]]])  # so that ∞ − ∞ comes up
    densities = log_densities(np.array([[1e300, 1e300], [1e200, 0]]), np.zeros((1, 2)), factors)
    assert ((densities < -1e299) & np.isfinite(densities)).all()


@pytest.mark.parametrize(("means", "factors"), [((2, 4), (2, 4)), ((2, 3), (1, 3, 3))])
def test_shapes_that_disagree_are_refused(means, factors):
    with pytest.raises(ValueError, match="differ"):
        log_densities(np.ones((5, 3)), np.ones(means), np.ones(factors))
