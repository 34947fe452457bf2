"""Which columns show no sign of clusters: those with one hump that vary with no other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.cluster.shapes import rounding_variances
from patrec.stats.gaussian import Moments
from patrec.stats.magnitudes import is_graded

_FEWEST_ROWS = 50  # with fewer, the tests miss too much
_MOST_BINS = 2000  # of all features together
_CHANCE = 0.01  # that a column of noise is kept


def featureless(X: FloatArray, sources: Sequence[str]) -> BoolArray:
    """For each feature. `sources` names the column that it comes from."""
    n_bins = min(8, _MOST_BINS // X.shape[1], max(2, int((len(X) / 20) ** 0.5)))
    if len(X) < _FEWEST_ROWS or n_bins < 2:
        return np.zeros(X.shape[1], bool)
    columns = np.unique(sources, return_inverse=True)[1]
    chances = _chances_of_independence(X, n_bins)
    chances[columns[:, None] == columns] = 1
    is_alone = chances.min(axis=1) > _CHANCE / X.shape[1]
    steps = np.sqrt(12 * rounding_variances(X))
    for feature in np.flatnonzero(is_alone & is_graded(X)):
        is_alone[feature] = not has_valley(X[:, feature], steps[feature])
    return ~np.isin(columns, columns[~is_alone])


def differ_by_cluster(X: FloatArray, labels: IntArray) -> BoolArray:
    """Whether each standardised feature's mean does, by the F test."""
    count = int(labels.max()) + 1
    within = Moments.of(X, labels, count, "diagonal").scatters.sum(axis=0)
    between = len(X) * X.var(axis=0) - within
    ratios = between.clip(0) * (len(X) - count) / ((count - 1) * within + 1e-9)
    return np.asarray(fdtrc(count - 1, len(X) - count, ratios) < _CHANCE / X.shape[1])


def has_valley(values: FloatArray, step: float = 0) -> bool:
    """Whether a histogram of some bin width has a bin clearly below one on either side.

    Values that are rounded to `step` are first spread over it.

    >>> hump = np.random.default_rng(0).normal(size=500)
    >>> has_valley(hump), has_valley(np.r_[hump, hump + 4])
    (False, True)
    """
    spread = values + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(values))
    totals = np.r_[0, np.histogram(spread, 512)[0].cumsum()]
    for width in 2, 4, 8, 16, 32, 64, 128:
        roots = np.sqrt(totals[width:] - totals[:-width] + 0.25)  # a count's root has variance ¼
        rims = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
        if (rims - roots).max() > 2.25 + 0.35 * np.log(256 / width):  # more bins, deeper by chance
            return True
    return False


def _chances_of_independence(X: FloatArray, n_bins: int) -> FloatArray:
    """The χ² test's p for each pair of features, cut at their quantiles."""
    X = X[:: 1 + len(X) // 5001]
    count, n_features = X.shape
    edges = np.quantile(X, np.arange(1, n_bins) / n_bins, axis=0)
    # An edge at a feature's largest value must still cut that value from the others.
    bins: Any = sum((edge < X) | ((edge == X) & (edge == X.max(axis=0))) for edge in edges)
    bins = np.where((bins == 0).all(axis=0), X.min(axis=0) < X, bins)
    marks = (bins[:, :, None] == np.arange(n_bins)).reshape(count, -1).astype(np.float32)
    sizes = marks.sum(axis=0)
    marks -= sizes / count
    marks /= np.sqrt(sizes.clip(1))
    squares = count * np.square(marks.T @ marks)
    statistics = squares.reshape(n_features, n_bins, n_features, n_bins).sum(axis=(1, 3))
    freedom = ((sizes.reshape(n_features, n_bins) > 0).sum(axis=1) - 1).clip(1)
    return np.asarray(chdtrc(np.outer(freedom, freedom), statistics))
