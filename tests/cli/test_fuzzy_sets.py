from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from patrec import Recognizer, load
from patrec.classify import FuzzyClassifier
from patrec.errors import DataNote, InputError

LIMITS = """class,feature,from,to,width
I,oxygen,7.5,,0.5
I,ammonia,,0.15,0.05
II,oxygen,6,,0.5
II,ammonia,,0.5,0.1
=III,oxygen,5,,0.5
=III,ammonia,,1,0.2
"""
WATER = """id,ammonia,warmth,oxygen,grade
a,0.1,12,8,I
b,0.16,13,8,II
c,0.001,11,500,I
d,5,11,2,V
e,,11,8,I
f,,11,,I
"""
FIXED = ["decision", "status", "best", "confidence", "risk", "typicality"]


@pytest.fixture(autouse=True)
def water(folder):
    Path("limits.csv").write_text(LIMITS)
    Path("water.csv").write_text(WATER)
    Path("unlabelled.csv").write_text("oxygen,ammonia\n7,0.1\n")


@pytest.mark.parametrize("data", ["", "water.csv", "unlabelled.csv"])
def test_written_sets_decide_the_same_whatever_the_data(patrec, data):
    assert patrec(f"train {data} --method fuzzy --sets limits.csv --out m").code == 0
    Path("limits.csv").unlink()
    table = patrec("predict m water.csv").table
    assert [*table] == ["id", *FIXED, "membership I", "membership II", "membership =III"]
    assert table["decision"].tolist() == ["I", "II", "I", "", "", ""]
    assert table["status"].tolist()[3:] == ["unknown", "uncertain", "unknown"]
    assert table["best"][3] == "'=III"
    assert float(table["membership I"][1]) == pytest.approx(np.exp(-0.04))
    assert patrec("evaluate m water.csv --label grade --json").json["correct"] == 4 / 6


def test_labelled_rows_test_written_sets_and_absent_classes_are_named(patrec):
    facts = patrec("train water.csv --sets limits.csv --out m --json").json
    assert (facts["method"], facts["correct"], facts["wrong"]) == ("fuzzy", 4 / 6, 0)
    assert 'No sample tests the sets of "=III".' in facts["warnings"]
    assert patrec("inspect m --write-sets again.csv").code == 0
    assert "\n'=III," in Path("again.csv").read_text()
    assert patrec("train --sets again.csv --out m --json").json["classes"] == ["I", "II", "=III"]


def test_a_learned_model_shows_its_memberships_and_can_be_written_out(patrec, iris):
    iris.assign(a=iris["a"] + 1e8, b=iris["b"] * 1e-6).to_csv("far.csv", index=False)
    assert patrec("train far.csv --method fuzzy --out learned --json").json["accuracy"] > 0.9
    assert patrec("inspect learned --write-sets sets.csv").code == 0
    assert patrec("train --sets sets.csv --out written").code == 0
    learned, written = (patrec(f"predict {name} far.csv").table for name in ("learned", "written"))
    memberships = learned.filter(like="membership ").astype(float)
    assert memberships.idxmax(axis=1).tolist() == ("membership " + learned["best"]).tolist()
    assert_allclose(written[memberships.columns].astype(float), memberships, atol=1e-4)
    assert written["best"].tolist() == learned["best"].tolist()


def test_below_the_learned_threshold_is_unknown(iris):
    X = iris.drop(columns="species")
    model = Recognizer("fuzzy", unknown_rate=0).fit(X, iris["species"])
    decisions = model.decide(pd.concat([X[:1], X[:1] + 20]))
    assert decisions["status"].eq("unknown").tolist() == [False, True]
    assert "never unknown" not in model.summary()


def test_written_sets_take_arrays_costs_and_fusion():
    sets = FuzzyClassifier("limits.csv")
    X = np.array([[8, 0.1], [8, 0.1], [5.5, 0.9]])
    model = Recognizer(sets, reject_cost=0.5).fit(X)
    assert model.decide(X)["status"].tolist() == ["uncertain", "uncertain", "accepted"]
    fused = Recognizer(sets).fit(None).decide(X, fuse=["p", "p", "q"])
    assert fused["decision"].tolist() == ["I", "=III"]
    with pytest.warns(DataNote, match="No sample tests"):
        assert model.fit(X, ["I", "I", "=III"]).score(X, ["I", "I", "=III"]) == 1


def test_written_sets_are_not_recalibrated(patrec):
    patrec("train --sets limits.csv --out m")
    with pytest.raises(InputError, match="written by hand"):
        load("m").recalibrated([[8, 0.1]] * 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train train.csv --sets limits.csv --out m", "limits.csv, line 2: the data has no column"),
        ("train --sets water.csv --out m", "water.csv, line 1:"),
        ("train --out m", "DATA"),
        ("train --sets limits.csv --method svm --out m", "--sets is for"),
        ("train --sets limits.csv --out limits.csv", "also an input"),
        ("train water.csv --sets limits.csv --max-error 0.1 --out m", "Leave out --max-error"),
        ("train water.csv --sets limits.csv --unknown-rate 0.1 --out m", "threshold"),
        ("inspect iris.patrec --write-sets s.csv", "no fuzzy sets"),
        ("inspect train.csv --write-sets s.csv", "needs a model"),
    ],
)
def test_what_cannot_be_done_is_refused(patrec, line, message):
    result = patrec(line)
    assert (result.code, message in result.err) == (2, True), result.err
