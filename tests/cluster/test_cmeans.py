from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

import patrec
from patrec.cluster import CMeans, escaping
from patrec.cluster.starts import STARTS
from patrec.cluster.valleys import valley_depth
from patrec.errors import InputError
from patrec.kernels.partition import Rows

TWENTY = np.c_[
    [0.0, 1, 0, 1, 2, 1, 2, 3, 6, 7, 8, 6, 7, 8, 9, 7, 8, 9, 8, 9],
    [0.0, 0, 1, 1, 1, 2, 2, 2, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 9, 9],
]
TEN = np.c_[[0.0, 1, 1, 0, 3, 4, 3, 3, 4, 4], [0.0, 0, 1, 1, 0, 0, 2, 3, 3, 4]]
ALGORITHMS = pytest.mark.parametrize("algorithm", ["batch", "transfer"])

pytestmark = pytest.mark.filterwarnings("error")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def grid(side, per_cluster, gap=4.5):
    centres = gap * np.indices((side, side)).reshape(2, -1).T
    return np.repeat(centres, per_cluster, axis=0) + noise(side * side * per_cluster, 2), centres


def finds_all(model, centres):
    distances = cdist(centres, model.cluster_centers_)
    return len(set(distances.argmin(0))) == len(set(distances.argmin(1))) == len(centres)


def inertia(X, labels):
    return sum(X[labels == j].var(axis=0).sum() * (labels == j).sum() for j in set(labels))


def start(name, X, count):
    return STARTS[name](Rows(np.array(X, float), np.ones(len(X))), count, np.random.default_rng(0))


# The textbook algorithm


def test_the_twenty_samples_take_the_textbooks_steps():
    model = CMeans(2, init=TWENTY[:2], trace=True).fit(TWENTY)
    first, second, third = model.history_
    assert first["sizes"].tolist() == [2, 18]
    assert_allclose(first["centers"], [[0, 0.5], [5.6667, 5.3333]], atol=5e-5)
    assert second["sizes"].tolist() == [8, 12]
    assert_allclose(second["centers"], [[1.25, 1.125], [7.6667, 7.3333]], atol=5e-5)
    assert second["inertia"] == pytest.approx(model.inertia_) == pytest.approx(37.7083, abs=5e-5)
    assert (third["moved"], model.n_iter_) == (0, 3)


def test_the_ten_samples_end_at_the_textbooks_centres():
    model = CMeans(2, init="first").fit(TEN)
    assert_allclose(model.cluster_centers_, [[0.5, 0.5], [3.5, 2]])
    assert model.inertia_ == pytest.approx(17.5)


@pytest.mark.parametrize(("shape", "count"), [((3000, 2), 40), ((900, 33), 7), ((50, 200), 3)])
@pytest.mark.parametrize("tol", [0, 1e-2])
def test_given_centres_lead_to_scikit_learns_result(shape, count, tol):
    X, weights = noise(*shape), np.random.default_rng(1).uniform(0.9, 1.1, shape[0])
    ours = CMeans(count, init=X[:count], tol=tol).fit(X, sample_weight=weights)
    theirs = KMeans(count, init=X[:count], n_init=1, tol=tol).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert_allclose(ours.transform(X + 1), theirs.transform(X + 1))
    assert ours.score(X + 1, None, weights) == pytest.approx(theirs.score(X + 1, None, weights))
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


def test_stopping_at_the_cap_is_said_and_leaves_each_row_with_its_nearest_centre():
    X = noise(500, 2)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = CMeans(init=X[:9], max_iter=2).fit(X)
    assert_array_equal(model.labels_, KMeans(9, init=X[:9], n_init=1, max_iter=2).fit(X).labels_)


def test_a_transfer_is_made_that_no_batch_step_sees():
    X, centres = [[0], [2], [3.2]], [[1], [3.2]]  # for the row 2, 2·1² > ½·1.2²
    assert CMeans(init=centres).fit(X).labels_.tolist() == [0, 0, 1]
    model = CMeans(init=centres, algorithm="transfer", trace=True).fit(X)
    assert model.labels_.tolist() == [0, 1, 1]
    assert [step["moved"] for step in model.history_] == [3, 1, 0]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 5), st.integers(1, 6))
def test_after_transfers_no_single_move_lowers_j(seed, count, n_features):
    X = noise(14, n_features, seed=seed)
    model = CMeans(count, init="first", algorithm="transfer").fit(X)
    assert model.inertia_ == pytest.approx(inertia(X, model.labels_))
    for row, j in product(range(len(X)), range(count)):
        assert inertia(X, np.where(np.arange(14) == row, j, model.labels_)) > model.inertia_ - 1e-9


@ALGORITHMS
@pytest.mark.parametrize("refine", [False, True])
def test_j_never_rises_and_tracing_changes_nothing(algorithm, refine):
    X, options = noise(300, 3), {"algorithm": algorithm, "refine": refine, "random_state": 0}
    model = CMeans(7, trace=True, **options).fit(X)
    assert (np.diff([step["inertia"] for step in model.history_]) < 1e-9).all()
    assert_array_equal(model.history_[-1]["labels"], model.labels_)
    traced = model.labels_
    assert_array_equal(model.set_params(trace=False).fit(X).labels_, traced)
    assert not hasattr(model, "history_")


# Starts


@ALGORITHMS
@pytest.mark.parametrize("init", STARTS)
def test_every_start_ends_with_each_centre_the_mean_of_its_nearest_rows(init, algorithm):
    X = np.repeat(make_blobs(60, 3, centers=5, random_state=0)[0], 2, axis=0)
    model = CMeans(6, init=init, algorithm=algorithm, refine=False, random_state=0).fit(X)
    assert_array_equal(model.labels_, cdist(X, model.cluster_centers_).argmin(axis=1))
    assert_allclose(model.cluster_centers_, [X[model.labels_ == j].mean(axis=0) for j in range(6)])


@ALGORITHMS
@pytest.mark.parametrize("init", STARTS)
def test_every_start_can_give_each_distinct_point_a_cluster(init, algorithm):
    X = np.repeat([[0.1, 0], [0.2, 0], [0.3, 5], [7, 1]], [40, 1, 9, 2], axis=0)
    model = CMeans(4, init=init, algorithm=algorithm, random_state=0).fit(X)
    assert sorted(np.bincount(model.labels_)) == [1, 2, 9, 40]


def test_the_starts_follow_their_definitions():
    line = np.c_[[4.0, 0, 1, 10, 9, 5]]
    assert start("max-min", line, 3).ravel().tolist() == [4, 10, 0]
    assert start("sum", np.c_[line, 100 * line], 3)[:, 0].tolist() == [0.5, 4.5, 9.5]
    assert_allclose(start("incremental", line, 2).ravel(), [line.mean(), 10])
    X = noise(80, 3)
    labels = fcluster(ward(X), 5, "maxclust")
    means = [X[labels == j].mean(axis=0) for j in range(1, 6)]
    assert_allclose(np.sort(start("hierarchical", X, 5), axis=0), np.sort(means, axis=0))


def test_the_densest_points_are_one_to_a_cluster():
    X, centres = grid(2, 100, gap=10)
    assert (cdist(centres, start("density", X, 4)).min(axis=1) < 1.5).all()


def test_the_best_of_several_runs_is_kept():
    X = grid(4, 20)[0]
    one, many = (CMeans(16, init="random", n_init=n, random_state=0).fit(X) for n in (1, 10))
    assert many.inertia_ < one.inertia_


# Weights and awkward data


def test_weights_count_as_copies_and_a_weight_of_0_as_absence():
    X, weights = noise(90, 2), np.random.default_rng(0).integers(4, size=90)
    weighted = CMeans(init=X[:4], trace=True).fit(X, sample_weight=weights)
    repeated = CMeans(init=X[:4]).fit(np.repeat(X, weights, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    assert_array_equal(weighted.labels_, repeated.predict(X))
    assert_array_equal(weighted.history_[-1]["labels"], np.where(weights, weighted.labels_, -1))


@ALGORITHMS
@pytest.mark.parametrize("init", ["first", "k-means++"])
def test_weights_of_very_different_sizes_give_true_means(init, algorithm):
    X, weights = noise(200, 2), 10.0 ** np.random.default_rng(0).uniform(-30, 30, 200)
    model = CMeans(5, init=init, algorithm=algorithm, random_state=0).fit(X, sample_weight=weights)
    means = [np.average(X, 0, weights * (model.labels_ == j)) for j in range(5)]
    assert_allclose(model.cluster_centers_, means, atol=1e-6)


@ALGORITHMS
def test_an_empty_cluster_takes_the_farthest_row(algorithm):
    model = CMeans(init=[[0], [1e30]], algorithm=algorithm).fit([[0], [1], [2], [9]])
    assert model.cluster_centers_.tolist() == [[1], [9]]


@ALGORITHMS
@pytest.mark.parametrize("init", ["first", "k-means++"])
@pytest.mark.parametrize("wild", [4294967295, 1e20, 1e100])
def test_a_wild_row_does_not_blur_the_other_clusters(wild, init, algorithm):
    X = np.r_[TWENTY, [[wild, 0]]]
    model = CMeans(3, init=init, algorithm=algorithm, random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(37.7083, abs=5e-5)


@pytest.mark.parametrize("init", STARTS)
@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-6, 0), (1e6, 0)])
def test_offsets_and_units_change_no_cluster(init, factor, offset):
    X = np.round(noise(200, 3) * 1024) / 1024
    plain, changed = (CMeans(5, init=init, random_state=0) for _ in range(2))
    assert_array_equal(changed.fit_predict(X * factor + offset), plain.fit_predict(X))


def test_distances_keep_their_digits_beside_a_far_centre():
    X = np.r_[noise(5, 3), noise(5, 3) + 1e9]
    model = CMeans(init=X).fit(X)
    assert_allclose(model.transform(X + 1e-3), cdist(X + 1e-3, X), rtol=1e-9)


def test_threads_change_nothing_where_the_rows_are_shared_out():
    X = make_blobs(30_000, 40, centers=9, cluster_std=6, random_state=0)[0]
    one, many = (CMeans(init=X[:30], tol=1e-2, n_jobs=n).fit(X) for n in (1, 3))
    assert_array_equal(many.cluster_centers_, one.cluster_centers_)
    assert_array_equal(many.predict(X), one.labels_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 11}, "11 clusters of 10 distinct points"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": "many"}, "n_clusters must be"),
        ({"init": "kmeans++"}, 'Closest: "k-means\\+\\+"'),
        ({"init": [[0, 0, 0]]}, "rows of 2 numbers"),
        ({"init": [[0, np.nan]]}, "rows of 2 numbers"),
        ({"init": [[0, 0]], "n_clusters": 2}, "Set n_clusters=1"),
        ({"algorithm": "elkan"}, "algorithm must be"),
        ({"refine": "yes"}, "refine must be"),
        ({"tol": -1}, "tol must be"),
        ({"n_init": 0}, "n_init must be"),
        ({"max_clusters": 0}, "max_clusters must be"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        CMeans(**options).fit(np.r_[TEN, TEN])


def test_bad_data_is_refused():
    for factor, message in (1e200, "too large"), (1e-200, "too small"):
        with pytest.raises(InputError, match=message):
            CMeans(2).fit(TEN * factor)
    with pytest.raises(InputError, match="negative"):
        CMeans(2).fit(TEN, sample_weight=np.arange(10) - 1)
    with pytest.raises(InputError, match="2 clusters of 1 distinct point"):
        CMeans(2).fit(TEN, sample_weight=np.eye(10)[0])


@pytest.mark.parametrize(
    "fault", [{"labels_": np.full(20, 2)}, {"n_clusters_": 3}, {"inertia_curve_": "text"}]
)
def test_an_unsound_model_is_not_loaded(fault, tmp_path):
    model = CMeans(random_state=0).fit(TWENTY)
    vars(model).update(fault)
    with pytest.raises(ValueError, match="fault"):  # noqa: PT012
        patrec.save(model, tmp_path / "model.patrec")
        patrec.load(tmp_path / "model.patrec")


# Leaving local optima


@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_every_cluster_where_one_descent_does_not(seed):
    X, centres = grid(8, 60)
    model = CMeans(64, random_state=seed).fit(X)
    assert finds_all(model, centres)
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert not finds_all(CMeans(64, refine=False, random_state=seed).fit(X), centres)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_reaches_the_least_j_of_all_partitions(seed):
    X = noise(9, 3, seed=seed)
    members = np.eye(3)[np.array(list(product(range(3), repeat=9)))]
    sums = np.einsum("prj,rf->pjf", members, X)
    between = ((sums**2).sum(axis=2) / members.sum(axis=1).clip(1)).sum(axis=1)
    assert CMeans(3, random_state=0).fit(X).inertia_ == pytest.approx((X**2).sum() - between.max())


@pytest.mark.parametrize(
    ("X", "count"), [(load_digits().data[:600], 10), (noise(80, 300), 5), (load_iris().data, 7)]
)
def test_the_default_is_no_worse_than_ten_starts_of_scikit_learn(X, count):
    theirs = KMeans(count, n_init=10, random_state=0).fit(X).inertia_
    assert CMeans(count, random_state=0).fit(X).inertia_ <= theirs * (1 + 1e-12)


def test_a_search_on_a_sample_keeps_a_small_distant_cluster(monkeypatch):
    monkeypatch.setattr(escaping, "_SEARCHED_ROWS", 500)
    X, centres = grid(3, 1000, gap=8)
    X, centres = np.r_[X, noise(2, 2) + 400], np.r_[centres, [[400, 400]]]
    assert finds_all(CMeans(10, init="first", refine=True, random_state=0).fit(X), centres)


# The number of clusters


def counted(X, sample_weight=None, **options):
    return CMeans(random_state=0, **options).fit(X, sample_weight=sample_weight).n_clusters_


@pytest.mark.parametrize("n_features", [1, 2, 3, 10, 100])
@pytest.mark.parametrize("stretch", [1, 10])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_one_cloud_is_one_cluster(kind, stretch, n_features):
    X = getattr(np.random.default_rng(0), kind)(size=(300, n_features))
    X[:, 0] *= stretch
    assert counted(X) == 1


def test_rounding_or_a_stray_row_makes_no_clusters():
    assert counted(noise(1000, 2).round()) == 1
    assert counted(np.r_[noise(200, 2), [[1000, 0]]]) == 1


@pytest.mark.parametrize("n_features", [2, 10, 100])
def test_clusters_of_unequal_size_and_spread_are_counted(n_features):
    centres = np.pad([[0, 0], [14, 0], [0, 16], [25, 20]], [(0, 0), (0, n_features - 2)])
    X = make_blobs([200, 30, 80, 20], centers=centres, cluster_std=[1.5, 0.5, 1, 2], random_state=0)
    assert counted(X[0]) == 4


def test_many_touching_clusters_are_counted_and_the_curve_is_kept():
    X = grid(6, 120)[0]
    model = CMeans(random_state=0).fit(X)
    assert model.n_clusters_ == 36
    assert model.inertia_curve_[0] == pytest.approx(X.var(axis=0).sum() * len(X))
    assert model.inertia_curve_[35] == pytest.approx(model.inertia_, rel=1e-2)
    assert not hasattr(model.set_params(n_clusters=2).fit(X), "inertia_curve_")


def test_clusters_within_clusters_are_counted_unless_that_is_ruled_out():
    X = np.r_[grid(2, 50, gap=8)[0], grid(2, 50, gap=8)[0] + 500]
    assert (counted(X), counted(X, max_clusters=3)) == (8, 2)


@pytest.mark.parametrize("seed", range(4))
def test_clusters_that_drift_are_not_cut_into_many_pieces(seed):
    y = np.repeat(np.arange(3), 400)
    drifts = noise(1200, 8, seed=seed).reshape(3, 400, 8).cumsum(axis=1).reshape(1200, 8) / 8
    assert 3 <= counted(drifts + 25 * np.eye(8)[y]) <= 6  # a drift may have two halves


def test_classes_that_spread_along_rays_are_neither_one_cluster_nor_many():
    random, y = np.random.default_rng(0), np.arange(600) % 2
    patterns, amounts = np.exp(0.3 * random.normal(size=(2, 8))), random.uniform(1, 5, (600, 1))
    assert 2 <= counted(patterns[y] * amounts * random.normal(1, 0.03, (600, 8))) <= 6


@pytest.mark.parametrize("n_features", [2, 10])
def test_a_skewed_or_heavy_tailed_cloud_is_one_cluster(n_features):
    X = noise(1000, n_features) + noise(1000, 1, seed=1)
    assert counted(np.exp(X / 2)) == 1
    assert counted(X / np.random.default_rng(2).chisquare(3, (1000, 1)) ** 0.5) == 1


def test_small_tables_are_counted():
    assert counted(TWENTY) == 2
    assert counted(load_iris().data) in (2, 3)
    assert counted(scale(load_wine().data)) == 3
    assert counted(np.repeat([[0, 0], [5, 5], [9, 0]], 30, axis=0)) == 3
    assert counted([[0, 0], [5, 5], [9, 0]], [3000, 50_000, 10_000]) == 3
    assert counted([[1.0, 2.0]]) == 1


def test_many_rows_are_counted_on_a_sample():
    X, centres = grid(2, 10_000, gap=6)
    model = CMeans(max_clusters=12, random_state=0).fit(X)
    assert finds_all(model, centres)
    assert len(model.labels_) == len(X)
    assert model.inertia_curve_[3] == pytest.approx(model.inertia_, rel=0.05)


def test_a_third_cluster_in_line_does_not_hide_a_valley():
    X = np.r_[noise(200, 100), noise(200, 100, seed=1), 0.3 * noise(900, 100, seed=2)]
    labels = np.repeat([0, 1, 2], [200, 200, 900])
    X[labels == 1, 0] += 10
    X[labels == 2, 0] += 2.5 * noise(900) + 5
    assert valley_depth(X, np.ones(len(X)), labels, 0, 1) > 4
