"""Fisher's directions: those along which the class means lie farthest apart for their spread."""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.stats.axes import has_few_rows, spanning_axes
from patrec.stats.gaussian import Moments
from patrec.stats.scaling import Scaling

_VARIANCE_FLOOR = 1e-9  # lets a feature that is constant within each class count, and most


class FisherDirections(NamedTuple):
    """The solutions w of Sb·w = λ·Sw·w, best first, in the features' own units."""

    centre: FloatArray  # of all rows
    directions: FloatArray  # features × axes; within the classes, each has variance 1
    eigenvalues: FloatArray  # λ = wᵀSb·w / wᵀSw·w
    offsets: FloatArray  # class means − centre

    def planes(self, priors: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each class's w and b, for w·x + b = ln prior − ½‖x − mean‖² + const in the projection."""
        means = self.offsets @ self.directions
        coef = means @ self.directions.T
        return coef, np.log(priors) - (means**2).sum(axis=1) / 2 - coef @ self.centre


def fisher_directions(
    X: FloatArray, labels: IntArray, n_classes: int, shrinkage: float | None = None
) -> FisherDirections:
    """min(classes − 1, features) directions, and at least one. Every label must occur.

    `shrinkage` moves Sw toward its diagonal. By default it does so only where rows are few.

    >>> X = np.array([[0.0, 0], [2, 2], [0, 1], [2, 3], [1, 0], [1, 3]])
    >>> w = fisher_directions(X, np.array([0, 0, 1, 1, 0, 1]), 2).directions[:, 0]
    >>> (w / w[1]).round(6)
    array([-1.,  1.])
    """
    freedom, n_features = max(len(X) - n_classes, 1), X.shape[1]
    if shrinkage is None:
        is_few = has_few_rows(freedom, n_features)
        shrinkage = 0.15 * (3 - freedom / n_features) if is_few else 0.0
    scaling = Scaling.standardising(X)
    residuals = scaling.transform(X)
    moments = Moments.of(residuals, labels, n_classes, "diagonal")
    spread = np.sqrt((moments.scatters.sum(axis=0) / freedom).clip(1e-3))
    residuals -= moments.means[labels]
    residuals /= spread
    squares, axes = spanning_axes(residuals)
    floor = shrinkage + _VARIANCE_FLOOR
    factors = ((1 - shrinkage) * squares / freedom + floor) ** -0.5

    def whitened(rows: FloatArray) -> FloatArray:
        """rows·Sw^−½, with no features × features matrix."""
        return np.asarray(rows * floor**-0.5 + (rows @ axes.T * (factors - floor**-0.5)) @ axes)

    means = whitened(moments.means / spread)
    weighted = means * np.sqrt(moments.counts / freedom)[:, None]
    _, singular, best = np.linalg.svd(weighted, full_matrices=False)
    count = max(1, min(n_classes - 1, n_features))
    best, singular = best[:count], singular[:count]
    signs = np.where(best @ (means[-1] - means[0]) < 0, -1, 1)  # toward the last class
    signs *= singular > 1e-7 * max(singular[0], 1e-3)  # the others would be arbitrary
    directions = (whitened(best) / spread / scaling.scale).T * signs
    return FisherDirections(scaling.mean, directions, singular**2, moments.means * scaling.scale)
