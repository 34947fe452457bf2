"""What all binary formats share: refusals, limits and damage."""

import gzip
import io
import pickle
import struct
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

from patrec.data import read, read_cells, source
from patrec.errors import InputError

FRAME = pd.DataFrame({"a": [1.5, 2.5, 3.5], "b": [4, 6, 5], "label": ["p", "q", "p"]})
X = FRAME[["a", "b"]].to_numpy()
NESTED = {"X": sparse.csc_array(X), "y": FRAME["label"].to_numpy(object), "s": {"t": "text"}}


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


FILES = {
    "xlsx": saved(lambda file: FRAME.to_excel(file, index=False, engine="openpyxl")),
    "ods": saved(lambda file: FRAME.to_excel(file, index=False, engine="odf")),
    "parquet": saved(FRAME.to_parquet),
    "feather": saved(FRAME.to_feather),
    "mat": saved(lambda file: savemat(file, NESTED)),
    "packed mat": saved(lambda file: savemat(file, NESTED, do_compression=True)),
    "npy": saved(lambda file: np.save(file, np.column_stack([X, [1, 2, 1]]))),
    "npz": saved(lambda file: np.savez(file, X=X, y=[1, 2, 1])),
}
every_format = pytest.mark.parametrize("content", FILES.values(), ids=FILES)


@every_format
def test_the_content_tells_the_format_under_gzip_too(write, content):
    assert read(write(gzip.compress(content))).X.to_numpy().tolist() == X.tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "-v7"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"%PDF-1.7", "PDF"),
        (pickle.dumps(FRAME), "pickle"),
        (zipped({"a.csv": "a,b"}), "zip archive.*Unpack"),
        (zipped({"manifest.json": "{}", "0.npy": ""}), "model, not data"),
    ],
    ids=range(6),
)
def test_other_kinds_are_refused_by_name(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(content))


@pytest.mark.parametrize("name", ["PAR1", "BMI", "ARROW1", "PARE", "GIF", "MATLAB"])
def test_a_column_may_be_named_like_a_signature(write, name):
    assert list(read(write(f"{name},label\n1,p\n2,q\n")).X) == [name]


def test_a_loss_is_text_or_a_workbook(write):
    with pytest.raises(InputError, match="neither text nor a workbook"):
        read_cells(write(FILES["parquet"]))


def test_a_sheet_for_a_file_without_sheets_is_noted(write):
    assert "--sheet does not apply" in read(write("a,label\n1,p\n"), sheet="2").notes[0]


@pytest.mark.parametrize(
    ("limit", "forms"),
    [
        ("MOST_BYTES", ["xlsx", "ods", "parquet", "packed mat", "npz"]),
        ("MOST_CELLS", ["parquet", "feather", "mat", "npy", "npz"]),
        ("MOST_COLUMNS", ["parquet", "feather", "mat", "npy", "npz"]),
    ],
)
def test_each_limit_holds(write, monkeypatch, limit, forms):
    monkeypatch.setattr(source, limit, 1)
    monkeypatch.setattr(source, "_check_bytes", lambda *_: None)  # of the file as it is stored
    for form in forms:
        with pytest.raises(InputError, match=r"more than 1 .*the limit"):
            read(write(FILES[form]))


def claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(lambda file: np.lib.format.write_array_header_1_0(file, header))


def packed_claim(size):
    packed = zlib.compress(struct.pack("<II", 14, size))
    return FILES["mat"][:128] + struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (claiming((10**6, 10**6)), "which is the limit"),
        (claiming((10**4, 10**4)), "cut off"),
        (zipped({"X.npy": claiming((10**6, 10**6))}), "which is the limit"),
        (packed_claim(2**32 - 8), "cut off"),
        (
            saved(lambda file: savemat(file, {"X": sparse.csc_array((10**8, 10))})),
            "which is the limit",
        ),
    ],
    ids=range(5),
)
def test_a_small_file_that_claims_a_huge_shape_is_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(content))


@every_format
def test_a_file_that_is_cut_off_is_refused(write, content):
    for lost in (3, 20, len(content) // 3):
        with pytest.raises(InputError, match="damaged or cut off"):
            read(write(content[:-lost]))


CHANGES = st.lists(
    st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=4
)


def changed(content, changes):
    content = bytearray(content)
    for share, byte in changes:
        content[int(share * len(content))] = byte
    return bytes(content)


@every_format
@given(changes=CHANGES)
def test_changed_bytes_give_data_or_an_input_error(tmp_path_factory, content, changes):
    if content.startswith(b"PK") and len(changes) > 1:  # Past the checksums, to the parser.
        parts = unzipped(content)
        for name in parts.keys() & {"xl/worksheets/sheet1.xml", "content.xml", "X.npy"}:
            parts[name] = changed(parts[name], changes)
        content = zipped(parts)
    else:
        content = changed(content, changes)
    path = tmp_path_factory.getbasetemp() / "changed"
    path.write_bytes(content)
    with suppress(InputError):
        read(path)
