import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

from patrec.data import Layout, read
from patrec.errors import InputError


def parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def saved(frame, form):
    getattr(frame, f"to_{form}")(stream := io.BytesIO())
    return stream.getvalue()


FRAME = pd.DataFrame(
    {
        "id": ["007", "008", "009"],
        "when": pd.to_datetime(["2024-03-01 08:00", "2024-03-01 09:30", "2024-03-02 00:00"]),
        "count": pd.array([1, None, 3], dtype="Int64"),
        "small": np.array([1, 2, 250], np.uint8),
        "half": np.array([0.5, np.nan, np.inf], np.float32),
        "ok": [True, False, True],
        "size": pd.Categorical(["low", None, "high"]),
        "grade": pd.Categorical([3, 1, 3]),
        "typed": ["1.5", "NA", " 2"],
        "day": [1, 1, 2],
        "label": ["01", "NA", "1"],
    }
)


@pytest.mark.parametrize("form", ["parquet", "feather"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": "day", "ignore": ["id"], "time": "when"},
        {"label": "ok"},
        {"layout": Layout(("small", "day", "size"), frozenset({"day", "size"}), "label")},
    ],
)
def test_a_typed_table_reads_like_its_csv_file(write, form, options):
    data = read(write(saved(FRAME, form), "typed"), **options)
    expected = read(write(FRAME.to_csv(index=False)), **options)
    assert_frame_equal(data.X, expected.X)
    assert_series_equal(data.y, expected.y)
    assert data.order == expected.order
    if "group" in options:
        assert_frame_equal(data.extras, expected.extras)
        assert_series_equal(data.groups, expected.groups)
        assert_series_equal(data.times, expected.times)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pa.array([1.0, None, 2.5]), ["1", "2.5"]),
        (pa.array([0.1, None, -0.0], pa.float32()), ["0.1", "0"]),
        (pa.array([2**62 + 1, None, 2**62]), [str(2**62 + 1), str(2**62)]),
        (pa.array([1, None, 2], pa.int8()), ["1", "2"]),
        (pa.array([Decimal("1.00"), None, Decimal("2.50")]), ["1", "2.5"]),
        (pa.array([True, None, False]), ["True", "False"]),
        (pa.array(["是".encode(), None, b"b"]), ["是", "b"]),
    ],
    ids=["double", "float", "int64", "int8", "decimal", "bool", "binary"],
)
def test_numeric_labels_are_canonical_and_null_is_no_label(write, labels, expected):
    data = read(write(parquet(a=[1, 2, 3], label=labels)))
    assert data.y.tolist() == expected
    assert "empty label (row 2)" in data.notes[0]


def test_decimals_become_the_nearest_floats(write):
    data = read(write(parquet(a=[Decimal("0.30"), Decimal("1234.57")], label=["p", "q"])))
    assert data.X["a"].tolist() == [0.3, 1234.57]


def test_text_among_numbers_is_an_error_unless_they_are_declared_categories(write):
    doors = pa.array(["2", "4", "ERR"])
    with pytest.raises(InputError, match=r'row 3: column "doors".*"ERR"'):
        read(write(parquet(doors=doors, label=[1, 2, 3])))
    data = read(write(parquet(doors=doors.dictionary_encode(), label=[1, 2, 3])))
    assert data.X["doors"].tolist() == ["2", "4", "ERR"]


def test_a_pandas_index_is_never_taken_for_the_label(write):
    frame = pd.DataFrame({"a": [1.0, 2, 3], "gas": ["p", "q", "p"]}, index=[7, 3, 5])
    data = read(write(saved(frame, "parquet")))
    assert (list(data.X), data.y.name) == (["a"], "gas")
    for index in (frame.index, pd.RangeIndex(3, 9, 2)):
        data = read(write(saved(frame.set_axis(index.rename("run")), "parquet")), group="run")
        assert (data.y.name, data.groups.tolist()) == ("gas", list(map(str, index)))


def test_a_nested_column_is_refused_unless_it_is_ignored(write):
    path = write(parquet(a=[1, 2], spectrum=[[1.0], [2.0, 3.0]], label=["p", "q"]))
    with pytest.raises(InputError, match='column "spectrum" holds list'):
        read(path)
    assert list(read(path, ignore=["spectrum"]).X) == ["a"]


def test_an_overlong_cell_is_refused(write):
    with pytest.raises(InputError, match=r"row 2: .*100,000 characters"):
        read(write(parquet(a=["p", "q" * 100_001], label=[1, 2])))


@given(
    rows=st.lists(
        st.tuples(st.floats(allow_infinity=False), st.integers(-(2**53), 2**53), st.integers(0, 9)),
        min_size=1,
        max_size=20,
    ),
    form=st.sampled_from(["parquet", "feather"]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, form):
    frame = pd.DataFrame(rows, columns=["a", "b", "label"])
    path = tmp_path_factory.getbasetemp() / "round trip"
    path.write_bytes(saved(frame, form))
    data = read(path)
    assert_frame_equal(data.X, frame[["a", "b"]].astype(float), check_exact=True)
    assert data.y.tolist() == [str(row[2]) for row in rows]
