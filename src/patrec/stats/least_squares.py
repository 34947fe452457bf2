"""Linear least squares by the pseudo-inverse."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.stats.axes import has_few_rows, spanning_axes
from patrec.stats.scaling import Scaling

_RIDGES = 10 ** np.arange(-6, 2.1, 0.25)  # times the rows


@dataclass(frozen=True)
class PseudoInverse:
    """Of the standardised rows Z, augmented by a 1. It is kept as the axes of ZᵀZ.

    >>> inverse = PseudoInverse.of(np.array([[0.0], [1.0], [2.0]]))
    >>> np.c_[inverse.in_own_units(inverse.solve(np.array([[1.0], [3.0], [5.0]])))]
    array([[2., 1.]])
    """

    scaling: Scaling
    Z: FloatArray
    squares: FloatArray
    axes: FloatArray

    @classmethod
    def of(cls, X: FloatArray) -> Self:
        scaling = Scaling.standardising(X)
        Z = scaling.transform(X)
        Z -= _means(Z)  # what rounding left of a large offset
        return cls(scaling, Z, *spanning_axes(Z))

    def solve(self, targets: FloatArray, ridge: float = 0.0) -> FloatArray:
        """For each column t of the targets, the row (w, b) of least ‖Zw + b − t‖² + ridge·‖w‖²."""
        along = targets.T @ self.Z @ self.axes.T / (self.squares + ridge)
        return np.concatenate([along @ self.axes, _means(targets)[:, None]], axis=1)

    def values(self, weights: FloatArray) -> FloatArray:
        return self.Z @ weights[:, :-1].T + weights[:, -1]

    def in_own_units(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        coef = weights[:, :-1] / self.scaling.scale
        return coef, weights[:, -1] - coef @ self.scaling.mean

    def best_ridge(self, targets: FloatArray) -> float:
        """By generalised cross-validation: the least residual / (rows − degrees of freedom)²."""
        centred, ridges = targets - _means(targets), _RIDGES * len(self.Z)
        explained = ((centred.T @ self.Z @ self.axes.T) ** 2).sum(axis=0) / self.squares
        lost = ridges[:, None] / (self.squares + ridges[:, None])
        residuals = max((centred**2).sum() - explained.sum(), 0) + lost**2 @ explained
        # Counting each degree of freedom as 1.1 guards against a fit through every point.
        freedom = len(self.Z) - 1 - 1.1 * (1 - lost).sum(axis=1)
        return float(ridges[np.argmin(residuals / freedom.clip(1e-9) ** 2)])

    def ridge_if_few(self, targets: FloatArray) -> float:
        return self.best_ridge(targets) if has_few_rows(*self.Z.shape) else 0.0


def _means(X: FloatArray) -> FloatArray:
    """Several times quicker than `mean` on a small or narrow table."""
    return np.asarray(np.einsum("ij->j", X) / len(X))
