"""`patrec export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from patrec.cli.app import announcing_compilation, load_model
from patrec.cli.interrupt import tidying_up
from patrec.cli.options import Encoding, Json, Model, Priors
from patrec.cli.output import check_target, noting, print_result
from patrec.extras import require_extra


class Target(StrEnum):
    ONNX = "onnx"
    C = "c"


def export(
    model: Model,
    to: Annotated[
        Target, Option(case_sensitive=False, help="A file for ONNX Runtime, or a folder of C99.")
    ],
    out: Annotated[Path, Option(metavar="PATH", help="The file or the folder to write.")],
    double: Annotated[
        bool, Option("--double", help="ONNX only: take float64 in place of float32.")
    ] = False,
    priors: Priors = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Write a model as ONNX or C, decisions included, and say how much memory it needs."""
    if to is Target.ONNX:
        require_extra("onnx", "Exporting to ONNX")
        check_target(out, [model, priors])
    from patrec.data.source import counted
    from patrec.export import Footprint, to_c, to_onnx

    with noting() as notes, announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        with tidying_up():
            if to is Target.C:
                footprint = to_c(recognizer, out)
            else:
                precision = to_onnx(recognizer, out, double=double)
                footprint = Footprint.of(recognizer)
    facts = {"to": to.value, "out": str(out), "method": recognizer.method_, **footprint.facts()}
    lines = [f"{'Method':<13}{recognizer.method_}", footprint.summary(), f"{'Saved':<13}{out}"]
    if to is Target.ONNX:
        facts["file_size"] = size = out.stat().st_size
        facts["input_type"], facts["columns"] = precision, (columns := recognizer.columns_.used)
        lines.insert(1, f"{'Input':<13}X: {precision}, rows by {counted(len(columns), 'column')}")
        lines[-1] += f" ({size:,} bytes; the figures above are those of --to c)"
    print_result("\n".join(lines), facts | {"warnings": notes}, as_json)
