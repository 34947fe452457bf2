from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris, load_wine

import patrec
from patrec.classify import BiomimeticCover
from patrec.errors import InputError

SHAPES = ("chain", "ring", "tree")


def circle(angles, noise=0.0, seed=0):
    points = np.c_[np.cos(angles), np.sin(angles)]
    return points + noise * np.random.default_rng(seed).normal(size=points.shape)


def one_class(X, **options):
    return BiomimeticCover(**options).fit(X, np.zeros(len(X), int))


def length(cover):
    return np.linalg.norm(np.diff(cover.points[cover.segments], axis=1), axis=2).sum()


def turning(seed, degrees):
    """Simulated 24 × 24 views of spots on a turning drum."""
    heights, radii, phases = np.random.default_rng(seed).uniform([3, 3, 0], [21, 9, 7], (12, 3)).T
    angles, (rows, columns) = np.radians(degrees)[:, None] + phases, np.indices((24, 24))[..., None]
    places, light = 12 + radii * np.sin(angles), 0.55 + 0.45 * np.cos(angles)
    squares = (rows - heights) ** 2 + (columns - places[:, None, None]) ** 2
    return (light[:, None, None] * np.exp(-squares / 0.8)).sum(axis=3).reshape(len(degrees), -1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.integers(1, 9),
    st.integers(1, 4),
    st.sampled_from(SHAPES),
    st.booleans(),
)
def test_distances_are_those_to_the_nearest_cell(seed, count, width, shape, triangles):
    X, new = np.split(np.random.default_rng(seed).normal(size=(count + 5, width)), [count])
    model = one_class(X, shape=shape, triangles=triangles, radius=0.5)
    cover = model.covers_[0]

    def to_hull(row, corners):  # weights ≥ 0, held to a sum of 1 by a heavy equation
        system = np.vstack([(corners - row).T, np.full(len(corners), 1e4)])
        return nnls(system, np.append(np.zeros(width), 1e4))[1]

    cells = [*cover.points[cover.segments], *cover.points[cover.triangles]]
    expected = np.array([[min(to_hull(row, cell) for cell in cells)] for row in new])
    assert_allclose(model.distances(new), expected, atol=1e-5)
    assert_allclose(model.relative_distances(new), expected / 0.5, atol=1e-5)


def test_a_sausage_has_round_ends_and_holds_its_surface():
    model = one_class([[0, 0], [10, 0]], radius=1)
    rows = [[5, 1], [11, 0], [5, 1.01], [10.8, 0.8]]
    assert model.status(rows).tolist() == ["accepted"] * 2 + ["unknown"] * 2


def test_a_triangle_covers_its_inside():
    X, middle = [[0, 0, 0], [9, 0, 0], [0, 9, 0]], [[3, 3, 0.5]]
    assert one_class(X, radius=1).status(middle)[0] == "unknown"
    assert one_class(X, radius=1, triangles=True).distances(middle)[0, 0] == pytest.approx(0.5)


def test_the_tree_is_the_minimum_spanning_tree():
    X = np.random.default_rng(0).normal(size=(80, 3))
    shortest = minimum_spanning_tree(cdist(X, X)).sum()
    assert length(one_class(X, shape="tree").covers_[0]) == pytest.approx(shortest)


@pytest.mark.parametrize(("shape", "steps"), [("ring", 40), ("chain", 25)])
def test_shuffled_rows_are_linked_along_their_curve(shape, steps):
    X = circle(np.random.default_rng(0).permutation(steps) * np.pi / 20)
    for asked in "auto", shape:
        cover = one_class(X, shape=asked).covers_[0]
        assert cover.shape == shape
        assert length(cover) == pytest.approx((steps - (shape == "chain")) * 2 * np.sin(np.pi / 40))


def test_a_branching_class_gets_a_tree():
    star = np.vstack([np.outer(np.arange(1, 11), ray) for ray in circle(np.arange(5) * 1.25)])
    assert one_class(star).covers_[0].shape == "tree"


@pytest.mark.parametrize("shape", ["auto", *SHAPES])
def test_the_order_of_the_rows_and_their_copies_change_nothing(shape):
    X, y = load_iris(return_X_y=True)
    rows = np.random.default_rng(0).permutation(np.r_[:150, :40])
    first, second = BiomimeticCover(shape).fit(X, y), BiomimeticCover(shape).fit(X[rows], y[rows])
    assert_array_equal(first.relative_distances(X + 0.1), second.relative_distances(X + 0.1))


@pytest.mark.parametrize("coverage", [0.8, 0.99])
def test_a_cover_holds_about_the_share_asked_for(coverage):
    X, new = np.split(np.random.default_rng(0).normal(size=(2400, 5)), [400])
    held = np.mean(one_class(X, coverage=coverage).status(new) == "accepted")
    assert (1 - coverage) / 4 < 1 - held < (1 - coverage) * 2


def test_the_hole_of_a_noisy_ring_is_unknown():
    held = []
    for seed in range(8):  # the share is promised on average: 100 samples show their tail roughly
        X, new = np.split(
            circle(np.random.default_rng(seed).uniform(0, 7, 600), 0.04, 99 - seed), [100]
        )
        model = one_class(X)
        held.append(np.mean(model.status(new) == "accepted"))
        assert model.status([[0, 0], [0.5, 0], [1.5, 0]]).tolist() == ["unknown"] * 3
    assert np.mean(held) > 0.98


def test_repeated_measurements_do_not_make_the_cover_thin():
    random = np.random.default_rng(0)
    X, new = np.split(random.normal(size=(400, 6)), [40])
    model = one_class(X.repeat(3, axis=0) + random.normal(0, 0.01, (120, 6)))
    assert np.mean(model.status(new) == "accepted") > 0.9


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits])
def test_known_samples_of_raw_tables_are_seldom_unknown(load):
    X, y = load(return_X_y=True)
    model = BiomimeticCover().fit(X[::2], y[::2])
    assert np.mean(model.status(X[1::2]) == "unknown") < 0.04
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert (model.scaling_ is not None) == (load is load_wine)


def test_a_sample_covered_only_by_a_farther_class_is_uncertain():
    model = BiomimeticCover(radius=5).fit([[0, 0], [9, 0]], ["wide"] * 2)
    model.set_params(radius=0.1).partial_fit([[0, 4], [9, 4]], ["thin"] * 2)
    rows = [[1, 1], [1, 3], [1, 4], [1, 6]]
    assert model.predict(rows).tolist() == ["wide", "thin", "thin", "thin"]
    assert model.status(rows).tolist() == ["accepted", "uncertain", "accepted", "unknown"]


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_adding_a_class_changes_no_other(load, tmp_path):
    X, y = load(return_X_y=True)
    model = BiomimeticCover().fit(X[y > 0], y[y > 0])
    covers, before = list(map(astuple, model.covers_)), model.relative_distances(X)
    patrec.save(model, tmp_path / "two.patrec")
    model = patrec.load(tmp_path / "two.patrec").partial_fit(X[y == 0], y[y == 0])
    assert model.classes_.tolist() == [0, 1, 2]
    np.testing.assert_equal(list(map(astuple, model.covers_[1:])), covers)
    assert_array_equal(model.relative_distances(X)[:, 1:], before)
    assert_array_equal(model.predict(X[y == 0]), 0)


def test_learning_in_parts_equals_learning_at_once():
    X, y = load_iris(return_X_y=True)
    parts = BiomimeticCover().partial_fit(X[:70], y[:70]).partial_fit(X[70:], y[70:])
    whole = BiomimeticCover().fit(X, y)
    assert_array_equal(parts.relative_distances(X + 0.1), whole.relative_distances(X + 0.1))


def test_classes_of_one_and_two_samples_have_covers():
    model = BiomimeticCover().fit([[0, 0], [1, 0], [10, 10]], ["two", "two", "one"])
    rows = [[0.5, 0.5], [10, 10.5], [5, 5]]
    assert model.predict(rows[:2]).tolist() == ["two", "one"]
    assert model.status(rows).tolist() == ["accepted", "accepted", "unknown"]
    assert one_class([[1.0, 2]]).status([[1, 2], [1, 2.01]]).tolist() == ["accepted", "unknown"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_turning_objects_are_known_from_any_side_and_strangers_are_not(shuffled):
    degrees = np.arange(0, 360, 5)
    views, taught = np.array([turning(seed, degrees) for seed in range(6)]), degrees % 20 == 0
    rows = np.random.default_rng(0).permutation(54) if shuffled else np.arange(54)
    model = BiomimeticCover().fit(np.vstack(views[:3, taught])[rows], rows // 18)
    assert model.image_shape_ == (24, 24)
    assert [each.shape for each in model.covers_] == ["ring"] * 3
    known = np.vstack(views[:3, ~taught])
    assert_array_equal(model.predict(known), np.arange(3).repeat(54))
    assert set(model.status(known)) == {"accepted"}
    if not shuffled:  # only their order proves the views a sweep, whose cover is thin
        assert [len(each.points) for each in model.covers_] == [36] * 3
        assert set(model.status(np.vstack(views[3:]))) == {"unknown"}


def test_spectra_and_noise_are_not_taken_for_images():
    noise = np.random.default_rng(0).normal(size=(20, 256))
    for X in noise, noise.cumsum(axis=1):
        assert one_class(X).image_shape_ is None


def test_the_recognizer_calls_unknown_what_no_cover_holds():
    X, y = load_iris(return_X_y=True)
    model = patrec.Recognizer("cover", random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert np.mean(model.decide(X[1::2])["status"] == "unknown") < 0.1
    rows = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (200, 4))
    outside = model.ensemble_.statuses(rows, 1) == "unknown"
    assert outside.any()
    assert set(model.decide(rows[outside])["status"]) == {"unknown"}


@pytest.mark.parametrize(
    "setting",
    [
        *({"shape": "star"}, {"radius": 0}, {"coverage": 1}, {"triangles": "yes"}),
        *({"image_shape": (3, 3)}, {"image_shape": 2}, {"standardise": None}),
    ],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        one_class(np.eye(4), **setting)


def test_labels_of_another_kind_are_refused():
    with pytest.raises(InputError, match="all text or all numbers"):
        one_class(np.eye(4)).partial_fit(np.eye(4), ["a"] * 4)


def test_a_file_whose_segments_lead_nowhere_is_refused(tmp_path):
    model = one_class(np.eye(4))
    model.covers_ = [replace(each, segments=each.segments + 1) for each in model.covers_]
    with pytest.raises(InputError, match="segments"):  # noqa: PT012 - either step may refuse it
        patrec.save(model, tmp_path / "cover.patrec")
        patrec.load(tmp_path / "cover.patrec")


def test_the_recognizer_keeps_the_background_of_images_and_covers_them_as_they_are(tmp_path):
    degrees = np.arange(0, 360, 10)
    views = np.array([turning(seed, degrees) for seed in range(3)]).round(2)
    X, y, new = np.vstack(views[:2, ::2]), np.arange(2).repeat(18), np.vstack(views[:, 1::2])
    assert not X[:, 0].any()
    new[:, 0] = 0.01
    patrec.save(patrec.Recognizer("cover").fit(X, y), tmp_path / "model")
    model = patrec.load(tmp_path / "model")
    (member,) = model.ensemble_.members
    bare = BiomimeticCover(**member.setting).fit(X, y)
    assert_array_equal(model.ensemble_.statuses(new, 1), bare.status(new))
    assert model.decide(new[:36])["status"].eq("accepted").mean() > 0.9
    assert not any("Constant" in each or "Left out" in each for each in model.notes_)


def test_a_given_cover_is_calibrated_without_changing_the_nearest_class():
    y = (np.arange(200) % 5 == 0).astype(int)
    X, new = np.random.default_rng(0).normal(size=(2, 200, 3))
    model = patrec.Recognizer(BiomimeticCover()).fit(X + y[:, None], y)
    standard = model.ensemble_.spaces.views(new, 1).standard
    assert_array_equal(model.predict(new), model.ensemble_.members[0].classifier.predict(standard))
