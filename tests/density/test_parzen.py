import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import gaussian_kde, norm
from sklearn.neighbors import KernelDensity

from patrec import InputError
from patrec.density import Parzen

X, NEW = np.split(np.random.default_rng(0).normal(size=(330, 3)), [300])
LINE, NEW_LINE = np.split(np.random.default_rng(1).normal(size=(3000, 1)), [1000])


def by_definition(rows, samples, width):
    powers = -cdist(rows, samples, "sqeuclidean") / 2 / width**2
    return logsumexp(powers, axis=1, b=1 / len(samples)) + rows.shape[1] * norm.logpdf(0, 0, width)


def shortfall(samples):
    """Of the mean log-density on new standard normal values, against the true density's."""
    logs = Parzen().fit(samples).score_samples(NEW_LINE)
    return np.mean(norm.logpdf(NEW_LINE[:, 0]) - logs)


@pytest.mark.parametrize("distance", [1, 1000])
@pytest.mark.parametrize("bandwidth", [0.05, 0.5, 5])
def test_a_number_gives_the_values_of_scikit_learn_near_and_far(bandwidth, distance):
    peer = KernelDensity(bandwidth=bandwidth, leaf_size=len(X), breadth_first=False).fit(X)
    model, rows = Parzen(bandwidth).fit(X), NEW * distance
    assert model.bandwidth_ == bandwidth
    assert_allclose(model.score_samples(rows), by_definition(rows, X, bandwidth), 1e-12, 1e-6)
    if bandwidth > 0.1:  # with narrower windows the peer's running bounds lose their digits
        assert_allclose(model.score_samples(rows), peer.score_samples(rows), rtol=1e-6)
        assert model.score(rows) == pytest.approx(peer.score(rows))


@settings(max_examples=40)
@given(
    st.integers(0, 99).map(np.random.default_rng),
    st.sampled_from([1, 3, 65, 2100]),
    st.integers(1, 9),
    st.sampled_from([1e-7, 0.003, 0.03, 0.3, 100]),
    st.sampled_from([0, 1e6]),
)
def test_any_size_and_width_follows_the_definition(random, count, width, bandwidth, offset):
    samples = offset + random.standard_t(2, size=(count, width))
    near = random.choice(samples, 20) + bandwidth * random.normal(size=(20, width))
    rows = np.r_[near, offset + 30 * random.normal(size=(15, width))]
    logs = Parzen(bandwidth).fit(samples).score_samples(rows)
    assert_allclose(logs, by_definition(rows, samples, bandwidth), rtol=1e-9, atol=3e-4)


def test_a_row_does_not_depend_on_its_company_or_the_threads():
    samples, rows = np.split(np.random.default_rng(0).normal(size=(9000, 8)), [5000])
    rows[::7] *= 100
    one, many = (Parzen(0.3, n_jobs=n).fit(samples) for n in (1, 3))
    assert_array_equal(many.score_samples(rows)[5:50], one.score_samples(rows[5:50]))


@pytest.mark.parametrize("rule", ["scott", "silverman"])
def test_the_rules_of_thumb_are_those_of_scipy(rule):
    peer = gaussian_kde(5 * LINE[:, 0], rule)
    assert Parzen(rule).fit(5 * LINE).bandwidth_ == pytest.approx(peer.covariance**0.5, rel=1e-3)


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(LINE, id="plain"),
        pytest.param(np.repeat(LINE[:300], 4, axis=0), id="copies"),
        pytest.param(np.round(LINE * 10) / 10, id="fine steps"),
        pytest.param(np.round(LINE * 2) / 2, id="coarse steps"),
        pytest.param(np.r_[LINE, [[1e9], [-300]]], id="wild readings"),
    ],
)
def test_the_default_is_close_to_the_true_density(samples):
    assert shortfall(samples) < 0.04


def test_the_default_resolves_modes_that_a_rule_of_thumb_blurs():
    modes = 30 * (np.arange(1000)[:, None] % 4)
    samples, rows = LINE + modes, NEW_LINE[:1000] + modes
    best = max(Parzen(each).fit(samples).score(rows) for each in np.geomspace(0.1, 2, 12))
    assert Parzen().fit(samples).score(rows) > best - 20
    assert Parzen("scott").fit(samples).score(rows) < best - 1000


def test_units_only_rescale_the_default():
    units = np.array([1e-9, 1, 1e6])
    assert_allclose(Parzen().fit(X * units).widths_, Parzen().fit(X).widths_ * units, rtol=1e-4)


def test_it_integrates_to_one_and_samples_have_its_variance():
    model, grid = Parzen().fit(LINE), np.linspace(-8, 8, 801)
    assert np.trapezoid(np.exp(model.score_samples(grid[:, None])), grid) == pytest.approx(1)
    variance = LINE.var() + model.bandwidth_**2
    assert model.sample(100_000, 0).var() == pytest.approx(variance, rel=0.02)


@pytest.mark.parametrize("value", [0, -1, np.inf, np.nan, None, "best", [1, 2], [1, 0, 1]])
def test_a_bad_bandwidth_is_refused(value):
    with pytest.raises(InputError, match="bandwidth"):
        Parzen(value).fit(X)
