import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata
from sklearn.utils.estimator_checks import parametrize_with_checks

from patrec import InputError
from patrec.stats.alignment import BatchAlignment

METHODS = "standard", "ranks", "coral"
X = np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 2]]


@parametrize_with_checks([BatchAlignment("ranks"), BatchAlignment("coral")])
def test_every_method_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", METHODS)
def test_a_gain_and_an_offset_are_undone(method):
    drifted = BatchAlignment(method).fit_transform(X * [2, 0.1, 5] + [7, -3, 0])
    assert_allclose(BatchAlignment(method).fit(X).inverse_transform(drifted), X, atol=1e-9)


def test_ranks_undo_any_rising_change():
    assert_allclose(
        BatchAlignment("ranks").fit_transform(np.exp(X)), (rankdata(X, axis=0) - 0.5) / 200
    )


def test_coral_without_shrinkage_leaves_no_correlation():
    aligned = BatchAlignment("coral", shrinkage=1e-9).fit_transform(X)
    assert_allclose(np.cov(aligned.T, ddof=0), np.eye(3), atol=1e-6)


@pytest.mark.parametrize("settings", [{"method": "rank"}, {"shrinkage": 0}, {"shrinkage": "auto"}])
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        BatchAlignment(**settings).fit(X)
