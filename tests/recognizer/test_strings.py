"""The Recognizer on strings of symbols, which are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.recognizer import METHODS
from patrec.recognizer.strings.search import StringSearch
from patrec.symbolic import StringKNN, SyntacticClassifier

FOR_STRINGS = [name for name, method in METHODS.items() if "strings" in method.inputs]


def noise(count, seed, length=24):
    return [*map("".join, np.random.default_rng(seed).choice([*"abcdef"], (count, length)))]


def variants(count, seed, rate=0.15):
    """Of three ancestors, with symbols dropped and replaced."""
    random, ancestors = np.random.default_rng(seed), noise(3, 99)
    y = random.permutation(count) % 3

    def changed(symbol):
        return random.choice(["", "", *"abcdef"]) if random.random() < rate else symbol

    return ["".join(map(changed, ancestors[each])) for each in y], np.array([*"xyz"])[y]


(X, Y), (NEW, NEW_Y) = variants(90, 0), variants(150, 1)


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(X, Y)


def test_new_strings_are_recognised_and_seldom_unknown(model):
    scores = model.evaluate(NEW, NEW_Y)
    assert scores.accuracy > 0.97
    assert scores.unknown < 0.08
    assert "90 strings, 3 classes" in model.summary()


@pytest.mark.parametrize("method", FOR_STRINGS)
def test_each_method_works_alone(method):
    model = Recognizer(method).fit(X, Y)
    assert model.method_ == method
    assert model.score(NEW, NEW_Y) > 0.9


def test_random_foreign_empty_and_overlong_strings_are_unknown(model):
    with pytest.warns(DataNote, match="Symbols that training did not have"):
        decisions = model.decide([*noise(30, 5), X[0].upper(), "", None, X[0] * 50])
    assert set(decisions["status"]) == {"unknown"}


def test_one_stray_symbol_does_not_make_a_string_unknown(model):
    assert model.decide([X[0][:-1] + "?"])["decision"].tolist() == [Y[0]]


def test_after_a_few_strings_foreign_and_empty_ones_are_unknown():
    model = Recognizer().fit(["ab", "abb", "ba", "bba"], [0, 0, 1, 1])
    assert model.decide(["", "xy"])["status"].tolist() == ["unknown"] * 2


def test_one_class_gives_a_novelty_detector():
    model = Recognizer().fit(np.array(X)[Y == "x"], Y[Y == "x"])
    is_unknown = model.decide(NEW)["status"] == "unknown"
    assert is_unknown[NEW_Y != "x"].all()
    assert is_unknown[NEW_Y == "x"].mean() < 0.15


@pytest.mark.parametrize("kin", ["copies", "groups"])
def test_relatives_do_not_flatter_the_accuracy(kin):
    """The labels are random, so only a relative among the training strings could tell them."""
    groups = np.random.default_rng(0).permutation(240) % 80
    strings = np.array(noise(80, 2), object)[groups]
    if kin == "groups":
        strings += noise(240, 3, length=3)
    model = Recognizer("edit").fit(strings, groups % 2, groups if kin == "groups" else None)
    assert model.validation_.scores.accuracy < 0.7


def test_confidence_matches_accuracy_where_classes_overlap():
    decisions = (
        Recognizer("edit").fit(*variants(300, 2, 0.7)).decide((new := variants(600, 3, 0.7))[0])
    )
    accuracy = np.mean(decisions["best"] == new[1])
    assert accuracy < 0.95
    assert decisions["confidence"].mean() == pytest.approx(accuracy, abs=0.06)


def test_a_loss_and_caps_move_the_decisions():
    hard, (new, y) = variants(300, 2, 0.7), variants(600, 3, 0.7)
    loss = [[0, 30, 30], [1, 0, 1], [1, 1, 0]]
    for demand in {"loss": loss}, {"max_miss": {"x": 0.05}}:
        assert np.mean(Recognizer("edit", **demand).fit(*hard).predict(new)[y == "x"] != "x") < 0.05
    scores = Recognizer("edit", max_error=0.1).fit(*hard).evaluate(new, y)
    assert scores.wrong < 0.1 * (scores.wrong + scores.correct)


def test_a_grammar_rejects_by_its_own_rule():
    grammars = {"nested": "S -> a S b | a b", "plain": "S -> c S | c"}
    strings = [each for n in range(2, 14) for each in ("a" * n + "b" * n, "c" * n)]
    model = Recognizer(SyntacticClassifier(grammars, max_errors=0), unknown_rate=0)
    model.fit(strings, [*grammars] * 12)
    assert model.decide(["aaabbb", "aaabbbb"])["status"].tolist() == ["accepted", "unknown"]


def test_a_saved_model_answers_identically_on_any_number_of_threads(model, tmp_path):
    patrec.save(model, tmp_path / "model")
    expected = Recognizer(n_jobs=1).fit(X, Y).decide(NEW)
    pd.testing.assert_frame_equal(patrec.load(tmp_path / "model").decide(NEW), expected)


def test_many_strings_are_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr(StringSearch, "_rows_at_once", 40)
    monkeypatch.setattr(METHODS["edit"], "most_symbols", 1000)
    with pytest.warns(DataNote, match="Of the 90 strings, methods train on a sample"):
        model = Recognizer("edit").fit(X, Y)
    assert model.validation_.scores.rows == 45
    assert len(model.ensemble_.members[0].classifier.labels_) < 45


def test_a_column_is_found_by_its_name_and_keeps_its_index():
    model = Recognizer("edit").fit(pd.DataFrame({"code": X}), Y)
    table = pd.DataFrame({"id": 1, "code": NEW[:2]}, index=[7, 9])
    assert model.decide(table)["best"].to_dict() == {7: NEW_Y[0], 9: NEW_Y[1]}
    with pytest.raises(InputError, match='no column "code"'):
        model.decide(table.rename(columns={"code": "codes"}))


def test_a_table_of_one_column_of_symbols_is_taken_for_strings():
    model = Recognizer().fit(pd.DataFrame({"code": X[:24]}), Y[:24])
    assert model.score(pd.DataFrame({"code": NEW}), NEW_Y) > 0.9


def test_a_column_of_categories_stays_a_table():
    model = Recognizer("gaussian").fit(pd.DataFrame({"valve": ["open", "shut"] * 9}), [0, 1] * 9)
    assert model.layout_.kind == "table"
    with pytest.raises(InputError, match="not trained on strings"):
        model.predict(X)


def test_any_classifier_of_strings_can_be_given():
    counts = CountVectorizer(analyzer="char", ngram_range=(3, 3))
    for classifier in StringKNN(1), make_pipeline(counts, MultinomialNB()):
        assert Recognizer(classifier).fit(X, Y).score(NEW, NEW_Y) > 0.95


@pytest.mark.parametrize(
    ("settings", "given", "reason"),
    [
        ({"method": "svm"}, X, '"svm" takes no strings'),
        ({"method": SVC()}, X, '"SVC" takes no strings'),
        ({"method": "edit"}, np.ones((90, 2)), '"edit" takes only strings'),
        ({"window": 3}, X, "--window is for tables"),
        ({}, ["ab"] * 90, "1 distinct string"),
        ({}, [*X[1:], 5], "Row 90"),
        ({}, [*X[1:], "a" * 100_001], "limit of 100,000"),
    ],
)
def test_what_does_not_fit_is_refused_by_name(settings, given, reason):
    with pytest.raises(InputError, match=reason):
        Recognizer(**settings).fit(given, Y)


def test_numbers_and_recalibration_are_refused(model):
    with pytest.raises(InputError, match="strings"):
        model.predict(np.ones((3, 2)))
    for call in lambda: model.pick(NEW, 3), lambda: model.recalibrated(NEW):
        with pytest.raises(InputError, match="not recalibrated"):
            call()
