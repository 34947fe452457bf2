"""The list of commands, and running one."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import patrec
from patrec.cli.app import app
from patrec.cli.cluster import cluster
from patrec.cli.demo import demo
from patrec.cli.evaluate import evaluate
from patrec.cli.export import export
from patrec.cli.inspect import inspect
from patrec.cli.options import (
    Json,
)
from patrec.cli.output import (
    print_result,
    silence,
    tell,
)
from patrec.cli.predict import predict
from patrec.cli.recalibrate import recalibrate
from patrec.cli.rules import rules as find_rules
from patrec.cli.select import select
from patrec.cli.serve import serve
from patrec.cli.train import train
from patrec.cli.watch import watch
from patrec.errors import InputError


def _print_version(wanted: bool) -> None:
    if wanted:
        print_result(f"patrec {patrec.__version__}", {}, as_json=False)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Recognise patterns in sensor data, and say "uncertain" or "unknown" instead of guessing."""


for command in (
    *(train, predict, evaluate, recalibrate, cluster, select, find_rules, inspect),
    *(watch, serve, export, demo),
):
    app.command()(command)


@app.command()
def methods(as_json: Json = False) -> None:
    """List the names that `train --method` takes."""
    from patrec.recognizer.methods import BLENDED, BLENDED_FOR_STRINGS, BLENDED_UNDER_DRIFT, METHODS

    rows = [
        {"name": each.name, "inputs": each.inputs, "description": each.description}
        for each in METHODS.values()
    ]
    lines = [f"{'auto':<14}the default: a blend of {', '.join(BLENDED[:-1])} and {BLENDED[-1]}"]
    lines[0] += f"; with groups or times also {' and '.join(BLENDED_UNDER_DRIFT)}"
    lines[0] += f"; for strings {', '.join(BLENDED_FOR_STRINGS)}"
    lines += [f"{each.name:<14}{each.description}" for each in METHODS.values()]
    print_result("\n".join(lines), {"methods": rows}, as_json)


def run(arguments: list[str] | None = None) -> None:
    """Run one command, and exit."""
    if sys.stdout is None:  # closed, as a service may be started
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a label's letters
    try:
        app(arguments, prog_name="patrec")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        tell("Error: there is not enough memory. Use fewer rows or columns.")
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        tell(f"Error: {place}{error.strerror or error}. Check the paths and the free space.")
        try:
            sys.stdout.flush()
        except OSError:
            silence(sys.stdout)
        sys.exit(2)
