import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from patrec import InputError
from patrec.classify import KNN
from patrec.stats.validation import encode_groups, encode_labels, validate_new, validate_training


@pytest.mark.parametrize(
    "y",
    [
        np.array([3, -1, 3], np.int8),
        np.array([2.0, 1.0, 2.0]),
        np.array([True, False]),
        np.array(["01", "1", "NA", "是", "", "1"]),
        np.array(["b", "a", "b"], object),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_are_numbered_as_by_numpy_and_keep_their_type(y):
    for actual, expected in zip(encode_labels(y), np.unique(y, return_inverse=True), strict=True):
        assert_array_equal(actual, expected, strict=True)


def test_a_row_without_a_label_is_named():
    with pytest.raises(InputError, match="Row 2 has no label"):
        encode_labels(np.array(["a", None, "b"], object))


def test_measurements_are_not_taken_for_labels():
    with pytest.raises(ValueError, match="continuous"):
        encode_labels(np.array([0.5, 1.25, 2.0]))


def test_groups_are_numbered_as_they_appear_and_a_gap_is_one_of_them():
    assert encode_groups(["z", None, "a", "z", None], 5).tolist() == [0, 1, 2, 0, 1]
    with pytest.raises(InputError, match="each of the 3 rows"):
        encode_groups([1, 2], 3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.array([[np.nan, 0]]), "NaN"),
        (np.array([[np.inf, 0]], np.float32), "infinity"),
        (np.zeros((0, 2)), "0 sample"),
        (np.zeros((1, 3)), "3 features"),
        (np.zeros(2), "2D"),
    ],
)
def test_the_quick_path_for_plain_arrays_lets_nothing_bad_through(rows, cause):
    with pytest.raises(ValueError, match=cause):
        validate_new(KNN().fit(np.eye(2), [0, 1]), rows)


def test_the_quick_path_still_warns_of_missing_column_names():
    model = KNN().fit(pd.DataFrame(np.eye(2), columns=["a", "b"]), [0, 1])
    with pytest.warns(UserWarning, match="feature names"):
        validate_new(model, np.eye(2))


@pytest.mark.parametrize("y", [np.array([0, 2, 2], np.int8), np.array(["b", "a", "b"])])
def test_the_quick_path_for_training_gives_what_the_full_checks_give(y):
    X = np.eye(3, 2)
    quick, full = KNN(), KNN()
    results = validate_training(quick, X, y, copy=True), validate_training(full, X.tolist(), y)
    for actual, expected in zip(*results, strict=True):
        assert_array_equal(actual, expected, strict=True)
    assert vars(quick) == vars(full)
    assert not np.shares_memory(results[0][0], X)
    with pytest.raises(ValueError, match="NaN"):
        validate_training(quick, X * np.nan, y)
