"""The k_N-nearest-neighbour estimate of a density."""

from typing import Any, Literal

import numpy as np
from scipy.special import gammaln

from patrec.arrays import FloatArray
from patrec.density.base import Density
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks
from patrec.stats.pooled import Pooled
from patrec.stats.scaling import Scaling
from patrec.stats.settings import require_switch, switched
from patrec.stats.validation import require_count, validate_clipped

_MOST_DISTANCES = 2**22  # held at once
_ROWS_FOR_SPACING = 1000


class KNNDensity(Density):
    """p(x) = k / (N·V), where V is the volume of the smallest ball around x that holds k samples.

    It follows the data closely, but its tails are so heavy that it does not integrate to 1.

    Parameters
    ----------
    n_neighbors
        k: by default √N, rounded. With fewer samples, all of them count.
    standardise
        Measure each feature in its own deviations, which makes the ball an ellipsoid. Use it
        where the features have different units. The density is in the original units either way.
        "auto" does so only within `DensityBayes`, if the deviations differ more than threefold.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    n_neighbors_
        The k used.
    tie_radius_
        The ball's radius where k samples coincide with x: half the usual gap between samples.

    Examples
    --------
    Two of four samples lie within 1 of x = 1, so the density is 2 / (4·2).

    >>> np.exp(KNNDensity().fit([[0], [1], [5], [9]]).score_samples([[1]])).round(4)
    array([0.25])
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        standardise: bool | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.standardise = standardise
        self.n_jobs = n_jobs

    def score_samples(self, X: Any) -> FloatArray:
        X = validate_clipped(self, X) / self.scales_
        (count, width), k = self.index_.references.shape, self.n_neighbors_
        squares = np.empty(len(X))
        for block in blocks(len(X), 1 + _MOST_DISTANCES // k):
            squares[block] = self.index_.search(X[block], k, self.n_jobs)[0][:, -1]
        radii = np.where(squares > 0, np.sqrt(np.minimum(squares, 1e300)), self.tie_radius_)
        unit_ball = width / 2 * np.log(np.pi) - gammaln(width / 2 + 1) + np.log(self.scales_).sum()
        return np.asarray(np.log(k / count) - unit_ball - width * np.log(radii))

    def _fit(self, X: FloatArray, pooled: Pooled | None) -> None:
        k = round(len(X) ** 0.5) if self.n_neighbors is None else self.n_neighbors
        require_count("n_neighbors", k)
        self.n_neighbors_ = int(min(k, len(X)))
        require_switch("standardise", self.standardise)
        self.scales_: FloatArray = np.ones(X.shape[1])
        variances = pooled.variances[pooled.varies] if pooled else np.empty(0)
        if switched(self.standardise, len(variances) and variances.max() > 9 * variances.min()):
            self.scales_ = pooled.variances**0.5 if pooled else Scaling.standardising(X).scale
        self.index_ = NeighbourIndex(X / self.scales_)
        spaced = pooled.X / self.scales_ if pooled and (X[0] == X).all() else self.index_.references
        self.tie_radius_ = _usual_gap(spaced) / 2


def _usual_gap(X: FloatArray) -> float:
    """The median distance from a row to the nearest that differs from it; 1 if none does."""
    rows = np.unique(X[:: 1 + len(X) // _ROWS_FOR_SPACING], axis=0)
    squares = NeighbourIndex(rows).search(rows, min(2, len(rows)))[0][:, -1]
    return float(np.median(squares) ** 0.5) or 1.0
