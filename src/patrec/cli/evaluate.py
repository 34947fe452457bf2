"""`patrec evaluate`."""

from typing import Annotated

from typer import Context, Option

import patrec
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
    Report,
    Sheet,
)
from patrec.cli.output import (
    noting,
    print_result,
)
from patrec.cli.reporting import check_report, given_options, write_report


def evaluate(
    context: Context,
    model: Model,
    data: Data,
    label: Annotated[
        str | None, Option(metavar="COL", help="The column of classes. Default: as in training.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Rows that share it count as one in the interval.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="Rows near in it count as one in the interval.")
    ] = None,
    priors: Priors = None,
    fuse: Fuse = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    recording: Recording = None,
    encoding: Encoding = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled samples."""
    from patrec.data.source import titled
    from patrec.recognizer.describing import amount_lines
    from patrec.recognizer.summary import class_tables, score_facts, score_lines

    check_report(report, [model, *data, priors])
    with noting() as notes, announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        found = patrec.bulk.evaluate(
            recognizer,
            *data,
            fuse=fuse,
            label=label,
            group=group,
            time=time,
            ignore=ignore or (),
            sheet=sheet,
            recording=recording,
            encoding=encoding,
        )
    scores, quantified = found.scores, found.amounts
    facts = score_facts(scores) | {"amounts": quantified, "warnings": notes}
    lines = score_lines(
        scores, recognizer.rule_, noun := "object" if fuse else recognizer.parts.sample
    )
    text = f"{titled(lines + amount_lines(quantified))}\n\n{class_tables(scores, noun)}"
    print_result(text.rstrip(), facts, as_json)
    write_report(
        report,
        lambda: patrec.report.evaluation_report(
            recognizer,
            found.data,
            scores=scores,
            notes=notes,
            fused=bool(fuse),
            model_file=model,
            data_files=data,
            options=given_options(context),
        ),
    )
