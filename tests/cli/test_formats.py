"""Each kind of file through train, predict and evaluate."""

from pathlib import Path

import numpy as np
import pytest

OPTIONS = "--out new.patrec --method gaussian"


@pytest.fixture
def wide(iris):
    """With a counter, a constant and a copy, which training leaves out, and a day."""
    table = iris.assign(id=np.arange(150) + 1, volts=5.0, again=iris["a"], day=np.arange(150) % 4)
    return table[["id", "a", "volts", "b", "again", "c", "day", "d", "species"]]


def as_csv(table, name):
    table.to_csv(name, index=False)


def as_headerless(table, name):
    table.to_csv(name, index=False, header=False)


def as_arff(table, name):
    kinds = dict.fromkeys(table, "numeric") | {"species": "{setosa,versicolor,virginica}"}
    header = "".join(f"@attribute {column} {kinds[column]}\n" for column in table)
    rows = table.to_csv(index=False, header=False, lineterminator="\n")
    Path(name).write_text(f"@relation iris\n{header}@data\n{rows}")


def as_libsvm(table, name):
    labels = table.get("species", [""] * len(table))
    rows = table.drop(columns="species", errors="ignore").to_numpy()
    pairs = (" ".join(f"{i}:{value}" for i, value in enumerate(row, 1) if value) for row in rows)
    Path(name).write_text("".join(f"{y} {x}\n" for y, x in zip(labels, pairs, strict=True)))


@pytest.mark.parametrize(
    ("write_training", "write_new", "day"),
    [
        (as_csv, as_csv, "day"),
        (as_csv, as_arff, "day"),
        (as_csv, as_headerless, "day"),
        (as_csv, as_libsvm, "day"),
        (as_arff, as_arff, "day"),
        (as_headerless, as_headerless, "x7"),
        (as_headerless, as_csv, "x7"),
        (as_headerless, as_libsvm, "x7"),
        (as_libsvm, as_libsvm, "x7"),
        (as_libsvm, as_headerless, "x7"),
    ],
)
@pytest.mark.parametrize("option", ["--group", "--ignore"])
def test_every_format_gives_the_same_answers(patrec, wide, write_training, write_new, day, option):
    as_csv(wide[:100][["a", "b", "c", "d", "day", "species"]], "plain.csv")
    patrec(f"train plain.csv {option} day {OPTIONS}")
    expected = patrec("predict new.patrec test.csv").table
    scores = patrec("evaluate new.patrec test.csv --json").json

    write_training(wide[:100], "training")
    write_new(wide[100:], "labelled")
    write_new(wide[100:].drop(columns="species"), "unlabelled")
    assert len(patrec(f"train training {option} {day} {OPTIONS} --json").json["features"]) == 4
    for name in ("labelled", "unlabelled"):
        table = patrec(f"predict new.patrec {name}").table
        assert table.iloc[:, 1:].equals(expected)
        assert table.iloc[:, 0].tolist() == [str(number) for number in range(101, 151)]
    facts = patrec("evaluate new.patrec labelled --json").json
    assert facts | {"warnings": []} == scores


def test_columns_are_matched_by_name_whatever_their_order(patrec, iris):
    as_csv(iris[100:][["species", "d", "c", "b", "a"]].assign(remark="fine"), "new.csv")
    assert patrec("predict iris.patrec new.csv") == patrec("predict iris.patrec test.csv")


def test_several_files_are_groups_in_training_and_follow_each_other_in_prediction(patrec):
    facts = patrec(f"train train.csv test.csv {OPTIONS} --json").json
    assert facts["training_rows"] == 150
    assert "each of the 2 groups" in facts["validation"]
    first, second = (patrec(f"predict new.patrec {name}.csv").out for name in ("test", "train"))
    joined = first + second.partition("\n")[2]
    assert patrec("predict new.patrec test.csv train.csv") == (0, joined, "")


@pytest.mark.parametrize("option", ["", "--ignore serial"])
@pytest.mark.parametrize("pattern", ["{:05}", "A-{}.50", '"{}", left'])
def test_identifiers_come_first_as_written(patrec, iris, pattern, option):
    serials = [pattern.format(row) for row in range(150)]
    as_csv(iris.assign(serial=serials).rename(columns={"species": "label"}), "new.csv")
    assert "serial" not in patrec(f"train new.csv {OPTIONS} {option} --json").json["features"]
    table = patrec("predict new.patrec new.csv").table
    assert (table.columns[0], table["serial"].tolist()) == ("serial", serials)


def test_use_keeps_a_column_that_would_be_left_out(patrec, wide):
    as_csv(wide, "new.csv")
    assert "id" in patrec(f"train new.csv {OPTIONS} --use id --json").json["features"]


@pytest.mark.parametrize("labels", [["NA", "None", "null"], ["01", "1", "1.0"], ["是", "否", "-"]])
def test_labels_stay_as_written(patrec, iris, labels):
    written = dict(zip(["setosa", "versicolor", "virginica"], labels, strict=True))
    iris.replace(written).to_csv("new.csv", index=False, encoding="gbk")
    patrec(f"train new.csv {OPTIONS} --encoding gbk")
    assert set(patrec("predict new.patrec new.csv --encoding gbk").table["best"]) == set(labels)


def test_a_spreadsheet_finds_nothing_to_run(patrec, iris):
    table = iris.replace({"setosa": "=1+1", "versicolor": "@SUM(A1)", "virginica": "-1.5"})
    table.insert(0, "+id", [f"-A{row}" for row in range(150)])
    as_csv(table, "new.csv")
    assert patrec(f"train new.csv {OPTIONS} --json").json["classes"] == ["-1.5", "=1+1", "@SUM(A1)"]
    result = patrec("predict new.patrec new.csv").table
    assert set(result["best"]) == set(result["decision"]) - {""} == {"'=1+1", "'@SUM(A1)", "-1.5"}
    assert result["'+id"][0] == "'-A0"


def test_a_label_cannot_steer_the_terminal(patrec, iris):
    as_csv(iris.replace({"setosa": "\x1b[2Jred"}), "new.csv")
    assert '"?[2Jred"' in patrec(f"train new.csv {OPTIONS}").out


@pytest.mark.parametrize("line", [f"train new.csv {OPTIONS}", "evaluate iris.patrec new.csv"])
def test_a_gap_is_reported_once(patrec, iris, line):
    as_csv(iris.assign(b=iris["b"].mask(iris.index == 3)), "new.csv")
    result = patrec(f"{line} --json")
    assert result.err.count('"b"') == 1
    assert sum('"b"' in note for note in result.json["warnings"]) == 1
