import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from patrec.cluster import Hierarchical, linkages, pairwise_distances
from patrec.cluster.linkages import BY_CENTRES, LINKAGES
from patrec.errors import InputError
from patrec.kernels import merging, spanning
from patrec.stats.measures import MEASURES

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(700, 5))
SETS = {
    "noise": NOISE,
    "two rows": NOISE[:2],
    "offset": NOISE + 1e8,
    "small units": NOISE * 1e-60,
    "large units": NOISE * 1e60,
    "tight clusters far apart": NOISE + 1e7 * RANDOM.integers(3, size=(700, 1)),
    "an outlier": np.r_[NOISE, np.full((1, 5), 1e12)],
    "widening gaps": np.cumsum(1.01 ** np.arange(700))[:, None],
    "wide": RANDOM.normal(size=(200, 150)),
}
LATTICES = arrays(
    np.int8,
    st.tuples(st.integers(2, 40), st.integers(1, 3)),
    elements=st.integers(0, 3),
    fill=st.nothing(),
)


def own_tree(X, linkage, wide=False, **settings):
    """Never SciPy's, however few the rows."""
    with pytest.MonkeyPatch.context() as patch:
        limits = "_FEW_ROWS", "_MOST_TIED_ROWS", "_LITTLE_WORK"
        for name in *limits, *(("_WIDE", "_MOST_CACHED") if wide else ()):
            patch.setattr(linkages, name, 0)
        return Hierarchical(1, linkage=linkage, **settings).fit(X).linkage_matrix_


def assert_same_tree(actual, expected):
    assert_array_equal(actual[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(actual[:, 2], expected[:, 2], rtol=1e-11)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("name", SETS)
def test_the_tree_is_scipys(name, linkage):
    assert_same_tree(own_tree(SETS[name], linkage), hierarchy.linkage(SETS[name], linkage))


@pytest.mark.parametrize("name", SETS)
def test_the_route_for_wide_data_gives_scipys_tree(name):
    X = SETS[name]
    assert_same_tree(own_tree(X, "single", wide=True), hierarchy.linkage(X, "single"))


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("metric", MEASURES)
def test_every_measure_gives_scipys_tree_even_in_ties(metric, linkage):
    X = NOISE[:90].round()
    table = squareform(pairwise_distances(X, metric=metric, p=3), checks=False)
    assert_same_tree(own_tree(X, linkage, metric=metric, p=3), hierarchy.linkage(table, linkage))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_ties_and_copies_in_a_small_table_fall_as_in_scipy(linkage):
    X = NOISE.round() / 10
    tree = Hierarchical(2, linkage=linkage).fit(X).linkage_matrix_
    assert_same_tree(tree, hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("linkage", BY_CENTRES)
@settings(max_examples=30, deadline=None, derandomize=True)
@given(X=LATTICES)
def test_among_ties_each_merge_is_of_a_nearest_pair(linkage, X):
    tree = own_tree(X, linkage)
    assert hierarchy.is_valid_linkage(tree)
    left = {row: (point.astype(float), 1) for row, point in enumerate(X)}
    for new, (a, b, height, size) in enumerate(tree, len(X)):
        centres, sizes = map(np.array, zip(*left.values(), strict=True))
        table = squareform(pdist(centres))
        if linkage == "ward":
            table *= np.sqrt(2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes))
        np.fill_diagonal(table, np.inf)
        taken = table[list(left).index(a), list(left).index(b)]
        assert_allclose([taken, table.min()], height, atol=1e-9)
        (first, _), (second, count) = left.pop(a), left.pop(b)
        share = 0.5 if linkage == "median" else count / size
        left[new] = first + share * (second - first), size


@settings(max_examples=30, deadline=None, derandomize=True)
@given(X=LATTICES)
def test_among_ties_the_wide_route_joins_all_rows_at_scipys_heights(X):
    expected = hierarchy.cophenet(hierarchy.linkage(X, "single"))
    assert_allclose(hierarchy.cophenet(own_tree(X, "single", wide=True)), expected)


@pytest.mark.parametrize("linkage", ["single", "centroid"])
def test_pauses_for_ctrl_c_change_nothing(linkage, monkeypatch):
    monkeypatch.setattr(spanning, "CALL_WORK", 10_000)
    monkeypatch.setattr(merging, "CALL_WORK", 10_000)
    assert_same_tree(own_tree(NOISE, linkage), hierarchy.linkage(NOISE, linkage))


@pytest.mark.parametrize("linkage", ["average", "ward"])
def test_threads_change_nothing(linkage):
    X = np.random.default_rng(1).normal(size=(2500, 8)).round()
    assert_array_equal(own_tree(X, linkage, n_jobs=3), own_tree(X, linkage, n_jobs=1))


@pytest.mark.parametrize("linkage", ["single", *BY_CENTRES])
def test_memory_is_linear_in_the_rows(linkage):
    X, model = np.random.default_rng(0).normal(size=(6000, 2)), Hierarchical(linkage=linkage)
    model.fit(NOISE)  # compiles
    tracemalloc.start()
    try:
        model.fit(X)
        assert tracemalloc.get_traced_memory()[1] < 1000 * len(X)  # a table takes 24,000 a row
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("linkage", ["complete", "average"])
def test_a_table_too_large_is_refused_with_the_alternative(linkage):
    with pytest.raises(InputError, match=r'37\.3 GiB.*"ward" or "single"'):
        Hierarchical(linkage=linkage).fit(np.arange(100_000.0)[:, None])
    with pytest.raises(InputError, match="max_bytes"):
        Hierarchical(linkage=linkage, max_bytes=1000).fit(NOISE)


@pytest.mark.parametrize("linkage", ["single", "average"])
def test_distances_that_overflow_are_refused(linkage):
    with pytest.raises(InputError, match="overflow"):
        Hierarchical(linkage=linkage, metric="minkowski", p=50).fit(NOISE * 1e20)
