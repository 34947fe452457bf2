import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import patrec
from patrec import InputError, Recognizer
from patrec.cli.commands import run
from patrec.neural import HammingNetwork

RANDOM = np.random.default_rng(0)
# Each bit four times over, and one bit that is the same in all.
PROTOTYPES = np.c_[RANDOM.choice([-1, 1], (12, 10)).repeat(4, axis=1), np.ones(12)]
Y = np.arange(120) % 12
NOISY = PROTOTYPES[Y] * RANDOM.choice([1, -1], (120, 41), p=[0.9, 0.1])
GAPPY = np.where(RANDOM.random(NOISY.shape) < 0.5, np.nan, NOISY)


@pytest.mark.parametrize("trained_off", [-1, 0])
def test_single_prototypes_answer_as_the_network_does(trained_off, tmp_path):
    trained = Recognizer("hamming").fit(PROTOTYPES.clip(trained_off), np.arange(12))
    patrec.save(trained, tmp_path / "model")
    model, net = patrec.load(tmp_path / "model"), HammingNetwork().fit(PROTOTYPES, np.arange(12))
    for X in NOISY, GAPPY:
        is_clear, decisions = net.status(X) == "accepted", model.decide(X)
        assert_array_equal(decisions["best"][is_clear], net.predict(X)[is_clear])
        pd.testing.assert_frame_equal(model.decide(X.clip(0)), decisions)


@pytest.mark.parametrize("method", ["hamming", HammingNetwork("majority")], ids=str)
def test_noisy_patterns_with_gaps_are_learned(method):
    model = Recognizer(method).fit(np.r_[NOISY[:60], GAPPY[60:]], Y)
    assert_array_equal(model.predict(PROTOTYPES), np.arange(12))


def test_a_tie_is_not_accepted():
    model = Recognizer("hamming").fit([[1, 1, 0, 0], [0, 0, 1, 1]] * 20, [0, 1] * 20)
    statuses = model.decide([[1, 1, 0, 0], [1, 0, 1, 0]])["status"]
    assert (statuses == "accepted").tolist() == [True, False]


def test_other_data_is_refused():
    with pytest.raises(InputError, match="±1 or 0/1"):
        Recognizer("hamming").fit(NOISY * 2, Y)
    with pytest.raises(InputError, match="no recordings"):
        Recognizer("hamming", window=4).fit(NOISY, np.sort(Y))
    model, X = Recognizer("hamming").fit(PROTOTYPES, np.arange(12)), NOISY.copy()
    X[2, 1] = 0.5
    with pytest.raises(InputError, match=r'0\.5 in row 3, column "x2"'):
        model.predict(X)


def test_the_command_trains_on_a_file_of_patterns(tmp_path):
    table = pd.DataFrame(NOISY.clip(0)).add_prefix("bit").assign(label=Y)
    table.to_csv(path := tmp_path / "patterns.csv", index=False)
    with pytest.raises(SystemExit, match=r"^0$"):
        run(["train", str(path), "--method", "hamming", "--out", str(tmp_path / "model")])
    assert patrec.load(tmp_path / "model").validation_.scores.accuracy > 0.9


def test_single_prototypes_accept_a_clear_winner_but_no_tie_and_nothing_far():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], 8, axis=1)  # they agree in half
    model = Recognizer("hamming").fit([first, second], ["a", "b"])
    smudged, halfway, far = first.copy(), first.copy(), first.copy()
    smudged[[0, 9, 31]] ^= 1
    halfway[8:16] = 0
    far[:8], far[24:] = 0, 1  # only where they agree
    statuses = model.decide([first, smudged, halfway, far, np.full(32, np.nan)])["status"]
    assert statuses.tolist() == ["accepted", "accepted", "uncertain", "unknown", "unknown"]
    assert not any("kept low" in note or "Constant" in note for note in model.notes_)


def test_random_bits_are_unknown_to_many_numbered_prototypes():
    random = np.random.default_rng(1)
    prototypes = random.choice([-1, 1], (200, 100))
    model = Recognizer("hamming").fit(prototypes, np.arange(200))
    noisy = prototypes * random.choice([1, -1], (200, 100), p=[0.8, 0.2])
    assert (model.decide(noisy)["decision"] == np.arange(200)).mean() > 0.95
    assert (model.decide(random.choice([-1, 1], (200, 100)))["status"] == "unknown").mean() > 0.95


def test_no_note_says_that_gaps_are_filled():
    with pytest.warns(patrec.DataNote) as notes:
        Recognizer("hamming").fit(np.r_[NOISY[:60], GAPPY[60:]], Y).predict(GAPPY)
    on_gaps = [str(each.message) for each in notes if "Gaps" in str(each.message)]
    assert [note.endswith("They favour no class.") for note in on_gaps] == [True, True]
