import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier

from patrec.classify import KNN

random = np.random.default_rng(0)
X, ROWS = np.split(random.normal(1, size=(260, 5)) @ random.normal(size=(5, 5)), [200])
Y = random.integers(3, size=200)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    "settings",
    [
        *({"metric": name} for name in ("euclidean", "cityblock", "manhattan", "chebyshev")),
        *({"metric": name} for name in ("canberra", "cosine", "correlation", "mahalanobis")),
        *({"metric": "minkowski", "p": p} for p in (1, 2, 3.5, np.inf)),
    ],
    ids=lambda settings: str([*settings.values()]),
)
def test_neighbours_and_votes_are_scikit_learns(settings, weights):
    given = {"VI": np.linalg.inv(np.cov(X.T))} if settings["metric"] == "mahalanobis" else None
    peer = KNeighborsClassifier(6, weights=weights, algorithm="brute", metric_params=given)
    peer.set_params(**settings).fit(X, Y)
    ours = KNN(6, weights=weights, **settings).fit(X, Y)
    for rows in ROWS, None:
        assert_array_equal(ours.kneighbors(rows)[1], peer.kneighbors(rows)[1])
        assert_allclose(ours.kneighbors(rows)[0], peer.kneighbors(rows)[0], rtol=1e-7)
    assert_allclose(ours.predict_proba(ROWS), peer.predict_proba(ROWS), rtol=1e-7)
    assert_array_equal(ours.predict(ROWS), peer.predict(ROWS))


@pytest.mark.parametrize(("metric", "peer"), [("hamming", "hamming"), ("tanimoto", "jaccard")])
def test_bit_patterns_match_scipy_with_ties_to_the_earlier_row(metric, peer):
    table = cdist(ROWS > 2, X > 2, peer)
    distances, found = KNN(30, metric=metric).fit(X > 2, Y).kneighbors(ROWS > 2)
    assert_array_equal(found, table.argsort(axis=1, kind="stable")[:, :30])
    assert_allclose(distances, np.sort(table, axis=1)[:, :30])


def test_tanimoto_follows_its_formula_on_real_numbers():
    products = ROWS @ X.T
    table = 1 - products / ((ROWS**2).sum(axis=1)[:, None] + (X**2).sum(axis=1) - products)
    distances, _ = KNN(200, metric="tanimoto").fit(X, Y).kneighbors(ROWS)
    assert_allclose(distances, np.sort(table, axis=1))


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("length", [1e-200, 1e200])
def test_an_angle_does_not_depend_on_the_length(metric, length):
    model = KNN(metric=metric).fit(X, Y)
    assert_allclose(model.kneighbors(ROWS * length), model.kneighbors(ROWS), rtol=1e-9)


@pytest.mark.parametrize(("metric", "value"), [("cosine", 0), ("correlation", 0.1)])
def test_a_row_without_a_direction_is_at_a_right_angle_to_all(metric, value):
    model = KNN(200, metric=metric).fit(X[:, :3], Y)
    assert_allclose(model.kneighbors([[value] * 3])[0], 1)
    flat = KNN(1, metric=metric).fit([[value] * 3, [7 * value] * 3], [0, 1])
    assert_allclose(flat.kneighbors([[3 * value] * 3], 2)[0], 0)


def test_mahalanobis_ignores_units_and_redundant_columns():
    def changed(X):
        return np.c_[X * [1e-6, 1, 1e6, 1, 1], X[:, 0] + X[:, 1], np.full(len(X), 0.1)]

    plain, other = (KNN(metric="mahalanobis").fit(each, Y) for each in (X, changed(X)))
    assert_allclose(other.kneighbors(changed(ROWS)), plain.kneighbors(ROWS))


def test_iris_keeps_its_nearest_distances_at_an_offset_of_1e8():
    X, y = load_iris(return_X_y=True)
    distances, _ = KNN(1).fit(X[::2] + 1e8, y[::2]).kneighbors(X[1::2] + 1e8)
    assert_allclose(distances[:, 0], cdist(X[1::2], X[::2]).min(axis=1), atol=1e-7)


def test_coinciding_rows_alone_vote_by_distance():
    model = KNN(4, weights="distance").fit([[0], [0], [0], [1]], [0, 1, 1, 2])
    assert_allclose(model.predict_proba([[0]]), [[1 / 3, 2 / 3, 0]])


def test_all_rows_vote_if_there_are_fewer_than_k():
    assert KNN(9).fit([[0], [1], [2], [3]], [0, 1, 1, 1]).predict_proba([[0]]).tolist() == [
        [0.25, 0.75]
    ]


def test_a_vote_won_by_the_last_bit_is_still_won():
    gaps = 1 + 2.0**-52 * np.arange(1, 9)
    for n_classes in 2, 3, 5, 9:
        for gap in gaps:
            points = np.r_[[gap] * (n_classes - 1), 1][:, None]
            model = KNN(9, weights="distance", metric="cityblock").fit(points, range(n_classes))
            assert model.predict([[0]]) == model.predict_proba([[0]]).argmax()
