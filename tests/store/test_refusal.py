import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from patrec import InputError, Recognizer, load, save
from patrec.classify import KNN, SVM, ExtraTrees
from patrec.store import FORMAT_VERSION

X, y = (part[::3] for part in load_iris(return_X_y=True))


@pytest.fixture
def path(tmp_path):
    save(KNN().fit(X, y), tmp_path / "model.patrec")
    return tmp_path / "model.patrec"


def rewrite(path, change):
    """Let `change` edit the manifest and the arrays, and write a sound zip of them."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[1:]}
    change(manifest, arrays)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w") as entry:
                np.save(entry, array)


def find(node, key):
    """The manifest's entries of that name, at any depth."""
    if isinstance(node, dict) and key in node:
        yield node[key]
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from find(child, key)


def test_a_file_cut_off_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in range(4, len(whole), 41):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"model\.patrec is damaged.*cut off"):
            load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, expected = path.read_bytes(), load(path).predict_proba(X)
    places, refused = range(0, len(whole), 7), 0
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(load(path).predict_proba(X), expected)
        except InputError:
            refused += 1
    assert refused > len(places) / 2


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "is empty"), (b"a,b\n1,2\n", "not a zip"), (pickle.dumps([1]), "not a zip")],
)
def test_a_file_of_another_kind_is_refused_with_the_reason(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(InputError, match=reason):
        load(path)


@pytest.mark.parametrize(
    ("entry", "reason"), [("sheet.xml", "has no manifest"), ("manifest.json", "another program's")]
)
def test_another_programs_zip_is_refused_with_the_reason(path, entry, reason):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(entry, '{"format_version": 99}')
    with pytest.raises(InputError, match=reason):
        load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot open .*nothing\.patrec"):
        load(tmp_path / "nothing.patrec")


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, lambda manifest, _: manifest.update(format_version=FORMAT_VERSION + 1, model=0))
    with pytest.raises(InputError, match=r"newer patrec.*Upgrade"):
        load(path)


def test_only_patrecs_own_types_are_built(path):
    rewrite(path, lambda manifest, _: manifest["model"].update(type="sklearn.svm.SVC"))
    with pytest.raises(InputError, match=r'holds a "sklearn\.svm\.SVC"'):
        load(path)


@pytest.mark.parametrize("name", ["predict", "__class__"])
def test_a_manifest_cannot_replace_a_method(path, name):
    rewrite(path, lambda manifest, _: manifest["model"]["fitted"].update({name: 1}))
    with pytest.raises(InputError, match="no results of fitting"):
        load(path)


def test_a_pickled_array_is_not_unpickled(path):
    witness = path.with_name("unpickled")

    class Telltale:
        def __reduce__(self):
            return Path.touch, (witness,)

    rewrite(path, lambda _, arrays: arrays.update({"arrays/0.npy": np.array([Telltale()])}))
    with pytest.raises(InputError, match="allow_pickle"):
        load(path)
    assert not witness.exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda arrays: arrays.pop("arrays/0.npy"), "no item named"),
        (lambda arrays: arrays.update({"arrays/0.npy": np.zeros(1)}), "has the shape"),
    ],
)
def test_an_array_that_is_missing_or_from_another_model_is_refused(path, change, reason):
    rewrite(path, lambda _, arrays: change(arrays))
    with pytest.raises(InputError, match=reason):
        load(path)


@pytest.mark.parametrize(
    ("model", "field"),
    [(KNN(), "references"), (SVM(), "vectors"), (Recognizer("gaussian"), "donors")],
)
def test_arrays_that_do_not_fit_together_are_refused_on_opening(path, model, field):
    def drop_a_column(manifest, arrays):
        entry = next(find(manifest, field))
        entry = entry.get("widened", entry)
        arrays[entry["array"]] = arrays[entry["array"]][:, :-1]
        entry["shape"][1] -= 1

    save(model.fit(X, y), path)
    rewrite(path, drop_a_column)
    with pytest.raises(InputError, match="parts do not fit together"):
        load(path)


@pytest.mark.parametrize(
    ("model", "field"),
    [(SVM(), "targets"), (SVM(kernel="linear"), "targets"), (ExtraTrees(5), "right")],
)
def test_an_index_out_of_bounds_never_reaches_compiled_code(path, model, field):
    def shift(manifest, arrays):
        name = next(find(manifest, field))["array"]
        arrays[name] = arrays[name] + 10**8

    save(model.fit(X, y), path)
    rewrite(path, shift)
    with pytest.raises(InputError, match="damaged"):
        load(path)
