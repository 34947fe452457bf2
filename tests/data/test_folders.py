import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.data import Layout, read
from patrec.errors import InputError

STEPS = "a,b\n1,2\n3,4\n"
MODEL = Layout(("b", "a"), frozenset(), "label", kind="recordings")


@pytest.fixture
def folder(tmp_path):
    def folder(files, root="set"):
        for name, text in files.items():
            (tmp_path / root / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / root / name).write_text(text, "utf-8")
        return tmp_path / root

    return folder


def values(data):
    return [steps.to_numpy().tolist() for steps in data.X]


def said(data):
    return "\n".join(data.notes)


def test_subfolders_give_the_class_and_channels_match_by_name(folder):
    files = {"tea/run10.csv": STEPS, "tea/run2.csv": "B;a\n2,5;1\n", "01/x.tsv": "a\tb\n5\t6\n"}
    data = read(folder(files))
    assert data.extras["file"].tolist() == ["01/x.tsv", "tea/run2.csv", "tea/run10.csv"]
    assert data.y.tolist() == ["01", "tea", "tea"]
    assert values(data) == [[[5, 6]], [[1, 2.5]], [[1, 2], [3, 4]]]
    assert read(folder(files), label="class").y.tolist() == ["01", "tea", "tea"]


def test_what_is_no_data_is_skipped_with_a_note(folder):
    clutter = ["tea/.DS_Store", "__MACOSX/tea/1.csv", "tea/Thumbs.db", "tea/~$1.xlsx", "README.txt"]
    root = folder({"tea/1.csv": STEPS, "tea/todo.txt": "buy tea", **dict.fromkeys(clutter, "x")})
    (root / "tea" / "loop").symlink_to(root)
    data = read(root)
    assert data.extras["file"].tolist() == ["tea/1.csv"]
    assert all(name in said(data) for name in ("Thumbs.db", "README", "loop", "todo.txt"))


def test_the_folder_above_the_classes_is_the_group(folder):
    data = read(folder(dict.fromkeys(["mon/tea/1.csv", "tue/tea/1.csv", "tue/air/1.csv"], STEPS)))
    assert (data.y.tolist(), data.groups.tolist()) == (["tea", "air", "tea"], ["mon", "tue", "tue"])


def test_several_folders_are_groups(folder):
    one, two = folder({"tea/1.csv": STEPS}, "one"), folder({"air/1.csv": "b,a\n6,5\n"}, "two")
    data = read(one, two)
    assert values(data)[1] == [[5, 6]]
    assert data.facts()["groups"] == {str(one): 1, str(two): 1}


def test_a_flat_folder_is_read_by_what_its_label_column_does(folder):
    assert read(folder({"1.csv": STEPS, "2.csv": STEPS}, "bare")).y is None
    steady = read(folder({"1.csv": "a,class\n1,p\n2,p\n", "2.csv": "a,class\n1,q\n"}, "steady"))
    assert (steady.kind, steady.y.tolist()) == ("recordings", ["p", "q"])
    mixed = read(folder({"1.csv": "a,class\n1,p\n2,p\n", "2.csv": "a,class\n1,p\n2,q\n"}, "mixed"))
    assert (mixed.kind, mixed.y.tolist(), mixed.groups.nunique()) == ("table", list("pppq"), 2)


def test_text_and_the_step_axis_are_no_channels_and_a_note_is_said_once(folder):
    log = "Run {0}\n\nt,state,a,b\n{0}0,on,1,2\n{0}1,on,3,4\n"
    data = read(folder({f"tea/{n}.csv": log.format(n) for n in (1, 2, 3)}), time="t", ignore=["b"])
    assert (data.columns, data.times.tolist()) == (["a"], [10, 20, 30])
    assert sum('"state"' in note for note in data.notes) == 1
    assert said(data).count("2 more files") == 2


def test_a_model_gets_its_channels_from_a_folder_or_a_single_file(folder):
    root = folder({"1.csv": "a,c,b\n1,0,2\n", "2.csv": "b;a\n4;3\n"})
    assert values(read(root, layout=MODEL)) == [[[2, 1]], [[4, 3]]]
    assert values(read(root / "1.csv", root / "2.csv", layout=MODEL)) == [[[2, 1]], [[4, 3]]]
    assert read(root, layout=Layout(("b", "a"), frozenset(), "label")).kind == "table"


@pytest.mark.parametrize("given_as", ["", "labels.csv"])
def test_a_listing_gives_labels_groups_times_and_amounts(folder, given_as):
    listing = "file,label,day,at,ppm\nraw\\007,NA,1,5,0.5\n./raw/B.CSV,01,2,6,2\ngone,p,2,7,2\n"
    files = dict.fromkeys(["raw/007.csv", "raw/b.csv", "raw/extra.csv"], STEPS)
    root = folder({"labels.csv": listing, **files})
    data = read(root / given_as, group="day", time="at")
    assert data.extras["file"].tolist() == ["raw/007.csv", "raw/b.csv"]
    assert (data.y.tolist(), data.groups.tolist()) == (["NA", "01"], ["1", "2"])
    assert (data.times.tolist(), data.amounts.tolist()) == ([5, 6], [0.5, 2])
    assert 'not found: "gone"' in said(data)
    assert 'not listed: "raw/extra.csv"' in said(data)
    assert values(read(root / given_as, layout=MODEL))[0] == [[2, 1], [4, 3]]


def test_a_listing_is_found_among_many_recordings(folder):
    files = {f"{n:02}.csv": STEPS for n in range(9)}
    listing = "gas;file name\n" + "".join(f"g{n % 2};{n:02}\n" for n in range(9))
    root = folder({"plan.csv": listing, **files})
    for path in (root, root / "plan.csv"):
        assert read(path).y.tolist() == [f"g{n % 2}" for n in range(9)]


def test_a_listing_needs_no_header(folder):
    files = dict.fromkeys(["1.csv", "2.csv", "3.csv"], STEPS)
    root = folder({"l.txt": "1.csv p\n2.csv q\n3.csv p\n", **files})
    assert read(root).y.tolist() == read(root / "l.txt").y.tolist() == list("pqp")


def test_file_names_beside_measurements_are_only_identifiers(folder):
    table = "file,peak,label\n1.csv,0.5,p\n2.csv,0.7,q\n"
    assert read(folder({"f.csv": table, "1.csv": STEPS, "2.csv": STEPS}) / "f.csv").kind == "table"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"p/1.csv": STEPS, "p/2.csv": STEPS, "p/0.csv": "a\n1\n"}, r'0\.csv has no column "b"'),
        ({"p/1.csv": STEPS, "p/2.csv": "a,b\n1,2\n3\n"}, r"2\.csv, line 3"),
        ({"p/1.csv": STEPS, "p/2.csv": "a,b\n"}, r"2\.csv has no data rows"),
        ({"1.csv": STEPS, "l.csv": "file,label\n1,p\n../other/1.csv,q\n"}, "row 2 .*outside"),
        ({"1.csv": STEPS, "l.csv": "file,label\n1,p\nC:\\1.csv,q\n"}, "row 2 .*outside"),
        ({"1.csv": STEPS, "l.csv": "file,label\n1,p\n1.csv,q\n"}, "each file once"),
        ({"1.csv": STEPS, "1.tsv": STEPS, "l.csv": "file,label\n1,p\n"}, "name in full"),
        ({"1.csv": STEPS, "a.csv": "file,label\n1,p\n", "b.csv": "file,label\n1,p\n"}, "several"),
        ({"d/" * 11 + "1.csv": STEPS}, "levels deep"),
        ({"README.md": "x"}, "without data files"),
    ],
    ids=range(10),
)
def test_a_fault_is_named(folder, files, cause):
    folder({"1.csv": STEPS}, "other")
    with pytest.raises(InputError, match=cause):
        read(folder(files))


def test_too_many_files_are_refused(folder, monkeypatch):
    monkeypatch.setattr("patrec.data.tree.MOST_FILES", 20)
    with pytest.raises(InputError, match="more than 20 files"):
        read(folder({f"{n}.csv": "" for n in range(21)}))


steps = st.lists(st.tuples(st.floats(-1e9, 1e9), st.floats(-9, 9)), min_size=1, max_size=4)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(steps, st.sampled_from(",;\t"), st.booleans()), min_size=1, max_size=3))
def test_written_recordings_come_back(tmp_path_factory, files):
    root = tmp_path_factory.mktemp("set")
    (root / "p").mkdir()
    for number, (rows, separator, is_swapped) in enumerate(files):
        table = pd.DataFrame(rows, columns=["a", "b"])[["b", "a"] if is_swapped else ["a", "b"]]
        table.to_csv(root / "p" / f"{number}.csv", sep=separator, index=False)
    for recording, (rows, _, _) in zip(read(root).X, files, strict=True):
        np.testing.assert_allclose(recording[["a", "b"]], rows, rtol=1e-11, atol=1e-300)


def test_logs_and_backups_are_no_recordings(write, tmp_path):
    for label in "pq":
        (tmp_path / label).mkdir()
        for name in "1.csv", "2.csv", "2.csv.bak", "2.csv~":
            write("a,b\n1,2\n3,4\n", f"{label}/{name}")
        write("started 10 00\nstopped 11 30\n", f"{label}/log.txt")
    data = read(tmp_path)
    assert data.extras["file"].tolist() == ["p/1.csv", "p/2.csv", "q/1.csv", "q/2.csv"]
    assert '"p/log.txt"' in " ".join(data.notes)
