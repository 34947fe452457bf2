import numpy as np
import pytest
from numpy.testing import assert_allclose

from patrec import Recognizer
from patrec.recognizer import METHODS
from patrec.recognizer.choosing import Chooser, HeldOut
from patrec.recognizer.methods import Task
from patrec.recognizer.spaces import Spaces


def test_a_gain_moves_every_logarithm_as_far_however_little_it_varies():
    X = np.random.default_rng(0).lognormal(0, [0.02, 0.05, 0.1, 0.2], (200, 4))
    spaces = Spaces.fit(X, np.arange(200) % 2, 0, 1)
    before, after = spaces.views(X, 1), spaces.views(X * 1.05, 1)
    shifts = (after.logarithms - before.logarithms).mean(axis=0)
    assert_allclose(shifts, shifts[0], rtol=0.01)
    assert_allclose(after.log_ratios, before.log_ratios, atol=1e-4)


def test_logs_adds_the_variance_of_the_gains_to_the_pooled_covariance():
    labels = np.arange(300) % 3
    X = np.random.default_rng(0).normal(0, [0.3, 1, 2], (300, 3)) + labels[:, None]
    pooled = np.mean([np.cov(X[labels == each].T) for each in range(3)], axis=0)
    model = METHODS["logs"].fit({"gain variance": 0.5}, Task(X, labels, 3, 0, 1))
    assert_allclose(model.covariances_[0], pooled + 0.5 * np.eye(3), atol=1e-3)


@pytest.mark.parametrize("method", ["logs", "logratios"])
def test_a_sensor_that_hardly_varies_is_not_leant_on(sniff, method):
    def with_faint_sensor(X, y):
        faint = X.mean(axis=1) if method == "logratios" else np.ones(len(X))
        return np.column_stack([X, faint * (1 + 0.002 * y)]), y

    model = Recognizer(method).fit(*with_faint_sensor(*sniff(200, 0)))
    X, y = with_faint_sensor(*sniff(200, 1))
    assert np.mean(model.predict_proba(X * [*[1] * 8, 1.05]).argmax(axis=1) == y) > 0.95


@pytest.mark.parametrize(("first_fold", "expected"), [(1, 4.0), (0, 3.0)])
def test_by_time_the_folds_with_most_training_rows_set_the_typicality(first_fold, expected):
    turns, rows = np.arange(500) // 100, np.arange(500)
    held = HeldOut(rows, rows * 0, turns + first_fold, False, rows >= 0, [], turns + 1.0)
    assert_allclose(Chooser(held, 1, []).choose().typicality.held_out, expected)
