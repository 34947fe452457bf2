"""A few common factors behind many sensors: they fill gaps, and say how unusual a row is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from patrec.arrays import FloatArray

MOST_FACTORS = 10
_ROWS_TO_FIT = 500
_ROUNDS_WITH_GAPS = 5
_LEAST_NOISE = 1e-3


@dataclass(frozen=True)
class Factors:
    """row = z @ loadings + e for standardised rows, with z ~ N(0, I) and e ~ N(0, diag noise).

    The mean of neighbours would pull a gap toward middling amounts; this follows the trend.

    >>> line = np.linspace(-1, 1, 21)[:, None] * [1, -1]
    >>> Factors.fit(line).filled(np.array([[2, np.nan]])).round(1)
    array([[ 2., -2.]])
    """

    loadings: FloatArray  # factors × features
    noise: FloatArray
    projection: FloatArray  # features × factors: the expected z of a row without gaps

    @classmethod
    def fit(cls, X: FloatArray) -> Self:
        X = X[:: 1 + len(X) // _ROWS_TO_FIT]
        gaps, filled = np.isnan(X), np.nan_to_num(X)
        rank = max(1, min(MOST_FACTORS, int(filled.any(axis=0).sum()) // 3, len(X) // 4))
        for _ in range(_ROUNDS_WITH_GAPS if gaps.any() else 1):
            scores, sizes, axes = randomized_svd(filled, rank, n_iter=2, random_state=0)
            fitted = scores * sizes @ axes
            filled = np.where(gaps, fitted, X)
        freedom = ((~gaps).sum(axis=0) - rank - 1).clip(1)
        noise = ((filled - fitted) ** 2).sum(axis=0) / freedom + _LEAST_NOISE
        loadings = axes * sizes[:, None] / np.sqrt(len(X))
        weighted = loadings / noise
        return cls(
            loadings, noise, np.linalg.solve(weighted @ loadings.T + np.eye(rank), weighted).T
        )

    def filled(self, X: FloatArray, draw: int | None = None) -> FloatArray:
        """Gaps get their expected values or, with `draw`, that draw of what they might be."""
        gaps = np.isnan(X)
        if not gaps.any():
            return X
        rows, weighted = gaps.any(axis=1), self.loadings / self.noise
        rank, width = weighted.shape
        products = (weighted[:, None] * self.loadings).reshape(-1, width).T
        precisions = (~gaps[rows] @ products).reshape(-1, rank, rank) + np.eye(rank)
        evidence = np.nan_to_num(X[rows]) @ weighted.T
        errors = np.zeros(width)
        if draw is not None:
            random = np.random.default_rng(draw)
            evidence += np.linalg.cholesky(precisions) @ random.normal(size=rank)
            errors += np.sqrt(self.noise) * random.normal(size=width)
        guesses = np.linalg.solve(precisions, evidence[..., None])[..., 0] @ self.loadings + errors
        filled = X.copy()
        filled[gaps] = guesses[gaps[rows]]
        return filled

    def distances(self, X: FloatArray) -> FloatArray:
        """√(1 + the squared Mahalanobis distance per feature), for rows without gaps."""
        z = X @ self.projection
        squares = (X - z @ self.loadings) ** 2 @ (1 / self.noise) + (z**2).sum(axis=1)
        return np.asarray(np.sqrt(1 + squares / max(1, self.loadings.any(axis=0).sum())))
