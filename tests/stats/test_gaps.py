import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import KNNImputer

from patrec.stats.gaps import N_DONORS, GapFilling

random = np.random.default_rng(0)
DONORS, WHOLE = np.split(random.normal(size=(900, 5)), [200])
HOLED = np.where(random.random(WHOLE.shape) < [0, 0.3, 0.3, 0.3, 0.3], np.nan, WHOLE)
HOLED.flags.writeable = False


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("n_donors", [3, 200])
def test_whole_donors_fill_as_in_scikit_learn(n_donors, n_jobs):
    expected = KNNImputer(n_neighbors=N_DONORS).fit(DONORS[:n_donors]).transform(HOLED)
    assert_allclose(GapFilling(DONORS[:n_donors]).transform(HOLED, n_jobs=n_jobs), expected)


def test_the_draws_from_single_donors_average_to_the_filling():
    draws = np.array([GapFilling(DONORS).transform(HOLED, rank) for rank in range(N_DONORS)])
    assert np.isin(draws[:, np.isnan(HOLED)], DONORS).all()
    assert_allclose(draws.mean(axis=0), GapFilling(DONORS).transform(HOLED))


def test_a_donors_own_gap_does_not_count_toward_the_mean():
    donors = np.array([[0, 2, np.nan], [0, np.nan, np.nan], [0, 4, np.nan]])
    assert GapFilling(donors).transform(np.array([[1, np.nan, np.nan]])).tolist() == [[1, 3, 0]]


def test_a_donor_with_a_gap_is_no_nearer_than_one_that_agrees():
    donors = np.repeat([[np.nan, -1], [0.5, 1]], N_DONORS, axis=0)
    assert GapFilling(donors).transform(np.array([[0, np.nan]])).tolist() == [[0, 1]]


def test_given_values_are_kept_and_even_an_empty_row_is_filled():
    holed = np.r_[HOLED, np.full((1, 5), np.nan)]
    filled, given = GapFilling(HOLED).transform(holed), ~np.isnan(holed)
    assert np.isfinite(filled).all()
    assert_array_equal(filled[given], holed[given])
