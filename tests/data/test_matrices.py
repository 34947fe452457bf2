import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from patrec.data import Layout, read
from patrec.errors import InputError

X = np.random.default_rng(0).normal(size=(6, 4))
Y = np.array([1, 1, 2, 3, 2, 3])
LABELS = list("112323")
WORDS = ["air", "air", "ethanol", "CO", "ethanol", "CO"]
MODEL = Layout(("x1", "x2", "x3", "x4"), frozenset(), "y")


def mat(options=None, **variables):
    savemat(stream := io.BytesIO(), variables, **options or {})
    return stream.getvalue()


def npz(**variables):
    np.savez_compressed(stream := io.BytesIO(), **variables)
    return stream.getvalue()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def cell(items):
    array = np.empty(len(items), dtype=object)
    for place, item in enumerate(items):
        array[place] = item
    return array


def said(data):
    return " ".join(data.notes)


both = pytest.mark.parametrize("saved", [mat, npz])


@both
@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y},
        {"gnd": Y[:, None].astype(float), "fea": X, "W": X.T},
        {"DATA": X.T, "Labels": Y[None], "classes": [1, 2, 3]},
        {"A": X, "b": Y, "wavelengths": [400, 410, 420, 430], "rate": 50, "cov": np.eye(3) / 2},
        {"x_train": X, "y_train": Y, "x_test": -X, "y_test": Y[::-1]},
        {"Xtest": X[:2], "Ytest": Y[:2], "Xtrain": X, "Ytrain": Y},
        {"X": X, "y": Y, "subject": [1, 1, 1, 2, 2, 2], "num_classes": 3},
        {"both": np.column_stack([X, Y])},
    ],
    ids=lambda variables: "-".join(variables),
)
def test_samples_and_labels_are_found_by_name_and_by_shape(write, saved, variables):
    data = read(write(saved(**variables)))
    assert_array_equal(data.X, X)
    assert list(data.X) == ["x1", "x2", "x3", "x4"]
    assert data.y.tolist() == LABELS


@pytest.mark.parametrize(
    "content",
    [
        mat(meas=X, species=cell(WORDS)),
        mat(X=X, y=np.array(WORDS)),
        mat({"do_compression": True}, set={"X": sparse.csc_array(X), "y": cell(WORDS)}),
        mat({"format": "4"}, X=X, y=np.array(WORDS)),
        mat(
            raw=np.array(
                [[*"abcd", "gas"], *([*x, w] for x, w in zip(X, WORDS, strict=True))], object
            )
        ),
        npz(X=X.astype(">f8"), y=np.array(WORDS, "S")),
        npy(np.rec.fromarrays([*X.T, np.array(WORDS)], names="a,b,c,d,label")),
        npz(a=X[:, 0], b=X[:, 1], target=WORDS, c=X[:, 2], d=X[:, 3]),
    ],
    ids=["cell", "chars", "struct", "v4", "mixed cell", "bytes", "records", "vectors"],
)
def test_text_labels_come_in_many_forms(write, content):
    data = read(write(content, "data.mat"))
    np.testing.assert_allclose(data.X, X, rtol=1e-13)
    assert data.y.tolist() == WORDS


def test_one_hot_classes_are_numbered_as_each_language_counts(write):
    hot = np.eye(3)[Y - 1]
    data = read(write(mat(irisInputs=X.T, irisTargets=hot.T)))
    assert (data.X.shape, data.y.tolist()) == ((6, 4), LABELS)
    assert "features × samples" in said(data)
    assert read(write(mat(p=X.T, t=2 * hot.T - 1))).y.tolist() == LABELS
    assert read(write(npz(X=X, y=hot))).y.tolist() == list("001212")


@both
def test_options_name_variables(write, saved):
    names = np.array(["MQ2", "MQ3", "MQ4", "rh"])
    path = write(
        saved(X=X, y=Y, gas=WORDS, Day=[1.0] * 3 + [2] * 3, t=range(6), feature_names=names)
    )
    data = read(path, label="gas", group="day", time="t", ignore=["rh"])
    assert list(data.X) == ["MQ2", "MQ3", "MQ4"]
    assert (data.y.tolist(), data.groups.tolist()) == (WORDS, list("111222"))
    assert data.times.tolist() == list(range(6))
    assert 'other variable ("y")' in said(data)
    assert read(path, label=False).y is None


@both
def test_equal_candidates_are_listed_and_sheet_picks_one(write, saved):
    path = write(saved(X1=-X, Y1=Y[::-1], X2=X, Y2=Y))
    with pytest.raises(InputError, match=r'"X1" \(6 × 4\), "X2" \(6 × 4\).*--sheet'):
        read(path)
    data = read(path, sheet="x2")
    assert_array_equal(data.X, X)
    assert data.y.tolist() == LABELS
    with pytest.raises(InputError, match=r'may hold the labels: "a".*"b".*--label'):
        read(write(saved(X=X, a=Y, b=Y[::-1])))


@both
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"X": X, "y": Y[:5]}, "not one label for each"),
        ({"X": X, "y": X[:, :2]}, "not one label for each"),
        ({"X": X * 1j, "y": Y}, '"X" as .*complex'),
        ({"X": np.ones((6, 2, 2, 2)), "y": Y}, "Reshape"),
        ({"X": np.ones((6, 2, 5))}, "no variable with a label"),
        ({"X": np.ones((0, 4))}, "no variable with samples"),
    ],
    ids=range(6),
)
def test_what_cannot_be_samples_or_labels_is_refused(write, saved, variables, cause):
    with pytest.raises(InputError, match=cause):
        read(write(saved(**variables)))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


@pytest.mark.parametrize(
    "content", [npy(cell([Trap()])), npz(X=X, y=cell([Trap()] * 6))], ids=[0, 1]
)
def test_objects_are_never_unpickled(write, content):
    with pytest.raises(InputError, match=r"pickle.*astype\(str\)"):
        read(write(content))


def test_a_matlab_table_is_named_with_the_way_to_export_it(write):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    names = b"".join(element(1, name) for name in (b"T", b"MCOS", b"table"))
    table = element(14, element(6, struct.pack("<II", 17, 0)) + names + mat(a=1)[128:])
    with pytest.raises(InputError, match=r'"T" as a MATLAB table.*writetable'):
        read(write(mat() + table))
    assert read(write(mat(X=X, y=Y) + table)).y.tolist() == LABELS


def test_a_sparse_matrix_may_be_a_file_of_its_own(write):
    sparse.save_npz(stream := io.BytesIO(), sparse.csr_array(X))
    assert_array_equal(read(write(stream.getvalue()), label=False).X, X)


@both
def test_a_model_gets_its_columns_and_the_test_part(write, saved):
    for variables in ({"X": X}, {"X": X.T}, {"X": np.column_stack([X, Y])}, {"X": X, "gnd": Y}):
        assert_array_equal(read(write(saved(**variables)), layout=MODEL).X, X)
    assert_array_equal(read(write(saved(X=X[0])), layout=MODEL).X, X[:1])
    data = read(write(saved(x_train=-X, y_train=Y[::-1], x_test=X, y_test=Y)), layout=MODEL)
    assert_array_equal(data.X, X)
    assert data.y.tolist() == LABELS
    for wide in (X[:, :3], np.column_stack([X, Y])):
        with pytest.raises(InputError, match="the model"):
            read(write(saved(X=wide, y=Y)), layout=MODEL)


def test_a_matrix_is_matched_by_position_with_a_model_from_a_csv_file(write):
    layout = Layout(("a", "b", "d"), frozenset(), "gas", ("c",), ("gas", "a", "b", "c", "d"))
    data = read(write(npz(X=X, y=Y)), layout=layout)
    assert_array_equal(data.X, X[:, [0, 1, 3]])
    assert (list(data.X), data.y.tolist()) == (["a", "b", "d"], LABELS)


def test_files_may_name_their_labels_after_their_parts(write):
    paths = write(npz(x_train=X, y_train=Y), "a.npz"), write(npz(x_test=X, y_test=Y), "b.npz")
    assert read(*paths).y.tolist() == LABELS * 2


@both
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (1, 2, 0), (2, 1, 0)])
def test_three_axes_give_recordings_whatever_their_order(write, saved, axes):
    signals = np.random.default_rng(0).normal(size=(6, 20, 3))
    data = read(write(saved(X=signals.transpose(axes), y=Y)))
    assert_array_equal(data.X, signals)
    assert (list(data.X[0]), data.y.tolist()) == (["x1", "x2", "x3"], LABELS)
    assert f"steps along axis {axes.index(1) + 1}" in said(data)


def test_in_a_cell_array_the_axis_that_varies_has_the_steps(write):
    signals = [np.random.default_rng(steps).normal(size=(steps, 12)) for steps in range(3, 9)]
    path = write(mat(XTrain=cell([signal.T for signal in signals]), YTrain=cell(WORDS)))
    data = read(path)
    assert data.y.tolist() == WORDS
    for recording, signal in zip(data.X, signals, strict=True):
        assert_array_equal(recording, signal)
    unused = tuple(f"x{number}" for number in range(3, 13))
    layout = Layout(("x1", "x2"), frozenset(), "YTrain", unused, kind="recordings")
    assert_array_equal(read(path, layout=layout).X[0], signals[0][:, :2])


@given(
    values=st.sampled_from(["f8", "f4", "i2", "u1", "?"]).flatmap(
        lambda dtype: arrays(dtype, st.tuples(st.integers(2, 8), st.integers(2, 8)))
    ),
    saved=st.sampled_from([mat, npz]),
    turned=st.booleans(),
)
def test_a_matrix_comes_back_exactly(tmp_path_factory, values, saved, turned):
    labels = np.arange(len(values)) % 2 * 2.0 - 1
    path = tmp_path_factory.getbasetemp() / "round trip"
    is_square = values.shape[0] == values.shape[1]
    path.write_bytes(saved(X=values.T if turned and not is_square else values, y=labels))
    data = read(path)
    assert (data.X.dtypes == np.float64).all()
    assert_array_equal(data.X, np.where(np.isinf(values), np.nan, values))
    assert data.y.tolist() == [f"{label:.0f}" for label in labels]
