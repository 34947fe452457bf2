import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from patrec import InputError
from patrec.neural import CompetitiveLayer


def test_only_the_winner_moves():
    settings = {"learning_rate": (0.5, 0.5), "n_steps": 3, "shuffle": False, "trace": True}
    layer = CompetitiveLayer(2, init=[[0, 0], [8, 8]], **settings).fit([[2, 0], [8, 4], [1, 2]])
    expected = [[[1, 0], [8, 8]], [[1, 0], [8, 6]], [[1, 1], [8, 6]]]
    assert_allclose([step["weights"] for step in layer.history_], expected, atol=1e-6)
    assert layer.labels_.tolist() == [0, 1, 0]
    assert layer.inertia_ == pytest.approx(2 + 4 + 1, 1e-5)


@given(st.integers(1, 40), st.integers(0, 999), st.sampled_from([1, 50, 2000]))
def test_no_unit_ends_dead_however_it_starts(count, seed, n_steps):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 2)).repeat(random.integers(1, 5, count), axis=0)
    layer = CompetitiveLayer(count, init=np.full((count, 2), 50), n_steps=n_steps, random_state=0)
    assert len(set(layer.fit(X).labels_)) == count
    assert_array_equal(layer.predict(X), layer.labels_)


def test_it_comes_near_c_means():
    X = load_digits().data
    least = KMeans(10, n_init=3, random_state=0).fit(X).inertia_
    assert CompetitiveLayer(10, random_state=0).fit(X).inertia_ < 1.05 * least


def test_tracing_changes_nothing():
    X = np.random.default_rng(0).normal(size=(70, 3))
    plain, traced = (CompetitiveLayer(trace=each, random_state=0).fit(X) for each in (False, True))
    assert_array_equal(plain.cluster_centers_, traced.cluster_centers_)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_clusters": 4}, "3 distinct"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"n_clusters": 2, "init": [[1, 2]]}, r"\(2, 1\)"),
        ({"learning_rate": -1}, "learning_rate"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        CompetitiveLayer(**settings).fit([[0], [0], [1], [2]])
