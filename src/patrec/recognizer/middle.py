"""How near a sample lies to the middle of all classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from patrec.arrays import FloatArray

_MOST_ROWS, _MOST_AXES = 2000, 32
_SHRINKAGE = 0.3  # of the mean variance, added in every direction
FLOOR = 2.0  # of squared distances, or with few features the very middle would stand out
_INSIDE = 0.9  # the share of the training rows within the rim


@dataclass(frozen=True)
class Middle:
    """The Mahalanobis distance from the mean of all training rows, up to a rim.

    Known classes have spread the rows in their own directions. A new class seldom goes far in
    those, so it tends to lie further in. Past the rim, being further out is no excuse.
    """

    mean: FloatArray
    scale: float  # of a direction in which the rows do not vary
    axes: FloatArray  # of greatest variance, each as long as takes off its share of a distance
    rim: float

    @classmethod
    def fit(cls, X: FloatArray, seed: int) -> Self:
        mean = X.mean(axis=0)
        X = X[np.random.default_rng(seed).permutation(len(X))[:_MOST_ROWS]] - mean
        least = _SHRINKAGE * float(np.mean(X**2)) or 1.0
        _, singular, axes = randomized_svd(
            X, min(_MOST_AXES, *X.shape), n_iter=2, random_state=seed
        )
        variances = singular**2 / len(X)
        axes = axes * np.sqrt(variances / (variances + least))[:, None]
        squares = _squares(X / least**0.5, axes)
        return cls(mean, least**0.5, axes, float(np.quantile(squares, _INSIDE)))

    def depths(self, X: FloatArray) -> FloatArray:
        """ln(rim / distance), and 0 outside the rim."""
        squares = _squares((X - self.mean) / self.scale, self.axes).clip(0, self.rim)
        return np.asarray(np.log((self.rim + FLOOR) / (squares + FLOOR)) / 2)


def _squares(X: FloatArray, axes: FloatArray) -> FloatArray:
    """By Woodbury's identity, which needs no features × features matrix."""
    along = X @ axes.T
    return np.asarray(np.einsum("ij,ij->i", X, X) - np.einsum("ij,ij->i", along, along))
