"""The command that brings a model back after its sensors have drifted."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import patrec
from patrec.cli.app import announcing_compilation, load_model, read_data, save_model
from patrec.cli.options import (
    Data,
    Encoding,
    Ignore,
    Json,
    Model,
    Recording,
    Report,
    Sheet,
    StepTime,
)
from patrec.cli.output import check_target, note, noting, write_json, write_table
from patrec.cli.reporting import check_report, given_options, write_report
from patrec.errors import InputError


def recalibrate(
    context: Context,
    model: Model,
    data: Data,
    pick: Annotated[
        int | None, Option(metavar="N", min=1, help="List the N samples most worth labelling.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="That list, with its labels filled in.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="Take labels from this column; it may have gaps.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="CLASS", help="All the samples are of this known class.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The new model, or the list of --pick.")
    ] = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    recording: Recording = None,
    time: StepTime = None,
    encoding: Encoding = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Pick new samples to label, or make a model for today's sensors, with or without labels."""
    if sum(each is not None for each in (pick, labels, label, reference)) > 1:
        raise InputError("Give only one of --pick, --labels, --label and --reference.")
    if out is None and pick is None:
        raise InputError("Give --pick N for samples to label, or --out for the new model's file.")
    if out:
        check_target(out, [model, *data, labels])
    check_report(report, [model, *data, labels], out)
    typed: dict[str, Any] = {
        "model_file": model,
        "data_files": data,
        "options": given_options(context),
    }
    import pandas as pd

    from patrec.data.picks import read_labels
    from patrec.errors import closest_hint

    with noting() as notes, announcing_compilation():
        old = load_model(model)
        options = {"label": label, "sheet": sheet, "recording": recording, "encoding": encoding}
        samples = read_data(data, ignore, layout=old.layout_, time=time, **options)
        if pick is not None or out is None:
            rows = old.pick(samples, pick or 1)
            table = pd.DataFrame({"row": rows + 1, "label": ""})
            if "file" in samples.extras:
                table["file"] = samples.extras["file"].to_numpy()[rows]
            if as_json:
                write_json({"picks": table.to_dict("records"), "warnings": notes}, out)
            else:
                write_table(table, out)
            typed["picks_file"] = None if as_json else out
            return write_report(
                report, lambda: patrec.report.picking_report(old, samples, rows, **typed)
            )

        y: object = samples.y if label else None
        if labels:
            y = read_labels(labels, len(samples.X), encoding)
            if "file" in samples.extras:
                _check_files(labels, samples.extras["file"].tolist(), encoding)
        elif reference is not None:
            if reference not in map(str, old.classes_):
                hint = closest_hint(reference, old.classes_)
                raise InputError(f'The model has no class "{reference}". Check --reference.{hint}')
            y = [reference] * len(samples.X)
        elif not label and samples.y is not None:
            note([f'The labels are not used. For that, give --label "{samples.y.name}".'])
        new = old.recalibrated(samples, y)
    save_model(new, out, as_json)
    return write_report(
        report,
        lambda: patrec.report.recalibration_report(old, new, samples, y, new_file=out, **typed),
    )


def _check_files(labels: Path, files: list[str], encoding: str | None) -> None:
    """A file that was added to the folder after picking would shift the labels to other samples."""
    from patrec.bulk.writing import inert
    from patrec.data.cells import tidy
    from patrec.data.grid import read_cells
    from patrec.data.roles import find_columns

    header, *rows = read_cells(labels, encoding)
    if len(found := find_columns(header, ["row", "file"])) < 2:
        return
    for cells in (dict(zip(header, row, strict=False)) for row in rows):
        number, picked = int(float(cells[found["row"]])), cells.get(found["file"], "")
        file = str(files[number - 1])
        if picked and picked not in (tidy(file), tidy(inert(file))):
            raise InputError(
                f'{labels} has "{picked}" in row {number}, but in the data that row is "{file}". '
                "Give the data from which the rows were picked, or pick again."
            )
