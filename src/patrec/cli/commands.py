"""The commands."""

import io
import os
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import patrec
from patrec.cli.app import announcing_compilation, app, load_model, read_data, save_model
from patrec.cli.cluster import cluster
from patrec.cli.options import (
    Data,
    DataUnlessSets,
    Encoding,
    Fuse,
    Group,
    Ignore,
    Json,
    Label,
    Model,
    Priors,
    Recording,
    Sheet,
    StepTime,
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
    print_result,
    silence,
    tell,
    write_json,
    write_table,
    write_text,
)
from patrec.cli.recalibrate import recalibrate
from patrec.cli.rules import rules as find_rules
from patrec.cli.select import only_selected, select
from patrec.cli.written import proof_lines, written_method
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


@app.command()
def train(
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
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all chance.")] = 0,
    sheet: Sheet = None,
    recording: Recording = None,
    strings: Strings = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Audit labelled samples, learn from them, validate, and write a model."""
    if not data and not sets and not rules:
        raise InputError("Missing argument DATA. Name the samples to learn from.")
    facts = paths_by_name(fact)
    check_target(out, [*(data or ()), loss, priors, sets, rules, columns, *facts.values()])
    written = written_method(method, sets, rules, facts, encoding)
    costs = None if loss is None else patrec.decide.read_loss(loss, encoding)
    mix = None if priors is None else patrec.decide.read_priors(priors, encoding)
    caps = rates_by_class(max_miss)
    read = partial(
        read_data,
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
    samples = read(data, ignore) if data else None
    if samples and (only or columns):
        samples = only_selected(samples, [*(only or ()), *(compensate or ())], columns, encoding)
    if samples and not amount and samples.amounts is not None:
        note(["The amounts are not learned. For that, name them with --amount."])
    model = patrec.Recognizer(
        method if written is None else written,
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
        random_state=seed,
        verbose=True,
    )
    with noting():
        model.fit(samples, amounts=samples.amounts if samples and amount else None)
    if facts:  # the fitted rules have them, and the file is not to hold them twice
        model.set_params(method__facts=None)
    save_model(model, out, as_json)


@app.command()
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


@app.command()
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


app.command()(recalibrate)
app.command()(cluster)
app.command()(select)
app.command()(find_rules)


@app.command()
def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE", help="One model, or data as for train.")],
    label: Label = None,
    group: Group = None,
    time: Time = None,
    ignore: Ignore = None,
    use: Use = None,
    sheet: Sheet = None,
    recording: Recording = None,
    strings: Strings = None,
    encoding: Encoding = None,
    write_sets: Annotated[
        Path | None, Option(metavar="FILE", help="Write a fuzzy model's sets, for train --sets.")
    ] = None,
    write_rules: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rules that train --rules was given.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say how data is read and what looks wrong with it, or what a model is."""
    from patrec.store.archive import is_meant_as_model

    if len(files) == 1 and is_meant_as_model(files[0]):
        with announcing_compilation():
            recognizer = load_model(files[0])
        if write_sets:
            check_target(write_sets, files, "--write-sets")
            write_table(recognizer.sets_table(), write_sets, digits=15)
        if write_rules:
            check_target(write_rules, files, "--write-rules")
            write_text(recognizer.rules_text(), write_rules)
        note(recognizer.notes_)
        return print_result(recognizer.summary(), recognizer.facts(), as_json)
    if write_sets:
        raise InputError("--write-sets needs a model. Make one with `patrec train --method fuzzy`.")
    if write_rules:
        raise InputError("--write-rules needs a model. Make one with `patrec train --rules`.")

    from patrec.data.source import titled
    from patrec.evaluate.auditing import audit, finding_lines

    samples = read_data(
        files,
        ignore,
        label=label,
        group=group,
        time=time,
        sheet=sheet,
        recording=recording,
        strings=strings,
        encoding=encoding,
    )
    findings = audit(samples, use=use or ())
    facts = samples.facts() | {
        "findings": [*map(asdict, findings)],
        "warnings": [*samples.notes, *map(str, findings)],
    }
    text = f"{titled(samples.summary_lines())}\n\n{titled(finding_lines(findings))}"
    return print_result(text, facts, as_json)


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
