"""Files with valid checksums and wrong contents."""

import io
import json
import re
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError, load, save
from patrec.classify import SVM, LocalHull
from patrec.store.names import ESTIMATORS, TYPES
from patrec.store.parts import CONTENTS

HERE = Path(__file__).parent
FIXTURES = HERE / "fixtures" / "format-1"


def entries_of(name):
    with zipfile.ZipFile(FIXTURES / f"{name}.patrec") as archive:
        return {entry: archive.read(entry) for entry in archive.namelist()}


def packed(path, entries, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def edited(name, change):
    entries = entries_of(name)
    change((manifest := json.loads(entries["manifest.json"]))["model"])
    return entries | {"manifest.json": json.dumps(manifest)}


def assert_refused_in_little_memory(path, reason):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=reason):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("forged") / "model.patrec"


def test_forged_models_are_refused_or_work():
    command = [sys.executable, HERE / "forging.py", "0", "300"]  # a crash must not end the tests
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-20:] + result.stderr
    assert 30 < int(result.stdout.split()[-2]) < 270


@given(st.integers(0, 10**6), st.integers(0, 8), st.binary(max_size=8), st.sampled_from(range(3)))
def test_changed_bytes_in_an_entry_give_only_input_errors(path, place, size, new, which):
    entries = entries_of("KNN")
    content = entries[name := list(entries)[which]]
    place %= len(content) if which == 0 else 140  # an array's header, and its first values
    packed(path, entries | {name: content[:place] + new + content[place + size :]})
    try:
        load(path)
    except InputError as error:
        assert len(str(error)) < 600  # noqa: PT017


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((10**9,), "<f8"), ((10**6, 10**6), "<f8"), ((10**12,), "|S0"), ((1,), "|V8")],
)
def test_a_header_cannot_claim_more_than_its_entry_holds(path, shape, dtype):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"shape": shape, "descr": dtype, "fortran_order": False}
    )
    packed(path, entries_of("KNN") | {"arrays/0.npy": header.getvalue() + bytes(8)})
    assert_refused_in_little_memory(path, "that its header names")


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ([{"array": "arrays/0.npy", "shape": [24]}] * 1000, "twice"),
        (json.loads("[" * 200 + "]" * 200), "nested deeper"),
        (
            {"items": ["a" * 50_000, *[""] * 50_000], "shape": [-1], "text": True},
            "labels are longer",
        ),
        ({"table": [{"items": [0], "shape": [], "text": False}, *[[0] * 20_000] * 2]}, "table"),
    ],
)
def test_a_short_manifest_cannot_ask_for_much_memory(path, value, reason):
    packed(path, edited("KNN", lambda model: model["fitted"].update(extra_=value)))
    assert_refused_in_little_memory(path, reason)


def test_nesting_past_the_interpreters_limit_is_refused(path):
    assert_refused_in_little_memory(packed(path, {"manifest.json": "[" * 10**6}), "damaged")


def test_a_model_that_was_packed_again_opens_but_no_entry_unpacks_without_bound(path):
    entries = entries_of("Recognizer-auto")
    assert load(packed(path, entries, zipfile.ZIP_DEFLATED)).method_
    assert_refused_in_little_memory(packed(path, entries, zipfile.ZIP_BZIP2), "other than deflate")
    entries["arrays/0.npy"] = bytes(2**25)
    assert_refused_in_little_memory(packed(path, entries, zipfile.ZIP_DEFLATED), "would unpack")

    content = bytearray(path.read_bytes())
    size = content.rindex(b"arrays/0.npy") - 22  # in the directory at the end
    content[size : size + 4] = (100).to_bytes(4, "little")
    path.write_bytes(content)
    assert_refused_in_little_memory(path, "CRC")


@pytest.mark.parametrize(
    ("name", "field", "change"),
    [
        ("SVM", "starts", lambda starts: np.r_[starts[:-1] * 10**6, 0]),
        ("SVM", "targets", lambda targets: targets - 1),
        ("SVM", "support_labels_", lambda labels: labels + 1),
        ("KNN", "labels_", lambda labels: labels + 1),
        ("KNN", "labels_", lambda labels: labels[1:]),
        ("ExtraTrees", "roots", np.zeros_like),
        ("ExtraTrees", "feature", lambda feature: feature.astype(np.int8)),
        ("Recognizer-curves", "cells", lambda cells: cells + 1),
        ("RandomConvolutions", "dilations_", lambda dilations: dilations - 1),
        ("RandomConvolutions", "radii_", lambda radii: radii + 2**62),
        ("RandomConvolutions", "weights_", lambda weights: weights[:, 1:]),
        ("AmbientCompensator", "ambient_", lambda ambient: ambient - 3),
        ("Quantifier-bp", "routes_", lambda routes: np.r_[routes[:1] + 99, routes[1:]]),
        ("Quantifier", "columns", lambda columns: columns - 1),
        ("Recognizer-compensated", "labels", lambda labels: labels * 10**9),
        ("Recognizer-recordings", "needed", lambda needed: needed[1:]),
        ("Recognizer-new-class", "relearned", lambda relearned: relearned[1:]),
    ],
)
def test_an_index_that_a_trial_sample_would_not_reach_is_checked(path, name, field, change):
    entries, stream = entries_of(name), io.BytesIO()

    def rewrite(node):
        if field in node:
            array = change(np.load(io.BytesIO(entries[node[field]["array"]])))
            np.save(stream, array)
            entries[node[field]["array"]], node[field]["shape"] = stream.getvalue(), array.shape
        return node

    entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"], object_hook=rewrite))
    with pytest.raises(InputError, match="has a fault in"):
        load(packed(path, entries))


def test_a_kernel_of_endless_degree_is_refused(path):
    def change(model):
        model["fitted"]["machines_"]["fields"]["function"]["fields"]["degree"] = 10**15

    with pytest.raises(InputError, match="degree"):
        load(packed(path, edited("SVM-poly", change)))


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("Aligner", "max_shift_"),
        ("Denoiser", "n_features_in_"),
        ("RandomConvolutions", "n_features"),
        ("Recognizer-windows", "points"),
    ],
)
def test_one_number_cannot_size_a_vast_array(path, name, field):
    entries = entries_of(name)
    manifest = re.sub(rf'"{field}": \d+', f'"{field}": {10**8}', entries["manifest.json"].decode())
    assert_refused_in_little_memory(packed(path, entries | {"manifest.json": manifest}), "a fault")


@pytest.mark.parametrize("model", [SVM(kernel="poly", gamma=0.01, degree=1001), LocalHull(1001)])
def test_what_would_not_load_is_not_saved(tmp_path, model):
    model.fit(np.linspace(0, 1, 1010)[:, None], np.arange(1010) < 5)
    with pytest.raises(InputError, match=r"Cannot save.*limit is 1,000"):
        save(model, tmp_path / "model.patrec")


def test_every_estimator_and_every_stored_array_has_its_shape_declared():
    undeclared = set()

    def look(node):
        for name, value in (node.get("fields") or node.get("fitted") or {}).items():
            is_array = isinstance(value, dict) and value.keys() & {"array", "widened"}
            if is_array and name not in CONTENTS.get(TYPES[node["type"]], ()):
                undeclared.add((node["type"], name))
        return node

    for path in FIXTURES.glob("*.patrec"):
        json.loads(entries_of(path.stem)["manifest.json"], object_hook=look)
    assert not undeclared
    assert set(ESTIMATORS.values()) <= set(CONTENTS)
