import dataclasses
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from patrec import DataNote, InputError
from patrec.demos import Failure, NoseSimulator
from patrec.features import Quantifier
from patrec.features.amounts import training

STEADY = NoseSimulator(gases=("a", "b"), drift=0, air_effect=0)


def measured(nose, days, repeats):
    data = nose.table(days, repeats)
    return data.X.to_numpy(), data.amounts.to_numpy(), data.y.to_numpy()


X, PPM, GAS = measured(STEADY, [0], 60)
NEW, NEW_PPM, NEW_GAS = measured(STEADY, [1], 300)


@pytest.fixture(scope="module")
def model():
    return Quantifier().fit(X, PPM, GAS)


def error(estimates, truth=NEW_PPM):
    return np.abs(estimates - truth).mean()


def covered(interval, truth=NEW_PPM):
    return np.mean((interval[0] <= truth) & (truth <= interval[1]))


def widths(model, rows, classes=None):
    low, high = model.predict_interval(rows, classes)
    return high - low


def plane(count, seed, noise=1.0):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 3))
    return rows, rows @ [3, -2, 1] + noise * random.normal(size=count)


# The estimates


def test_linear_is_least_squares():
    rows, y = plane(50, 0)
    new = plane(20, 1)[0]
    expected = LinearRegression().fit(rows, y).predict(new)
    assert_allclose(Quantifier("linear").fit(rows, y).predict(new), expected)


def test_pls_is_scikit_learns_with_some_number_of_components():
    estimates = Quantifier("pls").fit(X, PPM).predict(NEW)
    peers = [PLSRegression(count).fit(X, PPM).predict(NEW).clip(0) for count in range(1, 9)]
    assert any(np.allclose(estimates, each) for each in peers)


def test_the_network_learns_what_no_line_can():
    x = np.random.default_rng(0).uniform(-2, 2, (80, 1))
    assert Quantifier("bp").fit(x[:60], x[:60, 0] ** 2).score(x[60:], x[60:, 0] ** 2) > 0.99


def test_the_default_beats_pls_and_a_forest_on_a_power_law(model):
    rows, new = GAS == "a", NEW_GAS == "a"
    peers = [*map(PLSRegression, (1, 2, 4, 8)), RandomForestRegressor(30, random_state=0)]
    errors = [error(each.fit(X[rows], PPM[rows]).predict(NEW[new]), NEW_PPM[new]) for each in peers]
    assert error(model.predict(NEW[new], NEW_GAS[new]), NEW_PPM[new]) < 0.7 * min(errors)


def test_the_class_decides_the_curve():
    ppm = np.tile(np.arange(1.0, 21), 2)
    gas = np.repeat([7, 9], 20)
    model = Quantifier("linear").fit((ppm * gas)[:, None], ppm, gas)
    assert_allclose(model.predict([[63], [63]], [7, 9]), [9, 7])
    pooled = model.predict([[63]])
    assert 7 < pooled[0] < 9
    assert_array_equal(model.predict([[63]], [None]), pooled)
    with pytest.warns(DataNote, match='class "7"'):
        assert_array_equal(model.predict([[63]], ["7"]), pooled)


def test_each_component_of_a_mixture_is_measured():
    nose = replace(STEADY, classes=["air", "a", "b", "a+b"])
    old, new = nose.table([0], 40), nose.table([1], 40)
    model = Quantifier().fit(old.X, old.extras[["a_ppm", "b_ppm"]], old.y)
    truth, estimates = new.extras[["a_ppm", "b_ppm"]].to_numpy(), model.predict(new.X, new.y)
    assert_array_equal(estimates[truth == 0], 0)
    assert model.score(new.X, truth, classes=new.y) > 0.99
    assert covered(model.predict_interval(new.X, new.y), truth) > 0.93


@pytest.mark.parametrize("method", ["auto", "linear", "pls", "bp"])
def test_units_change_nothing(method):
    rows, units = slice(0, 40, 2), 10.0 ** np.array([-9, -6, -3, 0, 1, 3, 6, 9])
    plain = Quantifier(method).fit(X[rows], PPM[rows])
    scaled = Quantifier(method).fit(X[rows] * units, PPM[rows] * 1e-6)
    for name in "predict", "predict_interval":
        expected = getattr(plain, name)(NEW)
        assert_allclose(np.multiply(getattr(scaled, name)(NEW * units), 1e6), expected, 1e-4, 1e-3)


def test_constant_empty_and_repeated_columns_do_no_harm(model):
    def padded(rows):
        return np.c_[rows, rows[:, 0], np.full((len(rows), 2), [0.1, np.nan])]

    estimates = Quantifier().fit(padded(X), PPM, GAS).predict(padded(NEW), NEW_GAS)
    assert error(estimates) < 1.15 * error(model.predict(NEW, NEW_GAS))


def test_ten_rows_of_a_thousand_features_are_enough():
    random = np.random.default_rng(0)
    ppm = np.r_[np.geomspace(10, 100, 10), random.uniform(10, 100, 30)]
    rows = np.outer(ppm**0.6, random.uniform(1, 9, 1000)) * random.normal(1, 0.1, (40, 1000))
    assert_allclose(Quantifier().fit(rows[:10], ppm[:10]).predict(rows[10:]), ppm[10:], rtol=0.1)


def test_a_dead_sensor_is_outvoted_and_widens_the_interval(model):
    rows = measured(replace(STEADY, failures=[Failure("S2")]), [1], 300)[0]
    assert error(model.predict(rows, NEW_GAS)) < 2 * error(model.predict(NEW, NEW_GAS))
    assert (widths(model, rows, NEW_GAS) > widths(model, NEW, NEW_GAS)).all()


def test_only_amounts_that_were_negative_can_be_predicted_so():
    rows, y = plane(40, 0)
    model = Quantifier("linear").fit(rows, np.c_[y, y - y.min()])
    assert model.predict(-9 * np.eye(3)[:1]).tolist() == [[pytest.approx(-27, rel=0.2), 0]]
    assert model.predict_interval(-9 * np.eye(3)[:1])[0][0, 1] == 0


# Gaps and odd classes


def test_gaps_are_filled_from_the_other_sensors(model):
    def holed(rows):
        return np.where(np.random.default_rng(0).random(rows.shape) < 0.15, np.nan, rows)

    for each in model, Quantifier().fit(holed(X), PPM, GAS):
        assert error(each.predict(holed(NEW), NEW_GAS)) < 2 * error(model.predict(NEW, NEW_GAS))
        assert covered(each.predict_interval(holed(NEW), NEW_GAS)) > 0.9


def test_a_row_of_gaps_may_hold_any_usual_amount(model):
    assert covered(model.predict_interval(np.full_like(NEW, np.inf), NEW_GAS)) > 0.8


def test_rows_without_an_amount_teach_nothing(model):
    classes = [*GAS, *["a"] * 5, *["air"] * 5]
    with pytest.warns(DataNote) as notes:
        other = Quantifier().fit(np.r_[X, NEW[:10]], np.r_[PPM, [np.nan] * 10], classes)
    assert "10 of the 130 samples" in str(notes[0].message)
    assert 'Class "air" has no amount' in str(notes[1].message)
    assert_array_equal(other.predict(NEW, NEW_GAS), model.predict(NEW, NEW_GAS))
    assert np.isnan([other.predict(X[:1], ["air"]), *other.predict_interval(X[:1], ["air"])]).all()


def test_a_constant_class_keeps_its_amount_and_a_rare_one_borrows_the_pooled_curve():
    classes = ["air"] + ["fixed"] * 9 + ["rare"] * 3 + ["a"] * 47
    rows, ppm = X[GAS == "a"], np.r_[0, [50] * 9, PPM[GAS == "a"][10:]]
    model = Quantifier("pls").fit(rows, ppm, classes)
    assert model.predict(rows[:2], ["air", "fixed"]).tolist() == [0, 50]
    assert_array_equal(model.predict(rows, ["rare"] * 60), model.predict(rows))
    assert (widths(model, rows, ["rare"] * 60) >= widths(model, rows)).all()
    assert ['"rare"' in model.notes_[0], '"fixed"' in model.notes_[1]] == [True, True]


# The intervals


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_gaussian_errors_give_the_gaussian_interval(confidence):
    model = Quantifier("linear", confidence=confidence).fit(*plane(3000, 0))
    rows, y = plane(3000, 1)
    assert covered(model.predict_interval(rows), y) == pytest.approx(confidence, abs=0.03)
    half = {0.5: 0.6745, 0.95: 1.96}[confidence]
    assert np.median(widths(model, rows)) == pytest.approx(2 * half, rel=0.08)


def test_intervals_cover_after_a_dozen_rows():
    rows, y = plane(500, 99)
    models = [Quantifier("linear").fit(*plane(12, seed)) for seed in range(25)]
    assert np.mean([covered(each.predict_interval(rows), y) for each in models]) > 0.92


def test_the_default_covers_as_stated_on_average_over_training_sets():
    shares = []
    for seed in range(8):
        nose = replace(STEADY, classes=["a"], seed=seed)
        model, (rows, ppm, _) = Quantifier().fit(*measured(nose, [0], 60)), measured(nose, [1], 200)
        shares.append(covered(model.predict_interval(rows), ppm))
    assert np.mean(shares) == pytest.approx(0.95, abs=0.03)  # one set's deviation is 0.03


def test_intervals_grow_with_the_amount_and_away_from_the_data(model):
    usual = widths(model, NEW, NEW_GAS)
    assert usual[NEW_PPM > 250].mean() > 2 * usual[NEW_PPM < 40].mean()
    assert np.median(widths(model, NEW * np.linspace(0.7, 1.3, 8), NEW_GAS) / usual) > 3


def test_groups_make_the_interval_hold_on_other_days():
    def days(count, seed):
        """Each day has its own error, and a column by which a model can learn it by heart."""
        random = np.random.default_rng(seed)
        day = random.permutation(np.repeat(np.arange(count), 10))
        x = random.normal(size=len(day))
        y = x + random.normal(size=count)[day] + 0.05 * random.normal(size=len(day))
        return np.c_[x, random.normal(size=(count, 12))[day]], y, day

    (rows, y, day), (new, truth, _) = days(10, 0), days(100, 1)
    model = Quantifier("pls").fit(rows, y, groups=day)
    assert "groups" in model.validation_
    assert covered(model.predict_interval(new), truth) > 0.9
    assert model.errors_[0, 0] > 10 * Quantifier("pls").fit(rows, y).errors_[0, 0]


def test_times_test_later_rows_on_earlier_ones():
    model = Quantifier("linear").fit(X, PPM, GAS, times=np.arange(len(X)))
    assert "only earlier" in model.validation_
    assert covered(model.predict_interval(NEW, NEW_GAS)) > 0.9


def test_a_lopsided_class_is_split_in_blocks_with_a_note():
    groups = np.where(GAS == "a", np.arange(len(X)) < 4, np.arange(len(X)) % 3)
    with pytest.warns(DataNote, match='class "a" are too unevenly'):
        Quantifier("linear").fit(X, PPM, GAS, groups)


def test_intervals_allow_for_the_mistakes_of_a_classifier():
    def confused(gas, seed):
        is_wrong = np.random.default_rng(seed).random(len(gas)) < 0.2
        return np.where(is_wrong == (gas == "a"), "b", "a").astype(object)

    def readings(ppm, gas):  # nothing in them shows the gas
        return (ppm * np.where(gas == "a", 1, 2) + np.sin(ppm * 1000))[:, None]

    _, ppm, gas = measured(STEADY, [2], 300)
    held_out = confused(gas, 0)
    held_out[::3] = None
    shares = []
    for recognised in None, held_out:
        model = Quantifier("linear").fit(readings(ppm, gas), ppm, gas, recognised=recognised)
        interval = model.predict_interval(readings(NEW_PPM, NEW_GAS), confused(NEW_GAS, 1))
        shares.append(covered(interval))
    assert shares[0] < 0.85
    assert shares[1] == pytest.approx(0.95, abs=0.035)


def test_gas_mistaken_for_clean_air_gives_its_zero_an_interval():
    classes = np.where(np.arange(len(X)) < 20, "air", GAS)
    ppm, recognised = np.where(classes == "air", 0, PPM), np.r_[["air"] * 25, GAS[25:]]
    model = Quantifier("linear").fit(X, ppm, classes, recognised=recognised)
    low, high = model.predict_interval(X[:1], ["air"])
    assert (low[0], high[0]) == (0, pytest.approx(PPM[20:25].max()))


# The estimator


def test_the_fitted_state_is_plain():
    def is_plain(value):
        if dataclasses.is_dataclass(value):
            return type(value).__module__.startswith("patrec.") and is_plain(
                [*vars(value).values()]
            )
        if isinstance(value, list):
            return all(map(is_plain, value))
        return isinstance(value, np.ndarray | float | int | str | None)

    for method in "auto", "pls", "bp":
        assert is_plain([*vars(Quantifier(method).fit(X[:8], PPM[:8])).values()])


def test_threads_and_the_company_of_other_rows_change_nothing(model):
    estimates = Quantifier(n_jobs=1).fit(X, PPM, GAS).predict(NEW, NEW_GAS)
    assert_array_equal(estimates, model.predict(NEW, NEW_GAS))
    assert_allclose(model.predict(NEW[5:6], NEW_GAS[5:6]), estimates[5])


def test_many_rows_are_sampled_with_a_note(monkeypatch):
    sizes, fit_curve = [], training.fit_curve
    monkeypatch.setattr(
        training, "fit_curve", lambda X, *a: sizes.append(len(X)) or fit_curve(X, *a)
    )
    with pytest.warns(DataNote, match="sample of the rows"):
        assert Quantifier("linear").fit(*plane(500_000, 0)).score(*plane(1000, 1)) > 0.9
    assert sizes == [5000]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("tiny", [1.8e-135, 1e-300])
def test_a_stray_amount_beside_tiny_ones_overflows_nothing(tiny):
    rows, y, classes = np.arange(7.0)[:, None], [*tiny * np.arange(6), 1e100], [0] * 6 + [1]
    model = Quantifier().fit(rows, y, classes, recognised=[0] * 7)
    assert np.isfinite(model.predict_interval(rows, classes)).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_pls_stops_where_the_amounts_have_no_more_components():
    rows = np.array([[1, 1, 1], [1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1], [1, 1, 1.0]])
    assert np.isfinite(Quantifier("pls").fit(rows, [0, 1, 1, 1, 1, 1]).predict(rows)).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.data(), st.integers(3, 14), st.sampled_from(["auto", "linear", "pls"]))
def test_any_table_gives_ordered_finite_intervals_or_a_clear_error(data, count, method):
    cells = st.sampled_from([0, 1, -1, 1e-300, 1e300, np.nan, np.inf]) | st.floats(-9, 9)
    rows, new = (data.draw(arrays(np.float64, (count, 3), elements=cells)) for _ in range(2))
    amounts = st.sampled_from([0, 1e-300, 1e100, np.nan]) | st.floats(-1, 99)
    y = data.draw(arrays(np.float64, count, elements=amounts))
    classes, groups = data.draw(arrays(np.int64, (2, count), elements=st.integers(0, 2)))
    try:
        model = Quantifier(method).fit(rows, y, classes, groups, recognised=classes[::-1])
    except InputError:
        assert (~np.isnan(y)).sum() < 3
        return
    for given_classes in None, classes:
        known = np.isin(classes, classes[~np.isnan(y)]) | (given_classes is None)
        low, high = model.predict_interval(new, given_classes)
        ordered = np.array([low, model.predict(new, given_classes), high])[:, known]
        assert np.isfinite(ordered).all()
        assert (np.diff(ordered, axis=0) >= 0).all()
        assert (y < 0).any() or (ordered >= 0).all()


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"method": "svr"}, {}, '"pls"'),
        ({"confidence": 95}, {}, "such as 0.95"),
        ({}, {"y": GAS}, "must be numbers"),
        ({}, {"y": PPM[1:]}, "119 amounts"),
        ({}, {"y": np.r_[1, np.inf, PPM[2:]]}, "Row 2 has inf"),
        ({}, {"y": pd.DataFrame({"CO": PPM, "NO": np.nan})}, '"NO" is given in 0'),
        ({}, {"y": np.ones((120, 101))}, "at most 100"),
        ({}, {"classes": GAS[1:]}, "classes must have one entry"),
        ({}, {"recognised": GAS}, "true classes"),
        ({}, {"times": GAS}, "times must all be numbers"),
    ],
)
def test_bad_input_is_named(parameters, arguments, message):
    with pytest.raises(InputError, match=message):
        Quantifier(**parameters).fit(X, **{"y": PPM} | arguments)


def test_rows_beyond_the_kernels_limit_still_teach(monkeypatch):
    monkeypatch.setattr(training, "_MOST_CENTRES", 1)  # leaves 200
    rows = np.random.default_rng(0).uniform(0, 4, (1300, 2))
    y = (rows.astype(int).sum(axis=1) % 2).astype(float)  # a chessboard
    assert Quantifier().fit(rows[:1000], y[:1000]).score(rows[1000:], y[1000:]) > 0.7
