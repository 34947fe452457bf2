import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

KEPT = ["MQ1_peak", "MQ1_rise", "MQ7_peak", "MQ7_rise"]


@pytest.fixture
def nose():
    """MQ1 tells one gas, and MQ135 and its twin MQ7 another."""
    names = [f"{each}_{kind}" for each in ("MQ1", "MQ135", "MQ7") for kind in ("peak", "rise")]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 6)), columns=names)
    gas = np.arange(90) % 3
    table["MQ1_peak"] += 8 * (gas == 1)
    table[["MQ135_rise", "MQ7_rise"]] += 8 * (gas == 2)[:, None]
    table.insert(0, "id", [f"s{row}" for row in range(90)])
    table = table.assign(label=np.array(["air", "CO", "NH3"])[gas], day=np.arange(90) // 18)
    table.to_csv("nose.csv", index=False)
    return table


def test_the_table_shows_the_accuracy_against_the_number(patrec):
    result = patrec("select train.csv --keep 2")
    assert result.out.startswith("Keep         2 of 4 columns")
    assert "\n*     2 " in result.out
    facts = patrec("select train.csv --json").json
    assert [each["keep"] for each in facts["curve"]] == [1, 2, 3, 4]
    assert facts["suggested"]
    assert set(facts["selected"]) & {"c", "d"}


@pytest.mark.parametrize("out", ["", "--out kept.csv"])
def test_the_printed_command_trains_a_model_that_needs_only_those_columns(patrec, nose, out):
    nose.rename(columns={"MQ1_peak": "=peak"}).to_csv("nose.csv", index=False)
    facts = patrec(f"select nose.csv --group day --keep 2 --json {out}").json
    assert "=peak" in facts["selected"]
    trained = patrec("", *shlex.split(facts["command"])[1:], "--method", "gaussian", "--json").json
    assert "groups" in str(trained["validation"])
    pd.read_csv("nose.csv")[facts["selected"]].to_csv("new.csv", index=False)
    assert patrec("predict model.patrec new.csv").table["best"].tolist() == nose["label"].tolist()
    assert patrec("predict model.patrec nose.csv").table.columns[0] == "id"


def test_a_model_of_some_columns_reads_files_without_a_header(patrec, iris):
    iris.to_csv("bare.csv", index=False, header=False)
    assert patrec("train bare.csv --only x3 --only x4 --method gaussian --out m").code == 0
    assert patrec("evaluate m bare.csv --json").json["accuracy"] > 0.9


@pytest.mark.parametrize(
    "text",
    [
        "sensor,cost\nMQ1,2.5\nMQ135,30\nMQ7,4\n",
        "MQ1;2,5\nMQ135;30\nMQ7;4\n",
        "Prices\n\nCost (EUR);Sensor;Maker\n2,5;MQ1;A\n30;MQ135;B\n4;mq7;C\n",
        "sensor,cost,columns\na,2.5,MQ1_peak MQ1_rise\nb,30,MQ135*\nc,4,MQ7_*\n",
        "column,sensor,cost\nMQ1_peak,a,2.5\nMQ1_rise,a,\nMQ135*,b,30\nMQ7_peak,c,4\nMQ7_rise,c,4\n",
    ],
)
def test_a_file_names_the_sensors_and_their_costs(patrec, nose, text):
    Path("sensors.csv").write_text(text)
    facts = patrec("select nose.csv --ignore day --sensors sensors.csv --keep 2 --json").json
    assert (facts["selected"], facts["cost"], facts["curve"][-1]["cost"]) == (KEPT, 6.5, 36.5)


def test_a_file_prices_sensors_of_consecutive_columns(patrec, nose):
    Path("sensors.csv").write_text("sensor,cost\n1,2\n2,30\n3,4\n")
    line = "select nose.csv --group day --sensor-size 2 --sensors sensors.csv --budget 10 --json"
    assert patrec(line).json["selected"] == KEPT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensor,cost\nMQ1,2\nMQ135,dear\nMQ7,4\n", '"MQ135,dear" has a cost that is not a number'),
        ("sensor,cost\nMQ1,2\nMQ1,3\n", "a second cost"),
        ("sensor,cost\nMQ1,2\nMQ135,3\n", 'no cost for "MQ7_peak"'),
        ("sensor,cost\nMQ1,2\nMQ13,3\n", 'names "MQ13", but no column'),
        ("MQ1\nMQ7\n", "not a table of sensors"),
        ("MQ1,a\nMQ7,b\n", "has no header"),
    ],
)
def test_a_fault_in_the_file_is_named(patrec, nose, text, message):
    Path("sensors.csv").write_text(text)
    result = patrec("select nose.csv --ignore day --sensors sensors.csv")
    assert (result.code, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select train.csv --out train.csv", "also an input"),
        ("select train.csv --sensor-size 2 --sensor-pattern .", "not both"),
        ("train train.csv --only e --out m", 'no feature "e" to keep'),
        ("train train.csv --columns absent.csv --out m", "absent.csv"),
    ],
)
def test_bad_options_exit_with_a_message(patrec, line, message):
    result = patrec(line)
    assert (result.code, message in result.err) == (2, True), result.err


def test_training_on_chosen_columns_says_that_its_accuracy_may_flatter(patrec):
    result = patrec("train train.csv --only c --only d --method gaussian --out m --json")
    assert any("flatters" in each for each in result.json["warnings"])
    assert result.err.count("flatters") == 1


def test_the_note_on_gaps_says_what_select_does_with_them(patrec, nose):
    nose.assign(MQ1_rise=nose["MQ1_rise"].mask(nose.index < 3)).to_csv("nose.csv", index=False)
    notes = " ".join(patrec("select nose.csv --keep 2 --json").json["warnings"])
    assert "column's mean" in notes
    assert "similar rows" not in notes


def test_a_loss_decides_which_column_is_kept_and_is_passed_on_to_training(patrec, nose):
    Path("loss.csv").write_text("true,air,CO,NH3\nair,0,1,0\nCO,9,0,9\nNH3,0,1,0\n")
    facts = patrec("select nose.csv --group day --loss loss.csv --json").json
    assert (facts["selected"], facts["mean_loss"]) == (["MQ1_peak"], 0)
    assert "--loss loss.csv" in facts["command"]
    assert "Mean loss" in patrec("select nose.csv --group day --loss loss.csv").out
    assert patrec("select nose.csv --loss loss.csv --out loss.csv").code == 2
