"""`ExtraTrees` against scikit-learn's forest: the same method with other random numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.ensemble import ExtraTreesClassifier

from patrec.classify import ExtraTrees


@pytest.mark.parametrize(
    "settings", [{}, {"max_features": 1.0}, {"max_features": 0.1, "min_samples_split": 20}], ids=str
)
def test_shares_and_importances_differ_from_the_peers_only_by_chance(settings):
    X, y = make_classification(600, 10, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
    ours = ExtraTrees(4000, **settings).fit(X[:300], y[:300])
    peer = ExtraTreesClassifier(300, **settings, random_state=0).fit(X[:300], y[:300])

    def deviations(actual, of_each_tree):
        values = np.array([of_each_tree(tree) for tree in peer.estimators_])
        error = values.std(axis=0) * np.sqrt(1 / 300 + 1 / 4000)
        return (actual - values.mean(axis=0))[error > 0] / error[error > 0]

    importances = deviations(ours.feature_importances_, lambda tree: tree.feature_importances_)
    assert np.abs(importances).max() < 4
    shares = deviations(ours.predict_proba(X[300:]), lambda tree: tree.predict_proba(X[300:]))
    assert np.sqrt(np.mean(shares**2)) < 1.25  # 1 in expectation


def test_digits_are_recognised_as_well_as_by_the_peer():
    X, y = load_digits(return_X_y=True)
    ours, peer = (
        kind(200, random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for kind in (ExtraTrees, ExtraTreesClassifier)
    )
    assert ours == pytest.approx(peer, abs=2 * np.sqrt(peer * (1 - peer) / len(y[1::2])))


def test_units_beyond_the_range_of_float32_change_nothing():
    X, y = load_wine(return_X_y=True)
    scaled = X * 2.0 ** np.linspace(-600, 600, 13)
    expected = ExtraTrees().fit(X[::2], y[::2]).predict_proba(X[1::2])
    assert_array_equal(ExtraTrees().fit(scaled[::2], y[::2]).predict_proba(scaled[1::2]), expected)


def test_an_overflow_code_does_not_blur_the_other_readings():
    X, y = np.r_[np.arange(40) / 1000, 4294967295][:, None], np.arange(41) % 2
    assert_allclose(ExtraTrees().fit(X, y).predict_proba(X), np.eye(2)[y])


def test_the_seed_decides_the_forest():
    X, y = load_wine(return_X_y=True)
    first, again, other = (ExtraTrees(random_state=s).fit(X, y).forest_ for s in (1, 1, 2))
    assert_array_equal(first.threshold, again.threshold)
    assert not np.array_equal(first.threshold, other.threshold)
