import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError
from patrec.demos import GridSimulator

CASE = {"power": 0.9, "voltage": 1.2, "inertia": 4, "damping": 0, "line": 0.5, "distance": 0}


@given(st.floats(0.5, 1), st.floats(3, 6))
def test_the_critical_clearing_time_is_that_of_the_equal_area_rule(power, inertia):
    # A fault at the generator's own bus lets no power out, so δ grows as a parabola.
    start, limit = np.arcsin(power * 0.55 / 1.2), 1.2 / 0.8
    last = np.pi - np.arcsin(power / limit)
    critical = np.arccos(power / limit * (last - start) + np.cos(last))
    seconds = np.sqrt(4 * inertia * (critical - start) / (100 * np.pi * power))
    cases = CASE | {"power": power, "inertia": inertia, "clearing": seconds * np.r_[0.99, 1.01]}
    _, angles, _ = GridSimulator().swings(cases)
    assert (angles.max(axis=1) > 180).tolist() == [False, True]


def test_a_fault_at_the_middle_of_a_line_passes_what_the_star_delta_rule_says():
    limits = GridSimulator().limits([CASE | {"distance": 0.5, "clearing": 0.1}])
    assert 1.2 / limits[:, 0] == pytest.approx([0.55, 0.3 + 0.5 + 0.3 * 0.5 / 0.25, 0.8])


def test_damping_brings_the_rotor_to_its_new_balance():
    _, angles, _ = GridSimulator().swings([CASE | {"damping": 80, "clearing": 0.1}])
    assert angles[0, -1] == pytest.approx(np.degrees(np.arcsin(0.9 * 0.8 / 1.2)), abs=0.05)


def test_noise_is_in_the_log_and_not_in_the_outcome():
    clean, noisy = GridSimulator(noise=0).table(300), GridSimulator(noise=0.5).table(300)
    assert clean.y.equals(noisy.y)
    assert clean.X["power"].equals(clean.extras["true_power"])
    assert (noisy.X - clean.X).std().div(clean.X.std()).between(0.4, 0.6).all()
    assert not clean.X.equals(GridSimulator(noise=0).table(300, batch=1).X)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"power": 5}, "cannot carry"), ({"inertia": 0}, "above 0"), ({"line": "x"}, "a number")],
)
def test_an_impossible_case_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        GridSimulator().swings(pd.DataFrame([CASE | {"clearing": 0.1} | change]))
