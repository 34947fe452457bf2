import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from patrec.cluster import MaxMinClustering, ThresholdClustering, error_rate, pairwise_distances
from patrec.errors import InputError
from patrec.stats.measures import MEASURES

TEN = np.array([[0, 0], [3, 8], [2, 2], [1, 1], [5, 3], [4, 8], [6, 3], [5, 4], [6, 4], [7, 5]])
BOTH = pytest.mark.parametrize("kind", [MaxMinClustering, ThresholdClustering])


def test_max_min_worked_by_hand():
    model = MaxMinClustering(0.5, trace=True).fit(TEN)
    assert model.center_indices_.tolist() == [0, 5, 6]
    assert model.labels_.tolist() == [0, 1, 0, 0, 2, 1, 2, 2, 2, 2]
    assert model.threshold_ == pytest.approx(80**0.5 / 2)
    assert_allclose([step["distance"] ** 2 for step in model.history_], [80, 29, 8])
    assert [step["accepted"] for step in model.history_] == [True, True, False]


def test_max_min_starts_where_it_is_told_and_theta_of_1_gives_one_cluster():
    assert MaxMinClustering(0.5, first=9).fit(TEN).center_indices_[:2].tolist() == [9, 0]
    assert MaxMinClustering(1).fit(TEN).n_clusters_ == 1


def test_a_sample_exactly_at_the_threshold_founds_nothing():
    assert ThresholdClustering(5).fit([[0, 0], [3, 4], [6, 8]]).center_indices_.tolist() == [0, 2]


def test_the_trace_tells_where_a_sample_went_at_the_time():
    model = ThresholdClustering(3, trace=True).fit([[0], [3], [4]])
    assert [list(step.values()) for step in model.history_[1:]] == [
        [1, 3, 0, False],
        [2, 4, 1, True],
    ]
    assert model.labels_.tolist() == [0, 1, 1]
    assert not hasattr(model.set_params(trace=False).fit([[0]]), "history_")


@pytest.mark.parametrize("metric", MEASURES)
def test_blocks_give_the_centres_of_the_plain_loop(metric):
    X = np.random.default_rng(0).normal(size=(1200, 4)).round(1)
    table = pairwise_distances(X, metric=metric, p=3)
    threshold, centres = np.quantile(table, 0.05) * 1.000001, [0]
    for row in range(len(X)):
        if table[row, centres].min() > threshold:
            centres.append(row)
    model = ThresholdClustering(threshold, metric=metric, p=3).fit(X)
    assert model.center_indices_.tolist() == centres


@BOTH
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    X=arrays(np.int8, st.tuples(st.integers(1, 25), st.integers(1, 3)), elements=st.integers(0, 4)),
    setting=st.sampled_from(["auto", 0.2, 1]),
)
def test_centres_lie_apart_and_cover_every_row(kind, X, setting):
    model = kind(setting).fit(X)
    table = pairwise_distances(X, model.cluster_centers_)
    assert (table.min(axis=1) <= model.threshold_).all()
    assert (table[model.center_indices_] <= model.threshold_).sum() == model.n_clusters_
    assert_array_equal(model.labels_, table.argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)


@BOTH
@pytest.mark.parametrize(("n_features", "unit"), [(1, 1), (2, 1e-6), (50, 1e6)])
def test_defaults_find_distant_clusters_in_any_unit(kind, n_features, unit):
    y = np.arange(120) % 4
    X = np.random.default_rng(0).normal(size=(120, n_features)) + 30 * y[:, None]
    assert error_rate(y, kind().fit_predict(X * unit)) == 0


@pytest.mark.parametrize(
    "model",
    [
        *(ThresholdClustering(each) for each in (-1, np.nan, None, "wide")),
        *(MaxMinClustering(each) for each in (0, 1.5, None)),
        *(MaxMinClustering(first=each) for each in (-1, 10, 0.5)),
        MaxMinClustering(metric="nearness"),
    ],
    ids=repr,
)
def test_bad_settings_are_refused(model):
    with pytest.raises(InputError):
        model.fit(TEN)
