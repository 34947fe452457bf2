from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import silhouette_score

from patrec.cluster import (
    error_rate,
    match_clusters,
    pairwise_distances,
    scatter_criteria,
    silhouette,
    within_sum_of_squares,
)
from patrec.errors import InputError
from patrec.stats.measures import MEASURES
from patrec.stats.scatter import Scatter

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize("metric", sorted(set(MEASURES) - {"tanimoto"}))
def test_distances_are_scipys(metric):
    options = {"minkowski": {"p": 3}, "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))}}
    expected = cdist(X, X[:9], metric, **options.get(metric, {}))
    assert_allclose(pairwise_distances(X, X[:9], metric, p=3), expected, atol=1e-12)


def test_tanimoto_of_sets_is_jaccards_distance():
    sets = np.random.default_rng(0).random((20, 12)) < 0.5
    assert_allclose(pairwise_distances(sets, metric="tanimoto"), cdist(sets, sets, "jaccard"))


def test_distances_survive_an_offset():
    whole = np.round(X * 10)
    assert_array_equal(pairwise_distances(whole + 1e8), pairwise_distances(whole))


def test_a_vast_table_and_unequal_widths_are_refused():
    with pytest.raises(InputError, match="fewer rows"):
        pairwise_distances(np.zeros((20_000, 1)))
    with pytest.raises(InputError, match="same columns"):
        pairwise_distances(X, X[:, :2])


@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_textbooks_sum_of_squares(offset):
    points = [[0, 0], [1, 0], [1, 1], [0, 1], [3, 0], [4, 0], [3, 2], [3, 3], [4, 3], [4, 4]]
    assert within_sum_of_squares(np.add(points, offset), list("aaaabbbbbb")) == pytest.approx(17.5)


def test_the_scatters_add_up_to_the_total():
    assert_allclose(Scatter.of(X, Y).total, np.cov(X.T) * (len(X) - 1))


def test_scatter_criteria_follow_their_definitions():
    within = sum(np.cov(X[k == Y].T) * 49 for k in range(3))
    total = np.cov(X.T) * 149
    assert_allclose(
        scatter_criteria(X, Y),
        [
            np.trace(total - within) / np.trace(within),
            np.trace(np.linalg.solve(within, total - within)),
            np.linalg.det(total) / np.linalg.det(within),
        ],
    )


def test_units_and_idle_columns_change_no_invariant_criterion():
    awkward = np.c_[X * [1e-6, 1, 1e6, 1], X[:, 1], np.full(150, 0.1)]
    assert_allclose(scatter_criteria(awkward, Y)[1:], scatter_criteria(X, Y)[1:])


def test_criteria_at_their_limits():
    assert scatter_criteria(np.ones((4, 2)), [0, 0, 1, 1]) == (0, 0, 1)
    assert_allclose(scatter_criteria(X, np.zeros(150)), (0, 0, 1), atol=1e-9)
    assert scatter_criteria([[0], [0], [1], [1]], [0, 0, 1, 1]) == (np.inf,) * 3


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_the_silhouette_is_scikit_learns(metric):
    labels = np.r_[7, Y[1:]]  # one row is alone
    assert silhouette(X, labels, metric) == pytest.approx(
        silhouette_score(X, labels, metric=metric)
    )


def test_the_silhouette_of_a_sample_of_one_cluster_and_of_equal_rows():
    assert silhouette(X, Y, sample_size=80) == pytest.approx(silhouette(X, Y), abs=0.05)
    assert silhouette(X, np.zeros(150)) == silhouette(np.ones((4, 1)), [0, 0, 1, 1]) == 0


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=25))
def test_the_error_rate_is_that_of_the_best_matching(pairs):
    classes, labels = np.transpose(pairs)
    best = min(np.mean(np.array(order)[labels] != classes) for order in permutations(range(4)))
    assert error_rate(classes, labels) == pytest.approx(best)
    matched = match_clusters(classes, labels)
    assert len(set(matched.values())) == len(matched)
    assert np.mean([matched.get(label) != kind for kind, label in pairs]) == pytest.approx(best)


def test_a_cluster_for_each_of_many_rows_matches_one_row_a_class():
    assert error_rate(np.arange(50_000) % 5, np.arange(50_000)) == 1 - 5 / 50_000


@pytest.mark.parametrize("labels", [[0, 1], [0, None, 1], [[0], [1], [2]], []])
def test_labels_must_fit_the_rows(labels):
    with pytest.raises(InputError, match="labels"):
        within_sum_of_squares([[0], [1], [2]], labels)
