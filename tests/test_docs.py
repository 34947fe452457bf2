"""The examples in the README and the docs run, in a folder that has the demo's files."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

from patrec.cli.commands import run
from patrec.recognizer import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python blocks, and the `patrec` lines of shell blocks, in order."""
    for kind, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if kind == "python":
            yield code
        else:
            yield from (
                shlex.split(line, True)[1:] for line in re.findall("^patrec .*", code, re.M)
            )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["digits.py"])
    runpy.run_path(str(ROOT / "examples" / "digits.py"))
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            with pytest.raises(SystemExit, match=r"^0$"):
                run(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() or path.startswith("reference/")  # those are written at the build
        assert not heading or heading in anchors(target)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8").lower(), re.M)
    return [re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in titles]


def test_every_method_is_documented():
    rows = re.findall(r"^\| `(\w+)` \| `", (ROOT / "docs" / "method.md").read_text("utf-8"), re.M)
    assert rows == list(METHODS)
