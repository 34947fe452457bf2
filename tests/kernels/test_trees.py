import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare, kstest

from patrec.kernels.growing import grow_forest
from patrec.kernels.trees import class_shares


@st.composite
def problems(draw):
    """Few levels give ties, constant features, and equal rows of different classes."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    count, width = draw(st.integers(1, 80)), draw(st.integers(1, 5))
    X = random.integers(draw(st.sampled_from([1, 2, 5, 1000])), size=(count, width)) / 4
    return X, random.integers(draw(st.integers(1, 6)), size=count)


def nodes(forest, X):
    """Each node with the rows that reach it, by plain recursion."""

    def visit(node, rows):
        yield node, rows
        if forest.feature[node] >= 0:
            right = X[rows, forest.feature[node]] > forest.threshold[node]
            yield from visit(node + 1, rows[~right])
            yield from visit(forest.right[node], rows[right])

    for root in forest.roots:
        yield from visit(root, np.arange(len(X)))


def leaf_shares(forest, leaf):
    entries = slice(forest.right[leaf], forest.right[leaf] - forest.feature[leaf])
    return np.bincount(forest.leaf_classes[entries], forest.leaf_shares[entries], 6)


def impurity(labels):
    """Gini's, times the number of rows."""
    return len(labels) - (np.bincount(labels) ** 2).sum() / len(labels)


@given(problems(), st.integers(1, 5), st.integers(2, 12))
def test_nodes_split_until_they_cannot_and_leaves_hold_the_class_shares(problem, tries, least):
    X, labels = problem
    forest, gains = grow_forest(X, labels, 5, tries, least, seed=0, n_jobs=1)
    assert forest.is_sound(X.shape[1], labels.max() + 1)
    visited, removed = [], np.zeros(X.shape[1])
    for node, rows in nodes(forest, X):
        visited.append(node)
        feature, own = forest.feature[node], labels[rows]
        splittable = len(rows) >= least and np.ptp(own) > 0 and np.ptp(X[rows], axis=0).any()
        assert (feature >= 0) == splittable
        if splittable:
            right = X[rows, feature] > forest.threshold[node]
            removed[feature] += impurity(own) - impurity(own[right]) - impurity(own[~right])
        else:
            assert_allclose(leaf_shares(forest, node), np.bincount(own, None, 6) / len(own), 1e-6)
    assert visited == list(range(len(forest.feature)))
    assert_allclose(gains, removed, atol=1e-9)


@given(problems(), st.sampled_from([1, 50, 2100]))
def test_descending_together_ends_where_recursion_does(problem, count):
    X, labels = problem
    forest, _ = grow_forest(X, labels, 3, 1, 4, seed=0, n_jobs=1)
    values = np.r_[X.ravel(), forest.threshold, -1e9, 1e9]  # some lie exactly on a cut
    rows = np.random.default_rng(0).choice(values, (count, X.shape[1]))
    expected = np.zeros((count, 6))
    for node, arrived in nodes(forest, rows):
        if forest.feature[node] < 0:
            expected[arrived] += leaf_shares(forest, node) / 3
    assert_allclose(class_shares(forest, rows, 6, n_jobs=3), expected, rtol=1e-6)


def test_the_best_of_the_cuts_tried_is_kept():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(300, 6)).astype(float)  # all cuts of such a feature are alike
    labels = (X @ random.normal(size=6) + random.normal(size=300)).round().astype(int) % 4
    forest, _ = grow_forest(X, labels, 2, 6, 2, seed=0, n_jobs=1)
    for node, rows in nodes(forest, X):
        if forest.feature[node] >= 0:
            left_over = {
                feature: impurity(labels[rows[side]]) + impurity(labels[rows[~side]])
                for feature, side in enumerate(X[rows].T > 0)
                if 0 < side.sum() < len(rows)
            }
            assert left_over[forest.feature[node]] == pytest.approx(min(left_over.values()))


def test_features_and_cuts_are_drawn_uniformly():
    forest, _ = grow_forest(np.array([[2.0] * 7, [5] * 7]), np.arange(2), 5000, 1, 2, 0, 1)
    assert chisquare(np.bincount(forest.feature[forest.roots])).pvalue > 0.001
    assert kstest(forest.threshold[forest.roots], "uniform", (2, 3)).pvalue > 0.001


def test_neighbouring_floats_are_told_apart():
    X = 1 + 2.0**-23 * np.arange(6)[:, None]
    forest, _ = grow_forest(X, np.arange(6), 50, 1, 2, seed=0, n_jobs=1)
    assert_array_equal(class_shares(forest, X, 6, 1), np.eye(6))


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [
        ("roots", 0, 3),
        ("roots", 0, -1),
        ("feature", 0, 1),
        ("feature", 2, -2),
        ("right", 0, 0),
        ("right", 0, 3),
        ("right", 1, -1),
        ("leaf_classes", 0, 2),
        ("leaf_classes", 0, -1),
    ],
)
def test_a_forest_that_leads_outside_its_arrays_is_not_sound(field, place, value):
    stump, _ = grow_forest(np.array([[0.0], [1]]), np.arange(2), 1, 1, 2, seed=0, n_jobs=1)
    assert stump.is_sound(1, 2)
    getattr(stump, field)[place] = value
    assert not stump.is_sound(1, 2)
