from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import patrec
from patrec.demos import BanknoteSimulator, banknotes
from patrec.demos.banknotes import SENSORS, WAYS

IDEAL = BanknoteSimulator(wear=0, skew=0, shift=0, speed=0, gain=0, noise=0, seed=2)


@pytest.fixture
def perfect_mint(monkeypatch):
    monkeypatch.setattr(banknotes, "_INKING", 0)
    monkeypatch.setattr(banknotes, "_REGISTER", 0)


def test_there_are_32_classes_of_60_readings_by_8_sensors():
    data = IDEAL.notes(2)
    assert (data.kind, np.shape(data.X)) == ("recordings", (64, 60, 8))
    assert data.y.value_counts().tolist() == [2] * 32
    assert (data.y == data.extras["denomination"].astype(str) + "_" + data.extras["way"]).all()
    assert data.extras["genuine"].all()


@pytest.mark.usefixtures("perfect_mint")
@pytest.mark.parametrize("way", WAYS)
def test_the_sensors_see_the_print_turned_as_a_solid(way):
    data, design = IDEAL.notes(1), IDEAL.prints[20]
    note = data.X[data.y.tolist().index(f"20_{way}")]
    # A half turn reverses two of the axes up (0), along (2) and across (3). One alone is a mirror.
    plane = {"up-reversed": (2, 3), "down": (0, 3), "down-reversed": (0, 2)}.get(way)
    ink, paper = (
        np.rot90(maps, 2, plane) if plane else maps
        for maps in (design.ink, design.paper[None, None])
    )
    light = {
        "top": 0.85 * np.exp(-2 * ink[0]),
        "bottom": 0.85 * np.exp(-2 * ink[1]),
        "through": np.exp(-paper[0] - ink.sum(axis=0)),
    }
    for name, (side, band, lane) in SENSORS.items():
        line = np.log(light[side][["red", "green", "infrared"].index(band), :, 35 + lane])
        assert_allclose(
            np.log(note[name]), np.interp(np.linspace(4.5, 145.5, 60), range(151), line)
        )


def test_a_note_depends_only_on_its_batch_class_and_number():
    reader = BanknoteSimulator()
    first = np.array(reader.notes(1).X)
    assert_array_equal(replace(reader).notes(2).X[:32], first)
    for other in reader.notes(1, batch=1), reader.notes(1, quality=1):
        assert (np.array(other.X) != first).all()


@pytest.mark.parametrize("setting", ["wear", "skew", "shift", "speed", "gain", "noise"])
def test_each_disturbance_moves_the_readings_further_as_it_grows(setting):
    clean = np.array(IDEAL.notes(1).X)
    small, large = (replace(IDEAL, **{setting: size}).notes(1).X - clean for size in (0.01, 0.1))
    assert 0 < 3 * abs(small).mean() < abs(large).mean()
    if setting == "noise":
        assert large.std() == pytest.approx(0.1, rel=0.03)
    if setting == "gain":
        gains = np.log1p(large / clean)
        assert_allclose(gains.std(axis=1), 0, atol=1e-12)
        assert gains.std() == pytest.approx(0.1, rel=0.15)


@pytest.mark.usefixtures("perfect_mint")
def test_counterfeits_approach_the_genuine_note_and_equal_it_at_quality_1():
    genuine = np.array(IDEAL.notes(1).X)
    fakes = [IDEAL.notes(1, quality=quality) for quality in (0, 0.5, 0.9, 1)]
    gaps = [abs(each.X - genuine).mean() for each in fakes]
    assert gaps[0] > gaps[1] > gaps[2] > gaps[3] == 0
    assert set(fakes[0].y) == {"counterfeit"}
    assert not fakes[0].extras["genuine"].any()


@pytest.mark.parametrize("quality", [None, 0.5])
def test_written_notes_read_back(tmp_path, quality):
    data = IDEAL.write(tmp_path, 1, quality=quality)
    read = patrec.read(tmp_path)
    assert (read.y.tolist(), read.columns) == (data.y.tolist(), list(SENSORS))
    assert read.extras["way"].tolist() == data.extras["way"].tolist()
    assert_allclose(read.X, data.X, rtol=1e-6)
    with pytest.raises(patrec.InputError, match="exists already"):
        IDEAL.write(tmp_path)


@pytest.mark.parametrize(
    "setting", [{"wear": 2}, {"noise": -1}, {"skew": np.nan}, {"speed": "fast"}, {"seed": -1}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(patrec.InputError, match=next(iter(setting))):
        BanknoteSimulator(**setting)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ({"repeats": 0}, "repeats"),
        ({"repeats": 10**9}, "the limit"),
        ({"batch": 0.5}, "batch"),
        ({"quality": 80}, "quality"),
    ],
)
def test_a_bad_order_is_refused(order, message):
    with pytest.raises(patrec.InputError, match=message):
        IDEAL.notes(**order)
