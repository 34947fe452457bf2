import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.optimize import brentq
from sklearn.exceptions import ConvergenceWarning

from patrec import DataNote, InputError
from patrec.neural import Hopfield

rules = st.sampled_from(["hebb", "projection"])


def patterns(count, size, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, size))


def flipped(X, share):
    return np.where(np.random.default_rng(7).random(X.shape) < share, -X, X)


def share_recalled(rule, load, noise, size=600):
    stored = patterns(round(load * size), size)
    ends = Hopfield(rule, random_state=0).fit(stored).transform(flipped(stored[:60], noise))
    return np.mean((ends == stored[:60]).mean(axis=1) >= 0.97)


@given(rules, st.integers(1, 30), st.integers(1, 20), st.integers(0, 999))
def test_weights_follow_their_rule(rule, count, size, seed):
    X = patterns(count, size, seed)
    weights = Hopfield(rule).fit(X).weights_
    expected = X.T @ X / size if rule == "hebb" else np.linalg.pinv(X, 1e-9) @ X
    assert_allclose(weights, expected * (1 - np.eye(size)), atol=1e-9)
    assert_array_equal(weights, weights.T)
    assert not weights.diagonal().any()


@given(rules, st.booleans(), st.integers(1, 12), st.integers(1, 30), st.integers(0, 999))
def test_the_energy_never_rises(rule, continuous, count, size, seed):
    memory = Hopfield(rule, continuous=continuous, random_state=0).fit(patterns(count, size, seed))
    probe = np.random.default_rng(seed + 1).choice([-1, 1, np.nan], size)
    trace = memory.energy_trace(probe)
    assert (np.diff(trace) <= 1e-9).all()
    ends = memory.energy([probe])[0], memory.recall([probe])["energy"][0]
    assert_allclose(trace[[0, -1]], ends, atol=1e-9)


def test_units_flip_one_at_a_time_until_none_is_against_its_field():
    memory = Hopfield(shuffle=False).fit(patterns(6, 40))
    state, weights, flips = patterns(1, 40, 1)[0], memory.weights_, []
    steps = memory.steps(state)
    for unit in [*range(40)] * 20:
        if state[unit] * (weights[unit] @ state) < -1e-9:
            state[unit] *= -1
            flips.append((unit, pytest.approx(-state @ weights @ state / 2)))
    assert [(step["unit"], step["energy"]) for step in steps[1:]] == flips != []
    assert_array_equal(steps[-1]["state"], state)


def test_a_pair_that_would_oscillate_if_updated_together_comes_to_rest():
    assert Hopfield(shuffle=False).fit([[1, -1]]).transform([[1, 1]]).tolist() == [[-1, 1]]


def test_hebbs_rule_collapses_near_its_capacity():
    curve = [share_recalled("hebb", load, 0) for load in (0.05, 0.1, 0.13, 0.15, 0.18, 0.25)]
    assert curve == sorted(curve, reverse=True)
    assert curve[1] == 1
    assert curve[2] > 0.85
    assert curve[4] < 0.5
    assert curve[5] < 0.05


@pytest.mark.parametrize("load", [0.15, 0.3, 0.5])
def test_the_projection_rule_recalls_up_to_half_as_many_patterns_as_units(load):
    assert share_recalled("projection", load, 0.02, size=300) == 1
    stored = patterns(round(300 * load), 300)
    assert_array_equal(Hopfield("projection").fit(stored).transform(stored), stored)


def test_only_the_projection_rule_keeps_correlated_patterns():
    alike = flipped(patterns(1, 200).repeat(10, axis=0), 0.15)
    with pytest.warns(DataNote, match="10 of the 10 patterns.*projection"):
        assert not Hopfield("hebb").fit(alike).stable_.any()
    twice = np.r_[alike, alike, -alike]  # and so linearly dependent
    memory = Hopfield("projection").fit(twice)
    assert_array_equal(memory.transform(twice), twice)
    assert set(memory.status(twice)) == {"accepted"}


def test_a_projection_on_everything_is_noted():
    with pytest.warns(DataNote, match="every state"):
        Hopfield("projection").fit(patterns(50, 8))


def test_spurious_states_are_named():
    X = patterns(4, 400)
    memory = Hopfield(random_state=0).fit(X)
    probes = flipped(np.array([X[2], -X[1], np.sign(X[0] - X[1] + X[3])]), 0.02)
    ends = memory.recall(probes)
    assert ends["kind"].tolist() == ["stored", "inverse", "mixture"]
    assert ends[["pattern", "distance"]][:2].to_numpy().tolist() == [[2, 0], [1, 400]]
    assert memory.status(probes).tolist() == ["accepted", "unknown", "unknown"]
    overloaded = Hopfield(random_state=0).fit(patterns(100, 200))
    assert set(overloaded.recall(patterns(5, 200, 1))["kind"]) == {"other"}


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("stored_off", [-1, 0])
@pytest.mark.parametrize("off", [-1, 0])
def test_recall_mends_flips_and_gaps_in_the_coding_given(continuous, stored_off, off):
    X = patterns(5, 200)
    probes = flipped(X, 0.1).clip(off).astype(float)
    probes[:, :80] = np.nan
    memory = Hopfield(continuous=continuous, random_state=0).fit(X.clip(stored_off))
    assert_array_equal(memory.transform(probes), X.clip(off))
    assert memory.transform(np.ones((1, 200))).min() == stored_off


def test_continuous_units_rest_where_v_is_tanh_of_its_field():
    X = patterns(1, 50)
    memory = Hopfield(continuous=True, gain=1.5).fit(X)
    level = brentq(lambda v: np.tanh(1.5 * 0.98 * v) - v, 0.1, 1)
    assert_allclose(memory.outputs(flipped(X, 0.2)), level * X, atol=1e-4)
    energy = -49 * level**2 / 2 + 50 * quad(np.arctanh, 0, level)[0] / 1.5
    assert memory.recall(X)["energy"][0] == pytest.approx(energy)
    assert Hopfield(continuous=True, gain=0.9).fit(X).recall(X)["kind"][0] == "faded"


def test_stopping_early_is_said():
    X = patterns(3, 100)
    with pytest.warns(ConvergenceWarning, match="max_sweeps=1"):
        ends = Hopfield(max_sweeps=1).fit(X).recall([X[0], flipped(X, 0.2)[0]])
    assert ends[["kind", "sweeps"]].to_numpy().tolist() == [["stored", 1], ["moving", 1]]


@pytest.mark.parametrize("continuous", [False, True])
def test_threads_and_other_rows_change_nothing(continuous):
    X, probes = patterns(8, 40), patterns(600, 40, 1)
    one, many = (
        Hopfield(continuous=continuous, random_state=0, n_jobs=each).fit(X) for each in (1, 3)
    )
    assert_array_equal(one.transform(probes), many.transform(np.asfortranarray(probes[::-1]))[::-1])


@pytest.mark.parametrize(
    ("settings", "X", "cause"),
    [
        ({}, [[1, 255]], "±1 or 0/1"),
        ({}, np.ones((1, 10_001)), "limit"),
        ({"rule": "storkey"}, [[1]], "projection"),
        ({"gain": 0}, [[1]], "gain"),
        ({"max_sweeps": 0}, [[1]], "max_sweeps"),
    ],
)
def test_bad_input_is_refused(settings, X, cause):
    with pytest.raises(InputError, match=cause):
        Hopfield(**settings).fit(X)


def test_a_probe_that_is_no_pattern_is_refused():
    with pytest.raises(InputError, match="±1 or 0/1"):
        Hopfield().fit([[1, 0]]).transform([[0.3, 1]])
