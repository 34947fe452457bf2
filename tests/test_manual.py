"""MkDocs builds the manual, and its pages work in a browser."""

import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from typer.main import get_command

import patrec
from patrec.cli.commands import app

ROOT = Path(__file__).parents[1]


def test_the_manual_builds_with_whole_references_and_fits_a_phone(tmp_path, visit):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)  # strict about links
    references = {path.stem: path.read_text("utf-8") for path in tmp_path.glob("reference/*")}
    for name, command in get_command(app).commands.items():
        section = references["commands"].split(f"<code>patrec {name} ", 1)[1].split("<h2")[0]
        assert all(each.opts[0] in section for each in command.params if each.opts[0][0] == "-")
    for package in "classify", "cluster", "neural", "symbolic":
        assert all(f'.{name}"' in references[package] for name in getattr(patrec, package).__all__)

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for kind in "index", "discriminants", "reference/commands", "reference/patrec":
            with visit(f"http://127.0.0.1:{server.server_port}/{kind}.html", width=375) as page:
                assert page.evaluate("document.documentElement.scrollWidth") <= 375
        server.shutdown()


def test_the_pictures_are_those_that_the_script_draws(tmp_path):
    subprocess.run([sys.executable, ROOT / "manual" / "pictures.py", tmp_path], check=True)
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    shown = re.findall(r"pictures/([\w-]+\.png)", pages)
    assert {path.name for path in tmp_path.iterdir()} == set(shown)
