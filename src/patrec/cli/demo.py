"""The command that runs the worked applications and exercises."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from patrec.cli.app import announcing_compilation
from patrec.cli.interrupt import scratch_folder, tidying_up
from patrec.cli.options import Json
from patrec.cli.output import note, noting, print_result, tell
from patrec.errors import InputError

if TYPE_CHECKING:
    from patrec.demos import DemoRun


def demo(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="A demo, or all. Without it they are listed.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the files go. Default: patrec-demos.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a worked example, which leaves an HTML page and the short program that made it."""
    from patrec.demos import DEMOS, write_index
    from patrec.demos.running import FOLDER, Draft

    if name is None:
        if out:
            raise InputError(f"Name the demo for {out}: all, or one of {', '.join(DEMOS)}.")
        rows = [{"name": each.name, "description": each.description} for each in DEMOS.values()]
        lines = [f"{each.name:<12}{each.description}" for each in DEMOS.values()]
        lines += [f"{'all':<12}All of them, with an index page", "", "Run one: patrec demo NAME"]
        return print_result("\n".join(lines), {"demos": rows}, as_json)

    folder, runs = out or Path(FOLDER), []
    names = list(DEMOS) if name.lower() == "all" else [name.lower()]
    with noting(), announcing_compilation():
        for number, each in enumerate(names, 1):
            if len(names) > 1:
                tell(f"{number} of {len(names)}: {each}")
            with scratch_folder() as scratch:
                draft = Draft.of(each, folder, scratch)
                with tidying_up():
                    runs.append(draft.shelved())
            note(runs[-1].notes)
    with tidying_up():
        page = write_index(runs, folder) if len(names) > 1 else runs[0].page
    lines = [line for run in runs for line in _described(run, folder)]
    facts = {"page": page, "demos": [run._asdict() for run in runs]}
    return print_result("\n".join([*lines, f"Open {page} in a browser."]), facts, as_json)


def _described(run: "DemoRun", folder: Path) -> list[str]:
    lines = [f"{run.name:<12}{run.page}, {run.program.name}"]
    lines += [f"{'':<12}{path}" for path in run.data]
    if run.commands:
        commands = [f"cd {shlex.quote(str(folder))}", *run.commands]
        lines += ["To repeat it by hand:", *(f"  {command}" for command in commands)]
    return lines
