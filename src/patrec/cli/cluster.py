"""The command that finds classes in unlabelled samples, or in an image."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import patrec
from patrec.cli.app import announcing_compilation, read_sample
from patrec.cli.interrupt import tidying_up
from patrec.cli.options import Encoding, Ignore, Json, Recording, Report, Seed, Sheet, StepTime, Use
from patrec.cli.output import check_target, noting, print_result, tell, write_table
from patrec.cli.reporting import check_report, given_options, write_report
from patrec.errors import InputError

if TYPE_CHECKING:
    from patrec.cluster.images.segments import Segments

_DATA = "Tables, workbooks, series files or folders; - is standard input. Or one image."
_METHODS = (
    "cmeans, fuzzy, gaussian, isodata, threshold, maxmin, relation; or a linkage: "
    "single, complete, median, centroid, average, ward."
)


def cluster(
    context: Context,
    data: Annotated[list[Path], Argument(metavar="DATA", help=_DATA)],
    method: Annotated[str, Option(metavar="NAME", help=_METHODS)] = "cmeans",
    clusters: Annotated[str, Option(metavar="N", help="How many, or auto.")] = "auto",
    scale: Annotated[
        str, Option(metavar="HOW", help="Of the columns: auto, standard or none.")
    ] = "auto",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV or the segmented image here.")
    ] = None,
    label: Annotated[
        str | None,
        Option(metavar="COL", help="Known classes to score against. Default: label or class."),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Not a feature, nor the name of a recording.")
    ] = None,
    ignore: Ignore = None,
    use: Use = None,
    seed: Seed = 0,
    sheet: Sheet = None,
    recording: Recording = None,
    time: StepTime = None,
    encoding: Encoding = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Find and describe clusters: a row of CSV for each sample, or a segmented image."""
    is_number = clusters.isdecimal() and len(clusters) < 20 and int(clusters) > 0
    if clusters.lower() != "auto" and not is_number:
        raise InputError(f'--clusters takes auto or a whole number from 1, not "{clusters}".')
    if out:
        check_target(out, data)
    check_report(report, data, out)
    from patrec.cluster import find_clusters
    from patrec.cluster.analysis.methods import method_name
    from patrec.data.images import is_image_file

    settings: dict[str, Any] = {"method": method_name(method), "random_state": seed}
    settings["n_clusters"] = int(clusters) if is_number else "auto"
    reading = {"label": label, "group": group, "time": time, "sheet": sheet}
    reading |= {"recording": recording, "encoding": encoding}
    typed: dict[str, Any] = {"data_files": data, "options": given_options(context)}
    if len(data) == 1 and is_image_file(data[0]):
        for_tables = reading | {"ignore": ignore, "use": use, "scale": scale != "auto"}
        if given := [name for name, value in for_tables.items() if value]:
            raise InputError(
                f"--{given[0]} is for tables, but {data[0]} is an image. Leave it out."
            )
        segments = _segment(data[0], out, report, settings, as_json)
        return write_report(report, lambda: patrec.report.image_report(segments, data[0], **typed))

    options: dict[str, Any] = {**reading, "needs_labels": False}
    sampled = read_sample(data, ignore, seed=seed, **options)
    samples = sampled.data
    with noting() as notes, announcing_compilation():
        try:
            found = find_clusters(samples, scale=scale, use=use or (), **settings)  # type: ignore[arg-type]
        except InputError as error:
            raise InputError(f"{data[0]}: {error}") from None
    facts = found.facts() | {"warnings": [*samples.notes, *notes]}
    identifiers = found.identifiers if samples.kind == "table" else []
    numbers = [name for name in identifiers if samples.X[name].dtype == float]
    # As a number, 007 has become 7.
    if numbers and sampled.is_whole and all(path.is_file() for path in data):
        again = patrec.read(*data, ignore=[*(ignore or ()), *numbers], **options)
        samples = again if len(again.X) == len(samples.X) else samples
    table = found.table(samples)
    if not sampled.is_whole:
        table = table.rename(columns={"row": "row (input)"})
        table.insert(0, "row", sampled.places + 1)
    if out or not as_json:
        write_table(table, out)
    else:
        facts["assignments"] = table.astype(object).where(table.notna(), None).to_dict("records")
    if out or as_json:
        print_result(found.summary(), facts, as_json)
    else:
        tell(found.summary())
    return write_report(report, lambda: patrec.report.cluster_report(found, samples, **typed))


def _segment(
    image: Path, out: Path | None, report: Path | None, settings: dict[str, Any], as_json: bool
) -> "Segments":
    from patrec.atomic import replacing
    from patrec.cluster import segment_image
    from patrec.cluster.images.segments import name_beside, writer_for

    if out is None:
        out = name_beside(image)
        if image.exists():
            check_target(out, [image])
        check_report(report, [image], out)
    writer_for(out)
    with noting() as notes, announcing_compilation():
        segments = segment_image(image, **settings)
    with tidying_up(), replacing(out) as file:
        segments.write(file, out)
    facts = segments.facts() | {"out": str(out), "warnings": notes}
    print_result(f"{segments.summary()}\n{'Saved':<13}{out}", facts, as_json)
    return segments
