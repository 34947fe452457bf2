import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from patrec import InputError, Recognizer, load, save
from patrec.classify import KNN, SVM, LocalHull, TunedSVM
from patrec.demos import NoseSimulator
from patrec.store.encoding import decode, encode

X, y = (part[::3] for part in load_iris(return_X_y=True))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.patrec"


@pytest.fixture
def reopened(path):
    def reopened(model):
        save(model, path)
        return load(path)

    return reopened


def through_json(value):
    arrays = []
    text = json.dumps(encode(value, lambda a: arrays.append(a) or len(arrays) - 1), allow_nan=False)
    return decode(json.loads(text), arrays.__getitem__)


atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.slices(9)
keys = st.integers() | st.text() | st.sampled_from(["type", "array", "float"])


@given(
    st.recursive(
        atoms,
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    )
)
def test_plain_values_keep_their_types(value):
    assert repr(through_json(value)) == repr(value)


def test_an_array_of_sequences_keeps_its_shape():
    pairs = np.fromiter([(1, 2), (3, 4)], object)
    assert through_json(pairs).tolist() == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 0, 2**62 + 1]),
        np.array([1, 2, 3], np.uint8),
        np.array([1.0, 2.0, 5.0], np.float32),
        np.array([False, True, True]),
        np.array(["01", "1", "NA"]),
        np.array(["", "=1+1", "是"], object),
        pd.Categorical(["low", "mid", "high"]),
        pd.array(["a", "b", "c"], "string"),
        pd.array([1, 2, 3], "Int64"),
    ],
    ids=lambda classes: str(classes.dtype),
)
@pytest.mark.parametrize("model", [KNN(), Recognizer("gaussian")], ids=["KNN", "Recognizer"])
def test_labels_keep_their_type(reopened, model, classes):
    model = clone(model).fit(X, classes[y])
    np.testing.assert_array_equal(reopened(model).predict(X), model.predict(X), strict=True)


def test_a_loss_table_survives_and_can_be_trained_with_again(reopened):
    loss = pd.DataFrame(
        [[0, 1, 1, 0.2], [9, 0, 1, 0.2], [1, 1, 0, 0.2]], [2, 1, 0], [2, 1, 0, "reject"]
    )
    model = Recognizer("gaussian", loss=loss).fit(X, y)
    again = reopened(model)
    pd.testing.assert_frame_equal(again.loss, loss, check_dtype=False)
    pd.testing.assert_frame_equal(again.decide(X), model.decide(X), check_exact=True)
    pd.testing.assert_frame_equal(clone(again).fit(X, y).decide(X), model.decide(X))


def test_a_model_outlives_its_loss_file(reopened, tmp_path):
    (file := tmp_path / "loss.csv").write_text(",0,1,2\n0,0,1,1\n1,9,0,1\n2,1,1,0\n")
    model = Recognizer("gaussian", loss=file).fit(X, y)
    file.unlink()
    pd.testing.assert_frame_equal(reopened(model).decide(X), model.decide(X))


@pytest.mark.parametrize(
    "model",
    [
        SVM(class_weight={0: 1, np.int64(1): 5.0, 2: 0.5}),
        TunedSVM(Cs=(1, 10), gammas=[0.1]),
        LocalHull(),
        Recognizer(KNN(3)),
        Recognizer(TunedSVM(Cs=[1], gammas=[0.1], cv=2)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_settings_and_nested_estimators_survive(reopened, model):
    def settings(model):
        return {name: value for name, value in model.get_params().items() if name != "method"}

    again = reopened(model.fit(X, y))
    assert settings(again) == settings(model)
    method = "predict_proba" if isinstance(model, Recognizer) else "decision_function"
    np.testing.assert_array_equal(getattr(again, method)(X), getattr(model, method)(X))


@pytest.mark.parametrize("window", [None, 40])
def test_a_model_of_recordings_decides_identically_before_and_after_recalibration(reopened, window):
    nose = NoseSimulator(gases=("ethanol", "acetone"), sensors=("S1", "S2", "S3"))
    old, new = nose.recordings(range(4), 2), nose.recordings(range(200, 203), 2)
    model = Recognizer("gaussian", window=window).fit(old, amounts=old.amounts)
    again, labels = reopened(model), [*new.y[:-2], "new", "new"]
    pd.testing.assert_frame_equal(again.decide(new), model.decide(new), check_exact=True)
    expected = model.recalibrated(new, labels).decide(new)
    result = reopened(again.recalibrated(new, labels)).decide(new)
    pd.testing.assert_frame_equal(result, expected, check_exact=True)


def test_an_array_is_stored_no_wider_than_its_values_need():
    kept = []
    for array in np.float32([0.1]), np.array([0.5, np.nan]), np.array([0.1]):
        encode(array, kept.append)
    assert [each.dtype for each in kept] == [np.float32, np.float32, np.float64]


def test_the_same_data_and_seed_give_the_same_bytes_and_so_does_saving_again(path):
    def saved(model):
        save(model, path)
        return path.read_bytes()

    first = saved(Recognizer().fit(X, y))
    assert saved(load(path)) == first
    used = Recognizer().fit(X, y)
    used.decide(X)
    assert saved(used) == first
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_a_set_is_written_in_a_fixed_order():
    assert through_json(set("hgfedcba")) == list("abcdefgh")


@pytest.mark.parametrize("model", [LogisticRegression(), Recognizer(LogisticRegression())])
def test_a_foreign_classifier_is_refused_by_name_and_harms_no_file(path, model):
    path.write_text("earlier")
    with pytest.raises(InputError, match="Cannot save LogisticRegression"):
        save(model.fit(X - X.mean(axis=0), y), path)
    assert path.read_text() == "earlier"


def test_a_subclass_is_not_saved_as_its_parent(path):
    with pytest.raises(InputError, match="Cannot save KNN"):
        save(type("KNN", (KNN,), {})().fit(X, y), path)


def test_an_unfitted_model_and_swapped_arguments_are_refused(path):
    with pytest.raises(NotFittedError):
        save(KNN(), path)
    with pytest.raises(InputError, match="estimator first"):
        save(path, KNN().fit(X, y))
    assert not path.exists()
