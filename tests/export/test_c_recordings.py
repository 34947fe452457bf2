"""The C for recordings and windows."""

import copy
import ctypes
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patrec
from patrec.export.linking import linked, rendered
from patrec.recognizer.lowering.front import Front
from patrec.recognizer.recordings.chain import Voter
from patrec.recognizer.recordings.descriptions import CONVOLUTIONS, KINDS, candidates
from patrec.signals import Recordings

from .compiling import FIXTURES, STRICT, Built, gcc, sizes

C = files("patrec.export") / "c"


def sniff(random, gas, length):
    """Simulated: two sensors that rise and recover."""
    time, start, end = np.arange(length)[:, None], 0.2 * length, 0.6 * length
    shape = (1 - np.exp(-(time - start).clip(0) / 4)) * np.exp(-(time - end).clip(0) / 6)
    steps = 20 + shape * [3 + gas, 6 - gas] + random.normal(size=(length, 2)) * 0.4
    return pd.DataFrame(steps, columns=["a", "b"])


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    """Every description that the search may pick, and the C for all their features at once."""
    random, labels = np.random.default_rng(0), np.arange(20) % 2
    training = Recordings.of([sniff(random, gas, 60 + 30 * gas).to_numpy() for gas in labels])
    plain, convolved = candidates(training)
    every = [each.fit(training, 0, 1, labels) for each in (*plain, *convolved)]
    assert {each.kind for each in every} == set(KINDS)
    model = copy.copy(patrec.load(FIXTURES / "Recognizer-windows.patrec"))
    voters = [Voter(each, None) for each in every[1:]]
    chain = replace(model.parts.chain, description=every[0], voters=voters, cutting=None)
    model.parts_ = replace(model.parts, chain=chain, compensator=None)
    front = Front(model, 1)
    source = linked(
        "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n#define PATREC_INPUTS 2\n\n"
        + (C / "basics.c").read_text()
        + "\n"
        + rendered("describing.c", front=front)
        + "\nvoid features(const double *steps, size_t n, double *work, double *out) {\n"
        "    describe(steps, n, work, out);\n}\n"
    )
    (folder := tmp_path_factory.mktemp("features")).joinpath("features.c").write_text(source)
    gcc(folder, *STRICT, "-O1", "-shared", "-fPIC", "features.c", "-lm", "-o", "features.so")
    return every, front, ctypes.CDLL(str(folder / "features.so"))


@given(
    st.integers(0, 2**16),
    st.sampled_from([1, 2, 3, 7, 16, 59, 77, 90, 300]),
    st.sampled_from(["plain", "gaps", "dead", "flat", "signed", "negative"]),
)
def test_each_description_gives_the_features_of_python(described, seed, length, kind):
    every, front, library = described
    random = np.random.default_rng(seed)
    steps = sniff(random, 1, length).to_numpy(copy=True)
    if kind == "gaps":
        steps[random.random(steps.shape) < 0.3] = np.nan
    steps[:, 1] = {"dead": np.nan, "flat": 0.1, "signed": steps[:, 1] - 22}.get(kind, steps[:, 1])
    steps = np.ascontiguousarray(-steps if kind == "negative" else steps)
    work, found = (
        np.full(front.work(length) - front.n_features + 1, 7.0),
        np.empty(front.n_features),
    )
    library.features(steps.ctypes, ctypes.c_size_t(length), work.ctypes, found.ctypes)
    assert work[-1] == 7
    for each in every:
        expected = each.features(Recordings.of([steps]), 1)[0]
        own, found = np.split(found, [len(expected)])
        if each.kind == CONVOLUTIONS:  # counted in float32, where a bias may be just met
            assert np.isclose(own, expected, 0, 1e-5, equal_nan=True).mean() > 0.995, each
        else:
            np.testing.assert_allclose(own, expected, 1e-6, 1e-8, err_msg=str(each))


def test_the_flash_stated_for_all_descriptions_holds(described):
    _, front, library = described
    gcc(folder := Path(library._name).parent, "-O2", "-c", "features.c")
    assert sum(sizes(folder, "features.o")) <= front.cost.flash


def test_no_feature_is_mere_rounding_noise_on_which_c_and_python_would_differ(described):
    random = np.random.default_rng(5)
    recordings = Recordings.of([sniff(random, at % 2, 90).to_numpy() for at in range(12)])
    for each in described[0]:
        spreads = each.features(recordings, 1).std(axis=0)
        assert each.kind == CONVOLUTIONS or ((spreads == 0) | (spreads > 1e-10)).all(), each


@pytest.fixture(scope="module", params=["recordings", "windows"])
def built(request, tmp_path_factory):
    model = patrec.load(FIXTURES / f"Recognizer-{request.param}.patrec")
    return Built.of(model, tmp_path_factory.mktemp(request.param))


def test_gappy_short_dead_and_wild_recordings_are_answered_as_by_predict(built):
    random = np.random.default_rng(1)
    new = [
        sniff(random, at % 3, length)
        for at, length in enumerate([15, 16, 23, 40, 200, 1, 20, 20, 20])
    ]
    new[2] = new[2].mask(random.random((23, 2)) < 0.3)
    new[3].iloc[[0, 7, 39], 0] = 4294967295
    new[6]["b"], new[7]["a"], new[8]["a"] = np.nan, 1e200, 20.0
    found = built.agrees(*new, without_amounts=True)
    assert [*found][:2] == ["file", "decision"]
    assert (found["status"][5:7] == "unknown").all()


def test_a_file_is_named_by_the_first_filled_cell_of_an_identifier(built):
    steps = sniff(np.random.default_rng(0), 0, 15).assign(id=["", "k7 ", *"x" * 13], tag="v")
    assert built.agrees(steps, without_amounts=True)["id"].tolist() == ["k7"]


def test_the_weather_is_taken_out_as_in_python(tmp_path):
    random, labels = np.random.default_rng(4), np.arange(36) % 2

    def in_weather(gas):
        degrees = random.uniform(10, 30) + np.linspace(0, 1, 30)
        steps = (sniff(random, gas, 30) - 20).mul(degrees / 20, axis=0).add(degrees, axis=0)
        return steps.assign(degrees=degrees)[["a", "degrees", "b"]]

    model = patrec.Recognizer("gaussian", compensate=["degrees"], random_state=0)
    model.fit([*map(in_weather, labels)], labels)
    assert np.abs(model.parts.compensator.gains_).min() > 0.1
    new = [*map(in_weather, labels[:4])]
    new[1].loc[5:9, "degrees"], new[2]["degrees"] = np.nan, 90.0
    Built.of(model, tmp_path).agrees(*new)


def test_a_long_table_holds_several_recordings(built):
    random = np.random.default_rng(2)
    parts = [sniff(random, gas, 18).assign(recording_id=f"r{gas}", label=gas) for gas in range(3)]
    long = pd.concat(parts)
    assert built.agrees(long, without_amounts=True)["recording_id"].tolist() == ["r0", "r1", "r2"]
    renamed = long.rename(columns={"recording_id": "sniff"})
    assert len(built.agrees(renamed, recording="sniff", without_amounts=True)) == 3
    assert "line 20: has another class" in built.refusal(renamed)
    assert "line 56: goes back to an earlier" in built.refusal(pd.concat([long, parts[0]]))


def test_the_column_that_named_the_recordings_in_training_is_found_unasked(tmp_path):
    random = np.random.default_rng(2)
    parts = [sniff(random, at % 2, 18).assign(sniff=f"n{at}", label=at % 2) for at in range(15)]
    pd.concat(parts[:12]).to_csv(tmp_path / "train.csv", index=False)
    model = patrec.Recognizer("gaussian").fit(
        patrec.read(tmp_path / "train.csv", recording="sniff")
    )
    found = Built.of(model, tmp_path).agrees(pd.concat(parts[12:]).drop(columns="label"))
    assert found["sniff"].tolist() == ["n12", "n13", "n14"]


def test_rows_are_answered_by_windows_within_their_runs(tmp_path):
    random = np.random.default_rng(3)
    runs = [sniff(random, at % 2, 80).assign(day=f"d{at}", label=at % 2) for at in range(6)]
    pd.concat(runs).to_csv(tmp_path / "train.csv", index=False)
    data = patrec.read(tmp_path / "train.csv", group="day")
    model = patrec.Recognizer("gaussian", window=12, step=5, random_state=0).fit(data)
    new = pd.concat([runs[0][:43], runs[1][:4], runs[2][:9], runs[3]]).reset_index(names="id")
    new.loc[70:85, ["a", "b"]], new.loc[[0, 20, 21], "a"] = np.nan, -9999
    found = Built.of(model, tmp_path).agrees(new)
    assert (found["status"][[43, 46, 80]] == "unknown").all()
