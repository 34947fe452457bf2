"""Round trips and fuzzing of delimited text and LIBSVM, in one block and in many."""

import csv
import gzip
import io
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.data import Layout, blocks, body, read
from patrec.errors import InputError

BLOCK_BYTES = st.sampled_from([1, 40, 2**20])
NUMBERS = st.floats(allow_infinity=False) | st.floats(-1e3, 1e3).map(lambda x: round(x, 2))
LABELS = st.text("pq是é ,;|\t\"'", min_size=1).filter(lambda label: label == label.strip())
VALID = [
    b'# run 2\nid,a,b,label\n,V,V,\ns1,1.5,-2,air\ns2,,3e2,"c,o"\ns3,2,NaN,air\n',
    "a;b;label\r\n1,5 V;1.234,5;é\r\n2 V;−3;q\r\n;;\r\n".encode(),
    b'  1.5  2 "p q"\n -2.5  3 r\n  0.5  4 r\n',
    b"+1;10 1:0.5 3:2 # first\n-1;20 qid:1 2:1e3\n1;5\n",
]
PIECES = [*(bytes([byte]) for byte in b',;\t "#:\n\r.-19e%\0\xff'), b"", b'""', b"nan", b"\n\n"]


@pytest.fixture(scope="module")
def read_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "data"

    def read_bytes(content, block_bytes=2**20, **options):
        path.write_bytes(content)
        with (
            patch.object(blocks, "BLOCK_BYTES", block_bytes),
            patch.object(body, "_BYTES_A_COLUMN", 0),
        ):
            return read(path, **options)

    return read_bytes


@st.composite
def mutated(draw):
    content = draw(st.sampled_from(VALID))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.integers(0, 3))
        content = content[:start] + draw(st.sampled_from(PIECES)) + content[end:]
    return content


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(NUMBERS, NUMBERS, LABELS | st.just("p\nq")), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "|."]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n", "\n# a comment\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    block_bytes=BLOCK_BYTES,
)
def test_a_table_reads_back_exactly(
    read_bytes, rows, marks, quoting, line_end, encoding, pack, block_bytes
):
    text, (delimiter, decimal) = io.StringIO(), marks
    cells = [(*(str(x).replace(".", decimal) for x in row[:2]), row[2]) for row in rows]
    for row in [("a", "b", "label"), *cells]:
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(row)
    content = pack(text.getvalue().replace("\r\n", line_end).encode(encoding))
    data = read_bytes(content, block_bytes, encoding=encoding if encoding == "gb18030" else None)
    np.testing.assert_array_equal(data.X, [row[:2] for row in rows])
    assert data.y.tolist() == [row[2] for row in rows]


@given(
    rows=st.lists(st.lists(NUMBERS | st.just(0.0), min_size=3, max_size=3), max_size=8),
    first=st.sampled_from([0, 1]),
    space=st.sampled_from([" ", "\t", "  "]),
    line_end=st.sampled_from(["\n", " \r\n", " # 1:2\n\n"]),
    block_bytes=BLOCK_BYTES,
)
def test_libsvm_reads_back_exactly(read_bytes, rows, first, space, line_end, block_bytes):
    rows = [[1, 2, 3], *rows]
    lines = [
        [f"{number};{number / 2}", *(f"{i}:{x}" for i, x in enumerate(row, first) if x)]
        for number, row in enumerate(rows)
    ]
    data = read_bytes("".join(space.join(line) + line_end for line in lines).encode(), block_bytes)
    np.testing.assert_array_equal(data.X, rows)
    assert data.y.astype(int).tolist() == (2 * data.amounts).tolist() == list(range(len(rows)))


def outcome(read_bytes, *arguments, **options):
    try:
        data = read_bytes(*arguments, **options)
    except InputError:
        return None
    labels = None if data.y is None else data.y.to_csv()
    return data.X.to_csv(), labels, data.extras.to_csv(), data.notes


@settings(max_examples=200)
@given(mutated(), st.sampled_from([None, Layout(("a", "b"), frozenset(), "label")]))
def test_a_damaged_file_fares_alike_on_every_path(read_bytes, content, layout):
    whole = outcome(read_bytes, content, layout=layout)
    assert outcome(read_bytes, content, 1, layout=layout) == whole
    with patch.object(body, "split_regular", return_value=None):
        assert outcome(read_bytes, content, layout=layout) == whole


@settings(max_examples=200)
@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_any_bytes_are_read_or_refused_cleanly(read_bytes, content):
    with suppress(InputError):
        assert len(read_bytes(content).X) > 0


def test_identifiers_and_labels_of_a_long_file_are_kept(read_bytes):
    ids = [f"s{number}" for number in range(3000)]
    labels = ["", *("pq"[number % 2] for number in range(2999))]
    rows = "".join(f"{id} ,{id},{i},{labels[i]}\n" for i, id in enumerate(ids))
    data = read_bytes(f"id,tag,a,label\n{rows}NA,,0,p\n".encode(), 5000, ignore=["tag"])
    assert data.X["id"].fillna("").tolist() == data.extras["tag"].tolist() == [*ids[1:], ""]
    assert data.X["a"].tolist() == [*range(1, 3000), 0]
    assert data.y.tolist() == [*labels[1:], "p"]
    assert data.X["id"].dtype == data.y.dtype == data.extras["tag"].dtype == object


def test_a_fault_in_a_late_block_has_its_line(read_bytes):
    rows = b"a,label\n" + b"1,p\n\n" * 500
    for fault in b"ERR,p\n", b"1\n", b'1,"p\n':
        with pytest.raises(InputError, match="line 1002: "):
            read_bytes(rows + fault + b"2,q\n" * 100, 300)
