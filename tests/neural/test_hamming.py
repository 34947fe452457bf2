import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from patrec import InputError
from patrec.neural import HammingNetwork, hamming


@given(st.integers(1, 12), st.integers(1, 20), st.integers(0, 999), st.floats(0.3, 0.999))
def test_maxnet_leaves_the_prototypes_of_least_hamming_distance(count, size, seed, strength):
    random = np.random.default_rng(seed)
    stored, pattern = random.integers(2, size=(count, size)), random.integers(2, size=size)
    net = HammingNetwork(inhibition=strength / count).fit(2 * stored - 1, np.arange(count))
    matches = size - (stored != pattern).sum(axis=1)
    assert_array_equal(net.match_scores([pattern]), [matches])
    assert_array_equal(net.match_scores([2 * pattern - 1]), [matches])
    steps, best = net.maxnet(pattern), matches == matches.max()
    assert_allclose(steps[0], matches / size)
    assert_array_equal(steps[-1] > 0, best & (matches > 0))
    assert (np.diff(steps, axis=0) <= 0).all()
    assert net.predict([pattern]) == best.argmax()
    assert net.status([pattern]) == ("uncertain" if best.sum() > 1 else "accepted")


def test_a_tie_within_one_class_is_none():
    net = HammingNetwork().fit([[1, 1, 0], [0, 0, 0], [1, 0, 1]], list("aba"))
    assert net.status([[1, 1, 1], [1, 0, 0]]).tolist() == ["accepted", "uncertain"]


def test_a_gap_favours_no_prototype():
    net = HammingNetwork().fit([[1, 1, 1], [0, 0, 0]], list("ab"))
    assert_array_equal(net.match_scores([[np.nan, np.nan, 0]]), [[1, 2]])
    assert net.status([[np.nan] * 3]) == "uncertain"


def test_majority_prototypes_leave_undecided_bits_out():
    X = [[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1], [1, 0, 0]]
    net = HammingNetwork("majority").fit(X, list("ababa"))
    assert net.prototypes_.tolist() == [[1, -1, -1], [-1, 0, 1]]


def test_the_steps_take_one_named_row():
    table = pd.DataFrame({"a": [1, 0], "b": [1, 0]})
    net = HammingNetwork().fit(table, [0, 1])
    assert net.maxnet(table.iloc[1]).tolist() == [[0, 1]]
    with pytest.raises(InputError, match="one pattern"):
        net.maxnet(table)


def test_a_maxnet_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(hamming, "most_traced", lambda _: 5)
    with pytest.warns(ConvergenceWarning, match="5 steps"):
        HammingNetwork(inhibition=1e-9).fit([[1, 1], [1, 0]], [0, 1]).maxnet([1, 1])


@pytest.mark.parametrize("inhibition", [0, 0.5, np.nan, "weak"])
def test_inhibition_must_be_below_one_over_m(inhibition):
    with pytest.raises(InputError, match="inhibition"):
        HammingNetwork(inhibition=inhibition).fit([[1], [0]], [0, 1])


@pytest.mark.parametrize(
    ("X", "cause"), [([[1, 0.5]], "0.5 in row 1, column 2"), ([[-1, 0]], "both -1 .* and 0")]
)
def test_other_values_are_refused(X, cause):
    with pytest.raises(InputError, match=cause):
        HammingNetwork().fit(X, [0])
    with pytest.raises(InputError, match=cause):
        HammingNetwork().fit([[1, 1]], [0]).predict(X)
