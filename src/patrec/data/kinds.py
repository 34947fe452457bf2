"""What one file's samples are: its rows, recordings, strings, an image, or the files it lists."""

from dataclasses import replace
from pathlib import Path

from patrec.data.dataset import Dataset
from patrec.data.folder import read_listed
from patrec.data.formats import parse
from patrec.data.images import is_image, read_image
from patrec.data.listing import may_list_files, read_listing
from patrec.data.long import doubts, evident_recording, read_long, recordings_in, usual_recording
from patrec.data.recording_files import as_recording, by_itself
from patrec.data.roles import Request
from patrec.data.source import Source, listed, open_source
from patrec.data.strings import evident_strings, read_strings
from patrec.errors import InputError

LARGEST_LISTING = 2**25  # bytes


def read_samples(path: Path, request: Request) -> tuple[Dataset, bool]:
    """The file's data, and whether it is LIBSVM text."""
    return samples_in(open_source(path), path, request)


def samples_in(source: Source, path: Path, request: Request) -> tuple[Dataset, bool]:
    if is_image(source):
        return read_image(source, path, request), False
    if request.strings or (request.layout and request.layout.kind == "strings"):
        names = string_names(source, request)
        return read_strings(source, request, names[0], names), False
    if request.recording:
        return read_long(source, request, request.recording), False
    try:
        data, is_sparse = parse(source, request)
    except InputError:
        # A listing lacks the columns that a model needs, and its names may look like bad numbers.
        if (files := _listed(source, path, request)) is None:
            raise
        return files, False
    if is_sparse or data.kind != "table":
        return data, is_sparse
    if request.layout:
        is_stepwise = request.layout.kind == "recordings"
        return for_recordings_model(source, path, data, request) if is_stepwise else data, False
    if may_list_files(data) and (files := _listed(source, path, request)):
        return files, False
    if column := evident_recording(data):
        return read_long(source, request, column), False
    if strings := evident_strings(source, data, request):
        return strings, False
    return replace(data, notes=(*data.notes, *doubts(source, data))), False


def _listed(source: Source, path: Path, request: Request) -> Dataset | None:
    if len(source.data) > LARGEST_LISTING or not (listing := read_listing(source, path, request)):
        return None
    if not request.layout:
        listing.source.note(
            "the samples are the files that it lists. "
            "To read it as a table of features, --ignore the column that names them."
        )
    return read_listed(listing, request)


def string_names(source: Source, request: Request) -> list[str]:
    """The column of strings, and then other names that help to find the header."""
    layout = request.layout
    known = [*layout.columns, *layout.unused] if layout else []
    if not (column := request.strings or next(iter(known), None)):
        raise source.error("may hold the model's strings in any column. Give --strings.")
    return [column, *known, *request.label_names()]


def for_recordings_model(source: Source, path: Path, table: Dataset, request: Request) -> Dataset:
    """A long table if it has a column that names recordings, and else a single recording."""
    if request.layout and (column := usual_recording(table.extras.columns, request.layout)):
        return recordings_in(source, table, request, column)
    if table.y is not None and table.y.nunique() > 1:
        raise source.error(
            f"has several classes ({listed(table.y.dropna().unique())}), so it is not one "
            "recording. Say with --recording which column tells the recordings apart."
        )
    roles = {cells.name: cells for cells in (table.y, table.groups) if cells is not None}
    table = replace(table, extras=table.extras.assign(**{str(k): v for k, v in roles.items()}))
    notes = Source(source.name)
    notes.note("read as one recording. If it holds several, give --recording.")
    return by_itself(notes, path, as_recording(source, table), request)
