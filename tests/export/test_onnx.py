"""ONNX Runtime decides as Python does, whatever the method and the rule."""

import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs
from store.records import read_record
from typer.testing import CliRunner

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.classify import KNN, SVM
from patrec.cli.commands import app
from patrec.export import to_onnx
from patrec.recognizer.lowering import inputs_of
from patrec.recognizer.lowering.samples import OVERFLOW_CODES

from .compiling import NUMBERS, assert_same
from .test_c_models import REFUSED, SAVED, fixture

IN_TIME = {name for name in SAVED - REFUSED if patrec.load(fixture(name)).parts.chain}


class Exported:
    def __init__(self, model, folder, **options):
        self.model, self.path = model, folder / "model.onnx"
        self.dtype = to_onnx(model, self.path, **options)
        onnx.checker.check_model(self.path, full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.path, settings)

    def run(self, rows):
        with np.errstate(over="ignore"):
            found = self.session.run(None, {"X": np.asarray(rows).astype(self.dtype)})
        return dict(zip((each.name for each in self.session.get_outputs()), found, strict=True))

    def agrees(self, X):
        found = self.run(inputs_of(self.model, X))
        posteriors, found = found.pop("posteriors"), pd.DataFrame(found).astype(object)
        expected = self.model.decide(X)[[*found]].reset_index(drop=True).astype(object)
        for name in "decision", "status", "best":
            expected[name] = np.array(
                ["" if pd.isna(x) else str(x) for x in expected[name]], object
            )
        numbers = dict.fromkeys(NUMBERS, float)
        assert_same(found.astype(numbers), expected.astype(object).astype(numbers), 2e-4)
        np.testing.assert_allclose(posteriors, self.model.predict_proba(X), atol=2e-4)
        return found


@pytest.mark.parametrize("name", sorted(SAVED - REFUSED - IN_TIME))
def test_a_saved_model_gives_the_answers_of_predict(name, tmp_path):
    model, (X, _) = patrec.load(fixture(name)), read_record(fixture(name))
    holes = np.random.default_rng(0).random(X.shape) < 0.3
    Exported(model, tmp_path).agrees(pd.concat([X, X.mask(holes)]))


@pytest.mark.parametrize("name", sorted(REFUSED | IN_TIME))
def test_any_other_is_refused_by_name_and_an_earlier_file_stays(name, tmp_path):
    model, path = patrec.load(fixture(name)), tmp_path / "model.onnx"
    path.write_text("earlier")
    with pytest.raises(InputError, match=r"cannot be exported\. \w") as refusal:
        to_onnx(model, path)
    assert ("--to c" if name in IN_TIME else model.method_) in str(refusal.value)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_bare_classifier_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="bare KNN"):
        to_onnx(KNN().fit(*load_iris(return_X_y=True)), tmp_path / "model.onnx")


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The default blend; and new rows that are noisy, gappy, wild, overflowed or empty."""
    X, y = load_wine(return_X_y=True, as_frame=True)
    random = np.random.default_rng(0)
    new = X + random.normal(size=X.shape) * X.std().to_numpy() * 0.6
    new[:60] = new[:60].mask(random.random((60, X.shape[1])) < 0.3)
    new.iloc[60], new.iloc[61], new.iloc[62], new.iloc[63] = np.nan, 1e38, -1e30, 0
    new.iloc[64, 0], new.iloc[65, 3], new.iloc[66, 5] = -9999, 4294967295, np.inf
    loss = np.array([[0, 1, 4], [2, 0, 1], [9, 1, 0]])
    model = Recognizer(loss=loss, reject_cost=0.3).fit(X.mask(random.random(X.shape) < 0.02), y)
    model = model.with_priors({0: 0.1, 1: 0.2, 2: 0.7})
    return Exported(model, tmp_path_factory.mktemp("wine")), new


def test_the_default_blend_agrees_on_hard_rows_under_a_loss_and_priors(wine):
    exported, new = wine
    found = exported.agrees(new)
    assert exported.dtype == "float32"
    assert set(found["status"]) == {"accepted", "uncertain", "unknown"}
    assert (found["status"][60:64] == "unknown").all()


@pytest.mark.parametrize("count", [0, 1, 2, 1013])
def test_a_row_gets_the_same_answer_in_a_batch_of_any_size(wine, count):
    exported, new = wine
    places = np.arange(count) * 7 % len(new)
    whole, found = exported.run(new), exported.run(new.iloc[places])
    assert found["posteriors"].shape == (count, 3)
    assert found["decision"].tolist() == whole["decision"][places].tolist()
    np.testing.assert_allclose(found["posteriors"], whole["posteriors"][places], atol=1e-6)


def test_overflow_codes_survive_float32_and_a_round_wild_reading_stays_unknown(wine):
    exported, new = wine
    codes = OVERFLOW_CODES[~np.isin(np.abs(OVERFLOW_CODES), [10**8 - 1, 10**9 - 1])]
    rows = new.iloc[[100] * (len(codes) + 3)].assign(hue=[*codes, np.nan, 1e8, -1e9])
    found = exported.agrees(rows)
    assert found["typicality"][:-2].nunique() == 1
    assert found["status"][-2:].tolist() == ["unknown"] * 2


def test_the_file_is_for_old_runtimes_and_in_the_standard_domain(wine):
    written = onnx.load(wine[0].path)
    assert written.ir_version == 8
    assert [(each.domain, each.version) for each in written.opset_import] == [("", 17)]


@pytest.mark.parametrize(("offset", "unit"), [(1e8, 1), (0, 1e-50), (0, 1e50)])
def test_readings_that_float32_cannot_hold_get_a_double_input(offset, unit, tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["petal width (cm)"] = X["petal width (cm)"] * unit + offset
    model = Recognizer("gaussian").fit(X[::2], y[::2])
    with pytest.warns(DataNote, match=r'float64.* for "petal width \(cm\)"\.'):
        exported = Exported(model, tmp_path)
    assert exported.session.get_inputs()[0].type == "tensor(double)"
    exported.agrees(X[1::2])


def test_many_uneven_classes_agree_under_caps(tmp_path):
    X, y = make_blobs([3, 4, *[8] * 38], 3, cluster_std=1.5, random_state=0)
    model = Recognizer(SVM(), max_error=0.3, max_miss={5: 0.5}).fit(X, y)
    Exported(model, tmp_path, double=True).agrees(X[::5] + 0.3)


def test_the_metadata_is_enough_to_encode_text_columns(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X.insert(1, 'Öl "a"', np.where(np.arange(150) % 3, "warm", "kühl"))
    model = Recognizer("fisher").fit(X, y.map({0: "µ", 1: "b,c", 2: "=d"}))
    exported = Exported(model, tmp_path)
    facts = exported.session.get_modelmeta().custom_metadata_map
    columns, categories, classes = (
        json.loads(facts[x]) for x in ("columns", "categories", "classes")
    )
    assert (columns, classes) == ([*X], model.classes_.tolist())
    numbers = X.assign(**{name: X[name].map(texts.index) for name, texts in categories.items()})
    assert exported.run(numbers[columns])["best"].tolist() == model.predict(X).tolist()


def test_columns_that_training_left_out_may_be_given_or_not(tmp_path):
    used, y = load_iris(return_X_y=True, as_frame=True)
    X = pd.concat([pd.DataFrame({"id": range(150), "dead": 5.0}), used], axis=1)
    model = Recognizer("gaussian").fit(X, y)
    exported, wanted = Exported(model, tmp_path), model.predict_proba(X)
    for rows in X, X.drop(columns="id"), used:
        np.testing.assert_allclose(exported.run(rows)["posteriors"], wanted, atol=2e-4)
    for width in 3, 7, 20:
        with pytest.raises(Exception, match="X must have 4 or 5 or 6 columns"):
            exported.run(np.zeros((1, width)))


def test_a_small_model_agrees(wine, tmp_path):
    model = Recognizer(max_size="30KB").fit(*load_wine(return_X_y=True, as_frame=True))
    Exported(model, tmp_path).agrees(wine[1])


@pytest.mark.parametrize(("options", "dtype"), [([], "float32"), (["--double"], "float64")])
def test_the_command_writes_the_file_and_names_its_input(options, dtype, tmp_path):
    arguments = ["export", str(fixture("gaussian")), "--to", "onnx", "--out", str(tmp_path / "m")]
    facts = json.loads(CliRunner().invoke(app, [*arguments, *options, "--json"]).stdout)
    assert (facts["input_type"], facts["file_size"]) == (dtype, (tmp_path / "m").stat().st_size)
    rows = np.zeros((2, len(facts["columns"])), dtype)
    assert len(onnxruntime.InferenceSession(tmp_path / "m").run(["status"], {"X": rows})[0]) == 2
