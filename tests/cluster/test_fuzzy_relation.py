import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import patrec
from patrec.cluster import FuzzyRelationClustering, Hierarchical
from patrec.errors import InputError

R = np.array([[1, 0.8, 0.1, 0], [0.8, 1, 0.3, 0], [0.1, 0.3, 1, 0.9], [0, 0, 0.9, 1]])


def by_composition(relation):
    while not np.array_equal(
        squared := np.minimum(relation[:, :, None], relation).max(1), relation
    ):
        relation = squared
    return relation


def given_relation(**options):
    return FuzzyRelationClustering(metric="precomputed", **options)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.integers(0, 10**6))
def test_the_closure_and_its_cuts_are_those_of_repeated_composition(size, seed):
    upper = np.triu(np.random.default_rng(seed).integers(0, 11, (size, size)) / 10, 1)
    relation = upper + upper.T + np.eye(size)
    closure, model = by_composition(relation), given_relation().fit(relation)
    assert_array_equal(model.closure(), closure)
    for level in np.arange(11) / 10:
        labels = given_relation(level=level).fit(relation).labels_
        assert_array_equal(labels[:, None] == labels, closure >= level)
        assert_array_equal(model.lambda_cut(level), labels)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_samples_are_related_by_their_distance_and_cluster_as_under_single_linkage(metric):
    X = np.random.default_rng(0).normal(size=(40, 3))
    distances, model = cdist(X, X, metric), FuzzyRelationClustering(4, metric=metric).fit(X)
    assert_allclose(model.relation(), 1 - distances / distances.max(), atol=1e-12)
    assert_allclose(model.closure(), by_composition(model.relation()), atol=1e-12)
    single = Hierarchical(4, linkage="single", metric=metric).fit(X)
    assert_array_equal(model.labels_, single.labels_)
    assert_array_equal(model.predict(X), model.labels_)


def test_beyond_a_given_scale_the_similarity_is_zero():
    model = FuzzyRelationClustering(level=0.5, scale=4).fit([[0], [2], [20]])
    assert model.levels_.tolist() == [0.5, 0]
    assert model.labels_.tolist() == model.predict([[-1], [3], [15]]).tolist() == [0, 0, 1]


def test_a_given_relation_is_cut_at_its_widest_gap_and_can_be_saved(tmp_path):
    patrec.save(given_relation().fit(R), tmp_path / "model")
    model = patrec.load(tmp_path / "model")
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert model.predict([[0.1, 0.2, 0.7, 0]]).tolist() == [1]


@pytest.mark.parametrize(
    ("relation", "options", "message"),
    [
        (R[:3], {}, "square"),
        (1 - R, {}, r"R\[0, 0\] is 0.*diagonal"),
        (np.triu(R), {}, "symmetric"),
        (R * 2, {}, "from 0 to 1"),
        (R, {"level": 2}, "level"),
        (R, {"level": 0.5, "n_clusters": 2}, "not both"),
        (R, {"n_clusters": 5}, "only 4"),
    ],
)
def test_what_is_no_similarity_relation_or_no_cut_is_refused(relation, options, message):
    with pytest.raises(InputError, match=message):
        given_relation(**options).fit(relation)
