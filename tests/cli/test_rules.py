from pathlib import Path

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
