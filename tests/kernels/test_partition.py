import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from patrec.kernels.partition import Partition, Rows, nearest


def brute_force(X, centres):
    return cdist(X, centres, "sqeuclidean").argmin(axis=1)


@pytest.mark.parametrize("n_features", [1, 2, 7, 8, 13, 32, 75])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_ties_go_to_the_first_centre_at_any_offset(n_features, offset):
    X = np.random.default_rng(0).integers(4, size=(333, n_features)) + float(offset)
    squares = np.empty(len(X))
    assert_array_equal(nearest(X, X[:23], 1, squares), brute_force(X, X[:23]))
    assert_array_equal(squares, cdist(X, X[:23], "sqeuclidean").min(axis=1))


@pytest.mark.parametrize("far", [1e4, 1e9, 1e14, 1e16, 1e25, 1e60])
def test_far_rows_and_centres_are_matched_to_the_last_digit(far):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 9))
    X[5::20] *= far
    X[7::20] += far
    table, labels = cdist(X, X[:30] * 1.001), nearest(X, X[:30] * 1.001, 1)
    assert_allclose(table[np.arange(400), labels], table.min(axis=1), rtol=1e-15)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 40), st.integers(1, 20))
def test_skipped_rows_are_right_however_the_centres_move(seed, n_rows, n_features, count):
    random = np.random.default_rng(seed)
    X, weights = random.normal(size=(n_rows, n_features)), random.uniform(0.1, 3, n_rows)
    partition = Partition(Rows(X, weights), random.normal(size=(count, n_features)))
    for size in 10.0 ** random.uniform(-4, 0, 12):
        partition.assign()
        assert_array_equal(partition.labels, brute_force(X, partition.centres))
        assert_allclose(partition.masses, np.bincount(partition.labels, weights, count), atol=1e-9)
        if (means := partition.means()) is not None:
            own = partition.labels == 0
            assert_allclose(means[0], np.average(X[own], 0, weights[own]), atol=1e-9)
        steps = random.normal(size=(count, n_features)) * (random.random((count, 1)) < 0.5)
        partition.place(partition.centres + size * steps)


def test_centres_of_another_width_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        nearest(np.zeros((3, 2)), np.zeros((2, 3)), 1)
