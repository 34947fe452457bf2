"""How much two Gaussians overlap: the Chernoff and Bhattacharyya distances."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq

from patrec.arrays import FloatArray
from patrec.kernels.aside import aside
from patrec.stats.gaussian import inverse_factors


@dataclass(frozen=True)
class GaussianPair:
    """Two Gaussians on the axes that make the first N(0, I) and the second N(offsets, ratios).

    No distance depends on the axes, and on these each is a sum over the features.

    >>> pair = GaussianPair.of(np.zeros(1), np.eye(1), np.full(1, 4.0), np.eye(1))
    >>> pair.bhattacharyya()  # Δ²/8
    2.0
    """

    offsets: FloatArray
    ratios: FloatArray

    @classmethod
    def of(
        cls, mean1: FloatArray, covariance1: FloatArray, mean2: FloatArray, covariance2: FloatArray
    ) -> Self:
        """The covariances are positive definite."""
        whitener = inverse_factors(covariance1[None])[0]
        # Singular values, as small eigenvalues of the product could round to below 0.
        axes, roots, _ = aside(np.linalg.svd, whitener @ np.linalg.cholesky(covariance2))
        return cls((whitener @ (mean2 - mean1)) @ axes, np.maximum(roots**2, 1e-300))

    def chernoff(self, s: float) -> float:
        """−ln ∫ p₁ˢ·p₂¹⁻ˢ, for s from 0 to 1."""
        blend = 1 - s + s * self.ratios
        terms = s * (1 - s) * self.offsets**2 / blend + np.log(blend) - s * np.log(self.ratios)
        return max(float(terms.sum() / 2), 0.0)

    def bhattacharyya(self) -> float:
        return self.chernoff(0.5)

    def tightest(self, log_odds: float = 0.0) -> float:
        """The s that makes P₁ˢ·P₂¹⁻ˢ·exp(−chernoff(s)) least, for `log_odds` = ln (P₁/P₂)."""

        def slope(s: float) -> float:  # of −ln of that bound, which is concave
            blend = 1 - s + s * self.ratios
            of_means = self.offsets**2 * ((1 - s) ** 2 - s * s * self.ratios) / blend / blend
            of_spreads = (self.ratios - 1) / blend - np.log(self.ratios)
            return float((of_means + of_spreads).sum() / 2 - log_odds)

        rising, falling = slope(0) > 0, slope(1) < 0
        if rising == falling:
            return float(brentq(slope, 0, 1, maxiter=1000)) if rising else 0.5
        return float(rising)
