import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from patrec import DataNote, InputError
from patrec.cluster import error_rate, find_clusters
from patrec.cluster.analysis.methods import METHODS
from patrec.cluster.analysis.noise import featureless


def blobs(centres=((0, 0), (14, 0), (0, 14), (14, 14)), rows=60, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(centres)), rows))
    return pd.DataFrame(random.normal(size=(len(y), 2)) + np.array(centres)[y], columns=[*"ab"]), y


TABLE, Y = blobs()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_clusters", ["auto", 4])
def test_every_method_finds_distant_clusters(method, n_clusters):
    assert find_clusters(TABLE, Y, method=method, n_clusters=n_clusters).error_rate == 0


@pytest.mark.parametrize("method", METHODS)
def test_one_cloud_is_one_cluster(method):
    cloud = np.random.default_rng(0).normal(size=(400, 3)) * [1, 1000, 0.01]
    found = find_clusters(cloud, method=method)
    assert (found.n_clusters, found.silhouette) == (1, None)


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(-8, 8), st.sampled_from([0, 1e8]))
def test_a_column_in_other_units_does_not_dominate(power, offset):
    assert find_clusters(TABLE.assign(a=(TABLE.a + offset) * 10.0**power), Y).error_rate == 0


def test_scaling_can_be_switched_off():
    table, y = blobs([(0, 0), (0, 14)])
    table["a"] *= 1000
    assert find_clusters(table, y, n_clusters=2).error_rate == 0
    assert find_clusters(table, y, n_clusters=2, scale="none").error_rate > 0.3


def test_columns_that_share_a_unit_are_not_wrecked():
    table, y = blobs([(12 * place, 1.5 * (place % 2)) for place in range(10)])
    assert find_clusters(table, y, n_clusters=10, scale="standard").error_rate > 0.1
    assert find_clusters(table, y).error_rate == 0


def test_columns_of_noise_are_left_out_unless_wanted():
    random = np.random.default_rng(1)
    noise = {f"n{number}": random.normal(size=len(Y)) * 10.0**number for number in range(6)}
    noise |= {"flat": random.random(len(Y)), "coin": random.choice(["heads", "tails"], len(Y))}
    with pytest.warns(DataNote, match="Left out as noise"):
        found = find_clusters(TABLE.assign(**noise), Y)
    assert (found.error_rate, found.features[:2]) == (0, ["a", "b"])
    assert len(found.left_out) >= 7  # now and then chance makes a valley
    assert "n0" in find_clusters(TABLE.assign(**noise), Y, use=["n0"]).features


def test_a_column_is_no_noise_if_it_has_a_second_hump_or_a_tie():
    X = np.random.default_rng(0).normal(size=(2000, 5))
    X[:20, 0] += 12
    X[:, 1] += X[:, 2] ** 2
    X[:, 3] = X[:, 3].round()
    assert featureless(X, [*"abcde"]).tolist() == [False, False, False, True, True]


def test_faulty_cells_and_useless_columns_change_no_cluster():
    table = TABLE.assign(c=TABLE.a + np.sin(TABLE.b), d=TABLE.b + np.sin(TABLE.a))
    table = table.assign(id=np.arange(len(Y)), spare=5.0)
    table.loc[0, "a"], table.loc[1, "b"], table.loc[2, "c"] = np.nan, -9999, 3e12
    table.loc[3, [*"abcd"]] = np.nan
    found = find_clusters(table, Y)
    assert (found.error_rate, found.n_clusters, found.labels[3]) == (0, 4, -1)
    assert found.table()["cluster"].isna().sum() == 1
    assert found.left_out == {"id": "an identifier", "spare": "constant"}
    for word in "Gaps", "-9999", "3e+12", "In no cluster", '"id"', '"spare"':
        assert any(word in note for note in found.notes), word
    assert max(each["spread"]["c"] for each in found.clusters) < 2


def test_a_wholly_wild_row_takes_no_cluster_but_a_small_far_group_does():
    table = pd.concat([TABLE, pd.DataFrame({"a": [1e9], "b": [1e9]})])
    found = find_clusters(table, n_clusters=4)
    assert error_rate([*Y, 3], found.labels) == 0
    many, y = blobs([(0, 0), (14, 0)], rows=1000)
    many[:15] += 200
    y[:15] = 2
    found = find_clusters(many, y, n_clusters=3)
    assert (found.error_rate, found.notes) == (0, [])


def test_clusters_are_described_in_the_original_units_from_the_largest_down():
    table, y = blobs([(0, 0), (0, 0), (14, 0)])
    table = table.assign(a=table.a * 1e3 + 1e6, colour=np.where(y == 2, "red", "blue"))
    found = find_clusters(table, scale="standard", n_clusters=2)
    small, members = found.clusters[1], table[y == 2]
    assert (small["size"], small["share"]) == (60, 1 / 3)
    assert small["centre"]["a"] == pytest.approx(members.a.mean())
    assert small["spread"]["b"] == pytest.approx(members.b.std(ddof=0))
    assert small["apart"] == {"a": "high", "colour": '"red"'}
    assert found.clusters[0]["centre"]["colour"] == "blue"
    assert "high a" in found.summary()
    json.dumps(found.facts(), allow_nan=False)


def test_a_column_named_label_is_scored_against_and_no_feature():
    found = find_clusters(TABLE.assign(Label=np.where(Y == 0, None, Y // 2)))
    assert (found.features, found.label, found.n_clusters) == (["a", "b"], "Label", 4)
    assert found.error_rate == pytest.approx(1 / 3)


def test_recordings_are_clustered_by_their_responses():
    random, y = np.random.default_rng(0), np.arange(24) % 2
    rise = 1 - np.exp(-np.arange(-10, 50).clip(0) / 8)
    recordings = [
        np.outer(rise, [1 + 4 * k, 5 - 4 * k]) + random.normal(0, 0.1, (60, 2)) for k in y
    ]
    found = find_clusters([each[: 60 - k % 3] for k, each in enumerate(recordings)], y)
    assert (found.error_rate, found.noun) == (0, "recording")


def test_rows_beyond_the_sample_are_assigned(monkeypatch):
    monkeypatch.setitem(METHODS, "ward", type(METHODS["ward"])(METHODS["ward"].fit, 100))
    found = find_clusters(TABLE, Y, method="ward")
    assert found.error_rate == 0
    assert "100 random samples" in found.notes[0]


def test_identical_rows_are_one_cluster():
    assert "1, by cmeans" in find_clusters(np.ones((5, 2))).summary()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.ones((5, 2)), {"n_clusters": 2}, "1 distinct point"),
        ([[0], [1], [1]], {"n_clusters": 3, "method": "threshold"}, "2 distinct points"),
        ([[0, 1]], {}, "only 1 sample"),
        (pd.DataFrame({"id": [*"abc"]}), {}, "No column is left"),
        (TABLE, {"n_clusters": 5000}, "limit is 1,000"),
        (TABLE, {"method": "wards"}, 'Closest: "ward"'),
        (TABLE, {"scale": "yes"}, "auto, standard, none"),
        (TABLE, {"y": [1, 2]}, "240 labels"),
    ],
)
def test_bad_input_is_refused(X, options, message):
    with pytest.raises(InputError, match=message):
        find_clusters(X, **options)


def test_pixels_keep_their_units():
    assert find_clusters(load_digits().data[:300], n_clusters=10).scaling == "none"


def test_a_rare_value_in_a_column_of_zeros_is_no_fault():
    table = TABLE.assign(alarm=(np.arange(len(Y)) == 7) * 1.0, kind=["odd"] + ["usual"] * 239)
    assert find_clusters(table, Y, n_clusters=4).error_rate == 0
    assert find_clusters(table[["alarm"]].assign(b=np.arange(240) == 9)).n_clusters >= 1


def test_strays_of_a_tree_join_their_nearest_cluster():
    y = np.arange(600) % 3
    X = np.random.default_rng(0).normal(size=(600, 2)) + 14 * np.eye(3, 2)[y]
    X[:3] += [[15, 0], [0, 15], [-11, -11]]
    with pytest.warns(DataNote, match="stray sample"):
        found = find_clusters(X, y, method="single")
    assert (found.n_clusters, found.error_rate) == (3, 0)
