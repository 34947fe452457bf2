import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from patrec.data import Layout, blocks, read
from patrec.errors import InputError


def test_labels_are_canonical_and_amounts_kept(write):
    data = read(write("# gases\n+1;10.5 1:2 3:4 # first\n\n1.0;20 2:5\n-1;30\n", "batch.dat"))
    assert data.X.to_dict("list") == {"x1": [2, 0, 0], "x2": [0, 5, 0], "x3": [4, 0, 0]}
    assert data.y.tolist() == ["1", "1", "-1"]
    assert data.amounts.tolist() == [10.5, 20, 30]


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        ("1 1:1 3:1", "1 1:7", [7, 0, 0]),
        ("1 1:1 3:1", "1 0:7 2:8", [7, 0, 8]),
        ("1 0:1 2:1", "1 1:7 3:8", [7, 0, 8]),
        ("1 0:1 2:1", "1 1:7", [0, 7, 0]),
        ("1 1:1 3:1", "1:7 2:8", [7, 8, 0]),
    ],
)
def test_a_new_file_aligns_with_the_training_columns(write, training, test, expected):
    layout = Layout(tuple(read(write(training)).X), frozenset(), "label")
    assert read(write(test), layout=layout).X.to_numpy().tolist() == [expected]


def test_features_beyond_the_model_are_noted(write):
    data = read(write("1 1:7 999999999:8\n"), layout=Layout(("x1",), frozenset(), None, ("x2",)))
    assert data.X.to_dict("list") == {"x1": [7]}
    assert "999999999" in data.notes[0]


def test_files_of_different_width_are_joined_with_zeros(write):
    first = write("1 1:1 2:2\n", "a")
    assert read(first, write("2 3:3\n", "b")).X.to_numpy().tolist() == [[1, 2, 0], [0, 0, 3]]
    with pytest.raises(InputError, match="from 0 and others from 1"):
        read(first, write("2 0:1 1:2\n", "c"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 1:2 2:", "cut off"),
        ("1 1:abc", "1:abc"),
        ("1 2:1 2:3", "rising order"),
        ("1 999999999:1", "too large"),
        ("1 99999999999:1", "too large"),
        ("1,2 1:1", "several labels"),
        ("1;much 1:1", "much"),
        ("1 1:1:1", "1:1:1"),
        ("1 1: 2", '"1:"'),
        ("1 1:1 7", '"7"'),
        ("1 -1:1", "-1:1"),
        ("1 1:1,5", "1:1,5"),
        ("end", "no sample"),
    ],
)
def test_a_faulty_line_is_named(write, line, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        read(write(f"1 1:1\n\n2 2:1\n{line}"))


@given(
    st.lists(
        st.lists(st.floats(-1e9, 1e9) | st.just(0.0), min_size=3, max_size=3).filter(any),
        min_size=1,
    )
)
def test_sparse_rows_read_back_exactly(tmp_path_factory, rows):
    pairs = [" ".join(f"{i}:{value}" for i, value in enumerate(row, 1) if value) for row in rows]
    path = tmp_path_factory.mktemp("rows") / "data"
    path.write_text("".join(f"1 {text}\n" for text in pairs))
    X = read(path, layout=Layout(("x1", "x2", "x3"), frozenset(), "label")).X
    np.testing.assert_array_equal(X, rows)


@pytest.mark.parametrize("block_bytes", [50, 2**20])
@pytest.mark.parametrize("zero_based", [False, True])
def test_files_read_as_scikit_learn_reads_them(tmp_path, monkeypatch, zero_based, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    random, path = np.random.default_rng(0), str(tmp_path / "data")
    X = (
        random.lognormal(0, 20, (80, 9))
        * random.integers(-1, 2, (80, 9))
        * (random.random((80, 1)) < 0.9)
    )
    y, queries = random.integers(-1, 3, 80), np.arange(80) // 7
    dump_svmlight_file(X, y, path, zero_based=zero_based, comment="a test", query_id=queries)
    expected, labels = load_svmlight_file(path)
    data = read(path)
    np.testing.assert_array_equal(data.X, expected.toarray())
    np.testing.assert_array_equal(data.y.astype(float), labels)


@pytest.mark.parametrize(
    "text",
    [
        "a\t1:1\t2:2\r\nb\t2:3\r\n",
        "```\n  a   1:+1.  2:2e0 \n\nb 2:3# last\n```",
        "\ufeffa 1:1 2:2\nb 1:0 2:3",
    ],
)
def test_spacing_and_comments_make_no_difference(write, text):
    data = read(write(text))
    assert (data.X.to_numpy().tolist(), data.y.tolist()) == ([[1, 2], [0, 3]], ["a", "b"])


def test_a_short_last_line_of_a_dense_file_is_noted(write):
    assert "line 3 may be cut off" in read(write("1 1:1 2:2\n2 1:3 2:4\n1 1:5")).notes[0]


def test_an_ignored_feature_is_kept_as_text(write):
    data = read(write("1 1:7 2:2\n2 2:4\n"), ignore=["x1"])
    assert (list(data.X), data.extras["x1"].tolist()) == (["x2"], ["7", "0"])
