"""`patrec predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from patrec.cli.app import announcing_compilation, load_model
from patrec.cli.options import (
    Data,
    Encoding,
    Fuse,
    Ignore,
    Json,
    Model,
    Priors,
    Recording,
    Scheduler,
    Sheet,
    StepTime,
)
from patrec.cli.output import check_target, long_destination, noting
from patrec.cli.spreading import spreading
from patrec.cli.written import proof_lines
from patrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: Model,
    data: Data,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write here, not to standard output: CSV, or .parquet."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why, in last columns: nearest samples and channels.")
    ] = False,
    proofs: Annotated[
        bool, Option("--proofs", help="For a model of written rules, say why in a last column.")
    ] = False,
    priors: Priors = None,
    fuse: Fuse = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    recording: Recording = None,
    time: StepTime = None,
    encoding: Encoding = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Decide on new samples: a row of CSV for each, in input order."""
    from patrec.bulk import Decisions
    from patrec.bulk.saving import is_parquet_name, save_decisions, save_json
    from patrec.recognizer.logic import WrittenRules

    if out:
        check_target(out, [model, *data, priors])
    if as_json and is_parquet_name(str(out)):
        raise InputError(f"--out {out} asks for Parquet. Leave out --json, or name another file.")
    with noting() as notes, announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        if explain and isinstance(recognizer.ensemble_, WrittenRules):
            explain, proofs = False, True
        decisions = Decisions(
            recognizer,
            *data,
            fuse=fuse,
            explain=explain,
            proofs=proofs,
            ignore=ignore or (),
            time=time,
            sheet=sheet,
            recording=recording,
            encoding=encoding,
        )
        if scheduler:
            decisions.check_spreadable()
        with spreading(scheduler) if scheduler else nullcontext(), long_destination(out) as file:
            if as_json:
                save_json(decisions, notes.copy, file)
            else:
                tables = (_on_one_line(each) if proofs else each for each in decisions)
                save_decisions(tables, recognizer.classes_, file, str(out))


def _on_one_line(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.assign(proof=proof_lines(table["proof"].tolist()))
