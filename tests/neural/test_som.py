import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.preprocessing import scale

import patrec
from patrec import InputError
from patrec.neural import SOM

TOPOLOGIES = "rectangular", "hexagonal"
SQUARE = np.random.default_rng(0).random((1000, 2))
shapes = st.tuples(st.integers(1, 7), st.integers(1, 7))


def positions(shape, topology):
    row, column = np.indices(shape).reshape(2, -1)
    if topology == "hexagonal":
        return np.c_[column + row % 2 / 2, row * np.sqrt(3) / 2]
    return np.c_[column, row]


def neighbours(shape, topology):
    """Units × units, from the steps that lead to each neighbour."""
    row, column = np.indices(shape).reshape(2, -1)
    down, across = row - row[:, None], column - column[:, None]
    if topology == "rectangular":
        return np.maximum(abs(down), abs(across)) == 1
    slanting = (across == 0) | (across == np.where(row % 2, 1, -1)[:, None])
    return np.where(down == 0, abs(across) == 1, (abs(down) == 1) & slanting)


def errors(X, weights, shape, topology="rectangular"):
    distances = cdist(X, weights.reshape(-1, X.shape[1]))
    first, second = np.argsort(distances, axis=1)[:, :2].T
    return distances.min(axis=1).mean(), 1 - neighbours(shape, topology)[first, second].mean()


def scattered(shape, seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(30, 3)), random.normal(size=(shape[0] * shape[1], 3))


@given(shapes, st.sampled_from(TOPOLOGIES), st.integers(0, 99))
def test_online_steps_follow_kohonens_rule(shape, topology, seed):
    X, weights = scattered(shape, seed)
    settings = {"sigma": (2, 0.5), "learning_rate": (0.6, 0.1), "n_steps": 40, "shuffle": False}
    som = SOM(shape, topology=topology, init=weights, **settings).fit(X)
    squares = cdist(*[positions(shape, topology)] * 2, "sqeuclidean")
    for step, sigma, rate in zip(
        range(40), np.geomspace(2, 0.5, 40), np.linspace(0.6, 0.1, 40), strict=True
    ):
        towards = X[step % 30] - weights
        winner = np.square(towards).sum(axis=1).argmin()
        weights = weights + rate * np.exp(-squares[winner] / 2 / sigma**2)[:, None] * towards
    assert_allclose(som.cluster_centers_, weights, atol=1e-4)
    assert_allclose(som.transform(X), positions(shape, topology)[cdist(X, weights).argmin(axis=1)])


@given(shapes, st.sampled_from(TOPOLOGIES), st.integers(0, 99))
def test_a_batch_step_takes_the_weighted_mean(shape, topology, seed):
    X, weights = scattered(shape, seed)
    som = SOM(shape, topology=topology, solver="batch", n_steps=1, sigma=1.7, init=weights).fit(X)
    places = positions(shape, topology)
    pulls = np.exp(-(cdist(places, places[cdist(X, weights).argmin(axis=1)]) ** 2) / 2 / 1.7**2)
    assert_allclose(som.cluster_centers_, pulls @ X / pulls.sum(axis=1)[:, None], atol=1e-9)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("shape", [(3, 7), (6, 3), (4, 4), (1, 5), (5, 1)])
def test_errors_and_u_matrix_use_the_right_neighbours(shape, topology):
    X, weights = scattered(shape, 0)
    som = SOM(shape, topology=topology, init=weights, learning_rate=0, polish=False).fit(X)
    X, near = np.random.default_rng(1).normal(size=(3000, 3)), neighbours(shape, topology)
    expected = errors(X, som.weights_, shape, topology)
    assert_allclose([som.quantization_error(X), som.topographic_error(X)], expected)
    heights = (cdist(weights, weights) * near).sum(axis=1) / near.sum(axis=1)
    assert_allclose(som.u_matrix(), heights.reshape(shape), rtol=1e-5)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("solver", ["online", "batch"])
@pytest.mark.parametrize("init", ["pca", "random"])
def test_a_map_unfolds_over_a_rectangle(topology, solver, init):
    X = SQUARE * [6, 8]
    som = SOM((6, 8), topology=topology, solver=solver, init=init, random_state=0).fit(X)
    assert som.quantization_error(X) < 0.3826  # the mean distance to the middle of a unit square
    assert som.topographic_error(X) < 0.15
    assert som.hits_.all()
    assert som.hits_.sum() == len(X)


@pytest.mark.parametrize(("steps", "from_pca"), [(100, False), (1000, True), (8000, False)])
@pytest.mark.parametrize(
    ("load", "side"),
    [(load_iris, 8), (load_wine, 10), (load_wine, 15), (load_breast_cancer, 8), (load_digits, 8)],
)
def test_both_errors_are_below_minisoms(load, side, steps, from_pca):
    minisom = pytest.importorskip("minisom")
    X, shape = scale(load().data), (side, side)
    peer = minisom.MiniSom(*shape, X.shape[1], random_seed=0)
    if from_pca:
        peer.pca_weights_init(X)
    peer.train(X, steps, random_order=True)
    ours = SOM(shape, random_state=0).fit(X).weights_
    assert np.less(errors(X, ours, shape), errors(X, peer.get_weights(), shape)).all()


@given(shapes, st.integers(0, 99))
def test_polishing_lowers_the_quantisation_error(shape, seed):
    X, _ = scattered(shape, seed)
    rough, fine = (SOM(shape, polish=each, random_state=0).fit(X) for each in (False, True))
    assert fine.quantization_error(X) <= rough.quantization_error(X) + 1e-9


def test_the_u_matrix_has_a_ridge_between_two_clusters():
    som = SOM((1, 8), sigma=(3, 0.5), random_state=0).fit(np.r_[SQUARE, SQUARE + 5])
    assert som.u_matrix().argmax() in (3, 4)


def test_labels_name_the_units_by_majority_and_move_none():
    X, y = load_iris(return_X_y=True)
    plain, named = (SOM((4, 9), random_state=0).fit(X, each) for each in (None, y))
    assert_array_equal(plain.weights_, named.weights_)
    assert_array_equal(plain.predict(X), winners := cdist(X, plain.cluster_centers_).argmin(axis=1))
    counts = np.bincount(winners * 3 + y, minlength=108).reshape(36, 3)
    assert_array_equal(counts[np.arange(36), named.unit_labels_.ravel()], counts.max(axis=1))
    assert_array_equal(named.predict(X), named.class_scores(X).argmax(axis=1))


def test_idle_units_take_the_class_of_the_nearest_samples():
    som = SOM((1, 12), random_state=0).fit([[0], [1], [10], [11]], list("aabb"))
    assert not som.hits_.all()
    assert_array_equal(som.unit_labels_, np.where(som.weights_[..., 0] < 5.5, "a", "b"))


@pytest.mark.parametrize("solver", ["online", "batch"])
def test_tracing_shows_the_shrinking_and_changes_nothing(solver):
    plain, traced = (
        SOM((3, 4), solver=solver, trace=each, random_state=0).fit(SQUARE[:90])
        for each in (False, True)
    )
    assert_array_equal(plain.weights_, traced.weights_)
    first, last = traced.history_[0], traced.history_[-1]
    assert (np.diff([each["sigma"] for each in traced.history_]) < 0).all()
    assert last["step"] == traced.n_iter_
    assert last["quantization_error"] < first["quantization_error"]


def test_a_map_without_labels_is_saved(tmp_path):
    som = SOM((2, 5), topology="hexagonal").fit(SQUARE)
    patrec.save(som, tmp_path / "map")
    assert_array_equal(patrec.load(tmp_path / "map").u_matrix(), som.u_matrix())


@pytest.mark.parametrize("factor", [1e-100, 1e100])
def test_the_unit_changes_nothing(factor):
    X = SQUARE * factor
    assert SOM((6, 6), random_state=0).fit(X).quantization_error(X) / factor < 0.3826 / 6


def test_one_wild_reading_does_not_blur_the_rest():
    som = SOM((6, 6), random_state=0).fit(np.r_[SQUARE, [[4294967295, 0]]])
    assert som.quantization_error(SQUARE) < 0.1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        *(({"shape": shape}, "rows, columns") for shape in (5, (0, 3), (2.5, 2), (2, 2, 2), "big")),
        ({"shape": (10**5, 10**5)}, "limit"),
        ({"topology": "hex"}, "hexagonal"),
        ({"solver": "sgd"}, "batch"),
        *(({"sigma": sigma}, "sigma") for sigma in (0, (1, -1), np.nan, "wide")),
        ({"learning_rate": 2}, "from 0 to 1"),
        ({"n_steps": 0}, "n_steps"),
        *(({"shape": (2, 2), "init": init}, r"\(2, 2, 2\)") for init in ("k", np.ones((3, 2)))),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        SOM(**settings).fit(SQUARE)
