import pytest

from patrec.data import Layout, read
from patrec.errors import InputError

NAMED = Layout(("a", "b"), frozenset(), "gas")
NUMBERED = Layout(("x1", "x2"), frozenset(), None)
TABLE = "id,day,Class,a,b\n007,01,p,1,2\n008,02,q,3,4\n"


def test_columns_get_their_roles(write):
    data = read(write(TABLE), group="day", ignore=["id"])
    assert list(data.X) == ["a", "b"]
    assert (data.y.name, data.groups.name) == ("Class", "day")
    assert data.groups.tolist() == ["01", "02"]
    assert data.extras.to_dict("list") == {"id": ["007", "008"]}


def test_a_file_may_have_no_label(write):
    data = read(write("a,b\n1,2\n"), label=False)
    assert (list(data.X), data.y) == (["a", "b"], None)


@pytest.mark.parametrize("option", [{"label": "dai"}, {"group": "dai"}, {"ignore": ["dai"]}])
def test_a_mistyped_column_gets_a_hint(write, option):
    with pytest.raises(InputError, match=r'no column "dai".*Closest: "day"'):
        read(write(TABLE), **option)


@pytest.mark.parametrize("layout", [NAMED, NUMBERED])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a,b\n1,2\n", None),
        ("A,B\n1,2\n", None),
        ("a,b,gas\n1,2,p\n", ["p"]),
        ("label,a,b\n7,1,2\n", ["7"]),
        ("1,2\n", None),
        ("1,2,a\n", ["a"]),
        ("1,2,07\n", ["07"]),
        ("+1 1:1 2:2\n", ["1"]),
    ],
)
def test_one_row_is_matched_with_or_without_header_and_label(write, layout, text, labels):
    data = read(write(text), layout=layout)
    assert data.X.to_dict("list") == dict(zip(layout.columns, [[1], [2]], strict=True))
    assert (None if data.y is None else data.y.tolist()) == labels


def test_columns_are_matched_by_name_and_the_rest_kept_as_written(write):
    data = read(write("b,id,a\n2,1.50,1\n"), layout=NAMED)
    assert data.X.to_numpy().tolist() == [[1, 2]]
    assert data.extras.to_dict("list") == {"id": ["1.50"]}


def test_numbers_can_be_column_names(write):
    X = read(write("410,400\n1,2\n"), layout=Layout(("400", "410"), frozenset(), None)).X
    assert X.to_numpy().tolist() == [[2, 1]]


def test_a_missing_column_is_named(write):
    message = 'new.csv has no column "MQ135", which the model was trained on. Closest: "MQ-135".'
    with pytest.raises(InputError, match=message):
        read(write("MQ-135,b\n1,2\n", "new.csv"), layout=Layout(("MQ135", "b"), frozenset(), None))


def test_the_model_decides_which_columns_are_text(write):
    layout = Layout(("a", "b"), frozenset({"a"}), None)
    assert read(write("a,b\n01,2\n"), layout=layout).X["a"].tolist() == ["01"]
    with pytest.raises(InputError, match=r'line 2: column "b" .* "low"'):
        read(write("a,b\nu,low\n"), layout=layout)


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        ("a,b,gas\n1,2,\n,,p\n,,\nNaN,NaN,\n", [False, True, True]),
        ("a,b\n,\n1,2\n,\n\n3,4\n,\n", [True, False, True, False, True]),
        ("a,b\n1,2\n,\n,\n", [False]),
    ],
)
def test_no_sample_is_dropped_for_a_model(write, text, empty):
    assert read(write(text), layout=NAMED).X.isna().all(axis=1).tolist() == empty


def test_numbered_columns_keep_their_training_places(write):
    layout = Layout(("x3", "x4"), frozenset(), "x1", unused=("x2",))
    for text in ("p,9,1,2\n", "9,1,2\n", "1,2\n"):
        assert read(write(text), layout=layout).X.to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("9,1,2\n", Layout(("a", "b"), frozenset(), "gas", unused=("id",))),
        ("n,a,b\n9,1,2\n", NUMBERED),
        ("1,2,3,4\n", NAMED),
        ("a\n1,5\n2,5\n", Layout(("a",), frozenset(), "gas")),
    ],
)
def test_positions_are_not_guessed(write, text, layout):
    with pytest.raises(InputError):
        read(write(text), layout=layout)


ORDERED = Layout(("a", "b"), frozenset(), "gas", ("id", "volts"), ("id", "gas", "a", "volts", "b"))


@pytest.mark.parametrize(
    ("content", "labels", "ids"),
    [
        ("007,3,1,5,2\n", ["3"], ["007"]),
        ("007,1,5,2\n", None, ["007"]),
        ("1,2\n", None, None),
    ],
)
def test_the_training_order_places_the_columns_of_a_headerless_file(write, content, labels, ids):
    data = read(write(content), layout=ORDERED)
    assert data.X.to_dict("list") == {"a": [1], "b": [2]}
    assert labels == (None if data.y is None else data.y.tolist())
    assert data.extras.to_dict("list").get("id") == ids


def test_the_training_order_places_libsvm_features(write):
    data = read(write("3 1:7 2:1 3:5 4:2\n"), layout=ORDERED)
    assert data.X.to_dict("list") == {"a": [1], "b": [2]}
    assert data.y.tolist() == ["3"]


def test_libsvm_features_that_may_lack_the_unused_columns_are_refused(write):
    with pytest.raises(InputError, match="cannot be matched by position"):
        read(write("3 1:1 2:2\n"), layout=ORDERED)


def test_the_order_of_the_columns_is_kept(write):
    data = read(write("day,label,b,id,a\nmon,p,1,u,2\n"), group="day", ignore=["id"])
    assert data.order == ("day", "label", "b", "id", "a")


@pytest.mark.parametrize("slip", ["AIR", "air.", "ａｉｒ"])
def test_a_label_that_looks_like_a_slip_is_kept_and_reported(write, slip):
    data = read(write(f"a,label\n1,air\n2,{slip}\n"))
    assert data.y.tolist() == ["air", slip]
    assert f'"air", "{slip}" differ only' in data.notes[-1]


@pytest.mark.parametrize("header", ["AXIS,b", "Axis,b", "axis,b"])
def test_one_column_never_stands_for_two_that_differ_only_by_case(write, header):
    with pytest.raises(InputError, match=r'no column "[Aa]xis"'):
        read(write(f"{header}\n1,2\n"), layout=Layout(("Axis", "axis", "b"), frozenset(), None))
