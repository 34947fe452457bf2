"""The commands on a column of strings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def codes(patrec):
    """Simulated chain codes, which the reader must not take for numbers."""
    sides = np.random.default_rng(0).integers(3, 9, (40, 4))
    shapes = np.array(["square", "diamond"] * 20)
    turns = {"square": "0246", "diamond": "1357"}
    strings = [
        "".join(map(str.__mul__, turns[s], n.tolist())) for s, n in zip(shapes, sides, strict=True)
    ]
    table = pd.DataFrame({"id": [f"P{n}" for n in range(40)], "code": strings, "shape": shapes})
    table.to_csv("codes.csv", index=False)
    return table


def test_strings_are_trained_on_scored_and_decided(patrec, codes):
    assert patrec("train codes.csv --out m --json").json["accuracy"] == 1
    assert patrec("evaluate m codes.csv --json").json["accuracy"] == 1
    assert "40 strings" in patrec("inspect m").out
    codes.loc[1, "code"], codes.loc[2, "code"] = "", "999"
    codes[:3].drop(columns="shape").to_csv("new.csv", index=False)
    table = patrec("predict m new.csv").table
    assert table["id"].tolist() == ["P0", "P1", "P2"]
    assert table["status"].tolist() == ["accepted", "unknown", "unknown"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("train codes.csv --out m --method hull", '"hull" takes no strings'),
        ("train train.csv --out m --method motifs", "--strings"),
        ("predict m test.csv", '"code"'),
        ("recalibrate m codes.csv --out n", "not recalibrated"),
        ("recalibrate m codes.csv --pick 2", "not recalibrated"),
    ],
)
def test_strings_and_tables_are_not_confused(patrec, codes, line, reason):
    assert patrec("train codes.csv --out m --method edit").code == 0
    result = patrec(line)
    assert result.code == 2
    assert reason in result.err


GRAMMARS = "--grammar nested=nested.txt --grammar turns=turns.txt"


@pytest.fixture
def words():
    Path("nested.txt").write_text("S -> a S b | a b")
    Path("turns.txt").write_text("S -> a b S | a b a b")
    words = [word for n in range(2, 12) for word in ("a" * n + "b" * n, "ab" * n)]
    table = pd.DataFrame({"word": words, "label": ["nested", "turns"] * 10})
    table.to_csv("words.csv", index=False)


def test_written_grammars_decide_and_are_kept_in_the_model(patrec, words):
    assert patrec(f"train words.csv --strings word {GRAMMARS} --out m --json").json["accuracy"] == 1
    Path("nested.txt").unlink()
    Path("new.csv").write_text("word\naaaabbbb\naaaabbbbb\nababab\n")
    assert patrec("predict m new.csv").table["decision"].tolist() == ["nested", "", "turns"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--grammar nested=nested.txt --out m", '"turns" has no grammar'),
        (f"{GRAMMARS} --grammar turn=turns.txt --out m", 'Closest: "turns"'),
        ("--grammar nested.txt --out m", "CLASS=FILE"),
        ("--grammar nested=nested.txt --grammar turns=words.csv --out m", "words.csv"),
        (f"{GRAMMARS} --method edit --out m", "--method grammar"),
        (f"{GRAMMARS} --out turns.txt", "turns.txt"),
    ],
)
def test_grammars_that_do_not_fit_are_refused(patrec, words, options, reason):
    result = patrec(f"train words.csv --strings word {options}")
    assert result.code == 2
    assert reason in result.err
