import gzip
import io
import os
import random
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from patrec.data import read
from patrec.errors import InputError


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *[(("温度", "是", "否"), name) for name in ("utf-8", "utf-8-sig", "utf-16", "gbk")],
        (("类别", "气体", "乙醇"), "gbk"),
        (("Température", "café", "thé"), "cp1252"),
        (("t", "éé", "µ°"), "utf-8"),
        (("t", "p", "q"), "utf-16-le"),
    ],
)
def test_the_encoding_is_detected(write, words, encoding):
    data = read(write("{},label\n1.5,{}\n2.5,{}\n".format(*words).encode(encoding)))
    assert (*data.X, *data.y) == words


def test_a_given_encoding_overrides_detection(write):
    path = write("a,label\n1,газ\n".encode("koi8-r"))
    assert read(path, encoding="koi8-r").y[0] == "газ"
    with pytest.raises(InputError, match="line 2: is not utf-8"):
        read(path, encoding="utf-8")
    with pytest.raises(InputError, match="no known encoding"):
        read(path, encoding="utf-9")


def test_gzip_is_known_by_its_content(write):
    assert read(write(gzip.compress(b"a,label\n1,p\n"))).X.shape == (1, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"# only this\n", "no data rows"),
        (gzip.compress(b"a,label\n1,p\n")[:-9], "damaged gzip"),
        (b"PK\x03\x04\x14\x00", "Excel"),
        (b"a,label\n1,p\n2,\0\0\0\0", "not text"),
        (random.Random(0).randbytes(3000), "not text"),
    ],
    ids=range(7),
)
def test_a_file_without_a_table_is_refused(write, content, cause):
    with pytest.raises(InputError, match=f"data.csv.*{cause}"):
        read(write(content))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv does not exist"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("content", [b"x1,label\n2.5,1\n", b"1 1:2.5\n"])
def test_a_dash_reads_standard_input(monkeypatch, content, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(content))))
    data = read("-")
    assert (data.X.to_dict("list"), data.y.tolist()) == ({"x1": [2.5]}, ["1"])


def test_standard_input_is_called_so(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,label\n1,p\n2,q\n3\n")))
    with pytest.raises(InputError, match=r"^standard input, line 4"):
        read("-")


@pytest.mark.parametrize("stdin", [None, SimpleNamespace(isatty=lambda: True)])
def test_a_terminal_is_not_waited_for(monkeypatch, stdin):
    monkeypatch.setattr(sys, "stdin", stdin)
    with pytest.raises(InputError, match="standard input has nothing piped"):
        read("-")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = gzip.compress(b"a,label\n" + b"1,p\n" * 50_000, compresslevel=0)
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    assert read(pipe).X.shape == (50_000, 1)


def test_files_are_joined_by_column_name_and_each_is_a_group(write):
    first, second = write("a,b,gas\n1,2,p\n", "1.csv"), write("gas;b;a\nq;4;3\n", "2.csv")
    data = read(first, second)
    assert data.X.to_dict("list") == {"a": [1, 3], "b": [2, 4]}
    assert data.y.tolist() == ["p", "q"]
    assert data.groups.tolist() == [str(first), str(second)]


def test_files_that_disagree_are_refused(write):
    first, wider = write("a,label\n1,p\n", "1.csv"), write("a,b,label\n1,2,q\n", "2.csv")
    with pytest.raises(InputError, match=r'1\.csv has no column "b"'):
        read(first, wider)
    assert read(first, wider, ignore=["b"]).extras["b"].tolist() == ["", "2"]
    with pytest.raises(InputError, match=r"numbers in .*1\.csv but text in .*3\.csv"):
        read(first, write("a,label\nERR,q\n", "3.csv"))
    with pytest.raises(InputError, match="given twice"):
        read(first, first)


def test_importing_the_package_leaves_the_slow_libraries_alone():
    code = "import sys, patrec.data; sys.exit(bool({'sklearn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        'sep=;\na;b;label\n1,5;"x\ny";p\n\n# pause\na;b;label\n2,5;z;q\n',
        "label\ta\n" + "p\t1\n" * 300 + "q\t1,5\n",
        "@relation r\n@attribute a real\n@attribute class {p,q}\n@data\n\n{0 1.5}\n{1 q}\n",
        "1 1:0.5 2:1\n\n2 2:3\n",
    ],
    ids=["csv", "late comma", "arff", "libsvm"],
)
def test_line_ends_make_no_difference(write, text, end):
    expected, data = read(write(text)), read(write(text.replace("\n", end)))
    assert data.X.equals(expected.X)
    assert (data.y.tolist(), data.notes) == (expected.y.tolist(), expected.notes)


@pytest.mark.parametrize(("odd", "tidy"), [("s", "s"), ("s ", "s"), ("NA", ""), ("e\u0301", "é")])
def test_identifiers_of_a_very_long_file_are_tidy(write, odd, tidy):
    ids = [f"s{number}" for number in range(110_000)]
    rows = "".join(f"{name},{name},1,p\n" for name in [*ids, odd])
    data = read(write(f"id,tag,a,label\n{rows}"), ignore="tag")
    assert data.X["id"].fillna("").tolist() == [*ids, tidy]
    assert data.extras["tag"].tolist() == [*ids, odd]


def test_files_can_be_given_as_a_list_or_a_glob(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("x,label\n1,p\n2,q\n")
    assert read(tmp_path.glob("*.csv")).X["x"].tolist() == [1, 2, 1, 2]
    assert read([tmp_path / "b.csv"], tmp_path / "a.csv").X.shape == (4, 1)
    with pytest.raises(InputError, match="list of files to read is empty"):
        read(tmp_path.glob("*.tsv"))
