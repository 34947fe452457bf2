"""NumPy's .npy and .npz files. Arrays of objects are pickles, and are never loaded."""

import io
import math
from pathlib import PurePath
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from patrec.arrays import Array
from patrec.data.dataset import Dataset
from patrec.data.guards import open_zip, reading_as
from patrec.data.matrices import read_variables
from patrec.data.roles import Request
from patrec.data.source import Source
from patrec.data.variables import Variables

_SPARSE_PARTS = {"format.npy", "shape.npy", "data.npy"}  # As scipy.sparse.save_npz writes them.


def is_npz(archive: ZipFile) -> bool:
    return all(name.endswith(".npy") for name in archive.namelist() or [""])


def read_npy(source: Source, request: Request) -> Dataset:
    variables = Variables(source, is_matlab=False)
    with reading_as(source, "a NumPy file"):
        _load(variables, "array", io.BytesIO(source.data), len(source.data))
    return read_variables(variables, request)


def read_npz(source: Source, request: Request) -> Dataset:
    variables = Variables(source, is_matlab=False)
    archive = open_zip(source)
    with reading_as(source, "a NumPy file"):
        for entry in archive.infolist():
            with archive.open(entry) as stream:
                _load(variables, PurePath(entry.filename).stem, stream, entry.file_size)
        if set(archive.namelist()) >= _SPARSE_PARTS and not variables.unreadable:
            from scipy.sparse import load_npz

            variables.arrays = {"array": checked_sparse(source, load_npz(io.BytesIO(source.data)))}
    return read_variables(variables, request)


def checked_sparse(source: Source, matrix: Any) -> Any:
    """SciPy trusts the indices, and writes out of bounds with wrong ones."""
    source.check_size(cells=math.prod(matrix.shape))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("a sparse matrix has its indices out of order")
    if matrix.dtype.kind not in "fiub" or matrix.ndim != 2:
        raise source.error("has a sparse array that is no matrix of real numbers. Convert it.")
    return matrix.toarray() if 1 in matrix.shape else matrix


def _load(variables: Variables, name: str, stream: IO[bytes], size: int) -> None:
    npy = np.lib.format
    version = npy.read_magic(stream)
    # Version 3 differs from 2 only in the encoding of field names.
    read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if fault := _fault(dtype, shape):
        variables.unreadable[name] = fault
        return
    count = math.prod(shape)
    variables.source.check_size(cells=count * len(dtype.names or [name]))
    if count * dtype.itemsize != size - stream.tell():
        raise ValueError(f"the header promises {count:,} values, which the rest does not match")
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    if array.size:
        variables.arrays[name] = _plain(array)


def _fault(dtype: np.dtype[Any], shape: tuple[int, ...]) -> str | None:
    if dtype.hasobject:
        return (
            "Python objects, which only pickle could load, and that is not safe. "
            "Save text with .astype(str) and numbers with .astype(float)."
        )
    fields = [dtype[name] for name in dtype.names] if dtype.names else [dtype]
    if any(field.kind not in "fiubSUMm" for field in fields) or not dtype.itemsize:
        return f"the type {str(dtype)[:60]}. Save real numbers or text, one to a cell."
    is_matrix = sum(length > 1 for length in shape) > 1
    if (len(shape) > 2 and dtype.kind not in "fiub") or (is_matrix and dtype.kind in "VMm"):
        return f"{len(shape)} dimensions of text, times or records. Save it as a table."
    return None


def _plain(array: Array) -> Array:
    """In the machine's byte order and with text as `str` objects, as pandas needs them."""
    if array.dtype.names:
        fields = {name: _plain(array[name].ravel()) for name in array.dtype.names}
        records = np.empty(array.size, [(name, cells.dtype) for name, cells in fields.items()])
        for name, cells in fields.items():
            records[name] = cells
        return records
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    if array.dtype.kind == "U":
        return array.astype(object)
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        return array.astype(np.float64)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
