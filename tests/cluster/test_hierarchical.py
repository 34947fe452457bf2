import io

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering

import patrec
from patrec.cluster import Hierarchical, error_rate
from patrec.cluster.linkages import LINKAGES
from patrec.errors import InputError

X = np.random.default_rng(0).normal(size=(80, 3))
EACH_LINKAGE = pytest.mark.parametrize("linkage", LINKAGES)


def spirals(count, seed):
    random, arm = np.random.default_rng(seed), np.arange(count) % 3
    turn = np.linspace(2, 9, count)
    angle = turn + arm * 2 * np.pi / 3
    points = turn[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return points + random.normal(size=(count, 2)) * 0.05, arm


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
def test_results_are_scikit_learns(linkage):
    height = Hierarchical(linkage=linkage).fit(X).distances_[-5] * (1 - 1e-12)
    ours, theirs = (
        kind(None, linkage=linkage, distance_threshold=height).fit(X)
        for kind in (Hierarchical, AgglomerativeClustering)
    )
    assert_array_equal(ours.children_, np.sort(theirs.children_))
    assert_allclose(ours.distances_, theirs.distances_)
    assert (ours.n_clusters_, ours.n_leaves_) == (theirs.n_clusters_, theirs.n_leaves_) == (6, 80)
    assert error_rate(ours.labels_, theirs.labels_) == 0


def test_a_merge_exactly_at_the_threshold_is_not_made():
    model = Hierarchical(linkage="single", distance_threshold=2).fit([[0], [1], [3]])
    assert model.labels_.tolist() == [0, 0, 1]


@pytest.mark.parametrize("linkage", ["centroid", "median"])
def test_cuts_hold_where_heights_fall(linkage):
    model = Hierarchical(linkage=linkage).fit(X)
    assert not hierarchy.is_monotonic(model.linkage_matrix_)
    for count in range(1, 81):
        assert len(set(model.cut(count).labels_)) == count
    for height in model.distances_ + 1e-9:
        expected = hierarchy.fcluster(model.linkage_matrix_, height, "distance")
        assert error_rate(expected, model.cut(distance_threshold=height).labels_) == 0


@EACH_LINKAGE
def test_cutting_a_loaded_model_equals_fitting_again(linkage, tmp_path):
    patrec.save(Hierarchical(2, linkage=linkage).fit(X), tmp_path / "tree.patrec")
    model = patrec.load(tmp_path / "tree.patrec")
    for cut in {"n_clusters": 5}, {"distance_threshold": 1.0}, {}:
        fresh = clone(model.cut(**cut)).fit(X)
        assert_array_equal(model.labels_, fresh.labels_)
        assert_array_equal(model.predict(X + 0.3), fresh.predict(X + 0.3))


@EACH_LINKAGE
def test_a_new_row_joins_the_cluster_nearest_by_the_linkage(linkage):
    model = Hierarchical(6, linkage=linkage).fit(X)
    new = np.random.default_rng(1).normal(size=(200, 3))
    nodes = list(X)
    for a, b in model.children_[:-5]:
        nodes.append((nodes[a] + nodes[b]) / 2)
    tops = sorted(set(range(len(nodes))) - set(model.children_[:-5].ravel()))
    branches = hierarchy.to_tree(model.linkage_matrix_, rd=True)[1]
    distances = np.empty((6, 200))
    for top in tops:
        rows = branches[top].pre_order()
        table, to_mean = cdist(X[rows], new), cdist([X[rows].mean(axis=0)], new)[0]
        distances[model.labels_[rows[0]]] = {
            "single": table.min(axis=0),
            "complete": table.max(axis=0),
            "average": table.mean(axis=0),
            "centroid": to_mean,
            "median": cdist([nodes[top]], new)[0],
            "ward": to_mean * np.sqrt(len(rows) / (len(rows) + 1)),
        }[linkage]
    assert_array_equal(model.predict(new), distances.argmin(axis=0))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis", "correlation", "canberra"])
def test_training_rows_keep_their_clusters(metric):
    model = Hierarchical(6, linkage="complete", metric=metric).fit(X)
    assert [model.predict(row[None])[0] for row in X] == model.labels_.tolist()


def test_single_linkage_finds_and_follows_spirals():
    (training, arms), (new, new_arms) = spirals(450, 0), spirals(700, 1)
    model = Hierarchical(linkage="single").fit(training)
    assert_array_equal(model.labels_, arms)
    assert_array_equal(model.predict(new), new_arms)


@EACH_LINKAGE
@pytest.mark.parametrize(("count", "n_features"), [(2, 1), (3, 20), (5, 1), (12, 2)])
def test_auto_counts_distant_clusters(linkage, count, n_features):
    y = np.arange(40 * count) % count
    centres = 15 * (np.c_[y % 4, y // 4] if n_features == 2 else y[:, None])
    rows = np.random.default_rng(0).normal(size=(len(y), n_features)) + centres
    assert error_rate(y, Hierarchical(linkage=linkage).fit_predict(rows)) == 0


@EACH_LINKAGE
@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (300, 2), (300, 30)])
@pytest.mark.parametrize("law", ["normal", "uniform", "exponential"])
def test_auto_leaves_one_hump_whole(linkage, shape, law):
    rows = getattr(np.random.default_rng(0), law)(size=shape)
    assert Hierarchical(linkage=linkage).fit(rows).n_clusters_ == 1


@EACH_LINKAGE
def test_auto_tells_apart_a_few_points_that_repeat(linkage):
    y = np.arange(90) % 3
    assert_array_equal(Hierarchical(linkage=linkage).fit_predict(np.eye(3)[y] / 10), y)


def test_auto_counts_touching_clusters_under_ward():
    y = np.arange(3200) % 16
    rows = np.random.default_rng(0).normal(size=(len(y), 2)) + 3.8 * np.c_[y % 4, y // 4]
    assert Hierarchical().fit(rows).n_clusters_ == 16


def test_the_trace_lists_the_merges():
    assert Hierarchical(linkage="complete", trace=True).fit([[0], [5], [1]]).history_ == [
        {"merged": [0, 2], "distance": 1, "cluster": 3, "size": 2},
        {"merged": [1, 3], "distance": 5, "cluster": 4, "size": 3},
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"linkage": "nearest"}, "linkage must be one of"),
        ({"metric": "cosine"}, 'linkage="average"'),
        ({"n_clusters": 0}, "whole number"),
        ({"n_clusters": None}, "whole number"),
        ({"n_clusters": 3}, "2 distinct points"),
        ({"n_clusters": 2, "distance_threshold": 1}, "not both"),
        ({"distance_threshold": np.nan}, "0 or more"),
        ({"max_bytes": "1 GiB"}, "number of bytes"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Hierarchical(**settings).fit([[0], [0], [1], [1]])


@pytest.mark.parametrize("cell", [(0, 0), (3, 1), (5, 3)])
def test_a_damaged_tree_is_not_loaded(cell, tmp_path):
    model = Hierarchical(2).fit(X)
    model.linkage_matrix_[cell] += 1
    with pytest.raises(InputError, match="Hierarchical"):  # noqa: PT012
        patrec.save(model, tmp_path / "tree.patrec")
        patrec.load(tmp_path / "tree.patrec")


def leaves(ax):
    return [text.get_text() for text in ax.get_xticklabels()]


def test_the_dendrogram_has_scipys_order_and_a_colour_for_each_cluster():
    model = Hierarchical(4).fit(X[:30])
    ax = model.dendrogram(ax=Figure().subplots())
    order = hierarchy.leaves_list(model.linkage_matrix_)
    assert leaves(ax) == list(map(str, order))
    assert error_rate(model.labels_[order], [t.get_color() for t in ax.get_xticklabels()]) == 0
    assert model.distances_[-4] < ax.lines[0].get_ydata()[0] < model.distances_[-3]


def test_a_deep_tree_is_drawn_down_to_a_few_branches():
    model = Hierarchical(2, linkage="single").fit(np.arange(3000.0)[:, None] ** 2)
    texts = leaves(model.dendrogram(ax=Figure().subplots()))
    assert len(texts) == 60
    assert "(2,941)" in texts


def test_names_stay_text():
    names, picture = ["$a_$", r"$\frac{$", "<script>"], io.StringIO()
    ax = Hierarchical(2).fit(X[:3]).dendrogram(names, ax=Figure().subplots())
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    assert all(name in picture.getvalue() for name in (*names[:2], "&lt;script&gt;"))
