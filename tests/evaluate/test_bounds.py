import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from patrec import InputError
from patrec.classify import GaussianBayes
from patrec.evaluate import (
    bhattacharyya_distance,
    chernoff_distance,
    error_bounds,
    gaussian_error_bounds,
)

GRID = np.linspace(-60, 60, 24_001)


@pytest.mark.parametrize("delta", [0.5, 2, 4])
def test_equal_covariances_err_at_phi_of_half_the_distance_and_the_bounds_lie_above(delta):
    random, y = np.random.default_rng(0), np.arange(60_000) % 2
    mixing = random.normal(size=(4, 4))
    X = (random.normal(size=(len(y), 4)) + delta / 2 * y[:, None]) @ mixing
    error = 1 - GaussianBayes("shared").fit(X[:10_000], y[:10_000]).score(X[10_000:], y[10_000:])
    bayes = norm.cdf(-delta / 2)
    assert error == pytest.approx(bayes, abs=4 * np.sqrt(bayes / 50_000))
    means = [np.zeros(4), delta / 2 * mixing.sum(axis=0)]
    bounds = gaussian_error_bounds(means, [mixing.T @ mixing] * 2)
    assert bounds.chernoff == pytest.approx(bounds.bhattacharyya)
    assert bounds.chernoff == pytest.approx(np.exp(-(delta**2) / 8) / 2)
    assert bounds.chernoff > bayes
    assert error_bounds(X, y).chernoff == pytest.approx(bounds.chernoff, rel=0.05)


@settings(max_examples=40)
@given(st.floats(-6, 6), st.floats(0.3, 3), st.floats(0.01, 0.99), st.floats(0, 1))
def test_distances_and_bounds_agree_with_the_integrals(mean, deviation, prior, s):
    first, second = norm.logpdf(GRID), norm.logpdf(GRID, mean, deviation)
    overlap = np.trapezoid(np.exp(s * first + (1 - s) * second), GRID)
    distance = chernoff_distance(0, 1, mean, deviation**2, s)
    assert distance == pytest.approx(-np.log(overlap), abs=1e-7)
    assert chernoff_distance(0, 1, mean, deviation**2) >= distance - 1e-9
    bayes = np.trapezoid(np.minimum(prior * np.exp(first), (1 - prior) * np.exp(second)), GRID)
    bounds = gaussian_error_bounds([0, mean], [1, deviation**2], [prior, 1 - prior])
    assert bayes - 1e-7 <= bounds.chernoff <= bounds.bhattacharyya + 1e-12
    assert bounds.chernoff <= prior**s * (1 - prior) ** (1 - s) * overlap + 1e-7


def test_the_bhattacharyya_distance_follows_its_formula_in_any_units():
    random, units = np.random.default_rng(0), np.logspace(-8, 8, 5)
    gap, (a, b) = random.normal(size=5), (np.cov(random.normal(size=(5, 9))) for _ in range(2))
    logs = [np.linalg.slogdet(each)[1] for each in ((a + b) / 2, a, b)]
    expected = gap @ np.linalg.solve((a + b) / 2, gap) / 8 + np.dot(logs, [0.5, -0.25, -0.25])
    a, b = (each * np.outer(units, units) for each in (a, b))
    assert bhattacharyya_distance(0 * gap, a, gap * units, b) == pytest.approx(expected)


def test_several_classes_add_up_their_pairs_and_idle_columns_change_nothing():
    labels = np.arange(300) % 3
    X, y = np.random.default_rng(0).normal(size=(300, 2)) + 2 * labels[:, None], np.array([*"abc"])
    bounds = error_bounds(X, y[labels])
    assert (bounds.pairs["first"] + bounds.pairs["second"]).tolist() == ["ab", "ac", "bc"]
    assert bounds.chernoff == pytest.approx(bounds.pairs["chernoff_bound"].sum())
    padded = error_bounds(np.c_[X, np.ones(300), X[:, 0]] + 1e8, labels)
    assert padded.chernoff == pytest.approx(bounds.chernoff, rel=1e-4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: error_bounds(np.eye(4), [0, 0, 1, 1]), "shrinkage"),
        (lambda: error_bounds(np.eye(4), [0] * 4), "two classes"),
        (lambda: gaussian_error_bounds([0], [1]), "two classes"),
        (lambda: gaussian_error_bounds([0, 1], [1, 1], [1]), "priors"),
        (lambda: bhattacharyya_distance(0, 1, 1, 0), "positive definite"),
        (lambda: bhattacharyya_distance([0, 0], np.eye(2), 1, 1), "mean"),
        (lambda: chernoff_distance(0, 1, 1, 1, s=2), "s must"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
