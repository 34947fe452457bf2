import numpy as np
from numpy.testing import assert_allclose

from patrec.stats.magnitudes import Magnitudes

random = np.random.default_rng(0)
X = np.c_[
    random.lognormal(size=(50, 3)) * [1, -1, 1], random.normal(size=50), np.arange(50) % 2 + 1
]


def test_only_graded_columns_of_one_sign_are_magnitudes():
    assert Magnitudes.fit(X).columns.tolist() == [True, True, True, False, False]


def test_the_pattern_ignores_the_concentration_and_the_units():
    pattern, units = Magnitudes.fit(X).pattern(X), [1e-6, 5, 1e9, 1, 1]
    assert_allclose(Magnitudes.fit(X).pattern(X * [7, 7, 7, 1, 1]), pattern)
    assert_allclose(Magnitudes.fit(X * units).pattern(X * units), pattern)
