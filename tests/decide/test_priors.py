"""New priors, the least favourable ones, and fusion."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import softmax
from scipy.stats import norm

from patrec import InputError
from patrec.decide import DecisionRule, fuse, read_priors


def bayes(x, means, priors):
    return softmax(norm.logpdf(x[:, None], means) + np.log(priors), axis=1)


def draw(random, rows, means, priors):
    y = random.choice(len(means), rows, p=priors)
    return bayes(random.normal(np.take(means, y)), means, priors), y


def least_worst_risk(means, loss):
    """By linear programming, over all randomised rules on a grid."""
    grid, count = np.linspace(min(means) - 5, max(means) + 5, 200), len(means)
    masses = softmax(norm.logpdf(grid[:, None], means), axis=0)
    risks = np.einsum("xc,ca->cxa", masses, loss).reshape(count, -1)
    sums = np.c_[np.kron(np.eye(len(grid)), np.ones(count)), np.zeros(len(grid))]
    cost = np.r_[np.zeros(risks.shape[1]), 1]
    return linprog(cost, np.c_[risks, -np.ones(count)], np.zeros(count), sums, np.ones(200)).fun


@pytest.mark.parametrize("by_distance", [False, True])
@pytest.mark.parametrize("means", [[0, 2], [0, 1.5, 4], [0, 2, 3.5, 6, 8], np.arange(8) * 2.5])
def test_minimax_equalises_the_class_risks_at_the_least_level(means, by_distance):
    random, places = np.random.default_rng(0), np.arange(len(means))
    priors = (places + 2) / (places + 2).sum()
    steps = places - places[:, None]
    loss = np.maximum(steps, -2.0 * steps) if by_distance else 1 - np.eye(len(means))
    rule = DecisionRule.of(places, loss).with_minimax(*draw(random, 30_000, means, priors))
    new, y = draw(random, 100_000, means, priors)
    risks = np.bincount(y, loss[y, rule.best(new)]) / np.bincount(y)
    assert risks == pytest.approx(least_worst_risk(means, loss), rel=0.12)


def test_minimax_does_not_spoil_a_class_that_is_in_no_ones_way():
    posteriors, y = draw(np.random.default_rng(0), 3000, [0, 1, 11], [0.5, 0.2, 0.3])
    errors = np.bincount(
        y, DecisionRule.of(range(3)).with_minimax(posteriors, y).best(posteriors) != y
    )
    assert errors / np.bincount(y) == pytest.approx([norm.cdf(-0.5)] * 2 + [0], abs=0.02)


def test_minimax_takes_no_priors_and_needs_each_class():
    posteriors, y = draw(np.random.default_rng(0), 100, [0, 1], [0.5, 0.5])
    rule = DecisionRule.of([0, 1], trained_priors=[1, 1])
    with pytest.raises(InputError, match="takes no priors"):
        rule.with_minimax(posteriors, y).with_priors([1, 2])
    with pytest.raises(InputError, match='no sample of "1"'):
        rule.with_minimax(posteriors, 0 * y)


shares = st.lists(st.floats(0.01, 1), min_size=3, max_size=3).map(lambda p: np.divide(p, sum(p)))


@given(shares, shares)
def test_new_priors_give_the_posteriors_of_bayes_rule_under_them(old, new):
    x, means = np.linspace(-3, 6, 20), [0, 1, 3]
    rule = DecisionRule.of(range(3), trained_priors=old).with_priors(new)
    expected = bayes(x, means, new)
    assert rule.adjusted(bayes(x, means, old)) == pytest.approx(expected)
    assert rule.decide(bayes(x, means, old))["confidence"].to_numpy() == pytest.approx(
        expected.max(1)
    )


def test_a_class_with_a_prior_of_0_is_never_chosen():
    rule = DecisionRule.of(["a", "b"], trained_priors=[1, 1]).with_priors({"b": 1, "a": 0})
    assert rule.decide([[1.0, 0.0]])["best"].tolist() == ["b"]


@given(shares, st.lists(st.floats(-3, 6), min_size=1, max_size=9))
def test_fusion_gives_the_posteriors_of_the_joint_likelihood(priors, x):
    x, means = np.array(x), [0, 1, 3]
    expected = softmax(norm.logpdf(x[:, None], means).sum(axis=0) + np.log(priors))
    assert fuse(bayes(x, means, priors), ["one"] * len(x), priors)[0] == pytest.approx(expected)


def test_contradicting_certainties_are_outvoted():
    assert fuse([[1, 0], [0, 1], [0, 1], [1, 0]], [7, 7, 7, 2]).round().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "class,prior\na,0.25\nb,0.75\n",
        "b,75\na,25\n",
        "Prior,Class,remark\n1,a,rare\n3,b,\n",
        "a;0,25\r\nb;0,75\r\n",
        "\ufeffThe mix\nclass\tprior\nA\t25%\nb\t75 %\n\n",
    ],
)
def test_priors_are_read_as_they_are_typed(tmp_path, text):
    (path := tmp_path / "priors.csv").write_bytes(text.encode())
    rule = DecisionRule.of(["a", "b"], trained_priors=[1, 1])
    assert rule.with_priors(read_priors(path)).priors.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("priors", "reason"),
    [
        ({"a": 1}, 'no prior for the class "b"'),
        ({"a": 1, "b": 1, "c": 1}, 'names "c"'),
        (pd.Series([1, 1, 1], ["a", "b", "a"]), "more than one"),
        ([1, -1], "0 or more"),
        ([1, np.nan], "0 or more"),
        ([0, 0], "not all"),
        ([1, 1, 1], "each of the 2"),
    ],
)
def test_faulty_priors_are_refused(priors, reason):
    with pytest.raises(InputError, match=reason):
        DecisionRule.of(["a", "b"], trained_priors=[1, 1]).with_priors(priors)
