import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import StandardScaler, scale

from patrec.stats.scaling import GuardedScaling, Scaling

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
X = np.random.default_rng(0).integers(-5000, 5000, size=(300, 3)) / 1024


@pytest.mark.parametrize("fit", [Scaling.standardising, GuardedScaling.fit])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e8)])
def test_standard_scores_are_scikit_learns_in_any_unit(fit, unit, offset):
    moved = X * unit + offset
    assert_allclose(fit(moved).transform(moved), scale(X), atol=1e-8)


def test_weights_count_as_in_scikit_learn():
    weights = np.random.default_rng(0).random(len(X))
    peer = StandardScaler().fit(X, sample_weight=weights)
    assert_allclose(Scaling.standardising(X, weights).transform(X), peer.transform(X))


@pytest.mark.parametrize("fit", [Scaling.standardising, GuardedScaling.fit])
@pytest.mark.parametrize("count", [1, 7, 300])
def test_a_constant_column_becomes_exactly_zero(fit, count):
    constant = np.full((count, 2), [0.1, 1e8 + 0.1])
    assert_array_equal(fit(constant).transform(constant), 0)


def test_gaps_stay_gaps_and_do_not_count():
    holed = np.where(np.random.default_rng(1).random(X.shape) < 0.3, np.nan, X)
    assert_allclose(GuardedScaling.fit(holed).transform(holed), scale(holed))


def test_a_column_of_nothing_but_gaps_spoils_no_other():
    holed = np.c_[X, np.full(len(X), np.nan)]
    scaling = GuardedScaling.fit(holed)
    assert_allclose(scaling.transform(holed), np.c_[scale(X), holed[:, 3]])
    assert np.isfinite(scaling.transform(np.ones((1, 4)))).all()


@pytest.mark.parametrize("wild", [4294967295, -9999, 1e308])
def test_one_wild_reading_counts_only_up_to_the_fence(wild):
    spoiled = np.r_[X, [[wild] * 3]]
    scaled = GuardedScaling.fit(spoiled).transform(spoiled)
    # The fence of uniform data is 3.5 spans = 12 deviations out: √(300 / (300 + 12²)) = 0.82.
    assert_allclose(scaled[:-1].std(axis=0), 0.82, atol=0.03)
    assert ((np.abs(scaled[-1]) > 10) & np.isfinite(scaled[-1])).all()


def test_order_is_kept_beyond_the_fences():
    far = np.logspace(-2, 290, 200)
    readings = np.r_[-far[::-1], far][:, None]
    assert (np.diff(GuardedScaling.fit(X[:, :1]).transform(readings), axis=0) > 0).all()


def test_a_rare_flag_is_not_taken_for_a_wild_reading():
    flag = (np.arange(1000) == 5)[:, None] * 1e-6
    assert_allclose(GuardedScaling.fit(flag).transform(flag), scale(flag))
