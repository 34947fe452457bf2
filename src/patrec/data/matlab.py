"""MATLAB's .mat files up to version 7."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from patrec.data.cells import canonical
from patrec.data.dataset import Dataset
from patrec.data.guards import reading_as
from patrec.data.matrices import read_variables
from patrec.data.npy import checked_sparse
from patrec.data.roles import Request
from patrec.data.source import Source
from patrec.data.variables import Variables

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
# How many plain parts (flags, shape, name, values …) stand before any arrays within an array.
_PLAIN_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _SPARSE: 6, _FUNCTION: 3}
_CONVERT = (
    "which only MATLAB can read. Export a table with writetable, or convert with table2array, "
    "double or cellstr."
)


def is_matlab(source: Source) -> bool:
    # Version 4 has no signature, but starts with a small number.
    is_version_4 = (
        source.name.lower().removesuffix(".gz").endswith(".mat") and b"\0\0" in source.data[:4]
    )
    return (
        is_version_4
        or source.data[124:_HEADER] in (b"\0\1IM", b"\1\0MI")
        or source.data.startswith(b"MATLAB 5.0 MAT")
    )


def read_matlab(source: Source, request: Request) -> Dataset:
    from scipy.io import loadmat

    variables = Variables(source, is_matlab=True)
    with reading_as(source, "a MATLAB file"):
        is_version_4 = b"\0" in source.data[:4]
        for content in [source.data] if is_version_4 else _single_variables(variables, source.data):
            for name, value in loadmat(io.BytesIO(content)).items():
                if not name.startswith("__"):
                    _add(variables, name, value)
    return read_variables(variables, request)


def _single_variables(variables: Variables, data: bytes) -> Iterator[bytes]:
    """Each variable as a file of its own, unpacked within the limits and checked."""
    if len(data) < _HEADER:
        raise ValueError("it ends in its header")
    order = "<" if data[126:_HEADER] == b"IM" else ">"
    position, unpacked = _HEADER, 0
    while position < len(data):
        kind, size = struct.unpack_from(order + "II", data, position)
        end = position + 8 + size
        if end > len(data):
            raise ValueError("a variable ends too soon")
        element = memoryview(data)[position:end]
        if kind == _COMPRESSED:
            start = zlib.decompressobj().decompress(element[8:1024], 8)
            size = 8 + struct.unpack_from(order + "I", start, 4)[0]
            variables.source.check_size(unpacked=(unpacked := unpacked + size))
            # With room to spare, the stream is read to its checksum, unless it is too long.
            element = memoryview(zlib.decompressobj().decompress(element[8:], size + 8))
        kind, body = next(_parts(element, order))
        if kind != _MATRIX or len(element) >= len(body) + 16:
            raise ValueError("a variable is not one array")
        if _check_array(variables.source, body, order) == _OPAQUE:  # SciPy would lose its name.
            _, name, _, what, *_ = (
                bytes(part).decode("latin-1") for _, part in _parts(body, order)
            )
            variables.unreadable[name] = f"a MATLAB {what}, {_CONVERT}"
        else:
            yield data[:_HEADER] + element
        position = end


def _parts(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the bytes of each element."""
    position, tag = 0, order + "II"
    while position < len(data):
        kind, size = struct.unpack_from(tag, data, position)
        if kind >> 16:  # Up to four bytes share eight with their type and size.
            kind, size, start, end = kind & 0xFFFF, kind >> 16, position + 4, position + 8
        else:
            start, end = position + 8, position + 8 + size + -size % 8
        if start + size > min(end, len(data)):
            raise ValueError("a variable ends too soon")
        yield kind, data[start : start + size]
        position = end


def _check_array(source: Source, body: memoryview, order: str) -> int:
    """Its class. SciPy trusts the types and shapes in a file, and wrong ones crash the process."""
    if not body:
        return 0
    parts = list(_parts(body, order))
    flags = struct.unpack(order + "II", parts[0][1])[0]
    kind, is_complex = flags & 0xFF, bool(flags & 0x800)
    plain = _PLAIN_PARTS.get(kind, 4) + (is_complex and _SPARSE <= kind < _FUNCTION)
    shape = (
        (1,) if kind == _OPAQUE else struct.unpack(f"{order}{len(parts[1][1]) // 4}I", parts[1][1])
    )
    count, inner = math.prod(shape), int(kind in (_FUNCTION, _OPAQUE))
    source.check_size(cells=count)
    if kind == _CELL:
        inner = count
    elif kind in (_STRUCT, _OBJECT):
        (name_length,) = struct.unpack(order + "I", parts[plain - 2][1])
        inner = count * (len(parts[plain - 1][1]) // name_length)
    is_whole = 0 < kind <= _OPAQUE and len(parts) == plain + inner
    if not is_whole or not all(part in _PLAIN_TYPES for part, _ in parts[:plain]):
        raise ValueError("a variable lacks some of its parts")
    if kind != _OPAQUE and (len(shape) < 2 or (kind != _SPARSE and count > 8 * len(body))):
        raise ValueError("a variable has a wrong shape")
    for part, content in parts[plain:]:
        if part != _MATRIX:
            raise ValueError("a cell is no array")
        _check_array(source, content, order)
    return int(kind)


def _add(variables: Variables, name: str, value: Any) -> None:
    """A struct adds each of its fields; of an array of structs, each is like a cell array."""
    if hasattr(value, "toarray"):
        variables.arrays[name] = checked_sparse(variables.source, value)
    elif type(value) is not np.ndarray:
        variables.unreadable[name] = f"a MATLAB object, {_CONVERT}"
    elif not value.size:
        return
    elif value.dtype.names:
        for field in value.dtype.names:
            _add(
                variables,
                f"{name}.{field}",
                value[field].item() if value.size == 1 else value[field],
            )
    elif (array := _cells(value) if value.dtype == object else _plain(value)) is not None:
        variables.arrays[name] = array
    elif value.dtype.kind == "c":
        variables.unreadable[name] = (
            "complex numbers. Save their abs, or real and imag side by side."
        )
    else:
        variables.unreadable[name] = (
            "a cell array of mixed content. Give each cell one number or text, or each a matrix."
        )


def _plain(value: Any) -> Any:
    if type(value) is not np.ndarray or value.dtype.kind not in "fiubU":
        return None
    if value.dtype.kind == "U":
        return value.astype(object) if value.ndim < 3 else None
    return value.astype(value.dtype.newbyteorder("="), copy=False)


def _cells(value: Any) -> Any:
    """Single numbers and texts as an array of text, or matrices as a list; None for a mixture."""
    cells = [_plain(cell) for cell in value.flat]
    if any(cell is None for cell in cells) or value.ndim > 2:
        return None
    if all(cell.size <= 1 for cell in cells):
        text = [
            "" if not cell.size else cell.item() if cell.dtype == object else _number(cell)
            for cell in cells
        ]
        return np.array(text, dtype=object).reshape(value.shape)
    if 1 in value.shape and all(c.size and c.ndim == 2 and c.dtype != object for c in cells):
        return cells
    return None


def _number(cell: Any) -> str:
    return "" if np.isnan(cell.item()) else canonical(str(cell.flat[0]))
