"""Fitting Dask arrays gives what fitting the same rows in memory gives."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import patrec
from patrec.classify import GaussianBayes
from patrec.cluster import CMeans, FuzzyCMeans
from patrec.cluster.starts import STARTS
from patrec.density import GaussianMixture
from patrec.errors import InputError
from patrec.neural import SOM
from patrec.stats.gaussian import Moments

RANDOM = np.random.default_rng(0)
LABELS = np.repeat([0, 1, 2], [500, 400, 300])  # sorted, so that blocks lack classes
NAMES = np.array(["air", "ethanol", "gas"])[LABELS]
ROWS = RANDOM.normal(size=(1200, 4)) + 3 * np.eye(3, 4)[LABELS]
START = ROWS[[0, 1, 600]]
CHUNKS = (0, 300, 1, 0, 499, 400), (3, 1)  # empty blocks, a single row, and cut columns
FIVE = [
    CMeans(3, random_state=0),
    FuzzyCMeans(3, random_state=0),
    GaussianMixture(3, random_state=0),
    GaussianBayes(),
    SOM((3, 3), solver="batch", n_steps=3, random_state=0),
]
each_of_five = pytest.mark.parametrize("model", FIVE, ids=lambda model: type(model).__name__)
OUTPUTS = "predict", "predict_proba", "transform", "score_samples", "class_scores", "winners"


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def small_sample(monkeypatch):
    """So that 1,200 rows are more than the sample, and blocks have several pieces."""
    monkeypatch.setattr("patrec.stats.blocks._SAMPLE_ROWS", (200, 200))
    monkeypatch.setattr("patrec.stats.blocks._PIECE_CELLS", 1)
    monkeypatch.setattr("patrec.stats.blocks._FEWEST_IN_PIECE", 256)


def lazy(X, chunks=CHUNKS):
    return da.from_array(X, chunks=chunks)


def both(model, X, *others, chunks=CHUNKS, **options):
    return (clone(model).fit(each, *others, **options) for each in (X, lazy(X, chunks)))


def never(block):
    raise AssertionError("computed")


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("offset", [0, 1e8])
class TestFromTheSameStart:
    @pytest.mark.parametrize("options", [{}, {"tol": 1e-2}, {"init": "first"}], ids=str)
    def test_cmeans(self, offset, options):
        here, there = both(CMeans(3, **{"init": START + offset} | options), ROWS + offset)
        assert_allclose(there.cluster_centers_, here.cluster_centers_, rtol=1e-14, atol=1e-12)
        assert there.inertia_ == pytest.approx(here.inertia_, rel=1e-10)
        assert there.n_iter_ == here.n_iter_
        assert_array_equal(there.labels_, here.labels_)

    def test_cmeans_with_weights_and_empty_clusters(self, offset):
        weights = np.r_[np.zeros(310), np.arange(890) % 3]
        model = CMeans(init=np.vstack([START, START[:1], START[:1] + 100]) + offset, tol=1e-3)
        here, there = both(model, ROWS + offset, sample_weight=weights)
        assert_allclose(there.cluster_centers_, here.cluster_centers_, rtol=1e-14, atol=1e-12)
        assert there.score(lazy(ROWS + offset), None, weights) == pytest.approx(-here.inertia_)

    def test_fuzzy_cmeans(self, offset):
        here, there = both(FuzzyCMeans(init=START + offset, tol=1e-2), ROWS + offset)
        assert (there.m_, there.n_iter_) == (here.m_, here.n_iter_)
        assert_allclose(there.cluster_centers_, here.cluster_centers_, rtol=1e-14, atol=1e-12)
        assert_allclose(there.memberships_, here.memberships_, atol=1e-7)
        assert there.objective_ == pytest.approx(here.objective_)

    @pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
    def test_mixture(self, offset, kind):
        model = GaussianMixture(covariance_type=kind, means_init=START + offset, tol=2e-2)
        here, there = both(model, ROWS + offset)
        assert_allclose(there.lower_bounds_, here.lower_bounds_, rtol=1e-7)
        assert_allclose(there.means_, here.means_, rtol=1e-14, atol=1e-12)
        assert_allclose(there.covariances_, here.covariances_, atol=1e-12 + 1e-14 * offset)
        assert there.bic(lazy(ROWS + offset)) == pytest.approx(here.bic(ROWS + offset))

    @pytest.mark.parametrize("kind", ["full", "shared", "diagonal"])
    def test_gaussian_bayes(self, offset, kind):
        X = np.c_[ROWS[:, :3], np.full(1200, 0.1)] + offset
        y = np.where(np.isin(np.arange(1200), [5, 700]), np.arange(1200).astype(str), NAMES)
        here, there = both(GaussianBayes(kind), X, y)
        assert (there.pooling_, there.shrinkage_) == (here.pooling_, here.shrinkage_)
        assert_array_equal(there.classes_, here.classes_)
        assert_allclose(there.predict_proba(X), here.predict_proba(X), atol=1e-12 + 1e-14 * offset)

    @pytest.mark.parametrize(("shape", "y"), [((3, 2), None), ((6, 6), NAMES), ((9, 9), NAMES)])
    def test_map(self, offset, shape, y):
        X = ROWS + 20 * np.eye(3, 4)[LABELS] + offset  # apart, which leaves some units idle
        init = X[np.linspace(0, 1199, np.prod(shape), dtype=int)]
        model = SOM(shape, solver="batch", init=init, n_steps=12, trace=y is None)
        here, there = both(model, X, y)
        assert_allclose(there.weights_, here.weights_, rtol=1e-14, atol=1e-10)
        assert_array_equal(there.hits_, here.hits_)
        assert_array_equal(there.votes_, here.votes_)
        assert there.quantization_error(lazy(X)) == pytest.approx(here.quantization_error(X))


def test_copies_of_a_row_do_not_vouch_for_it():
    X, y = np.tile(RANDOM.normal(size=(30, 10)), (40, 1)), np.tile(np.arange(30) % 3, 40)
    here, there = both(GaussianBayes(), X, y, chunks=(250, 10))
    assert (there.pooling_, there.shrinkage_) == (here.pooling_, here.shrinkage_)


@given(st.integers(0, 99), st.integers(1, 39), st.sampled_from(["full", "shared", "diagonal"]))
@settings(max_examples=20)
def test_moments_add_up(seed, cut, kind):
    random = np.random.default_rng(seed)
    X, y = random.normal(5, size=(40, 3)), random.integers(4, size=40)
    whole = Moments.of(X, y, 5, kind)
    added = Moments.of(X[:cut], y[:cut], 5, kind) + Moments.of(X[cut:], y[cut:], 5, kind)
    assert_allclose(added.means, whole.means)
    assert_allclose(added.scatters, whole.scatters, atol=1e-12)


@pytest.mark.usefixtures("small_sample")
class TestFromASample:
    @each_of_five
    def test_the_chunks_change_nothing(self, model):
        unknown = lazy(ROWS, (700, 4))
        unknown = unknown[unknown[:, 0] < 99]
        one, other = (clone(model).fit(X, NAMES) for X in (lazy(ROWS), unknown))
        assert_array_equal(one.predict(ROWS), other.predict(unknown))
        assert np.isnan(unknown.shape[0])

    @pytest.mark.parametrize("kind", [CMeans, FuzzyCMeans, GaussianMixture])
    def test_defaults_find_the_clusters_of_sorted_rows(self, kind):
        X = lazy(ROWS + 10 * np.eye(3, 4)[LABELS])
        assert adjusted_rand_score(kind(random_state=0).fit_predict(X).compute(), LABELS) == 1

    @pytest.mark.parametrize("init", STARTS)
    def test_every_start_works(self, init):
        assert CMeans(2, init=init, tol=0.1, random_state=0).fit(lazy(ROWS)).n_clusters_ == 2

    def test_a_distant_cluster_that_the_sample_lacks_is_found(self):
        X = np.vstack([ROWS[:-1], np.full(4, 500)])
        assert [500] * 4 in CMeans(4, random_state=0).fit(lazy(X)).cluster_centers_.tolist()

    def test_rare_values_count_as_distinct(self):
        X = np.zeros((1200, 4))
        X[[3, 900], 0] = 1, 2
        assert CMeans(3, random_state=0).fit(lazy(X)).inertia_ == 0
        with pytest.raises(InputError, match="4 clusters of 3 distinct"):
            CMeans(4).fit(lazy(X))


@each_of_five
def test_answers_are_lazy_and_outlive_saving(model, tmp_path):
    model = clone(model).fit(lazy(ROWS.astype(np.float32)), lazy(NAMES, 777))
    patrec.save(model, tmp_path / "model.patrec")
    loaded, untouchable = (
        patrec.load(tmp_path / "model.patrec"),
        lazy(ROWS).map_blocks(never, meta=ROWS),
    )
    for name in filter(lambda name: hasattr(model, name), OUTPUTS):
        expected, found = getattr(model, name)(ROWS), getattr(loaded, name)(lazy(ROWS))
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert_array_equal(found, expected) if "U" in found.dtype.str else assert_allclose(
            found, expected
        )
        assert isinstance(getattr(model, name)(untouchable), da.Array)
    if hasattr(model, "labels_"):
        assert isinstance(model.labels_, da.Array)
        assert_array_equal(pickle.loads(pickle.dumps(model)).labels_, model.labels_)
        assert len(loaded.labels_) == 0


def test_a_later_fit_changes_no_lazy_answer():
    model = CMeans(init=START, tol=1).fit(ROWS)
    expected, answer = model.predict(ROWS), model.predict(lazy(ROWS))
    model.set_params(init=START[::-1]).fit(ROWS)
    assert_array_equal(answer, expected)


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_a_dask_table_is_fitted_by_its_names(dtype):
    table = pd.DataFrame(ROWS, columns=[*"abcd"]).assign(d=pd.array(LABELS % 2, "Int64"))
    table["gas"] = pd.Series(NAMES, dtype=dtype)
    parts = dd.from_pandas(table, npartitions=3)
    X, y = parts[[*"abcd"]], parts["gas"]
    here, there = GaussianBayes().fit(table[[*"abcd"]], table["gas"]), GaussianBayes().fit(X, y)
    assert_array_equal(there.predict(X).compute(), here.predict(table[[*"abcd"]]))
    assert there.score(X, y) == here.score(table[[*"abcd"]], table["gas"])
    with pytest.raises(ValueError, match="feature names"):
        there.predict(parts[[*"dcba"]])
    with pytest.raises(InputError, match='"gas" of X is not numbers'):
        GaussianBayes().fit(parts, y)


@each_of_five
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "inf")])
def test_a_gap_is_refused_by_its_place(model, value, cause):
    X = ROWS.copy()
    X[1000, 2] = value
    with pytest.raises(InputError, match=f"Row 1,001, column 3 of X is {cause}"):
        clone(model).fit(lazy(X), NAMES)


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (CMeans(algorithm="transfer"), ROWS, None, 'algorithm="transfer"'),
        (CMeans(trace=True), ROWS, None, "trace=True"),
        (FuzzyCMeans(trace=True), ROWS, None, "trace=True"),
        (SOM(), ROWS, None, 'solver="online"'),
        (CMeans(), ROWS[:, 0], None, "rows × features"),
        (CMeans(), ROWS[:0], None, "no rows"),
        (CMeans(), ROWS * 1e-200, None, "too small"),
        (GaussianBayes(), ROWS * 1e-200, NAMES, "too small"),
        (GaussianBayes(), ROWS, NAMES[1:], "one entry for each of the 1,200 rows"),
        (GaussianBayes(), ROWS, np.r_[LABELS[1:], np.nan], "Row 1,200 has no label"),
    ],
)
def test_what_cannot_work_in_blocks_is_refused_by_name(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(lazy(X, 500), y)


def test_no_other_estimator_pulls_in_a_huge_array():
    from patrec.store.names import ESTIMATORS

    X = da.zeros((10**9, 4), chunks=(10**8, 4)).map_blocks(never, meta=ROWS)
    y = da.zeros(10**9, chunks=10**8).map_blocks(never, meta=LABELS)
    faults = {}
    for kind in set(ESTIMATORS.values()) - {type(model) for model in FIVE}:
        try:
            kind().fit(X, y)
        except Exception as error:
            if "Dask collection of 29.8 GiB" not in str(error):
                faults[kind.__name__] = repr(error)[:100]
    assert faults == {}
