"""The command that says which columns or sensors to keep."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import patrec
from patrec.cli.app import read_sample
from patrec.cli.options import (
    Data,
    Encoding,
    Group,
    Ignore,
    Json,
    Label,
    Recording,
    Report,
    Seed,
    Sheet,
    Time,
    Use,
)
from patrec.cli.output import check_target, note, noting, print_result, write_table
from patrec.cli.reporting import check_report, given_options, write_report
from patrec.errors import InputError

if TYPE_CHECKING:
    from patrec.data import Dataset


def select(
    context: Context,
    data: Data,
    keep: Annotated[
        int | None, Option(metavar="N", min=1, help="How many. Default: a number is suggested.")
    ] = None,
    sensors: Annotated[
        Path | None, Option(metavar="FILE", help="CSV of sensor, cost and maybe its columns.")
    ] = None,
    sensor_size: Annotated[
        int | None, Option(metavar="K", min=1, help="Every K consecutive columns are a sensor.")
    ] = None,
    sensor_pattern: Annotated[
        str | None,
        Option(metavar="REGEX", help="Finds the sensor in a column's name, such as ^[^_]+."),
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="X", min=0, help="The most that those kept may cost.")
    ] = None,
    loss: Annotated[
        Path | None,
        Option(metavar="FILE", help="CSV of what mistakes cost: select for the least mean loss."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the columns here, for `train --columns`.")
    ] = None,
    label: Label = None,
    group: Group = None,
    time: Time = None,
    ignore: Ignore = None,
    use: Use = None,
    seed: Seed = 0,
    sheet: Sheet = None,
    recording: Recording = None,
    encoding: Encoding = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Say which columns or whole sensors to keep, with the accuracy against their number."""
    if sensor_size and sensor_pattern is not None:
        raise InputError("Give --sensor-size or --sensor-pattern, not both.")
    if out:
        check_target(out, [*data, sensors, loss])
    check_report(report, [*data, sensors, loss], out)
    from patrec.recognizer.selecting import select_features

    reading: dict[str, Any] = {"label": label, "group": group, "time": time, "sheet": sheet}
    reading |= {"recording": recording, "encoding": encoding}
    samples = read_sample(data, ignore, seed=seed, **reading).data
    with noting() as notes:
        found = select_features(
            samples,
            keep=keep,
            sensors=sensor_size or sensor_pattern,
            sensor_file=sensors,
            budget=budget,
            loss=None if loss is None else patrec.decide.read_loss(loss, encoding),
            use=use or (),
            encoding=encoding,
            random_state=seed,
            verbose=True,
        )
    options = [(name, value) for name, value in reading.items() if value]
    options += [("ignore", name) for name in ignore or ()]
    options += [("loss", str(loss))] if loss else []
    kept = {name.casefold() for name in found.selected}
    options += [("use", name) for name in use or () if name.casefold() in kept]
    if out:
        write_table(found.table(), out)
    options += [("columns", str(out))] if out else [("only", name) for name in found.selected]
    words = [word for name, value in options for word in (f"--{name}", value)]
    files = [
        f"./{each}" if str(each).startswith("-") and each.name != "-" else str(each)
        for each in data
    ]
    command = shlex.join(["patrec", "train", *files, *words, "--out", "model.patrec"])
    facts = found.facts() | {"command": command, "warnings": [*samples.notes, *notes]}
    print_result(f"{found.summary()}\n\nTo train on these:\n{command}", facts, as_json)
    write_report(
        report,
        lambda: patrec.report.selection_report(
            found, samples, columns_file=out, data_files=data, options=given_options(context)
        ),
    )


def only_selected(
    samples: "Dataset", names: list[str], file: Path | None, encoding: str | None
) -> "Dataset":
    """With a note that goes into the model, as its validation cannot see how they were chosen."""
    from patrec.data.narrowing import narrowed, read_columns

    kept = narrowed(samples, [*names, *(read_columns(file, encoding) if file else ())])
    if len(kept.columns) == len(samples.columns):
        return kept
    caveat = (
        f"Only {len(kept.columns):,} of {len(samples.columns):,} columns are used. If they were "
        "chosen on these samples, the accuracy here flatters: go by that of `patrec select`, or "
        "`evaluate` on new data."
    )
    note([caveat])
    return replace(kept, notes=(*kept.notes, caveat))
