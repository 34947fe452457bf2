"""Text columns, identifiers and column names."""

import numpy as np
import pandas as pd
import pytest

from patrec import DataNote, InputError, Recognizer

RANDOM = np.random.default_rng(0)
Y = np.repeat(["air", "gas"], 30)
X = pd.DataFrame({"a": RANDOM.normal(size=60) + 6 * (Y == "gas"), "b": RANDOM.normal(size=60)})


def features(X, **settings):
    return Recognizer("gaussian", **settings).fit(X, Y).facts()["features"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(60)),
        ("n", np.r_[np.arange(30), np.arange(30)]),
        ("n", RANDOM.permutation(60)),
        ("n", np.arange(60) * 5 + 100),
        ("sample_id", RANDOM.permutation(10_000)[:60]),
        ("n", [f"S{row}" for row in range(60)]),
        ("n", 1.7e9 + np.cumsum(RANDOM.uniform(1, 9, 60))),
        ("Time (s)", np.cumsum(RANDOM.uniform(0, 1, 60))),
        ("n", pd.date_range("2024-01-01", periods=60, freq="min")),
        ("n", np.repeat(["2024-01-01", "2024-01-02"], 30)),
        ("n", np.repeat(["04 Jan 2024", "05 Jan 2024"], 30)),
        ("n", np.arange(60) * -0.1),
        ("n", RANDOM.permutation(80)[:60]),
        ("date", np.repeat([20240101, 20240102], 30)),
        ("timestamp", RANDOM.uniform(size=60)),
        ("uptime", np.repeat(np.arange(15) ** 2, 4)),
        ("sample_id", np.arange(60) // 5),
        ("file", np.repeat(["a.csv", "b.csv", "c.csv"], 20)),
    ],
)
def test_identifiers_are_left_out_unless_asked_for(name, values):
    table = X.assign(**{name: values})
    with pytest.warns(DataNote, match="--use"):
        assert features(table) == ["a", "b"]
    assert features(table, use=[name]) == ["a", "b", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("temperature", np.sort(RANDOM.normal(size=60))),
        ("rise time", RANDOM.uniform(size=60)),
        ("time", RANDOM.uniform(size=60)),
        ("refractive index", RANDOM.uniform(1, 2, 60)),
        ("T", np.sort(RANDOM.normal(size=60))),
        ("hardness index", RANDOM.permutation(10_000)[:60]),
        ("PID", RANDOM.permutation(10_000)[:60]),
        ("date", RANDOM.integers(7, size=60)),
        ("acid", RANDOM.permutation(10_000)[:60]),
        ("NO", RANDOM.permutation(10_000)[:60]),
        ("ohms", RANDOM.uniform(1e9, 2e9, 60)),
    ],
)
def test_measurements_are_not_taken_for_identifiers(name, values):
    assert features(X.assign(**{name: values})) == ["a", "b", name]


def test_the_label_and_the_group_are_no_features_even_if_left_in_the_table():
    table = X.assign(gas=Y, day=RANDOM.integers(6, size=60))
    model = Recognizer("gaussian").fit(table, table["gas"], table["day"])
    assert model.facts()["features"] == ["a", "b"]


def test_wavelengths_are_names():
    table = X.set_axis([400, 500], axis=1)
    model = Recognizer("gaussian", use=[400]).fit(table, Y)
    assert (model.predict(table[[500, 400]]) == model.predict(table.to_numpy())).all()


@pytest.mark.parametrize("mark", [np.nan, 65535])
def test_a_column_that_tells_by_its_gaps_is_not_constant(mark):
    table = X.assign(a=np.where(Y == "gas", mark, 0))
    assert Recognizer().fit(table, Y).facts()["accuracy"] > 0.95


def test_a_novelty_detector_watches_what_was_constant():
    good = X.assign(cracks=0, colour="grey")
    new = good[:3].assign(cracks=[0, 2, 0], colour=["grey", "grey", "red"])
    status = Recognizer().fit(good, ["good"] * 60).decide(new)["status"]
    assert list(status) == ["accepted", "unknown", "unknown"]


def test_a_ramp_that_is_the_only_column_is_the_measurement():
    assert list(Recognizer().fit(np.arange(60)[:, None], Y).predict([[3], [55]])) == ["air", "gas"]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_classes_that_only_two_text_columns_tell(dtype):
    valve, pump = RANDOM.choice(["open", "shut"], 200), RANDOM.choice(["on", "off", "idle"], 200)
    table = pd.DataFrame({"valve": valve, "pump": pump, "noise": RANDOM.normal(size=200)})
    y = (valve == "open") ^ (pump == "on")
    model = Recognizer().fit(table.astype({"valve": dtype, "pump": dtype})[:150], y[:150])
    assert model.score(table[150:], y[150:]) == 1
    assert model.score(table[150:].to_numpy().tolist(), y[150:]) == 1


def test_a_new_category_is_reported_and_is_a_gap():
    model = Recognizer().fit(X.assign(valve=["open", "shut"] * 30), Y)
    with pytest.warns(DataNote, match='"stuck".*"valve"'):
        stuck = model.decide(X.assign(valve="stuck"))
    pd.testing.assert_frame_equal(stuck, model.decide(X.assign(valve=None)))


def test_columns_are_matched_by_name_and_the_index_is_kept():
    model = Recognizer().fit(X, Y)
    shuffled = X.assign(extra="x", label=Y)[["label", "b", "extra", "a"]].set_axis(range(100, 160))
    pd.testing.assert_frame_equal(model.decide(shuffled), model.decide(X).set_axis(range(100, 160)))


def test_a_missing_column_is_named():
    model = Recognizer().fit(X.rename(columns={"a": "MQ135"}), Y)
    with pytest.raises(InputError, match=r'no column "MQ135".*Closest: "MQ-135"'):
        model.predict(X.rename(columns={"a": "MQ-135"}))


def test_a_word_among_numbers_does_not_make_categories():
    table = X.astype(object)
    table.loc[7, "a"] = "ERR"
    with pytest.raises(InputError, match=r'"a".*"ERR" at position 7'):
        Recognizer().fit(table, Y)


def test_the_input_is_left_as_it_was():
    table = X.assign(a=X["a"].mask(X.index == 3, -9999))
    copy = table.copy()
    Recognizer().fit(table, Y).decide(table)
    pd.testing.assert_frame_equal(table, copy)
