"""Gaussian log-densities, from the inverse Cholesky factors of the covariances.

With Σ = LLᵀ and z = L⁻¹(x − μ):  ln p(x) = −½‖z‖² + Σ ln (L⁻¹)ⱼⱼ − ½·features·ln 2π.
Each lane holds a row of X. The mean is subtracted first and all is in float64, so a large offset
in the data costs no precision.
"""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import read_only, to_panels
from patrec.kernels.vector import LANES, aligned, fma, full, load, minimum, padded, store, widen

_BLOCK_WORK = 2**24


def log_densities(
    X: FloatArray, means: FloatArray, factors: FloatArray, n_jobs: int | None = 1
) -> FloatArray:
    """ln N(x; μ, Σ), rows × Gaussians; finite however far a row lies.

    `factors` holds L⁻¹ for each Gaussian: lower triangular matrices, or just their diagonals.

    >>> np.exp(log_densities(np.zeros((1, 1)), np.zeros((1, 1)), np.ones((1, 1)))).round(4)
    array([[0.3989]])
    """
    diagonal = factors.ndim == 2
    if means.shape[1:] != X.shape[1:] or factors.shape not in (
        means.shape,
        means.shape + X.shape[1:],
    ):
        raise ValueError(f"Rows, means and factors differ: {X.shape, means.shape, factors.shape}.")
    diagonals = factors if diagonal else np.diagonal(factors, axis1=1, axis2=2)
    constants = np.log(diagonals).sum(axis=1) - X.shape[1] / 2 * np.log(2 * np.pi)
    means, factors = read_only(means), read_only(factors[..., None] if diagonal else factors)
    result = np.empty((len(X), len(means)))

    def evaluate(block: slice) -> None:
        count = block.stop - block.start
        squares = aligned((len(means), padded(count)), np.float64)
        centred = aligned((X.shape[1], LANES), np.float64)
        _mahalanobis(to_panels(read_only(X[block])), means, factors, centred, squares)
        result[block] = constants - squares[:, :count].T / 2

    parallel_map(
        evaluate, blocks(len(X), padded(min(4096, 1 + _BLOCK_WORK // factors.size))), n_jobs
    )
    return result


@kernel
def _mahalanobis(
    panels: FloatArray,
    means: FloatArray,
    factors: FloatArray,
    centred: FloatArray,
    squares: FloatArray,
) -> None:
    zero, diagonal = widen(full(0.0)), factors.shape[2] == 1
    for gaussian in range(means.shape[0]):
        for panel in range(panels.shape[0]):
            total = zero
            for i in range(means.shape[1]):
                store(centred, (i, 0), load(panels, (panel, i, 0)) - means[gaussian, i])
                z = zero
                for j in range(1 if diagonal else i + 1):
                    z = fma(load(centred, (i if diagonal else j, 0)), factors[gaussian, i, j], z)
                total = fma(z, z, total)
            store(squares, (gaussian, panel * LANES), minimum(total, 1e300))
