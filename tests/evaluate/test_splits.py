import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec.evaluate.dependence import follow_in_time
from patrec.evaluate.splits import choose_split, stratified_folds

seeds = st.integers(0, 2**32 - 1)


def stay_together(folds, keys):
    return (pd.Series(folds).groupby(keys).nunique() == 1).all()


@given(seeds, st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(2, 7))
def test_folds_differ_by_at_most_one_row_of_each_class(seed, sizes, n_folds):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    counts = pd.crosstab(labels, stratified_folds(labels, n_folds, seed))
    assert counts.columns.tolist() == list(range(min(n_folds, len(labels))))
    assert np.ptp(counts.to_numpy(), axis=1).max() <= 1
    assert np.ptp(counts.sum().to_numpy()) <= 1


@given(seeds, st.integers(2, 400))
def test_a_unit_is_never_parted_and_no_fold_is_empty(seed, n_units):
    random = np.random.default_rng(seed)
    labels, units = random.integers(3, size=600), random.integers(n_units, size=600)
    folds = stratified_folds(labels, 5, seed, units)
    assert stay_together(folds, units)
    assert set(folds) == set(range(min(5, len(set(units)))))


def test_the_seed_alone_decides_the_folds():
    first, again, other = (stratified_folds(np.arange(60) % 3, 5, seed) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@given(seeds)
def test_independent_rows_are_shuffled_even_if_sorted_by_class(seed):
    labels = np.repeat([0, 1, 2], 70)
    X = np.random.default_rng(seed).normal(size=(210, 6)) + 5 * labels[:, None]
    split = choose_split(X, labels, None, 5, seed)
    assert split.kind == "stratified"
    assert len(set(split.units)) == 210


@given(seeds, st.integers(2, 12))
def test_each_group_is_tested_whole(seed, n_groups):
    rows = np.arange(240)
    X, groups = np.random.default_rng(seed).normal(size=(240, 3)), rows // 2 % n_groups
    split = choose_split(X, rows % 2, groups, 5, seed)
    assert split.kind == "groups"
    assert stay_together(split.folds, groups)
    assert len(set(split.folds)) == min(5, n_groups)


def assert_split_in_blocks(folds):
    assert len(set(folds)) == 5
    assert np.count_nonzero(np.diff(folds)) == 4


def test_a_class_of_one_group_is_split_in_consecutive_blocks():
    labels = np.repeat([0, 1, 2], 50)
    split = choose_split(np.random.default_rng(0).normal(size=(150, 3)), labels, labels, 5, 0)
    assert "one group only" in split.reason
    for label in range(3):
        assert_split_in_blocks(split.folds[labels == label])


@given(seeds)
def test_a_drifting_stream_is_split_in_blocks_unasked(seed):
    X = np.random.default_rng(seed).normal(size=(300, 4)).cumsum(axis=0)
    X[::17, 0] = np.nan
    labels = np.arange(300) // 25 % 2
    split = choose_split(X, labels, None, 5, seed)
    assert split.kind == "blocks"
    for label in range(2):
        assert_split_in_blocks(split.folds[labels == label])


def test_neither_a_unit_nor_an_outlier_hides_the_order_in_time():
    X = np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=0) * [1e-9, 1, 1, 1e9]
    X[100] = 1e300
    assert follow_in_time(X, np.zeros(300, int))


@given(seeds)
def test_copies_of_a_row_stay_together_even_with_gaps_or_other_labels(seed):
    random = np.random.default_rng(seed)
    originals, picks = random.normal(size=(60, 4)), random.integers(60, size=150)
    originals[::7, 1] = np.nan
    split = choose_split(originals[picks], random.integers(2, size=150), None, 5, seed)
    assert stay_together(split.folds, picks)


def test_groups_that_share_a_row_stay_together():
    X, groups = np.random.default_rng(0).normal(size=(120, 4)), np.arange(120) // 20
    X[0] = X[-1]
    folds = choose_split(X, np.arange(120) % 2, groups, 5, 0).folds
    assert stay_together(folds, groups % 5)


@pytest.mark.parametrize("n_values", [2, 3])
def test_rows_that_are_bound_to_repeat_are_not_taken_for_copies(n_values):
    X = np.random.default_rng(0).integers(n_values, size=(300, 2)).astype(float)
    assert len(set(choose_split(X, np.arange(300) % 2, None, 5, 0).units)) == 300


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 3))


@given(seeds, st.integers(3, 300))
def test_by_time_only_earlier_rows_train(seed, n_times):
    times = np.random.default_rng(seed).permutation(600) % n_times * 0.5
    labels = np.random.default_rng(seed + 1).integers(3, size=600)
    split = choose_split(noise(600), labels, None, 5, seed, times)
    trials = list(split.trials())
    assert split.kind == "time"
    assert len(trials) == min(5, n_times - 1)
    for _, training, tested in trials:
        assert times[training].max() < times[tested].min()
        assert training.sum() == (times < times[tested].min()).sum()


def test_classes_that_follow_one_another_are_each_tested_on_their_later_rows():
    times, labels = np.arange(300.0), np.repeat([0, 1, 2], 100)
    split = choose_split(noise(300), labels, None, 5, 0, times)
    assert "follow one another" in split.reason
    for _, training, tested in split.trials():
        for label in range(3):
            own = labels == label
            assert times[training & own].max() < times[tested & own].min()


def test_of_two_classes_in_sequence_each_model_sees_both():
    labels = np.repeat([0, 1], 60)
    split = choose_split(noise(120), labels, None, 5, 0, np.arange(120.0))
    assert all(set(labels[training]) == {0, 1} for _, training, _ in split.trials())


def test_groups_that_follow_one_another_stay_whole_and_in_order():
    groups = np.arange(400) // 50
    times = np.array([5, 2, 7, 0, 1, 6, 3, 4])[groups] * 100 + np.arange(400) % 50.0
    split = choose_split(noise(400), np.arange(400) % 2, groups, 5, 0, times)
    assert split.kind == "time"
    assert stay_together(split.folds, groups)
    assert all(times[a].max() < times[b].min() for _, a, b in split.trials())


def test_runs_that_each_start_at_minute_zero_are_split_by_group():
    rows = np.arange(400)
    split = choose_split(noise(400), rows % 2, rows // 100, 5, 0, rows % 100.0)
    assert split.kind == "groups"
    assert stay_together(split.folds, rows // 100)


def test_two_days_are_two_groups():
    days = np.arange(100) // 50 * 1.0
    split = choose_split(noise(100), np.arange(100) % 2, None, 5, 0, days)
    assert len(list(split.trials())) == 2
    assert stay_together(split.folds, days)


@pytest.mark.parametrize("times", [None, np.arange(300.0)], ids=["blocks", "time"])
def test_a_later_copy_is_not_tested_on_its_original(times):
    X = noise(300).cumsum(axis=0)
    X[200:300:10] = X[:100:10]
    split = choose_split(X, np.arange(300) // 5 % 2, None, 5, 0, times)
    assert split.folds[200:300:10].tolist() == split.folds[:100:10].tolist()
    assert len(list(split.trials())) == 5
