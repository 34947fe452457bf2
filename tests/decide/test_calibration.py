import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from patrec.decide import Calibration

ROWS = 20_000  # a fitted share is then good to about 1/√n = 0.007


def draw(logits, random):
    """Labels whose true posteriors are softmax(logits), by the Gumbel trick."""
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("sharpness", [0.1, 1, 10])
def test_known_posteriors_are_recovered_from_too_sharp_flat_or_biased_scores(sharpness):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(ROWS, 3))
    scores = (sharpness * (logits + np.array([1, 0, -1])))[None]
    posteriors = Calibration.fit(scores, draw(logits, random)).posteriors(scores)
    assert np.abs(posteriors - softmax(logits, axis=1)).mean() < ROWS**-0.5


def test_independent_evidence_adds_up_and_noise_counts_for_nothing():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, ROWS, 3))
    calibration = Calibration.fit(scores, draw(scores[0] + 2 * scores[1], random))
    np.testing.assert_allclose(calibration.weights, [1, 2, 0], atol=0.06)  # 3 standard errors


@given(st.integers(0, 2**32 - 1), st.floats(1e-3, 1e6))
def test_posteriors_are_probabilities_that_ignore_each_rows_offset(seed, scale):
    random = np.random.default_rng(seed)
    scores = scale * random.normal(size=(2, 30, 4))
    calibration = Calibration.fit(scores, random.integers(4, size=30))
    posteriors = calibration.posteriors(scores)
    assert (posteriors >= 0).all()
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    shifted = scores + scale * random.normal(size=(2, 30, 1))
    np.testing.assert_allclose(calibration.posteriors(shifted), posteriors, atol=1e-6)


def test_few_rows_without_an_error_prove_less_than_many():
    def confidence(count):
        labels = np.arange(count) % 2
        scores = np.eye(2)[labels][None]
        return Calibration.fit(scores, labels).posteriors(scores)[0, 0]

    assert 0.5 < confidence(10) < confidence(1000) < 1
