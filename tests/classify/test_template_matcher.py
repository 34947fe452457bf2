import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestCentroid

from patrec import InputError
from patrec.classify import TemplateMatcher

RANDOM = np.random.default_rng(0)
Y = np.array(["five", "ten", "twenty"])[np.arange(30) % 3]
X = RANDOM.normal(size=(30, 6)) + np.eye(6)[np.arange(30) % 3]
NEW = RANDOM.normal(size=(40, 6))


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "cosine", "cityblock"])
def test_the_match_is_the_nearest_template(metric):
    model, table = TemplateMatcher(metric).fit(X, Y), cdist(NEW, X, metric)
    found = model.match(NEW)
    assert_array_equal(found.template, table.argmin(axis=1))
    assert_array_equal(found.label, Y[found.template])
    assert_array_equal(found.label, model.classes_[model.class_scores(NEW).argmax(axis=1)])
    assert_allclose(found.distance, table.min(axis=1))
    assert_allclose(found.correlation, np.corrcoef(NEW, X)[np.arange(40), 40 + found.template])


def test_class_means_give_the_minimum_distance_classifier():
    model, peer = TemplateMatcher(templates="means").fit(X, Y), NearestCentroid().fit(X, Y)
    assert_allclose(model.templates_, peer.centroids_)
    assert_array_equal(model.predict(NEW), peer.predict(NEW))


@pytest.mark.parametrize("within", ["ten", Y[np.arange(40) % 2]])
def test_a_search_within_a_class_keeps_to_it(within):
    found = TemplateMatcher("correlation").fit(X, Y).match(NEW, within)
    table = np.where(np.reshape(within, (-1, 1)) == Y, np.corrcoef(NEW, X)[:40, 40:], -2)
    assert_array_equal(found.template, table.argmax(axis=1))
    assert_allclose(found.correlation, table.max(axis=1))


@pytest.mark.parametrize(("within", "message"), [("tenn", 'Closest: "ten"'), (Y, "40 rows")])
def test_a_wrong_class_to_search_within_is_refused(within, message):
    with pytest.raises(InputError, match=message):
        TemplateMatcher().fit(X, Y).match(NEW, within)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_correlation_ignores_gain_and_offset(gain, offset):
    model = TemplateMatcher("correlation", threshold=1).fit(X, Y)
    assert_array_equal(model.match(X * gain + offset).template, np.arange(30))
    assert set(model.status(X * gain + offset)) == {"accepted"}


def test_a_flat_row_correlates_with_nothing():
    model = TemplateMatcher("correlation", threshold=0.5).fit(X, Y)
    assert model.match(np.ones((1, 6))).correlation == 0
    assert model.status(np.ones((1, 6))) == "unknown"


def test_past_the_threshold_a_sample_is_unknown_but_has_a_class():
    model = TemplateMatcher(threshold=2).fit([[0], [10]], ["a", "b"])
    assert model.status([[2], [3], [11]]).tolist() == ["accepted", "unknown", "accepted"]
    assert model.status([[11]], within="a").tolist() == ["unknown"]
    assert model.predict([[3]]).tolist() == ["a"]


@pytest.mark.parametrize(
    ("metric", "threshold"), [("correlation", 2), ("euclidean", -1), ("euclidean", "auto")]
)
def test_a_threshold_outside_the_measure_is_refused(metric, threshold):
    with pytest.raises(InputError, match="threshold"):
        TemplateMatcher(metric, threshold=threshold).fit(X, Y)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_a_tie_goes_to_the_same_class_in_predictions_and_scores(metric):
    random = np.random.default_rng(0)
    X, new = random.integers(0, 3, (2, 60, 3))
    model = TemplateMatcher(metric).fit(X, random.integers(0, 3, 60))
    assert model.predict(new).tolist() == model.class_scores(new).argmax(axis=1).tolist()
