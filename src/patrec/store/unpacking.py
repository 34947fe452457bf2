"""Reading the entries of the zip file, in memory that is in proportion to its size."""

import io
import json
import math
import os
import zipfile
from typing import Any, BinaryIO

import numpy as np

from patrec.arrays import Array
from patrec.data.model_file import MANIFEST

_ZIP_START = b"PK\x03\x04"
_MOST_BYTES = 2**33  # unpacked
_MOST_MANIFEST_BYTES = 2**28
# A model that someone has packed again shrinks far less than this.
_MOST_GROWTH, _SMALL_BYTES = 50, 2**24
_MOST_DEPTH = 100
_MOST_CHARACTERS = 2**24  # in arrays of text, where each item takes the room of the longest
_HEADERS = {
    (1, 0): np.lib.format.read_array_header_1_0,
    (2, 0): np.lib.format.read_array_header_2_0,
}


def unzipped(file: BinaryIO) -> zipfile.ZipFile:
    start = file.read(len(_ZIP_START))
    if start != _ZIP_START:
        raise ValueError("it is not a zip archive" if start else "it is empty")
    if not zipfile.is_zipfile(file):
        raise ValueError("its end is cut off")
    archive = zipfile.ZipFile(file)
    if MANIFEST not in archive.namelist():
        raise ValueError(f"it has no {MANIFEST}")
    most = min(_MOST_BYTES, _SMALL_BYTES + _MOST_GROWTH * file.seek(0, os.SEEK_END))
    if (
        sum(entry.file_size for entry in archive.infolist()) > most
        or archive.getinfo(MANIFEST).file_size > _MOST_MANIFEST_BYTES
    ):
        raise ValueError("it would unpack to more than any model needs")
    return archive


def read_manifest(archive: zipfile.ZipFile) -> Any:
    match manifest := json.loads(_content(archive, MANIFEST)):
        case {"format": "patrec", "format_version": int()}:
            return manifest
    raise ValueError(f"its {MANIFEST} is another program's")


def check_extent(encoded: Any) -> None:
    """Refuse an encoded model that would take far more room when decoded."""
    level, arrays, characters = [encoded], set(), 0
    for _ in range(_MOST_DEPTH):
        for node in level:
            match node:
                case {"array": str(name)} if name in arrays:
                    raise ValueError(f"it uses {name} twice")
                case {"array": str(name)}:
                    arrays.add(name)
            match node:
                case {"items": items, "text": text} if text:
                    characters += len(items) * max(map(str.__len__, items), default=0)
        if characters > _MOST_CHARACTERS:
            raise ValueError("its labels are longer than any model needs")
        children = (node.values() if isinstance(node, dict) else node for node in level)
        if not (
            level := [
                child for each in children for child in each if isinstance(child, dict | list)
            ]
        ):
            return
    raise ValueError("it is nested deeper than any model")


def read_array(archive: zipfile.ZipFile, name: str) -> Array:
    content = _content(archive, name)
    stream = io.BytesIO(content)
    shape, _, dtype = _HEADERS[np.lib.format.read_magic(stream)](stream)
    # NumPy sets aside what the header claims before it reads. It refuses objects by itself.
    if not dtype.hasobject and (
        dtype.kind not in "biufmMS"
        or not dtype.itemsize
        or math.prod(shape) * dtype.itemsize != len(content) - stream.tell()
    ):
        raise ValueError(f"its {name} does not hold the numbers that its header names")
    stream.seek(0)
    array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the entry's stated size, and its CRC is checked."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it was packed again, by a method other than deflate")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)
