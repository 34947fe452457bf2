"""Formats that are not text, told by their first bytes."""

from patrec.data.dataset import Dataset
from patrec.data.roles import Request
from patrec.data.source import SAVE_AS, Source

OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or another zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"\x93NUMPY": "a NumPy file",
    b"MATLAB 5.0": "a MATLAB file",
    b"MATLAB 7.3": "a MATLAB file",
    b"\x89HDF": "an HDF5 file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"%PDF": "a PDF document",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"<?xml": "an XML document",
}


def read_binary(source: Source, request: Request) -> Dataset | None:
    """None for a file that may be text."""
    for magic, kind in OTHER_FORMATS.items():
        if source.data.startswith(magic):
            raise source.error(f"is {kind}, which patrec does not read. {SAVE_AS}")
    return None
