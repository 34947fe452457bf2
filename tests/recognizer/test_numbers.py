"""Awkward numbers, and what the Recognizer makes of them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.model_selection import train_test_split

from patrec import DataNote, InputError, Recognizer

X, NEW, Y, NEW_Y = train_test_split(*load_wine(return_X_y=True), test_size=0.4, random_state=0)


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(X, Y)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-6,
        lambda X: X * 1e6,
        lambda X: X * 1e-200,
        lambda X: X * 1e200,
        lambda X: X * np.r_[1000, np.ones(12)] + np.r_[273.15, np.zeros(12)],
        lambda X: np.c_[X, np.full(len(X), 7.0)],
        lambda X: np.c_[X, np.full(len(X), np.nan)],
        lambda X: np.c_[X, X[:, 3]],
        lambda X: np.c_[X, 1.8 * X[:, 3] + 32],
    ],
)
def test_units_and_idle_columns_change_nothing(model, change):
    pd.testing.assert_frame_equal(
        Recognizer().fit(change(X), Y).decide(change(NEW)), model.decide(NEW)
    )


def test_a_large_offset_changes_no_choice(model):
    assert (Recognizer().fit(X + 1e8, Y).predict(NEW + 1e8) == model.predict(NEW)).all()


def test_units_break_no_tie_among_whole_numbers():
    X, y = load_digits(n_class=4, return_X_y=True)
    one, other = (Recognizer().fit(X[::3] * unit, y[::3]).decide(X * unit) for unit in (1, 1e-6))
    pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize("size", [1e3, -1e6, 1e30, 1.7e308])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_row_that_is_far_in_any_one_column_is_unknown(model, size):
    with np.errstate(over="ignore"):
        far = NEW[0] + np.diag(np.nan_to_num(size * X.std(axis=0)))
    decisions = model.decide(far)
    assert (decisions["status"] == "unknown").all()
    assert decisions["confidence"].between(0, 1).all()


def test_one_wild_column_among_many_shows_even_where_groups_differ_widely():
    random = np.random.default_rng(0)
    y, groups = np.arange(300) % 2, np.arange(300) // 60
    X = random.normal(size=(300, 100)) * 4.0 ** groups[:, None] + y[:, None]
    far = X[0] + 1e6 * np.diag(X.std(axis=0))
    assert (Recognizer().fit(X, y, groups).decide(far)["status"] == "unknown").all()


def test_typicality_keeps_falling_after_twenty_rows():
    X, y = make_blobs(20, 3, centers=2, random_state=0)
    decisions = Recognizer().fit(X, y).decide(X[0] + np.array([[0], [30], [300], [3e6]]))
    assert list(decisions["status"]) == ["accepted", "unknown", "unknown", "unknown"]
    assert (np.diff(decisions["typicality"]) < 0).all()


def test_one_wild_training_value_spoils_neither_the_column_nor_unknown():
    X, y = make_blobs(200, 2, centers=[[0, 0], [8, 0]], random_state=0)
    X[0, 0] = 3e12
    decisions = Recognizer().fit(X, y).decide([[0, 0], [8, 0], [40, 0]])
    assert list(decisions["decision"]) == [0, 1, None]


@pytest.mark.parametrize("code", [np.inf, -np.inf, -9999, 4294967295])
def test_overflow_codes_are_gaps_and_are_reported(code):
    def spoilt(X, value):
        X = X.copy()
        X[::7, 0] = X[3::9, 6] = value
        return X

    with pytest.warns(DataNote, match='missing.*"x1", "x7"'):
        model = Recognizer().fit(spoilt(X, code), Y)
    with pytest.warns(DataNote, match='missing.*"x1", "x7"'):
        decisions = model.decide(spoilt(NEW, code))
    expected = Recognizer().fit(spoilt(X, np.nan), Y).decide(spoilt(NEW, np.nan))
    pd.testing.assert_frame_equal(decisions, expected)


def test_a_reading_that_only_looks_like_a_code_is_kept():
    X, y = make_blobs(60, 2, centers=[[900, 0], [1000, 0]], cluster_std=10, random_state=0)
    X[0, 0] = 999
    assert Recognizer().fit(X, y).notes_ == []


def test_a_gap_in_one_of_several_like_sensors_is_not_a_new_class():
    random = np.random.default_rng(0)
    y, amount = random.integers(2, size=600), random.uniform(1, 10, (600, 1))
    X = amount * np.array([[1, 2, 3, 4], [4, 2, 3, 1]])[y] + random.normal(0, 0.3, (600, 4))
    model = Recognizer().fit(X[:400], y[:400])
    X[:, 2] = np.nan
    assert model.evaluate(X[400:], y[400:]).correct > 0.95


def test_a_row_that_says_little_is_uncertain_and_one_that_says_nothing_is_unknown():
    X, y = make_blobs(400, 2, centers=[[0, 0], [8, 0]], random_state=0)
    rows = np.c_[np.full(41, np.nan), np.r_[np.linspace(-1, 1, 40), np.nan]]
    decisions = Recognizer().fit(X, y).decide(rows)
    assert decisions["confidence"][:-1].mean() < 0.7
    assert decisions["status"].iloc[-1] == "unknown"


def test_losing_the_one_sensor_that_matters_lowers_the_confidence():
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    X = random.normal(size=(600, 12)) + np.outer(y, np.r_[8, np.zeros(11)])
    model = Recognizer().fit(X[:400], y[:400])
    X[:, 0] = np.nan
    assert model.decide(X[400:])["confidence"].mean() < 0.7


def test_patterns_that_training_had_are_never_unknown_and_another_is():
    X = np.random.default_rng(0).integers(2, size=(400, 4))
    X = X[X.any(axis=1)]
    model = Recognizer().fit(X, X[:, 0] ^ X[:, 1])
    assert model.validation_.scores.unknown == 0
    assert list(model.decide([X[0], [0, 0, 0, 0]])["status"]) == ["accepted", "unknown"]


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), ("category", "i")])
def test_labels_keep_their_type(dtype, kind):
    assert Recognizer("gaussian").fit(X, pd.Series(Y % 2).astype(dtype)).classes_.dtype.kind == kind


@pytest.mark.parametrize("count", [1, 2])
def test_a_class_of_one_or_two_samples_is_kept_with_a_note(count):
    X, y = make_blobs([40, 40, count], 3, centers=[[0] * 3, [6, 0, 0], [0, 12, 0]], random_state=0)
    with pytest.warns(DataNote, match='cannot be validated: "2"'):
        model = Recognizer().fit(X, y)
    assert (model.predict(X[y == 2] + 0.1) == 2).all()


def test_one_template_for_each_class_is_enough_but_gives_no_accuracy():
    model = Recognizer().fit(np.eye(4), list("abcd"))
    assert list(model.predict(np.eye(4) + 0.01)) == list("abcd")
    assert model.facts()["accuracy"] is None
    assert "not measured" in model.summary()


def test_far_more_features_than_samples():
    X, y = make_blobs(90, 600, centers=3, cluster_std=12, random_state=0)
    assert Recognizer().fit(X[:30], y[:30]).score(X[30:], y[30:]) > 0.95


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (X[:, 0], "measurements"),
        (X[:, 0].astype(str), "measurements"),
        (X[:, 12].astype(int), "measurements"),
        ([f"S{row}" for row in range(len(X))], "too many"),
        (np.where(np.arange(len(X)) == 4, None, Y.astype(str)), "Row 5 has no label"),
        (Y[1:], "labels for"),
        (Y / 2, "make them text"),
        (Y.astype("S"), "make them text"),
        (pd.cut(X[:, 0], 3), "make them text"),
    ],
)
def test_labels_that_are_no_classes_are_refused(y, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer().fit(X, y)


def test_no_rows_or_nothing_that_varies_is_refused():
    with pytest.raises(InputError, match="no rows"):
        Recognizer().fit(pd.DataFrame({"a": []}), [])
    with pytest.raises(InputError, match="constant"):
        Recognizer().fit(np.ones((10, 2)), [0, 1] * 5)


@settings(max_examples=60)
@given(
    arrays(
        float,
        st.tuples(st.integers(2, 25), st.integers(1, 4)),
        elements=st.sampled_from([0, 1, -1, 2.5, 1e-300, 1e300, -9999, np.nan]) | st.floats(-5, 5),
        fill=st.nothing(),
    ),
    st.randoms(use_true_random=False),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_table_gives_sound_decisions_or_a_reason(X, random):
    y = [random.randrange(3) for _ in X]
    try:
        model = Recognizer().fit(X, y)
    except InputError as error:
        assert "No column is left" in str(error)  # noqa: PT017
        return
    posteriors, decisions = model.predict_proba(X), model.decide(X)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    assert (decisions["best"] == model.classes_[posteriors.argmax(axis=1)]).all()
    assert decisions["typicality"].between(0, 1).all()
