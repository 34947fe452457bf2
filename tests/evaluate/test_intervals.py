import numpy as np
import pytest
from scipy.stats import binomtest, norm

from patrec.evaluate import share_interval


def test_a_few_good_groups_leave_room_for_a_bad_one():
    """Most groups are nearly perfect here, and one in ten loses over a tenth of its rows."""
    random, units = np.random.default_rng(0), np.repeat(np.arange(5), 400)
    truth, covered = norm.cdf(4 / 5**0.5), 0
    for _ in range(300):
        hits = random.random(2000) < norm.cdf(random.normal(4, 2, 5))[units]
        low, high = share_interval(hits, units)
        covered += low <= truth <= high
    assert binomtest(covered, 300, 0.95, alternative="less").pvalue > 0.01


def test_twice_the_variance_is_half_the_rows():
    expected = binomtest(40, 50).proportion_ci(method="exact")
    assert share_interval(np.arange(100) < 80, inflation=2) == pytest.approx(tuple(expected))
