import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from patrec import InputError
from patrec.classify import GaussianBayes

X, Y = load_wine(return_X_y=True)
ROWS = (X + X[::-1]) / 2  # between the classes, where posteriors are not just 0 and 1
OWN = np.array([np.cov(X[label == Y].T) for label in range(3)])
POOLED = np.average(OWN, axis=0, weights=np.bincount(Y) - 1)


class Unbiased:
    """A covariance estimator for scikit-learn, whose own divide by n where ours divide by n − 1."""

    def fit(self, X):
        self.covariance_ = np.cov(X.T)
        return self


def textbook(covariance, **settings):
    return GaussianBayes(covariance, pooling=0, shrinkage=0, **settings)


@pytest.mark.parametrize("priors", [None, [0.7, 0.1, 0.2]])
def test_full_covariances_give_quadratic_discriminant_analysis(priors):
    peer = QuadraticDiscriminantAnalysis(priors=priors)
    if "covariance_estimator" in peer.get_params():  # earlier releases divide by n − 1 themselves
        peer.set_params(solver="eigen", covariance_estimator=Unbiased())
    ours = textbook("full", priors=priors).fit(X, Y)
    assert_allclose(ours.predict_proba(ROWS), peer.fit(X, Y).predict_proba(ROWS), atol=1e-6)


def test_a_shared_covariance_gives_linear_discriminant_analysis():
    priors = np.bincount(Y) / len(Y)
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(X, Y)
    # Its covariance is divided by n and ours by n − 3, which scales the log-likelihood ratios.
    likelihoods = (peer.decision_function(ROWS) - np.log(priors)) * (len(Y) - 3) / len(Y)
    expected = softmax(likelihoods + np.log(priors), axis=1)
    assert_allclose(textbook("shared").fit(X, Y).predict_proba(ROWS), expected, atol=1e-6)


def test_diagonal_covariances_give_naive_bayes():
    peer = GaussianNB(var_smoothing=0).fit(X, Y)
    peer.var_ *= (peer.class_count_ / (peer.class_count_ - 1))[:, None]
    ours = textbook("diagonal").fit(X, Y)
    assert_allclose(ours.predict_proba(ROWS), peer.predict_proba(ROWS), atol=1e-6)
    assert_allclose(ours.covariances_, peer.var_, rtol=1e-6)


@pytest.mark.parametrize(("covariance", "pooling"), [("full", 0.3), ("shared", 1)])
def test_estimates_and_densities_follow_the_formula_in_the_original_units(covariance, pooling):
    model = GaussianBayes(covariance, pooling=0.3, shrinkage=0.2).fit(X, Y)
    expected = 0.8 * ((1 - pooling) * OWN + pooling * POOLED) + 0.2 * np.diag(POOLED.diagonal())
    assert_allclose(np.broadcast_to(model.covariances_, OWN.shape), expected, rtol=1e-6)
    for label in range(3):
        mean = X[label == Y].mean(axis=0)
        densities = multivariate_normal(mean, expected[label]).logpdf(ROWS)
        assert_allclose(model.means_[label], mean)
        assert_allclose(model.log_likelihoods(ROWS)[:, label], densities, rtol=1e-6)


@pytest.mark.parametrize("covariance", ["full", "shared"])
@pytest.mark.parametrize("delta", [1, 3])
def test_the_error_is_that_of_bayes_for_a_mahalanobis_distance(covariance, delta):
    random = np.random.default_rng(0)
    y = np.arange(60_000) % 2
    X = (random.normal(size=(len(y), 4)) + delta / 2 * y[:, None]) @ random.normal(size=(4, 4))
    error = 1 - GaussianBayes(covariance).fit(X[:10_000], y[:10_000]).score(X[10_000:], y[10_000:])
    bayes = norm.cdf(-delta / 2)
    assert error == pytest.approx(bayes, abs=4 * np.sqrt(bayes * (1 - bayes) / 50_000))


def test_pooling_is_chosen_only_where_the_covariances_are_alike():
    noise, y = np.random.default_rng(0).normal(size=(2000, 20)), np.arange(2000) % 2
    assert GaussianBayes().fit(noise[:, :2] * (1 + 4 * y[:, None]), y).pooling_ == 0
    assert GaussianBayes().fit(noise[:60] + 0.5 * y[:60, None], y[:60]).pooling_ >= 0.7


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_the_units_of_the_columns_change_nothing(covariance):
    units = np.logspace(-9, 9, X.shape[1])
    plain, other = (GaussianBayes(covariance).fit(X * each, Y) for each in (1, units))
    assert_allclose(other.predict_proba(ROWS * units), plain.predict_proba(ROWS), atol=1e-9)


def test_a_class_with_a_prior_of_zero_is_never_chosen():
    model = GaussianBayes(priors=[0, 0.5, 0.5]).fit(X, Y)
    assert set(model.predict(X)) == {1, 2}
    assert np.isfinite(model.class_scores(X)).all()


def test_covariances_too_large_for_memory_are_refused_with_a_remedy():
    with pytest.raises(InputError, match="diagonal"):
        textbook("full").fit(np.eye(4, 20_000), [0, 0, 1, 1])


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_posteriors_follow_from_the_likelihoods_over_many_blocks(covariance):
    model, rows = GaussianBayes(covariance, n_jobs=3).fit(X, Y), np.tile(ROWS, (100, 1))
    expected = softmax(model.log_likelihoods(rows) + np.log(model.priors_), axis=1)
    assert_allclose(model.predict_proba(rows), expected, atol=1e-9)
    assert (model.predict(rows) == expected.argmax(axis=1)).all()


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_units_whose_squares_leave_the_range_of_floats_change_nothing(unit):
    plain, other = (GaussianBayes().fit(X * each, Y) for each in (1, unit))
    assert_allclose(other.predict_proba(ROWS * unit), plain.predict_proba(ROWS), atol=1e-9)


@pytest.mark.parametrize("y", [Y, Y * 7 - 3, Y * 5, Y.astype("u1"), Y > 0, np.array([*"cab"])[Y]])
def test_arrays_are_read_as_lists_are(y):
    quick, slow = GaussianBayes().fit(X, y), GaussianBayes().fit(X.tolist(), list(y))
    np.testing.assert_array_equal(quick.predict(ROWS), slow.predict(ROWS), strict=True)


@pytest.mark.parametrize("covariance", ["full", "shared"])
@pytest.mark.parametrize("step", [4, 16])  # the second leaves fewer rows than features
def test_copies_of_the_rows_do_not_pass_for_evidence(covariance, step):
    once = GaussianBayes(covariance).fit(X[::step], Y[::step])
    thrice = GaussianBayes(covariance).fit(X[::step].repeat(3, axis=0), Y[::step].repeat(3))
    assert (thrice.pooling_, thrice.shrinkage_) == (once.pooling_, once.shrinkage_)


@pytest.mark.parametrize("priors", ["uniform", {0: 0.2, 1: 0.3, 2: 0.5}, [[1], [1, 2]], [1, 1]])
def test_priors_that_are_not_a_number_for_each_class_are_refused(priors):
    with pytest.raises(InputError, match="3 probabilities"):
        GaussianBayes(priors=priors).fit(X, Y)


def test_a_shared_covariance_takes_any_array_and_refuses_a_gap_in_any_block():
    model, rows = GaussianBayes("shared").fit(X, Y), np.tile(ROWS, (200, 1)).astype(np.float32)
    expected = softmax(model.log_likelihoods(rows) + np.log(model.priors_), axis=1)
    assert_allclose(model.predict_proba(np.asfortranarray(rows)), expected, atol=1e-9)
    rows[-100, 5] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.predict(rows)


def spectra(count, width, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(count) % 3
    hidden = random.normal(size=(count, 8)) * (1 + y[:, None]) + np.eye(3, 8)[y]
    X = hidden @ random.normal(size=(8, width)) + random.normal(size=(count, width))
    return X * random.lognormal(sigma=2, size=width) + 100, y


@pytest.mark.parametrize("covariance", ["full", "shared"])
@pytest.mark.parametrize("copies", [1, 3])
def test_the_span_of_few_rows_gives_the_model_of_whole_matrices(covariance, copies, monkeypatch):
    X, y = spectra(60, 300)
    X[:, 0] = 7
    train, labels = np.tile(X[:45], (copies, 1)), np.tile(y[:45], copies)
    spanned = GaussianBayes(covariance).fit(train, labels)
    monkeypatch.setattr("patrec.classify.gaussian_bayes.is_wide", lambda X: False)
    whole = GaussianBayes(covariance).fit(train, labels)
    assert spanned.factors_.shape[1:] == (len(train), len(train))
    assert (spanned.pooling_, spanned.shrinkage_) == (whole.pooling_, whole.shrinkage_)
    assert_allclose(spanned.means_, whole.means_)
    sizes = np.outer(*[whole.scaling_.scale] * 2)
    assert_allclose(spanned.covariances_ / sizes, whole.covariances_ / sizes, atol=1e-7)
    assert_allclose(spanned.log_likelihoods(X), whole.log_likelihoods(X), rtol=1e-5)
    assert_allclose(spanned.predict_proba(X), whole.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_spectra_too_wide_for_whole_matrices_fit_and_answer_wild_rows(covariance):
    X, y = spectra(30, 20_000)
    model = GaussianBayes(covariance).fit(X, y)
    wild = np.full((2, 20_000), 1e308) * [[1], [-1]]
    assert_allclose(model.predict_proba(np.r_[X, wild]).sum(axis=1), 1)
    assert np.isfinite(model.log_likelihoods(wild)).all()
    assert model.score(X, y) > 0.9
