import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import patrec
from patrec.cluster import ISODATA, error_rate

EIGHT = [[0, 0], [1, 1], [2, 2], [4, 3], [5, 3], [4, 4], [5, 4], [6, 5]]
CLASSES = np.repeat(np.arange(6), 50)
BLOBS = np.random.default_rng(0).normal(size=(300, 2)) + 12 * np.c_[CLASSES // 2, CLASSES % 2]


def test_the_worked_example_splits_once_along_the_widest_axis(tmp_path):
    model = ISODATA(2, min_size=1, max_std=1, min_distance=4, init=[[0, 0]], trace=True).fit(EIGHT)
    patrec.save(model, tmp_path / "model")
    first, second, *rest = patrec.load(tmp_path / "model").history_
    assert_allclose(first["centers"], [[3.375, 2.75]])
    assert first["split"].tolist() == [0]
    assert second["sizes"].tolist() == [3, 5]
    assert not any(len(step["split"]) or len(step["merged"]) for step in [second, *rest])
    assert_allclose(model.cluster_centers_, [[1, 1], [4.8, 3.8]])
    assert model.inertia_ == pytest.approx(9.6)


@pytest.mark.parametrize("wanted", ["auto", 4, 6, 12])
def test_the_defaults_correct_a_wrong_number(wanted):
    model = ISODATA(wanted, random_state=0).fit(BLOBS)
    assert error_rate(CLASSES, model.labels_) == 0
    assert_array_equal(model.predict(BLOBS), model.labels_)


def test_one_centre_grows_into_all():
    assert error_rate(CLASSES, ISODATA(init=BLOBS[:1], random_state=0).fit_predict(BLOBS)) == 0


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(-9, 9))
def test_the_defaults_scale_with_the_data(power):
    plain, scaled = (ISODATA(4, random_state=0).fit(BLOBS * unit) for unit in (1, 10.0**power))
    assert error_rate(plain.labels_, scaled.labels_) == 0
    assert scaled.max_std_ / plain.max_std_ == pytest.approx(10.0**power)
    assert scaled.min_distance_ / plain.min_distance_ == pytest.approx(10.0**power)


def test_a_small_cluster_is_dropped_and_its_samples_join_another():
    X = [[0], [1], [2], [10], [11], [12], [30]]
    options = {"max_std": 99, "min_distance": 0, "init": [[0], [10], [30]], "trace": True}
    model = ISODATA(3, min_size=2, **options).fit(X)
    assert model.history_[0]["dropped"] == 1
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert ISODATA(3, min_size=99, **options).fit(X).n_clusters_ == 1


def test_the_closest_pairs_merge_first_and_no_cluster_twice_in_a_step():
    X = [[0], [2], [3], [20], [21.5]]
    options = {"min_size": 1, "max_std": 99, "min_distance": 2.2, "init": X, "trace": True}
    model = ISODATA(2, **options).fit(X)
    assert model.history_[0]["merged"].tolist() == [[1, 2], [3, 4]]
    assert_allclose(model.cluster_centers_, [[0], [2.5], [20.75]])
    assert ISODATA(2, max_merges=1, **options).fit(X).history_[0]["merged"].tolist() == [[1, 2]]


def test_thresholds_that_undo_each_other_and_the_cap_are_said():
    with pytest.warns(ConvergenceWarning, match="in turn"):
        ISODATA(2, max_std=1, min_distance=9, init=[[0, 0]]).fit(EIGHT)
    with pytest.warns(ConvergenceWarning, match="max_iter=2 "):
        ISODATA(6, init=BLOBS[:1], max_iter=2, random_state=0).fit(BLOBS)


@pytest.mark.parametrize(
    "options",
    [{"min_size": 0}, {"max_std": -1}, {"min_distance": np.nan}, {"max_merges": 0.5}, {"init": []}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(patrec.InputError, match=f"{next(iter(options))} must be"):
        ISODATA(**options).fit(EIGHT)
