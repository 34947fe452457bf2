import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError
from patrec.decide.loss import align_loss

CLASSES = np.array(["défaut", "good"])
PLAIN = "true,good,défaut,reject\ngood,0,1.5,0.25\ndéfaut,1200,0,0.5\n"


@pytest.fixture
def align(tmp_path):
    def align(content, classes=CLASSES):
        path = tmp_path / "loss.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [None if part is None else part.tolist() for part in align_loss(path, classes)]

    return align


@given(st.permutations(range(4)), st.permutations(range(5)))
def test_a_table_is_aligned_by_name_in_any_order(rows, columns):
    numbers = np.arange(20.0).reshape(4, 5)
    table = pd.DataFrame(numbers, list("abcd"), [*"abcd", "reject"]).iloc[rows, columns]
    loss, reject_loss = align_loss(table, np.array(list("abc")))  # today's data has no "d"
    np.testing.assert_array_equal(loss, numbers[:3, :3])
    np.testing.assert_array_equal(reject_loss, numbers[:3, 4])


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").replace("\n", "\r\n"),
        PLAIN.replace(",", "  "),
        PLAIN.replace("\n", ",\n"),
        PLAIN.removeprefix("true"),
        PLAIN.removeprefix("true,"),
        "Costs in euros,,,\n\n" + PLAIN,
        "# costs\n" + PLAIN,
        PLAIN.replace("good,défaut,reject", "GOOD,DÉFAUT,Reject"),
    ],
)
def test_a_file_means_the_same_however_it_is_saved(align, content):
    assert align(content) == [[[0, 1200], [1.5, 0]], [0.5, 0.25]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("1200", '"1,200"'), 'line 3: "1,200"'),
        (PLAIN.replace(",", ";").replace(".", ",").replace("1200", "1.200"), 'line 3: "1.200"'),
        ('true,good,défaut\ngood,0,1\ndéfaut,"1,200",0\n', "decimals or thousands"),
        (PLAIN.replace("1200", "lots"), 'row "défaut" has "lots" under "good"'),
        (PLAIN.replace(",0.5", ""), "2 losses for 3 decisions"),
        (PLAIN.replace("reject", "rejekt"), 'column "rejekt".*Closest: "reject"'),
        (PLAIN.replace("\ngood", "\ngoood"), 'no row for the class "good".*Closest: "goood"'),
        (PLAIN + "good,0,1,1\n", 'more than one row for "good"'),
        ("true,good\n", "not a table of losses"),
    ],
)
def test_a_faulty_or_ambiguous_file_is_refused_with_the_cause(align, content, message):
    with pytest.raises(InputError, match=f"loss.csv.*{message}"):
        align(content)


def test_numbers_match_in_any_spelling(align):
    assert align(",+1,-1.0\n+1,0,2\n-1.0,3,0\n", np.array([-1, 1])) == [[[0, 3], [2, 0]], None]


@pytest.mark.parametrize(("first", "second"), [("1", "01"), ("a", "A"), ("pass", "reject")])
def test_names_as_written_come_before_any_other_reading(align, first, second):
    content = f"true,{first},{second}\n{first},0,2\n{second},3,0\n"
    assert align(content, np.array([second, first])) == [[[0, 3], [2, 0]], None]


@pytest.mark.parametrize(
    ("loss", "message"),
    [([[0, 1]], "shape"), ([[0, np.inf], [1, 0]], "finite"), ({"a": 1}, "matrix of numbers")],
)
def test_a_faulty_array_is_refused(loss, message):
    with pytest.raises(InputError, match=message):
        align_loss(loss, CLASSES)
