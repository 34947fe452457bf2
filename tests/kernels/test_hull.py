import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from patrec.kernels.hull import hull_distances

RIDGES = np.array([0.01, 0.3, 5.0])


def by_least_squares(query, neighbours, ridge):
    """min ‖x − m − Vᵀa‖² + λ‖a‖², as an ordinary least-squares problem with k more rows."""
    mean, k = neighbours.mean(axis=0), len(neighbours)
    spread = ((neighbours - mean) ** 2).sum() / k
    design = np.r_[(neighbours - mean).T, np.sqrt(ridge * spread) * np.eye(k)]
    target = np.r_[query - mean, np.zeros(k)]
    return ((design @ np.linalg.lstsq(design, target)[0] - target) ** 2).sum()


@given(
    st.integers(0, 2**16).map(np.random.default_rng),
    st.integers(1, 40),
    st.integers(1, 12),
    st.integers(1, 15),
    st.sampled_from([(1, 0), (2.0**-60, 0), (2.0**60, 0), (1, 1e8)]),
)
def test_distances_solve_the_ridge_problem_in_any_unit(random, count, k, width, placing):
    unit, offset = placing
    queries, references = np.split(random.integers(-999, 999, (count + 30, width)) / 64, [count])
    found = np.array([random.permutation(30)[:k] for _ in queries])
    squares, spreads = hull_distances(
        queries * unit + offset, references * unit + offset, found, RIDGES
    )
    expected = [
        [by_least_squares(query, references[rows], ridge) for ridge in RIDGES]
        for query, rows in zip(queries, found, strict=True)
    ]
    assert_allclose(squares / unit**2, expected, rtol=1e-6, atol=1e-6 if offset else 1e-10)
    assert_allclose(spreads / unit**2, references[found].var(axis=1).sum(axis=1), rtol=1e-9)


def test_the_hull_of_copies_is_that_point():
    references, found = np.full((7, 2), 0.1), np.arange(7)[None]
    squares, spreads = hull_distances(np.array([[3.1, 4.1]]), references, found, RIDGES)
    assert_allclose(squares, 25)
    assert spreads.tolist() == [0]


def test_the_ridge_leads_from_the_line_to_the_mean():
    references, ridges = np.array([[-1.0, 0], [1, 0]]), np.array([1e-9, 1e9])
    squares, _ = hull_distances(np.array([[4.0, 3]]), references, np.array([[0, 1]]), ridges)
    assert_allclose(squares, [[9, 25]], rtol=1e-6)
