"""A linear discriminant that copes with far more features than rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from patrec.arrays import FloatArray, IntArray
from patrec.signals.levels import centres_and_spreads

REACH = 6  # standard deviations, past which a feature says no more


@dataclass(frozen=True)
class Discriminant:
    """score = z·(Sw + λI)⁻¹·m − ½·m·(Sw + λI)⁻¹·m for each class mean m, on standardised z."""

    mean: FloatArray
    scale: FloatArray
    weights: FloatArray  # features × classes
    bias: FloatArray

    @classmethod
    def fit_each(
        cls, X: FloatArray, labels: IntArray, n_classes: int, shrinkages: Sequence[float]
    ) -> Iterator[Self]:
        """λ is a shrinkage times the mean variance along the directions that the rows span."""
        mean, scale = (each.astype(X.dtype) for each in centres_and_spreads(X))
        residuals = _standard(X, mean, scale)
        members = np.eye(n_classes, dtype=X.dtype)[labels]
        sizes = members.sum(axis=0)
        means = residuals.T @ members / sizes.clip(1)
        residuals -= means.T[labels]
        is_wide = X.shape[1] > len(X)
        scatter = residuals @ residuals.T if is_wide else residuals.T @ residuals
        level = float(np.trace(scatter)) / len(scatter) + 1e-3 * len(X)
        for shrinkage in shrinkages:
            ridged = scatter.astype(np.float64, order="F")
            ridged[np.diag_indices_from(ridged)] += shrinkage * level
            factor = cho_factor(ridged, overwrite_a=True)
            if is_wide:  # Woodbury's identity
                along = cho_solve(factor, residuals @ means).astype(X.dtype)
                weights = (means - residuals.T @ along) * (len(X) / (shrinkage * level))
            else:
                weights = cho_solve(factor, means) * len(X)
            bias = -np.sum(weights * means, axis=0) / 2
            # Scores of about unit size, so that calibration need not search far.
            size = float(np.mean(-bias[sizes > 0])) ** 0.5 + 1e-9
            bias = np.where(sizes > 0, bias, 3 * bias.min() - size)
            yield cls(mean, scale, weights / size, bias / size)

    @classmethod
    def summed(cls, parts: Sequence[Self], factors: FloatArray) -> Self:
        """Of discriminants that were fitted to the same rows."""
        weights = np.tensordot(factors, [each.weights for each in parts], 1)
        bias = factors @ np.array([each.bias for each in parts])
        return cls(parts[0].mean, parts[0].scale, weights.astype(parts[0].mean.dtype), bias)

    def scores(self, X: FloatArray) -> FloatArray:
        return np.asarray(
            _standard(X, self.mean, self.scale) @ self.weights + self.bias, np.float64
        )


def _standard(X: FloatArray, mean: FloatArray, scale: FloatArray) -> FloatArray:
    standard = X - mean
    standard /= scale
    standard[np.isnan(standard)] = 0
    return standard.clip(-REACH, REACH, out=standard)
