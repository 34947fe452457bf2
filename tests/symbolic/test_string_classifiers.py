"""Strings by edit distance, kernel and motifs."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

from patrec import InputError
from patrec.symbolic import MotifClassifier, StringKNN, StringSVM
from patrec.symbolic.syntactic.margins import Margins
from patrec.symbolic.syntactic.motifs import Motif, presence
from patrec.symbolic.syntactic.string_measures import SubstringDistances

KINDS = [MotifClassifier, StringKNN, StringSVM]
STRINGS = st.lists(st.text("ab\0\1氨\ud800", max_size=9), min_size=1, max_size=12)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def noise(count, length, seed=0, alphabet="acgt"):
    return [*map("".join, np.random.default_rng(seed).choice([*alphabet], (count, length)))]


def fewest_edits(first, second):
    """Wagner and Fischer's recurrence."""
    row = [*range(len(second) + 1)]
    for count, symbol in enumerate(first, 1):
        above, row = row, [count]
        for at, other in enumerate(second):
            row.append(min(row[at] + 1, above[at + 1] + 1, above[at] + (symbol != other)))
    return row[-1]


@quick
@given(STRINGS, STRINGS)
def test_neighbours_are_those_of_fewest_edits_and_the_earlier_in_a_tie(kept, new):
    distances, found = StringKNN(3).fit(kept, [0] * len(kept)).kneighbors(new)
    table = np.array([[fewest_edits(one, other) for other in kept] for one in new])
    assert_array_equal(found, np.argsort(table, kind="stable")[:, :3])
    assert_array_equal(distances, np.sort(table)[:, :3])


@pytest.mark.parametrize(("metric", "edits"), [("levenshtein", 3), ("indel", 4), ("osa", 2)])
def test_each_metric_counts_its_own_edits(metric, edits):
    model = StringKNN(metric=metric, relative=True).fit(["abcde"], [0])
    assert model.kneighbors(["bacdx"])[0] == edits / 5


@quick
@given(STRINGS, STRINGS)
def test_substring_distances_are_those_of_the_counts(kept, new):
    def counts(text):
        return Counter(text[at : at + n] for n in (1, 2, 3) for at in range(len(text) - n + 1))

    def distance(one, other):
        return sum((one[key] ** 0.75 - other[key] ** 0.75) ** 2 for key in one | other)

    expected = [[distance(counts(one), counts(other)) for other in kept] for one in new]
    assert_allclose(SubstringDistances(kept, 3, 1).to(new), expected, atol=1e-9)


def test_with_zones_a_small_shift_counts_less_than_a_large_one():
    strings = ["." * at + "abc" + "." * (60 - at) for at in (20, 21, 23, 45)]
    assert (np.diff(SubstringDistances(strings[:1], 3, 8).to(strings).ravel()) > 0).all()
    assert_allclose(SubstringDistances(strings[:1], 3, 1).to(strings), 0, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_margins_equal_those_of_libsvm(n_classes):
    X, labels = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % n_classes
    squares = ((X[:, None] - X) ** 2).sum(axis=2)
    margins, support = Margins.fit(squares, labels, 3, 1)
    peer = SVC(C=3, gamma=margins.rate, decision_function_shape="ovo").fit(X, labels)
    values = peer.decision_function(X)
    first = -values if n_classes == 2 else values[:, : n_classes - 1].min(axis=1)
    assert_allclose(margins.scores(squares[:, support])[:, 0], first, atol=1e-2)


def test_a_planted_motif_is_found_wherever_it_stands():
    strings, y = noise(200, 60), np.arange(200) % 2
    strings[1::2] = [
        s[: at % 50] + "gattaca" + s[at % 50 + 7 :] for at, s in enumerate(strings[1::2])
    ]
    model = MotifClassifier(4).fit(strings, y)
    assert model.motif_table()[1].idxmax() == ("gattaca", 0)
    assert model.score(strings, y) > 0.97


@pytest.mark.parametrize(("index", "place"), [(0, 1), (4, 5), (-1, -1), (-3, -3)])
def test_a_motif_can_be_tied_to_either_end(index, place):
    strings = [each[: 10 + at % 20] for at, each in enumerate(noise(200, 30, alphabet="01"))]
    y = [each[index] for each in strings]
    model = MotifClassifier(2).fit(strings, y)
    assert model.places_.tolist() == [place, place]
    assert model.score(strings, y) == 1


@quick
@given(STRINGS, st.text("ab\0", min_size=1, max_size=2), st.integers(1, 3))
def test_a_motif_is_present_where_a_regular_expression_finds_it(strings, text, place):
    gap = "." * (place - 1)
    patterns = {0: text, place: f"^{gap}{text}", -place: f"{text}{gap}$"}
    expected = [[bool(re.search(p, each)) for p in patterns.values()] for each in strings]
    assert_array_equal(presence([Motif(text, each) for each in patterns], strings), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [tuple, np.array, pd.Series, pd.DataFrame])
def test_the_form_of_the_strings_changes_nothing(kind, form):
    strings, y = noise(12, 9), [0, 1, 2] * 4
    expected = kind().fit(strings, y).class_scores(strings)
    assert_array_equal(kind().fit(form(strings), y).class_scores(form(strings)), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("strings", [["", ""], ["ab", "ab"], ["", "a"]])
def test_empty_and_equal_strings_give_finite_scores(kind, strings):
    assert np.isfinite(kind().fit(strings, [0, 1]).class_scores(["", "xyz", "ab"])).all()


@pytest.mark.parametrize(
    ("model", "X", "reason"),
    [
        (StringKNN(), "abc", "For one string"),
        (StringKNN(), ["a", None], "Row 2"),
        (StringKNN(metric="hamming"), ["a", "b"], "metric"),
        (StringKNN(0), ["a", "b"], "n_neighbors"),
        (StringSVM(zones=0), ["a", "b"], "zones"),
        (StringSVM(gamma="scale"), ["a", "b"], "gamma"),
        (StringSVM(), ["a", "b"] * 4001, "limit of 8,000"),
        (StringSVM(), ["a" * 3_000_000] * 2, "limit of 5,000,000"),
        (StringSVM(kernel="edit"), ["a" * 3_000_000] * 2, "limit of 1e"),
        (MotifClassifier(length=99), ["a", "b"], "length"),
        (MotifClassifier(), ["a" * 11_000_000] * 2, "limit of 20,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_the_reason(model, X, reason):
    with pytest.raises(InputError, match=reason):
        model.fit(X, np.arange(len(X)) % 2)
