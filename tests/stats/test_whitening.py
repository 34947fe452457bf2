import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cdist

from patrec.stats import LocalWhitening


def neighbour_covariance(X, y, k):
    differences = []
    for label in np.unique(y):
        members = X[y == label]
        nearest = cdist(members, members).argsort(axis=1)[:, 1 : k + 1]
        differences.extend((members[nearest] - members[:, None]).reshape(-1, X.shape[1]))
    return np.transpose(differences) @ differences / len(differences)


@pytest.mark.parametrize(("count", "width"), [(200, 6), (12, 80)], ids=["tall", "wide"])
@pytest.mark.parametrize(("k", "shrinkage"), [(1, 0.01), (3, 0.3), (100, 0.7), (3, 1)])
def test_rows_are_multiplied_by_the_inverse_root_of_the_covariance(count, width, k, shrinkage):
    random = np.random.default_rng(0)
    X, rows = random.normal(5, size=(2, count, width)) @ random.normal(size=(width, width))
    y = np.arange(count) % 3
    covariance = neighbour_covariance(X, y, k)
    sphere = np.trace(covariance) / width * np.eye(width)
    root = fractional_matrix_power((1 - shrinkage) * covariance + shrinkage * sphere, -0.5)
    whitened = LocalWhitening(k, shrinkage=shrinkage).fit(X, y).transform(rows)
    assert_allclose(whitened, (rows - X.mean(axis=0)) @ root, atol=1e-9)


@pytest.mark.parametrize(("count", "expected"), [(200, 0.3), (40, 0.5), (10, 1)])
def test_shrinkage_grows_where_rows_are_few_for_the_features(count, expected):
    X, y = np.random.default_rng(0).normal(size=(count, 10)), np.arange(count) % 2
    by_hand = LocalWhitening(shrinkage=expected).fit_transform(X, y)
    assert_allclose(LocalWhitening().fit_transform(X, y), by_hand)


def test_classes_of_one_row_leave_the_shape_alone():
    X = np.random.default_rng(0).normal(size=(12, 2))
    ratios = LocalWhitening().fit_transform(X, np.arange(12)) / (X - X.mean(axis=0))
    assert_allclose(ratios, ratios[0, 0])
