import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patrec.data import Layout, read
from patrec.errors import InputError

quick = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
TS = "# Two\n@problemName two\n@UNIVARIATE false\n@classLabel true 01 b\n@data\n"
STAMPED = "@timeStamps true\n@classLabel true a\n@data\n"
UEA = """@relation r
@attribute series relational
@attribute att0 numeric
@attribute att1 numeric
@attribute att2 numeric
@end series
@attribute gas {01,b}
@data
"""
BAGS = """@relation r
@attribute bag {one,two}
@attribute series relational
@attribute f1 numeric
@attribute f2 numeric
@attribute f3 numeric
@end series
@attribute class {01,b}
@data
"""


def values(data):
    return [steps.fillna(-1).to_numpy().tolist() for steps in data.X]


def test_recordings_keep_their_lengths_gaps_and_labels(write):
    data = read(write(TS + "1,?,3:4,5,NaN:01\n\n# pause\n7:8:B\n"))
    assert values(data) == [[[1, 4], [-1, 5], [3, -1]], [[7, 8]]]
    assert (data.kind, data.columns, data.y.tolist()) == ("recordings", ["x1", "x2"], ["01", "B"])
    facts = data.facts()
    assert (facts["steps"], facts["gaps"]) == (
        {"min": 1, "median": 2, "max": 3},
        {"x1": 1, "x2": 1},
    )
    assert ("Data", "2 recordings of 1 to 3 steps, 2 channels") in data.summary_lines()


def test_a_shorter_channel_is_filled_up_with_a_note(write):
    data = read(write(TS + "1,2:3:b\n"))
    assert values(data) == [[[1, 3], [2, -1]]]
    assert "line 6" in data.notes[0]


def test_lines_may_end_in_a_target_or_in_nothing(write):
    data = read(write("@targetLabel true\n@data\n1,2:0.5\n"))
    assert (values(data), data.y, data.amounts.tolist()) == ([[[1], [2]]], None, [0.5])
    assert values(read(write("@classLabel false\n@data\n1:2\n"))) == [[[1, 2]]]


def test_time_stamps_order_and_align_the_steps(write):
    one, two = "2024-01-01 10:00:01", "2024-01-01 10:00:02"
    data = read(write(f"{STAMPED}({two},2),({one},1):({two},5):a\n"), time="time")
    assert values(data) == [[[1, -1], [2, 5]]]
    assert data.times.tolist() == [1704103201]


def test_channels_can_be_ignored_or_picked_for_a_model(write):
    path = write(TS + "1:2:3:b\n")
    assert values(read(path, ignore=["x2"])) == [[[1, 3]]]
    layout = Layout(("x3", "x1"), frozenset(), "label", kind="recordings")
    assert values(read(path, layout=layout)) == [[[3, 1]]]
    with pytest.raises(InputError, match='no column "x4"'):
        read(path, layout=Layout(("x1", "x4"), frozenset(), "label", kind="recordings"))


def test_numbered_steps_show_the_layout_of_the_uea_archive(write):
    data = read(write(UEA + "'1,2,3\\n4,?,6',01\n'7,?,?\\n8,?,?',b\n"))
    assert values(data) == values(read(write(TS + "1,2,3:4,?,6:01\n7:8:b\n")))
    assert data.y.tolist() == ["01", "b"]
    assert "is a channel" in data.notes[0]


def test_a_bag_of_instances_is_a_recording_of_steps(write):
    data = read(write(BAGS + 'one,"1,2,3\\n4,5,6",b\ntwo,"7,8,9\\n1,1,1",01\n'), group="bag")
    assert values(data) == [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [1, 1, 1]]]
    assert (data.columns, data.groups.tolist()) == (["f1", "f2", "f3"], ["one", "two"])


def test_files_join_only_with_their_own_kind(write):
    first, second = write(TS + "1:2:b\n", "1.ts"), write(UEA + "'1,2,3\\n4,5,6',01\n", "2.arff")
    data = read(first, second)
    assert (data.y.tolist(), data.groups.tolist()) == (["b", "01"], [str(first), str(second)])
    with pytest.raises(InputError, match=r"3\.csv holds a table, but .*1\.ts holds recordings"):
        read(first, write("x1,x2,label\n1,2,b\n", "3.csv"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TS, "no data rows"),
        (TS + "1:2:b\n1:b\n", "line 7: has 1 channel where"),
        (TS + "1:2:b\n1:2,3\n", "line 7: .*does not declare"),
        (TS + "1,1_0:2,2:b\n", 'line 6: "1_0" is not a number'),
        (TS.replace("@data\n", "") + "1:2:b\n", "line 5: .*@data"),
        (STAMPED + "(1,2),(1,3):a\n", "line 4: .*two values for one time"),
        (STAMPED + "1,2:a\n", r"line 4: .*\(time,value\)"),
        (UEA + "'1,2,3\\n4,5',b\n", "line 9: row 2 .* 2 values for 3"),
        (UEA + "?,b\n", "line 9: .*empty"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text))


def test_the_limit_on_cells_holds_for_all_files_together(write, monkeypatch):
    monkeypatch.setattr("patrec.data.source.MOST_CELLS", 5)
    first, second = (write(TS + "1,2:3,4:b\n", name) for name in ("1.ts", "2.ts"))
    read(first)
    with pytest.raises(InputError, match="limit"):
        read(first, second)


@quick
@given(st.data(), st.integers(1, 3))
def test_written_recordings_come_back(write, data, channels):
    step = st.lists(st.floats(allow_infinity=False), min_size=channels, max_size=channels)
    recordings = data.draw(st.lists(st.lists(step, min_size=1, max_size=4), min_size=1, max_size=4))

    def joined(rows, mark):
        return mark.join(",".join(map(repr, row)).replace("nan", "?") for row in rows)

    ts = TS + "".join(joined(zip(*steps, strict=True), ":") + ":b\n" for steps in recordings)
    inner = "".join(f"@attribute {name} real\n" for name in "uvw"[:channels])
    arff = f"@relation r\n@attribute s relational\n{inner}@end s\n@attribute class {{b}}\n@data\n"
    arff += "".join("'" + joined(steps, "\\n") + " ',b\n" for steps in recordings)
    for text in (ts, arff):
        for steps, expected in zip(read(write(text)).X, recordings, strict=True):
            np.testing.assert_array_equal(steps, expected)


PLAIN = "@relation r\n@attribute a real\n@attribute s string\n@attribute class {p,'q r'}\n@data\n"
WHOLE_FILES = [
    TS + "1,2:3,?:b\n4:5:01\n",
    STAMPED + "(1,2),(2,3):(1,4):a\n(2024-01-01 10:00,1):(2024-01-02 10:00,1):a\n",
    UEA + "'1,2,3\\n4,5,6',b\n",
    BAGS + 'one,"1,2,3\\n4,5,6",b\n',
    PLAIN + "1,x,p\n?,'y z','q r'\n",
    PLAIN + "{0 1,2 'q r'}\n{1 x}\n",
]


@settings(quick, max_examples=400)
@given(
    st.sampled_from(WHOLE_FILES),
    st.lists(
        st.tuples(
            st.integers(0, 250), st.integers(0, 9), st.text("@:,()?'\"\\{}%\n 19e-é", max_size=3)
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_damage_gives_data_or_a_clear_error(write, text, edits):
    for back, length, insert in edits:
        start = len(text) - back % len(text)
        text = text[:start] + insert + text[start + length :]
    try:
        data = read(write(text))
    except InputError:
        return
    assert data.summary_lines()
    assert len(data.extras) == len(data.X) > 0
