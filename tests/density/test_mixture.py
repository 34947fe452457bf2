import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from patrec import InputError
from patrec.density import GaussianMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TYPES = ["full", "tied", "diag", "spherical"]


def clusters(count, size, width, spacing, seed=0):
    """Along the first axis, so that the others are only noise."""
    labels = np.arange(count * size) % count
    X = np.random.default_rng(seed).normal(size=(len(labels), width))
    X[:, 0] += spacing * labels
    return X, labels


X, LABELS = clusters(3, 100, 2, 8)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(("size", "width"), [(30, 1), (500, 5), (50, 18)])
def test_from_the_same_start_it_takes_the_steps_of_scikit_learn(kind, size, width):
    X, _ = clusters(3, size, width, 2)
    start = mixture.GaussianMixture(3, covariance_type=kind, max_iter=1, random_state=0).fit(X)
    options = {
        f"{name}_init": getattr(start, f"{name}_") for name in ("weights", "means", "precisions")
    }
    options |= {"covariance_type": kind, "reg_covar": 1e-4, "tol": 1e-4, "max_iter": 15}
    ours, peer = GaussianMixture(**options).fit(X), mixture.GaussianMixture(3, **options).fit(X)
    names = "weights means covariances precisions precisions_cholesky lower_bound n_iter converged"
    for name in names.split():
        expected = np.asarray(getattr(peer, f"{name}_"), float)
        assert np.shape(getattr(ours, f"{name}_")) == expected.shape
        assert_allclose(getattr(ours, f"{name}_"), expected, atol=1e-9, err_msg=name)
    for name in "score_samples", "score", "predict", "predict_proba", "bic", "aic":
        assert_allclose(getattr(ours, name)(3 * X), getattr(peer, name)(3 * X), 1e-7, 1e-9)


@settings(max_examples=25)
@given(st.integers(0, 99), st.sampled_from(TYPES), st.sampled_from([3, 60]), st.integers(1, 4))
def test_the_likelihood_never_falls(seed, kind, size, width):
    X, _ = clusters(3, size, width, 2, seed)
    model = GaussianMixture(covariance_type=kind, tol=1e-6, trace=True, random_state=seed).fit(X)
    likelihoods = [step["log_likelihood"] for step in model.history_]
    assert (np.diff([*likelihoods, model.score(X)]) > -1e-9).all()
    assert_allclose(model.history_[-1]["covariances"], model.covariances_, atol=1e-9)


@pytest.mark.parametrize(("count", "size"), [(1, 300), (3, 20), (6, 100), (2, 5500)])
def test_bic_finds_the_number_of_kernels(count, size):
    X, labels = clusters(count, size, 2, 8)
    model = GaussianMixture(random_state=0).fit(X)
    assert model.n_components_ == count == min(model.bics_, key=model.bics_.get)
    assert adjusted_rand_score(labels, model.predict(X)) > 0.99


@pytest.mark.parametrize("units", [[1, 1], [1e-6, 1e6], [1e-9, 1e-9]])
def test_neither_units_nor_a_feature_of_noise_mislead_the_start(units):
    X, labels = clusters(2, 200, 2, 8)
    found = GaussianMixture(2, random_state=0).fit_predict(X * units + 1e6 * np.array(units))
    assert adjusted_rand_score(labels, found) == 1


@pytest.mark.parametrize("init", ["k-means++", "random", "random_from_data"])
def test_more_starts_are_never_worse(init):
    one, many = (GaussianMixture(3, init_params=init, n_init=n, random_state=0) for n in (1, 5))
    assert many.fit(X).lower_bound_ >= one.fit(X).lower_bound_


def test_given_means_keep_their_order_even_if_one_is_far_from_all_rows():
    model = GaussianMixture(means_init=[[15, 0], [1, 0], [1e6, 0], [7, 0]]).fit(X)
    assert_array_equal(model.predict(X), np.array([1, 3, 0])[LABELS])


def test_a_warm_start_goes_on_where_the_last_fit_stopped():
    X, _ = clusters(3, 100, 2, 2)
    stepwise = GaussianMixture(3, max_iter=2, tol=0, warm_start=True, random_state=0)
    whole = GaussianMixture(3, max_iter=6, tol=0, random_state=0).fit(X)
    assert_allclose(stepwise.fit(X).fit(X).fit(X).means_, whole.means_)


def test_narrow_kernels_far_apart_keep_their_digits():
    far = X + 1e7 * LABELS[:, None]
    model = GaussianMixture(means_init=far[:3], reg_covar=0).fit(far)
    assert_allclose(model.covariances_[2], np.cov(X[LABELS == 2].T, ddof=0), atol=1e-7)


@pytest.mark.parametrize("count", [1, 4, "auto"])
def test_a_wild_row_does_not_break_the_fit(count):
    model = GaussianMixture(count, random_state=0).fit(np.r_[X, [[1e12, 1e12]]])
    assert np.isfinite(model.score_samples(X)).all()
    assert count == 1 or adjusted_rand_score(LABELS, model.predict(X)) == 1


def test_threads_change_nothing():
    X, _ = clusters(6, 1000, 16, 2)
    one, many = (GaussianMixture(6, max_iter=3, random_state=0, n_jobs=n).fit(X) for n in (1, 3))
    assert_array_equal(one.factors_, many.factors_)


@pytest.mark.parametrize("kind", TYPES)
def test_samples_have_the_kernels_moments(kind):
    model = GaussianMixture(3, covariance_type=kind, random_state=0).fit(X @ [[1, 1], [0, 2]])
    drawn, labels = model.sample(30_000)
    again = GaussianMixture(covariance_type=kind, means_init=model.means_).fit(drawn)
    assert_allclose(np.bincount(labels) / len(labels), model.weights_, atol=0.02)
    assert_allclose(again.covariances_, model.covariances_, atol=0.25)


def test_stopping_at_the_cap_is_said():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not GaussianMixture(3, max_iter=2, tol=0).fit(X).converged_


@pytest.mark.parametrize(
    ("estimator", "rows", "remedy"),
    [
        (GaussianMixture(3), np.repeat(X[:2], 9, axis=0), "at most 2"),
        (GaussianMixture(1, reg_covar=0), X * [1, 0], "reg_covar"),
        (GaussianMixture(1, reg_covar=0, covariance_type="diag"), X * [1, 0], "reg_covar"),
        (GaussianMixture(1), np.eye(3, 20_000), "diag"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_a_remedy(estimator, rows, remedy):
    with pytest.raises(InputError, match=remedy):
        estimator.fit(rows)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_components", 0), ("covariance_type", "diagonal"), ("tol", -1), ("reg_covar", -1)),
        *(("max_iter", 1.5), ("n_init", 0), ("init_params", "first"), ("max_components", 0)),
        *(("weights_init", [0.5, 0.6]), ("means_init", [[0, 0]]), ("means_init", "first")),
        ("precisions_init", np.ones((2, 2, 2))),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        GaussianMixture(2).set_params(**{name: value}).fit(X)


def test_a_given_start_has_the_default_of_scikit_learn_unless_that_swamps_the_units():
    def fitted(kind, unit):
        rows = np.c_[X, 100 * LABELS] * unit  # each kernel is constant in the last feature
        start = {"means_init": rows[:3], "precisions_init": np.ones((3, 3)) / unit**2}
        return kind(3, covariance_type="diag", weights_init=[0.2, 0.3, 0.5], **start).fit(rows)

    expected = fitted(mixture.GaussianMixture, 1).covariances_
    assert_allclose(fitted(GaussianMixture, 1).covariances_, expected, atol=1e-9)
    assert_allclose(fitted(GaussianMixture, 1e-6).covariances_[:, :2] * 1e12, expected[:, :2], 1e-3)
