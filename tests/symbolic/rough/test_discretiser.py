import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from patrec.symbolic import DecisionTable, Discretiser


def textbook_cuts(values, y):
    """Fayyad and Irani, for distinct sorted values: the rows below each cut."""

    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    if (n := len(y)) < 2:
        return []
    at = 1 + int(np.argmin([i * bits(y[:i]) + (n - i) * bits(y[i:]) for i in range(1, n)]))
    (k, h), (k1, h1), (k2, h2) = ((len(set(each)), bits(each)) for each in (y, y[:at], y[at:]))
    delta = np.log2(3**k - 2) - (k * h - k1 * h1 - k2 * h2)
    if n * h - at * h1 - (n - at) * h2 <= np.log2(n - 1) + delta:
        return []
    return [*textbook_cuts(values[:at], y[:at]), values[at], *textbook_cuts(values[at:], y[at:])]


@pytest.mark.parametrize("seed", range(4))
def test_entropy_cuts_are_those_of_the_textbook(seed):
    y = np.random.default_rng(seed).normal(np.arange(70) / 20, 0.15 * seed).clip(0, 3).astype(int)
    cuts = Discretiser(jointly=False).fit(np.arange(70.0)[:, None], y).cuts_[0]
    assert (cuts + 0.5).tolist() == textbook_cuts(np.arange(70), y) != []


def test_equal_width_and_equal_frequency():
    X = np.arange(12.0)[:, None] ** 2
    assert Discretiser("width", 4).fit(X).cuts_[0].tolist() == [30.25, 60.5, 90.75]
    assert np.bincount(Discretiser("frequency", 4).fit_transform(X)[:, 0]).tolist() == [3] * 4
    assert Discretiser("frequency", 3).fit_transform([[0]] * 9 + [[1]]).sum() == 1


def test_columns_that_matter_only_together_are_cut_and_noise_is_not():
    X = np.random.default_rng(0).normal(size=(400, 6))
    y = (X[:, 1] * X[:, 4] > 0) ^ (X[:, 0] > 1.2)
    assert not any(map(len, Discretiser(jointly=False).fit(X, y).cuts_))
    cuts = Discretiser().fit(X, y).cuts_
    assert [len(each) for each in cuts] == [0, 1, 0, 0, 1, 0]
    assert np.abs([cuts[1], cuts[4]]).max() < 0.1


def test_three_columns_that_matter_only_together_are_not_lost():
    X = np.random.default_rng(0).uniform(-1, 1, size=(1000, 3))
    assert DecisionTable(X, X.prod(axis=1) > 0).reducts() == [["x1", "x2", "x3"]]


def test_gaps_and_new_categories_have_codes_of_their_own():
    X = pd.DataFrame({"t": [1.0, 2, np.nan], "soil": ["sand", "clay", None]})
    model = Discretiser("width", 2).fit(X)
    new = pd.DataFrame({"soil": ["clay", None, "peat"], "t": [1.5, np.inf, 99]})
    assert model.transform(new).tolist() == [[0, 0], [2, 2], [1, 3]]
