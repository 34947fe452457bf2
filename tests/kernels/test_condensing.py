import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from patrec.kernels.condensing import squares_to_later, start_of
from patrec.kernels.pool import blocks
from patrec.kernels.tiles import to_panels


@given(st.integers(2, 130), st.integers(1, 20), st.integers(1, 70))
def test_blocks_of_any_size_fill_scipys_table(count, width, size):
    X = np.random.default_rng(count).normal(size=(count, width))
    squares = np.full(count * (count - 1) // 2, np.nan)
    for rows in reversed(blocks(count, size)):  # so that writing past a block would show
        cells = slice(start_of(rows.start, count), start_of(rows.stop, count))
        squares_to_later(X, to_panels(X), rows, squares[cells])
    assert_allclose(squares, pdist(X, "sqeuclidean"), rtol=1e-14)
