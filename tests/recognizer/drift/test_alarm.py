import re
from dataclasses import replace

import numpy as np
import pytest

from patrec.recognizer.drift import drift_notes


def test_fresh_data_of_any_size_and_mix_raises_under_one_alarm_in_a_hundred(nose, sniff):
    mixes, sizes = [(0, 1, 2, 3), (2,), (0, 0, 0, 0, 1)], [3, 5, 10, 40, 200]
    draws = [sniff(sizes[seed % 5], seed, mixes[seed % 3])[0] for seed in range(1, 301)]
    assert sum(bool(nose.notes(X)) for X in draws) < 3


def test_a_changed_gain_is_named_and_measured(nose, sniff):
    notes = nose.notes(sniff(80, 1)[0] * [1, 1, 1.4, 1, 1, 0.6, 1, 1])
    assert "sensors have moved" in notes
    assert "patrec recalibrate" in notes
    changes = {name: int(change) for name, change in re.findall(r'"(S\d)" \(([+-]\d+)%', notes)}
    assert changes == {"S3": pytest.approx(40, abs=8), "S6": pytest.approx(-40, abs=8)}


def test_a_new_gas_among_known_ones_is_not_drift(nose, sniff):
    assert nose.notes(sniff(100, 1, range(5))[0]).startswith("Some samples are new")


@pytest.mark.parametrize(("gas", "drift"), [(4, 0), (1, 1)])
def test_one_cluster_could_be_either(nose, sniff, gas, drift):
    assert "cannot be told" in nose.notes(sniff(40, 1, [gas], drift)[0])


@pytest.mark.parametrize("value", [0, 2.5])
def test_a_dead_or_stuck_sensor_is_named(nose, sniff, value):
    X = sniff(30, 1)[0]
    X[:, 4] = value
    assert re.fullmatch(rf'Dead or stuck[^"]*"S5" at {value}[^"]*', nose.notes(X))


def test_copies_of_a_row_are_no_stuck_sensors(nose, sniff):
    assert not nose.notes(np.repeat(sniff(1, 1)[0], 30, axis=0))


def test_two_rows_say_nothing(nose, sniff):
    assert not nose.notes(sniff(2, 1, drift=3)[0])


@pytest.mark.parametrize(("share", "is_noted"), [(0.05, False), (0.25, True), (0.6, False)])
def test_rows_apart_are_noted_where_most_are_as_in_a_training_group(nose, sniff, share, is_noted):
    X, names = sniff(200, 1)[0], [*"abcdefgh"]
    typicalities = np.where(np.arange(200) < 200 * share, 0.3, 0.97)
    grouped = replace(nose.reference, units=nose.reference.units % 3)
    assert ("may be new" in " ".join(drift_notes(grouped, names, X, typicalities))) == is_noted
    assert not drift_notes(nose.reference, names, X, typicalities)
