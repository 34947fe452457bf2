from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

from patrec.recognizer.ensemble import Training
from patrec.recognizer.middle import Middle
from patrec.recognizer.strangeness import Remoteness


def by_definition(remoteness, X):
    table = cdist(X, remoteness.index.references, "sqeuclidean")
    spacing = remoteness.log_spacings[table.argsort(axis=1, kind="stable")[:, :10]].mean(axis=1)
    logs = np.log(np.sort(remoteness.hull.distances(X))[:, :2] ** 2 + remoteness.floor) / 2
    values = logs[:, 0] - 0.45 * spacing - 0.15 * logs[:, -1]
    return np.where(table.min(axis=1) > 1e-8 * remoteness.floor, values, -10)


@pytest.mark.parametrize("count", [40, 3000])
@pytest.mark.parametrize("n_classes", [1, 4])
@pytest.mark.parametrize("is_coarse", [False, True])
def test_remoteness_is_as_defined_with_ties_copies_and_a_rare_class(count, n_classes, is_coarse):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count + 200, 6))
    rows = np.round(rows) if is_coarse else rows
    labels = np.arange(count) % max(1, n_classes - 1)
    labels[:3] = n_classes - 1
    remoteness = Remoteness.fit(rows[:count], labels, 1)
    X = rows[count - 5 :].copy()
    X[-1, 0] = 1e120
    assert_allclose(remoteness.of(X, 2), by_definition(remoteness, X), atol=1e-12)


@pytest.mark.parametrize("shape", [(300, 1), (300, 6), (20, 90)])
def test_depth_is_the_log_ratio_of_the_rim_to_a_shrunk_mahalanobis_distance(shape):
    random = np.random.default_rng(0)
    rows = random.normal(size=shape) @ random.normal(size=(shape[1],) * 2) + 5
    mean, covariance = rows.mean(axis=0), np.atleast_2d(np.cov(rows.T, ddof=0))
    inverse = np.linalg.inv(covariance + 0.3 * covariance.diagonal().mean() * np.eye(shape[1]))
    X = np.vstack([rows, mean, mean + 1e6])
    squares = cdist(X, [mean], "mahalanobis", VI=inverse)[:, 0] ** 2
    ratios = (np.quantile(squares[:-2], 0.9) + 2) / (squares + 2)
    assert_allclose(Middle.fit(rows, 0).depths(X), np.log(ratios).clip(0) / 2, atol=1e-6)


def test_rows_that_are_all_alike_have_no_depth():
    assert not Middle.fit(np.ones((5, 3)), 0).depths(np.array([[1.0, 1, 1], [0, 2, 1]])).any()


def test_a_twin_is_no_stranger_for_lying_in_the_middle():
    rows = np.repeat([[-1.0], [0], [1]], 20, axis=0)
    remoteness = Remoteness.fit(rows, np.arange(60) // 20, 1)
    assert np.ptp(replace(remoteness, middle=Middle.fit(rows, 0)).of(rows, 1)) == 0


def test_the_middle_finds_more_of_the_classes_that_were_not_taught():
    X, y = make_classification(
        2400, 14, n_informative=10, n_classes=8, class_sep=2, flip_y=0, random_state=0
    )
    training = Training.of(X, y, np.flatnonzero(y[:1000] < 5), 0, 1)
    views, now = training.examined(X[1000:])
    plain = replace(training.strangeness.whitened, middle=None)
    without = replace(training.strangeness, whitened=plain).of(views, 1)
    assert roc_auc_score(y[1000:] >= 5, now) > roc_auc_score(y[1000:] >= 5, without)


def test_one_class_is_not_strange_in_its_middle():
    X = np.random.default_rng(0).normal(size=(200, 5))
    training = Training.of(X, np.zeros(200, int), np.arange(200), 0, 1)
    assert training.strangeness.whitened.middle is None
