import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError
from patrec.decide import DecisionRule

seeds, counts = st.integers(0, 2**32 - 1), st.integers(2, 6)


def problem(seed, count):
    random = np.random.default_rng(seed)
    return random.dirichlet(np.ones(count), 50), random.uniform(0, 10, (count, count))


@given(seeds, counts)
def test_no_decision_risks_less_than_the_best(seed, count):
    posteriors, loss = problem(seed, count)
    table = DecisionRule.of(range(count), loss).decide(posteriors)
    for row, best, confidence, risk in zip(
        posteriors, table["best"], table["confidence"], table["risk"], strict=True
    ):
        risks = [
            sum(row[true] * loss[true, each] for true in range(count)) for each in range(count)
        ]
        assert risk == pytest.approx(min(risks)) == risks[best]
        assert confidence == row[best]


@given(seeds, counts)
def test_without_a_loss_the_best_is_the_likeliest(seed, count):
    posteriors, _ = problem(seed, count)
    table = DecisionRule.of(range(count)).decide(posteriors)
    np.testing.assert_array_equal(table["best"], posteriors.argmax(axis=1))
    np.testing.assert_allclose(table["risk"], 1 - posteriors.max(axis=1))
    np.testing.assert_array_equal(table["status"] == "uncertain", posteriors.max(axis=1) < 0.7)


@given(seeds, counts)
def test_the_unit_of_loss_and_a_fixed_cost_per_class_change_nothing(seed, count):
    posteriors, loss = problem(seed, count)
    loss = np.c_[loss, np.full(count, 3.0)]
    tables = [
        DecisionRule.of(range(count), each).decide(posteriors)[["best", "status"]]
        for each in (loss, 1e-6 * (loss + np.arange(count)[:, None]))
    ]
    assert tables[0].equals(tables[1])


@given(seeds, counts, st.floats(0, 1))
def test_chows_rule_rejects_below_one_minus_the_cost(seed, count, cost):
    posteriors, _ = problem(seed, count)
    table = DecisionRule.of(range(count), reject_cost=cost).decide(posteriors)
    np.testing.assert_array_equal(table["status"] == "uncertain", posteriors.max(axis=1) < 1 - cost)
    np.testing.assert_array_equal(table["best"], posteriors.argmax(axis=1))


def test_two_classes_part_at_the_ratio_of_their_losses():
    faulty = np.array([0.09, 0.11])  # either side of 1 / (1 + 9)
    table = DecisionRule.of(["good", "bad"], [[0, 1], [9, 0]]).decide(np.c_[1 - faulty, faulty])
    assert table["decision"].tolist() == ["good", "bad"]


@given(seeds, counts)
def test_a_loss_without_a_reject_cost_is_never_uncertain(seed, count):
    posteriors, loss = problem(seed, count)
    assert set(DecisionRule.of(range(count), loss).decide(posteriors)["status"]) == {"accepted"}


def test_a_reject_cost_replaces_the_reject_column():
    rule = DecisionRule.of([0, 1], [[0, 1, 9], [1, 0, 9]], reject_cost=0.1)
    assert rule.decide([[0.8, 0.2]])["status"].tolist() == ["uncertain"]


def test_unknown_outranks_uncertain_and_only_accepted_rows_have_a_decision():
    posteriors = [[0.6, 0.4], [0.6, 0.4], [0, 1], [0, 1]]
    table = DecisionRule.of([3, 7]).decide(posteriors, [0.01, 0.5, 0.01, 0.02])
    assert table["status"].tolist() == ["unknown", "uncertain", "unknown", "accepted"]
    assert table["decision"].tolist() == [None, None, None, 7]
    assert table["best"].tolist() == [3, 3, 7, 7]


def test_an_unknown_rate_of_zero_calls_nothing_unknown():
    table = DecisionRule.of([0, 1], unknown_rate=0).decide([[1, 0]], [0.0])
    assert table["status"].tolist() == ["accepted"]


@pytest.mark.parametrize("name", ["unknown_rate", "reject_cost"])
@pytest.mark.parametrize("value", [-0.1, np.nan, np.inf])
def test_an_impossible_setting_is_refused(name, value):
    with pytest.raises(InputError, match=name.replace("_", " ")):
        DecisionRule.of([0, 1], **{name: value})


@pytest.mark.parametrize("posteriors", [[0.5, 0.5], [[1, 0, 0]], [[np.nan, 1]]])
def test_posteriors_must_fit_the_classes(posteriors):
    with pytest.raises(InputError, match="rows of 2 probabilities"):
        DecisionRule.of([0, 1]).decide(posteriors)


def test_of_decisions_that_cost_the_same_the_most_probable_is_taken():
    rule = DecisionRule.of(list("abc"), [[0, 0, 1], [0, 0, 1], [1, 1, 0]])
    assert rule.decide([[0.1, 0.5, 0.4], [0.3, 0.25, 0.45]])["best"].tolist() == ["b", "a"]
