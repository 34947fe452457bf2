import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from patrec import InputError
from patrec.kernels.contingency import excess_chi_squares
from patrec.recognizer import select_features


def noise(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns))


def nose(n_rows=150):
    """Sensors MQ1 and MQ135 each tell one gas, and MQ7 is a twin of MQ135."""
    names = [
        f"{each}_{kind}" for each in ("MQ1", "MQ2", "MQ135", "MQ7") for kind in ("peak", "rise")
    ]
    table, y = pd.DataFrame(noise(n_rows, 8), columns=names), np.arange(n_rows) % 3
    table["MQ1_peak"] += 6 * (y == 1)
    table[["MQ135_rise", "MQ7_rise"]] += 8 * (y == 2)[:, None]
    return table, y


@pytest.mark.parametrize("n_bins", [2, 5])
def test_the_count_of_cells_gives_pearsons_chi_square(n_bins):
    random = np.random.default_rng(0)
    bins, labels = (
        random.integers(n_bins, size=(3, 500), dtype=np.uint8),
        random.integers(3, size=500),
    )
    peer = chi2_contingency(pd.crosstab([bins[0], bins[2]], labels))
    found = excess_chi_squares(bins, n_bins, labels, np.array([[0, 2], [0, 2]]), 1)
    assert found == pytest.approx([peer.statistic - peer.dof] * 2)


@pytest.mark.parametrize(("size", "keep"), [(2, 2), (3, 3), (3, None)])
@pytest.mark.parametrize("shape", [np.array, np.sign])
def test_parity_is_found_among_fifty_columns_of_noise(size, keep, shape):
    X = shape(noise(300, 50 + size))
    found = select_features(X, X[:, [4, 21, 39][:size]].prod(axis=1) > 0, keep=keep)
    assert found.selected == ["x5", "x22", "x40"][:size]
    assert found.choice.accuracy.value > 0.7 > found.curve[size - 2].accuracy.value


def test_a_chequerboard_is_found():
    X = np.random.default_rng(0).uniform(0, 4, (500, 20))
    assert select_features(X, X[:, [3, 9]].astype(int).sum(axis=1) % 2, keep=2).selected == [
        "x4",
        "x10",
    ]


def test_pure_noise_gives_chance_and_says_so():
    results = [
        select_features(noise(60, 150, seed), np.arange(60) % 2, keep=keep)
        for seed, keep in enumerate([3, 3, None])
    ]
    assert np.mean([each.choice.accuracy.value for each in results]) < 0.58
    assert all("not clearly above chance" in each.notes[-1] for each in results)


def test_of_a_wide_table_the_columns_that_add_something_are_kept():
    X, y = noise(120, 600), np.arange(120) % 3
    X[:, :250] = 0.2 * X[:, :250] + (5 * (y == 1) + X[:, -1])[:, None]  # one broad peak
    X[:, 400] += 4 * (y == 2)
    found = select_features(X, y, keep=2)
    assert found.selected[1] == "x401"
    assert found.choice.accuracy.value > 0.9


def test_many_columns_are_added_in_strides():
    found = select_features(noise(40, 40), np.arange(40) % 2, keep=27)
    assert [len(each.sensors) for each in found.curve[19:]] == [20, 24, 27, 28, 29, 40]
    assert len(found.selected) == 27


@pytest.mark.parametrize("given", ["groups", "times", "order"])
def test_a_column_that_only_tells_when_is_not_kept(given):
    random = np.random.default_rng(0)
    days = np.arange(400) // 10
    y = random.integers(2, size=40)[days]
    drift = np.cumsum(random.normal(size=400) + 0.3)
    table = pd.DataFrame({"base": drift, "peak": 2 * y + random.normal(size=400)})
    order = np.arange(400) if given == "order" else random.permutation(400)
    options = {} if given == "order" else {given: days[order]}
    found = select_features(table.iloc[order], y[order], keep=1, **options)
    assert found.selected == ["peak"]
    assert {"groups": "(groups)", "times": "(time)", "order": "(blocks)"}[given] in found.validation


def test_two_groups_and_a_class_of_one_row_are_enough():
    table, y = nose(60)
    y[0] = 3
    assert "MQ1_peak" in select_features(table, y, np.arange(60) // 30, keep=2).selected


def test_columns_are_treated_as_in_training():
    table, y = nose()
    table = table.iloc[:, :4].assign(id=np.argsort(np.argsort(y, kind="stable")), spare=0.0)
    table["colour"] = np.where(y == 2, "red", np.where(table["MQ2_peak"] > 0, "blue", "green"))
    table.loc[::15, "MQ1_peak"], table.loc[7, "MQ1_peak"] = np.nan, 4294967295
    found = select_features(table, y, keep=2)
    assert found.selected == ["MQ1_peak", "colour"]
    assert len(found.curve[-1].sensors) == 5
    assert all(word in " ".join(found.notes) for word in ('"id"', '"spare"', "Gaps", "Overflow"))


def test_a_give_away_is_kept_and_the_choice_without_it_is_given_too():
    table, y = nose()
    found = select_features(table.assign(count=10.0 * y + noise(150, 1, 1)[:, 0]), y, keep=1)
    assert found.selected == ["count"]
    assert found.facts()["without"]["accuracy"] < 0.8 < found.choice.accuracy.value
    assert 'without "count"' in " ".join(found.summary().split())


@pytest.mark.parametrize(
    ("sensors", "first"),
    [(2, "1"), ("^[^_]+", "MQ1"), ("MQ(\\d+)", "1"), ({"a": "MQ1_*", "b": ["MQ2_peak"]}, "a")],
)
def test_sensors_are_kept_whole(sensors, first):
    table, y = nose()
    table.insert(0, "id", range(150))
    table["MQ2_rise"] = 0.0  # dead, but it holds its place
    found = select_features(table, y, keep=2, sensors=sensors)
    assert (found.choice.sensors[0], found.selected[:2]) == (first, ["MQ1_peak", "MQ1_rise"])


@pytest.mark.parametrize(("cheap", "dear"), [("MQ7", "MQ135"), ("MQ135", "MQ7")])
def test_the_cheaper_twin_is_kept_and_the_budget_holds(cheap, dear):
    options = {"sensors": "^[^_]+", "costs": {"MQ1": 20, "MQ2": 1, cheap: 5, dear: 30}}
    found = select_features(*nose(), **options)
    assert (found.choice.sensors, found.choice.cost) == (["MQ1", cheap], 25)
    poor = select_features(*nose(), budget=24, **options)
    assert poor.choice.cost <= 24
    assert poor.choice.accuracy.value < 0.8


def test_the_channels_of_recordings_are_its_sensors():
    y, steps = np.arange(45) % 3, np.arange(60)
    recordings = 0.3 * np.random.default_rng(0).normal(size=(45, 60, 4))
    recordings[:, :, 1] += 2 * (y == 1)[:, None]
    recordings[:, :, 3] += 1.5 * (y == 2)[:, None] * np.sin(steps)
    found = select_features(
        [pd.DataFrame(each, columns=[*"abcd"]) for each in recordings], y, keep=2
    )
    assert (found.selected, found.noun) == (["b", "d"], "channel")


def test_the_number_of_threads_changes_nothing():
    one, many = (select_features(*nose(), n_jobs=n_jobs) for n_jobs in (1, 3))
    assert one == many


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": 9}, "Cannot keep 9 of 8 columns"),
        ({"keep": 0}, "keep must be a whole number"),
        ({"sensors": 3}, "8 columns .* do not fall into sensors of 3"),
        ({"sensors": "("}, "not a regular expression"),
        ({"sensors": "TGS"}, "finds no sensor"),
        ({"sensors": {"a": "MQ1*", "b": "MQ135*"}}, 'given to both "a" and "b"'),
        ({"sensors": {"a": ["MQ1_peek"]}}, 'Closest: "MQ1_peak"'),
        ({"costs": {"MQ1_peak": 1}}, 'no cost for "MQ1_rise"'),
        ({"budget": 3}, "needs costs"),
        ({"sensors": 4, "costs": {1: 5, 2: 6}, "budget": 4}, "over the budget"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        select_features(*nose(), **options)


def test_one_class_or_a_handful_of_rows_is_refused():
    with pytest.raises(InputError, match="one class"):
        select_features(noise(30, 3), np.zeros(30, int))
    with pytest.raises(InputError, match="too few"):
        select_features(noise(6, 3), np.arange(6) % 2)


def two_telling_columns():
    """The first tells a class of half the rows, and the second one of a tenth."""
    X, y = noise(300, 4), np.tile([0, 0, 0, 0, 1, 1, 1, 1, 1, 2], 30)
    X[:, 0] += 4 * (y == 1)
    X[:, 1] += 6 * (y == 2)
    return X, y


def test_a_loss_keeps_the_column_that_tells_the_dear_class():
    X, y = two_telling_columns()
    assert select_features(X, y, keep=1).selected == ["x1"]
    found = select_features(X, y, keep=1, loss=[[0, 1, 20], [1, 0, 20], [100, 100, 0]])
    assert found.selected == ["x2"]
    # The other two classes are then guessed, and the smaller of them is 40% of the rows.
    assert found.choice.mean_loss == pytest.approx(0.45, abs=0.15)


def test_no_column_is_kept_for_a_confusion_that_costs_nothing():
    X, y = two_telling_columns()
    assert select_features(X, y).selected == ["x1", "x2"]
    assert select_features(X, y, loss=[[0, 0, 1], [0, 0, 1], [1, 1, 0]]).selected == ["x2"]


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_a_loss_that_prices_all_mistakes_alike_changes_no_choice(unit):
    X, y = two_telling_columns()
    plain, priced = select_features(X, y), select_features(X, y, loss=unit * (1 - np.eye(3)))
    assert [each.sensors for each in priced.curve] == [each.sensors for each in plain.curve]
    assert priced.choice.mean_loss == pytest.approx(unit * (1 - plain.choice.accuracy.value))
