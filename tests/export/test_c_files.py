"""main.c reads a file as `patrec predict` does, or stops with the line and the cause."""

import subprocess
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec.bulk.writing import inert
from patrec.columns.identifiers import has_id_name

from .compiling import Built, table

LABELS = ["甲醇 */ ??/", '=1+1 "a\\n" %s%n', "two\nlines, \\"]
ODD_NAME = 'é */ "b"\\ ??/ %d'
HEADER, ROWS = "a,b,valve,on", ["0.5,1.25,open,1", "4.5,2,fermé,0", "8,3.5,1,1"]


def lines(*texts, end="\n"):
    return "".join(text + end for text in texts)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    random, classes = np.random.default_rng(0), np.arange(90) % 3
    rows = pd.DataFrame(
        {
            "tick": np.arange(90),
            "a": 4 * classes + random.normal(size=90) * 2,
            "b": 1 + classes + random.normal(size=90),
            "valve": np.array(["open", "fermé", "1"])[(classes + (random.random(90) < 0.3)) % 3],
            "on": random.integers(2, size=90),
            "gas": np.array(["air", "-x", "01"])[classes],
        }
    )
    folder = tmp_path_factory.mktemp("files")
    rows.to_csv(folder / "train.csv", index=False)
    data = patrec.read(folder / "train.csv")
    return Built.of(patrec.Recognizer("gaussian", random_state=0).fit(data), folder)


PLAIN = lines(HEADER, *ROWS)
SAME = {
    "bom and crlf": "\ufeff" + lines(HEADER, *ROWS, end="\r\n"),
    "cr": lines(HEADER, *ROWS, end="\r"),
    "no last line end": PLAIN.rstrip(),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "aligned": PLAIN.replace(",", "   "),
    "spaces around cells": PLAIN.replace(",", " , ").replace("open", "open\xa0"),
    "quotes": lines(*('"' + each.replace(",", '","') + '"' for each in [HEADER, *ROWS])),
    "trailing separator": lines(HEADER, *ROWS, end=",\n"),
    "title": lines("sep=,", 'Run "7", by the door', "", "# a remark", HEADER, *ROWS),
    "numpy header": "# " + PLAIN,
    "units": lines(HEADER, "mV,(ppm),,", *ROWS),
    "blank lines, comments, header again": lines(HEADER, ROWS[0], "", "# x", HEADER, *ROWS[1:]),
    "padding": lines(HEADER, *ROWS, ",,,", ",,,"),
    "other order and case": lines(*(",".join(x.split(",")[::-1]) for x in [HEADER.upper(), *ROWS])),
    "label and extra columns": lines(f"gas,{HEADER},note", *(f'air,{x},"a,\nb"' for x in ROWS)),
    "decomposed accents": normalize("NFD", PLAIN),
    "other spellings": lines(
        HEADER, "+.5,125e-2,open,TRUE", "4.50,2.,fermé,false", "8,3.5,1.0,True"
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_programs_save_it_gives_the_result_of_a_plain_one(built, content):
    plain = built.run(given=PLAIN.encode()).stdout
    assert len(built.agrees(content)) == 3
    assert built.run(given=content.encode()).stdout == plain


def test_gaps_codes_and_new_categories_are_missing_and_noted(built):
    cells = ["", "NA", "?", "nan", "-inf", "#DIV/0!", "ovf", "None", "-", "1e999", "-9999", "65535"]
    content = lines(
        HEADER, ROWS[0], *(f"{x},2,open,1" for x in cells), ",,,", "1,2,ajar,1", "1,2,NA,1"
    )
    found = built.agrees(content)
    assert len(found[1:13].drop_duplicates()) == 1
    assert found["status"][13] == "unknown"
    assert b"line 3: gaps" in built.run(given=content.encode()).stderr


def test_identifiers_come_first_as_written_and_inert(built):
    names = ["=cmd()", "-1.5", "+", "@x", '"a,""b"""', "＝1", "007 ", "", '"two\nlines"']
    content = lines(f"{HEADER},tick,remark,SampleID", *(f"{ROWS[0]},1.50,x,{x}" for x in names))
    found = built.agrees(content)
    assert [*found][:3] == ["tick", "SampleID", "decision"]
    assert found["SampleID"][:2].tolist() == ["'=cmd()", "-1.5"]


WORDS = ["id", "Id", "ID", "uuid", "file", "name", "no", "No", "nr", "row", "sample", "serial", "x"]
WORDS += ["run", "number", "index", "idx", "unnamed:", "0", "编号", "é", ".", "_", " ", "#", "-"]


@settings(max_examples=5)
@given(st.integers(0, 2**16))
def test_the_names_of_identifiers_are_those_of_predict(built, seed):
    random = np.random.default_rng(seed)
    names = {"".join(random.choice(WORDS, random.integers(1, 4))).strip() for _ in range(800)}
    names = sorted(names - {""})
    done = built.run(given=lines(",".join([HEADER, *names]), ROWS[0] + ",1" * len(names)).encode())
    assert [*table(done.stdout)][:-6] == [*map(inert, filter(has_id_name, names))]


FAULTS = {
    "missing column": (lines("a,valve,on", "1,open,1"), 'line 1: has no column "b"'),
    "no header": (lines(*ROWS), "Start the file with a header"),
    "empty": ("", "has no data rows"),
    "header only": (lines(HEADER), "has no data rows"),
    "short row": (PLAIN + "1,2", "line 5: has 2 cells where the table has 4"),
    "long row": (PLAIN + "1,2,open,1,7\n", "line 5: has 5 cells"),
    "word": (PLAIN + "1,ERR,open,1\n", 'line 5: column "b" holds numbers, but has "ERR"'),
    "words first": (lines(HEADER, "ERR,ERR,open,ERR", *ROWS), 'line 2: column "a"'),
    "unit": (lines(HEADER, "1 V,2 V,open,1 V"), 'line 2: column "a" holds numbers, but has "1 V"'),
    "hexadecimal": (PLAIN + "0x10,2,open,1\n", 'but has "0x10"'),
    "truth among numbers": (PLAIN + "1,2,open,true\n", 'line 5: column "on"'),
    "header in another order": (lines(HEADER, "b,a,valve,on", *ROWS), 'line 2: column "a"'),
    "two marks": (lines("a;b;valve;on", "1,5;1.234;open;1"), 'line 2: column "b" has "1.234"'),
    "thousands": (lines(HEADER, '"1,234",2,open,1'), "line 2: its commas may mark"),
    "two spellings": (PLAIN + "1,2,1.0,1\n", 'line 5: column "valve" has "1.0"'),
    "open quote": (PLAIN + '1,2,"open,1\n' + PLAIN * 99, "line 5: a quoted cell"),
    "stray quote": (PLAIN + '1,2,"open"x,1\n', "line 5: a quoted cell"),
    "summary": (lines(f"id,{HEADER}", f"1,{ROWS[0]}", f"Total,{ROWS[0]}"), "line 3: starts a summ"),
    "utf-16": (PLAIN.encode("utf-16"), "Save it as UTF-8"),
    "windows-1252": (PLAIN.encode("cp1252"), "line 3: is not in UTF-8"),
    "colours": (PLAIN + "1,2,\x1b[31mopen,1\n", "line 5: holds a terminal's colour codes"),
    "long line": (PLAIN + "1" * 70_000, "line 5: is longer than the limit of 65792 bytes"),
    "many cells": (PLAIN + "1," * 5000, "line 5: has more than the limit of 4104 cells"),
}


@pytest.mark.parametrize(("content", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_stops_it_with_the_line_and_the_cause(built, content, cause):
    assert cause in built.refusal(content)


def test_a_file_that_cannot_be_read_or_written_is_an_error(built):
    assert "cannot be opened" in built.refusal("", "absent.csv")
    assert "cannot be read" in built.refusal("", str(built.folder))
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        command = [built.folder / "recognise", built.written(PLAIN)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)


PIECES = [*',,,;\t"" \n\n\r#-.', HEADER, *ROWS, "1", "e", "é", "\ufeff", "NA", "open"]


@given(st.sampled_from(["", HEADER + "\n"]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_is_answered_or_refused_without_a_crash(built, start, pieces):
    done = built.run(given="".join([start, *pieces]).encode())
    assert done.returncode in (0, 2)
    assert (b"Error: " in done.stderr) == (done.returncode == 2)


def test_names_and_labels_stay_text_in_the_source(tmp_path):
    random, classes = np.random.default_rng(0), np.arange(60) % 3
    X = pd.DataFrame(
        classes[:, None] * 5 + random.normal(size=(60, 2)), columns=[ODD_NAME, "温\n度"]
    )
    X["kind"] = np.array([*LABELS[:2], "long" * 1100])[classes]
    model = patrec.Recognizer("gaussian").fit(X, np.array(LABELS)[classes])
    found = Built.of(model, tmp_path).agrees(X)
    assert found["best"][:3].tolist() == [LABELS[0], "'" + LABELS[1], LABELS[2]]


def test_a_model_without_names_takes_columns_by_position(tmp_path):
    random, classes = np.random.default_rng(0), np.arange(40) % 2
    X = classes[:, None] * [3, 0] + random.normal(size=(40, 2))
    built = Built.of(patrec.Recognizer("gaussian").fit(X, classes == 1), tmp_path)
    assert set(built.agrees(pd.DataFrame(X, columns=["p", "q"]))["best"]) == {"True", "False"}
    built.agrees(pd.DataFrame(X, columns=["x2", "x1"]).assign(label=1))
