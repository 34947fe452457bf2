"""Grammars from examples, and the classifier that is made of them."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import patrec
from patrec.errors import InputError
from patrec.symbolic import (
    Grammar,
    SyntacticClassifier,
    infer_by_merging,
    infer_k_testable,
    infer_profile,
)
from patrec.symbolic.syntactic.profile import ELASTIC, Coded, Profile

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)
SAMPLES = st.lists(st.text("ab", max_size=7), min_size=1, max_size=8)
SHORT = ["".join(each) for n in range(6) for each in product("ab", repeat=n)]


def distorted(templates, count, seed, rate=0.05):
    """Copies with symbols replaced, doubled and lost."""
    random, y = np.random.default_rng(seed), np.arange(count * len(templates)) % len(templates)

    def copy(symbol):
        return random.choice(
            [random.choice([*"abcd"]), 2 * symbol, "", symbol], p=[*[rate] * 3, 1 - 3 * rate]
        )

    return ["".join(map(copy, templates[label])) for label in y], y


# The same runs of three symbols, in another order.
TEMPLATES = ["aaabbbaaacccaaadddaaa", "aaacccaaabbbaaadddaaa", "aaadddaaacccaaabbbaaa"]
(X, Y), (NEW, NEW_Y) = distorted(TEMPLATES, 40, 0), distorted(TEMPLATES, 60, 1)


@QUICK
@given(SAMPLES, st.integers(1, 4))
def test_a_k_testable_language_is_that_of_the_seen_runs(strings, k):
    def runs(string):
        padded = "^" * (k - 1) + string + "$"
        return {padded[i : i + k] for i in range(len(string) + 1)}

    seen, grammar = set().union(*map(runs, strings)), infer_k_testable(strings, k)
    assert [each in grammar for each in SHORT] == [runs(each) <= seen for each in SHORT]


def test_k_testable_probabilities_are_relative_frequencies():
    assert infer_k_testable(["ab", "aab", "b"]).probability("ab") == pytest.approx(2 / 3 * 2 / 3)


@QUICK
@given(SAMPLES, SAMPLES)
def test_merging_keeps_the_examples_in_and_the_counterexamples_out(strings, others):
    others = [each for each in others if each not in strings] or ["c"]
    grammar = infer_by_merging(strings, others)
    assert all(each in grammar and each in infer_by_merging(strings, alpha=0.9) for each in strings)
    assert not any(each in grammar for each in others)


def test_counterexamples_reveal_parity():
    even = [each for each in SHORT if each.count("a") % 2 == each.count("b") % 2 == 0]
    grammar = infer_by_merging(even, sorted(set(SHORT) - set(even)))
    assert len(grammar.nonterminals) == 4
    assert "ab" * 50 in grammar
    assert "ab" * 51 not in grammar


def test_frequencies_reveal_a_loop():
    random = np.random.default_rng(0)
    grammar = infer_by_merging(["c" + "ab" * (n - 1) + "d" for n in random.geometric(0.4, 500)])
    assert len(grammar.nonterminals) == 4
    assert grammar.probability("cabd") == pytest.approx(0.6 * 0.4, abs=0.03)


@pytest.mark.parametrize("alphabet", ["abcd", "abcdefghij"], ids=["with memory", "without"])
def test_a_profiles_forward_pass_equals_its_grammar(alphabet):
    learned = Profile.learn(["abc", "abbd", "", "acd"], alphabet, ELASTIC)
    moves = learned.moves.astype(float)
    moves[:, -1] = 0  # the grammar has no foreign symbol
    moves *= (1 - learned.stops) / moves.sum(axis=(1, 2), keepdims=True)
    profile, strings = Profile(alphabet, moves, learned.stops), ["", "a", "abc", "dcbadcba"]
    expected = [profile.grammar.log_probability(each) for each in strings]
    assert_allclose(profile.log_probabilities(Coded.of(strings, alphabet)), expected)


def test_a_profile_can_be_written_and_read():
    grammar = infer_profile(["abc", "abbc"], rigid=True)
    assert grammar.is_regular
    assert Grammar(str(grammar)).productions == grammar.productions


def test_position_parts_classes_that_runs_cannot():
    model = SyntacticClassifier().fit(X, Y)
    assert model.inference_ == "profile"
    assert model.score(NEW, NEW_Y) > 0.97
    assert SyntacticClassifier(inference="k-testable", k=2).fit(X, Y).score(NEW, NEW_Y) < 0.6


def test_runs_are_chosen_where_position_tells_nothing():
    strings = [unit * n for n in range(2, 30) for unit in ("aab", "abb", "ab")]
    model = SyntacticClassifier().fit(strings, [0, 1, 2] * 28)
    assert model.inference_ in ("k-testable", "state-merging")
    assert model.predict(["aab" * 200, "ab" * 200]).tolist() == [0, 2]
    assert model.status(["aab" * 200, "bbbbbbb"]).tolist() == ["accepted", "unknown"]


def test_grammars_too_large_for_the_data_are_not_tried(monkeypatch):
    """Of 20 letters, runs of 3 give thousands of productions, and runs of 2 at most 441."""
    letters = np.random.default_rng(0).choice([*"ACDEFGHIKLMNPQRSTVWY"], (200, 175))
    sizes = set()
    monkeypatch.setattr(Grammar, "cost", lambda self, *_: sizes.add(len(self.productions)) or 1.0)
    SyntacticClassifier(inference="k-testable").fit([*map("".join, letters)], [0, 1] * 100)
    assert max(sizes) <= 441


@pytest.mark.parametrize("settings", [{}, {"inference": "k-testable", "k": 5}])
def test_noisy_members_are_accepted_and_strangers_are_not(settings):
    model = SyntacticClassifier(**settings).fit(X, Y)
    assert np.mean(model.status(NEW) == "accepted") > 0.9
    assert set(model.status(["xyz" * 7, "dbcbdcbdbcdbcbdcdbcdb", ""])) == {"unknown"}


def test_the_strict_rule_accepts_only_members():
    model = SyntacticClassifier(max_errors=0, k=4).fit(X, Y)
    members = [any(each in grammar for grammar in model.grammars_.values()) for each in NEW]
    assert_array_equal(model.status(NEW) == "accepted", members)
    assert_array_equal(model.distances(NEW).min(axis=1) == 0, members)
    assert set(model.status(X)) == {"accepted"}


def test_given_grammars_take_their_tolerance_from_the_data(tmp_path):
    (path := tmp_path / "turns.txt").write_text("S -> ab | abS")
    grammars, y = {"nested": "S -> aSb | ab", "turns": path}, ["nested", "turns"]
    strings = ["aaabbb", "aaabb", "ab", "cccc", "a" * 3000 + "b" * 3000]
    clean = SyntacticClassifier(grammars).fit(["aabb", "abab"], y)
    assert clean.status(strings).tolist() == [
        "accepted",
        "unknown",
        "uncertain",
        "unknown",
        "accepted",
    ]
    assert clean.predict(strings[:2]).tolist() == ["nested", "nested"]
    noisy = SyntacticClassifier(grammars).fit(["aacbb", "abab"], y)
    assert noisy.status(["aaabb", "cccc"]).tolist() == ["accepted", "unknown"]
    assert [each.errors for each in noisy.parse(["aaabb", "abab"])] == [1, 0]


def test_stochastic_grammars_decide_by_bayes_rule_over_all_trees():
    grammars = {0: "S -> S S [0.4] | a [0.6]", 1: Grammar("S -> a S [0.8] | a [0.2]")}
    model = SyntacticClassifier(grammars).fit(["a", "a", "aa"], [0, 0, 1])
    joint = np.array([2 * 2 * 0.4**2 * 0.6**3, 0.8**2 * 0.2])
    assert_allclose(model.predict_proba(["aaa"])[0], joint / joint.sum())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"inference": "rigid-profile"},
        {"inference": "state-merging", "max_errors": 1},
        {"grammars": {label: Grammar(f"S -> '{each}'") for label, each in enumerate(TEMPLATES)}},
    ],
)
def test_every_kind_is_saved(settings, tmp_path):
    model = SyntacticClassifier(**settings).fit(X, Y)
    patrec.save(model, tmp_path / "model.patrec")
    loaded = patrec.load(tmp_path / "model.patrec")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.class_scores(NEW), model.class_scores(NEW))
    assert_array_equal(loaded.status(NEW), model.status(NEW))


@settings(QUICK, max_examples=40)
@given(
    st.lists(st.tuples(st.text(max_size=5), st.integers(0, 2)), min_size=1, max_size=6),
    st.sampled_from(["auto", "profile", "rigid-profile", "k-testable", "state-merging"]),
)
def test_any_few_strings_give_finite_scores(pairs, inference):
    model = SyntacticClassifier(inference=inference).fit(*map(list, zip(*pairs, strict=True)))
    assert np.isfinite(model.class_scores(["", "a\0", "z" * 3000])).all()
    assert np.isfinite(model.tolerances_).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"inference": "magic"}, "inference must be"),
        ({"k": 0}, "k must be"),
        ({"max_errors": -1}, "max_errors"),
        ({"max_errors": 0, "inference": "profile"}, "holds every string"),
        ({"coverage": 2}, "coverage"),
        ({"grammars": ["S -> a"]}, "dictionary"),
        ({"grammars": {0: "S -> a"}}, 'none for the class "1"'),
        ({"grammars": dict.fromkeys(range(3), "S -> a")}, 'no class "2"'),
        ({"grammars": {0: "S -> a", 1: "S -> B"}}, 'The grammar of "1", line 1, column 6'),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        SyntacticClassifier(**settings).fit(["a", "b"], [0, 1])
