"""`patrec inspect`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import patrec
from patrec.cli.app import announcing_compilation, load_model, read_sample
from patrec.cli.options import (
    Encoding,
    Group,
    Ignore,
    Json,
    Label,
    Recording,
    Report,
    Sheet,
    Strings,
    Time,
    Use,
)
from patrec.cli.output import (
    check_target,
    note,
    print_result,
    write_table,
    write_text,
)
from patrec.cli.reporting import check_report, given_options, write_report
from patrec.errors import InputError


def inspect(
    context: Context,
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
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Say how data is read and what looks wrong with it, or what a model is."""
    check_report(report, files, write_sets, write_rules)
    from patrec.data.model_file import is_meant_as_model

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
        print_result(recognizer.summary(), recognizer.facts(), as_json)
        return write_report(
            report, lambda: patrec.report.model_report(recognizer, model_file=files[0])
        )
    if write_sets:
        raise InputError("--write-sets needs a model. Make one with `patrec train --method fuzzy`.")
    if write_rules:
        raise InputError("--write-rules needs a model. Make one with `patrec train --rules`.")

    from patrec.data.source import titled
    from patrec.evaluate.auditing import audit, finding_lines

    found = read_sample(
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
    samples = found.data
    findings = audit(samples, use=use or ())
    facts = samples.facts() | {
        "findings": [*map(asdict, findings)],
        "warnings": [*samples.notes, *map(str, findings)],
    }
    text = f"{titled(samples.summary_lines())}\n\n{titled(finding_lines(findings))}"
    print_result(text, facts, as_json)
    return write_report(
        report,
        lambda: patrec.report.data_report(
            samples,
            findings=findings,
            total=found.total,
            data_files=files,
            options=given_options(context),
        ),
    )
