from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import patrec
from patrec.errors import DataNote, InputError
from patrec.symbolic import (
    DecisionTable,
    Discretiser,
    RoughBPClassifier,
    RoughClassifier,
    RuleClassifier,
)
from patrec.symbolic.rough import induction

WORDS = ["if", "a b", '"', "x#y", "是", "missing", "1e3", "01", "True", "a\\b", "-", "class", "<="]


def soils(count=300, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "ohm": 1e6 + 1000 * random.integers(100, size=count) * 1.0,
            "soil": random.choice(["clay", "loam", "sand", "peat", None], count),
            "lit": random.choice(["day", "night"], count),
        }
    )
    X.loc[random.random(count) < 0.1, "ohm"] = np.nan
    wet = (X.ohm > 1.05e6) & X.soil.isin(["clay", "peat"])
    return X, np.select([X.ohm.isna(), wet, X.soil.isna() & (X.lit == "day")], [*"awz"], "d")


def test_three_in_a_row_takes_eight_rules_and_a_default():
    boards = np.array([*product("xob", repeat=9)])[np.random.default_rng(0).permutation(3**9)[:900]]
    lines = [*np.arange(9).reshape(3, 3), *np.arange(9).reshape(3, 3).T, [0, 4, 8], [2, 4, 6]]
    table = RoughClassifier().fit(boards, (boards[:, lines] == "x").all(2).any(1)).rules_table()
    assert len(table) == 9
    assert (table["certainty"] == 1).all()
    assert table["condition"].str.count(" is x").tolist() == [3] * 8 + [0]


def test_numbers_text_and_gaps_are_learned_alike_and_found_by_name():
    model, (new, truth) = RoughClassifier().fit(*soils()), soils(seed=1)
    assert model.score(new.iloc[:, ::-1], truth) > 0.98
    assert "if ohm is missing then class is a" in model.rules_text()
    assert model.status(new[:1].assign(soil="lava")).tolist() == ["unknown"]
    with pytest.raises(InputError, match='no column "soil"'):
        model.predict(new.drop(columns="soil"))


def test_exclusive_or_is_found_among_noise():
    X = np.random.default_rng(0).normal(size=(900, 12))
    y = X[:, 2] * X[:, 9] > 0
    model = RoughClassifier().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.93
    assert len(model.rules_) <= 5


def test_noise_gets_next_to_no_rules():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 5)), random.random(200) < 0.3
    assert len(RoughClassifier().fit(X, y).rules_) < 4


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_exact_rules_accept_the_positive_region_and_err_nowhere_in_it(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(3, size=(40, 3)), random.integers(3, size=40)
    model, certain = RoughClassifier(0).fit(X, y), DecisionTable(X, y).positive_region()
    assert_array_equal(model.predict(X[certain]), y[certain])
    assert (model.status(X[certain]) == "accepted").all()


@pytest.mark.parametrize("pruning", [0, "auto"])
def test_in_the_boundary_the_commoner_class_wins_and_an_even_chance_is_uncertain(pruning):
    X, y = np.repeat([[0], [1], [2]], 40, axis=0), np.repeat([0, 1] * 3, [36, 4, 20, 20, 4, 36])
    model = RoughClassifier(pruning).fit(X, y)
    assert model.predict([[0], [2]]).tolist() == [0, 1]
    if pruning == 0:  # pruned rules may join the middle to a side
        assert model.status([[0], [1], [2]]).tolist() == ["accepted", "uncertain", "accepted"]


def test_exact_rules_fit_any_distinct_measurements():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 1)), random.integers(2, size=200)
    assert RoughClassifier(0).fit(X, y).score(X, y) == 1


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.1, "auto"]))
def test_the_written_rules_give_the_same_answers_whatever_the_names(seed, pruning):
    random = np.random.default_rng(seed)
    values = [*random.choice(WORDS, 3, replace=False), "other", None]
    columns = [random.choice(values, 120) for _ in range(2)]
    columns += [random.choice([np.nan, -1e-9, 0.1 + 0.2, 0.3, 1e22], 120), random.normal(size=120)]
    X = pd.DataFrame(
        dict(zip(random.choice(WORDS, 4, replace=False).tolist(), columns, strict=True))
    )
    y = random.choice(WORDS, 3, replace=False)[random.integers(3, size=120)]
    model = RoughClassifier(pruning).fit(X[:70], y[:70])
    read = RuleClassifier(model.rules_text()).fit(X, y)
    assert_array_equal(read.predict(X), model.predict(X))
    assert_array_equal(read.status(X), model.status(X))


@pytest.mark.parametrize("labels", ["abbbb", "baaab", "aabab", "abcde"])
def test_true_and_yes_in_one_column_stay_apart_in_the_written_rules(labels):
    X = pd.DataFrame({"said": ["true", "yes", "False", "N", "maybe"] * 4})
    model = RoughClassifier(0).fit(X, y := [*labels] * 4)
    assert RuleClassifier(model.rules_text()).fit().predict(X).tolist() == y
    assert (model.status(X) == "accepted").all()


def test_a_rule_for_one_row_goes_unless_its_class_has_no_other():
    X = pd.DataFrame({"kind": [*"a" * 20, *"b" * 10, "c", "d", *"efgh" * 5]})
    X = pd.get_dummies(X).astype(int).assign(odd=np.arange(52) == 0)
    y = ["b", *"a" * 19, *"b" * 10, "c", "d", *"e" * 20]
    light, harder = (RoughClassifier(price).fit(X, y) for price in (0.1, 0.25))
    assert light.predict(X).tolist() == y
    assert harder.predict(X).tolist() == ["a", *y[1:]]


def test_overlapping_classes_mostly_keep_a_rule():
    kept = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        X = random.integers(4, size=(300, 3))
        kept += (
            0 in RoughClassifier().fit(X, random.random(300) < 0.2 + 0.42 * (X[:, 0] == 3)).used_
        )
    assert kept >= 11


def test_a_small_table_gets_certain_rules_where_no_single_condition_gains():
    X = np.array([*product([0, 1], repeat=3)] * 2)
    table = RoughClassifier().fit(X, X[:, 0] & (X[:, 1] ^ X[:, 2])).rules_table()
    assert (table["certainty"] == 1).all()


def test_support_and_certainty_count_the_training_rows():
    X, y = np.repeat([[0], [1]], 20, axis=0), np.repeat([0, 1, 0, 1], [18, 2, 5, 15])
    table = RoughClassifier().fit(X, y).rules_table().sort_values("class")
    assert_allclose(table[["support", "certainty"]], [[18, 0.9], [15, 0.75]])
    assert_allclose(table["cf"], [19 / 22, 16 / 22], atol=1e-4)


def test_rules_keep_to_the_attributes_and_the_cuts_that_are_given():
    X, y = soils()
    model = RoughClassifier(attributes=["ohm"], discretiser=Discretiser("width", 2)).fit(X, y)
    assert model.used_ == [0]
    assert set(model.attributes_[0].cuts) <= {1_049_500}


def test_stopping_at_the_limit_is_said(monkeypatch):
    monkeypatch.setattr(induction, "MOST_RULES", 4)
    with pytest.warns(ConvergenceWarning, match="rules"):
        RoughClassifier(0).fit(np.arange(20.0)[:, None], np.arange(20) % 2)


@pytest.mark.parametrize("model", [RoughClassifier(), RoughBPClassifier(), Discretiser()])
def test_a_model_of_text_and_gaps_is_saved(model, tmp_path):
    patrec.save(model.fit(*soils()), tmp_path / "model.patrec")
    loaded, new = patrec.load(tmp_path / "model.patrec"), soils(seed=1)[0]
    for output in {"status", "predict_proba", "transform"} & set(dir(model)):
        assert_array_equal(getattr(loaded, output)(new), getattr(model, output)(new))


def test_a_rule_on_a_column_that_is_not_there_is_refused(tmp_path):
    model = RoughClassifier().fit(*soils())
    model.rules_[0] = replace(model.rules_[0], columns=[7] * len(model.rules_[0].columns))
    with pytest.raises(InputError, match="rules_"):  # noqa: PT012
        patrec.save(model, tmp_path / "model.patrec")
        patrec.load(tmp_path / "model.patrec")


def test_a_recognizer_shows_its_rules_in_the_columns_own_terms():
    model, new = patrec.Recognizer("rough").fit(*soils()), soils(seed=1)[0]
    assert "1050500" in model.rules_text()
    assert_array_equal(RuleClassifier(model.rules_text()).fit().predict(new), model.predict(new))
    with pytest.raises(InputError, match="--method rough"):
        patrec.Recognizer("gaussian").fit(*soils(60)).rules_text()


@pytest.mark.parametrize(("method", "said"), [("rough", "one more value"), ("gaussian", "filled")])
def test_a_recognizer_says_what_becomes_of_gaps(method, said):
    X, y = soils(80)
    with pytest.warns(DataNote, match=f"Gaps.*{said}"):
        model = patrec.Recognizer(method).fit(X, y)
    with pytest.warns(DataNote, match=f"Gaps.*{said}"):
        model.decide(X)


def test_the_network_takes_the_reduct_and_is_uncertain_in_the_boundary():
    X = pd.DataFrame({"load": np.repeat([1, 2, 3], 40), "hum": np.arange(120) // 2 % 4})
    y = np.r_[[0] * 40, [0, 1] * 20, [1] * 40]
    model = RoughBPClassifier().fit(X, y)
    assert (model.reduct_, model.boundary_share_) == (["load"], 1 / 3)
    assert model.status(X[::40]).tolist() == ["accepted", "uncertain", "accepted"]
    assert model.status(X[:1].assign(load=np.nan)).tolist() == ["unknown"]
    swapped = RoughBPClassifier().fit(X, np.where(X.load == 2, 1 - y, y))
    assert_array_equal(swapped.predict_proba(X), model.predict_proba(X))  # those labels go unused


def test_the_network_leaves_an_identifier_out_and_says_so():
    (X, y), (new, truth) = soils(), soils(seed=1)
    with pytest.warns(DataNote, match='"id"'):
        model = RoughBPClassifier().fit(X.assign(id=[f"s{row}" for row in X.index]), y)
    assert "id" not in model.reduct_
    assert model.score(new.assign(id="new"), truth) > 0.85


def test_the_network_learns_text_and_gaps():
    assert RoughBPClassifier().fit(*soils(600)).score(*soils(seed=1)) > 0.93
