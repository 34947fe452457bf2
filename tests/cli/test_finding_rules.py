from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from patrec.symbolic import RuleClassifier


@pytest.fixture
def plants():
    """Light and soil settle the class; so do the lamp, which follows the light, and soil."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"p{row}" for row in range(120)]})
    table["soil type"] = random.choice(["clay", "sand", "?"], 120)
    table["light"], table["pot"] = random.integers(2, size=(2, 120))
    table["lamp"] = table["light"]
    table["label"] = np.where((table["soil type"] == "clay") & table["light"], "grows", "=wilts")
    table.to_csv("plants.csv", index=False)
    return table


def test_the_smallest_reducts_leave_the_identifier_out(patrec, plants):
    facts = patrec("rules plants.csv --json").json
    assert facts["reducts"] == [["soil type", "light"], ["soil type", "lamp"]]
    assert (facts["reducts_kind"], facts["core"]) == ("smallest", ["soil type"])
    assert facts["accuracy"] == 1
    assert sum(each["support"] for each in facts["rules"]) >= 120
    assert "all that there are: 2 reducts" in patrec("rules plants.csv --all-reducts").out


@pytest.mark.parametrize("options", ["", "--pruning 0 --on-reduct"])
def test_the_written_file_is_read_by_the_rule_classifier(patrec, plants, options):
    assert "held-out rows" in patrec(f"rules plants.csv --out p.rules {options}").out
    model = RuleClassifier(Path("p.rules")).fit()
    assert model.predict(plants.replace("?", np.nan)).tolist() == plants["label"].tolist()


def test_the_accuracy_is_that_of_held_out_rows(patrec, plants):
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.normal(size=(80, 3)), columns=[*"abc"])
    noise.assign(label=random.choice(["x", "y"], 80)).to_csv("noise.csv", index=False)
    assert patrec("rules noise.csv --pruning 0 --json").json["accuracy"] < 0.7


def test_a_few_rows_astray_do_not_cost_the_reduct_its_measurements(patrec, plants):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), columns=[*"abcd"])
    label = ((table.a > 0) & (table.c > -0.5)) ^ (table.index < 4)
    table.assign(label=label).to_csv("cut.csv", index=False)
    facts = patrec("rules cut.csv --json").json
    assert (facts["reducts"], facts["precision"]) == ([["a", "c"]], 0.95)


def test_notes_name_no_option_that_the_command_lacks(patrec, plants):
    plants.loc[:2, "label"] = "rots"
    plants.to_csv("plants.csv", index=False)
    notes = " ".join(patrec("rules plants.csv --json").json["warnings"])
    assert "Rare classes" in notes
    assert "--loss" not in notes


def test_having_no_rule_is_said_with_the_remedy(patrec, plants):
    facts = patrec("rules plants.csv --pruning 1000 --json").json
    assert len(facts["rules"]) == 1
    assert "lower --pruning" in facts["warnings"][-1]
