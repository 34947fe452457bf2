"""Slope symbols and chain codes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from patrec.errors import InputError
from patrec.symbolic import chain_code, outline_code, shape_number, slope_symbols

QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def walked(code, directions):
    angles = np.array([*map(int, code)]) * 2 * np.pi / directions
    return np.r_[[[0, 0]], np.rint(np.c_[np.cos(angles), np.sin(angles)]).cumsum(0)].astype(int)


def test_slopes_are_those_of_least_squares():
    signal = np.random.default_rng(0).normal(size=48)
    slopes = [
        np.polyfit(range(len(s)), s, 1)[0] for s in (signal[i : i + 6] for i in range(0, 47, 5))
    ]
    expected = "".join("DdfuU"[i] for i in np.digitize(slopes, [-0.2, -0.1, 0.1, 0.2]))
    assert slope_symbols(signal, 5, flat=0.1, steep=0.2) == expected


@pytest.mark.parametrize("change", [lambda x: x, lambda x: x * 1e-6, lambda x: x + 1e8])
def test_a_noisy_pulse_reads_the_same_in_any_units(change):
    pulse = np.interp(np.arange(101), [20, 40, 60, 80], [0, 1, 1, 0])
    pulse += np.random.default_rng(0).normal(0, 0.01, 101)
    assert slope_symbols(change(pulse), 10, merge=True) == "fufdf"
    assert slope_symbols(change(np.ones(4))) == "fff"


@QUICK
@given(arrays(int, (5, 2), elements=st.integers(-20, 20)), st.sampled_from([4, 8]))
def test_a_chain_passes_through_every_point_and_closes(points, directions):
    path = walked(chain_code(points, directions=directions, closed=True), directions) + points[0]
    assert {*map(tuple, points)} <= {*map(tuple, path)}
    assert (path[-1] == points[0]).all()


def test_a_curves_code_does_not_depend_on_its_size():
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    assert chain_code(circle * 1e-6) == chain_code(circle * 1e6 + 5)
    assert set(chain_code(circle)) == set("01234567")


@QUICK
@given(arrays(bool, (6, 6), fill=st.nothing()).filter(np.any), st.sampled_from([4, 8]))
def test_an_outline_visits_the_whole_border_and_turns_with_the_image(image, directions):
    around = ndimage.generate_binary_structure(2, directions // 4)
    other = ndimage.generate_binary_structure(2, 3 - directions // 4)
    objects = ndimage.label(image, around)[0]
    shape = ndimage.binary_fill_holes(objects == 1, other)
    code = outline_code(objects == 1, directions=directions)
    visited = np.argwhere(shape)[0] + walked(code, directions)[:, ::-1] * [-1, 1]
    border = np.argwhere(shape & ~ndimage.binary_erosion(shape, other))
    assert {*map(tuple, visited)} == {*map(tuple, border)}
    turned = outline_code(np.rot90(objects == 1), directions=directions)
    assert shape_number(turned, directions=directions) == shape_number(code, directions=directions)


def test_the_largest_object_is_traced():
    assert outline_code([[255, 0, 0, 0], [0, 0, 255, 255], [0, 0, 255, 255]]) == "0642"


@QUICK
@given(st.text("012", max_size=12))
def test_a_shape_number_is_the_least_rotation(code):
    number = shape_number(code)
    assert len(number) == len(code)
    assert all(number <= number[i:] + number[:i] for i in range(len(code)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slope_symbols([1, np.nan]), "gaps"),
        (lambda: slope_symbols(np.ones((5, 2))), "one channel"),
        (lambda: slope_symbols("abc"), "real numbers"),
        (lambda: chain_code(np.ones((3, 3))), "outline_code"),
        (lambda: chain_code([(0, 0), (1e9, 0)]), "larger spacing"),
        (lambda: outline_code([[0, 0.5, 1]]), "threshold"),
        (lambda: outline_code([[0]]), "no object"),
        (lambda: shape_number("07", directions=4), "0 to 3"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
