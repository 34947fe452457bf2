from pathlib import Path

import pandas as pd
import pytest

from patrec import Recognizer, load
from patrec.symbolic import RuleClassifier

RULES = """fuzzy heat is high from 60 width 10 parabolic
if heat is high and noise is not quiet then strained cf 0.9
if strained then class is fault
if heat < 45 and noise in {quiet, hum} then class is fine cf 0.8
"""
PUMPS = """id,heat,age,noise,state
a,30,1,quiet,fine
b,55,2,rattle,fault
c,48,3,hum,fine
d,,4,quiet,fine
e,9999,5,rattle,fault
"""
FIXED = ["decision", "status", "best", "confidence", "risk", "typicality"]


@pytest.fixture(autouse=True)
def pumps(folder):
    Path("pump.rules").write_text(RULES)
    Path("pumps.csv").write_text(PUMPS)
    Path("unlabelled.csv").write_text("Noise,HEAT\nhum,20\n")


@pytest.mark.parametrize("data", ["", "pumps.csv", "unlabelled.csv"])
def test_written_rules_decide_the_same_whatever_the_data(patrec, data):
    assert patrec(f"train {data} --rules pump.rules --out m").code == 0
    Path("pump.rules").unlink()
    result = patrec("predict m pumps.csv")
    assert [*result.table] == ["id", *FIXED, "certainty fault", "certainty fine"]
    assert result.table["decision"].tolist() == ["fine", "fault", "", "", ""]
    assert float(result.table["certainty fault"][1]) == pytest.approx(0.75 * 0.9)
    assert "Overflow codes such as 9999" in result.err
    assert patrec("evaluate m pumps.csv --label state --json").json["correct"] == 2 / 5
    assert "by 3 rules" in patrec("inspect m --write-rules again.rules").out
    assert Path("again.rules").read_text() == RULES


def test_proofs_come_on_request_and_keep_a_line_for_each_sample(patrec):
    patrec("train --rules pump.rules --out m")
    result = patrec("predict m pumps.csv --proofs")
    assert len(result.out.splitlines()) == 6
    proofs = result.table["proof"]
    assert "by line 2: if heat is high" in proofs[1]
    assert "heat = 55, heat is high (0.75), noise = rattle" in proofs[1]
    assert proofs[4].endswith('missing: "heat"')
    rows = patrec("predict m pumps.csv --proofs --json").json["decisions"]
    assert [row["proof"] for row in rows] == load("m").explain(pd.read_csv("pumps.csv"))


def test_labelled_rows_test_the_rules_and_slips_of_the_pen_are_noted(patrec):
    Path("pump.rules").write_text(RULES.replace("hum", "Hum") + "if heat > 99 then burnt")
    facts = patrec("train pumps.csv --rules pump.rules --out m --json").json
    assert (facts["method"], facts["correct"]) == ("rules", 2 / 5)
    notes = " ".join(facts["warnings"])
    assert 'No sample has "Hum" in column "noise". Closest: "hum".' in notes
    assert 'tested by no rule: "burnt"' in notes


def test_a_code_that_a_rule_names_is_a_reading():
    model = Recognizer(RuleClassifier("if x = -999 then broken; if x > 0 then fine")).fit(None)
    assert model.decide(pd.DataFrame({"x": [-999, 1]}))["decision"].tolist() == ["broken", "fine"]


def test_another_model_gives_facts_and_is_kept_inside(patrec, iris):
    Path("pick.rules").write_text(
        "if flower is setosa and flower.confidence > 0.5 and price < 3 then class is buy\n"
        "if flower.status is unknown then class is ask\notherwise class is leave"
    )
    assert patrec("train --rules pick.rules --fact flower=iris.patrec --out m").code == 0
    assert Path("m").stat().st_size < 1.3 * Path("iris.patrec").stat().st_size
    Path("iris.patrec").unlink()
    Path("new.csv").write_text(
        "price,a,b,c,d\n2,5,3.4,1.5,0.2\n4,5,3.4,1.5,0.2\n2,9,0.5,1,4\n2,6.5,3,5.5,2\n"
    )
    table = patrec("predict m new.csv --proofs").table
    assert table["decision"].tolist() == ["buy", "leave", "ask", "leave"]
    assert "flower = setosa" in table["proof"][0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --rules pump.rules --method svm --out m", "--rules is for --method rules"),
        ("train --rules pump.rules --sets pumps.csv --out m", "not both"),
        ("train --rules pump.rules --max-error 1% --out m", "Leave out --max-error, or the rules"),
        ("train --rules pump.rules --out pump.rules", "also an input"),
        ("train --rules pump.rules --fact iris.patrec --out m", "NAME=MODEL"),
        ("train train.csv --fact a=iris.patrec --out m", "--rules"),
        ("train train.csv --rules pump.rules --out m", "pump.rules, line 2, column 4: the data"),
        ("train --rules pumps.csv --out m", "pumps.csv, line 1, column 1: no rule starts"),
        ("train --rules none.rules --out m", "does not exist"),
        ("predict iris.patrec test.csv --proofs", "no written rules"),
        ("inspect pumps.csv --write-rules r", "needs a model"),
    ],
)
def test_what_cannot_work_is_refused(patrec, line, message):
    result = patrec(line)
    assert result.code == 2
    assert message in result.err


def test_written_rules_are_not_recalibrated(patrec):
    patrec("train --rules pump.rules --out m")
    assert "rules were written by hand" in patrec("recalibrate m pumps.csv --out n").err
