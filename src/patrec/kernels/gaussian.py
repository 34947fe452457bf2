"""Gaussian log-densities, from the inverse Cholesky factors of the covariances.

With Σ = LLᵀ and z = L⁻¹(x − μ):  ln p(x) = −½‖z‖² + Σ ln (L⁻¹)ⱼⱼ − ½·features·ln 2π.
Each lane holds a row of X. The mean is subtracted first and all is in float64, so a large offset
in the data costs no precision.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Self

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.planes import Planes
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import read_only
from patrec.kernels.transposing import Frame, panels_of
from patrec.kernels.vector import (
    LANES,
    Lanes,
    fma,
    full,
    load,
    minimum,
    padded,
    spread,
    store,
    widen,
)

_BLOCK_WORK = 2**24  # multiplications
_BLOCK_CELLS = 2**16  # of panels and results together, which then stay in the L2 cache
_FARTHEST = 5e299
_LN_ROOT_2_PI = float(np.log(2 * np.pi) / 2)


class Scores(NamedTuple):
    """Functions of x: constant − ½‖factor·(x − mean)‖².

    The last axis of `factors` is as long as x for lower triangular matrices, or 1 for diagonals.
    """

    constants: FloatArray
    means: FloatArray
    factors: FloatArray

    @classmethod
    def quadratic(cls, means: FloatArray, factors: FloatArray, constants: FloatArray) -> Self:
        if factors.shape not in (means.shape, means.shape + means.shape[1:]):
            raise ValueError(f"Means and factors differ: {means.shape, factors.shape}.")
        factors = factors[..., None] if factors.ndim == 2 else factors
        return cls(read_only(constants), read_only(means), read_only(factors))

    @classmethod
    def gaussian(
        cls, means: FloatArray, factors: FloatArray, log_weights: FloatArray | float = 0.0
    ) -> Self:
        """ln (weight · N(x; μ, Σ))."""
        return cls.quadratic(means, factors, log_peaks(factors) + log_weights)

    @property
    def work(self) -> int:
        """Multiplications for each row."""
        return self.factors.size + self.means.size

    @property
    def block_rows(self) -> int:
        work = _BLOCK_WORK // max(self.factors.size, 1)
        return padded(1 + min(work, _BLOCK_CELLS // sum(self.means.shape)))

    def of_panels(self, panels: FloatArray) -> FloatArray:
        """Functions × rows, with the rows that fill up the last panel; finite however far."""
        count, width = self.means.shape
        if panels.shape[1] != width or self.constants.shape != (count,):
            raise ValueError(f"Rows and means differ: {panels.shape[1], self.means.shape}.")
        values = np.empty((count, len(panels) * LANES))
        _evaluate(panels, *self, np.empty((width + 1) * LANES), values)
        return values

    def of_rows(self, X: FloatArray, frame: Frame | None) -> FloatArray:
        return self.of_panels(panels_of(X, frame))


def for_rows(
    scores: Scores | Planes,
    X: FloatArray,
    reduce: Callable[[FloatArray], Array],
    n_jobs: int | None,
    frame: Frame | None = None,
    order: Literal["C", "F"] = "C",
) -> Array:
    """What `reduce` makes of the values, block by block. It puts the rows on its first axis."""

    def of_block(block: slice) -> Array:
        return reduce(scores.of_rows(X[block], frame))[: block.stop - block.start]

    first, *others = blocks(len(X), scores.block_rows) or [slice(0, 0)]
    head = of_block(first)
    result = np.empty((len(X), *head.shape[1:]), head.dtype, order)
    result[first] = head

    def fill(block: slice) -> None:
        result[block] = of_block(block)

    if others:
        parallel_map(fill, others, 1 if len(X) * scores.work < 2**21 else n_jobs)
    return result


def log_densities(
    X: FloatArray, means: FloatArray, factors: FloatArray, n_jobs: int | None = 1
) -> FloatArray:
    """ln N(x; μ, Σ), rows × Gaussians; finite however far a row lies.

    `factors` holds L⁻¹ for each Gaussian: lower triangular matrices, or just their diagonals.

    >>> np.exp(log_densities(np.zeros((1, 1)), np.zeros((1, 1)), np.ones((1, 1)))).round(4)
    array([[0.3989]])
    """
    return for_rows(Scores.gaussian(means, factors), X, np.transpose, n_jobs)


def log_peaks(factors: FloatArray) -> FloatArray:
    """ln N(μ; μ, Σ) for each Gaussian."""
    diagonals = factors if factors.ndim == 2 else factors.diagonal(0, 1, 2)
    return np.asarray(np.log(diagonals).sum(axis=1) - factors.shape[1] * _LN_ROOT_2_PI)


@kernel
def _evaluate(
    panels: FloatArray,
    constants: FloatArray,
    means: FloatArray,
    factors: FloatArray,
    scratch: FloatArray,
    values: FloatArray,
) -> None:
    zero, width = widen(full(0.0)), means.shape[1]
    centred = scratch[(-np.int64(scratch.ctypes.data) % 64) // 8 :]  # from a cache line's start
    for panel in range(panels.shape[0]):
        for g in range(means.shape[0]):
            total = zero
            if constants[g] == -np.inf:
                pass
            elif factors.shape[2] == 1:
                for i in range(width):
                    z = (load(panels, (panel, i, 0)) - means[g, i]) * factors[g, i, 0]
                    total = fma(z, z, total)
            else:
                for i in range(width):
                    store(centred, i * LANES, load(panels, (panel, i, 0)) - means[g, i])
                total = _triangular_square(factors[g], centred, zero)
            store(values, (g, panel * LANES), constants[g] - minimum(total * 0.5, _FARTHEST))


@inlined
def _triangular_square(factor: FloatArray, centred: FloatArray, zero: Lanes) -> Lanes:
    """‖factor·centred‖², three rows at a time, so that each load serves three multiplications."""
    total, odd = zero, len(factor) % 3
    for i in range(odd):
        z = zero
        for j in range(i + 1):
            z = fma(load(centred, j * LANES), spread(factor, (i, j)), z)
        total = fma(z, z, total)
    for i in range(odd, len(factor), 3):
        a = b = c = zero
        for j in range(i + 3):  # a few of the zeros above the diagonal come along
            x = load(centred, j * LANES)
            a = fma(x, spread(factor, (i, j)), a)
            b = fma(x, spread(factor, (i + 1, j)), b)
            c = fma(x, spread(factor, (i + 2, j)), c)
        total = fma(a, a, fma(b, b, fma(c, c, total)))
    return total
