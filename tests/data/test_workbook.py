import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from patrec.data import Layout, read, read_cells
from patrec.decide import read_loss
from patrec.errors import InputError

TABLE = [
    ["MQ2", "MQ3", "gas"],
    [1.5, 10, "air"],
    [2.5, 20, "air"],
    [3.5, 35, "ethanol"],
    [4.5, 30, "ethanol"],
    [5.5, 50, "ethanol"],
]
NOTES = [["Operator", "Kim"], ["Date", date(2024, 3, 1)], ["Humidity", 40], ["Rig", "B"]]


def workbook(sheets=TABLE, *, at=(1, 1), cells=None, merge=(), hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Data": sheets}).items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row, values in enumerate(rows, at[0]):
            for column, value in enumerate(values, at[1]):
                sheet.cell(row, column, value)
    for place, value in (cells or {}).items():
        sheet[place] = value
    for span in merge:
        sheet.merge_cells(span)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def rezipped(content, change):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return out.getvalue()


def assert_is_the_table(data):
    expected = pd.DataFrame([row[:2] for row in TABLE[1:]], columns=TABLE[0][:2], dtype=float)
    assert_frame_equal(data.X, expected)
    assert data.y.tolist() == [row[2] for row in TABLE[1:]]


def said(data):
    return " ".join(data.notes)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"at": (4, 3)},
        {"sheets": [["Run 7"], [], *TABLE], "merge": ["A1:C1"]},
        {"sheets": [["Run 7"], [], [], *TABLE], "merge": ["A1:C2"]},
        {"at": (3, 2), "cells": {"A1": "Run 7"}},
        {"sheets": [TABLE[0], ["ppm", "ppm"], *TABLE[1:]]},
        {"sheets": [TABLE[0], ["ppm", "ppm"], *TABLE[1:]], "merge": ["C1:C2"]},
        {
            "sheets": [["Sensors", None, "gas"], TABLE[0][:2], *TABLE[1:]],
            "merge": ["A1:B1", "C1:C2"],
        },
        {"sheets": [*TABLE[:3], [], *TABLE[3:]]},
        {"sheets": [[a, None, b, None, None, c] for a, b, c in TABLE]},
        {"sheets": [[str(cell) for cell in row] for row in TABLE]},
        {"cells": {"A2": "1,5", "B3": " 20 "}},
        {"merge": ["C2:C3", "C4:C6"]},
        {"cells": {"D3": "check this"}},
        {"cells": {"E1": "Mean", "F1": 3.5, "E2": "Spread", "F2": 1.4}},
        {"cells": {"A7": "measured by Kim"}},
        {"cells": {"A8": "Remarks:", "A9": "the fan was off", "C12": 7}},
        {"cells": {"A100000": "x"}},
        {"cells": {"XFD2": 1}},
        {"sheets": [[",".join(map(str, row))] for row in TABLE]},
        {"sheets": [[";".join(map(str, row)).replace(".", ",")] for row in TABLE]},
        {"sheets": {"Sheet1": NOTES, "Data": TABLE}},
        {"sheets": {"Sheet1": [["What this is"], ["and who made it"]], "Data": TABLE}},
        {"sheets": {"Readme": [["rig", "volts"], [1, 5], [2, 5]], "Data": TABLE}},
        {"sheets": {"Old": [["a", "b"], [1, 2], [3, 4]], "Data": TABLE}, "hidden": ["Old"]},
    ],
    ids=str,
)
def test_a_workbook_as_people_keep_it_reads_like_a_clean_table(write, options):
    assert_is_the_table(read(write(workbook(**options))))


def test_whatever_is_skipped_or_filled_is_named_by_its_address(write):
    content = workbook(cells={"E2": "odd", "A9": "by Kim"}, merge=["C4:C6"])
    notes = said(read(write(content)))
    assert all(part in notes for part in ['E2 "odd"', 'A9 "by Kim"', "C4:C6"])


def test_an_error_names_the_sheet_and_the_row_as_excel_numbers_it(write):
    with pytest.raises(InputError, match=r'data\.csv, sheet "Data", row 9: column "MQ3".*"ERR"'):
        read(write(workbook(at=(5, 2), cells={"C9": "ERR"})))


def test_cells_are_written_as_a_csv_file_would_have_them(write):
    rows = [
        ["#", "MQ\n2", "ok", "day", "at", "clock", "span", "code", "label"],
        [
            1,
            0.5,
            True,
            date(2024, 3, 1),
            datetime(2024, 3, 1),
            time(9, 5),
            timedelta(hours=30),
            "01",
            1.0,
        ],
        [2, 1, False, date(2024, 3, 2), datetime(2024, 3, 1, 8), time(9, 6), timedelta(0), 1, "01"],
    ]
    data = read(write(workbook(rows)), ignore=["#", "day", "at", "clock", "span", "code"])
    assert data.X.to_dict("list") == {"MQ 2": [0.5, 1], "ok": ["TRUE", "FALSE"]}
    assert data.y.tolist() == ["1", "01"]
    assert data.extras.to_numpy().tolist() == [
        ["1", "2024-03-01", "2024-03-01 00:00:00", "09:05:00", "30:00:00", "01"],
        ["2", "2024-03-02", "2024-03-01 08:00:00", "09:06:00", "00:00:00", "1"],
    ]


def test_separators_inside_cells_split_nothing(write):
    rows = [["a,b,c", "label"], *([f"p,{n},{n}", "q"] for n in range(5))]
    assert read(write(workbook(rows))).X["a,b,c"].tolist() == [row[0] for row in rows[1:]]


@pytest.mark.parametrize("typed", ["1537,5", "1.537,5", "1537,5 V"])
def test_typed_decimal_commas_leave_true_numbers_alone(write, typed):
    rows = [["a", "b", "c", "label"], *[[typed, typed, 1.234, "p"]] * 3]
    assert read(write(workbook(rows))).X.iloc[0].tolist() == [1537.5, 1537.5, 1.234]


def test_error_cells_are_gaps_with_a_note(write):
    data = read(write(workbook(cells={"A2": "#DIV/0!", "C6": "#N/A"})))
    assert np.isnan(data.X["MQ2"][0])
    assert len(data.X) == 4
    assert 'A2 "#DIV/0!"' in said(data)
    assert "empty label (row 6)" in said(data)


@pytest.mark.parametrize("cells", [{"B3": "=A3*2"}, {f"C{n}": "=A3" for n in range(3, 7)}])
def test_a_formula_without_a_stored_value_is_no_gap(write, cells):
    with pytest.raises(InputError, match="row 3: has a formula whose value is not stored"):
        read(write(workbook(cells=cells)))


def test_a_formula_counts_by_its_stored_value_and_may_lack_one_if_ignored(write):
    content = workbook(cells={"B3": "=A3*8", "B4": "=A4*10"})
    assert list(read(write(content), ignore=["MQ3"]).X) == ["MQ2"]

    def stored(first, second):
        def change(name, xml):
            for value in (first, second):
                xml = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%d</v>" % value, xml, count=1)
            return xml

        return write(rezipped(content, change))

    assert_is_the_table(read(stored(20, 35)))
    with pytest.raises(InputError, match="not stored"):  # XlsxWriter's placeholders
        read(stored(0, 0))


def test_a_sheet_is_picked_by_name_in_any_case_or_by_number(write):
    other = [["a", "label"], [1, "p"], [2, "q"]]
    path = write(workbook({"First": other, "Empty": [], "Day Two": TABLE, "1": TABLE}))
    for sheet in ("day two", "3", 3, "1"):
        assert_is_the_table(read(path, sheet=sheet))
    assert 'sheet "First" is read, and not "Day Two", "1"' in said(read(path))
    assert_is_the_table(read(path, label="gas"))
    with pytest.raises(InputError, match=r'no sheet "Day 2".*Closest: "Day Two"'):
        read(path, sheet="Day 2")
    with pytest.raises(InputError, match='sheet "Empty" is empty'):
        read(path, sheet="empty")


def test_a_model_finds_its_sheet_and_columns(write):
    path = write(workbook({"Other": [["a", "b"], [1, 2], [3, 4]], "Data": TABLE}))
    data = read(path, layout=Layout(("MQ3", "MQ2"), frozenset(), "gas"))
    assert data.X.iloc[0].tolist() == [10, 1.5]
    assert data.y[0] == "air"


def test_tables_side_by_side_are_refused(write):
    with pytest.raises(InputError, match=r"side by side \(A1.*E1"):
        read(write(workbook([[*row, None, *row] for row in TABLE])))


@pytest.mark.parametrize("stated", [True, False])
def test_a_stray_cell_in_the_far_corner_is_refused_before_the_span_is_held(write, stated):
    content = workbook(cells={"XFD5000": "x"})
    if not stated:
        content = rezipped(content, lambda _, xml: re.sub(rb"<dimension [^>]*>", b"", xml))
    with pytest.raises(InputError, match="reaches to cell XFD5000"):
        read(write(content))


def test_formats_that_reach_the_far_corner_do_no_harm(write):
    content = rezipped(workbook(), lambda _, xml: xml.replace(b"A1:C6", b"A1:XFD1048576"))
    assert_is_the_table(read(write(content)))


def ods(rows):
    pd.DataFrame(rows).to_excel(stream := io.BytesIO(), engine="odf", header=False, index=False)
    return stream.getvalue()


def test_ods_has_merged_cells_too(write):
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0]).set_index(["gas", "MQ2"])
    frame.to_excel(stream := io.BytesIO(), engine="odf", merge_cells=True, startrow=2, startcol=1)
    assert_is_the_table(read(write(stream.getvalue()), label="gas"))


def test_a_password_is_named_as_the_cause(write):
    locked = b"<manifest:encryption-data/></manifest:manifest>"
    content = rezipped(ods(TABLE), lambda _, xml: xml.replace(b"</manifest:manifest>", locked))
    wrapped = b"\xd0\xcf\x11\xe0".ljust(512) + "EncryptedPackage\0".encode("utf-16-le")
    for each in (content, wrapped):
        with pytest.raises(InputError, match="protected by a password"):
            read(write(each))


def test_a_cell_of_a_billion_spaces_is_refused_before_it_is_unpacked(write):
    spaces = b'<text:s text:c="1000000000"/>air'
    with pytest.raises(InputError, match="100,000 characters"):
        read(write(rezipped(ods(TABLE), lambda _, xml: xml.replace(b">air", b">" + spaces))))


def test_a_changed_digit_is_caught_by_the_checksum(write):
    content = rezipped(workbook(), lambda _, xml: xml).replace(b"<v>35</v>", b"<v>36</v>")
    with pytest.raises(InputError, match="damaged"):
        read(write(content))


def test_a_loss_may_be_a_workbook(write):
    rows = [["Costs"], [], [None, 1, 2, "reject"], [1, 0, 1, 0.3], [2, 20, 0, 0.3]]
    path = write(workbook(rows, at=(2, 2), cells={"B9": "agreed in May"}))
    assert read_cells(path)[0] == ["", "1", "2", "reject"]
    assert read_loss(path).loc["2"].tolist() == [20, 0, 0.3]


WORDS = st.text('abü是 ,;"#|', min_size=1, max_size=5).map(lambda text: f"w{text}w")
NUMBERS = st.floats(-1e9, 1e9).map(lambda value: round(value, 4))


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(NUMBERS, NUMBERS, WORDS, WORDS), min_size=2, max_size=8),
    at=st.tuples(st.integers(1, 5), st.integers(1, 30)),
    is_ods=st.booleans(),
)
def test_a_table_comes_back_from_a_workbook(tmp_path_factory, rows, at, is_ods):
    names = ["one", "two", "kind", "label"]
    path = tmp_path_factory.getbasetemp() / "round trip"
    path.write_bytes(ods([names, *rows]) if is_ods else workbook([names, *rows], at=at))
    data, expected = read(path), pd.DataFrame(rows, columns=names)
    assert_frame_equal(data.X, expected[names[:3]], check_dtype=False, rtol=1e-14, atol=0)
    assert data.y.tolist() == expected["label"].tolist()


@given(st.lists(st.lists(st.none() | NUMBERS | WORDS | st.just("#N/A"), max_size=5), max_size=6))
def test_any_cells_give_data_or_an_input_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any cells"
    path.write_bytes(workbook(rows, merge=["B2:B4"]))
    try:
        assert len(read(path).X)
    except InputError as error:
        assert str(error).startswith(str(path))  # noqa: PT017
