"""What the reports say is true of data whose truth is known."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patrec
from patrec import InputError, Recognizer
from patrec.data.dataset import Portion
from patrec.recognizer.drift.alarm import Fault
from patrec.recognizer.selecting import select_features
from patrec.report import (
    evaluation_report,
    model_report,
    notebook_summary,
    recalibration_report,
    selection_report,
    training_report,
)
from patrec.report.commands import Commands
from patrec.report.evidence.answers import held_out_answers
from patrec.report.evidence.samples import dataset_of, whereabouts
from patrec.report.evidence.sensors import Worth
from patrec.report.evidence.suspects import Doubts
from patrec.report.training import model_verdict

PLANTED = [7, 50, 123, 222, 290]
FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "format-1"


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    """The words are tested here, and the plots take most of the time."""
    monkeypatch.setattr("patrec.report.plots.blank_axes", lambda: "no axes")


def gases(count=300, seed=0, apart=7.0):
    """MQ3 and MQ5 each tell one gas from the rest; MQ7 is noise."""
    random, labels = np.random.default_rng(seed), np.arange(count) % 3
    labels = random.permutation(labels)
    X = pd.DataFrame(
        {
            f"{sensor}_{feature}": random.normal(apart * (labels == gas), 1)
            for sensor, gas in (("MQ7", -1), ("MQ3", 0), ("MQ5", 1))
            for feature in ("peak", "slope")
        }
    )
    return X, np.array(["air", "beer", "wine"], object)[labels]


def mislabelled(y, places):
    y = y.copy()
    y[places] = np.where(y[places] == "air", "wine", "air")
    return y


def words(page):
    text = re.sub(r"<style.*?</style>|</?span[^>]*>", "", page.html(), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", text)).split())


def doubted_rows(page):
    table = re.search(r"Probably mislabelled.*?</table>", page.html(), re.S)
    rows = re.findall(r"<tr><td[^>]*>(\d+)<", table[0]) if table else []
    return sorted(map(int, rows))


@pytest.fixture(scope="module")
def model():
    return Recognizer("gaussian").fit(*gases())


def test_planted_labels_are_found_although_the_final_model_has_learned_them():
    X, y = gases()
    model = Recognizer("trees").fit(X, y := mislabelled(y, PLANTED))
    assert doubted_rows(training_report(model, X, y)) == [at + 1 for at in PLANTED]


def test_planted_labels_are_found_in_new_data():
    X, y = gases(seed=1)
    model = Recognizer("gaussian", unknown_rate=0).fit(*gases())
    page = evaluation_report(model, X, mislabelled(y, PLANTED))
    assert doubted_rows(page) == [at + 1 for at in PLANTED]


def test_planted_labels_are_found_among_samples_that_were_not_held_out(model):
    X, y = gases()
    data = dataset_of(X, mislabelled(y, PLANTED), model)
    answers = held_out_answers(model, dataset_of(X, y)).head(5)
    assert sorted(Doubts.of(model, data, answers, 0.98).table.index) == PLANTED


def test_clean_labels_are_not_doubted(model):
    assert "No row stands out as mislabelled" in words(training_report(model, *gases()))


def test_a_batch_that_has_drifted_into_another_class_is_not_called_mislabelled(model):
    X, y = gases(seed=1)
    X.loc[y == "wine", ["MQ3_peak", "MQ3_slope"]] += 7  # onto air, which is absent
    page = evaluation_report(model, X[y != "air"], y[y != "air"])
    assert doubted_rows(page) == []
    assert "well below" in words(page)
    assert "patrec recalibrate" in words(page)


@given(st.lists(st.lists(st.booleans(), min_size=1).filter(any), min_size=1, max_size=3))
def test_a_row_keeps_its_number_in_its_file_whatever_was_left_out(files):
    portions = [
        Portion(f"runs/{number}.csv", sum(kept), tuple(np.flatnonzero(~np.array(kept))))
        for number, kept in enumerate(files)
    ]
    count = sum(map(sum, files))
    data = replace(dataset_of(np.zeros((count, 1))), portions=tuple(portions))
    found = whereabouts(data, np.arange(count))
    assert [*found["row"]] == [at + 1 for kept in files for at in np.flatnonzero(kept)]
    if len(files) > 1:
        assert [*found["file"]] == [
            f"{n}.csv" for n, kept in enumerate(files) for _ in range(sum(kept))
        ]


def test_a_sample_of_the_input_names_the_rows_of_the_whole(model):
    X, y = gases(seed=1)
    whole = dataset_of(X, mislabelled(y, [50]), model)
    some = dataset_of(X[::2], whole.y[::2], model)
    some = replace(some, extras=whole.extras[::2])
    page = evaluation_report(model, some, scores=model.evaluate(whole))
    assert doubted_rows(page) == [51]
    assert "150 of the 300 rows" in words(page)


def test_a_sensors_features_count_together_and_noise_is_worth_nothing(model):
    table = Worth.of(model).table
    assert [*table.index[2:]] == ["MQ7"]
    assert abs(table["lost"]["MQ7"]) < 0.02 < 0.2 < table["lost"][["MQ3", "MQ5"]].min()
    # Alone, MQ3 finds one class and guesses between two.
    assert table["alone"][["MQ3", "MQ7"]].tolist() == pytest.approx([2 / 3, 1 / 3], abs=0.08)


def test_sensors_that_matter_only_together_are_found():
    X = np.random.default_rng(0).normal(size=(600, 6))
    worth = Worth.of(Recognizer("gaussian").fit(X, X[:, 1] * X[:, 4] > 0))
    assert {name[-1] for name in worth.table.index[:2]} == {
        name[-1] for name in dataset_of(X).columns[1::3]
    }
    assert worth.table["alone"].max() < 0.58


def test_noise_is_called_no_better_than_guessing():
    X, y = gases(apart=0)
    text = words(training_report(Recognizer("gaussian").fit(X, y), X, y))
    assert "not clearly better than guessing" in text
    assert "cannot say which sensors matter" in text
    assert "patrec predict" not in text


def test_a_model_of_noise_is_not_to_be_recalibrated_and_no_column_is_to_be_dropped():
    X, y = gases(apart=0)
    text = words(evaluation_report(Recognizer("gaussian").fit(X, y), *gases(seed=1, apart=0)))
    assert "Do not use this model" in text
    assert "patrec recalibrate" not in text
    text = words(selection_report(select_features(X, y, keep=2), X, y))
    assert "No choice of columns is clearly better than guessing" in text
    assert "patrec train" not in text


@pytest.mark.parametrize(
    ("share", "loss", "advice"),
    [(0.5, [[0, 1], [1e12, 0]], "the costs"), (0.02, None, "--minimax")],
)
def test_costs_or_a_rare_class_are_not_mistaken_for_noise(share, loss, advice):
    """The classes lie 1.8 deviations apart, which gives a ROC area of 0.9."""
    random = np.random.default_rng(0)
    y = random.random(2000) < share
    X = random.normal(1.8 * y)[:, None]
    text = words(training_report(Recognizer("gaussian", loss=loss).fit(X, y), X, y))
    assert "Probably mislabelled" not in text
    assert "does tell the classes apart" in text
    assert advice in text
    assert "Do not use" not in text


def test_a_detector_is_not_told_to_learn_the_faults():
    X, y = gases()
    detector = Recognizer().fit(X[y == "air"], y[y == "air"])
    text = words(evaluation_report(detector, *gases(seed=1))).partition("Notes on the data")[0]
    assert "catches 100% of the others" in text
    assert "patrec recalibrate" not in text
    assert "accuracy omits" not in text
    assert "though of a trained class" in text


@pytest.mark.parametrize("count", [3, 6])
def test_too_few_samples_are_advised_to_collect_more(count):
    verdict = model_verdict(Recognizer("gaussian").fit(*gases(count)))
    assert verdict.tone == "caution"
    assert "Collect more" in verdict.steps[0][0]


def test_a_model_made_to_fit_a_size_states_it_and_how_to_export():
    opening = model_report(Recognizer("gaussian", max_size="64KB").fit(*gases())).html()
    opening = opening[: opening.index("</section>")]
    assert "within the limit of 65,536 bytes" in opening
    assert "patrec export MODEL" in opening


@pytest.mark.parametrize("fault", Fault)
def test_each_fault_that_the_alarm_knows_reaches_the_verdict(fault):
    random, y = np.random.default_rng(0), np.arange(300) % 3
    old, X = (pd.DataFrame(random.normal(50 + 20 * np.eye(3, 4)[y])).add_prefix("s") for _ in "ab")
    model = Recognizer("gaussian").fit(old, y)
    X = {Fault.MOVED: X + 4, Fault.STUCK: X.assign(s0=0.0)}[fault]
    with pytest.warns(patrec.DataNote):
        scores = model.evaluate(X, y)
    opening = evaluation_report(model, X, y, scores=scores).html().partition("</section>")[0]
    assert fault in opening
    assert "In use, it declines" in opening
    assert ("Check the stuck sensor first" in opening) == (fault is Fault.STUCK)


def test_drift_into_one_class_is_not_put_down_to_a_rare_class(model):
    X, y = gases(seed=1)
    text = words(evaluation_report(model, X.assign(MQ3_peak=X["MQ3_peak"] + 30), y))
    assert "leans to one answer" not in text
    assert "patrec recalibrate" in text


def test_a_selection_under_costs_states_its_loss_and_trains_with_them():
    X, y = gases()
    found = select_features(X, y, keep=2, loss=5 * (1 - np.eye(3)))
    text = words(selection_report(found, X, y, options={"loss": "costs.csv"}))
    assert "The mean loss is" in text
    assert "patrec train DATA --loss costs.csv" in text


def test_a_suggested_command_replaces_no_page_and_contradicts_no_option(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.html").touch()
    commands = Commands.of(None, ["-"], {"only": ["x", "Y"]})
    assert commands.line("select", report="a.html") == "patrec select --report a-2.html"
    assert commands.train_again(ignore=["y"]).startswith("patrec train DATA --only x --ignore y")


def test_a_column_that_gives_the_label_away_is_in_the_headline_with_its_remedy():
    X, y = gases(apart=1)
    X["lab result"] = pd.factorize(y)[0] + np.random.default_rng(0).random(len(y)) / 2
    model = Recognizer("gaussian").fit(X, y)
    assert (
        'Without "lab result", which may give the label away, that is only'
        in model_verdict(model).headline
    )
    text = words(training_report(model, X, y, data_files=["a b.csv"], options={"ignore": ["id"]}))
    assert "patrec train 'a b.csv' --ignore id --ignore 'lab result' --out model-2.patrec" in text


def test_a_bad_group_and_a_decline_in_time_are_named(model):
    X, y = gases(seed=1)
    X.iloc[200:] = np.random.default_rng(0).permutation(X.iloc[200:])
    data = dataset_of(X, y, model)
    days = pd.Series(np.repeat(["Mon", "Tue", "Wed"], 100), name="day")
    data = replace(data, groups=days, times=pd.Series(np.arange(300.0), name="hour"))
    text = words(evaluation_report(model, data))
    assert 'Group "Wed" does worse' in text
    assert "The accuracy falls over time" in text


def test_data_like_that_of_training_raises_no_alarm(model):
    page = evaluation_report(model, *gases(seed=1))
    assert 'class="verdict good"' in page.html()
    assert "recalibrate" not in words(page)


def test_a_class_that_was_never_trained_is_reported_apart(model):
    X, y = gases(seed=1)
    X.iloc[:30] -= 30
    y[:30] = "smoke"
    text = words(evaluation_report(model, X, y))
    assert 'Of 30 rows of classes that were never trained ("smoke"), 100% are rightly' in text
    assert "these 270 rows" in text


def test_recalibration_without_labels_claims_no_accuracy(model):
    X = gases(seed=1)[0] * 1.5 + 6
    assert "accuracy is not measured" in words(
        recalibration_report(model, model.recalibrated(X), X)
    )


def test_other_samples_than_those_of_training_are_refused(model):
    with pytest.raises(InputError, match="evaluation_report"):
        training_report(model, *gases(seed=1))


def test_a_notebook_shows_the_summary_with_labels_as_text():
    X, y = gases(60)
    model = Recognizer("gaussian").fit(X, np.where(y == "air", "<b>$air$</b>", y))
    shown = notebook_summary(model)
    assert shown == model._repr_html_()
    assert "&lt;b&gt;<span>$</span>air<span>$</span>" in shown
    assert f"{model.validation_.scores.accuracy:.1%}" in shown


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("Recognizer-*.patrec")), ids=lambda p: p.stem)
def test_every_saved_model_has_its_reports(path):
    model, X = patrec.load(path), json.loads(path.with_suffix(".json").read_text())["inputs"]
    X = (
        [x if isinstance(x, str) else pd.DataFrame(x) for x in X]
        if isinstance(X, list)
        else pd.DataFrame(X)
    )
    assert model.method_ in notebook_summary(model)
    assert "What to do next" in words(model_report(model))
    assert "What to do next" in words(evaluation_report(model, X, np.roll(model.predict(X), 1)))


def test_a_hard_class_at_the_end_of_the_file_is_not_called_a_decline(model):
    X, y = gases(seed=1)
    X.loc[y == "wine", ["MQ3_peak", "MQ3_slope"]] += 7
    order = np.argsort(y, kind="stable")
    data = replace(dataset_of(X.iloc[order], y[order]), times=pd.Series(np.arange(300.0)))
    text = words(evaluation_report(model, data))
    assert 'Class "wine" is never found' in text
    assert "The accuracy falls" not in text


def test_a_high_accuracy_from_two_groups_is_called_unsure_and_not_useless():
    X, y = gases()
    verdict = model_verdict(Recognizer("gaussian").fit(X, y == "air", np.arange(300) % 2))
    assert (verdict.tone, verdict.is_chance) == ("caution", False)
    assert "Collect more" in verdict.steps[0][0]


def test_an_evaluation_on_the_training_samples_is_called_flattering(model):
    assert "equal training samples" in words(evaluation_report(model, *gases()))
