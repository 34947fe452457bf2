"""Parsing and correction, against enumeration and closed forms."""

import copy
import math
import pickle
from collections import defaultdict
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from patrec.errors import InputError
from patrec.symbolic import Grammar, Tree

QUICK = settings(max_examples=120, deadline=None, derandomize=True, database=None)
SUMS = "E -> E + T | T\nT -> T * F | F\nF -> ( E ) | a"
ANY_BODY = st.text("abSAB", max_size=3)
RIGHT_BODY = st.builds(str.__add__, st.text("ab", max_size=2), st.text("SAB", max_size=1))
LEFT_BODY = RIGHT_BODY.map(lambda body: body[::-1])


@st.composite
def grammars(draw):
    """Any mixture of empty, cyclic, left-recursive, ambiguous and useless productions."""
    bodies, lines = draw(st.sampled_from([ANY_BODY, ANY_BODY, RIGHT_BODY, LEFT_BODY])), []
    for head in "SAB":
        weights = draw(st.dictionaries(bodies, st.integers(1, 3), min_size=1, max_size=3))
        total = sum(weights.values())
        lines.append(f"{head} -> " + "|".join(f"{b} [{w}/{total}]" for b, w in weights.items()))
    try:
        return Grammar("\n".join(lines))
    except InputError:
        assume(False)


def enumerated(grammar, longest, combine=max, rounds=400):
    """The best or total probability of each short string, by trees of growing depth.

    None if that has not settled.
    """
    known = [{} for _ in grammar.nonterminals]
    for _ in range(rounds):
        new = [defaultdict(float) for _ in known]
        for head, body, probability in grammar.productions:
            strings = {"": probability}
            for symbol in body:
                parts = {symbol: 1} if isinstance(symbol, str) else known[symbol]
                longer = defaultdict(float)
                for (left, p), (right, q) in product(strings.items(), parts.items()):
                    if len(left + right) <= longest:
                        longer[left + right] = combine([longer[left + right], p * q])
                strings = longer
            for string, p in strings.items():
                new[head][string] = combine([new[head][string], p])
        if all(a == pytest.approx(b, rel=1e-11, abs=0) for a, b in zip(new, known, strict=True)):
            return dict(new[0])
        known = [dict(each) for each in new]
    return None


def probability_of(tree, grammar):
    """Fails unless every node is a production."""
    names = grammar.nonterminals
    chances = {(names[head], body): p for head, body, p in grammar.productions}
    return math.prod(
        chances[
            node.symbol,
            tuple(c if isinstance(c, str) else names.index(c.symbol) for c in node.children),
        ]
        for _, node in tree.walk()
        if isinstance(node, Tree)
    )


@QUICK
@given(grammars())
def test_membership_and_the_best_tree_equal_enumeration(grammar):
    best = enumerated(grammar, 4)
    for string in ("".join(each) for n in range(5) for each in product("ab", repeat=n)):
        parse = grammar.parse(string)
        assert (parse is not None) == (string in best) == (string in grammar)
        if parse:
            assert parse.tree.string == string
            assert parse.probability == pytest.approx(best[string])
            assert probability_of(parse.tree, grammar) == pytest.approx(best[string])


@QUICK
@given(grammars())
def test_a_strings_probability_is_the_sum_over_its_trees(grammar):
    assume((totals := enumerated(grammar, 3, sum, rounds=120)) is not None)
    for string in ("".join(each) for n in range(4) for each in product("ab", repeat=n)):
        assert grammar.probability(string) == pytest.approx(totals.get(string, 0), rel=1e-7)


@QUICK
@given(grammars(), st.lists(st.text("abc", max_size=4), min_size=3, max_size=3))
def test_correction_equals_brute_force(grammar, strings):
    best = enumerated(grammar, 6)
    for string in strings:
        mended = grammar.correct(string)
        assert mended.errors == grammar.distance(string)
        assert mended.errors == Levenshtein.distance(string, mended.string)
        assert probability_of(mended.tree, grammar) == pytest.approx(mended.probability)
        found = [(Levenshtein.distance(string, each), -p) for each, p in best.items()]
        assert all(mended.errors <= errors for errors, _ in found)
        if len(string) + mended.errors <= 6:  # no longer string is as near
            assert (mended.errors, -mended.probability) == pytest.approx(min(found))


def test_ambiguous_trees_are_counted_by_catalan_numbers():
    grammar = Grammar("S -> S S [0.3] | a [0.7]")
    trees = math.comb(22, 11) // 12
    assert grammar.probability("a" * 12) == pytest.approx(trees * 0.3**11 * 0.7**12)
    assert grammar.parse("a" * 12).probability == pytest.approx(0.3**11 * 0.7**12)


@pytest.mark.parametrize(
    ("text", "string", "expected"),
    [
        ("S -> S [0.999] | a [0.001]", "a", 1),
        ("S -> S S [0.5] | ε [0.5]", "", 1),  # a double root
        ("S -> S S [0.75] | ε [0.25]", "", 1 / 3),  # most derivations never end
        ("S -> A a [1]\nA -> A A [0.5] | ε [0.5]", "a", 1),
        ("S -> A [0.5] | a [0.5]\nA -> A [1]", "a", 0.5),
    ],
)
def test_endless_sums_have_their_closed_forms(text, string, expected):
    assert Grammar(text).probability(string) == pytest.approx(expected, rel=1e-6)


def test_the_tree_follows_precedence():
    tree = Grammar(SUMS).parse("a+a*a").tree
    assert repr(tree) == "(E (E (T (F 'a'))) '+' (T (T (F 'a')) '*' (F 'a')))"
    assert str(Grammar("S -> a S | ε").parse("a").tree) == "S\n  'a'\n  S"


@pytest.mark.parametrize(
    ("text", "string"),
    [
        ("S -> a S | a", "a" * 3000),
        ("S -> S a | ε", "a" * 3000),
        ("S -> a S b | ε", "a" * 2000 + "b" * 2000),
        (SUMS, "(" * 1500 + "a" + "+a)" * 1500),
    ],
    ids=["right", "left", "nested", "sums"],
)
def test_long_strings_overflow_no_stack(text, string):
    grammar = Grammar(text)
    parse = grammar.parse(string)
    assert parse.tree.string == string
    assert parse == grammar.correct(string) == pickle.loads(pickle.dumps(parse))
    assert len(repr(copy.deepcopy(parse.tree))) < 50 * len(string)
    assert len(str(parse.tree)) < 500 * len(string)


def test_a_long_strings_probability_does_not_underflow():
    grammar = Grammar("S -> a S [0.5] | b [0.5]")
    assert grammar.log_probability("a" * 2999 + "b") == pytest.approx(3000 * math.log(0.5))
    assert grammar.correct("a" * 1500 + "c" + "a" * 1500).errors == 2


def test_edits_name_their_places():
    assert Grammar("S -> 'abcdefg'").correct("xabdeyg").edits == (
        ("delete", 0, "x", ""),
        ("insert", 3, "", "c"),
        ("replace", 5, "y", "f"),
    )


def test_probabilities_are_counted_from_examples():
    grammar = Grammar("S -> a S | b").with_probabilities(["aab", "aab", "b"])
    assert [each.probability for each in grammar.productions] == [4.5 / 8, 3.5 / 8]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Grammar("S -> a").accepts("a" * 1_000_001), "1,000,000 symbols"),
        (lambda: Grammar("S -> a S b | ε").correct("b" * 5000), "limits are"),
        (lambda: Grammar("S -> S S | a").parse("a" * 100_000), "less ambiguous"),
        (lambda: Grammar("S -> a").probability("a"), "no probabilities"),
        (lambda: Grammar("S -> a").parse(["a"]), "one string"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_tree_of_exponential_size_is_refused(monkeypatch):
    monkeypatch.setattr("patrec.symbolic.syntactic.productions.MOST_NODES", 1000)
    grammar = Grammar("".join(f"A{i} -> A{i + 1} A{i + 1}\n" for i in range(60)) + "A60 -> ε")
    assert grammar.accepts("")
    with pytest.raises(InputError, match="nodes"):
        grammar.parse("")
