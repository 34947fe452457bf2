"""`patrec predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from patrec.cli.app import announcing_compilation, load_model, read_data
from patrec.cli.options import (
    Data,
    Encoding,
    Fuse,
    Ignore,
    Json,
    Model,
    Priors,
    Recording,
    Sheet,
    StepTime,
)
from patrec.cli.output import (
    check_target,
    noting,
    write_json,
    write_table,
)
from patrec.cli.written import proof_lines
from patrec.errors import InputError


def predict(
    model: Model,
    data: Data,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV here, not to standard output.")
    ] = None,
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
    as_json: Json = False,
) -> None:
    """Decide on new samples: a row of CSV for each, in input order."""
    if out:
        check_target(out, [model, *data, priors])
    if proofs and fuse:
        raise InputError("A proof is for one sample. Leave out --proofs, or --fuse.")
    with noting() as notes, announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        samples = read_data(
            data,
            ignore,
            fuse,
            time=time,
            sheet=sheet,
            recording=recording,
            encoding=encoding,
            layout=recognizer.layout_,
        )
        decisions = recognizer.decide(samples, fuse=samples.groups if fuse else None)
        if proofs:
            said = recognizer.explain(samples)
            decisions = decisions.rename(columns={"proof": "proof (input)"})
            decisions["proof"] = said if as_json else proof_lines(said)
    decisions = decisions.astype({"best": object})  # a label is not rounded
    if as_json:
        rows = decisions.astype(object).where(decisions.notna(), None).to_dict("records")
        write_json({"decisions": rows, "warnings": [*samples.notes, *notes]}, out)
    else:
        write_table(decisions, out)
