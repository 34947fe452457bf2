import hashlib
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patrec.data import Layout, read
from patrec.errors import InputError


def drawn(alphabet, length=20):
    generator = random.Random(0)
    return ["".join(generator.choices(alphabet, k=length)) for _ in range(12)]


def table(header, row, cells):
    rows = [row.format(s=cell, n=n, y="pq"[n % 2], v=n * n) for n, cell in enumerate(cells)]
    return "\n".join([header, *rows] if header else rows) + "\n"


@pytest.mark.parametrize(
    "strings", [drawn("acgt"), drawn("=Aa"), drawn("0123"), drawn("01234567", 400)], ids=range(4)
)
@pytest.mark.parametrize(
    ("header", "row"),
    [("s,label", "{s},{y}"), ("kind,s", "{y},{s}"), ("n,s,kind", "{n},{s},{y}"), ("", "{s},{y}")],
)
def test_symbols_are_read_unasked_and_as_written(write, strings, header, row):
    data = read(write(table(header, row, strings)))
    assert (data.kind, data.X, data.y.tolist()) == ("strings", strings, list("pq" * 6))


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("{s},{v},{y}", drawn("acgt")),
        ("{s},{y}{y},{y}", [hashlib.sha1(bytes(n)).hexdigest() for n in range(12)]),
        ("{s},{y}{y},{y}", [f"{name}.wav" for name in drawn("abc")]),
        ("{s},{y}{y},{y}", [f"the {name} is on" for name in drawn("abc")]),
        ("{s},{y}{y},{y}", drawn("0123456789", 13)),
        ("{s},{y}{y},{y}", [str(1700000000000 + 1000 * n) for n in range(5)]),
        ("{s},{y}{y},{y}", ["underestimated", "overestimated"] * 6),
    ],
    ids=range(7),
)
def test_other_long_cells_leave_a_table_a_table(write, row, cells):
    assert read(write(table("s,t,label", row, cells))).kind == "table"


def test_a_stray_cell_does_not_hide_the_strings(write):
    strings = [a + b for a in drawn("acgt") for b in drawn("acgt")] + ["see lab book 2"]
    assert strings == read(write(table("s,label", "{s},{y}", strings))).X


def test_a_column_without_a_header_goes_by_its_position(write):
    path = write("p,01,7\nq,10,8\n")
    assert read(path, strings="x2", label="x1").X == ["01", "10"]
    with pytest.raises(InputError, match='no column "s"'):
        read(path, strings="s")


def test_a_given_column_may_hold_any_strings(write):
    path = write("code;size;half;gas\n007;1,5;a;p\nNA;2;b;q\n;3;b;q\n1a;4;b;\n")
    data = read(path, strings="code", group="half")
    assert (data.X, data.y.tolist(), data.groups.tolist()) == (["007", "NA"], [*"pq"], [*"ab"])
    assert data.extras.to_dict("list") == {"size": ["1,5", "2"]}
    assert all(part in "".join(data.notes) for part in ('"size"', "row 3", "row 4"))
    assert data.facts()["alphabet"] == list("07AN")
    assert ("Data", '2 strings of 2 to 3 symbols, from "code"') in data.summary_lines()
    with pytest.raises(InputError, match='Closest: "code"'):
        read(path, strings="codes")


def test_a_model_gets_every_string(write):
    model = Layout(("s",), frozenset("s"), "gas", kind="strings")
    assert read(write("s\nab\n01\n"), layout=model).X == ["ab", "01"]
    data = read(write("gas,s\np,ab\n,b\nq,\n"), layout=model)
    assert (data.X, data.y.fillna("").tolist()) == (["ab", "b", ""], ["p", "", "q"])


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text("=01ae+-.é", min_size=1), min_size=1))
def test_written_strings_come_back(write, strings):
    assert strings == read(write(table("s,label", "{s},{y}", strings)), strings="s").X


def test_a_folder_of_files_of_strings_needs_no_option(write, tmp_path):
    for name in "pq":
        rows = (f"{name}\t{'ACGT'[i % 4]}{'GA' * i}TTGACCATGCAT\n" for i in range(12))
        write("label\tbases\n" + "".join(rows), f"{name}.txt")
    data = read(tmp_path)
    assert (data.kind, len(data.X), set(data.y)) == ("strings", 24, {"p", "q"})
