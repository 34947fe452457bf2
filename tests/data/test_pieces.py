import gzip
import io
import re
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec import InputError
from patrec.data import Layout
from patrec.data.pieces import Pieces
from patrec.data.pieces.regrouping import regrouped
from patrec.data.pieces.rows import stacked

LAYOUT = Layout(("a", "b"), frozenset(), "label")


def assert_as_whole(*paths, size, cut=True, **options):
    """The same samples and notes, or else the same refusal."""
    try:
        whole = patrec.read(*paths, **options)
    except InputError as error:
        with pytest.raises(InputError, match=f"^{re.escape(str(error))}$"):
            list(Pieces(*paths, piece_bytes=size, **options))
        return None
    parts = list(pieces := Pieces(*paths, piece_bytes=size, **options))
    assert len(parts) > 1 or not cut
    found = stacked(parts)
    if whole.kind == "table":
        pd.testing.assert_frame_equal(found.X, whole.X, check_dtype=False, check_exact=True)
    else:
        assert all(np.array_equal(*pair) for pair in zip(found.X, whole.X, strict=True))
    assert found.extras.to_dict("list") == whole.extras.to_dict("list")
    for name in "y", "groups":
        ours, theirs = getattr(found, name), getattr(whole, name)
        assert ours is theirs is None or ours.fillna("").tolist() == theirs.fillna("").tolist()
    assert sorted(pieces.notes) == sorted(whole.notes)
    return found


ROWS = st.one_of(
    st.tuples(
        st.sampled_from(["007", "7", "1e3", '"x|y"', '"two\nlines"', '5" pipe', "Tür", ""]),
        st.sampled_from(["1", "2.5", "-3.25", "", "NaN", "#DIV/0!"]),
        st.sampled_from(["4", "0.125", ""]),
        st.sampled_from(["air", "gas", ""]),
    ).map("|".join),
    st.sampled_from(["", "# a remark", "|||", "id|a|b|label"]),
)


@settings(max_examples=30)
@given(
    st.lists(ROWS, min_size=8, max_size=25),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
    st.booleans(),
    st.integers(1, 60),
)
def test_any_piece_size_reads_what_the_whole_file_gives(
    tmp_path_factory, rows, separator, end, encoding, packed, trains, size
):
    text = "\n".join(["id|a|b|label", *["k|1.5|2|air"] * 25, *rows, ""]).replace("|", separator)
    text = text.replace(".", "," if separator == ";" else ".").replace("\n", end)
    path = tmp_path_factory.mktemp("any") / "log.csv"
    path.write_bytes((gzip.compress if packed else bytes)(text.encode(encoding)))
    assert_as_whole(path, size=size, cut=not packed, layout=None if trains else LAYOUT)


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ("1.5,2,air", "1.5,ERR,air"),
        ("1.5,2,air", "1.5,2"),
        ("1.5,2,air", '1.5,2,"air'),
        ("1.5,2,air", "1.5,2,a\0r"),
        ("1.5,2,air", "1.5,2 mV,air"),
        ("1.5,2 mV,air", "1.5,2,air"),
        ("1.5,2 mV,air", "1.5,2 V,air"),
        ("1.5,2,air", '"1,234",2,air'),
        ("1.5,2,air", "Total,2,air"),
        ("1.5,2,air", "1.5,2,ai"),
        ("1;2;air", "1,5;2;air"),
    ],
)
def test_what_is_far_down_is_judged_as_in_the_whole_file(tmp_path, usual, late):
    header = "a;b;label" if ";" in usual else "a,b,label"
    (path := tmp_path / "log.csv").write_text("\n".join([header, *[usual] * 250, late]))
    assert_as_whole(path, size=len(usual) + 1, layout=LAYOUT)


def test_empty_rows_are_samples_unless_they_pad_the_end(tmp_path):
    (path := tmp_path / "log.csv").write_text("a,b\n" + "1,2\n,\n,\n,\n3,4\n" * 5 + ",\n" * 9)
    assert len(assert_as_whole(path, size=3, layout=LAYOUT).X) == 25


def test_standard_input_is_read_in_pieces(monkeypatch):
    table = pd.DataFrame({"a": np.arange(300.0), "b": 1.0})
    for data in table.to_csv(index=False).encode(), table.to_parquet():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(data))))
        parts = list(Pieces("-", layout=LAYOUT, piece_bytes=400))
        assert len(parts) > 3
        pd.testing.assert_frame_equal(stacked(parts).X, table)


def test_several_files_share_their_columns_and_are_groups(tmp_path):
    (tmp_path / "1.csv").write_text("a,b,label\n" + "1,2,TRUE\n" * 20)
    (tmp_path / "2.csv").write_text("id;b;a;label\n" + "07;2,5;1;True\n" * 20)
    assert_as_whole(tmp_path, size=30, layout=LAYOUT)
    assert_as_whole(tmp_path / "1.csv", tmp_path / "2.csv", size=30, ignore=["id"])
    assert_as_whole(tmp_path / "1.csv", tmp_path / "2.csv", size=30)


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_parquet_identifiers_are_written_alike_in_all_pieces(tmp_path, zone):
    times = pd.Series(pd.date_range("2024-01-01", periods=40, tz=zone).as_unit("ns"))
    times[33] += pd.Timedelta("1.5s")
    serials = pd.array([2**60 + 1] * 39 + [None], "Int64")
    table = pd.DataFrame({"time": times, "id": serials, "a": 1.5, "b": ["2", "NA"] * 20})
    table.rename_axis("row").to_parquet(path := tmp_path / "log.parquet", row_group_size=7)
    assert_as_whole(path, size=100, layout=LAYOUT)


def test_a_fault_in_parquet_has_the_row_of_the_file(tmp_path):
    table = pd.DataFrame({"a": 1.5, "b": ["2"] * 39 + ["ERR"]})
    table.to_parquet(path := tmp_path / "log.parquet", row_group_size=7)
    assert_as_whole(path, size=50, layout=LAYOUT)


def test_hive_partitions_are_columns(tmp_path):
    table = pd.DataFrame({"a": np.arange(60.0), "b": np.repeat([2, 10], 30), "label": "x/y"})
    pq.write_to_dataset(pa.table(table), tmp_path, partition_cols=["b", "label"])
    (tmp_path / "_SUCCESS").touch()
    found = assert_as_whole(tmp_path, size=50, layout=LAYOUT)
    assert found.X.assign(label=found.y).to_dict("list") == table.to_dict("list")
    assert patrec.read(tmp_path).y.tolist() == ["x/y"] * 60


def test_the_recordings_of_a_long_table_are_whole_wherever_their_rows_lie(tmp_path):
    names = np.random.default_rng(0).permutation(np.repeat(np.arange(12), 10))
    table = pd.DataFrame({"recording": names, "a": np.arange(120), "b": 1, "label": names % 2})
    table.to_csv(path := tmp_path / "long.csv", index=False)
    assert len(assert_as_whole(path, size=250, recording="recording").X) == 12
    assert_as_whole(
        path, size=250, layout=Layout(("a", "b"), frozenset(), "label", kind="recordings")
    )


def test_strings_are_read_in_pieces(tmp_path):
    (path := tmp_path / "dna.csv").write_text("id,dna,label\n" + "1,ACGT,a\n2,,b\n3,GGTA,b\n" * 9)
    assert_as_whole(path, size=30, strings="dna")
    assert_as_whole(path, size=30, layout=Layout(("dna",), frozenset(), "label", kind="strings"))


@settings(max_examples=10)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(10, 100))
def test_regrouping_keeps_keys_whole_and_in_order_of_appearance(keys, most_cells):
    def piece(some):
        table = pd.DataFrame({"key": np.array(some, float)})
        return patrec.Dataset(table, None, None, None, table[[]], ())

    pieces = (piece(keys[start : start + 7]) for start in range(0, len(keys), 7))
    found = list(regrouped(pieces, lambda data: data.X["key"], most_cells))
    assert [key for data, _ in found for key in data.X["key"].unique()] == [*dict.fromkeys(keys)]
    assert sorted(place for _, places in found for place in places) == [*range(len(keys))]
    assert all(data.X["key"].tolist() == [keys[at] for at in places] for data, places in found)
