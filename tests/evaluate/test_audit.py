"""Each fault is planted in simulated data that is otherwise clean."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.datasets import load_wine

from patrec import Dataset
from patrec.evaluate.auditing import audit
from patrec.evaluate.auditing.names import ambient_columns

ROWS = 600


def clean(seed=0, rows=ROWS):
    random = np.random.default_rng(seed)
    y = random.integers(3, size=rows)
    X = 10 + random.normal(size=(rows, 6)) + 1.5 * np.eye(3, 6)[y]
    return pd.DataFrame(X, columns=list("abcdef")), y


X, Y = clean()
NOISE = np.random.default_rng(1).normal(size=ROWS)
DAYS = np.arange(ROWS) // 100


def found(*data, **options):
    findings = audit(*data, **options)
    assert all(each.text.endswith(".") and each.remedy.endswith(".") for each in findings)
    return [(each.kind, *each.columns) for each in findings]


@given(st.integers(0, 2**32 - 1), st.integers(100, 2000), st.integers(1, 6))
def test_clean_data_raises_no_alarm(seed, rows, decimals):
    X, y = clean(seed, rows)
    assert found(X.round(decimals), y) == found(X, y, np.arange(rows) % 4) == []


def test_real_measurements_raise_no_alarm():
    assert found(*load_wine(return_X_y=True)) == []


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("dead", 3.3),
        ("dead", np.nan),
        ("stuck", np.where(DAYS >= 4, NOISE[399], NOISE)),
        ("stuck", np.where(DAYS >= 3, 0, NOISE + 5)),
        ("stuck", np.where(np.arange(ROWS) > 20, 0, NOISE + 5)),
        ("stuck", np.where(DAYS >= 3, 501, (500 + 3 * NOISE).round())),
        ("stuck", np.where(DAYS >= 3, NOISE > 0, (500 + 50 * NOISE).round())),
        ("saturated", (12 + 4 * NOISE).round().clip(0, 15)),
        ("saturated", (1035 + 10 * NOISE).round().clip(0, 1023)),
        ("overflow", np.where(NOISE > 2, -127, NOISE + 22)),
        ("overflow", np.where(NOISE > 2, 3.4028235e38, NOISE)),
        ("overflow", np.where(NOISE > 2, np.finfo(np.float32).min, NOISE)),
        ("counter", np.cumsum((100 + 3 * NOISE).round())),
        ("order", 45_300 + np.cumsum(NOISE**2) / 99),
        ("timestamp", [f"2024010{day + 1}_0930" for day in DAYS]),
        ("saturated", NOISE.clip(max=1.2)),
        ("saturated", NOISE.clip(min=-1.2)),
        ("duplicate", X["a"] * 1.8 + 32),
        ("duplicate", (1e3 / X["a"]).round(2)),
        ("overflow", np.where(NOISE > 1, 4294967295, NOISE)),
        ("gaps", np.where(NOISE > 2, np.nan, NOISE)),
        ("zeros", np.where(NOISE > 1.5, 0, NOISE + 70)),
        ("counter", np.arange(ROWS)),
        ("identifier", [f"S{row}" for row in range(ROWS)]),
        ("timestamp", 1.7e9 + np.cumsum(NOISE**2)),
        ("give-away", Y + NOISE / 10),
        ("give-away", np.array([7, 2, 9, 4, 1, 5])[2 * Y + (NOISE > 0)]),
        ("give-away", np.array(["low", "mid", "high"])[np.where(NOISE > 2.5, 0, Y)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_planted_fault_is_found_and_nothing_else(kind, values):
    assert found(X.assign(g=values), Y) == [(kind, "g")]


def test_what_rests_at_zero_or_has_few_levels_is_not_saturated():
    assert found(X.assign(g=NOISE.clip(0), h=NOISE.round().clip(-1, 1)), Y) == []


def test_rows_stretched_to_fill_a_range_are_not_saturated():
    stretched = X.sub(X.min(axis=1), axis=0).div(np.ptp(X.to_numpy(), axis=1), axis=0)
    assert found(stretched, Y) == []


def test_a_feature_that_one_class_lacks_is_not_stuck():
    order = np.argsort(Y)
    assert found(X.assign(g=np.where(Y == 1, 0, NOISE)).iloc[order], Y[order]) == []


def test_classes_that_every_column_separates_are_just_easy():
    assert found(X.add(20 * Y, axis=0), Y) == []


def test_the_best_of_several_good_columns_is_no_leak():
    y = Y % 2
    table = X[["d", "e", "f"]] + np.outer(y, [5, 3.6, 3.6])
    assert found(table, y) == []


def test_counts_and_ratings_raise_no_alarm():
    random = np.random.default_rng(0)
    counts = {f"n{mean}": random.poisson(mean, ROWS) for mean in (0.05, 1, 5, 10, 40)}
    assert found(X.assign(**counts, stars=(4 + 1.5 * NOISE).round().clip(1, 5)), Y) == []


def test_repeats_and_contradictions_name_their_rows():
    copied = X.copy()
    copied.iloc[[10, 20]] = X.iloc[[3, 4]].to_numpy()
    y = np.array(list("pqr"))[Y]
    y[[3, 10, 4, 20]] = list("pppq")
    repeated, conflict = audit(copied, y)
    assert "2 rows; the first is row 11, which equals row 4" in repeated.text
    assert '2 rows, such as row 5 ("p") and row 21 ("q")' in conflict.text


def test_rare_classes_are_named():
    y = np.array(list("pqr"), object)[Y]
    y[:2], y[2:10] = "typo", "leak"
    assert ['"typo"' in audit(X, y)[0].text, '"leak" (8)' in audit(X, y)[1].text] == [True, True]


def test_a_class_of_one_group_is_confounded_with_it():
    (finding,) = audit(X, Y, np.where(Y == 2, 9, DAYS))
    assert (finding.kind, finding.text[-4:]) == ("confounded", '"2".')


def test_a_group_among_the_features_is_pointed_out():
    assert found(X.assign(Batch=DAYS % 3), Y) == [("group", "Batch")]


def test_ambient_channels_that_tell_the_group_are_left_out_unless_asked_for():
    table = X.assign(humidity=40 + 5 * DAYS + NOISE / 2)
    assert found(table, Y, DAYS) == [("ambient", "humidity")]
    assert found(table, Y, DAYS, use=["Humidity"]) == []
    assert found(X.assign(humidity=40 + NOISE), Y, DAYS) == []


def test_over_many_groups_the_weather_may_explain_the_sensors():
    days = np.arange(ROWS) // 15
    assert found(X.assign(humidity=40 + 5 * NOISE[days] + NOISE / 9), Y, days) == []


def test_without_groups_an_ambient_channel_that_tells_the_class_is_only_suspect():
    assert found(X.assign(temp=20 + 2 * Y + NOISE), Y) == [("confounded", "temp")]


@pytest.mark.parametrize(
    ("names", "ambient"),
    [
        (["Temperature", "Pressure", "RH (%)", "MQ2"], 3),
        (["温度", "湿度", "CO"], 2),
        (["BME280_temp", "ambient_pressure", "template"], 2),
        (["pressure", "glucose"], 0),
        (["T (°C)", "RH", "T1", "t"], 2),
        (["bearing temperature", "inlet_pressure", "T"], 0),
    ],
)
def test_only_the_surroundings_are_ambient(names, ambient):
    assert ambient_columns(names) == names[:ambient]


def dataset(samples, y):
    return Dataset(samples, pd.Series(y, name="label"), None, None, pd.DataFrame(), ())


def test_recordings_are_audited_by_channel_and_as_wholes():
    random, y = np.random.default_rng(0), np.arange(30) % 3
    recordings = [
        clean(seed, 80)[0].assign(
            spare=1.0, Humidity=label * 3 + random.normal(random.normal(), 0.1, 80)
        )
        for seed, label in enumerate(y)
    ]
    recordings[4]["b"], recordings[9] = 10.0, recordings[6]
    findings = audit(dataset(recordings, y))
    assert [(each.kind, *each.columns) for each in findings] == [
        ("dead", "spare"),
        ("ambient", "Humidity"),
        ("stuck", "b"),
        ("repeated",),
    ]
    assert "recording 5" in findings[2].text
    assert "recording 10, which equals recording 7" in findings[3].text


def test_strings_are_audited_for_repeats():
    kinds = found(dataset(["ab", "abb", "ab", "ba", "bb", "aa"], list("ppqpqq")))
    assert kinds == [("repeated",), ("conflict",)]


def test_a_label_of_measurements_is_a_finding_and_the_rest_is_still_audited():
    assert found(X.assign(g=0), NOISE) == [("unusable",), ("dead", "g")]


cells = st.sampled_from([0, 1, 2.5, -9999, 1e300, -1e300, np.nan, np.inf])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=2, max_side=40), elements=cells)
)
def test_any_table_can_be_audited(values):
    table, rows = pd.DataFrame(values).rename(columns={0: "temp"}), np.arange(len(values))
    for each in audit(table, rows % 2, rows % 3) + audit(table):
        assert set(each.columns) <= set(map(str, table.columns))
