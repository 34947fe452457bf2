"""Formats that are not text, told by their first bytes."""

import re
from collections.abc import Callable
from dataclasses import replace

from patrec.data.dataset import Dataset
from patrec.data.guards import RowSource, open_zip
from patrec.data.matlab import is_matlab, read_matlab
from patrec.data.model_file import MANIFEST
from patrec.data.npy import is_npz, read_npy, read_npz
from patrec.data.parquet import read_feather, read_parquet
from patrec.data.roles import Request
from patrec.data.source import SAVE_AS, Source
from patrec.data.workbook import OLD_EXCEL, is_workbook, read_workbook

_READERS = {
    OLD_EXCEL: read_workbook,
    b"PAR1\x15": read_parquet,
    b"ARROW1\0": read_feather,
    b"\x93NUMPY": read_npy,
}
_UNPACK = "Unpack it, and give the files or the folder."
# Each pattern has bytes that no table of text starts with.
_REFUSED = {
    rb"MATLAB 7\.3 MAT|.{124}\0\x02IM": (
        "a MATLAB file of version 7.3",
        "Save it again in MATLAB: save('data.mat', '-v7').",
    ),
    rb"\x89HDF": ("an HDF5 file", SAVE_AS),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": (
        "a single image",
        "Give the folder that holds the images, with a subfolder for each class.",
    ),
    rb"%PDF-": ("a PDF document", SAVE_AS),
    rb"BZh[1-9]1AY": ("a bzip2 archive", _UNPACK),
    rb"\xfd7zXZ": ("an xz archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \0]{1,2}[0\0]": ("an archive", _UNPACK),
    rb"<\?xml": ("an XML document", SAVE_AS),
    rb"SQLite format 3\0": ("an SQLite database", SAVE_AS),
    rb"PARE.*PARE\Z": ("an encrypted Parquet file", "Save a copy without encryption."),
    rb"\x80[\x02-\x05]": (
        "a Python pickle",
        f"Loading one can run any code. {SAVE_AS}",
    ),
}


def read_binary(source: Source, request: Request) -> Dataset | None:
    """None for a file that may be text."""
    reader = reader_for(source)
    if request.sheet is not None and reader not in (read_workbook, read_matlab, read_npz):
        source.note("is no workbook, so --sheet does not apply to it.")
        request = replace(request, sheet=None)
    return reader(RowSource(source.name, source.data, source.notes), request) if reader else None


def reader_for(source: Source) -> Callable[[Source, Request], Dataset] | None:
    """None for a file that may be text; an error for a kind that holds no table to read."""
    for pattern, (kind, remedy) in _REFUSED.items():
        if re.match(pattern, source.data, re.DOTALL):
            raise source.error(f"is {kind}, which patrec does not read. {remedy}")
    if source.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = open_zip(source)
        if is_workbook(archive):
            return read_workbook
        if is_npz(archive):
            return read_npz
        if archive.namelist()[:1] == [MANIFEST]:
            raise source.error("is a patrec model, not data. Check the order of the files.")
        raise source.error(f"is a zip archive, but no Excel workbook or .npz file. {_UNPACK}")
    if is_matlab(source):
        return read_matlab
    return next((each for start, each in _READERS.items() if source.data.startswith(start)), None)
