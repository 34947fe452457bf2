"""Fisher, least squares and Ho-Kashyap, and how any linear discriminant's planes are read."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning

from patrec import InputError
from patrec.classify import FisherDiscriminant, HoKashyap, LeastSquares
from patrec.stats.fisher import fisher_directions

WINE, IRIS = load_wine(return_X_y=True), load_iris(return_X_y=True)
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def with_planes(scheme, planes):
    model = LeastSquares(multi_class=scheme).fit(CORNERS[:3], [0, 1, 2])
    model.coef_, model.intercept_ = np.array(planes, float)[:, :2], np.array(planes, float)[:, 2]
    return model


def scatters(X, y):
    within = sum(np.cov(X[y == k].T) * (np.sum(y == k) - 1) for k in np.unique(y))
    return within, np.cov(X.T) * (len(X) - 1) - within


def test_against_the_rest_a_sample_needs_just_one_claim():
    model = with_planes("ovr", [[-1, 1, 0], [1, 1, -5], [0, -1, 1]])
    rows = [[6, 5], [3, 5], [2.5, 1.5]]  # claimed by one class, by two, and by none
    assert model.status(rows).tolist() == ["accepted", "uncertain", "uncertain"]
    assert model.predict(rows)[0] == 1
    assert_allclose(model.signed_distance(rows)[0], [-(0.5**0.5), 6 * 0.5**0.5, -4])


def test_in_pairs_a_class_must_win_all_of_its_own():
    model = with_planes("ovo", [[1, 1, -5], [1, 0, -3], [1, -1, 0]])
    rows = [[4, 3], [2.8, 2.5]]  # in the second, each class beats one other
    assert model.status(rows).tolist() == ["accepted", "uncertain"]
    assert model.predict(rows)[0] == 2
    assert_allclose(model.signed_distance(rows)[0, 2], 0.5**0.5)


def test_the_largest_function_leaves_only_ties_undecided():
    model = with_planes("argmax", [[2, 0, 0], [-2, 0, 0], [0, 1, -100]])
    assert model.status([[3, 0], [0, 0]]).tolist() == ["accepted", "uncertain"]
    assert_allclose(model.signed_distance([[3, 0]])[0, :2], [3, -3])


def test_a_step_of_the_signed_distance_reaches_the_boundary():
    X, y = load_breast_cancer(return_X_y=True)
    model = FisherDiscriminant().fit(X, y)
    normal = model.coef_ / np.linalg.norm(model.coef_)
    on_it = X - model.signed_distance(X)[:, None] * normal
    assert_allclose(model.decision_function(on_it), 0, atol=1e-9)
    assert_array_equal(model.signed_distance(X) > 0, model.predict(X))


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match='"ovr"'):
        HoKashyap().fit(np.arange(201.0)[:, None], np.arange(201))


# Fisher


def test_two_classes_give_fishers_direction_and_equal_priors_the_midpoint():
    X, y = WINE[0][WINE[1] < 2], WINE[1][WINE[1] < 2]
    model, means = FisherDiscriminant(priors=[1, 1]).fit(X, y), [X[y == k].mean(0) for k in (0, 1)]
    expected = np.linalg.solve(scatters(X, y)[0], means[1] - means[0])
    assert_allclose(model.coef_[0], expected * (len(X) - 2), rtol=1e-5)
    assert_allclose(model.decision_function([np.mean(means, axis=0)]), 0, atol=1e-9)


def test_the_directions_solve_the_eigenproblem_and_whiten_the_classes():
    model, (within, between) = FisherDiscriminant().fit(*WINE), scatters(*WINE)
    assert_allclose(model.eigenvalues_, eigh(between, within)[0][:-3:-1], rtol=1e-6)
    projected = scatters(model.transform(WINE[0]), WINE[1])
    assert_allclose(projected[0] / 175, np.eye(2), atol=1e-6)
    assert_allclose(projected[1] / 175, np.diag(model.eigenvalues_), atol=1e-6)


def test_fisher_agrees_with_scikit_learn_however_few_directions_are_kept():
    model, peer = FisherDiscriminant(1).fit(*IRIS), LinearDiscriminantAnalysis().fit(*IRIS)
    assert_array_equal(model.predict(IRIS[0]), peer.predict(IRIS[0]))
    assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_[:1])
    assert model.transform(IRIS[0]).shape == (150, 1)


def test_wide_data_give_the_direction_of_the_shrunk_scatter():
    X, y = np.random.default_rng(0).normal(size=(12, 30)), np.arange(12) % 2
    within = scatters(X, y)[0]
    shrunk = 0.7 * within + 0.3 * np.diag(within.diagonal())
    expected = np.linalg.solve(shrunk, X[1::2].mean(axis=0) - X[::2].mean(axis=0))
    ratios = fisher_directions(X, y, 2, 0.3).directions[:, 0] / expected
    assert_allclose(ratios, abs(ratios[0]), rtol=1e-5)


@pytest.mark.parametrize("kind", [FisherDiscriminant, LeastSquares, HoKashyap])
def test_as_many_rows_as_features_are_not_fitted_to_the_noise(kind):
    y = np.arange(1041) % 2
    X = np.random.default_rng(0).normal(size=(1041, 40)) + 0.8 * y[:, None]  # 0.6% overlap
    assert kind().fit(X[:41], y[:41]).score(X[41:], y[41:]) > 0.9


# Least squares


def test_least_squares_is_the_pseudo_inverse():
    X, y = WINE
    expected = np.linalg.pinv(np.c_[X, np.ones(len(X))]) @ (2 * np.eye(3)[y] - 1)
    model = LeastSquares().fit(X, y)
    assert_allclose(np.c_[model.coef_, model.intercept_], expected.T, rtol=1e-6)


@pytest.mark.parametrize("scheme", ["argmax", "ovo"])
def test_widrow_hoff_nears_the_pseudo_inverse(scheme):
    exact = LeastSquares(multi_class=scheme).fit(*WINE)
    model = LeastSquares("widrow-hoff", multi_class=scheme, trace=True).fit(*WINE)
    assert_allclose(model.discriminants(WINE[0]), exact.discriminants(WINE[0]), atol=0.03)
    assert_array_equal(model.history_[-1]["coef"][-1], model.coef_[-1])
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.set_params(max_iter=2).fit(*WINE)


def test_pairs_unmask_a_class_that_lies_between_two_others():
    X, y = np.array([[0], [1], [4], [5], [8], [9.5]]), [0, 0, 1, 1, 2, 2]
    assert LeastSquares().fit(X, y).score(X, y) < 1
    assert LeastSquares(multi_class="ovo").fit(X, y).score(X, y) == 1


# Ho-Kashyap


def test_xor_is_proved_not_separable_in_one_step():
    model = HoKashyap(trace=True).fit(CORNERS, [0, 1, 1, 0])
    assert (model.separable_, model.n_iter_) == (False, 1)
    assert_allclose(model.history_[0]["errors"], -1)


def test_the_plain_steps_are_the_textbooks():
    X, y = IRIS[0][50:], IRIS[1][50:] - 1
    with pytest.warns(ConvergenceWarning, match="could not tell"):
        model = HoKashyap(plain_steps=None, max_iter=40, trace=True).fit(X, y)
    assert (model.separable_, len(model.history_)) == (None, 40)
    Y, b = np.c_[X, np.ones(100)] * (2 * y[:, None] - 1), np.ones(100)
    for step in model.history_:
        a = np.linalg.pinv(Y) @ b
        assert_allclose(np.r_[step["coef"][0], step["intercept"]], a)
        b = b + 0.5 * (Y @ a - b + np.abs(Y @ a - b))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([0, 0.05, 0.5]), st.booleans())
def test_the_verdict_is_that_of_linear_programming(seed, width, noise, on_a_lattice):
    random = np.random.default_rng(seed)
    X = random.normal(size=(40, width))
    y = np.argsort(np.argsort(X.sum(axis=1) + noise * random.normal(size=40))) >= 15
    X = np.round(X * 2) if on_a_lattice else X
    Y = np.c_[X, np.ones(40)] * (2 * y[:, None] - 1)
    is_feasible = linprog(np.zeros(width + 1), -Y, -np.ones(40), bounds=(None, None)).success
    model = HoKashyap().fit(X * 1000 + 1e6, y)
    assert model.separable_ is is_feasible
    assert not is_feasible or model.score(X * 1000 + 1e6, y) == 1


def test_each_plane_of_iris_gets_its_known_verdict():
    assert HoKashyap().fit(*IRIS).verdicts_ == [True, True, False]
    assert HoKashyap("ovr").fit(*IRIS).verdicts_ == [True, False, False]


def test_a_wild_reading_makes_no_false_proof():
    assert HoKashyap().fit([[0], [1], [2], [3], [1e9]], [0, 0, 1, 1, 1]).separable_
