"""Numbers as they are typed, and columns that only look like numbers."""

import numpy as np
import pytest

from patrec.data import Layout, read
from patrec.data.cells import holds_numbers
from patrec.errors import InputError

GAP = np.nan


@pytest.fixture
def column(write):
    """Reads cells as the column "a" of a file."""

    def column(cells, separator="\t", beside="1", **options):
        rows = [("a", "b", "label"), *((cell, beside, "p") for cell in cells)]
        return read(write("".join(separator.join(row) + "\n" for row in rows)), **options)

    return column


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["1,234.5", "12,000", "7"], [1234.5, 12000, 7], "thousands"),
        (["1,057,686", "4,602"], [1057686, 4602], "thousands"),
        (["1.234,5", "12.000", "0,5"], [1234.5, 12000, 0.5], "thousands"),
        (["1.057.686", "4.602"], [1057686, 4602], "thousands"),
        (["1\xa0234,5", "12\u202f000", "3 000"], [1234.5, 12000, 3000], "thousands"),
        (["1'234.5", "12’000"], [1234.5, 12000], "thousands"),
        (["−1.5", "–2", "1e−3"], [-1.5, -2, 0.001], None),
        (["\xa01.5\xa0", "－８．４"], [1.5, -8.4], None),
        (["1.5D+03", "2.d-1", "3."], [1500, 0.2, 3], None),
        (["12 mV", "−3 mV", "", "4.5mV"], [12, -3, GAP, 4.5], '"mV" after'),
        (["12V", "3V"], [12, 3], '"V" after'),
        (["45%", "2,5 %"], [45, 2.5], '"%" after'),
        (["21.5 °C", "22 °C"], [21.5, 22], '"°C" after'),
        (["$1.50", "$12"], [1.5, 12], '"$" before'),
        (["MQ2:312", "MQ2: 309"], [312, 309], '"MQ2:" before'),
        (["1.5", "#DIV/0!", "#WERT!", "#¡VALOR!", "Err:502"], [1.5, *[GAP] * 4], "gaps"),
        (["1", "-", "-", "-", "None", "ovf", "-nan(ind)"], [1, *[GAP] * 6], "gaps"),
    ],
)
def test_a_number_is_read_in_any_notation_that_leaves_no_doubt(column, cells, values, note):
    data = column(cells)
    np.testing.assert_array_equal(data.X["a"].to_numpy(), values, strict=False)
    assert data.X["a"].dtype == float
    assert any(note in each for each in data.notes) if note else not data.notes


@pytest.mark.parametrize(("cell", "beside"), [("4,602", "0.25"), ("4.602", "0,25")])
def test_another_column_shows_which_mark_is_for_thousands(column, cell, beside):
    assert column([cell, "17"], beside=beside).X["a"].tolist() == [4602, 17]


def test_a_point_that_may_be_for_thousands_is_noted_among_semicolons(column):
    data = column(["4.602", "17"], ";")
    assert data.X["a"].tolist() == [4.602, 17]
    assert "read as decimal marks" in data.notes[0]


def test_decimal_commas_may_start_below_the_head(column):
    assert column(["1"] * 300 + ["2,5"]).X["a"].iloc[-1] == 2.5


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["17", "4,602"], "decimals or thousands"),
        (["0.5", "1.5", "4,602"], "decimals or thousands"),
        (["0.5", "1.5", "2,5"], '"2,5"'),
        (["1.5", "2.5", "1.5k"], "unit"),
        (["1.5 V", "2.5 V", "2 mV"], "unit"),
        (["1.5", "2.5", "10²"], "10²"),
        (["1.5", "2.5", "1_000"], "1_000"),
        (["1.5", "2.5", "<0.5"], "<0.5"),
        (["−1", "−1", "−1", "ERR"], "ERR"),
        (["0", "1", "0", "ERR"], "ERR"),
        ([*map(str, range(20)), ">99"], ">99"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_line(column, cells, cause):
    with pytest.raises(InputError, match=f"line {len(cells) + 1}: .*{cause}"):
        column(cells)


@pytest.mark.parametrize("form", ["({}.5)", "{}.5 ± 0.1", "{}.5-"])
def test_measurements_that_cannot_be_read_do_not_become_categories(column, form):
    with pytest.raises(InputError, match="holds numbers"):
        column([form.format(number) for number in range(30)])


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"],
        ["2"] * 2000 + ["4", "more"],
        ["0", "1", "2", "3+"],
        [""] * 300 + ["1"] * 2000 + ["2-4", "1"],
        ["1st", "2nd", "3rd"],
        ["+", "-", "-"],
        ["TRUE", "FALSE"],
        ["10:30", "10:31"],
        ["<0.5", "0.5-1.0", ">1.0"],
        [f"S{number}" for number in range(30)],
    ],
    ids=lambda cells: cells[-1],
)
def test_codes_stay_text(column, cells):
    assert column(cells).X["a"].fillna("").tolist() == cells


def test_codes_in_a_data_frame_are_judged_alike():
    assert not holds_numbers(["2", "3", "4", "5more"])


def test_true_and_false_are_numbers_for_a_model_that_needs_numbers(column):
    layout = Layout(("a",), frozenset(), "label")
    assert column(["TRUE", "false", "True"], layout=layout).X["a"].tolist() == [1, 0, 1]


def test_one_note_covers_all_columns(write):
    data = read(write("a,b,label\n1 V,2 V,p\n3 V,4 V,q\n"))
    assert [note.partition(": ")[2] for note in data.notes] == [
        '"V" after each number is left off, in "a", "b".'
    ]
