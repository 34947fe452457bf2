"""Two unit Gaussians whose means lie 2 apart, so that the true rates are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import binom, nbinom, norm

from patrec import DataNote, InputError
from patrec.decide import DecisionRule
from patrec.decide.error_cap import ErrorCap
from patrec.decide.evidence import chance_of_so_few

RULE = DecisionRule.of([0, 1], trained_priors=[1, 1])
GRID = np.linspace(-7, 7, 2801)
MASSES = np.array([norm.pdf(GRID, mean) * 0.005 for mean in (-1, 1)])


def posteriors_of(x, sharpness=2):
    return np.c_[expit(-sharpness * x), expit(sharpness * x)]


def draw(random, rows, sharpness=2):
    y = np.arange(rows) % 2
    return posteriors_of(random.normal(2 * y - 1), sharpness), y


def true_errors(rule, sharpness=2):
    best = rule.best(posteriors_of(GRID, sharpness))
    return MASSES[0] @ best, MASSES[1] @ (1 - best)


def three_classes(random, rows, gap):
    y, means = np.arange(rows) % 3, gap * np.eye(3)
    return softmax((means[y] + random.normal(size=(rows, 3))) @ means, axis=1), y


@pytest.mark.parametrize("sharpness", [2, 12])
def test_a_miss_cap_holds_in_95_percent_of_draws_however_the_posteriors_are_calibrated(sharpness):
    random = np.random.default_rng(0)
    rules = (RULE.with_max_miss({1: 0.05}, *draw(random, 2000, sharpness)) for _ in range(1000))
    false_alarms, misses = np.array([true_errors(rule, sharpness) for rule in rules]).T
    assert (misses > 0.05).sum() <= 65
    assert false_alarms.mean() < norm.sf(2 + norm.ppf(0.05)) + 0.05


def test_an_error_cap_holds_in_95_percent_of_draws_and_rejects_little_more_than_theory():
    random = np.random.default_rng(0)
    draws = (random.normal(1, size=4000) for _ in range(1000))  # the margins of the true class
    margins = np.array([ErrorCap.fit(0.08, abs(x), x < 0, None).confidence for x in draws])

    def error_and_rejection(margin):
        wrong, right = norm.sf(margin + 1), norm.sf(margin - 1)
        return wrong / (wrong + right), 1 - wrong - right

    errors, rejections = error_and_rejection(margins)
    assert (errors > 0.08).sum() <= 65
    errors, least = error_and_rejection(GRID[GRID >= 0])
    assert rejections.mean() < least[np.argmax(errors <= 0.08)] + 0.05


def test_a_confidence_that_tells_nothing_does_not_pass_by_luck():
    random, passed = np.random.default_rng(0), 0
    for _ in range(300):
        try:
            passed += bool(ErrorCap.fit(0.1, random.random(500), random.random(500) < 0.101, None))
        except InputError:
            continue
    assert passed <= binom.ppf(0.99, 300, 0.05)


def test_299_samples_show_one_percent_and_fewer_are_refused_with_that_number():
    random = np.random.default_rng(0)
    posteriors, y = draw(random, 598)
    assert (RULE.with_max_miss({0: 0.01}, posteriors, y).best(posteriors)[y == 0] == 0).all()
    for rows in 200, 596:
        with pytest.raises(InputError, match="takes 299"):
            RULE.with_max_miss({0: 0.01}, *draw(random, rows))
    with pytest.raises(InputError, match="takes 299"):
        RULE.with_max_error(0.01, *draw(random, 100))


def test_an_error_cap_that_is_out_of_reach_names_one_that_is_not():
    held = draw(np.random.default_rng(0), 400)
    with pytest.raises(InputError, match=r"allow 0\.\d+") as refusal:
        RULE.with_max_error(0.01, *held)
    assert RULE.with_max_error(float(str(refusal.value).split()[-1][:-1]), *held).error_cap.assured


def test_a_slack_cap_changes_nothing_unless_missing_is_free():
    posteriors, y = draw(np.random.default_rng(0), 20_000)
    assert true_errors(RULE.with_max_miss({1: 0.3}, posteriors, y)) == true_errors(RULE)
    assert RULE.with_max_error(0.3, posteriors, y).least_confidence == 0
    textbook = DecisionRule.of([0, 1], loss=[[0, 1], [0, 0]]).with_max_miss({1: 0.3}, posteriors, y)
    assert true_errors(textbook) == pytest.approx((norm.sf(2 + norm.ppf(0.3)), 0.3), abs=0.02)


def test_a_miss_cap_outlasts_new_priors_even_if_it_was_slack():
    rule = RULE.with_max_miss({1: 0.3}, *draw(np.random.default_rng(0), 20_000))
    assert true_errors(RULE.with_priors([99, 1]))[1] > 0.8
    assert 0.27 < true_errors(rule.with_priors([99, 1]))[1] < 0.3


def test_an_error_cap_is_set_for_the_priors_given_before_it_and_refuses_later_ones():
    posteriors, y = draw(np.random.default_rng(0), 40_000)
    rule = RULE.with_priors([4, 1]).with_max_error(0.04, posteriors, y)
    decisions = rule.decide(posteriors_of(GRID))
    masses = MASSES * [[4], [1]] * (decisions["status"] == "accepted").to_numpy()
    assert 0.03 < masses[1 - decisions["best"], np.arange(len(GRID))].sum() / masses.sum() < 0.04
    with pytest.raises(InputError, match="depends on the mix"):
        rule.with_priors([1, 1])


def test_unknown_samples_do_not_count_toward_the_error_cap():
    posteriors, y = draw(np.random.default_rng(0), 4000)
    is_wrong = posteriors.argmax(axis=1) != y
    assert RULE.with_max_error(0.01, posteriors, y, typicality=1.0 - is_wrong).least_confidence == 0


def test_several_caps_hold_together_or_are_refused_by_name():
    random, rule = np.random.default_rng(0), DecisionRule.of([0, 1, 2])
    held, (new, y) = three_classes(random, 6000, 2), three_classes(random, 60_000, 2)
    misses = np.bincount(y, rule.with_max_miss({0: 0.1, 1: 0.12}, *held).best(new) != y) / 20_000
    assert (misses[:2] < [0.1, 0.12]).all()
    assert misses[2] < 0.45
    with pytest.raises(InputError, match='"0", "1" cannot hold together'):
        rule.with_max_miss({0: 0.02, 1: 0.02}, *held)


def test_a_cap_that_minimax_would_break_is_refused():
    held = draw(np.random.default_rng(0), 2000)
    rule = RULE.with_minimax(*held)
    assert true_errors(rule.with_max_miss({1: 0.3}, *held)) == true_errors(rule)
    with pytest.raises(InputError, match="Use either"):
        rule.with_max_miss({1: 0.05}, *held)


def test_a_miss_cap_holds_on_new_groups():
    random, groups, broken = np.random.default_rng(0), np.arange(2000) // 100, np.zeros(2)
    y = np.arange(2000) % 2
    for _ in range(200):  # a quarter of the variance is shared within a group
        x = random.normal(2 * y - 1, 0.75**0.5) + 0.5 * random.normal(size=20)[groups]
        for place, given_groups in enumerate([None, groups]):
            rule = RULE.with_max_miss({1: 0.1}, posteriors_of(x), y, given_groups)
            broken[place] += true_errors(rule)[1] > 0.1
    assert broken[0] > 30
    assert broken[1] <= binom.ppf(0.99, 200, 0.05)


def test_a_few_unlike_groups_assure_no_cap():
    y, groups = np.arange(1200) % 2, np.arange(1200) // 400
    x = np.random.default_rng(0).normal(2 * y - 1, 0.3) + groups - 1
    with pytest.warns(DataNote, match="more groups"):
        rule = RULE.with_max_miss({1: 0.02}, posteriors_of(x), y, groups)
    assert not rule.miss_caps[0].assured
    assert (rule.best(posteriors_of(x))[y == 1] == 1).all()


def test_the_chance_of_few_errors_is_binomial_or_negative_binomial():
    errors = np.arange(20)
    assert chance_of_so_few(errors, 200, 0.1) == pytest.approx(binom.cdf(errors, 200, 0.1))
    assert chance_of_so_few(errors, 200, 0.1, 2 / 0.9) == pytest.approx(nbinom.cdf(errors, 20, 0.5))


@given(st.integers(0, 10**6), st.floats(0.05, 0.5), st.integers(0, 3), st.booleans())
def test_no_more_held_out_samples_are_missed_than_the_cap_even_with_ties(seed, rate, digits, costs):
    random = np.random.default_rng(seed)
    posteriors, y = three_classes(random, 300, 1)
    loss = random.integers(1, 9, (3, 3)) * (1 - np.eye(3)) if costs else None
    posteriors = posteriors.round(digits)
    rule = DecisionRule.of([0, 1, 2], loss).with_max_miss({2: rate}, posteriors, y)
    assert binom.cdf(np.sum(rule.best(posteriors)[y == 2] != 2), 100, rate) <= 0.05


@pytest.mark.parametrize("rates", [{1: 0}, {1: 5}, {1: "0.1"}, {7: 0.1}, 0.1, {1: 0.1, "1": 0.2}])
def test_a_cap_that_makes_no_sense_is_refused(rates):
    with pytest.raises(InputError):
        RULE.with_max_miss(rates, *draw(np.random.default_rng(0), 200))


def test_two_like_groups_assure_no_cap_but_give_a_useful_rule():
    random, groups = np.random.default_rng(0), np.arange(2000) // 1000
    rules = [RULE.with_max_miss({1: 0.05}, *draw(random, 2000), groups) for _ in range(20)]
    assert not any(rule.miss_caps[0].assured for rule in rules)
    assert np.mean([true_errors(rule)[0] for rule in rules]) < norm.sf(2 + norm.ppf(0.05)) + 0.1
