"""`patrec train`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import patrec
from patrec.cli.app import read_sample, save_model
from patrec.cli.options import (
    DataUnlessSets,
    Encoding,
    Group,
    Ignore,
    Json,
    Label,
    Priors,
    Recording,
    Report,
    Scheduler,
    Seed,
    Sheet,
    Strings,
    Time,
    Use,
    paths_by_name,
    rate,
    rates_by_class,
)
from patrec.cli.output import (
    check_target,
    note,
    noting,
)
from patrec.cli.reporting import check_report, given_options, write_report
from patrec.cli.select import only_selected
from patrec.cli.spreading import spreading
from patrec.cli.written import with_grammars, written_method
from patrec.errors import InputError


def train(
    context: Context,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    data: DataUnlessSets = None,
    label: Label = None,
    group: Group = None,
    time: Time = None,
    ignore: Ignore = None,
    use: Use = None,
    only: Annotated[
        list[str] | None, Option(metavar="COL", help="Learn from just these columns. Repeatable.")
    ] = None,
    columns: Annotated[
        Path | None, Option(metavar="FILE", help="The same, from what `select --out` wrote.")
    ] = None,
    amount: Annotated[
        list[str] | None, Option(metavar="COL", help="Also learn this concentration. Repeatable.")
    ] = None,
    compensate: Annotated[
        list[str] | None,
        Option(
            metavar="COL", help="Take this ambient channel's effect out of the rest. Repeatable."
        ),
    ] = None,
    window: Annotated[
        int | None, Option(metavar="N", min=1, help="Cut long runs into windows of N steps.")
    ] = None,
    step: Annotated[
        int | None, Option(metavar="N", min=1, help="Steps between windows. Default: half of one.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="One of `patrec methods`.")] = "auto",
    sets: Annotated[
        Path | None,
        Option(metavar="FILE", help="CSV of fuzzy sets, used as written. DATA only tests them."),
    ] = None,
    rules: Annotated[
        Path | None,
        Option(metavar="FILE", help="If-then rules, used as written. DATA only tests them."),
    ] = None,
    fact: Annotated[
        list[str] | None,
        Option(metavar="NAME=MODEL", help="A model whose answers the rules test. Repeatable."),
    ] = None,
    grammar: Annotated[
        list[str] | None,
        Option(metavar="CLASS=FILE", help="A written grammar of strings. Repeat for each class."),
    ] = None,
    loss: Annotated[
        Path | None,
        Option(metavar="FILE", help="CSV of costs: a row per true class, a column per decision."),
    ] = None,
    reject_cost: Annotated[
        float | None, Option(metavar="X", help='What it costs to answer "uncertain".')
    ] = None,
    max_error: Annotated[
        float | None,
        Option(metavar="RATE", parser=rate, help="Reject so that the accepted err no more often."),
    ] = None,
    max_miss: Annotated[
        list[str] | None,
        Option(metavar="CLASS=RATE", help="Miss no more of this class. Repeatable."),
    ] = None,
    minimax: Annotated[
        bool, Option("--minimax", help="Even out the class risks, for an unknown mix of classes.")
    ] = False,
    priors: Priors = None,
    unknown_rate: Annotated[
        float, Option(metavar="RATE", help='The share of known samples that may be "unknown".')
    ] = 0.02,
    max_size: Annotated[
        str | None,
        Option(
            metavar="SIZE", help="Flash that the C export may take, such as 64KB (of 1,024 bytes)."
        ),
    ] = None,
    seed: Seed = 0,
    report: Report = None,
    scheduler: Scheduler = None,
    sheet: Sheet = None,
    recording: Recording = None,
    strings: Strings = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Audit labelled samples, learn from them, validate, and write a model."""
    if not data and not sets and not rules:
        raise InputError("Missing argument DATA. Name the samples to learn from.")
    facts, grammars = paths_by_name(fact), paths_by_name(grammar, "--grammar", "CLASS=FILE")
    inputs = [
        *(data or ()),
        loss,
        priors,
        sets,
        rules,
        columns,
        *facts.values(),
        *grammars.values(),
    ]
    check_target(out, inputs)
    check_report(report, inputs, out)
    written = written_method(method, sets, rules, facts, encoding)
    costs = None if loss is None else patrec.decide.read_loss(loss, encoding)
    mix: Any = None if priors is None else patrec.decide.read_priors(priors, encoding)
    caps = rates_by_class(max_miss)
    read = partial(
        read_sample,
        seed=seed,
        window=window,
        needs_labels=written is None,
        label=label,
        group=group,
        time=time,
        amount=amount or (),
        sheet=sheet,
        recording=recording,
        strings=strings,
        encoding=encoding,
    )
    found = read(data, ignore) if data else None
    samples = found.data if found else None
    if found and mix is None and not minimax and written is None:
        mix = found.priors  # a sample has more than their share of rare classes
    if samples and (only or columns):
        samples = only_selected(samples, [*(only or ()), *(compensate or ())], columns, encoding)
    if samples and not amount and samples.amounts is not None:
        note(["The amounts are not learned. For that, name them with --amount."])
    chosen = method if written is None else written
    model = patrec.Recognizer(
        with_grammars(chosen, grammars, samples and samples.y, encoding),
        loss=costs,
        reject_cost=reject_cost,
        max_error=max_error,
        max_miss=caps,
        minimax=minimax,
        priors=mix,
        unknown_rate=unknown_rate,
        use=use or (),
        compensate=compensate or (),
        window=window,
        step=step,
        max_size=max_size,
        random_state=seed,
        verbose=True,
    )
    with noting(), spreading(scheduler):
        model.fit(samples, amounts=samples.amounts if samples and amount else None)
    if facts:  # the fitted rules have them, and the file is not to hold them twice
        model.set_params(method__facts=None)
    save_model(model, out, as_json)
    write_report(
        report,
        lambda: patrec.report.training_report(
            model, samples, model_file=out, data_files=data or (), options=given_options(context)
        ),
    )
