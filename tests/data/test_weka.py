import arff
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patrec.data import Layout, read
from patrec.errors import InputError

HEADER = """% Readings
@RELATION two words
@attribute\t'flow rate'\tinteger % per minute
@attribute valve{0, 1, 'half open'}
@attribute day date "yyyy-MM-dd"
@attribute class real
@data
"""


def test_attributes_keep_their_declared_kinds(write):
    data = read(write(HEADER + "1.5, 0, 2024-01-02, 1.0\n% pause\n?,'half open',?,2\n3,1,?,?\n"))
    assert data.X.fillna(-1).to_dict("list") == {
        "flow rate": [1.5, -1],
        "valve": ["0", "half open"],
        "day": ["2024-01-02", -1],
    }
    assert data.y.tolist() == ["1", "2"]
    assert "line 11" in data.notes[0]


def test_sparse_rows_default_to_zero_and_the_first_value(write):
    data = read(write(HEADER + "{0 2, 3 1}\n{1 1}\n"), ignore=["day"])
    assert data.X.to_dict("list") == {"flow rate": [2, 0], "valve": ["0", "1"]}
    assert data.y.tolist() == ["1", "0"]


def test_a_model_gets_its_columns_and_every_row(write):
    data = read(write(HEADER + "07,1,?,?\n"), layout=Layout(("valve",), frozenset(), "class"))
    assert data.X.to_dict("list") == {"valve": [1]}
    assert data.extras["flow rate"].tolist() == ["07"]
    assert data.y.isna().all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,0,?\n", "line 8: .*one value for each"),
        (HEADER + "1,shut,?,1\n", "line 8: .*does not declare"),
        (HEADER + "much,0,?,1\n", 'line 8: .*"much"'),
        (HEADER, "no data rows"),
        (HEADER.replace("real", "relational"), "line 6: .*relational"),
        (HEADER.replace("real", "complex"), "line 6: .*type"),
    ],
)
def test_a_fault_is_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text))


def test_a_sparse_row_leaves_an_omitted_text_empty_and_names_its_faults(write):
    data = read(write(HEADER + "{0 ?, 2 2024-01-02}\n{}\n"))
    assert data.X.fillna(-1).to_numpy().tolist() == [[-1, "0", "2024-01-02"], [0, "0", -1]]
    with pytest.raises(InputError, match=r'line 9: .*"much"'):
        read(write(HEADER + "{}\n{0 much}\n"))


def test_a_comment_may_end_a_row(write):
    data = read(write(HEADER + "1,0,'5 % off',1 % it's odd\n"))
    assert data.X.to_numpy().tolist() == [[1, "0", "5 % off"]]


def test_a_long_faulty_list_of_values_is_refused_at_once(write):
    with pytest.raises(InputError, match=r"line 4: .*quotes"):
        read(write(HEADER.replace("'half open'", "a," * 60 + "half open")))


def test_a_note_names_the_line_below_comments_and_blank_lines(write):
    assert "line 11" in read(write(HEADER + "% one\n1,0,d,1\n\n1,0,d,?\n%\n")).notes[0]


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.sampled_from(["low", "a b", "it's", "5%", "a,b", "01"]),
            st.sampled_from(["p", "q"]),
        ),
        min_size=1,
    ),
    st.booleans(),
)
def test_what_liac_arff_writes_comes_back(write, rows, is_sparse):
    words = sorted({word for _, word, _ in rows})
    rows = [list(row) for row in rows]
    usual = [0, words[0], "p"]
    sparse = [{i: cell for i, cell in enumerate(row) if cell != usual[i]} for row in rows]
    attributes = [("a", "REAL"), ("b", words), ("class", ["p", "q"])]
    content = {"relation": "r", "attributes": attributes, "data": sparse if is_sparse else rows}
    data = read(write(arff.dumps(content)))
    cells = data.X.astype(object).where(data.X.notna(), None).assign(y=data.y)
    assert cells.to_numpy().tolist() == rows
