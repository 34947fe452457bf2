"""`patrec evaluate`."""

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
)
from patrec.cli.output import (
    noting,
    print_result,
)
from patrec.errors import InputError


def evaluate(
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
    as_json: Json = False,
) -> None:
    """Score a model on labelled samples."""
    from patrec.data.source import titled
    from patrec.recognizer.describing import amount_lines
    from patrec.recognizer.summary import class_tables, score_facts, score_lines

    if fuse and group:
        raise InputError("Each fused object already counts as one. Leave out --group.")
    with noting() as notes, announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        amounts, quantified = recognizer.parts.amounts, {}
        samples = read_data(
            data,
            ignore,
            fuse,
            label=label,
            group=group,
            time=time,
            amount=amounts.names if amounts else (),
            sheet=sheet,
            recording=recording,
            encoding=encoding,
            layout=recognizer.layout_,
        )
        if samples.y is None:
            raise InputError(
                f'{data[0]} has no column "{recognizer.layout_.label or "label"}" to score '
                "against. Name the column of classes with --label, or use `patrec predict`."
            )
        scores = recognizer.evaluate(samples, fuse=samples.groups if fuse else None)
        if amounts and samples.amounts is not None:
            quantified = amounts.scores(recognizer.decide(samples), samples.amounts)
    facts = score_facts(scores) | {"amounts": quantified, "warnings": [*samples.notes, *notes]}
    lines = score_lines(
        scores, recognizer.rule_, noun := "object" if fuse else recognizer.parts.sample
    )
    text = f"{titled(lines + amount_lines(quantified))}\n\n{class_tables(scores, noun)}"
    print_result(text.rstrip(), facts, as_json)
