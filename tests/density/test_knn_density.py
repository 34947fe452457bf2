import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm

from patrec import InputError
from patrec.density import KNNDensity

X, NEW = np.split(np.random.default_rng(0).normal(size=(120, 3)), [100])


@pytest.mark.parametrize(("width", "unit_ball"), [(1, 2), (2, np.pi), (3, 4 * np.pi / 3)])
@pytest.mark.parametrize(("asked", "k"), [(None, 10), (3, 3), (500, 100)])
def test_the_density_is_k_over_n_times_the_volume(width, unit_ball, asked, k):
    radii = np.sort(cdist(NEW[:, :width], X[:, :width]))[:, k - 1]
    logs = KNNDensity(asked).fit(X[:, :width]).score_samples(NEW[:, :width])
    assert_allclose(np.exp(logs), k / (100 * unit_ball * radii**width))


def test_it_tends_to_the_true_density():
    model = KNNDensity().fit(np.random.default_rng(0).normal(size=(100_000, 1)))
    grid = np.linspace(-2, 2, 9)
    assert_allclose(model.score_samples(grid[:, None]), norm.logpdf(grid), atol=0.2)


def test_coinciding_samples_fill_one_step_of_the_readings():
    model = KNNDensity(5).fit(np.repeat([[0.0], [3], [6], [9]], 5, axis=0))
    assert np.exp(model.score([[3]])) == pytest.approx(1 / 4 / 3)


def test_standardised_the_units_only_rescale_the_density():
    units, model = np.array([1e-6, 1, 1e3]), KNNDensity(standardise=True)
    plain, other = (model.fit(X * each).score_samples(NEW * each) for each in (1, units))
    assert_allclose(other + np.log(units).sum(), plain)


@pytest.mark.parametrize(("name", "value"), [("n_neighbors", 0), ("standardise", "yes")])
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        KNNDensity(**{name: value}).fit(X)
