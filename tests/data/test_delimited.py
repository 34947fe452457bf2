from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec.data import read, read_cells
from patrec.errors import InputError

ROWS = "1.5,20,air\n2.25,-3,co\n0.5,400,air\n"
PLAIN = "a,b,gas\n" + ROWS
VALUES = [[1.5, 20], [2.25, -3], [0.5, 400]]

SAME_TABLE = {
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'a,b,gas\n"1,5",20,air\n"2,25",-3,co\n"0,5",400,air\n',
    "aligned spaces": "    a    b  gas\n  1.5   20  air \n 2.25   -3  co\n  0.5  400  air\n",
    "spaces around separators": PLAIN.replace(",", " , "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "trailing separator on rows": "a,b,gas\n" + ROWS.replace("\n", ",\n"),
    "trailing separator on header": "a,b,gas,\n" + ROWS,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "title": "Run of 3 May\n\n" + PLAIN,
    "title with commas": "Run 3, bench 2, May\n\n" + PLAIN,
    "padded title": "Run of 3 May,,\n,,\n" + PLAIN,
    "metadata": "Device,N7\nRate,10\n" + PLAIN,
    "comments": "# logger 2, bench 1, May\n" + PLAIN.replace("2.25", "# pause,0,x\n2.25"),
    "commented header": "# " + PLAIN,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "units": "a,b,gas\nppm,°C,\n" + ROWS,
    "units in brackets": "a,b,gas\n[V],[V],[-]\n" + ROWS,
    "group names": "sensors,,truth\n" + PLAIN,
    "blank lines": PLAIN.replace("\n", "\n  \n\n"),
    "blank lines from a doubled CR": PLAIN.replace("\n", "\r\r\n"),
    "aligned tabs": "a\t\tb\tgas\n1.5\t\t20\tair\n2.25\t-3\tco\n0.5\t\t400\tair\n",
    "header in a MATLAB comment": "% " + PLAIN.replace(",", " "),
    "DOS end mark": PLAIN + "\x1a",
    "spaces around quotes": PLAIN.replace("air", ' "air" '),
    "rule below the header": "a     b    gas\n----  ---  ---\n" + ROWS.replace(",", "  "),
    "Arduino": "Warming up...\r\na, b, gas, \r\n" + ROWS.replace("\n", ",\r\n").replace(",", ", "),
    "serial monitor": "".join(f"10:15:0{i}.250 -> {row}\n" for i, row in enumerate(PLAIN.split())),
    "colours": PLAIN.replace("co", "\x1b[0;32mco\x1b[0m"),
    "MATLAB": "% from a script\na b gas\n 1.5e+00 2.0e+01 air\n 2.25e+00 -3e+00 co\n .5 4e2 air\n",
    "LabVIEW": "LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\t\n\t\n"
    "Channels\t2\t\t\nSamples\t3\t3\t\nX0\t0,0E+0\t0,0E+0\t\n***End_of_Header***\t\t\t\n"
    "a\tb\tgas\tComment\n1,5\t20\tair\n2,25\t-3\tco\tvalve open\n0,5\t400\tair\n",
    "restarted logger": "Logger 2\na,b,gas\nV,V,\n"
    + ROWS.replace("2.25", "Logger 2\na,b,gas\nV,V,\n2.25"),
    "joined files": "\ufeff" + PLAIN.replace("2.25", "\ufeffa,b,gas\n2.25"),
    "rows of separators": PLAIN.replace("2.25", ",,\n2.25") + ",,\n,,\n",
}


@pytest.mark.parametrize("label", [None, "gas"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_reads_the_same(write, form, label):
    data = read(write(SAME_TABLE[form]), label=label)
    pd.testing.assert_frame_equal(data.X, pd.DataFrame(VALUES, columns=["a", "b"], dtype=float))
    assert (data.y.name, data.y.tolist()) == ("gas", ["air", "co", "air"])


@pytest.mark.parametrize(
    "form",
    [
        *("title", "comments", "units", "decimal commas", "rows of separators"),
        *("serial monitor", "colours", "LabVIEW", "joined files"),
    ],
)
def test_what_is_skipped_or_guessed_is_noted(write, form):
    assert read(write(PLAIN), label="gas").notes == ()
    assert read(write(SAME_TABLE[form]), label="gas").notes


@pytest.mark.parametrize(
    "text",
    [ROWS, "A title\n" + ROWS, ROWS.replace(",", ";").replace(".", ","), ROWS.replace(",", " ")],
)
def test_columns_without_a_header_are_numbered(write, text):
    data = read(write(text))
    assert data.X.to_numpy().tolist() == VALUES
    assert [*data.X, data.y.name] == ["x1", "x2", "x3"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("400,410,label\n0.3,0.1,a\n0.2,0.5,b\n", ["400", "410"], 2),
        ("400,410,420,430,oil\n.3,.1,.4,.2,a\n.2,.5,.1,.1,b\n", ["400", "410", "420", "430"], 2),
        ("sky,play\nsun,yes\nrain,no\nsun,no\n", ["sky"], 3),
        ("sun,yes\nrain,no\nsun,no\n", ["x1"], 3),
        (",,c\n1,2,a\n3,1,b\n", ["x1", "x2"], 3),
        ("#,a,label\n#1,2,p\n#2,3,q\n", ["#", "a"], 2),
        (",a,a,label\n0,1,2,p\n", ["column 1", "a", "a (2)"], 1),
        ("a,b\n1,2\n", ["a"], 1),
        ('"a" "gas"\n"1" 0.5 "air"\n"2" 0.7 "co"\n', ["column 1", "a"], 2),
        ('"a"\t"gas"\n"s1"\t0.5\t"air"\n"s2"\t0.7\t"co"\n', ["column 1", "a"], 2),
        ("a (V)  b (V)  gas\n1.5  2  air\n2.5  3  co\n3.5  1  co\n", ["a (V)", "b (V)"], 3),
        ("/ 18 3 /\tA=a\n/ 38 84 /\tB=b\n/ 7 15 /\tA=b\n", ["x1"], 3),
        ("−1.5,p\n2.5,q\n3.5,r\n", ["x1"], 3),
        ("#DIV/0!,p\n2.5,q\n3.5,r\n", ["x1"], 3),
        ("a,b\n1.5 V,p\n2.5 V,q\n", ["a"], 2),
        ("1.5 V,p\n2.5 V,q\n", ["x1"], 2),
        ("400.5nm,410.5nm,oil\n1,2,p\n3,1,q\n", ["400.5nm", "410.5nm"], 2),
        ("time,a,b\n2024-01-02 10:30,1,p\n2024-01-02 10:31,2,q\n", ["time", "a"], 2),
    ],
)
def test_the_header_is_told_from_the_data(write, text, names, rows):
    X = read(write(text)).X
    assert (list(X), len(X)) == (names, rows)


@pytest.mark.parametrize("separator", [", ", " ,"])
def test_a_comma_beside_a_space_is_no_decimal_mark(write, separator):
    text = "a,b,label\n" + "1,2,3\n" * 8
    assert list(read(write(text.replace(",", separator))).X) == ["a", "b"]


def test_labels_are_kept_as_written(write):
    labels = ["NA", "None", "null", "01", "1", "1.0", "是", "否", "?", "=1+1"]
    data = read(write("a,label\n" + "".join(f"1, {label} \n" for label in labels)))
    assert data.y.tolist() == labels


def test_case_variants_of_a_label_are_reported(write):
    data = read(write("a,label\n1,Air\n2,air\n"))
    assert data.y.nunique() == 2
    assert '"Air", "air"' in data.notes[0]


@pytest.mark.parametrize("gap", ["", " ", "NaN", "NA", "N/A", "null", "?", "inf", "-inf", "1e999"])
def test_gaps_are_missing_and_overflow_codes_are_numbers(write, gap):
    data = read(write(f"a,b,label\n{gap},u,p\n-9999,?,q\n"))
    np.testing.assert_array_equal(data.X["a"], [np.nan, -9999])
    assert data.X["b"].isna().tolist() == [False, True]
    assert "1 cell of text" in data.notes[0]  # gaps in numbers are reported where they are filled


def test_rows_without_a_label_are_left_out_with_a_note(write):
    data = read(write("a,label\n1,p\n\n2,\n3,q\n"))
    assert data.X["a"].to_dict() == {0: 1, 1: 3}
    assert "line 4" in data.notes[0]


@pytest.mark.parametrize("rows_above", [0, 1, 300])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,air", "has 2 cells"),
        ("1,2", "has 2 cells"),
        ("1,2,3,air", "has 4 cells"),
        ("1,ERR,air", '"b" holds numbers, but has "ERR"'),
        ("ERR,ERR,air", '"a" holds numbers'),
        ("True,2,air", '"True"'),
        ('"1,23.5",2,air', '"1,23.5"'),
        ('"1,234",2,air', '"1,234"'),
        ("1.5 V,2,air", '"1.5 V"'),
        ('1,2,"air', "quote"),
    ],
)
def test_a_faulty_line_is_named(write, row, cause, rows_above):
    path = write("a,b,gas\n" + "1.5,2,air\n" * rows_above + row + "\n" + ROWS * 2)
    with pytest.raises(InputError, match=f"data.csv, line {rows_above + 2}: .*{cause}"):
        read(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN + "1.5,2", "line 5.*cut off"),
        (PLAIN + "b,a,kind\n" + ROWS, "line 5"),
        ("a,gas\n" + ROWS, "line 2: has 3 cells"),
        ("a,b,c,gas\n" + ROWS, "line 2: has 3 cells"),
        (PLAIN.replace("\n", ",\n") + "1,air,\n", "line 5: has 2 cells"),
        ("a,label\n1.5 V,p\n2.5 V,p\n950 mV,q\n", "line 4.*950 mV.*unit"),
        ("a,b,gas\n1,air\n1,2,3,air\n" + ROWS * 3, "line 2: has 2 cells"),
        ("a b gas\n1 air\n1 2 3 air\n" + ROWS.replace(",", " ") * 3, "line 2: has 2 cells"),
        ("n,a,gas\n1,5,2,air\n2,5,3,co\n3,5,4,air\n", "line 2: has 4 cells"),
        ("n,a,label\n1,2,p\n2,3,q\nTotal,5,\n", "line 4.*summary"),
        ("a,label\n" + "warming,p\n" * 250 + "1,p\n2,q\n", "line 2.*warming"),
        ('a,label\n"1,234",p\n"12,000",q\n', "decimals or thousands"),
        ("a;label\n1,5;p\n2,5;p\n1.234;q\n", "line 4.*1.234"),
        ("id,a,label\ns1,1,p\ns2,2,q\nTotal,3,\n", "line 4.*summary"),
        ("a,b,label\n", "no data rows"),
        ("a,label\n1,\n", "no labels"),
        ("label,a,label\np,1,p\n", "--label"),
    ],
)
def test_a_doubtful_file_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text))


def test_a_label_that_may_be_cut_off_is_noted(write):
    assert "line 5 may be cut off" in read(write(PLAIN + "1,2,ai"), label="gas").notes[0]


def test_a_column_that_starts_with_gaps_still_holds_numbers(write):
    X = read(write("a;b;label\n" + ";1;p\n" * 300 + "2,5;1;q\n")).X
    assert X["a"].iloc[-1] == 2.5


@given(st.text('a1.,;\t "#:\n-', max_size=30))
def test_any_text_is_read_or_refused_cleanly(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("junk") / "data.csv"
    path.write_bytes(text.encode())
    with suppress(InputError):
        assert len(read(path).X) > 0


@pytest.mark.parametrize(
    "text", [",0,1\n0, 0,2.5\n1,10,0\n", "# costs\n;0;1;\r\n0;0;2,5;\r\n\r\n1;10;0;\r\n"]
)
def test_cells_of_a_loss_matrix(write, text):
    assert read_cells(write(text)) == [["", "0", "1"], ["0", "0", "2.5"], ["1", "10", "0"]]
