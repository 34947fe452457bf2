from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from patrec import Recognizer, __version__, load, read, save
from patrec.classify import KNN
from patrec.recognizer import METHODS

COLUMNS = ["decision", "status", "best", "confidence", "risk", "typicality"]
TRAIN = "train train.csv --out new.patrec --method gaussian"


def test_predict_gives_what_python_gives_in_input_order(patrec):
    table = patrec("predict iris.patrec test.csv").table
    expected = Recognizer().fit(read("train.csv")).decide(read("test.csv").X)
    assert list(table) == COLUMNS
    for name in COLUMNS[:3]:
        assert table[name].tolist() == expected[name].fillna("").tolist()
    np.testing.assert_allclose(table[COLUMNS[3:]].astype(float), expected[COLUMNS[3:]], rtol=1e-5)


def test_predict_writes_the_same_to_a_file_and_as_json(patrec):
    printed = patrec("predict iris.patrec test.csv")
    assert patrec("predict iris.patrec test.csv --out new.csv") == (0, "", "")
    assert Path("new.csv").read_text() == printed.out
    rows = patrec("predict iris.patrec test.csv --json").json["decisions"]
    assert [row["decision"] or "" for row in rows] == printed.table["decision"].tolist()


def test_evaluate_counts_what_predict_decides(patrec, iris):
    table, truth = patrec("predict iris.patrec test.csv").table, iris["species"][100:].to_numpy()
    facts = patrec("evaluate iris.patrec test.csv --json").json
    low, high = facts["accuracy_interval"]
    assert low < facts["accuracy"] == np.mean(table["best"] == truth) <= high
    assert facts["correct"] == np.mean(table["decision"] == truth)
    assert facts["rejected"] == np.mean(table["status"] != "accepted")
    assert facts["correct"] + facts["wrong"] + facts["rejected"] == pytest.approx(1)
    assert facts["mean_loss"] == pytest.approx(1 - facts["accuracy"])
    assert f"{facts['accuracy']:.1%}" in patrec("evaluate iris.patrec test.csv").out


def test_a_class_never_trained_is_correct_when_unknown(patrec):
    Path("new.csv").write_text("a,b,c,d,kind\n90,1,50,30,cactus\n")
    facts = patrec("evaluate iris.patrec new.csv --label kind --json").json
    assert (facts["accuracy"], facts["correct"]) == (None, 1)
    assert '"cactus"' in facts["warnings"][0]


def test_inspect_repeats_what_train_said(patrec):
    facts = patrec(f"{TRAIN} --json").json
    promised = "accuracy accuracy_interval correct wrong rejected mean_loss validation warnings"
    assert {*promised.split(), "method"} <= set(facts)
    assert patrec("inspect new.patrec --json").json == facts
    assert patrec(TRAIN).out.startswith(patrec("inspect new.patrec").out)


def test_inspect_tells_a_model_from_data_by_content(patrec):
    Path("iris.patrec").rename("model.bin")
    assert patrec("inspect model.bin --json").json["training_rows"] == 100
    Path("new.csv").write_text("a,valve,label\n1,open,p\n,shut,q\n3,open,p\n")
    facts = patrec("inspect new.csv --json").json
    findings, warnings = facts.pop("findings"), facts.pop("warnings")
    assert [each["kind"] for each in findings] == ["gaps", "rare"]
    assert warnings == [f"{each['text']} {each['remedy']}" for each in findings]
    assert facts == {
        "kind": "table",
        "rows": 3,
        "features": ["a", "valve"],
        "text_features": ["valve"],
        "gaps": {"a": 1},
        "label": "label",
        "classes": {"p": 2, "q": 1},
        "group": None,
        "groups": {},
    }
    assert '"p" (2), "q" (1)' in patrec("inspect new.csv").out


def test_every_listed_method_trains(patrec):
    listed = patrec("methods --json").json["methods"]
    assert [each["name"] for each in listed] == list(METHODS)
    assert [line.split()[0] for line in patrec("methods").out.splitlines()] == ["auto", *METHODS]
    for name in (each["name"] for each in listed if "table" in each["inputs"]):
        assert patrec(f"train train.csv --out m --json --method {name}").json["method"] == name


def test_the_seed_alone_decides_the_model(patrec):
    def trained(seed):
        patrec(f"{TRAIN} --seed {seed}")
        return Path("new.patrec").read_bytes()

    assert trained(1) == trained(1) != trained(2)


def test_a_loss_file_moves_the_forced_choice(patrec):
    Path("loss.csv").write_text(
        "true,virginica,setosa,versicolor\nsetosa,0,1,1\nversicolor,0,1,1\nvirginica,0,1,1\n"
    )
    assert patrec(f"{TRAIN} --loss loss.csv --json").json["mean_loss"] == 0
    assert set(patrec("predict new.patrec test.csv").table["best"]) == {"virginica"}


def test_the_reject_cost_and_the_unknown_rate_set_the_status(patrec):
    patrec(f"{TRAIN} --reject-cost 0.05 --unknown-rate 0.3")
    table = patrec("predict new.patrec test.csv").table
    doubted = np.where(table["risk"].astype(float) > 0.05, "uncertain", "accepted")
    expected = np.where(table["typicality"].astype(float) < 0.3, "unknown", doubted)
    assert table["status"].tolist() == expected.tolist()
    assert len(set(expected)) == 3


def test_numeric_labels_from_python_are_not_rounded(patrec, iris):
    labels = 1234567.0 + pd.factorize(iris["species"])[0]
    save(Recognizer("gaussian").fit(iris[list("abcd")], labels), "new.patrec")
    assert set(patrec("predict new.patrec test.csv").table["best"].astype(float)) == set(labels)


def test_the_version_is_shown(patrec):
    assert patrec("--version") == (0, f"patrec {__version__}\n", "")


def test_a_bare_estimator_is_sent_to_python(patrec):
    save(KNN(1).fit([[0], [1]], [0, 1]), "knn.patrec")
    result = patrec("predict knn.patrec test.csv")
    assert (result.code, "bare KNN" in result.err) == (2, True)


def test_a_saved_model_shows_no_progress_bar_when_refitted():
    assert load("iris.patrec").verbose is False


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train absent.csv --out iris.patrec", "absent.csv does not exist"),
        ("predict iris.patrec . --out test.csv", "also an input"),
        ("train train.csv --out iris.patrec --time day", 'no column "day" to use as the time'),
        ("train ragged.csv --out iris.patrec", "ragged.csv, line 3"),
        ("train train.csv --out iris.patrec --label specie", 'Closest: "species"'),
        ("train train.csv --out iris.patrec --label a", "measurements"),
        ("train train.csv --out iris.patrec --group day", 'no column "day"'),
        ("train train.csv --out iris.patrec --ignore day", 'no column "day"'),
        ("train train.csv --out iris.patrec --use day", '"day"'),
        ("train train.csv --out iris.patrec --method smv", 'Closest: "svm"'),
        ("train train.csv --out iris.patrec --loss test.csv", "test.csv: row"),
        ("train train.csv --out iris.patrec --reject-cost -1", "reject cost"),
        ("train train.csv --out iris.patrec --unknown-rate 2", "unknown rate"),
        ("train train.csv --out iris.patrec --seed -1", "--seed"),
        ("train train.csv --out iris.patrec --encoding klingon", "no known encoding"),
        ("train train.csv", "--out"),
        ("train train.csv --out .", "is a folder"),
        ("train train.csv --out nowhere/model", "no folder"),
        (f"train train.csv --out {'a' * 300}", "too long"),
        ("train train.csv --out ./train.csv", "also an input"),
        ("train train.csv --loss test.csv --out test.csv", "also an input"),
        ("predict iris.patrec test.csv --out iris.patrec", "also an input"),
        ("predict iris.patrec narrow.csv --out test.csv", 'narrow.csv has no column "d"'),
        ("predict test.csv iris.patrec", "test.csv is damaged or is no patrec model"),
        ("evaluate iris.patrec unlabelled.csv", 'no column "species"'),
        ("inspect absent.patrec", "Cannot open absent.patrec"),
        ("inspect ragged.csv --json", "ragged.csv, line 3"),
    ],
    ids=lambda text: text[:60],
)
def test_bad_input_exits_with_2_and_one_message_and_harms_no_file(patrec, folder, line, message):
    Path("ragged.csv").write_text("a,b,label\n1,2,p\n3,q\n4,5,p\n6,7,q\n")
    Path("narrow.csv").write_text("a,b,c\n1,2,3\n")
    Path("unlabelled.csv").write_text("a,b,c,d\n1,2,3,4\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, out, err = patrec(line)
    assert (code, out, err.count("Error: ")) == (2, "", 1)
    assert message in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("line", ["train link --out train.csv", "train train.csv --out link"])
def test_an_input_is_recognised_through_a_link(patrec, link, line):
    link(Path("link"), "train.csv")
    result = patrec(line)
    assert (result.code, "also an input" in result.err) == (2, True)
