import gzip

import pytest

from patrec.data import read, source
from patrec.errors import InputError
from patrec.limits import LONGEST_CELL, MOST_COLUMNS

ROWS = "a,b,label\n" + "1,u,p\n" * 300


@pytest.mark.parametrize(
    "cell",
    ["x" * (LONGEST_CELL + 1), "x " * (LONGEST_CELL // 2) + "x", '"' + "x,\n" * LONGEST_CELL + '"'],
    ids=["word", "words", "quoted"],
)
@pytest.mark.parametrize(
    ("form", "line"),
    [("a,{},label\n1,2,p\n", 1), (ROWS + "1,{},p\n", 302), (ROWS + '1,{},p\n1,5",p\n', 302)],
    ids=["header", "regular", "irregular"],
)
def test_a_long_cell_is_refused(write, cell, form, line):
    with pytest.raises(InputError, match=f"line {line}: has a cell of more than 100,000"):
        read(write(form.format(cell)))


@pytest.mark.parametrize(
    "form",
    ["{}", "1 1:{}\n", ROWS + "{},u,p\n", "@relation r\n@attribute a real\n@data\n{}\n"],
    ids=["alone", "LIBSVM", "CSV", "ARFF"],
)
def test_a_long_number_is_refused_in_any_format(write, form):
    with pytest.raises(InputError, match="more than 100,000 characters"):
        read(write(form.format("1" * (LONGEST_CELL + 1))))


@pytest.mark.parametrize("letter", ["x", "是", "\u0301\u0323", "1,", "1 ", "(", "1:", "-"])
def test_a_cell_at_the_limit_is_read(write, letter):
    cell = "x" + (letter * LONGEST_CELL)[: LONGEST_CELL - 2] + "x"
    data = read(write(f'a,b,label\n1,"{cell}","{cell}"\n2,u,p\n'), ignore=["b"])
    assert data.extras["b"][0] == data.y[0] == cell


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_too_many_columns_are_refused(write, separator):
    with pytest.raises(InputError, match="more than 100,000 columns"):
        read(write(separator.join(["1"] * (MOST_COLUMNS + 1))))


def test_too_many_columns_are_refused_below_the_head(write):
    with pytest.raises(InputError, match="more than 100,000 columns"):
        read(write(ROWS + "1," * 2**20))


def test_too_many_cells_are_refused(write, monkeypatch):
    monkeypatch.setattr(source, "MOST_CELLS", 899)
    with pytest.raises(InputError, match="more than 899 cells, which is the limit"):
        read(write(ROWS))


def test_a_long_line_is_refused(write, monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 100)
    with pytest.raises(InputError, match="line 302: has more than 100 bytes"):
        read(write(ROWS + "1," * 51))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_too_many_bytes_are_refused(write, monkeypatch, pack):
    monkeypatch.setattr(source, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="GiB, which is the limit"):
        read(write(pack(ROWS.encode())))


def test_a_gzip_bomb_is_refused_before_it_is_unpacked(write):
    bomb = gzip.compress(b"0" * 2**22) * 1000  # 4 GB
    with pytest.raises(InputError, match="more than 200 times its size"):
        read(write(bomb))
