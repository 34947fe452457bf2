import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from patrec import InputError
from patrec.signals import Recordings, Resampler, windows


def test_it_is_a_read_only_sequence_of_arrays(rng):
    X = [rng.normal(size=(length, 2)) for length in (3, 1, 4)]
    packed = Recordings.of(X)
    assert Recordings.of(packed) is packed
    for rows in [2, 0, 2], np.array([True, False, True]), slice(None, None, -1), []:
        for got, row in zip(packed[rows], np.arange(3)[rows], strict=True):
            assert_array_equal(got, X[row])
    assert_array_equal(packed[-1], X[-1])
    with pytest.raises(ValueError, match="read-only"):
        packed[0][0] = 0


@given(st.lists(st.lists(st.none() | st.integers(-99, 99), min_size=1), min_size=1))
def test_gaps_are_filled_as_pandas_does_within_each_recording(X):
    for got, readings in zip(Recordings.of(X), X, strict=True):
        expected = pd.Series(readings, dtype=float).interpolate(limit_direction="both")
        assert_allclose(got.ravel(), expected, atol=1e-12)


def test_masked_and_missing_values_are_gaps():
    masked = np.ma.masked_equal([1, -9999, 3], -9999)
    for readings in masked, pd.DataFrame({"a": [1, pd.NA, 3]}, dtype="Int64"):
        assert Recordings.of([readings]).values.ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no recordings"),
        (np.zeros((3, 0, 2)), "no readings"),
        ("sniff.csv", "not recordings"),
        (None, "not recordings"),
        (np.arange(5), "Recording 1 has 0 dimensions"),
        (np.zeros((2, 2, 2, 2)), "Recording 1 has 3 dimensions"),
        ([[1], []], "Recording 2 is empty"),
        ([np.zeros((5, 2)), np.zeros((5, 3))], "Recording 2 has 3 channels, not 2"),
        ([[1, 2], ["a", "b"]], "Recording 2 is not an array of real numbers"),
        ([[1j]], "real numbers"),
        ([pd.DataFrame({"t": pd.date_range("2020", periods=2), "a": 1.0})], "real numbers"),
        ([pd.DataFrame([[1, 2]], columns=["a", "a"])], "two channels of one name"),
        ([pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [1], "b": 2})], 'no channel "b"'),
    ],
)
def test_what_is_no_recording_is_refused(X, message):
    with pytest.raises(InputError, match=message):
        Recordings.of(X)


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(1, 20), st.integers(1, 20))
def test_windows_are_a_step_apart_and_the_last_ends_with_its_recording(lengths, length, step):
    cut, owners = windows([np.arange(size) for size in lengths], length, step)
    expected = [
        (owner, list(range(start, min(start + length, size))))
        for owner, size in enumerate(lengths)
        for start in [*range(0, size - length, step), max(size - length, 0)]
    ]
    assert [(o, w.ravel().tolist()) for o, w in zip(owners, cut, strict=True)] == expected


def test_a_result_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="larger step"):
        windows([np.zeros(100_000)], 50_000, 1)
    with pytest.raises(InputError, match="fewer steps"):
        Resampler(10**12).fit_transform([[1, 2]])
