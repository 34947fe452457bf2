import os
import runpy
import subprocess
import sys
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest

from patrec.demos import DEMOS

NAMES = "nose banknote vehicles cmeans perceptron hopfield som grid grammar fuzzy views svm"


@pytest.fixture
def quick(monkeypatch):
    """Demos that compute nothing, and write something new each time."""
    runs = count()

    def main(program):
        for ending in set(DEMOS[program.stem.split("-")[0]].endings) - {".py"}:
            program.with_name(program.stem + ending).write_text(f"<p>run {next(runs)}</p>")

    for name in DEMOS:
        monkeypatch.setattr(import_module(f"patrec.demos.programs.{name}"), "main", main)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


def test_without_a_name_the_demos_are_listed_and_nothing_is_written(patrec):
    before = set(Path().iterdir())
    assert [each["name"] for each in patrec("demo --json").json["demos"]] == NAMES.split()
    assert [line.split()[0] for line in patrec("demo").out.splitlines()[:12]] == NAMES.split()
    assert set(Path().iterdir()) == before


def test_the_program_that_is_left_writes_the_same_page(patrec, tmp_path, capsys):
    folder = tmp_path / "课程 1" / "new"
    assert patrec("demo grammar --json --out", folder).json["page"] == str(folder / "grammar.html")
    written = contents(folder)
    (folder / "grammar.html").unlink()
    runpy.run_path(str(folder / "grammar.py"), run_name="__main__")
    assert contents(folder) == written
    assert "grammar.html" in capsys.readouterr().out


def test_its_own_files_are_replaced(patrec, quick):
    patrec("demo svm")
    before = contents("patrec-demos")
    assert patrec("demo svm").err == ""
    assert contents("patrec-demos").keys() == before.keys() == {"svm.html", "svm.py"}
    assert contents("patrec-demos") != before


@pytest.mark.parametrize("edited", ["nose.py", "nose.html", "nose-labels.csv"])
def test_an_edited_file_is_kept_with_all_that_belongs_to_it(patrec, quick, edited):
    patrec("demo nose --out here")
    with Path("here", edited).open("a") as file:
        file.write("# mine\n")
    before = contents("here")
    for _ in range(2):
        result = patrec("demo nose --out here")
        assert (result.code, edited in result.err) == (0, True)
        assert "patrec train nose-2-train.csv" in result.out
        assert contents("here").items() > before.items()
        assert len(contents("here")) == 2 * len(before)


def test_foreign_files_links_and_folders_are_left_alone(patrec, quick):
    Path("here/svm-2.py").mkdir(parents=True)
    Path("here/svm.html").write_text("mine")
    Path("here/svm-3.html").symlink_to("missing")
    assert Path(patrec("demo svm --out here --json").json["page"]).name == "svm-4.html"
    assert Path("here/svm.html").read_text() == "mine"
    assert not Path("here/missing").exists()


def test_a_file_that_is_edited_during_the_run_is_kept(patrec, quick, monkeypatch):
    def main(program):
        program.with_suffix(".html").touch()
        Path("here/svm.py").write_text("mine")

    monkeypatch.setattr("patrec.demos.programs.svm.main", main)
    assert patrec("demo svm --out here").code == 2
    assert contents("here") == {"svm.py": b"mine"}


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    program = """
import signal
from patrec.cli.commands import run
from patrec.cli.interrupt import exit_on_interrupt
from patrec.demos.programs import fuzzy

signal.signal(signal.SIGINT, signal.default_int_handler)
exit_on_interrupt()
fuzzy.main = lambda program: signal.raise_signal(signal.SIGINT)
run(["demo", "fuzzy"])
"""
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run([sys.executable, "-c", program], env=os.environ | {"TMPDIR": scratch})
    assert done.returncode == 130
    assert not any(scratch.glob("patrec-*"))
    assert not contents("patrec-demos")


def test_all_leaves_an_index_whose_links_lead_to_the_pages(patrec, quick, visit):
    Path("here").mkdir()
    Path("here/index.html").write_text("mine")
    Path("here/som.py").write_text("mine")
    result = patrec("demo all --out here --json").json
    assert Path("here/index.html").read_text() == "mine"
    with visit(Path(result["page"]).resolve()) as page:
        links = [Path(each.get_attribute("href")) for each in page.locator("main a").all()]
    assert links == [Path(each["page"]).relative_to("here") for each in result["demos"]]
    assert len(links) == 12
    assert Path("som-2.html") in links


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("demo preceptron", 'Closest: "perceptron"'),
        ("demo ../svm", "There is no demo"),
        ("demo --out here", "Name the demo"),
        ("demo svm --out file", "file is a file"),
        ("demo svm --out file/below", "Give another folder"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(patrec, line, words):
    Path("file").touch()
    before = set(Path().iterdir())
    result = patrec(line)
    assert (result.code, words in result.err) == (2, True)
    assert set(Path().iterdir()) == before
