"""`patrec export --to c`, and how the folder is written."""

import json
import os
from pathlib import Path

import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

import patrec
from patrec import InputError
from patrec.cli.commands import app
from patrec.export import to_c

from .compiling import FIXTURES

GAUSSIAN, SVM = (FIXTURES / f"Recognizer-{name}.patrec" for name in ("gaussian", "svm"))
NAMES = ["main.c", "patrec_model.c", "patrec_model.h"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_command_writes_what_python_does_and_states_the_needs(tmp_path):
    model = patrec.Recognizer("gaussian").fit(*load_iris(return_X_y=True))
    patrec.save(model, saved := tmp_path / "iris.patrec")
    priors = dict(zip(model.classes_, [0.7, 0.2, 0.1], strict=True))
    (file := tmp_path / "priors.csv").write_text(
        "class,prior\n" + "".join(f"{name},{share}\n" for name, share in priors.items())
    )
    footprint = to_c(model.with_priors(priors), tmp_path / "python")
    facts = json.loads(
        export(saved, "--to", "c", "--out", tmp_path / "c", "--priors", file, "--json")
    )
    assert footprint.facts().items() <= facts.items()
    assert contents(tmp_path / "c") == contents(tmp_path / "python")
    assert sorted(contents(tmp_path / "c")) == NAMES
    text = export(saved, "--to", "c", "--out", tmp_path / "c")
    assert all(word in text for word in ("Flash", "RAM", "Operations"))
    assert contents(tmp_path / "c") != contents(tmp_path / "python")


def test_an_earlier_export_is_replaced_and_other_files_stay(tmp_path):
    to_c(patrec.load(GAUSSIAN), tmp_path)
    (tmp_path / "board.c").write_text("mine")
    (main := tmp_path / "main.c").write_bytes(main.read_bytes().replace(b"\n", b"\r\n"))
    to_c(patrec.load(SVM), tmp_path)
    assert sorted(contents(tmp_path)) == ["board.c", *NAMES]
    assert b"svm" in contents(tmp_path)["patrec_model.h"]


@pytest.mark.parametrize("edit", [lambda _: b"mine", lambda old: old.replace(b"%.6g", b"%.9g")])
def test_a_file_of_the_user_or_an_edited_one_is_never_lost(tmp_path, edit):
    to_c(patrec.load(GAUSSIAN), tmp_path)
    (main := tmp_path / "main.c").write_bytes(edit(main.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"main\.c is not as an earlier export left it"):
        to_c(patrec.load(SVM), tmp_path)
    assert contents(tmp_path) == before


def test_a_file_and_a_missing_parent_are_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        to_c(patrec.load(SVM), tmp_path / "file")
    with pytest.raises(InputError, match="there is no folder"):
        to_c(patrec.load(SVM), tmp_path / "a" / "b")


def test_a_full_disk_leaves_no_folder(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        to_c(patrec.load(SVM), tmp_path / "out")
    assert not contents(tmp_path)


@pytest.mark.parametrize("failing", range(6))
def test_an_interruption_leaves_the_earlier_export_whole(tmp_path, monkeypatch, failing):
    to_c(patrec.load(GAUSSIAN), tmp_path)
    before, moves, replace = contents(tmp_path), iter(range(99)), Path.replace

    def interrupted(source, target):
        if next(moves) == failing:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        to_c(patrec.load(SVM), tmp_path)
    assert contents(tmp_path) == before
