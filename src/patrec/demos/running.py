"""Running the demos, and leaving their pages and programs in a folder."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from patrec.demos.catalogue import DEMOS, Demo
from patrec.demos.shelf import Shelf
from patrec.errors import InputError, closest_hint

FOLDER = "patrec-demos"
_PROGRAMS = "patrec.demos.programs"


class DemoRun(NamedTuple):
    """What a demo left. Its `commands` repeat it by hand, from within the folder."""

    name: str
    page: Path
    program: Path
    data: list[Path]
    commands: list[str]
    notes: list[str]


def run_demo(
    name: str,
    folder: str | os.PathLike[str] = FOLDER,
    *,
    writing: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> DemoRun:
    """Write a demo's page and program, replacing only files that are as a demo left them.

    If another file is in the way, the demo's files are named name-2, name-3 and so on instead.
    They are computed elsewhere, and copied to the folder within the context of `writing`.
    """
    demo = _named(name)
    shelf = Shelf(Path(folder))
    stem = shelf.free_stem(demo.name, demo.endings)
    module = import_module(f"{_PROGRAMS}.{demo.name}")
    with TemporaryDirectory(prefix="patrec-") as drafts:
        program = Path(drafts, f"{stem}.py")
        program.write_bytes(files(_PROGRAMS).joinpath(f"{demo.name}.py").read_bytes())
        with warnings.catch_warnings():  # a program may set filters of its own
            module.main(program)
        with writing():
            page, program, *data = shelf.put([Path(drafts, stem + end) for end in demo.endings])
    commands = module.commands(stem) if hasattr(module, "commands") else []
    kept = [demo.name + end for end in demo.endings if not shelf.is_free(demo.name + end)]
    notes = [
        f"{shelf.folder / each} is not as a demo wrote it, so it is kept. The new page is {page}."
        for each in kept[:1]
    ]
    return DemoRun(demo.name, page, program, data, commands, notes)


def write_index(runs: Iterable[DemoRun], folder: str | os.PathLike[str] = FOLDER) -> Path:
    """A page that links to those of these runs, which lie in the same folder."""
    from patrec.report import Page

    shelf = Shelf(Path(folder))
    page = Page("The worked course", "Each page is written by the short program at its end.")
    page.links((run.name, run.page.name, DEMOS[run.name].description) for run in runs)
    with TemporaryDirectory(prefix="patrec-") as drafts:
        draft = page.save(Path(drafts, shelf.free_stem("index", [".html"]) + ".html"))
        return shelf.put([draft])[0]


def _named(name: str) -> Demo:
    if name not in DEMOS:
        hint = closest_hint(name, DEMOS)
        raise InputError(f'There is no demo "{name}".{hint} The demos are {", ".join(DEMOS)}.')
    return DEMOS[name]
