"""Window widths from the data: each feature's deviation, times one factor."""

from collections.abc import Callable

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.windows import log_window_sums
from patrec.stats.gaussian import LEAST_SHARE
from patrec.stats.pooled import Pooled, guarded_deviations

RULES = ("auto", "scott", "silverman")
_ROWS_TO_JUDGE = 1000
_ROWS_FOR_STEPS = 10_000
_POOLED_ROWS = 10  # that the deviation within all classes is worth, beside a class's own
_STEP = 2**0.5
_MOST_STEPS = 16


def widths_for(X: FloatArray, rule: str, pooled: Pooled | None, n_jobs: int | None) -> FloatArray:
    """Scott's factor is N^(−1/(features + 4)), and Silverman's nearly the same.

    "auto" guards against the ways in which the leave-one-out likelihood goes wrong. Copies of a
    row are left out with it. The least likely rows, which would widen all windows, count no more
    than the next. And no window is narrower than half the step in which its feature is recorded.
    """
    deviations = guarded_deviations(X, constant=0)
    if pooled:
        total = len(X) * deviations**2 + _POOLED_ROWS * pooled.variances
        deviations = np.sqrt(total / (len(X) + _POOLED_ROWS)) * pooled.varies
    varies = deviations > 0
    count, width = len(X), int(varies.sum())
    factor = (count * ((width + 2) / 4 if rule == "silverman" else 1)) ** (-1 / (width + 4))
    is_searched = rule == "auto" and (X[0] != X).any()
    least = _steps(X[:: 1 + len(X) // _ROWS_FOR_STEPS]) / 2 if is_searched else 0.0

    def widths_at(factor: float) -> FloatArray:
        widths: FloatArray = np.maximum(factor * deviations, least)
        return np.where(varies, widths, LEAST_SHARE**0.5)

    def likelihood(factor: float) -> float:
        widths = widths_at(factor)
        logs = log_window_sums(judged, X, widths, n_jobs, without_copies=True)
        cut = (len(logs) + 90) // 100
        return float(np.maximum(logs, np.partition(logs, cut)[cut]).mean() - np.log(widths).sum())

    if is_searched:
        judged = X[np.random.default_rng(0).permutation(count)[:_ROWS_TO_JUDGE]]
        factor = _best(likelihood, factor * _STEP)
    return widths_at(factor)


def _steps(X: FloatArray) -> FloatArray:
    """The median gap between a feature's values, if ties abound; 0 for the mark of a category."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    counts = np.count_nonzero(gaps, axis=0)
    medians = np.sort(gaps, axis=0)[-1 - counts // 2, np.arange(X.shape[1])]
    return np.where((counts > 1) & (2 * counts < len(X)), medians, 0)


def _best(likelihood: Callable[[float], float], widest: float) -> float:
    """Narrow the windows while that pays, then take the top of a parabola through three tries."""
    values = [likelihood(widest)]
    for step in range(1, _MOST_STEPS + 1):
        values.append(likelihood(widest / _STEP**step))
        if not values[-1] > values[-2] + 1e-9:
            break
    else:
        return float(widest / _STEP**_MOST_STEPS)
    if len(values) == 2:
        values.insert(0, likelihood(widest * _STEP))
    wide, best, narrow = values[-3:]
    curvature = wide - 2 * best + narrow
    shift = (wide - narrow) / (2 * curvature) if curvature < -1e-9 else 0.0
    return float(widest / _STEP ** max(step - 1 + shift, 0))
