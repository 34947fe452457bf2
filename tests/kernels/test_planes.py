import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from patrec.kernels.planes import Planes
from patrec.kernels.posteriors import most_probable, to_posteriors
from patrec.kernels.transposing import Frame

seeds = st.integers(0, 2**16).map(np.random.default_rng)


@given(seeds, st.integers(1, 70), st.integers(1, 6), st.integers(1, 7))
def test_values_are_those_of_a_matrix_product_in_the_frame(random, count, width, n_planes):
    X, (origin, gain) = random.normal(size=(count, width)), random.normal(size=(2, width))
    constants, coefficients = random.normal(size=n_planes), random.normal(size=(n_planes, width))
    values = Planes(constants, coefficients).of_rows(X, Frame(origin, gain, 1.5))
    expected = (X.clip(-1.5, 1.5) - origin) * gain @ coefficients.T + constants
    assert_allclose(values.T[:count], expected, atol=1e-12)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_no_cell_escapes_the_check(bad):
    for cell in np.ndindex(35, 3):
        X = np.ones((35, 3))
        X[cell] = bad
        with pytest.raises(ValueError, match="NaN or infinity"):
            Planes(np.zeros(2), np.zeros((2, 3))).of_rows(X, None)


@given(seeds, st.integers(2, 9), st.sampled_from([1e-16, 1, 1e3]))
def test_posteriors_are_the_softmax_and_their_largest_is_the_most_probable(random, count, size):
    joint = size * random.normal(size=(count, 64))
    joint[0, ::2] = -np.inf
    posteriors = to_posteriors(joint.copy())
    assert_allclose(posteriors, softmax(joint, axis=0), 1e-12, 1e-300)
    assert not posteriors[0, ::2].any()
    assert_array_equal(most_probable(joint), posteriors.argmax(axis=0))
