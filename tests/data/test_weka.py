import pytest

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
