import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import mixture
from sklearn.datasets import load_wine
from sklearn.neighbors import KernelDensity
from sklearn.svm import SVC

import patrec
from patrec import InputError
from patrec.classify import DensityBayes, GaussianBayes
from patrec.density import Gaussian, GaussianMixture, KNNDensity, Parzen

X, Y = load_wine(return_X_y=True)
ROWS = (X + X[::-1]) / 2
OWN = pytest.mark.parametrize(
    "density",
    [Gaussian(), Gaussian("bayes"), KNNDensity(), Parzen(), GaussianMixture(2, random_state=0)],
    ids=repr,
)


@pytest.mark.parametrize("priors", [None, [0.7, 0.1, 0.2]])
def test_gaussians_give_the_quadratic_classifier(priors):
    peer = GaussianBayes(pooling=0, shrinkage=0, priors=priors).fit(X, Y)
    model = DensityBayes(Gaussian(), priors=priors).fit(X, Y)
    assert_allclose(model.predict_proba(ROWS), peer.predict_proba(ROWS), atol=1e-6)


@pytest.mark.parametrize("density", [KernelDensity(bandwidth=80), Parzen(80)], ids=repr)
def test_posteriors_are_priors_times_densities(density):
    logs = [KernelDensity(bandwidth=80).fit(X[k == Y]).score_samples(ROWS) for k in range(3)]
    expected = softmax(np.transpose(logs) + np.log(np.bincount(Y)), axis=1)
    assert_allclose(DensityBayes(density).fit(X, Y).predict_proba(ROWS), expected, atol=1e-6)


def test_where_every_density_is_zero_the_priors_decide():
    model = DensityBayes(KernelDensity(kernel="tophat")).fit(X, Y)
    assert_allclose(model.predict_proba(X[:1] + 1e4)[0], model.priors_)


@OWN
@pytest.mark.parametrize(("count", "least"), [(5, 0.8), (89, 0.9)])
def test_raw_features_of_mixed_units_are_told_apart(density, count, least):
    rows = np.concatenate([np.flatnonzero(k == Y)[::2][:count] for k in range(3)])
    assert DensityBayes(density).fit(X[rows], Y[rows]).score(X[1::2], Y[1::2]) > least


@OWN
def test_a_class_of_one_row_claims_its_surroundings_in_any_units(density):
    lone = X[:1] + 8 * X.std(axis=0)
    for unit in 1e-6, 1e6:
        model = DensityBayes(density).fit(np.r_[X, lone] * unit, np.r_[Y, 3])
        assert model.predict((lone + X.std(axis=0) / 2) * unit) == 3
        assert model.score(X * unit, Y) > 0.9


@pytest.mark.parametrize("density", [Gaussian(), Parzen(), GaussianMixture(1)], ids=repr)
def test_a_feature_that_was_constant_favours_no_class(density):
    model = DensityBayes(density).fit(np.c_[X, np.zeros(len(X))], Y)
    same, other = (model.predict_proba(np.c_[ROWS, np.full(len(X), value)]) for value in (0, 3))
    assert_allclose(other, same, atol=1e-5)


@OWN
def test_a_model_of_own_densities_is_saved(density, tmp_path):
    patrec.save(model := DensityBayes(density).fit(X, Y), tmp_path / "model")
    assert_array_equal(patrec.load(tmp_path / "model").class_scores(ROWS), model.class_scores(ROWS))


def test_a_foreign_density_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="KernelDensity"):
        patrec.save(DensityBayes(KernelDensity()).fit(X, Y), tmp_path / "model")


@pytest.mark.parametrize(
    ("density", "cause"),
    [(SVC(), "score_samples"), (Parzen, "score_samples"), (mixture.GaussianMixture(50), 'class "')],
)
def test_what_gives_no_density_is_refused(density, cause):
    with pytest.raises(InputError, match=cause):
        DensityBayes(density).fit(X, Y)
