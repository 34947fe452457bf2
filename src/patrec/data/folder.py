"""What a folder holds: recordings, images or simply several files, and where its labels are."""

import posixpath
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from patrec.data import images
from patrec.data.dataset import Dataset
from patrec.data.formats import suffix_of
from patrec.data.listing import Catalogue, file_details, read_listing
from patrec.data.partitions import parquet_parts
from patrec.data.recording_files import SeveralSamples, read_recordings
from patrec.data.roles import Request
from patrec.data.source import Source, counted, listed, open_source
from patrec.data.tree import data_files, note_skipped
from patrec.errors import InputError

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".mat", ".npy"}
_LISTING_NAME = re.compile(
    r"label|class|index|list|files|manifest|meta|annot|truth|info|^(train|test|samples)\.|标签",
    re.I,
)
_FILE_HEADER = re.compile(rb"file|path|image", re.IGNORECASE)
_LARGEST_LISTING = 2**26  # bytes
_FEW = 5  # So few tables are all opened to see whether one is a listing.


def read_folder(source: Source, root: Path, request: Request) -> Dataset | list[Path]:
    """The samples, or else the files if each of them holds several. Notes go to `source`."""
    files = data_files(source, root)
    if not files:
        raise source.error("is a folder without data files. Check the path.")
    if parts := parquet_parts(files, request):
        source.note(f"read as {counted(len(parts), 'file')} with several samples in each.")
        return [root / file for file in parts]
    if listing := _listing_in(source, root, files, request):
        listing.source.notes[:0] = source.notes
        return read_listed(listing, request)
    files = _one_level(source, _one_medium(source, files))
    notes = list(source.notes)
    if _is_image(files[0]):
        return images.read_images(_by_subfolder(source, root, files, request), request)
    usual = Counter(map(suffix_of, files)).most_common(1)[0][0]
    sure = {*_TABLE_SUFFIXES, ".ts"}
    sure |= {usual} if usual in sure or sure.isdisjoint(map(suffix_of, files)) else set()
    doubtful = {file for file in files if suffix_of(file) not in sure}
    kind = request.layout.kind if request.layout else None
    is_flat = "/" not in files[0]
    if not (
        request.recording or request.strings or kind == "strings" or (kind == "table" and is_flat)
    ):
        try:
            return read_recordings(_by_subfolder(source, root, files, request), request, doubtful)
        except SeveralSamples:
            source.notes[:] = notes
    source.note(f"read as {counted(len(files), 'file')} with several samples in each.")
    return [root / file for file in files]


def read_listed(catalogue: Catalogue, request: Request) -> Dataset:
    source, files = catalogue.source, catalogue.files
    kinds = {_is_image(file): file for file in files}
    if len(kinds) > 1:
        raise source.error(
            f'lists both images ("{kinds[True]}") and recordings ("{kinds[False]}"). Keep one kind.'
        )
    if catalogue.label is None and request.label is None and all("/" in file for file in files):
        by_folder = _by_subfolder(source, catalogue.root, files, replace(request, group="file"))
        details = catalogue.details.assign(label=by_folder.details["label"])
        catalogue = replace(catalogue, details=details, label="label")
    return (images.read_images if True in kinds else read_recordings)(catalogue, request)


def _is_image(file: str) -> bool:
    return suffix_of(file) in images.SUFFIXES


def _listing_in(source: Source, root: Path, files: list[str], request: Request) -> Catalogue | None:
    tables = [file for file in files if "/" not in file and not _is_image(file)]
    if len(tables) > _FEW:
        suffixes = Counter(map(suffix_of, tables))
        named = [file for file in tables if _LISTING_NAME.search(file)]
        odd = [file for file in tables if suffixes[suffix_of(file)] == 1]
        headed = [file for file in tables if _has_file_header(root / file)]
        # What many files share is the mark of the recordings.
        tables = sorted(
            {file for some in (named, odd, headed) if len(some) <= _FEW for file in some}
        )
    listings = {}
    for file in tables if len(files) > 1 else []:
        if (root / file).stat().st_size > _LARGEST_LISTING:
            continue
        try:
            opened = open_source(root / file)
        except InputError:
            continue  # It is reported if it turns out to be a recording.
        if listing := read_listing(opened, root / file, replace(request, sheet=None), files):
            listings[file] = listing
    if len(listings) > 1:
        raise source.error(
            f"has several tables that list files: {listed(listings)}. "
            "Give the path of the one to use in place of the folder."
        )
    return next(iter(listings.values()), None)


def _has_file_header(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _FILE_HEADER.search(file.readline(500)) is not None
    except OSError:
        return False


def _one_medium(source: Source, files: list[str]) -> list[str]:
    """Images or tables, whichever there are more of. A plot for each recording is no sample."""
    pictures = [file for file in files if _is_image(file)]
    tables = [file for file in files if not _is_image(file)]
    if len(pictures) > len(tables):
        note_skipped(source, tables, "most files are images")
        return pictures
    note_skipped(source, pictures, "images among tables")
    return tables


def _one_level(source: Source, files: list[str]) -> list[str]:
    """The files in subfolders or those beside them, whichever there are more of."""
    inner = [file for file in files if "/" in file]
    outer = [file for file in files if "/" not in file]
    if len(outer) > len(inner):
        note_skipped(source, inner, "most files lie in no subfolder")
        return outer
    note_skipped(source, outer, "lying in no subfolder, which would give the class")
    return inner


def _by_subfolder(source: Source, root: Path, files: list[str], request: Request) -> Catalogue:
    if "/" not in files[0] or request.label is False:
        return Catalogue(source, root, file_details(files, {}))
    uppers, classes = zip(*(posixpath.split(posixpath.dirname(f)) for f in files), strict=True)
    columns = {"folder" if request.label else "label": list(classes)}
    group = None
    if len(set(uppers)) > 1:
        columns["part"] = [upper or "." for upper in uppers]
        if not request.group:
            group = "part"
            source.note(
                "each file's own folder is its class, and the folder above it is its group "
                f"({listed(dict.fromkeys(columns['part']))}). For another reading, give one of "
                "these folders, or a table that lists the files."
            )
    label = None if request.label else "label"
    return Catalogue(source, root, file_details(files, columns), label, group)
