import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import patrec
from patrec.classify import FuzzyClassifier, fuzzy_closeness
from patrec.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "class,feature,from,to,width"
GOOD = f"{HEADER}\nfresh,pH,6.5,7,0.5\nfresh,gas,,10,2\nstale,pH,5,6,0.5\nstale,gas,20,,4\n"
SETTINGS = [
    {},
    {"combine": "product"},
    {"combine": "mean"},
    {"membership": "parabolic"},
    {"membership": "parabolic", "combine": "product"},
    {"method": "indirect"},
    {"closeness": "lattice"},
    {"closeness": "hamming"},
    {"closeness": "euclidean", "membership": "parabolic"},
]


def written(*lines, **options):
    table = pd.DataFrame(lines, columns=HEADER.split(","))
    return FuzzyClassifier(table, **options).fit(np.zeros((1, table["feature"].nunique())))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "sets.csv").write_text(text, encoding)
        return FuzzyClassifier(tmp_path / "sets.csv").fit()

    return read


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, np.exp([0, -0.25, -1, -2.25, -9])),
        ({"membership": "parabolic"}, [1, 0.75, 0, 0, 0]),
        ({"method": "indirect", "sample_width": 2}, [1, 31 / 32, 7 / 8, 23 / 32, 0]),
        (
            {"closeness": "lattice", "sample_width": 2},
            (1 + np.exp(-((np.array([0, 1, 2, 3, 6]) / 4) ** 2))) / 2,
        ),
    ],
)
def test_memberships_follow_their_formulas(options, expected):
    model = written(["a", "x", 10, 14, 2], **options)
    assert_allclose(model.memberships([[11], [9], [16], [7], [20]])[:, 0], expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 0.36), ({"combine": "product"}, 0.27), ({"weights": [3, 1]}, 0.6525)],
)
def test_features_combine(options, expected):
    model = written(["a", "x", 0, 0, 2], ["a", "y", 0, 0, 5], membership="parabolic", **options)
    assert_allclose(model.memberships([[1, 4], [0, 0]]), [[expected], [1]])


@pytest.mark.parametrize("shape", ["normal", "parabolic"])
@pytest.mark.parametrize("kind", ["lattice", "hamming", "euclidean"])
def test_closeness_agrees_with_its_definition_on_a_fine_grid(shape, kind):
    grid = np.linspace(-30, 30, 60_001)
    curve = {"normal": lambda u: np.exp(-u * u), "parabolic": lambda u: (1 - u * u).clip(0)}[shape]
    A = curve(np.maximum(abs(grid) - 1, 0) / 2)
    model = written(["a", "x", -1, 1, 2], membership=shape, closeness=kind)
    for x, width in (0, 2), (2, 0.1), (3.5, 1), (-4, 5):
        B = curve((grid - x) / width)
        expected = {
            "lattice": fuzzy_closeness(A, B),
            "hamming": 1 - abs(A - B).sum() / (A + B).sum(),
            "euclidean": 1 - (((A - B) ** 2).sum() / (A * A + B * B).sum()) ** 0.5,
        }[kind]
        assert_allclose(model.memberships([[x]], sample_width=width), expected, atol=4e-3)


def test_closeness_on_a_finite_universe():
    A, B = [1, 0.5, 0.2, 0], [0.6, 0.8, 0.2, 0.1]
    assert fuzzy_closeness(A, B) == pytest.approx((0.6 + 1 - 0.1) / 2)
    assert fuzzy_closeness(A, B, "hamming") == pytest.approx(1 - 0.8 / 4)
    assert fuzzy_closeness(A, B, "euclidean") == pytest.approx(1 - (0.26 / 4) ** 0.5)
    with pytest.raises(InputError, match="from 0 to 1"):
        fuzzy_closeness(A, [2, 0, 0, 0])


@pytest.mark.parametrize("options", [*SETTINGS, {"width": 0}], ids=str)
def test_far_from_all_sets_a_sample_is_unknown_and_gets_the_nearest_class(options):
    options = dict(options)
    width = options.pop("width", 1)
    model = written(["a", "x", 0, 1, width], ["b", "x", 10, 11, width], **options)
    far = [[-1e3], [1e3], [1e300]]
    assert model.predict(far[:2]).tolist() == ["a", "b"]
    assert set(model.status(far)) == {"unknown"}
    assert np.isfinite(model.class_scores(far)).all()


def test_a_membership_at_the_threshold_is_accepted():
    model = written(["a", "x", 0, 1, 2], membership="parabolic", threshold=0.75)
    assert model.status([[2], [2.001]]).tolist() == ["accepted", "unknown"]
    assert written(["a", "x", 0, 1, 0], threshold=0).status([[5]]).tolist() == ["accepted"]


def test_nested_limits_give_the_first_grade_that_is_met():
    model = written(["z", "x", None, 1, 0.3], ["y", "x", None, 2, 0.3], ["a", "x", None, None, 0])
    assert model.predict([[-9], [1], [1.001], [2], [2.001]]).tolist() == [*"zzyya"]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(SETTINGS), st.integers(0, 10**6))
def test_the_greatest_membership_wins_in_any_units(options, seed):
    random = np.random.default_rng(seed)
    X, y, new = random.normal(size=(20, 3)), np.arange(20) % 3, 2 * random.normal(size=(30, 3))
    model = FuzzyClassifier(**options).fit(X, y)
    memberships = model.memberships(new)
    assert ((memberships >= 0) & (memberships <= 1)).all()
    assert_allclose(memberships[np.arange(30), model.predict(new)], memberships.max(axis=1))
    units = np.array([1e-6, -3, 1e6])
    other = FuzzyClassifier(**options).fit((X + 5) * units, y)
    assert_allclose(other.memberships((new + 5) * units), memberships, atol=1e-9)


def test_learned_sets_lie_around_the_mean_with_twice_the_variance():
    X, y = load_iris(return_X_y=True)
    classes, model = X.reshape(3, 50, 4), FuzzyClassifier(plateau=0.5).fit(X, y)
    assert_allclose(model.widths_**2, 2 * classes.var(axis=1, ddof=1))
    assert_allclose(model.plateaus_.mean(axis=2), classes.mean(axis=1))
    assert_allclose(np.ptp(model.plateaus_, axis=2), classes.std(axis=1, ddof=1))
    pooled = FuzzyClassifier(pooling=1).fit(X, y).widths_
    assert_allclose(pooled[0] ** 2, 2 * classes.var(axis=1, ddof=1).mean(axis=0))


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize(("combine", "lag"), [("minimum", 0.1), ("product", 0.03)])
def test_real_data_is_recognised_nearly_as_by_naive_bayes(load, combine, lag):
    """The product is naive Bayes without its factors 1/σ. The minimum hears only one feature."""
    ours, theirs = (
        cross_val_score(model, *load(return_X_y=True)).mean()
        for model in (FuzzyClassifier(combine=combine), GaussianNB())
    )
    assert ours > theirs - lag


@pytest.mark.parametrize("options", SETTINGS[:7], ids=str)
@pytest.mark.parametrize("n_features", [2, 50, 2000])
def test_few_known_samples_are_unknown_however_many_features(options, n_features):
    random, y = np.random.default_rng(0), np.arange(400) % 2
    X = random.normal(size=(400, n_features)) + 3 * y[:, None]
    model = FuzzyClassifier(**options).fit(X[:100], y[:100])
    assert np.mean(model.status(X[100:]) == "unknown") < 0.04
    assert set(model.status(X[:10] + 20)) == {"unknown"}


@pytest.mark.parametrize("options", SETTINGS, ids=str)
def test_learned_sets_answer_the_same_after_being_written_out(options, read):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = FuzzyClassifier(**options).fit(X[::2], y[::2])
    again = read(model.sets_table().to_csv(index=False))
    assert_allclose(again.memberships(X), model.memberships(X), atol=1e-12)
    assert_array_equal(again.predict(X).astype(int), model.predict(X))
    assert_array_equal(again.status(X * 1.2), model.status(X * 1.2))


def test_written_sets_take_columns_by_name_and_labels_in_the_type_of_y(tmp_path):
    table = pd.DataFrame([[2, "b", 0, 1], [1, "b", 5, 6]], columns=HEADER.split(",")[:4])
    X = pd.DataFrame({"a": ["p", "q"], "B": [5.5, 0.5]})
    patrec.save(FuzzyClassifier(table).fit(X, [1, 1]), tmp_path / "model")
    assert patrec.load(tmp_path / "model").predict(X).tolist() == [1, 2]
    with pytest.raises(InputError, match=r'row 1: the data has no column "b"'):
        FuzzyClassifier(table).fit(X[["a"]])


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Limits, 2nd edition\n\n# by hand\n" + GOOD.replace(HEADER, HEADER.title()),
        GOOD.replace("gas,,", "gas,-inf,").replace("20,,", "20,∞,").replace(",", " , "),
        GOOD.replace(",,", ",-,").replace(",", "\t"),
        GOOD.replace("width", "width,note,threshold").replace("10,2", "10,2,from the label,0.5"),
    ],
)
def test_other_spellings_of_the_file_give_the_same_sets(read, text):
    pd.testing.assert_frame_equal(read(text, "utf-16").sets_table(), read(GOOD).sets_table())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width", "widht", 'line 3: "widht" is not a column.*Closest: "width"'),
        ("from,to", "to,to", 'line 3: there is no column "from"'),
        ("6.5,7", "7,6.5", "line 4: from .7. is above to"),
        ("6.5,7,0.5", "6,5,7,0.5", 'line 4: "0.5" stands under no column'),
        (",10,", ",10 ppm,", 'line 5: to is "10 ppm"'),
        (",10,", ",<10,", 'line 5: to is "<10"'),
        (",10,", ",1e999,", 'line 5: to is "1e999"'),
        ("gas,,10,2", "gas,10,2", "line 5: it has 4 cells"),
        ("10,2", "10,-2", "line 5: width is -2"),
        ("stale,pH", "fresh,pH", 'line 6: "fresh" already has a set for "pH", in line 4'),
        ("stale,pH", ",pH", "line 6: the class is empty"),
        ("stale,gas", "stale,gass", 'line [57]: .*Closest: "gass?"'),
        ("fresh,gas", "frehs,gas", 'line [45]: .*Closest: "fre(sh|hs)"'),
        ("20,,", "inf,,", 'line 7: from is "inf"'),
        ("width\nfresh,pH,6.5,7,0.5", "width,weight\nfresh,pH,6.5,7,0.5,1", "line 5: the weight"),
        ("width\nfresh,pH,6.5,7,0.5", "width,combine\nfresh,pH,6.5,7,0.5,max", "line 4: combine"),
        ("width\nfresh,pH,6.5,7,0.5", "width,threshold\nfresh,pH,6.5,7,0.5,50", "line 4: the thr"),
        (GOOD, HEADER, "line 3: no sets follow"),
    ],
)
def test_a_mistake_in_the_file_is_reported_by_line(read, old, new, message):
    with pytest.raises(InputError, match=f"sets.csv, {message}"):
        read("# limits\n\n" + GOOD.replace(old, new))


@pytest.mark.parametrize(
    "options",
    [
        {"combine": "maximum"},
        {"threshold": 2},
        {"weights": [1, 2, 3]},
        {"weights": 0},
        {"weights": 1, "combine": "product"},
        {"sample_width": -1},
        {"sample_width": 0, "closeness": "hamming"},
        {"pooling": 2},
        {"sets": 5},
    ],
    ids=str,
)
def test_bad_parameters_are_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        FuzzyClassifier(**options).fit(np.eye(2), [0, 1])


def test_areas_of_open_sets_are_refused():
    with pytest.raises(InputError, match="open end"):
        written(["a", "x", None, 1, 1], closeness="hamming")


def test_a_wide_class_does_not_swallow_a_narrow_one_beside_it():
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 10)) * (3 - 2 * y[:, None]) + 2 * y[:, None]
    textbook, default = (
        FuzzyClassifier(**options).fit(X[:300], y[:300]).score(X[300:], y[300:])
        for options in ({"pooling": 0}, {})
    )
    assert default > max(0.8, textbook + 0.1)
