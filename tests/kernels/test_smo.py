"""The solver against the optimality conditions, which certify a solution without a peer."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels

from patrec.kernels.svm import KernelFunction, Limits, train

TOL = 1e-3
seeds = st.integers(0, 2**16)
names = st.sampled_from(["linear", "poly", "rbf", "sigmoid"])


def overlapping(count, width, n_classes=2, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % n_classes
    X = random.normal(size=(count, width)) + 2 * labels[:, None] / np.sqrt(width)
    return X, labels, random.choice([0.5, 1, 2], count)


def gram(function, A, B):
    settings = {"gamma": function.gamma, "coef0": function.coef0, "degree": function.degree}
    if not len(B):  # a fold that leaves one class has no support vectors
        return np.zeros((len(A), 0))
    A, B = A - function.origin, B - function.origin
    return pairwise_kernels(A, B, function.name, filter_params=True, **settings)


def assert_optimal(machines, X, labels, weights, Cs):
    table = gram(machines.function, X, machines.vectors)
    pairs = list(combinations(range(machines.n_classes), 2))
    for machine, coefficients in enumerate(machines.matrix.toarray().T):
        (first, second), C = pairs[machine % len(pairs)], Cs[machine // len(pairs)]
        y = (labels == first) * 1.0 - (labels == second)
        beta = np.zeros(len(X))
        beta[machines.support] = coefficients
        lower, upper = np.minimum(C * weights * y, 0), np.maximum(C * weights * y, 0)
        assert ((lower <= beta) & (beta <= upper)).all()
        assert abs(beta.sum()) < 1e-9 * C
        # The solver sees kernel values in float32.
        rounding = 2.0**-22 * np.abs(table).max(initial=0) * np.abs(beta).sum()
        gradient = y - table @ coefficients
        margins = gradient - machines.biases[machine]
        assert (margins[beta < upper] < TOL + rounding).all()
        assert (margins[beta > lower] > -TOL - rounding).all()
        objective = beta @ (y + gradient) / 2
        # Each term of βᵀKβ is off by some units of float32's last place, in either direction.
        terms = coefficients[:, None] * table[machines.support] * coefficients
        assert abs(machines.objectives[machine] - objective) <= 2.0**-18 * np.linalg.norm(terms)


@given(seeds, names, st.integers(4, 150), st.sampled_from([1, 3, 50]), st.integers(2, 4))
def test_every_fold_and_c_is_solved_as_if_alone(seed, name, count, width, n_classes):
    X, labels, weights = overlapping(count, width, n_classes, seed)
    folds, Cs = np.random.default_rng(seed).permutation(count) % 3, [0.03, 1, 7]
    function = KernelFunction.of(name, 0.3 / width, X, coef0=0.5)
    [by_fold] = train(X, labels, n_classes, weights, [function], Cs, Limits(), 1, folds)
    assert len(by_fold) == 3
    for fold, machines in enumerate(by_fold):
        assert_optimal(machines, X, labels, weights * (folds != fold), Cs)


@given(seeds, names)
def test_copies_with_opposite_labels_are_no_obstacle(seed, name):
    random = np.random.default_rng(seed)
    X, labels = random.integers(2, size=(90, 2)).astype(float), np.arange(90) % 2
    function = KernelFunction.of(name, 0.5, X)
    [[machines]] = train(X, labels, 2, np.ones(90), [function], [10], Limits(), 1)
    assert_optimal(machines, X, labels, np.ones(90), [10])


@pytest.mark.parametrize("width", [5, 60])  # cached rows fill the working set only if costly
@pytest.mark.parametrize("cached_rows", [0, 1, 7, 100])
def test_the_size_of_the_row_cache_does_not_change_a_bit(width, cached_rows):
    """Threads divide the cache among them, so otherwise their number would change the result."""
    X, labels, weights = overlapping(1280, width)
    function, Cs = KernelFunction.of("rbf", 1 / width, X), [1, 10]
    [[small]], [[ample]] = (
        train(X, labels, 2, weights, [function], Cs, Limits(cache_bytes=4 * 1280 * rows), 1)
        for rows in (cached_rows, 1280)
    )
    assert_optimal(small, X, labels, weights, Cs)
    assert_array_equal(small.coefficients, ample.coefficients)
    assert_array_equal(small.biases, ample.biases)


@pytest.mark.parametrize(("count", "width"), [(1200, 400), (9000, 30)])
def test_a_large_pair_is_swept_by_several_threads_to_the_same_optimum(count, width):
    X, labels, weights = overlapping(count, width)
    X += 2 * labels[:, None] / np.sqrt(width)
    function = KernelFunction.of("rbf", 0.3 / width, X)
    [[one]], [[many]] = (train(X, labels, 2, weights, [function], [1], Limits(), n) for n in (1, 3))
    assert_optimal(many, X, labels, weights, [1])
    assert_array_equal(many.coefficients, one.coefficients)
    assert_array_equal(many.biases, one.biases)


def test_the_step_limit_leaves_a_feasible_solution_and_an_open_gap():
    X, labels, weights = overlapping(300, 4)
    function = KernelFunction.of("rbf", 1, X)
    [[machines]] = train(X, labels, 2, weights, [function], [1], Limits(max_steps=17), 1)
    assert machines.steps.tolist() == [17]
    assert machines.gaps[0] > TOL
    assert machines.coefficients.sum() == pytest.approx(0, abs=1e-12)


@given(seeds, names, st.sampled_from([1, 37, 300]), st.sampled_from([0.1, 100]))
def test_values_and_tallies_follow_from_the_kernel_matrix(seed, name, count, gamma):
    X, labels, weights = overlapping(60, 3, 3, seed)
    function = KernelFunction.of(name, gamma if name == "rbf" else 0.1, X, coef0=-0.5)
    [[machines]] = train(X, labels, 3, weights, [function], [0.5, 2], Limits(), 1)
    random = np.random.default_rng(seed)
    rows = random.choice(X, count) + random.normal(size=(count, 3)) / 20
    values = machines.values(rows, 2)
    expected = gram(function, rows, machines.vectors) @ machines.matrix + machines.biases
    assert_allclose(values, expected, atol=1e-4)

    ab, ac, bc = values.reshape(count, 2, 3).transpose(2, 0, 1)
    contests = np.array([[ab, ac], [-ab, bc], [-ac, -bc]]).transpose(1, 2, 3, 0)
    votes, total, smallest = machines.tally(rows, 2)
    assert_array_equal(votes, (contests > 0).sum(axis=0))
    assert_allclose(total, contests.sum(axis=0), atol=1e-12)
    assert_allclose(smallest, contests.min(axis=0), atol=1e-12)


def test_a_solution_that_no_bound_holds_serves_for_a_larger_c():
    X, labels, _ = overlapping(200, 20)
    function = KernelFunction.of("rbf", 0.2, X)
    [[machines]] = train(X, labels, 2, np.ones(200), [function], [100, 400], Limits(), 1)
    first, second = machines.steps.ravel()
    assert (first > 100, second) == (True, 0)
    assert_optimal(machines, X, labels, np.ones(200), [100, 400])
