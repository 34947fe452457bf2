"""A model that is trained to a size fits it, and what is reported is true of that model."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from export.compiling import Built, gcc, sizes
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris, make_classification
from typer.testing import CliRunner

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.cli.commands import app
from patrec.decide import Typicality
from patrec.export import Footprint
from patrec.recognizer.methods import METHODS, Task
from patrec.recognizer.sizing.limit import limit_in_bytes
from patrec.recognizer.sizing.methods import bounded
from patrec.recognizer.sizing.search import thinned

IRIS = load_iris(return_X_y=True, as_frame=True)


@pytest.fixture(scope="module")
def clusters():
    X, y = make_classification(
        6000, 10, n_informative=8, n_classes=4, class_sep=1.5, random_state=0
    )
    return X[:1000], y[:1000], X[1000:], y[1000:]


@pytest.fixture(scope="module")
def small(clusters):
    return Recognizer(max_size="32KB").fit(*clusters[:2])


@pytest.fixture(scope="module")
def tiny(clusters):
    return Recognizer(max_size="16KB").fit(*clusters[:2])


def test_the_compiled_object_fits_and_decides_as_the_saved_model(small, clusters, tmp_path):
    patrec.save(small, tmp_path / "small.patrec")
    built = Built.of(model := patrec.load(tmp_path / "small.patrec"), tmp_path)
    gcc(tmp_path, "-O2", "-c", "patrec_model.c")
    assert sum(sizes(tmp_path, "patrec_model.o")) <= built.footprint.flash <= 32 * 1024
    assert f"({built.footprint.flash:,} bytes) as optimised C, within" in model.summary()
    new = clusters[2][:200].copy()
    new[np.random.default_rng(0).random(new.shape) < 0.1] = np.nan
    built.agrees(pd.DataFrame(new, columns=model.columns_.used))


def test_accuracy_confidence_and_unknown_rate_hold_on_new_samples(small, clusters):
    X, y = clusters[2:]
    decisions, (low, high) = small.decide(X), small.validation_.scores.accuracy_interval
    accuracy = (decisions["best"] == y).mean()
    assert low <= accuracy <= high + 0.01
    assert decisions["confidence"].mean() == pytest.approx(accuracy, abs=0.025)
    assert (decisions["status"] == "unknown").mean() == pytest.approx(0.02, abs=0.012)


def test_a_small_model_knows_a_new_class_and_stays_accurate():
    X, y = load_digits(return_X_y=True)
    model = Recognizer(max_size="48k").fit(X[y < 5][::2], y[y < 5][::2])
    assert model.score(X[y < 5][1::2], y[y < 5][1::2]) > 0.97
    assert (model.decide(X[y == 6])["status"] == "unknown").mean() > 0.5


@pytest.mark.parametrize("level", ["-O1", "-O2"])
def test_sixteen_kilobytes_hold_a_useful_model(tiny, clusters, level, tmp_path):
    flash = patrec.export.to_c(tiny, tmp_path).flash
    gcc(tmp_path, level, "-c", "patrec_model.c")
    assert 0.8 * flash < sum(sizes(tmp_path, "patrec_model.o")) <= flash <= 16 * 1024
    assert tiny.score(*clusters[2:]) > 0.7


def test_the_usual_model_is_kept_if_it_fits():
    usual, limited = (Recognizer(max_size=each).fit(*IRIS) for each in (None, "10MB"))
    np.testing.assert_array_equal(limited.predict_proba(IRIS[0]), usual.predict_proba(IRIS[0]))
    assert "Size" not in usual.summary()


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_the_smallest_size_that_a_refusal_names_can_be_had(method):
    with pytest.raises(InputError, match="No model fits into 1,024 bytes") as refusal:
        Recognizer(method, max_size="1KB").fit(*IRIS)
    least = int(str(refusal.value).split("(")[1].split()[0].replace(",", ""))
    assert Footprint.of(Recognizer(method, max_size=least).fit(*IRIS)).flash <= least


@pytest.mark.parametrize("method", ["svm", "knn", "trees", "rbf", "bp", "hull", "gaussian"])
def test_a_named_method_is_kept_and_cut_to_size(method, clusters):
    model = Recognizer(method, max_size="40KB", max_error=0.2).fit(*clusters[:2])
    assert model.method_ == method
    assert 30_000 < Footprint.of(model).flash <= 40 * 1024
    assert model.score(*clusters[2:]) > 0.7


def test_workers_find_the_same_small_model(client):
    spread = Recognizer("svm", max_size="26KB").fit(*IRIS)
    with joblib.parallel_config(backend="threading"):
        alone = Recognizer("svm", max_size="26KB").fit(*IRIS)
    np.testing.assert_array_equal(spread.predict_proba(IRIS[0]), alone.predict_proba(IRIS[0]))


def test_one_class_fits(clusters):
    model = Recognizer(max_size="24KB").fit(clusters[0], np.zeros(1000))
    assert Footprint.of(model).flash <= 24 * 1024
    assert (model.decide(clusters[2][:50] * 9)["status"] == "unknown").all()


@pytest.mark.parametrize("window", [None, 20])
def test_recordings_fit_with_their_signal_code(window, tmp_path):
    random, y = np.random.default_rng(0), np.arange(45) % 3
    steps = np.arange(40)[:, None] * [0.2, 0.5]
    X = [np.sin(steps * (1 + each)) + each + random.normal(0, 0.3, (40, 2)) for each in y]
    model = Recognizer(max_size="40KB", window=window).fit(X[:30], y[:30])
    assert patrec.export.to_c(model, tmp_path).flash <= 40 * 1024
    assert model.score(X[30:], y[30:]) == 1


def test_a_recalibrated_model_says_that_it_has_outgrown_the_limit(small, clusters):
    X, y = clusters[2][:80], clusters[3][:80]
    with pytest.warns(DataNote, match="more than the 32KB"):
        model = small.recalibrated(X + 9 * (y == 0)[:, None], np.where(y, y, 7))  # a new class
    assert "ABOVE the limit" in model.summary()


def test_what_has_no_c_is_refused():
    with pytest.raises(InputError, match='"fuzzy" cannot be exported'):
        Recognizer("fuzzy", max_size="24KB").fit(*IRIS)
    with pytest.raises(InputError, match="--max-size is for tables and recordings"):
        Recognizer("edit", max_size="64KB").fit(["aab", "abb", "ccd", "cdd"], [0, 0, 1, 1])


@pytest.mark.parametrize("size", ["", "KB", "-4KB", "0", "1,5MB", "64Kbit", "nan", True, [64]])
def test_a_size_that_is_none_is_refused(size):
    with pytest.raises(InputError, match="is no size"):
        limit_in_bytes(size)


def test_a_network_of_bytes_gives_nearly_the_posteriors_of_the_exact_one(clusters):
    method, task = bounded(METHODS["bp"], 32), Task(*clusters[:2], 4, 0, 1)
    exact = method.build({"alpha": 0.3}, task).fit(task.X, task.labels)
    network = method.fit({"alpha": 0.3}, task)
    assert all((each == each.astype(np.int8)).all() for each in network.coefs_)
    assert np.abs(network.predict_proba(task.X) - exact.predict_proba(task.X)).mean() < 0.005


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 3000), st.sampled_from([100, 500]), st.integers(0, 99))
def test_thinning_moves_a_typicality_by_at_most_a_level(count, levels, seed):
    scores = np.random.default_rng(seed).normal(size=count)
    whole = Typicality.fit(scores)
    assert np.abs(thinned(whole, levels).of(scores) - whole.of(scores)).max() <= 2 / levels


def test_the_command_takes_the_size_and_states_it(tmp_path):
    IRIS[0].assign(kind=IRIS[1]).to_csv(data := tmp_path / "iris.csv", index=False)
    arguments = ["train", data, "--max-size", "28k", "--out", tmp_path / "m.patrec", "--json"]
    facts = json.loads(CliRunner().invoke(app, [*map(str, arguments)]).stdout)
    assert facts["flash"] == Footprint.of(patrec.load(tmp_path / "m.patrec")).flash <= 28 * 1024
