import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score

from patrec import InputError
from patrec.decide import DecisionRule
from patrec.evaluate import score_decisions, share_interval


def score(rows, rule):
    """Each row is a true class, a forced choice and a status."""
    table = pd.DataFrame(rows, columns=["truth", "best", "status"])
    return score_decisions(table, table["truth"], rule)


statuses = st.sampled_from(["accepted", "uncertain", "unknown"])
outcomes = st.tuples(st.sampled_from("abcX"), st.sampled_from("abc"), statuses)


@given(st.lists(outcomes, min_size=1))
def test_the_shares_sum_to_one_and_accuracy_is_of_trained_classes(rows):
    scores = score(rows, DecisionRule.of(list("abc")))
    assert scores.correct + scores.wrong + scores.rejected == pytest.approx(1)
    assert scores.uncertain + scores.unknown == pytest.approx(scores.rejected)
    trained = [row[:2] for row in rows if row[0] != "X"]
    assert scores.new_rows == len(rows) - len(trained)
    assert scores.accuracy == (accuracy_score(*zip(*trained, strict=True)) if trained else None)


@pytest.mark.parametrize(
    ("status", "share"), [("unknown", "correct"), ("accepted", "wrong"), ("uncertain", "rejected")]
)
def test_a_new_class_is_correct_only_when_unknown(status, share):
    scores = score([("X", "a", status)], DecisionRule.of(["a", "b"]))
    assert getattr(scores, share) == 1
    assert scores.new_found == (status == "unknown")
    assert scores.accuracy is scores.accuracy_interval is None


@pytest.mark.parametrize(
    ("row", "without_cost", "with_cost"),
    [
        (("a", "a", "accepted"), 0, 0),
        (("a", "b", "accepted"), 1, 1),
        (("b", "a", "accepted"), 10, 10),
        (("b", "a", "uncertain"), 10, 0.5),
        (("a", "a", "unknown"), 0, 0.5),
        (("X", "a", "accepted"), 10, 10),
        (("X", "b", "uncertain"), 1, 0.5),
        (("X", "a", "unknown"), 0, 0),
    ],
)
def test_a_rejection_is_charged_the_reject_cost_or_else_the_forced_choice(
    row, without_cost, with_cost
):
    loss = [[0, 1], [10, 0]]
    assert score([row], DecisionRule.of(["a", "b"], loss)).mean_loss == without_cost
    assert score([row], DecisionRule.of(["a", "b"], loss, 0.5)).mean_loss == with_cost


def test_a_novelty_detector_loses_by_accepting_a_new_class():
    rows = [("ok", "ok", "accepted"), ("crack", "ok", "accepted")]
    assert score(rows, DecisionRule.of(["ok"])).mean_loss == 0.5


def test_under_true_posteriors_the_mean_loss_is_the_mean_risk():
    random = np.random.default_rng(0)
    posteriors = random.dirichlet(np.ones(3), 40_000)
    truth = (np.log(posteriors) + random.gumbel(size=posteriors.shape)).argmax(axis=1)
    rule = DecisionRule.of(range(3), [[0, 1, 2], [4, 0, 1], [2, 3, 0]], reject_cost=0.8)
    table = rule.decide(posteriors)
    expected = table["risk"].clip(upper=0.8).mean()
    assert score_decisions(table, truth, rule).mean_loss == pytest.approx(expected, abs=0.015)


def test_labels_must_be_as_many_as_the_rows():
    rule = DecisionRule.of([0, 1])
    with pytest.raises(InputError, match="one label for each row"):
        score_decisions(rule.decide([[1, 0]]), [0, 1], rule)


@given(st.integers(1, 2000), st.floats(0, 1))
def test_the_interval_is_scipys_exact_one(count, share):
    right = round(share * count)
    expected = binomtest(right, count).proportion_ci(method="exact")
    hits = np.arange(count) < right
    assert share_interval(hits) == pytest.approx(tuple(expected), abs=1e-9)
    assert share_interval(hits, np.arange(count)) == share_interval(hits)


def test_copies_of_rows_do_not_narrow_the_interval():
    hits = np.arange(500) < 400
    copied = share_interval(np.repeat(hits, 10), np.repeat(np.arange(500), 10))
    assert copied == pytest.approx(share_interval(hits), abs=1e-3)


def test_the_interval_covers_the_truth_when_groups_differ():
    random, units = np.random.default_rng(0), np.repeat(np.arange(12), 100)
    covered = []
    for _ in range(400):
        low, high = share_interval(random.random(1200) < random.beta(7, 3, 12)[units], units)
        covered.append(low <= 0.7 <= high)
    assert binomtest(sum(covered), 400, 0.95, alternative="less").pvalue > 0.01
