"""Scores class by class, and how they are told."""

import json
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from patrec import InputError
from patrec.decide import DecisionRule
from patrec.evaluate import score_decisions, share_interval
from patrec.limits import MOST_CLASSES
from patrec.recognizer.summary import class_tables, score_facts, score_lines
from patrec.store.encoding import decode, encode

RULE = DecisionRule.of(list("abc"))
shares = st.tuples(*[st.integers(1, 9)] * 3)
samples = st.lists(st.tuples(st.sampled_from("abcXY"), shares, st.booleans()), min_size=1)


def scored(rows):
    """Each row is a true class, the weights of three posteriors, and whether it is typical."""
    y, weights, typical = map(np.array, zip(*rows, strict=True))
    posteriors = weights / weights.sum(axis=1, keepdims=True)
    decisions = RULE.decide(posteriors, typical)
    return y, decisions, score_decisions(decisions, y, RULE, posteriors=posteriors)


def simulated(classes, count, new=()):
    random, rule = np.random.default_rng(0), DecisionRule.of(classes)
    posteriors = random.dirichlet(np.full(len(classes), 1 / len(classes)), count)
    y = rule.classes[(posteriors.cumsum(axis=1)[:, :-1] < random.random((count, 1))).sum(axis=1)]
    y = np.array([*y[: count - len(new)], *new], object)
    return y, posteriors, score_decisions(rule.decide(posteriors), y, rule, None, posteriors)


@given(samples)
def test_the_confusion_matrix_and_the_rates_are_scikit_learns(rows):
    y, decisions, scores = scored(rows)
    names, table = list(scores.confusion.index), scores.per_class
    assert names[:3] == list(scores.confusion.columns) == list("abc")
    expected = confusion_matrix(y, decisions["best"], labels=names)[:, :3]
    assert scores.confusion.to_numpy().tolist() == expected.tolist()
    for status in "uncertain", "unknown":
        counts = [sum((y == name) & (decisions["status"] == status)) for name in names]
        assert table[status].tolist() == counts
    if (known := np.isin(y, list("abc"))).any():
        y, best = y[known], decisions["best"][known]
        precision, recall, *_ = precision_recall_fscore_support(
            y, best, labels=list("abc"), zero_division=np.nan
        )
        np.testing.assert_allclose(table[["precision", "recall"]][:3].T, [precision, recall])
        false_alarm = [(best[y != name] == name).mean() for name in "abc"]
        np.testing.assert_allclose(table["false_alarm"][:3], false_alarm)
        assert scores.error_reject["error"][0] == pytest.approx(1 - scores.accuracy)


@given(samples)
def test_any_scores_give_strict_json_and_text_and_survive_a_model_file(rows):
    *_, scores = scored(rows)
    facts = json.loads(json.dumps(score_facts(scores), allow_nan=False))
    assert list(facts) == list(score_facts(None))
    assert sum(sum(row.values()) for row in facts["confusion"].values()) == len(rows)
    text = class_tables(scores) + str(score_lines(scores, RULE))
    assert "nan" not in text
    arrays = []
    stored = json.dumps(encode(scores, lambda array: arrays.append(array) or len(arrays) - 1))
    again = decode(json.loads(stored), arrays.__getitem__)
    assert again == scores
    assert hash(again) == hash(scores)
    assert len(repr(scores)) < 400


def test_scores_differ_when_only_their_confusions_do():
    first, second = (scored([("a", weights, True)])[2] for weights in [(1, 8, 1), (1, 1, 8)])
    assert repr(first) == repr(second)
    assert first != second


def test_the_mean_auc_is_scikit_learns_one_against_rest():
    y, posteriors, scores = simulated(list("abcd"), 3000)
    assert scores.auc == pytest.approx(roc_auc_score(y, posteriors, multi_class="ovr"))
    assert scores.per_class["auc"].mean() == pytest.approx(scores.auc)
    assert scores.calibration_error < 0.03


def test_the_interval_of_recall_counts_units():
    y, units = np.tile(["a", "b"], 500), np.arange(1000) // 100
    best = np.where(units < 2, "c", y)
    decisions = pd.DataFrame({"best": best, "status": "accepted"})
    rates = score_decisions(decisions, y, RULE, units).per_class.loc["a"]
    low, high = share_interval((best == y)[::2], units[::2])
    assert [rates["recall_low"], rates["recall_high"]] == [low, high]
    assert low < 0.5


def test_scores_of_the_first_model_files_have_no_tables():
    scores = replace(simulated(list("abc"), 50)[2], breakdown=None, curves=None)
    assert scores.confusion is scores.per_class is scores.roc is scores.auc is None
    assert scores.error_reject is scores.reliability is scores.calibration_error is None
    assert score_facts(scores)["confusion"] is None
    assert class_tables(scores) == ""


def test_a_thousand_classes_stay_small_and_only_the_worst_are_shown():
    *_, scores = simulated(range(1000), 3000)
    assert len(json.dumps(score_facts(scores))) < 700_000
    lines = class_tables(scores).splitlines()
    assert len(lines) == 14
    assert all(line.split()[2] == "0.0%" for line in lines[1:-1])


def test_labels_that_are_all_different_are_pooled_past_the_limit():
    *_, scores = simulated(list("ab"), 5000, new=range(4000))
    assert scores.confusion.shape == (2 + MOST_CLASSES + 1, 2)
    assert scores.per_class["rows"].iloc[-1] == 4000 - MOST_CLASSES


@pytest.mark.parametrize(
    "classes", [["氨气", "air", "二氧化碳"], [f"{'乙醇' * 20}\n{n}" for n in range(9)]]
)
def test_tables_line_up_in_a_terminal_whatever_the_labels(classes):
    def width(text):
        return sum(1 + (unicodedata.east_asian_width(each) == "W") for each in text)

    rates, confusion = class_tables(simulated(classes, 500)[2]).split("\n\n")
    assert len({width(line) for line in confusion.splitlines()}) == 1
    assert len({width(line[: line.rindex("%")]) for line in rates.splitlines()[1:]}) == 1
    assert max(map(width, [*rates.splitlines(), *confusion.splitlines()])) <= 100


def test_the_lines_name_the_weakest_class_and_the_commonest_mistake():
    rows = [("a", (8, 1, 1), True)] * 4 + [("b", (1, 1, 8), True)] * 3 + [("b", (1, 8, 1), True)]
    lines = dict(score_lines(scored(rows)[2], RULE))
    assert lines["Least recall"] == '"b" 25.0%'
    assert lines["Mistaken"] == '"b" as "c" (3)'


def test_posteriors_must_fit_the_decisions():
    with pytest.raises(InputError, match="1 rows of 3 probabilities"):
        score_decisions(RULE.decide([[1, 0, 0]]), ["a"], RULE, posteriors=[[1, 0]])


def test_a_numbered_column_without_a_row_is_named_below():
    rule = DecisionRule.of([f"a long name {at}" for at in range(8)])
    y = rule.classes[[*range(7), 0]]
    text = class_tables(score_decisions(rule.decide(np.eye(8)), y, rule))
    assert text.endswith("\nOther columns: 8 a long name 7")
