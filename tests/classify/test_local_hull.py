import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from patrec.classify import LocalHull
from patrec.stats import LocalWhitening

RAW, LABELS = load_wine(return_X_y=True)
X, Y, ROWS = scale(RAW)[::2], LABELS[::2], scale(RAW)[1::2]


def squared_distance(row, members, k, ridge):
    nearest = members[cdist([row], members)[0].argsort()[:k]]
    V, r = nearest - nearest.mean(axis=0), row - nearest.mean(axis=0)
    penalty = ridge * (V**2).sum() / len(V)
    a = np.linalg.solve(V @ V.T + penalty * np.eye(len(V)), V @ r)
    return ((r - a @ V) ** 2).sum() + penalty * a @ a


@pytest.mark.parametrize(("k", "ridge"), [(2, 0.01), (10, 0.3), (1000, 2)])
def test_distances_follow_the_formula_and_the_least_one_wins(k, ridge):
    expected = [[squared_distance(row, X[c == Y], k, ridge) for c in range(3)] for row in ROWS]
    model = LocalHull(k, ridge=ridge, whiten=False).fit(X, Y)
    assert_allclose(model.distances(ROWS) ** 2, expected, rtol=1e-9)
    assert_array_equal(model.predict(ROWS), np.argmin(expected, axis=1))


def test_one_neighbour_gives_the_nearest_neighbour_rule():
    expected = KNeighborsClassifier(1).fit(X, Y).predict(ROWS)
    assert_array_equal(LocalHull(1, whiten=False).fit(X, Y).predict(ROWS), expected)


def test_whitening_is_standardising_and_then_local_whitening():
    steps = make_pipeline(StandardScaler(), LocalWhitening(shrinkage=0.5), LocalHull(whiten=False))
    expected = steps.fit(RAW[::2], Y).decision_function(RAW[1::2])
    assert_allclose(
        LocalHull(shrinkage=0.5).fit(RAW[::2], Y).decision_function(RAW[1::2]), expected
    )


def test_several_settings_at_once_equal_each_alone():
    ks, ridges = (3, 8), (0.1, 1.0)
    squares, _ = LocalHull().fit(X, Y).measure(ROWS, ks, ridges)
    alone = [[LocalHull(k, ridge=r).fit(X, Y).distances(ROWS) for r in ridges] for k in ks]
    assert_allclose(squares, np.square(alone))
