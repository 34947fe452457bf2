"""The leave-one-out Brier score of a Gaussian classifier, without refitting it (Friedman, 1989).

Leaving out x, with v = x − its class's mean, takes β·vvᵀ from the covariance of each class. With
z = L⁻¹(x − μ) and w = L⁻¹v, the determinant shrinks by the factor 1 − β‖w‖², and the squared
distance becomes ‖z‖² + β(z·w)² / (1 − β‖w‖²). Its own class's mean also moves away, which
stretches v by n/(n − 1).
"""

from functools import cached_property

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel, summing
from patrec.kernels.gaussian import Scores
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import read_only
from patrec.kernels.transposing import Frame, panels_of
from patrec.kernels.vector import LANES

_LEAST_LEFT = 1e-12  # of a variance, once a row is gone
_BLOCK_WORK = 2**24
MANY_FOR_A_FEATURE = 16  # rows
_NOTHING: FloatArray = np.empty((0, 0))


class LeftOut:
    """Some training rows, of classes that have at least two, ready to judge many settings."""

    def __init__(
        self, X: FloatArray, labels: IntArray, counts: IntArray, means: FloatArray, frame: Frame
    ) -> None:
        """The `means` are in the `frame`."""
        self.X, self.frame, self.panels = X, frame, panels_of(X, frame)
        self.labels, self.means = labels.astype(np.uint32), read_only(means)
        self.counts, self.freedom = counts.astype(np.float64), float(counts.sum() - len(counts))
        self.zeros = read_only(np.zeros(len(means)))

    def brier(self, factors: FloatArray, own: float, pooled: float, n_jobs: int | None) -> float:
        """Each covariance is `own` × its class's estimate + `pooled` × the pooled one + a constant.

        A row stays in the pooled part of the classes' matrices where it is one of so many that
        it barely moves them. With diagonal covariances, it is taken from its own class's only.
        """
        panels, means, count, width = self.panels, self.means, len(factors), self.X.shape[1]
        is_diagonal = factors.ndim == 2
        matrices = read_only(factors[..., None] if is_diagonal else factors)
        distance, between = Scores(self.zeros, means, matrices), _NOTHING
        if count < len(means):  # shared: whiten each row once, not for each class
            panels = factors @ panels
            distance = Scores.quadratic(means @ factors[0].T, np.ones(means.shape), self.zeros)
            between = distance.of_panels(factors @ self._mean_panels)
        elif pooled and not is_diagonal:
            if self.freedom < MANY_FOR_A_FEATURE * width:
                between = distance.of_panels(self._mean_panels)
            else:
                pooled = 0.0
        residuals = self._residuals if is_diagonal else _NOTHING

        def judge(part: slice) -> float:
            rows = slice(part.start * LANES, part.stop * LANES)
            z = w = distance.of_panels(panels[part])
            if len(between):
                length = Scores(self.zeros[:count], self._origins[:count], matrices)
                w = length.of_panels(self._residual_panels[part])
            labels = self.labels[rows]
            odds, lefts = np.empty((2, len(means), len(labels)))
            _without_rows(
                *(z, w, between, residuals[rows], matrices, labels, self.counts),
                *(
                    own,
                    pooled / self.freedom,
                    odds,
                    lefts,
                    np.empty(len(labels)),
                    np.empty(len(means)),
                ),
            )
            return _squared_misses(np.exp(odds, out=odds), lefts, labels, np.zeros(len(labels)))

        size = 1 + _BLOCK_WORK // (LANES * (factors.size + means.size))
        if size >= len(panels):
            return judge(slice(0, len(panels)))
        return sum(parallel_map(judge, blocks(len(panels), size), n_jobs))

    @cached_property
    def _residuals(self) -> FloatArray:
        return (self.X - self.frame.origin) * self.frame.gain - self.means.take(self.labels, axis=0)

    @cached_property
    def _residual_panels(self) -> FloatArray:
        return panels_of(self._residuals)

    @cached_property
    def _mean_panels(self) -> FloatArray:
        return panels_of(self.means)

    @cached_property
    def _origins(self) -> FloatArray:
        return read_only(np.zeros(self.means.shape))


@kernel
def _without_rows(
    z: FloatArray,
    w: FloatArray,
    between: FloatArray,
    residuals: FloatArray,
    factors: FloatArray,
    labels: IntArray,
    counts: FloatArray,
    own: float,
    pooled: float,
    logs: FloatArray,
    lefts: FloatArray,
    scratch: FloatArray,
    peaks: FloatArray,
) -> None:
    """Posteriors are ∝ exp(logs) / √lefts.

    `z`, `w` and `between` hold −½‖z‖², −½‖w‖², and −½‖z − w‖² for each pair of classes. The loops
    over rows are innermost and plain, so that they are vectorised.
    """
    n_classes, n_rows = logs.shape
    for row in range(n_rows):
        scratch[row] = counts[labels[row]] / (counts[labels[row]] - 1)
    for k in range(n_classes):
        half_z, half_w, log, left = z[k], w[min(k, len(w) - 1)], logs[k], lefts[k]
        for row in range(n_rows):
            log[row] = between[k, labels[row]] if len(between) else 0.0
        peak, felt = np.log(counts[k]), pooled if len(between) else 0.0
        factor = factors[min(k, len(factors) - 1)]
        for i in range(len(factor)):
            peak += np.log(factor[i, min(i, factor.shape[1] - 1)])
        peaks[k] = peak
        for row in range(n_rows):
            beta, product = scratch[row] * felt, log[row] - half_z[row] - half_w[row]
            left[row] = max(1 + 2 * beta * half_w[row], _LEAST_LEFT)
            log[row] = peak + half_z[row] - beta * product * product / left[row] / 2
    for row in range(n_rows):
        k, stretch = labels[row], scratch[row]
        beta = stretch * (pooled + own * (stretch - 1))
        if len(residuals):
            square, log_left = _feature_by_feature(residuals[row], factors[k], beta)
        else:
            lefts[k, row] = max(1 + 2 * beta * z[k, row], _LEAST_LEFT)
            square, log_left = -2 * z[k, row] / lefts[k, row], 0.0
        scratch[row] = logs[k, row] = peaks[k] - (stretch * stretch * square + log_left) / 2
    for k in range(n_classes):
        for row in range(n_rows):
            scratch[row] = max(scratch[row], logs[k, row])
    for k in range(n_classes):
        for row in range(n_rows):
            logs[k, row] = max(logs[k, row] - scratch[row], -50.0)


@summing
def _feature_by_feature(
    residual: FloatArray, diagonal: FloatArray, beta: float
) -> tuple[float, float]:
    """The squared distance, and ln of what is left of the determinant."""
    square = log_left = 0.0
    for i in range(len(residual)):
        z = residual[i] * diagonal[i, 0]
        lost = beta * z * z
        lost = lost if lost < 1 - _LEAST_LEFT else 1 - _LEAST_LEFT
        square += z * z / (1 - lost)
        log_left -= 2 * lost / (2 - lost)  # ln(1 − lost), wherever the square does not swamp it
    return square, log_left


@kernel
def _squared_misses(
    odds: FloatArray, lefts: FloatArray, labels: IntArray, totals: FloatArray
) -> float:
    """Σ (posterior − 1 for the true class)². It overwrites its arrays."""
    for k in range(len(odds)):
        odd, left = odds[k], lefts[k]
        for row in range(len(totals)):
            odd[row] /= np.sqrt(left[row])
            totals[row] += odd[row]
    for row in range(len(totals)):
        odds[labels[row], row] -= totals[row]
    return _sum_of_squares(odds, totals)


@summing
def _sum_of_squares(values: FloatArray, divisors: FloatArray) -> float:
    total = 0.0
    for k in range(len(values)):
        for row in range(len(divisors)):
            total += (values[k, row] / divisors[row]) ** 2
    return total
