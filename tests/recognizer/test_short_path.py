"""A few samples go the short way, and nobody can tell but by the clock."""

import copy
import gc
import pickle
import subprocess
import sys
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numba.core.caching import NullCache
from sklearn.exceptions import NotFittedError

import patrec
from patrec import Recognizer
from patrec.kernels import interpreting
from patrec.recognizer import short_path
from patrec.recognizer.short_path import quick_classes, quick_decisions, quick_table

RANDOM = np.random.default_rng(0)
CODES = np.arange(120) % 3
X = RANDOM.normal(size=(120, 3)) + 2.5 * np.eye(3)[CODES] + 10
Y = np.array(["air", "gas", "smoke"])[CODES]
TABLE = pd.DataFrame(X, columns=[*"abc"])
MIXED = TABLE.assign(id=[f"S{row}" for row in range(120)], valve=RANDOM.choice(["on", "off"], 120))
METHODS = "predict", "predict_proba", "decide"


@pytest.fixture(scope="module")
def model():
    model = Recognizer("gaussian").fit(TABLE, Y)
    model.predict(X[:1])  # so that several rows need not wait for the short path
    return model


@pytest.fixture(scope="module")
def mixed():
    return Recognizer("gaussian").fit(MIXED, Y)


def outcome(call, given):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call(given)
        except (ValueError, TypeError) as error:
            result = repr(error)
    return result, [(str(each.message), each.filename) for each in caught]


def assert_as_on_the_long_path(model, given):
    short = [outcome(getattr(model, name), given) for name in METHODS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(short_path, "_path_of", lambda _: None)
        long = [outcome(getattr(model, name), given) for name in METHODS]
    for (result, notes), (wanted, wanted_notes) in zip(short, long, strict=True):
        assert (type(result), notes) == (type(wanted), wanted_notes)
        if isinstance(wanted, pd.DataFrame):
            pd.testing.assert_frame_equal(result, wanted, rtol=1e-9, check_index_type=True)
        elif isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol=1e-9, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


PLAIN = {
    "array": X[:1],
    "rows": X[:32],
    "float32": X[:1].astype(np.float32),
    "integers": X[:2].astype(np.uint8),
    "strided": np.asfortranarray(X)[::60],
    "read-only": np.broadcast_to(X[0], (1, 3)),
    "list": X[:1].tolist(),
    "tuples": ((10, 11.5, 12),),
    "list of arrays": [X[0]],
    "objects": X[:1].astype(object),
    "table": TABLE.iloc[[7]],
    "repeated index": TABLE.iloc[[7, 7]],
    "no names": pd.DataFrame(X[:1]),
    "other order": TABLE.iloc[:1, ::-1],
    "more columns": MIXED.iloc[:1],
    "nullable": TABLE.iloc[:1].astype("Float64"),
    "wild": [[1e300, -1e300, 0.0]],
    "drifted": X[:30] * 3,
}
UNUSUAL = {
    "gap": [[np.nan, 10, 10]],
    "gap in an array": np.array([[np.nan, 10, 10]]),
    "text in an array": np.array([["10", "11", "12"]]),
    "infinite": [[np.inf, 10, 10]],
    "overflow code": [[-9999, 10, 10]],
    "none": [[None, 10, 10]],
    "nothing": [[np.nan] * 3],
    "many rows": X[:33],
    "no rows": X[:0],
    "empty list": [],
    "flat": X[0],
    "flat list": X[0].tolist(),
    "too few": X[:1, :2],
    "too many": [[1.0] * 4],
    "ragged": [[1.0, 2, 3], [1.0]],
    "recording": X[None, :5],
    "list of recordings": [X[:3]],
    "text": [["10", "11", "12"]],
    "strings": ["abc"],
    "complex": X[:1] + 1j,
    "masked": np.ma.masked_array(X[:1], [[1, 0, 0]]),
    "missing column": TABLE.iloc[:1, :2],
    "column twice": TABLE.iloc[:1, [0, 1, 2, 2]],
    "other case": TABLE.iloc[:1].rename(columns=str.upper),
    "missing cell": TABLE.iloc[:1].astype("Float64").assign(a=pd.array([None], "Float64")),
}


@pytest.mark.parametrize("name", [*PLAIN, *UNUSUAL])
def test_answers_notes_and_errors_are_those_of_the_long_path(model, name):
    given = (PLAIN | UNUSUAL)[name]
    assert_as_on_the_long_path(model, given)
    assert (quick_classes(model, given) is not None) == (name in PLAIN)
    assert (quick_table(model, given) is not None) == (name in PLAIN)


@pytest.mark.parametrize("valve", ["on", "off", " ON", "ajar", "", None, 1])
def test_text_goes_the_short_way_only_as_it_was_trained(mixed, valve):
    table = MIXED.iloc[:1].assign(valve=valve)
    for given in table, table.to_numpy().tolist(), table.drop(columns="id"):
        assert_as_on_the_long_path(mixed, given)
        assert (quick_classes(mixed, given) is not None) == (valve in ("on", "off"))


@pytest.mark.parametrize(
    "labels",
    [CODES, CODES.astype(np.uint8), CODES > 0, CODES * 1.0, Y.astype(object), CODES.astype(object)],
)
def test_labels_keep_their_type(labels):
    assert_as_on_the_long_path(Recognizer("gaussian").fit(X, labels), [X[0], [30, 30, 30]])


def test_models_without_a_program_take_the_long_path():
    fuzzy = Recognizer("fuzzy").fit(X, Y)
    assert quick_decisions(fuzzy, X) is None
    assert "membership air" in fuzzy.decide(X[:1])
    with pytest.raises(NotFittedError):
        Recognizer().predict(X[:1])


def test_a_changed_model_never_answers_as_the_former_one():
    model, between = Recognizer("gaussian").fit(X, Y), [[11.25, 11.25, 10]]
    answers = [model.predict_proba(between)]
    for change in (
        lambda: model.with_priors([0.01, 0.98, 0.01]),
        lambda: pickle.loads(pickle.dumps(model.with_priors([0.3, 0.1, 0.6]))),
        lambda: model.recalibrated(X * 1.5, Y),
        lambda: model.set_params(priors=[0.98, 0.01, 0.01]).fit(X, Y),
        lambda: model.fit(X[:, ::-1], Y),
    ):
        assert_as_on_the_long_path(changed := change(), between)
        answers.append(changed.predict_proba(between))
    assert len(np.unique(answers, axis=0)) == len(answers)


def calls_before_lowering(model, call, given):
    fresh, lowered, lower = copy.copy(model), [], short_path._runner
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(short_path, "_runner", lambda *each: lowered.append(each) or lower(*each))
        return next(at for at in range(99) if getattr(fresh, call)(given) is None or lowered)


@pytest.mark.parametrize(
    ("call", "rows", "waits"),
    [
        ("predict", 1, False),
        ("predict", 30, True),
        ("predict_proba", 30, False),
        ("decide", 1, False),
    ],
)
def test_only_several_rows_of_predict_wait_for_a_habit(model, call, rows, waits):
    assert calls_before_lowering(model, call, X[:rows]) == waits * short_path.PATIENCE


@pytest.mark.parametrize("call", METHODS)
def test_without_a_cache_no_first_call_compiles_the_interpreter(model, call, monkeypatch):
    monkeypatch.setattr(interpreting.interpret, "_cache", NullCache())
    assert calls_before_lowering(model, call, X[:1]) == short_path.PATIENCE


def test_the_program_is_no_part_of_the_model(model):
    fresh = copy.deepcopy(model)
    before = set(vars(fresh))
    fresh.decide(X[:1]), fresh.predict(X[:1])
    assert set(vars(fresh)) == before
    assert b"Runner" not in pickle.dumps(fresh)
    reference = weakref.ref(fresh)
    del fresh
    gc.collect()
    assert reference() is None


def test_answers_can_be_changed_without_harm_to_later_ones(model):
    wanted = model.decide(X[:2]).copy()
    table = model.decide(X[:2])
    table.loc[0] = [None, "unknown", "gas", 0.0, 0.0, 0.0]
    table.columns.name, model.predict(X[:1])[0] = "changed", "gas"
    pd.testing.assert_frame_equal(model.decide(X[:2]), wanted)


def test_threads_share_a_model(model):
    fresh, wanted = copy.copy(model), quick_decisions(model, X)

    def typicalities(_):
        return [quick_decisions(fresh, row[None]).typicality[0] for row in X]

    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(typicalities, range(16))] == [wanted.typicality.tolist()] * 16
        classes = pool.map(lambda _: [fresh.predict(row[None])[0] for row in X], range(16))
        assert [*classes] == [model.predict(X).tolist()] * 16


def test_decision_arrays_are_the_table_for_any_number_of_rows(model):
    rows = np.vstack([X, X * 1.2, np.where(np.eye(3)[CODES], np.nan, X)])
    quick, table = quick_decisions(model, rows), model.decide(rows)
    assert model.classes_[quick.best].tolist() == table["best"].tolist()
    assert (quick.status == 2).tolist() == (table["status"] == "unknown").tolist()
    assert quick.gaps.tolist() == [0] * 240 + [1] * 120
    np.testing.assert_allclose(quick.posteriors, model.predict_proba(rows), rtol=1e-9)
    np.testing.assert_allclose(quick.risk, table["risk"], rtol=1e-9)
    assert quick_decisions(model, rows[:0]).posteriors.shape == (0, 3)


def test_predicting_from_a_file_loads_no_interpreter(model, tmp_path):
    patrec.save(model, tmp_path / "m.patrec")
    TABLE.iloc[:1].to_csv(tmp_path / "x.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "patrec", "predict", "m.patrec", "x.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "patrec.recognizer.short_path" in done.stderr
    assert "interpreting" not in done.stderr
