import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from patrec.kernels.tiles import middle, to_panels, to_points
from patrec.kernels.vector import (
    LANES,
    TAG_LIMIT,
    aligned,
    bits,
    count_bits,
    exp2,
    full,
    largest,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
    tag,
    untag,
)

vectors = arrays(np.float32, LANES, elements=st.floats(-1e6, 1e6, width=32))


@njit
def powers_of_two(powers):
    results = np.empty_like(powers)
    for start in range(0, len(powers), LANES):
        store(results, start, exp2(load(powers, start)))
    return results


@njit
def compare(a, b, extremes):
    store(extremes, (0, 0), minimum(load(a, 0), load(b, 0)))
    store(extremes, (1, 0), maximum(load(a, 0), load(b, 0)))
    mask = bits(load(a, 0) > load(b, 0))
    return mask, count_bits(mask), lowest_bit(mask) if mask else -1


@njit
def argmax(values):
    best = full(-1e30)
    for start in range(0, len(values), LANES):
        best = maximum(tag(load(values, start), start), best)
    return untag(largest(best))


def test_exp2_is_within_two_units_of_the_last_place():
    powers = np.linspace(-100, 127, 2**20, dtype=np.float32)
    assert_allclose(powers_of_two(powers), np.exp2(powers.astype(float)), rtol=2 * 2.0**-23)


def test_exp2_of_a_whole_number_is_exact():
    powers = np.arange(-96, 128, dtype=np.float32)
    assert_array_equal(powers_of_two(powers), np.ldexp(1.0, powers.astype(int)))


def test_exp2_has_a_floor_that_catches_overflowed_distances():
    powers = np.resize(np.array([-101, -1e30, -np.inf, np.nan], np.float32), LANES)
    assert_array_equal(powers_of_two(powers), 2.0**-100)


@given(vectors, vectors)
def test_comparisons_work_lane_by_lane(a, b):
    extremes, greater = np.empty((2, LANES), np.float32), np.flatnonzero(a > b).tolist()
    expected = sum(1 << lane for lane in greater), len(greater), min(greater, default=-1)
    assert compare(a, b, extremes) == expected
    assert_array_equal(extremes, [np.minimum(a, b), np.maximum(a, b)])


def test_a_nan_gives_way_to_the_other_operand():
    extremes = np.empty((2, LANES), np.float32)
    compare(np.full(LANES, np.nan, np.float32), np.ones(LANES, np.float32), extremes)
    assert_array_equal(extremes, 1)


@given(st.integers(0, 2**16), st.sampled_from([LANES, 3 * LANES, TAG_LIMIT]), st.integers(-9, 9))
def test_tags_find_the_maximum_to_one_part_in_4000(seed, count, mean):
    values = np.random.default_rng(seed).normal(mean, size=count).astype(np.float32)
    assert values.max() - values[argmax(values)] <= abs(values.max()) / 4000


@given(st.integers(1, 100), st.sampled_from([np.float32, np.float64]))
def test_aligned_arrays_start_on_a_cache_line(count, dtype):
    array = aligned((count, 3), dtype)
    assert (array.ctypes.data % 64, array.shape, array.dtype) == (0, (count, 3), dtype)


@given(st.integers(1, 3 * LANES), st.integers(1, 5))
def test_panels_hold_the_rows_side_by_side_and_then_zeros(count, n_features):
    points = np.arange(1.0, count * n_features + 1).reshape(count, n_features)
    rows = to_panels(points).transpose(0, 2, 1).reshape(-1, n_features)
    assert_array_equal(rows, np.r_[points, np.zeros((-count % LANES, n_features))])


def test_readings_that_differ_in_their_ninth_digit_stay_apart_despite_an_outlier():
    X = np.array([[1e8 + 1], [1e8], [1e8 - 1], [1e8 - 2], [1e15]])
    points, lengths = to_points(X, middle(X), 2.0)
    assert_array_equal(points[:4, 0], [2, 0, -2, -4])
    assert_array_equal(lengths[:4], [4, 0, 4, 16])
