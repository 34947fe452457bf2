"""Polynomial and piecewise-linear discriminants, potential functions and subspaces."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import PolynomialFeatures, scale

import patrec
from patrec.classify import (
    KNN,
    FisherDiscriminant,
    HoKashyap,
    LeastSquares,
    Perceptron,
    PiecewiseLinear,
    PolynomialDiscriminant,
    PotentialFunction,
    SubspaceClassifier,
)

WINE, DIGITS = load_wine(return_X_y=True), load_digits(return_X_y=True)
CORNERS, XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
CURVED = [PiecewiseLinear, PolynomialDiscriminant, PotentialFunction]


@pytest.mark.parametrize("kind", CURVED)
def test_a_ring_is_told_from_its_centre_in_any_units(kind):
    X, y = make_circles(800, noise=0.05, factor=0.3, random_state=0)
    X = X * [1e-3, 1e3] + [5, 1e7]
    assert kind().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.98


@pytest.mark.parametrize("kind", [*CURVED, SubspaceClassifier])
def test_the_default_copes_with_raw_measurements(kind):
    X, y = WINE
    assert kind().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_terms_are_all_the_monomials(degree):
    X, y = WINE[0][:, :4], WINE[1]
    expected = PolynomialFeatures(degree, include_bias=False).fit_transform(scale(X))
    assert_allclose(PolynomialDiscriminant(degree).fit(X, y).terms(X), expected, atol=1e-9)


@pytest.mark.parametrize("linear", [HoKashyap(), LeastSquares(), Perceptron(shuffle=False)])
def test_products_make_xor_separable_for_any_linear_discriminant(linear, tmp_path):
    patrec.save(PolynomialDiscriminant(estimator=linear).fit(CORNERS, XOR), tmp_path / "model")
    assert patrec.load(tmp_path / "model").predict(CORNERS).tolist() == XOR


def test_too_many_products_give_way_to_those_of_the_principal_components():
    X, y = DIGITS
    model = PolynomialDiscriminant(max_products=60).fit(X[:900], y[:900])
    assert (len(model.components_), model.terms(X[:1]).shape) == (10, (1, 64 + 55))
    assert model.score(X[900:], y[900:]) > LeastSquares().fit(X[:900], y[:900]).score(
        X[900:], y[900:]
    )


def test_unwhitened_pieces_pick_the_nearest_prototype():
    X, y = WINE
    model = PiecewiseLinear(4, whiten=False).fit(X, y)
    assert_array_equal(model.predict(X), model.labels_[cdist(X, model.prototypes_).argmin(axis=1)])


def test_one_piece_a_class_is_fishers_discriminant():
    expected = FisherDiscriminant().fit(*WINE).class_scores(WINE[0])
    assert_allclose(PiecewiseLinear(1).fit(*WINE).class_scores(WINE[0]), expected)


def test_a_class_has_no_more_prototypes_than_distinct_rows():
    model = PiecewiseLinear(5).fit(np.tile(CORNERS, (9, 1)), XOR * 9)
    assert (len(model.prototypes_), model.predict(CORNERS).tolist()) == (4, XOR)


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(["rbf", "inverse"]), st.sampled_from([2, 3]))
def test_potentials_accumulate_as_in_the_textbook(seed, kernel, n_classes):
    X = np.random.default_rng(seed).uniform(size=(300, 2))  # more than one block of rows
    y = (X.sum(axis=1) * 3).astype(int) % n_classes
    X += (X.sum(axis=1) * 3).astype(int)[:, None] * 0.02  # a gap between the stripes
    squares = 100 * cdist(X, X, "sqeuclidean")
    K, charges = (
        np.exp(-squares) if kernel == "rbf" else 1 / (1 + squares),
        np.zeros((300, n_classes)),
    )
    for _ in range(100):
        before = charges.copy()
        for row, own in enumerate(y):
            values = K[row] @ charges
            if (rivals := values >= values[own]).sum() > 1:
                charges[row] += 2 * np.eye(n_classes)[own] - rivals
        if (before == charges).all():
            break
    model = PotentialFunction(kernel, gamma=100, shuffle=False, trace=True).fit(X, y)
    expected = K @ charges[:, 1] if n_classes == 2 else K @ charges
    assert_allclose(model.decision_function(X), expected, atol=1e-9)
    assert model.separated_
    assert len(model.history_) >= len(model.support_)


def test_far_from_all_charges_the_nearest_decides():
    model = PotentialFunction().fit([[0], [1]], ["left", "right"])
    assert model.predict([[-1000], [1000]]).tolist() == ["left", "right"]


def test_contradictory_rows_stop_the_potentials_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="did not separate"):
        assert not PotentialFunction(shuffle=False).fit([[0], [0], [1]], [0, 1, 1]).separated_


@pytest.mark.parametrize("rows", [200, 900], ids=["wide classes", "tall classes"])
def test_clafic_projects_on_the_correlation_matrices_eigenvectors(rows):
    X, y = DIGITS[0][:rows], DIGITS[1][:rows]
    bases = [np.linalg.eigh(X[y == k].T @ X[y == k])[1][:, -5:] for k in range(10)]
    expected = np.argmax([np.linalg.norm(DIGITS[0] @ basis, axis=1) for basis in bases], axis=0)
    model = SubspaceClassifier(5).fit(X, y)
    assert_array_equal(model.predict(DIGITS[0]), expected)
    assert_array_equal(model.predict(DIGITS[0] * -0.01), expected)


def test_a_share_gives_each_class_its_own_dimension():
    X = [[1, 0, 0], [2, 0.01, 0], [0, 1, 0], [0, 0, 1]]
    assert SubspaceClassifier(0.99).fit(X, [0, 0, 1, 1]).n_components_.tolist() == [1, 2]


def test_averaged_learning_follows_its_rule_and_mends_errors():
    X, y = DIGITS[0][:400], DIGITS[1][:400]
    model = SubspaceClassifier(2, learn=True, alpha=2, beta=0.5, trace=True).fit(X, y)
    taken = SubspaceClassifier(2).fit(X, y).predict(X)
    for k, basis in enumerate(model.history_[1]["components"]):
        weights = (y == k) + (taken != y) * (2 * (y == k) - 0.5 * (taken == k))
        expected = np.linalg.eigh(X.T * weights @ X)[1][:, -2:]
        assert_allclose(basis.T @ basis, expected @ expected.T, atol=1e-8)
    errors = [step["errors"] for step in model.history_]
    assert np.sum(model.predict(X) != y) == min(errors) < errors[0]


BAD_SETTINGS = {
    FisherDiscriminant: {"n_components": [0, 2], "shrinkage": [2, "x"], "priors": [[1], [1, 0]]},
    HoKashyap: {"multi_class": ["argmax"], "eta0": [0, 2], "max_iter": [0], "plain_steps": [0]},
    KNN: {"edit": [3], "condense": ["yes"]},
    LeastSquares: {"solver": ["lms"], "alpha": [-1, "x"], "eta0": [np.nan], "tol": [None]},
    Perceptron: {"multi_class": ["all"], "eta0": [0, np.inf], "margin": [-1], "average": [2]},
    PiecewiseLinear: {"n_prototypes": [0, "many"]},
    PolynomialDiscriminant: {"degree": [0, 21], "estimator": ["lsq"], "max_products": [0]},
    PotentialFunction: {"kernel": ["poly"], "gamma": [0, "auto"], "max_iter": [1.5]},
    SubspaceClassifier: {"n_components": [0, 1.5, 2], "center": ["mean"], "beta": [-1]},
}


@pytest.mark.parametrize("kind", BAD_SETTINGS)
def test_a_bad_setting_is_refused_by_name(kind):
    for name, values in BAD_SETTINGS[kind].items():
        for value in values:
            with pytest.raises(patrec.InputError, match=rf"\b{name}\b"):
                kind(**{name: value}).fit(CORNERS, XOR)
