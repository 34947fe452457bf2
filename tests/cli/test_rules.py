from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TRAIN = "train train.csv --out new.patrec --method gaussian"


def test_caps_are_typed_as_shares_or_percentages_and_are_reported(patrec):
    facts = patrec(f"{TRAIN} --max-miss virginica=20% --max-error 0.1 --json").json
    assert facts["caps"] == [
        {"class": "virginica", "rate": 0.2, "assured": True},
        {"class": None, "rate": 0.1, "assured": True},
    ]
    assert '20% of "virginica" is missed' in patrec("inspect new.patrec").out


def test_priors_move_the_choice_in_training_as_in_use(patrec):
    Path("mix.csv").write_text("class,prior\nsetosa,1\nversicolor,0\nvirginica,1\n")
    assert patrec(TRAIN).code == 0
    in_use = patrec("predict new.patrec test.csv --priors mix.csv").table
    assert set(in_use["best"]) == {"setosa", "virginica"}
    scores = patrec("evaluate new.patrec test.csv --priors mix.csv --json").json
    assert scores["per_class"]["versicolor"]["recall"] == 0
    assert patrec(f"{TRAIN} --priors mix.csv").code == 0
    assert patrec("predict new.patrec test.csv").table.equals(in_use)
    assert patrec("predict new.patrec test.csv --priors mix.csv --out mix.csv").code == 2


def test_fusing_gives_a_row_for_each_object(patrec, iris):
    table = iris[100:].assign(plant=iris["species"].str[-2:] + "-07")
    table.to_csv("plants.csv", index=False)
    fused, firsts = (
        patrec("predict iris.patrec plants.csv --fuse plant").table,
        table.drop_duplicates("plant"),
    )
    assert (
        fused[["plant", "decision"]].to_numpy().tolist()
        == firsts[["plant", "species"]].to_numpy().tolist()
    )
    assert fused["samples"].astype(int).sum() == len(table)
    assert patrec("evaluate iris.patrec plants.csv --fuse plant --json").json["rows"] == 3


@pytest.mark.parametrize(("command", "option"), [("predict", "--fuse"), ("evaluate", "--group")])
def test_a_feature_or_an_absent_column_is_refused_by_the_option_typed(
    patrec, iris, command, option
):
    for column, reason in (iris.columns[0], "is a feature"), ("plant", "has no column"):
        result = patrec(f"{command} iris.patrec test.csv {option} {column}")
        assert (result.code, reason in result.err, option in result.err) == (2, True, True)


def test_recordings_are_capped_and_fused_with_the_labels_of_their_listing(patrec):
    random, numbers = np.random.default_rng(0), np.arange(40)
    files = [f"{number}.csv" for number in numbers]
    Path("runs").mkdir()
    for number, file in enumerate(files):
        steps = pd.DataFrame(random.normal(3 * (number % 2), size=(20, 2)), columns=["a", "b"])
        steps.to_csv(f"runs/{file}", index=False)
    listing = {"file": files, "item": numbers % 4, "label": numbers % 2 == 1}
    pd.DataFrame(listing).to_csv("runs/labels.csv", index=False)
    train = "train runs --out new.patrec --method gaussian --ignore item"
    caps = patrec(f"{train} --max-miss true=20% --json").json["caps"]
    assert caps == [{"class": "True", "rate": 0.2, "assured": True}]
    assert patrec(train).code == 0
    for column, count in ("item", 4), ("file", 40):
        scores = patrec(f"evaluate new.patrec runs --fuse {column} --json").json
        assert (scores["rows"], scores["accuracy"]) == (count, 1)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--max-miss virginica=0.01", "takes 299 samples"),
        ("--max-miss virginca=0.2", 'Closest: "virginica"'),
        ("--max-miss 0.2", "CLASS=RATE"),
        ("--max-miss setosa=0.2 --max-miss setosa=0.3", "once for each"),
        ("--max-error five", "such as 0.01"),
        ("--max-error 5", "such as 0.01"),
        ("--priors test.csv", "test.csv"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused_and_nothing_is_written(patrec, options, reason):
    result = patrec(f"{TRAIN} {options}")
    assert (result.code, reason in result.err) == (2, True), result.err
    assert not Path("new.patrec").exists()
