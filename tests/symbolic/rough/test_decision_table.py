from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.errors import InputError
from patrec.symbolic import DecisionTable, rank_sensors, rough_integral, rule_front

PATIENTS = pd.DataFrame(
    {
        "headache": ["no", "yes", "yes", "no", "yes", "no"],
        "pain": ["yes", "no", "yes", "yes", "no", "yes"],
        "fever": ["high", "high", "very high", "none", "high", "very high"],
    }
)
FLU = ["yes", "yes", "yes", "no", "no", "yes"]


def test_pawlaks_patients():
    table = DecisionTable(PATIENTS, FLU)
    assert [each.tolist() for each in table.indiscernibility("headache")] == [[0, 3, 5], [1, 2, 4]]
    assert table.lower("yes").tolist() == [0, 2, 5]
    assert table.upper("yes").tolist() == [0, 1, 2, 4, 5]
    assert table.boundary("yes").tolist() == table.boundary().tolist() == [1, 4]
    assert table.positive_region().tolist() == [0, 2, 3, 5]
    assert table.membership("yes").tolist() == [1, 0.5, 1, 0, 0.5, 1]
    assert (table.accuracy("yes"), table.dependency()) == (3 / 5, 4 / 6)
    assert (table.dependency(["fever"]), table.dependency([])) == (1 / 2, 0)
    assert table.reducts() == [["headache", "fever"], ["pain", "fever"]]
    assert table.core() == ["fever"]
    assert table.reduct({"headache": 9, "pain": 1, "fever": 1}) == ["pain", "fever"]


def test_variable_precision_forgives_exactly_its_share():
    X, y = np.repeat([[0], [1]], 10, axis=0), np.repeat([1, 0, 1, 0], [9, 1, 2, 8])
    assert DecisionTable(X, y).dependency() == 0
    table = DecisionTable(X, y, precision=0.9)
    assert table.lower(1).tolist() == [*range(10)]
    assert table.upper(0).tolist() == table.boundary(1).tolist() == [*range(10, 20)]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 6), st.sampled_from([1, 1, 0.6]))
def test_reducts_and_core_equal_brute_force(seed, n_rows, n_columns, precision):
    random = np.random.default_rng(seed)
    X = random.integers(random.integers(1, 5, n_columns), size=(n_rows, n_columns))
    y = random.integers(3, size=n_rows) if seed % 2 else X[:, 0] * X[:, -1] % 3

    def lowers(columns):
        alike = (X[:, None, columns] == X[None, :, columns]).all(axis=2)
        return (alike @ np.eye(3)[y] / alike.sum(axis=1, keepdims=True) >= precision).tolist()

    every = range(n_columns)
    subsets = [[*each] for size in range(n_columns + 1) for each in combinations(every, size)]
    keeping = [each for each in subsets if lowers(each) == lowers(subsets[-1])]
    least = [each for each in keeping if not any({*other} < {*each} for other in keeping)]
    expected = [[f"x{at + 1}" for at in each] for each in least]
    table = DecisionTable(np.where(X == 3, np.nan, X), y, precision=precision)
    assert table.reducts() == expected
    assert table.reducts("smallest") == [each for each in expected if len(each) == len(least[0])]
    assert table.reduct() in expected
    assert table.reduct(random.integers(3, size=n_columns)) in expected
    assert set(table.core()) == set.intersection(*map(set, expected))


def test_the_greedy_reduct_of_a_long_table_has_the_columns_that_matter():
    X = np.random.default_rng(0).integers(4, size=(20_000, 70))
    for n_jobs in 1, 3:
        table = DecisionTable(X, X[:, [3, 40, 69]].sum(axis=1) // 3, n_jobs=n_jobs)
        assert table.reduct() == ["x4", "x41", "x70"]


def test_too_large_a_search_is_refused_or_falls_back_on_a_greedy_reduct():
    X = np.random.default_rng(0).integers(2, size=(60, 201))
    with pytest.raises(InputError, match="greater effort"):
        DecisionTable(X[:, :60], np.arange(60) % 2).reducts(effort=0.01)
    found = (table := DecisionTable(X, np.arange(60) % 2)).affordable_reducts()
    assert found.kind == "greedy"
    assert table.dependency(found.sets[0]) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: table.lower("maybe"), 'no class "maybe"'),
        (lambda table: table.lower([0, 1]), "True or False for each"),
        (lambda table: table.dependency(["fevr"]), 'no column "fevr".*fever'),
        (lambda table: table.reduct({"pain": 1}), "none for"),
        (lambda table: table.reduct([1, 2, -1]), "none below 0"),
        (lambda _: DecisionTable(PATIENTS, FLU, precision=0.5), "above 0.5"),
        (lambda _: DecisionTable(PATIENTS, FLU[1:]), "5 labels"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(DecisionTable(PATIENTS, FLU))


def test_the_front_trades_cost_for_rules():
    X = pd.DataFrame(product([0, 1], repeat=3), columns=[*"abc"])
    X = X.assign(ab=X.a ^ X.b, abc=X.a ^ X.b ^ X.c, dear=X.a ^ X.b ^ X.c)
    front = rule_front(X, X.abc, [1, 1, 1, 4, 9, 20])
    assert front.to_numpy().tolist() == [[3, 8, [*"abc"]], [5, 4, ["c", "ab"]], [9, 2, ["abc"]]]


def test_the_rough_integral_is_the_mean_over_the_elementary_set():
    random = np.random.default_rng(0)
    readings, members = random.normal(size=50).round(1), random.random(50) < 0.3
    assert rough_integral(readings, members) == pytest.approx(readings[members].mean())
    assert rough_integral([np.nan, 2, -1e300], [True, True, False]) == 2


def test_sensors_rank_by_their_distance_from_the_target():
    X = pd.DataFrame({"dead": [np.nan] * 2, "far": [9.0, 0], "near": [2.0, 7], "edge": [3.0, 2]})
    ranked = rank_sensors(X, [True, False], (1, 3))
    assert ranked.index.tolist() == ["near", "edge", "far", "dead"]
    assert ranked["relevant"].tolist() == [True, True, False, False]
    assert rank_sensors(X, [True, False], {"far": (8, 10), "near": (0, 1)}).index[0] == "far"
