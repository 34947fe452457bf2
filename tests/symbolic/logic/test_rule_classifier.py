import random
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris

import patrec
from patrec.classify import FuzzyClassifier, GaussianBayes
from patrec.errors import InputError
from patrec.symbolic import RoughClassifier, RuleClassifier
from patrec.symbolic.logic.parsing import parsed
from patrec.symbolic.logic.rules import AllOf, AnyOf, Between, Not

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def ruled(*lines, **options):
    return RuleClassifier("\n".join(lines), **options).fit()


def table(**columns):
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([0.6, 0.4], 0.76),
        ([-0.6, -0.4], -0.76),
        ([0.8, -0.5], 0.6),
        ([0.6, 0.4, -0.5], 0.52),
        ([1, -0.9], 1),
        ([1, -1], 0),
    ],
)
def test_certainties_combine_as_in_mycin(factors, expected):
    model = ruled(*(f"if x > 0 then class is a cf {each}" for each in factors))
    assert_allclose(model.certainties(table(x=[1, 0])), [[expected], [0]])


def test_and_is_the_minimum_or_the_maximum_and_a_weak_premise_does_not_fire():
    model = ruled(
        "if x > 0 then p cf 0.9; if x > 0 then q cf 0.6; if x > 0 then r cf 0.2",
        "if p and q then class is both cf 0.5",
        "if p or q then class is either cf 0.5",
        "if not (q or r) then class is neither",
        "if r then class is weak",
    )
    assert_allclose(model.certainties(table(x=[1])), [[0.3, 0.45, 0.4, 0]])
    assert model.set_params(cutoff=0).fit().certainties(table(x=[1]))[0, 3] == 0.2


@pytest.mark.parametrize("shape", ["normal", "parabolic"])
def test_a_fuzzy_condition_holds_by_the_membership_of_the_fuzzy_classifier(shape):
    sets = table(feature=["T", "T"], to=[15, 25], width=[4, 3])
    sets["class"], sets["from"] = ["cold", "warm"], [None, 19]
    X = table(T=np.linspace(0, 40, 81))
    model = ruled(
        f"fuzzy T is cold to 15 width 4 {shape}; fuzzy T is warm from 19 to 25 width 3 {shape}",
        "cutoff 0; if T is cold then cold; if T is warm then warm",
    )
    expected = FuzzyClassifier(sets, membership=shape).fit().memberships(X)
    assert_allclose(model.certainties(X), expected, atol=1e-12)


def test_a_gap_proves_neither_a_test_nor_its_negation_nor_what_rests_on_them():
    model = ruled(
        "if T > 38 then fever; if not fever then class is well; if not T > 38 then cool",
        "if c is not red then other; if T is missing then unread; if T > 38 or x > 0 then either",
        "if T > 38 then state is hot; otherwise state is mild",
    )
    found = model.forward(table(T=[np.nan, 36, np.inf], c=[None, "blue", ""], x=1))
    for name in "class is well", "cool", "other", "state is mild":
        assert found[name].tolist() == [0, 1, 0]
    assert (found["unread"].tolist(), found["either"].tolist()) == ([1, 0, 1], [1, 1, 1])


def test_the_status_tells_silence_conflict_weakness_and_gaps():
    model = ruled(
        "if x > 0 then class is a cf 0.9; if y > 0 then class is b cf 0.8",
        "if z > 0 then class is b cf 0.4; if z < 0 then class is a cf -1",
    )
    rows = [[1, 0, 0], [1, 0, 1], [0, 0, 0], [1, 1, 0], [0, 0, 1], [1, 0, -1], [1, np.nan, 0]]
    X = pd.DataFrame(rows, columns=[*"xyz"])
    assert model.status(X).tolist() == [*["accepted"] * 2, "unknown", *["uncertain"] * 4]
    reasons = ["no rule", "conflict", "threshold", "conflict", "missing value"]
    assert all(map(str.__contains__, model.explain(X)[2:], reasons))
    assert model.set_params(margin=0.1).fit().status(X)[3] == "accepted"


def test_the_default_takes_what_is_left_but_does_not_pass_a_gap_as_good():
    rules = "if x > 1 or y > 1 then class is bad cf 0.6; otherwise class is good"
    X = table(x=[2, 0, np.nan, np.nan, 2], y=[0, 0, 0, np.nan, np.nan])
    assert ruled(rules).predict(X).tolist() == ["bad", "good", "good", "good", "bad"]
    expected = ["accepted", "accepted", "uncertain", "unknown", "accepted"]
    assert ruled(rules).status(X).tolist() == expected
    guess = ruled(f"{rules} cf 0")
    assert (guess.predict(X)[1], guess.status(X)[1]) == ("good", "unknown")


def test_where_no_rule_fires_the_nearest_class_is_the_forced_choice():
    model = ruled("if x < 1 then low; if x > 9 then high")
    X = table(x=[2, 8])
    assert model.predict(X).tolist() == ["low", "high"]
    assert_array_equal(model.classes_[model.class_scores(X).argmax(axis=1)], model.predict(X))


def test_a_circle_does_not_feed_its_own_certainty():
    circle = "if a then b; if b then a; if a then a; if a then class is yes; if not b then c"
    found = ruled("if x > 0 then a cf 0.5", circle).forward(table(x=[1, 0]))
    assert found[["a", "b", "c"]].to_numpy().tolist() == [[0.5, 0.5, 0.5], [0, 0, 1]]
    both = ruled("if x > 0 then a cf 0.5; if x > 0 then b cf 0.5", circle)
    assert both.backward(table(x=[1]), "a") == 0.75  # each reason counts once
    assert (
        "not counted in its own proof"
        in ruled(
            "if x > 0 then a; if a or x > 0 then b; if b then a; if a then class is yes"
        ).explain(table(x=[1]))[0]
    )


def test_a_paradox_proves_nothing():
    model = ruled("if x > 0 and not a then b; if not b then a; if a or b then class is yes")
    assert model.status(table(x=[1])).tolist() == ["unknown"]


def test_a_long_circle_ends_and_a_tangle_is_refused():
    ring = [f"if f{n} then f{(n + 1) % 1500}" for n in range(1500)]
    model = ruled("if x > 0 then f0 cf 0.7", *ring, "if f1499 then class is end")
    assert model.certainties(table(x=[1])) == 0.7
    assert model.explain(table(x=[1]))[0].count("certainty 0.7") == 1501
    tangle = [f"if f{a} then f{b}" for a in range(30) for b in range(30)]
    with pytest.raises(InputError, match=r"line 1, column 1: .* limit"):
        ruled(*tangle, "if f0 and x > 0 then class is end")


def pursued(rules, goal, row, waiting=()):
    """The textbook's backward chaining, for one row."""

    def degree(condition):
        if isinstance(condition, AllOf | AnyOf):
            return (min if isinstance(condition, AllOf) else max)(map(degree, condition.parts))
        if isinstance(condition, Not):
            return 1 - degree(condition.part)
        if isinstance(condition, Between):
            return float(row[condition.name] > 0)
        return max(pursued(rules, condition.name, row, (*waiting, goal)), 0)

    total = 0.0
    for rule in rules if goal not in waiting else ():
        if rule.conclusion.name == goal and (premise := degree(rule.condition)) > 0.2 + 1e-9:
            new = premise * rule.certainty
            same = total + new - total * abs(new)
            total = same if total * new >= 0 else (total + new) / (1 - min(abs(total), abs(new)))
    return total


def random_rules(seed, circular):
    """Circles are of plain support; other rules may also negate and speak against."""
    pick = random.Random(seed)
    lines = []
    for at in [*range(4), *pick.choices(range(4), k=4)]:
        tests = ["x > 0", "y > 0", "not y > 0", *(f"f{n}" for n in range(4 if circular else at))]
        tests += [] if circular else [f"not f{n}" for n in range(at)]
        condition = pick.choice([" and ", " or "]).join(pick.sample(tests, 2))
        lines.append(f"if {condition} then f{at} cf {pick.randint(1 if circular else -5, 9) / 10}")
    return [*lines, "if f3 then class is a", "if f2 then class is b"]


CORNERS = table(x=[0, 0, 1, 1], y=[0, 1, 0, 1])


@QUICK
@given(st.integers(), st.booleans())
def test_both_directions_agree_with_the_textbook_in_any_order_of_the_rules(seed, circular):
    lines = random_rules(seed, circular)
    model, rules = ruled(*lines), parsed("\n".join(lines)).rules
    found = model.forward(CORNERS)
    for goal in "f0", "f1", "f2", "f3":
        expected = [pursued(rules, goal, row) for row in CORNERS.to_dict("records")]
        assert_allclose(found[goal], expected, atol=1e-12)
        assert_array_equal(model.backward(CORNERS, goal), found[goal])
    random.Random(seed).shuffle(lines)
    pd.testing.assert_frame_equal(ruled(*lines).forward(CORNERS), found, check_exact=True)
    assert_array_equal(ruled(*lines).predict(CORNERS), model.predict(CORNERS))


@QUICK
@given(st.integers(), st.booleans())
def test_a_gap_never_proves_more_than_any_reading_would(seed, circular):
    found = ruled(*random_rules(seed, circular)).forward(table(x=1, y=[np.nan, 0, 1])).to_numpy()
    assert (found[0] <= found[1:].min(axis=0) + 1e-12).all()


def test_backward_chaining_needs_only_the_columns_that_its_goal_rests_on():
    model = ruled("if T > 38 then fever cf 0.9; if fever and cough then class is flu")
    assert model.backward(table(T=[39, 36]), "fever").tolist() == [0.9, 0]
    assert model.explain(table(T=[36]), "fever") == ["fever: no rule for it fires"]
    with pytest.raises(InputError, match='line 1, column 43: the data has no column "cough"'):
        model.backward(table(T=[39]), "flu")
    with pytest.raises(InputError, match='Closest: "fever"'):
        model.backward(table(T=[39]), "fevre")


def test_a_value_is_found_however_a_program_saved_it():
    model = ruled("if n = 2 and smoker and code is 01 then class is a")
    X = table(n=[2, 2.0, "2.0", 3], smoker=[True, "TRUE", "yes", 1], code=["01", " 01", "01", "01"])
    assert model.certainties(X)[:, 0].tolist() == [1, 1, 1, 0]
    assert not model.certainties(X.assign(code="1")).any()


def test_many_blocks_and_threads_give_the_answers_of_single_rows():
    X = pd.concat([CORNERS, table(x=[np.nan], y=[1])])
    many, lines = X.iloc[np.arange(70_000) % 5], random_rules(1, False)
    for output in "certainties", "predict", "status":
        expected = getattr(ruled(*lines), output)(X)[np.arange(70_000) % 5]
        assert_array_equal(getattr(ruled(*lines, n_jobs=2), output)(many), expected)


@pytest.mark.parametrize(
    ("rules", "classes"),
    [
        ("if x > 0 then up; otherwise down", ["down", "up"]),
        ("if x > 0 then hot; if hot then grade is 10; otherwise grade is 9", ["9", "10"]),
        ("decide b; if x > 0 then a is 1; if x > 0 then b is 2", ["2"]),
        ("classes z, y, w; IF x > 0 THEN CLASS IS y", ["z", "y", "w"]),
    ],
)
def test_the_classes_are_found(rules, classes):
    assert ruled(rules).classes_.tolist() == classes


def test_an_array_has_numbered_columns_and_the_classes_take_the_type_of_y():
    model = RuleClassifier("if x2 > 0 then class is 1; otherwise class is 0")
    assert model.fit().predict([[9, -1, 0], [0, 1, 0]]).tolist() == ["0", "1"]
    assert model.fit([[9, -1], [0, 1]], [0, 1]).predict([[9, -1], [0, 1]]).tolist() == [0, 1]
    with pytest.raises(InputError, match="Give a DataFrame"):
        ruled("if a > 0 and b > 0 then class is c").predict([[1, 1]])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("if x > 0 then s is hot\nif s is hott then class is a", 'line 2, column 4: .*"hot"'),
        ("if x > 0 then hot\nif hott then class is a", 'line 2, column 4: .*Closest: "hot"'),
        ("if x > 0 then hot\nif hot is false then class is a", '"not hot"'),
        ("if x > 0 then x is high", "line 1, column 4: .*another name"),
        ("if x is high then class is a", "line 1, column 4: .*fuzzy x is high from"),
        ("fuzzy x is high at 1 width 1\nif x is hihg then a", 'line 2, column 4: .*"high"'),
        ("if x > 0 then a is 1\nif x > 0 then b is 1", "decide NAME"),
        ("if x > 0 then a\nelse b\nelse c", "line 3, column 1: line 2 has"),
        ("classes good, bad\nif x > 0 then class is god", 'line 2, column 1: .*"good"'),
        ("if x > 0 then Class is a\nelse class is b", "line 2, column 1: .*one way"),
        ("if x is 1 or blue then class is a", "column 14: .*several values"),
        ("# nothing", "there is no rule"),
    ],
)
def test_a_mistake_of_meaning_names_the_file_and_the_place(tmp_path, rules, message):
    (tmp_path / "my.rules").write_text(rules)
    with pytest.raises(InputError, match=rf"my\.rules.*{message}"):
        RuleClassifier(tmp_path / "my.rules").fit(table(x=[0.5]))


SOUND = """classes a , b
fuzzy x is big from 1 to 2 width 1
R : if ( x is big or not c in { u , "v" } ) and 0 < y <= 1 then p cf 0.5 # why
if p and y in [ 0 , 1 ) or c is missing then class is a cf -0.5
margin 0.1 ; otherwise class is b"""
PIECES = re.findall(r"\S+|\n", SOUND)
edits = st.tuples(
    st.integers(0, len(PIECES) - 1),
    st.sampled_from([*PIECES, "", "inf", "1e999", "-1e308", "decide", "between", '"', "\\", "."])
    | st.text(max_size=3),
)


@settings(QUICK, max_examples=300)
@given(st.lists(edits, max_size=3))
@pytest.mark.filterwarnings("error")
def test_damaged_rules_either_run_or_are_refused_in_words(changes):
    pieces = [dict(changes).get(at, piece) for at, piece in enumerate(PIECES)]
    X = table(x=[0, 1.5, np.nan, 1e308], y=[0.5, 1, 0, -1e308], c=["u", "w", None, "v"])
    try:
        model = RuleClassifier(" ".join(pieces) + "\n").fit(X)
        scores, proofs = model.class_scores(X), model.explain(X)
    except InputError:
        assert changes
    else:
        assert np.isfinite(scores).all()
        assert [re.split("[,:]", each)[0] for each in proofs] == model.status(X).tolist()


@QUICK
@given(st.text())
def test_any_text_is_read_or_refused_in_words(text):
    with pytest.raises(InputError, match=r"line \d+, column \d+"):
        parsed(f"if x > 1 then a\n{text}\nif")


def test_acquired_rules_are_those_of_the_rough_sets_and_answer_as_they_do():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["class"] = np.array(["a b", "if", "“是”"])[(y + (np.arange(150) % 7 == 0)) % 3]
    X.iloc[::9, 2] = np.nan
    rough, model = RoughClassifier().fit(X[::2], y[::2]), RuleClassifier().fit(X[::2], y[::2])
    assert_allclose(model.certainties(X), rough.certainties(X))
    assert_array_equal(model.predict(X), rough.predict(X))
    assert_array_equal(RuleClassifier(rough.rules_text()).fit(X, y).predict(X), rough.predict(X))


def test_another_classifier_gives_facts_and_is_kept_in_clones_and_files(tmp_path):
    X = table(a=[0.0, 1, 2, 10, 11, 12], heat=[0, 0, 0, 0, 0, 99])
    nose = GaussianBayes().fit(X[["a"]], [*"uuuvvv"])
    rules = "if nose is v and nose.confidence > 0.9 and heat > 50 then alarm; otherwise calm"
    model = clone(RuleClassifier(rules, facts={"nose": nose})).fit()
    patrec.save(model, tmp_path / "model")
    assert patrec.load(tmp_path / "model").predict(X).tolist() == [*["calm"] * 5, "alarm"]
    for old, new, message in [
        ("is v", "is w", 'column 4: "nose" is never "w"'),
        ("is v", "is unknown", "nose.status is unknown"),
        (".confidence", ".confident", 'Closest: "confidence"'),
        ("nose", "noze", 'no rule asks the model "nose"'),
    ]:
        with pytest.raises(InputError, match=message):
            ruled(rules.replace(old, new), facts={"nose": nose})


@pytest.mark.parametrize("other", ["", "if f is yes then p", "if f then p", "if f is no then p"])
@pytest.mark.parametrize(
    ("test", "matches"),
    [
        ("f", "yes YES y true 1"),
        ("f is TRUE", "yes YES y true 1"),
        ("f is false", "no No False 0"),
        ("f is 1", "true 1"),
        ("f is yes", "yes"),
    ],
)
def test_what_a_value_matches_does_not_depend_on_other_rules(test, matches, other):
    cells = ["yes", "YES", "y", "true", "1", "no", "No", "False", "0", "2"]
    holds = ruled(f"if {test} then class is a", other).backward(table(f=cells), "a")
    assert [cell for cell, each in zip(cells, holds, strict=True) if each] == matches.split()


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("fuzzy T is hot from 9 width 1\nif t is hot then class is a", 'is for "T", not "t"'),
        ("if x then s is Hot\nif y then s is hot\nif s is hot then class is a", "one way"),
        ("if x then hot is TRUE\nif y then hot\nif hot then class is a", "one way"),
        ("if x then hot\nelse cold\nif cold or hot then class is a", "would always hold"),
    ],
)
def test_a_slip_that_would_quietly_change_the_answers_is_refused(text, remedy):
    with pytest.raises(InputError, match=f"line 2, .*{remedy}"):
        ruled(text)


@pytest.mark.parametrize("X", [None, table(x=[1, 2])])
def test_a_default_alone_makes_no_model_and_says_why(X):
    with pytest.raises(InputError, match='An "otherwise" alone'):
        patrec.Recognizer(RuleClassifier("else class is a")).fit(X)
