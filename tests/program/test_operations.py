"""Each operation means what it says, and the interpreter agrees with that at every size."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec.kernels.assembling import Runner
from patrec.program import Column, Program, memory_of, run
from patrec.program import operations as op
from patrec.program.building import Vector, join, narrowest, where
from patrec.program.sharing import shared

SIZES = st.sampled_from([1, 2, 7, 8, 9, 16, 31, 32, 33, 70])
SEEDS = st.integers(0, 2**32 - 1)


def program_of(width, result):
    columns = tuple(Column(str(place)) for place in range(width))
    return Program(columns, np.zeros(1), (), shared({"result": result.operation}))


def assert_gives(wanted, formula, X, **tolerances):
    X = np.array(X, np.float64)
    program = program_of(X.shape[1], formula(Vector(op.Input(X.shape[1]))))
    for outputs in run(program, X), Runner(program).outputs(X):
        np.testing.assert_allclose(outputs["result"], wanted, **{"rtol": 1e-10} | tolerances)


@pytest.mark.parametrize(
    ("name", "values", "floor"),
    [
        ("exp", np.r_[-np.inf, -800, np.linspace(-700, 709.7, 3001), 710, np.inf], 0),
        ("log", np.r_[0, np.geomspace(1e-300, 1e307, 3001), 1 + np.arange(-9, 9) / 1e9, np.inf], 0),
        ("tanh", np.r_[-np.inf, np.linspace(-30, 30, 3001), 1e300], 4e-16),
        ("sqrt", np.r_[0, 2, np.inf], 0),
        ("round", np.r_[-2.5, -0.5, 0.5, 1.5, 2.5, 2.6, 1e300], 0),
    ],
)
def test_functions_are_right_to_the_last_digits(name, values, floor):
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(values)
    assert_gives([wanted], lambda x: x.apply(name), [values], rtol=7e-16, atol=floor)


@given(SIZES, SIZES, SEEDS, st.sampled_from([0.05, 0.3, 1]))
def test_products_and_distances_are_numpys(rows, width, seed, density):
    random = np.random.default_rng(seed)
    X, matrix = random.normal(size=(3, width)), random.normal(size=(rows, width))
    matrix *= random.random(matrix.shape) < density
    assert_gives(X @ matrix.T, lambda x: x.times(matrix), X, atol=1e-12)
    for points in matrix, matrix.astype(np.float32):
        squares = np.square(X[:, None] - points).sum(axis=2)
        assert_gives(squares, lambda x, points=points: x.distances_to(points), X)


@given(SIZES, SIZES, SEEDS)
def test_the_earlier_wins_a_tie(width, count, seed):
    X = np.random.default_rng(seed).choice([0, 1, 2, 3, np.inf], (3, width))
    assert_gives(np.argsort(X, kind="stable")[:, :count], lambda x: x.smallest(count), X)
    assert_gives(X.argmax(axis=1)[:, None], lambda x: x.reduce("argmax"), X)
    table = np.sort(X[0])
    assert_gives((table < X[..., None]).sum(axis=2), lambda x: x.rank_in(table), X)


@given(SIZES, SIZES, SEEDS)
def test_a_hull_is_the_ridge_regression_on_the_nearest(width, k, seed):
    random = np.random.default_rng(seed)
    points, sample = random.normal(size=(60, width)), random.normal(size=width)

    def least(group):
        near = group[np.argsort(np.square(group - sample).sum(axis=1))[:k]]
        offsets, rest = near - near.mean(axis=0), sample - near.mean(axis=0)
        penalty = np.sqrt(0.3 * np.square(offsets).sum() / len(near)) * np.eye(len(near))
        system, target = np.vstack([offsets.T, penalty]), np.r_[rest, np.zeros(len(near))]
        return np.square(system @ np.linalg.lstsq(system, target, rcond=None)[0] - target).sum()

    def hull(x):
        squares = x.distances_to(points).operation
        return Vector(op.Hull(3, points, narrowest([0, 1, 10, 60]), k, 0.3, x.operation, squares))

    assert_gives([[*map(least, np.split(points, [1, 10]))]], hull, [sample], rtol=1e-7)


def test_a_gap_gets_the_mean_of_its_donors_and_in_turn_each_of_them():
    donors = np.array([[0.5, 3], [9, 100], [0, 1], [0.25, np.nan]])

    def filled(x, draw=None):
        gaps = 1 - x.equals(x)
        return Vector(op.Fill(2, donors, 3, where(gaps, 0, x).operation, gaps.operation, draw))

    def mean_square(x):
        drawn = filled(x, turn := op.Turn(1))
        operands = (1 - x.equals(x))[1], x, drawn * drawn + x[0]
        return Vector(op.Average(2, 3, turn, *(each.operation for each in operands)))

    X = [[1, np.nan], [4, 5]]
    assert_gives([[1, 2], [4, 5]], filled, X)
    assert_gives([[2, (9 + 1 + 0) / 3 + 1], [4, 5]], mean_square, X)


@given(st.lists(st.tuples(st.integers(0, 4), SEEDS, SEEDS), min_size=1, max_size=25), SIZES)
def test_room_is_used_again_only_when_nothing_needs_it(recipe, width):
    """A random graph, whose later half is the body of a loop."""
    x, turn = Vector(op.Input(width)), op.Turn(1)
    made = [x]
    for place, (kind, first, second) in enumerate(recipe):
        made += [x + Vector(turn)] * (place == len(recipe) // 2)
        a, b = made[first % len(made)], made[second % len(made)]
        options = a + b, (a * b).apply("tanh"), a[::-1], join([a, b])[1::2], a - b.reduce("max")
        made.append(options[kind])
    outer, inner = made[len(recipe) // 2], made[len(recipe) // 2 + 1] + made[-1]
    operands = x[0] > 0, outer, inner
    result = Vector(op.Average(width, 3, turn, *(each.operation for each in operands))) + outer
    program, X = program_of(width, result), np.linspace(-1, 1, 3 * width).reshape(3, -1)
    wanted = run(program, X)["result"]
    np.testing.assert_allclose(Runner(program).outputs(X)["result"], wanted, atol=1e-9)


def test_a_chain_of_elementwise_steps_needs_one_vector():
    x = Vector(op.Input(100))
    assert memory_of(program_of(100, ((x + 1) * 2).apply("exp") - 3)).size == 100


def test_equal_work_and_equal_arrays_are_kept_once():
    x, points = Vector(op.Input(2)), np.array([[0.5, 1], [2, 3]])
    program = program_of(
        2, x.distances_to(points) + x.distances_to(points.copy()) + x.times(points)
    )
    assert (len(program.steps), len(program.arrays)) == (4, 1)
