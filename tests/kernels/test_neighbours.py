import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.vector import LANES

seeds = st.integers(0, 2**16).map(np.random.default_rng)
counts, widths, ks = st.integers(1, 300), st.integers(1, 40), st.integers(1, 2 * LANES)


def assert_as_brute_force(references, queries, k, n_jobs=1):
    k = min(k, len(references))
    table = cdist(queries, references, "sqeuclidean")
    distances, found = NeighbourIndex(references).search(queries, k, n_jobs)
    assert_array_equal(found, table.argsort(axis=1, kind="stable")[:, :k])
    assert_allclose(distances, np.sort(table, axis=1)[:, :k], rtol=1e-13)


@given(seeds, counts, widths, ks, st.sampled_from([1e-140, 1e-30, 1e-6, 1, 1e6, 1e30, 1e140]))
def test_neighbours_are_exact_in_any_unit(random, count, width, k, unit):
    points = unit * random.normal(size=(count + 20, width))
    assert_as_brute_force(points[20:], points[:20], k)


@given(seeds, counts, st.integers(1, 6), ks, st.sampled_from([0, 1e8, -1e12]))
def test_ties_go_to_the_earlier_row_at_any_offset(random, count, width, k, offset):
    points = random.integers(3, size=(count + 20, width)) + float(offset)
    assert_as_brute_force(points[20:], points[:20], k)


@given(seeds, counts, widths, ks, st.sampled_from([1e3, 1e6, 1e9]))
def test_tight_clusters_far_apart_are_resolved(random, count, width, k, gap):
    centres = gap * random.normal(size=(3, width))
    points = centres[random.integers(3, size=count + 20)] + random.normal(size=(count + 20, width))
    assert_as_brute_force(points[20:], points[:20], k)


@given(seeds, counts, ks, st.sampled_from([4294967295, 1e15, 1e19, 1e25, 1e39, 1e100, 1e200]))
def test_outliers_on_either_side_hide_no_neighbour(random, count, k, wild):
    points = random.integers(-50, 50, size=(count + 20, 2)).astype(float)
    points[random.random(len(points)) < 0.05, 0] = wild
    points[random.random(len(points)) < 0.02, 0] = -wild
    assert_as_brute_force(points[20:], points[:20], k)


@pytest.mark.parametrize(("count", "width"), [(20_000, 2), (1500, 500)])
@pytest.mark.parametrize("k", [1, LANES, LANES + 1])
def test_many_strips_and_blocks_in_the_worst_order(count, width, k):
    random = np.random.default_rng(0)
    references = random.normal(size=(count, width))
    references = references[np.argsort(-np.linalg.norm(references, axis=1))]  # ever nearer
    queries = random.normal(size=(400, width)) / 10
    table = cdist(queries, references, "sqeuclidean")
    distances, found = NeighbourIndex(references).search(queries, k, n_jobs=3)
    assert_allclose(distances, np.sort(np.partition(table, k)[:, :k]), rtol=1e-13)
    assert_allclose(distances, np.take_along_axis(table, found, axis=1), rtol=1e-13)


@pytest.mark.parametrize(("k", "width"), [(0, 2), (4, 2), (1, 3)])
def test_an_impossible_search_is_refused(k, width):
    with pytest.raises(ValueError, match="Cannot find"):
        NeighbourIndex(np.zeros((3, 2))).search(np.zeros((1, width)), k)


def test_a_row_is_not_its_own_neighbour_even_among_copies():
    points = np.array([[0.0], [0], [0], [0], [5]])
    distances, found = without_self(*NeighbourIndex(points).search(points, 3))
    assert found.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    assert distances[:, 0].tolist() == [0, 0, 0, 0, 25]
