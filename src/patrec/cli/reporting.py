"""`--report`, as the commands share it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Context

from patrec.cli.app import announcing_compilation
from patrec.cli.interrupt import tidying_up
from patrec.cli.output import check_target, tell
from patrec.errors import InputError

if TYPE_CHECKING:
    from patrec.report import Page

_ENDINGS = (".html", ".htm")


def check_report(report: Path | None, inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Refuse the page's path before any work is done."""
    if report is None:
        return
    check_target(report, inputs, "--report")
    if any(out and _are_one(report, out) for out in outputs):
        raise InputError(f"--report {report} is also another output. Give each its own name.")
    # `--report data.csv more.csv`, with the page's name forgotten, must not cost the data.
    if report.is_file() and report.suffix.lower() not in _ENDINGS and not _is_page(report):
        raise InputError(
            f"--report {report} names a file that is not a page, and it would be lost. "
            "Give a name that ends in .html."
        )


def write_report(report: Path | None, make: Callable[[], "Page"]) -> None:
    """Call it last: whatever happens here, the command's other results are then safe."""
    if report is None:
        return
    try:
        with announcing_compilation():
            page = make()
        with tidying_up():
            page.save(report)
    except InputError as error:
        raise InputError(f"{error} Only the report is missing: the rest was done.") from error
    tell(f"{'Report':<13}{report}")


def given_options(context: Context) -> dict[str, Any]:
    """The options that were typed, for the commands that a report suggests."""
    return {
        each.opts[0].removeprefix("--"): context.params[name]
        for each in context.command.params
        if (name := each.name)
        and each.opts[0].startswith("--")
        and context.params.get(name) not in (None, (), each.default)
    }


def _are_one(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _is_page(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(100).lstrip().lower()[:14] in (b"", b"<!doctype html")
