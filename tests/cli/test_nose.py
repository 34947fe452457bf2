"""A simulated nose through the command line: train, drift, recalibrate."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from patrec.demos import NoseSimulator

NOSE = NoseSimulator(gases=("ethanol", "acetone", "ammonia"), selectivity=0.25)


def write_table(name, days, repeats, nose=NOSE):
    data = nose.table(days, repeats)
    data.X.assign(ppm=data.amounts, label=data.y).to_csv(name, index=False)
    return data.y


@pytest.fixture(scope="module")
def trained(patrec, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nose")
    NOSE.write(folder / "sniffs", range(5), 3)
    write_table(folder / "rows.csv", range(10), 6)
    for source in "sniffs", "rows.csv":
        result = patrec("train --amount ppm --out", folder / f"{source}.patrec", folder / source)
        assert result.code == 0, result.err
    return folder


@pytest.fixture(autouse=True)
def models(folder, trained):
    shutil.copy(trained / "sniffs.patrec", "nose.patrec")
    shutil.copy(trained / "rows.csv.patrec", "rows.patrec")


def test_a_folder_is_answered_file_by_file_whatever_is_wrong_with_some(patrec):
    data = NOSE.write("new", [6], 2)
    files = data.extras["file"]
    Path("new/labels.csv").unlink()
    data.X[0][:4].to_csv(f"new/{files[0]}", index=False)
    data.X[1].drop(columns="S3").to_csv(f"new/{files[1]}", index=False)
    Path("new", files[2]).write_text("S1,S2,S3,S4,S5,S6,S7,S8\n")
    result = patrec("predict nose.patrec new")
    table = result.table.set_index("file").loc[files]
    assert table["status"][:3].tolist() == ["unknown"] * 3
    assert table["best"][3:].tolist() == data.y[3:].tolist()
    assert all(file in result.err for file in files[:3])
    assert list(table)[-3:] == ["ppm", "ppm_low", "ppm_high"]
    assert "NaN" not in patrec("predict nose.patrec new --json").out


def test_files_that_are_named_one_by_one_are_answered_like_a_folder_s(patrec):
    data = NOSE.write("new", [6], 1)
    files = [f"new/{file}" for file in data.extras["file"]]
    data.X[0].drop(columns="S3").to_csv(files[0], index=False)
    result = patrec("predict nose.patrec", *files)
    assert result.table["file"].tolist() == files
    assert (result.table["status"][0], result.table["best"][1]) == ("unknown", data.y[1])
    assert (f"{files[0]} has no column" in result.err, result.err.count("one recording")) == (
        True,
        1,
    )
    assert patrec("predict nose.patrec", files[0]).code == 2


def test_a_series_that_lacks_a_channel_does_not_stop_the_others(patrec):
    data = NOSE.recordings([6], 1)
    lines = [":".join(",".join(map(str, steps[name])) for name in steps) for steps in data.X]
    lines[1] = lines[1].partition(":")[2]
    Path("new.ts").write_text("\n".join(["@classLabel false", "@data", *lines]))
    result = patrec("predict nose.patrec new.ts")
    assert (result.table["status"][1], result.table["best"][2]) == ("unknown", data.y[2])
    assert "new.ts, line 4" in result.err


def test_evaluate_scores_the_amounts_too(patrec):
    NOSE.write("new", range(6, 12), 3)
    facts = patrec("evaluate nose.patrec new --json").json
    assert (facts["accuracy"] > 0.95, facts["amounts"]["ppm"]["covered"] > 0.8) == (True, True)


def test_drift_is_announced_and_a_few_labels_mend_it(patrec):
    before = Path("rows.patrec").read_bytes()
    truth = write_table("today.csv", [700], 40)
    write_table("tomorrow.csv", [701], 100)
    assert "patrec recalibrate" in patrec("predict rows.patrec today.csv").err

    picks = pd.read_csv(io.StringIO(patrec("recalibrate rows.patrec today.csv --pick 12").out))
    assert (list(picks), picks["row"].nunique(), picks["label"].count()) == (
        ["row", "label"],
        12,
        0,
    )
    picks["label"] = truth[picks["row"] - 1].to_numpy()
    picks.to_csv("labels.csv", index=False, sep=";")
    assert (
        patrec("recalibrate rows.patrec today.csv --labels labels.csv --out new.patrec").code == 0
    )
    result = patrec("evaluate new.patrec tomorrow.csv --json")
    assert (result.json["accuracy"] > 0.95, result.json["unknown"] < 0.1) == (True, True)
    assert "patrec recalibrate" not in result.err
    assert Path("rows.patrec").read_bytes() == before


def test_a_label_never_seen_adds_a_class(patrec):
    nose = replace(NOSE, gases=(*NOSE.gases, "benzene"))
    nose.write("today", [20], 8)
    nose.write("tomorrow", [21], 10)
    facts = patrec("recalibrate nose.patrec today --label label --out new.patrec --json").json
    assert facts["classes"] == ["acetone", "ammonia", "benzene", "ethanol"]
    assert patrec("evaluate new.patrec tomorrow --json").json["accuracy"] > 0.9


@pytest.mark.parametrize("option", ["", "--reference ethanol"])
def test_a_batch_of_one_gas_does_not_ruin_the_others(patrec, option):
    write_table("today.csv", [300], 40, replace(NOSE, classes=["ethanol"]))
    write_table("tomorrow.csv", [301], 100)
    assert patrec(f"recalibrate rows.patrec today.csv --out new.patrec {option}").code == 0
    old, new = (
        patrec(f"evaluate {each}.patrec tomorrow.csv --json").json for each in ("rows", "new")
    )
    assert new["accuracy"] >= old["accuracy"] - 0.02


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ("", "", "--pick N"),
        ("--pick 3 --labels labels.csv", "", "only one"),
        ("--out rows.patrec", "", "also an input"),
        ("--out new --reference ethanal", "", 'Closest: "ethanol"'),
        ("--out new --labels labels.csv", "row,label\n1,\n2,\n", "no labels yet"),
        ("--out new --labels labels.csv", "row,label\n0,ethanol\n", "rows 1 to 6"),
        ("--out new --labels labels.csv", "row,label\n1,ethanol\n1,acetone\n", "both"),
        ("--out new --labels labels.csv", "a,b\n1,ethanol\n", '"row" and "label"'),
    ],
)
def test_a_faulty_recalibration_is_refused(patrec, options, labels, message):
    write_table("today.csv", [300], 2)
    Path("labels.csv").write_text(labels)
    result = patrec(f"recalibrate rows.patrec today.csv {options}")
    assert (result.code, message in result.err, Path("new").exists()) == (2, True, False)


def test_labels_are_not_shifted_to_other_files(patrec):
    files = NOSE.write("today", [20], 3).extras["file"]
    Path("today/labels.csv").unlink()
    picks = patrec("recalibrate nose.patrec today --pick 9").table
    picks.assign(label=picks["file"].str.split("/").str[0])[1:].to_csv("picks.csv", index=False)
    command = "recalibrate nose.patrec today --labels picks.csv --out new.patrec"
    assert patrec(command).code == 0
    shutil.copy(Path("today", files[0]), "today/acetone/0.csv")
    result = patrec(command)
    assert (result.code, "pick again" in result.err) == (2, True)


def test_a_clock_within_recordings_is_no_identifier_and_unused_amounts_are_named(patrec):
    data = NOSE.write("timed", range(3), 2)
    for file, steps in zip(data.extras["file"], data.X, strict=True):
        steps.assign(second=steps.index / 2).to_csv(Path("timed", file), index=False)
    assert "with --amount" in patrec("train timed --method gaussian --out timed.patrec").err
    assert "second" not in patrec("predict timed.patrec", Path("timed", file)).table
    assert "Recordings" in patrec("evaluate timed.patrec timed").out


def test_a_model_remembers_the_column_that_tells_recordings_apart(patrec):
    data = NOSE.recordings(range(3), 2)
    runs = enumerate(zip(data.X, data.y, strict=True))
    long = [steps.assign(sniff=run, label=label) for run, (steps, label) in runs]
    pd.concat(long[::2]).to_csv("even.csv", index=False)
    pd.concat(long[1::2]).to_csv("odd.csv", index=False)
    assert (
        patrec("train even.csv odd.csv --recording sniff --method knn --out long.patrec").code == 0
    )
    pd.concat(long[:3]).drop(columns="label").to_csv("unlabelled.csv", index=False)
    assert [*map(int, patrec("predict long.patrec unlabelled.csv").table["sniff"])] == [0, 1, 2]


def test_a_long_table_s_steps_are_put_in_order_of_time(patrec):
    runs = enumerate(NOSE.recordings([6], 1).X)
    long = pd.concat([steps.assign(run=run, t=steps.index) for run, steps in runs])
    long.to_csv("forward.csv", index=False)
    long.sort_values(["run", "t"], ascending=[True, False]).to_csv("backward.csv", index=False)
    forward, backward = (
        patrec(f"predict nose.patrec {name}.csv --recording run --time t").table
        for name in ("forward", "backward")
    )
    pd.testing.assert_frame_equal(backward, forward)
