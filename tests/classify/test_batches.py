"""Large batches take routes of their own, which must answer as small ones do."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from patrec.classify import FisherDiscriminant, GaussianBayes, LeastSquares, Logistic

RANDOM = np.random.default_rng(0)
LABELS = np.arange(5000) % 9
ROWS = RANDOM.normal(size=(5000, 8)) + RANDOM.normal(size=(9, 8))[LABELS]
MODELS = [FisherDiscriminant(), LeastSquares(), LeastSquares(multi_class="ovo"), Logistic()]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_large_batch_gets_the_answers_of_its_parts_even_with_wild_readings(model):
    X = ROWS.copy()
    X[::97, 3], X[::89, 5] = 1e308, -1e200
    model.fit(ROWS, LABELS)
    assert_array_equal(model.predict(X), np.hstack([*map(model.predict, np.split(X, 50))]))
    assert np.isfinite(model.class_scores(X)).all()


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("count", [3, 5000])
def test_a_value_that_is_no_number_is_refused(model, value, count):
    X = ROWS[:count].astype(np.float32)
    X[-1, -1] = value
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        model.fit(ROWS[:100], LABELS[:100]).predict(X)


def test_in_pairs_a_class_scores_its_worst_value():
    X = np.tile(ROWS, (2, 1))
    model = LeastSquares(multi_class="ovo").fit(ROWS, LABELS)
    table = np.full((len(X), 9, 9), np.inf)
    for (a, b), values in zip(combinations(range(9), 2), model.discriminants(X).T, strict=True):
        table[:, a, b], table[:, b, a] = -values, values
    assert_allclose(model.class_scores(X), table.min(axis=2), atol=1e-12)


def test_a_shared_covariance_that_is_replaced_changes_the_answers():
    model = GaussianBayes("shared").fit(ROWS, LABELS)
    model.predict(ROWS)
    model.factors_ = np.eye(8)[None]
    joint = np.exp(model.log_likelihoods(ROWS)) * model.priors_
    assert_allclose(model.predict_proba(ROWS), joint / joint.sum(axis=1)[:, None], atol=1e-12)
