import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patrec.data import Layout, read
from patrec.errors import InputError

LONG = "run,t,day,a,label\n01,10,mon,2,p\n1,5,tue,3,q\n01,9,mon,1,p\n1,6,tue,4,q\n"
NAMED = LONG.replace("run", "Recording_ID").replace("\n1,", "\n2,")


def values(data):
    return [steps["a"].tolist() for steps in data.X]


def test_rows_gather_by_recording_and_time_orders_them(write):
    data = read(write(LONG), recording="run", time="t", group="day")
    assert (values(data), data.columns) == ([[1, 2], [3, 4]], ["a"])
    assert (data.extras["run"].tolist(), data.times.tolist()) == (["01", "1"], [9, 5])
    assert (data.y.tolist(), data.groups.tolist()) == (["p", "q"], ["mon", "tue"])


def test_a_note_says_why_a_column_named_recording_is_not_used(write):
    assert '--recording "Recording_ID"' in read(write(NAMED.replace("1,p", "1,q"))).notes[0]


def test_a_label_in_one_row_serves_the_whole_recording(write):
    data = read(write("run,a,gas\nx,1,p\nx,2,\ny,3,\ny,4,q\nz,5,\n"), recording="run")
    assert (values(data), data.y.tolist()) == ([[1, 2], [3, 4]], ["p", "q"])
    assert "1 sample with an empty label (recording z)" in data.notes[-1]


def test_a_column_named_recording_is_used_unasked(write):
    data = read(write(NAMED))
    assert (values(data), data.columns) == ([[2, 1], [3, 4]], ["t", "a"])
    assert '--group "Recording_ID"' in data.notes[-1]
    model = Layout(("a",), frozenset(), "label", kind="recordings")
    assert values(read(write(NAMED), layout=model)) == [[2, 1], [3, 4]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (NAMED, {"group": "recording_id"}),
        (NAMED, {"ignore": ["Recording_ID"]}),
        (NAMED, {"layout": Layout(("a",), frozenset(), "label")}),
        (NAMED.replace("1,p", "1,q"), {}),
        ("recording,a,label\n1,1,p\n2,2,q\n", {}),
    ],
    ids=range(5),
)
def test_rows_stay_samples_where_that_is_meant(write, text, options):
    assert read(write(text), **options).kind == "table"


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        (LONG.replace("1,p", "1,q"), "run", 'several values of "label" in recording "01"'),
        (LONG.replace("6,tue", "6,wed"), "run", 'several values of "day" in recording "1"'),
        (LONG.replace("\n1,5", "\n,5"), "run", 'no "run" in data row 2'),
        (LONG, "runs", 'Closest: "run"'),
        (LONG, "a", "in every row"),
    ],
    ids=range(5),
)
def test_a_fault_is_named(write, text, column, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text), recording=column, group="day")


@settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.lists(st.integers(-9, 9), min_size=2), min_size=1, max_size=4), st.randoms())
def test_shuffled_steps_come_back(write, recordings, random):
    rows = [f"r{n},{t},{a},p\n" for n, steps in enumerate(recordings) for t, a in enumerate(steps)]
    random.shuffle(rows)
    data = read(write("recording,t,a,label\n" + "".join(rows)), time="t")
    found = dict(zip(data.extras["recording"], values(data), strict=True))
    assert found == {f"r{n}": steps for n, steps in enumerate(recordings)}
