"""Yeo and Johnson's power transform, which makes a skewed column more nearly Gaussian."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.stats.scaling import Scaling

# Neither 0 nor 2 is among them, where the formula would need its limit.
_POWERS = np.r_[-4:-1, -1.4:3.5:0.4, 4:7].astype(np.float32)
_ROWS_TO_CHOOSE = 2000


@dataclass(frozen=True)
class PowerTransform:
    """((1 + x)^λ − 1)/λ for x ≥ 0, mirrored with 2 − λ below; standardised afterwards.

    Each column takes the most likely λ on a grid, for a small part of the cost of an optimiser.

    >>> from scipy.stats import skew
    >>> X = np.random.default_rng(0).lognormal(size=(500, 1))
    >>> X = (X - X.mean()) / X.std()
    >>> bool(skew(X)[0] > 3), bool(skew(PowerTransform.fit(X).transform(X))[0] < 1)
    (True, True)
    """

    powers: FloatArray
    scaling: Scaling

    @classmethod
    def fit(cls, X: FloatArray) -> Self:
        """X should be standardised."""
        sample = X[:: 1 + len(X) // _ROWS_TO_CHOOSE].astype(np.float32)
        signs, logs = np.copysign(1, sample), np.log1p(np.abs(sample))
        slopes = (signs * logs).mean(axis=0)
        likelihoods = [
            (power - 1) * slopes - np.log(_raised(signs, logs, power).var(axis=0) + 1e-12) / 2
            for power in _POWERS
        ]
        powers = _POWERS[np.argmax(likelihoods, axis=0)].astype(np.float64)
        # No power makes two values Gaussian, and an extreme one squeezes all that lies beyond.
        powers[((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all(axis=0)] = 1
        return cls(powers, Scaling.standardising(_transformed(X, powers)))

    def transform(self, X: FloatArray) -> FloatArray:
        return self.scaling.transform(_transformed(X, self.powers))


def _transformed(X: FloatArray, powers: FloatArray) -> FloatArray:
    return _raised(np.copysign(1, X), np.log1p(np.abs(X)), powers)


def _raised(signs: FloatArray, logs: FloatArray, powers: FloatArray) -> FloatArray:
    exponents = signs * (powers - 1) + 1
    return np.asarray(signs * (np.exp(exponents * logs) - 1) / exponents)
