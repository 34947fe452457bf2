import numpy as np
import pytest

from patrec.kernels.gaussian import log_densities
from patrec.kernels.left_out import LeftOut
from patrec.kernels.transposing import Frame
from patrec.stats.gaussian import Moments, inverse_factors


@pytest.mark.parametrize(
    ("covariance", "pooling", "tolerance"),
    [("full", 0, 1e-7), ("full", 0.4, 1e-7), ("shared", 1, 1e-7), ("diagonal", 0, 0.01)],
)
def test_the_shortcut_equals_refitting_without_each_row(covariance, pooling, tolerance):
    labels = np.repeat([0, 1, 2], [9, 20, 14])
    X = np.random.default_rng(0).normal(size=(len(labels), 5)) + labels[:, None] / 2
    whole, expected = Moments.of(X, labels, 3, covariance), 0
    for row, label in enumerate(labels):
        rest = Moments.of(np.delete(X, row, 0), np.delete(labels, row), 3, covariance)
        # The divisors, the priors and the target of the shrinkage stay those of all rows.
        without = Moments(whole.counts, rest.means, rest.scatters)
        vars(without)["target"] = whole.target
        factors = inverse_factors(without.covariances(pooling, 0.1))
        factors = np.broadcast_to(factors, (3, *factors.shape[1:]))
        odds = np.exp(log_densities(X[[row]], rest.means, factors)[0]) * whole.counts
        expected += ((odds / odds.sum() - np.eye(3)[label]) ** 2).sum()
    factors = inverse_factors(whole.covariances(pooling, 0.1))
    left_out = LeftOut(X, labels, whole.counts, whole.means, Frame(np.zeros(5), np.ones(5), np.inf))
    score = left_out.brier(factors, 0.9 * (1 - pooling), 0.9 * pooling, 1)
    assert score == pytest.approx(expected, rel=tolerance)
