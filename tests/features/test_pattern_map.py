import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, minimize
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import patrec
from patrec.classify import FisherDiscriminant
from patrec.errors import InputError
from patrec.features import PatternMap

TABLE, Y = load_wine(return_X_y=True, as_frame=True)
X, Y = TABLE.to_numpy(), Y.to_numpy()
Z = (X - X.mean(axis=0)) / X.std(axis=0)
NAMES = np.array(["barolo", "grignolino", "barbera"])[Y]
WINE = PatternMap().fit(TABLE, NAMES)
METHODS = ("pca", "fisher", "pls")


def assert_same_axes(ours, theirs):
    assert_allclose(ours * np.sign(ours[0] * theirs[0]), theirs, atol=1e-5)


def moved(change):
    return change[["new"]].T


@pytest.mark.parametrize("standardise", [True, False])
def test_without_labels_the_plane_is_that_of_the_principal_components(standardise):
    model, data = PatternMap(standardise=standardise).fit(X), Z if standardise else X
    assert_same_axes(model.transform(X), PCA(2).fit_transform(data))
    assert not hasattr(model, "predict")


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_fishers_projection_is_scikit_learns(load):
    X, y = load(return_X_y=True)
    peer = LinearDiscriminantAnalysis().fit_transform(X, y)
    for model in FisherDiscriminant(), PatternMap():
        ours = model.fit_transform(X, y)
        # Releases of scikit-learn divide the scatter by n or by n − classes.
        assert_same_axes(ours * peer.std() / ours.std(), peer)


def test_the_pls_plane_and_its_inverse_are_scikit_learns():
    model, peer = PatternMap("pls").fit(Z, Y), PLSRegression(2, scale=False).fit(Z, np.eye(3)[Y])
    assert_same_axes(model.transform(Z), peer.transform(Z))
    back = peer.inverse_transform(peer.transform(Z))
    assert_allclose(model.inverse_transform(model.transform(Z)), back, atol=1e-6)


def test_two_classes_give_fishers_axis_and_one_that_is_uncorrelated_with_it():
    plane = PatternMap().fit_transform(X, Y == 0)
    assert_allclose(plane[:, :1], FisherDiscriminant().fit_transform(X, Y == 0), atol=1e-8)
    assert plane[:, 1].std() > 1
    assert np.corrcoef(plane.T)[0, 1] == pytest.approx(0, abs=1e-6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(4, 20), st.integers(0, 6), st.sampled_from(METHODS))
def test_a_point_or_a_direction_mapped_back_and_forth_is_itself(seed, count, rank, method):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, rank)) @ random.normal(size=(rank, 6)) * np.logspace(-3, 3, 6)
    model = PatternMap(method).fit(X, np.arange(count) % (2 + seed % 2))
    points = random.normal(size=(5, 2))
    assert_allclose(model.transform(model.inverse_transform(points)), points, atol=1e-5)
    steps = model.transform(X[0] + model.inverse_direction(points)) - model.transform(X[:1])
    assert_allclose(steps, points, atol=1e-5)


def test_with_two_classes_the_change_is_the_perpendicular_to_the_boundary():
    peer = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(Z[11:107], Y[11:107])
    model = PatternMap().fit(X[11:107], Y[11:107])
    normal = peer.coef_[0] * Z[11:107].std(axis=0)
    expected = -peer.decision_function(Z[:1]) * normal / (normal @ normal)
    assert_allclose(model.smallest_change(X[0], 1)["spreads"], expected, atol=1e-5)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 177), st.integers(0, 2), st.sets(st.integers(0, 12)), st.floats(0.1, 3))
def test_the_change_is_the_optimum_and_is_refused_only_if_there_is_none(row, place, fixed, room):
    judge, target = WINE.classifier_, WINE.classes_[place]
    normals = np.delete(judge.coef_[place] - judge.coef_, place, axis=0)
    leads = normals @ Z[row] + np.delete(judge.intercept_[place] - judge.intercept_, place)
    box = [(0, 0) if column in fixed else (-room, room) for column in range(13)]
    bounds = dict(enumerate(X[row, :, None] + np.outer(X.std(axis=0), [-room, room])))
    feasible = linprog(np.zeros(13), -normals, leads, bounds=box)
    if not feasible.success:
        with pytest.raises(InputError, match=r"No change moves .* within the fixed features"):
            WINE.smallest_change(X[row], target, fixed=fixed, bounds=bounds)
        return
    change = WINE.smallest_change(X[row], target, fixed=fixed, bounds=bounds)
    constraint = {"type": "ineq", "fun": lambda move: normals @ move + leads}
    best = minimize(lambda move: move @ move, feasible.x, bounds=box, constraints=constraint)
    assert np.square(change["spreads"]).sum() == pytest.approx(best.fun, rel=1e-3, abs=1e-5)
    assert WINE.predict(moved(change))[0] == target
    assert_array_equal(change["change"].iloc[list(fixed)], 0)
    assert change["spreads"].abs().max() <= room * (1 + 1e-9)


def test_the_change_has_the_columns_names_and_units():
    change = WINE.smallest_change(TABLE.iloc[0][::-1], "barbera", fixed="alcohol")
    assert change.index.tolist() == TABLE.columns.tolist()
    other = PatternMap().fit(X * 1e3 + 1e8, NAMES)
    in_other_units = other.smallest_change(X[0] * 1e3 + 1e8, "barbera", fixed=[0])
    assert_allclose(in_other_units["change"], change["change"] * 1e3, rtol=1e-4)


def test_a_sample_that_is_there_already_stays():
    for among in False, True:
        assert not WINE.smallest_change(X[0], "barolo", among=among)["change"].any()


def test_a_constant_feature_is_never_changed():
    wider = np.c_[X, np.full(len(X), 7.0)]
    assert PatternMap().fit(wider, Y).smallest_change(wider[0], 1)["change"].iloc[-1] == 0


@pytest.mark.parametrize("row", [0, 30, 70])
def test_among_ends_as_near_to_the_class_as_its_samples_lie(row):
    own = Z[NAMES == "barbera"]
    change = WINE.smallest_change(X[row], "barbera", among=True, fixed=["ash"])
    end = Z[row] + change["spreads"].to_numpy()
    assert cdist([end], own).min() <= np.median(np.sort(cdist(own, own))[:, 1]) + 1e-9
    assert NAMES[cdist([end], Z).argmin()] == WINE.predict(moved(change))[0] == "barbera"
    assert change.loc["ash", "change"] == 0


def test_another_classifier_can_judge_a_region_that_no_plane_bounds():
    X = np.random.default_rng(0).uniform(-2, 2, (1500, 2))
    y = np.where(np.hypot(*X.T) < 1, "in", "out")
    judge = KNeighborsClassifier(1).fit(X, y)
    change = PatternMap().fit(X, y).smallest_change([1.8, 0], "in", classifier=judge)
    assert judge.predict([change["new"]])[0] == "in"
    assert np.linalg.norm(change["change"]) == pytest.approx(0.8, abs=0.1)


def test_the_search_comes_near_the_exact_change():
    exact = WINE.smallest_change(X[0], "barbera", fixed=["hue"])
    found = WINE.smallest_change(X[0], "barbera", fixed=["hue"], classifier=WINE)
    assert np.linalg.norm(found["spreads"]) < 1.01 * np.linalg.norm(exact["spreads"])


def test_a_saved_map_gives_the_same_change(tmp_path):
    patrec.save(WINE, tmp_path / "map.patrec")
    models = WINE, patrec.load(tmp_path / "map.patrec")
    pd.testing.assert_frame_equal(*(m.smallest_change(X[0], "barbera", among=True) for m in models))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"target": "barbara"}, 'Closest: "barbera"'),
        ({"fixed": ["alcool"]}, 'Closest: "alcohol"'),
        ({"fixed": TABLE.columns}, "No change moves the sample into class 'barbera'"),
        ({"fixed": TABLE.columns[1:], "among": True}, "among the samples of"),
        ({"fixed": TABLE.columns, "classifier": WINE}, "No change was found"),
        ({"bounds": {"ash": (3, 2)}}, "in that order"),
        ({"bounds": {"ash": 3}}, "in that order"),
        ({"bounds": {"ash": (9, None)}, "fixed": ["ash"]}, "outside its bounds"),
        ({"sample": X[:2]}, "one sample at a time"),
        ({"sample": X[0, :5]}, "13 values"),
        ({"sample": {"alcohol": 13}}, 'no "malic_acid"'),
    ],
)
def test_an_impossible_request_is_explained(request_, message):
    with pytest.raises(InputError, match=message):
        WINE.smallest_change(**{"sample": X[0], "target": "barbera"} | request_)


def test_what_needs_labels_says_so():
    with pytest.raises(InputError, match="needs labels"):
        PatternMap("pls").fit(X)
    with pytest.raises(InputError, match="Fit it with labels"):
        PatternMap().fit(X, Y).fit(X).smallest_change(X[0], 1)


def test_a_message_shows_a_label_from_an_array_plainly():
    model = PatternMap().fit([[0, 0], [1, 0], [4, 1], [5, 2]], [0, 0, 1, 1])
    with pytest.raises(InputError, match=r"no class 7\."):
        model.smallest_change([0, 0], np.int64(7))
    with pytest.raises(InputError, match="into class 1 within"):
        model.smallest_change([0, 0], np.int64(1), fixed=[0, 1])
