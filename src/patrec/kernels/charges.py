"""The potentials of point charges, by matrix products. Rows should be centred."""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.pool import blocks, parallel_map

_LARGEST_EXPONENT = 400


class Potential(NamedTuple):
    """K(r): exp(−γr²) for "rbf", and 1/(1 + γr²) for "inverse"."""

    kind: str
    gamma: float

    def table(self, A: FloatArray, B: FloatArray, lifted: bool = False) -> FloatArray:
        """K between each row of A and each of B.

        If `lifted`, a row far from all of B is scaled up, so that its nearest does not underflow.
        """
        squares: FloatArray = A @ (-2 * B.T)
        squares += np.einsum("ij,ij->i", B, B)
        squares += np.einsum("ij,ij->i", A, A)[:, None]
        with np.errstate(over="ignore"):
            if self.kind == "inverse":
                return np.asarray(1 / (1 + self.gamma * squares.clip(0)))
            if lifted:
                nearest = squares.min(axis=1, keepdims=True)
                squares -= nearest
                squares += np.minimum(nearest, _LARGEST_EXPONENT / self.gamma)
            squares *= -self.gamma
        return np.exp(squares.clip(-700, 0, out=squares), out=squares)  # denormals would be slow

    def sums(
        self,
        X: FloatArray,
        centres: FloatArray,
        charges: FloatArray,
        n_jobs: int | None,
        lifted: bool = False,
    ) -> FloatArray:
        """Σ charge·K(‖x − centre‖), for each row of X and each column of the charges."""
        if not len(centres):
            return np.zeros((len(X), charges.shape[1]))
        spans = blocks(len(X), max(64, 2**16 // len(centres)))
        parts = parallel_map(lambda s: self.table(X[s], centres, lifted) @ charges, spans, n_jobs)
        return np.concatenate(parts)
