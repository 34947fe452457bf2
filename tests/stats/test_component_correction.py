import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from patrec import InputError
from patrec.stats.component_correction import ComponentCorrection

random = np.random.default_rng(0)
DRIFT = np.array([1, 2, 2, 0]) / 3
Y = np.tile(["air", "a", "b"], 50)
X = np.tile(np.eye(3, 4), (50, 1)) + np.outer(np.arange(150) / 10, DRIFT)
X += random.normal(0, 0.01, X.shape)


def test_the_components_are_the_principal_ones_of_the_reference():
    components = ComponentCorrection("air", n_components=2).fit(X, Y).components_
    assert_allclose(abs(components @ PCA(2).fit(X[Y == "air"]).components_.T), np.eye(2), atol=1e-9)


@pytest.mark.parametrize("reference", ["air", None])
def test_further_drift_the_same_way_changes_nothing(reference):
    correction = ComponentCorrection(reference).fit(X, Y)
    assert_allclose(correction.transform(X + 20 * DRIFT), correction.transform(X), atol=0.02)


def test_a_reference_that_never_varies_removes_nothing():
    still = np.where((Y == "air")[:, None], 0.1, X)
    assert_allclose(ComponentCorrection("air").fit_transform(still, Y), still - still.mean(axis=0))


def test_a_reference_that_is_no_class_is_refused_with_the_classes():
    with pytest.raises(InputError, match=r'"Air" is none of the classes: "a", "air", "b"'):
        ComponentCorrection("Air").fit(X, Y)
