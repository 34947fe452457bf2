import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import mahalanobis
from scipy.stats import t as student
from sklearn.kernel_ridge import KernelRidge

from patrec.features.amounts.factors import Factors
from patrec.features.amounts.regressions import Lesson, forest, kernel_ridge, ridge
from patrec.features.amounts.spread import Signs, Spread, margin
from patrec.features.amounts.views import AmountScale

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(200, 2)) @ RANDOM.normal(size=(2, 7)) + RANDOM.normal(0, 0.2, (200, 7))


def test_factors_fill_and_measure_as_their_gaussian_does():
    factors = Factors.fit(ROWS)
    covariance = factors.loadings.T @ factors.loadings + np.diag(factors.noise)
    row = np.r_[np.nan, ROWS[0, 1:]][None]
    slopes = np.linalg.solve(covariance[1:, 1:], covariance[1:, 0])
    assert factors.filled(row)[0, 0] == pytest.approx(slopes @ ROWS[0, 1:])
    draws = [factors.filled(row, draw)[0, 0] for draw in range(500)]
    assert np.var(draws) == pytest.approx(covariance[0, 0] - slopes @ covariance[1:, 0], rel=0.2)
    distance = mahalanobis(ROWS[0], np.zeros(7), np.linalg.inv(covariance))
    assert factors.distances(ROWS[:1])[0] == pytest.approx(np.sqrt(1 + distance**2 / 7))


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_amounts_come_back_from_each_scale(amounts):
    y, powers = np.array(amounts), np.array([1, 0.5, 0])
    scale = AmountScale.fit(y)
    assert_allclose(scale.back(scale.forth(y, powers), powers), np.outer(y, [1, 1, 1]), atol=1e-12)


def test_the_kernel_regression_is_scikit_learns():
    y = np.sin(ROWS[:, :1])
    regression = kernel_ridge("laplace", Lesson(ROWS[:150], y[:150], 1000, 0))
    points, mean = ROWS * regression.basis.stretch, y[:150].mean()
    peer = KernelRidge(alpha=0.1, kernel="laplacian", gamma=1).fit(points[:150], y[:150] - mean)
    assert_allclose(regression(ROWS[150:])[:, -1:], peer.predict(points[150:]) + mean)


def test_ridge_is_the_same_whether_solved_by_rows_or_by_columns():
    rows, y = ROWS[:5], np.sin(ROWS[:5, :1])
    wide, tall = (ridge(Lesson(np.tile(rows, (n, 1)), np.tile(y, (n, 1)), 0, 0)) for n in (1, 2))
    assert_allclose(wide(ROWS), tall(ROWS), atol=1e-7)


def test_the_spread_finds_how_errors_grow_with_the_amount():
    random = np.random.default_rng(1)
    estimates, ones = random.uniform(0, 1, 5000), np.ones(5000)
    sizes = 0.02 * (estimates + 0.05) ** 0.8
    signs = Signs(estimates, ones, ones, 0 * ones)
    assert_allclose(Spread.fit(signs, estimates + random.laplace(0, sizes))(signs), sizes, rtol=0.1)


@pytest.mark.parametrize("count", [1, 5, 19, 60])
def test_the_margin_covers_gaussian_scores_on_average(count):
    draws = np.random.default_rng(count).normal(size=(600, count))
    margins = [margin(scores, np.arange(count), 0.95) for scores in draws]
    assert np.mean(2 * student.cdf(margins, 1e9) - 1) == pytest.approx(0.95, abs=0.02)


def test_rows_that_share_their_error_count_as_one():
    scores, units = np.repeat([1.0, -1, 1, -1], 50), np.repeat(range(4), 50)
    assert margin(scores, units, 0.95) == pytest.approx(2.776 / 1.972, rel=1e-3)  # t₄ and t₂₀₀


def test_rare_rows_become_centres_when_not_all_can():
    rows = np.r_[ROWS, ROWS[:3] + 50]
    kernel = kernel_ridge("matern", Lesson(rows, rows[:, :1], 20, 0)).basis
    assert len(kernel.centres) == 20
    assert kernel(rows[-3:]).max(axis=1).min() > 0.5


def test_trees_give_back_the_steps_of_a_staircase():
    x = np.r_[np.linspace(0, 1, 50), np.linspace(2, 3, 50), np.linspace(4, 5, 50)][:, None]
    regression = forest(Lesson(x, np.repeat([[10.0], [20], [70]], 50, axis=0), 0, 0))
    assert_allclose(regression(np.array([[0.5], [2.5], [9]])), [[10], [20], [70]])
