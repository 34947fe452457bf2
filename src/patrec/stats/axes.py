"""Principal axes, from the smaller of a table's two product matrices."""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.aside import aside
from patrec.kernels.pool import blocks, checkpoint
from patrec.stats.validation import require

_MOST_SIDE = 5000  # an eigendecomposition cannot be interrupted, and takes side³
_BLOCK_WORK = 2**33
_RESOLUTION = 1e-13  # of the largest variance: rounding hides smaller ones


def spanning_axes(Z: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Sums of squares along orthonormal axes (rows), largest first. Z is taken as centred.

    Directions in which Z does not vary are left out.

    >>> squares, axes = spanning_axes(np.array([[3.0, 4.0], [-3.0, -4.0]]))
    >>> squares.round(9), np.abs(axes)
    (array([50.]), array([[0.6, 0.8]]))
    """
    require_decomposable(Z)
    is_wide = Z.shape[1] > len(Z)
    tall = Z.T if is_wide else Z
    products = np.zeros((tall.shape[1],) * 2)
    for block in blocks(len(tall), 1 + _BLOCK_WORK // products.size):
        checkpoint()
        products += tall[block].T @ tall[block]
    squares, vectors = aside(np.linalg.eigh, products)
    kept = np.flatnonzero(squares > _RESOLUTION * max(squares[-1], 0))[::-1]
    squares, axes = squares[kept], vectors.T[kept]
    return squares, axes @ Z / np.sqrt(squares)[:, None] if is_wide else axes


def has_few_rows(n_rows: int, n_features: int) -> bool:
    """Whether a plain linear fit would follow the noise. No example worked by hand is so wide."""
    return n_features >= 10 and n_rows < 3 * n_features


def require_decomposable(Z: FloatArray) -> None:
    require(
        min(Z.shape) <= _MOST_SIDE,
        f"{len(Z):,} rows of {Z.shape[1]:,} features are too many for this method, which takes up "
        f"to {_MOST_SIDE:,} of one or the other. Reduce the features first, by PCA for example.",
    )
