import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.datasets import load_iris

from patrec import InputError
from patrec.features import FeatureSelector, separability
from patrec.features.selection.criteria import CRITERIA, MONOTONE, criterion_judge

X, Y = load_iris(return_X_y=True)


def test_the_scatter_criteria_of_iris_are_the_published_ones():
    assert separability(X, Y, "scatter") == pytest.approx(32.4773, abs=1e-4)  # Hotelling's trace
    assert np.exp(-separability(X, Y, "determinant")) == pytest.approx(0.023439, abs=1e-6)  # Wilks
    assert separability(X, Y, "trace_ratio") == pytest.approx(592.0732 / 89.2974)


def test_the_distances_are_their_integrals():
    rows, y = np.array([[-1], [0], [1], [0], [3], [6.0]]), [0, 0, 0, 1, 1, 1]
    p, q = norm(0, 1).logpdf, norm(3, 3).logpdf
    grid = np.linspace(-30, 30, 3001)
    s = np.linspace(0, 1, 501)[:, None]
    chernoff = -np.log(np.exp(s * p(grid) + (1 - s) * q(grid)).sum(axis=1) * 0.02)
    divergence = quad(lambda x: (np.exp(p(x)) - np.exp(q(x))) * (p(x) - q(x)), -30, 30)[0]
    assert separability(rows, y, "bhattacharyya") == pytest.approx(chernoff[250], rel=1e-4)
    assert separability(rows, y, "chernoff") == pytest.approx(chernoff.max(), rel=1e-4)
    assert separability(rows, y, "divergence") == pytest.approx(divergence, rel=1e-4)


def test_entropy_runs_from_no_bits_to_all_of_the_priors():
    same = np.tile([[0.0], [1], [2]], (4, 1))
    y = np.repeat(np.arange(4), 3)
    assert separability(same, y, "entropy") == pytest.approx(0, abs=1e-9)
    assert separability(same + 100 * y[:, None], y, "entropy") == pytest.approx(2)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_selector_scores_by_the_criterion(criterion):
    selector = FeatureSelector(4 if criterion == "chernoff" else 2, criterion=criterion).fit(X, Y)
    expected = separability(selector.transform(X), Y, criterion)
    assert selector.score_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("criterion", sorted(set(CRITERIA) - {"trace_ratio"}))
def test_units_and_offsets_change_nothing(criterion):
    moved = X * [1e-6, 1, 1e6, 1] + [0, 1e8, 0, 0]
    assert separability(moved, Y, criterion) == pytest.approx(separability(X, Y, criterion), 1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(MONOTONE), st.integers(4, 30))
def test_one_more_feature_never_lowers_a_monotone_criterion(seed, criterion, n_rows):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(n_rows, 6))
    rows[:, 2], rows[:, 4] = 1, rows[:, 0]
    judge = criterion_judge(criterion, rows, np.arange(n_rows) % 3, np.arange(6)[:, None], 1)
    scores = judge.scores([tuple(range(size)) for size in range(1, 7)])
    assert (np.diff(scores) > -1e-6 * (1 + scores[1:])).all()


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="must be one of scatter"):
        separability(X, Y, "fisher")
    with pytest.raises(InputError, match="one class"):
        separability(X, 0 * Y)
