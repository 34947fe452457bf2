"""Running the demos, and leaving their pages and programs in a folder."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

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


@dataclass(frozen=True)
class Draft:
    """A demo's files, computed in a scratch folder so that a failure changes no page or program."""

    demo: Demo
    shelf: Shelf
    program: Path
    commands: list[str]

    @classmethod
    def of(cls, name: str, folder: Path, scratch: Path) -> Self:
        demo, shelf = _named(name), Shelf(folder)
        program = scratch / f"{shelf.free_stem(name, demo.endings)}.py"
        program.write_bytes(files(_PROGRAMS).joinpath(f"{name}.py").read_bytes())
        module = import_module(f"{_PROGRAMS}.{name}")
        with warnings.catch_warnings():  # a program may set filters of its own
            module.main(program)
        commands = module.commands(program.stem) if hasattr(module, "commands") else []
        return cls(demo, shelf, program, commands)

    def shelved(self) -> DemoRun:
        name, endings, shelf = self.demo.name, self.demo.endings, self.shelf
        drafts = [self.program.with_name(self.program.stem + end) for end in endings]
        page, program, *data = shelf.put(drafts)
        kept = [shelf.folder / (name + end) for end in endings if not shelf.is_free(name + end)]
        notes = [
            f"{each} is not as a demo wrote it, so it is kept. The new page is {page}."
            for each in kept[:1]
        ]
        return DemoRun(name, page, program, data, self.commands, notes)


def run_demo(name: str, folder: str | os.PathLike[str] = FOLDER) -> DemoRun:
    """Write a demo's page and program, replacing only files that are as a demo left them.

    If another file is in the way, the demo's files are named name-2, name-3 and so on instead.
    """
    with TemporaryDirectory(prefix="patrec-") as scratch:
        return Draft.of(name, Path(folder), Path(scratch)).shelved()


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
