"""A validity index: whether the rows thin out between two neighbouring centres.

J falls with every further centre, and its curve has knees even for one uniform cloud. But a
Gaussian or uniform cloud of any shape has one mode along any line, and so has its part within a
cylinder (Prékopa's theorem). A valley on the way from one centre to another shows two clusters.
"""

import numpy as np
from scipy.special import xlogy

from patrec.arrays import FloatArray, IntArray

# Windows on the line from 0 to 1: half-widths around either cluster, and spans between them.
_PEAKS = np.array([0.04, 0.1, 0.2])
_VALLEYS = np.array(
    [[0.15, 0.85], [0.3, 0.7], [0.4, 0.6], [0.2, 0.45], [0.55, 0.8], [0.15, 0.6], [0.4, 0.85]]
)


def valley_depth(X: FloatArray, weights: FloatArray, labels: IntArray, j: int, k: int) -> float:
    """By how many standard errors the rows are sparser between clusters j and k than at either.

    The weights count rows.
    """
    own = [np.flatnonzero(labels == each) for each in (j, k)]
    start, end = (np.average(X[rows], axis=0, weights=weights[rows]) for rows in own)
    offsets, line = X - start, end - start
    if not (length := line @ line) > 0:
        return 0.0
    places = offsets @ (line / length)
    asides = (np.einsum("ij,ij->i", offsets, offsets) / length - places**2).clip(0)
    near = asides <= max(np.sort(asides[rows])[int(0.8 * len(rows))] for rows in own) + 1e-9
    for side, rows in enumerate(own):
        near[rows] |= len(rows) < 40  # a small cluster has no rows to spare
        inward = 1 - places[rows] if side else places[rows]
        unbiased = _without_self(inward, asides[rows], weights[rows])
        places[rows] = 1 - unbiased if side else unbiased
    low, high = (np.sort(places[rows])[len(rows) // 2] for rows in own)
    if not high > low:
        return 0.0
    places, pair = (places - low) / (high - low), np.concatenate(own)
    # In many dimensions the cylinder is wide, and a third cluster may fill the valley. The pair's
    # own rows also thin out where other clusters take over, so they must do that fourfold.
    return max(_depth(places[near], weights[near], 1), _depth(places[pair], weights[pair], 4))


def _depth(places: FloatArray, weights: FloatArray, ratio: float) -> float:
    """The evidence that some window between 0 and 1 is over `ratio` times sparser than both."""
    order = np.argsort(places)
    places, totals = places[order], np.r_[0, np.cumsum(weights[order])]

    def count(starts: FloatArray, stops: FloatArray) -> FloatArray:
        before, through = np.searchsorted(places, starts), np.searchsorted(places, stops)
        return np.asarray(totals[through] - totals[before])

    ends = np.array([0.0, 1.0])[:, None, None]
    peaks = count(ends - _PEAKS[:, None], ends + _PEAKS[:, None])
    peaks = (peaks - 1).clip(0)  # a window that is centred on a row holds that one anyway
    depths = _excess(
        peaks, 2 * _PEAKS[:, None], count(*_VALLEYS.T), np.diff(_VALLEYS)[:, 0] / ratio
    )
    return float(depths.max(axis=1).min(axis=0).max())


def _without_self(places: FloatArray, asides: FloatArray, weights: FloatArray) -> FloatArray:
    """Each row's place on the line from the mean of the *other* rows of its cluster.

    In many dimensions a row would seem near its own centre just by being part of it.
    """
    pull = weights / np.maximum(weights.sum() - weights, weights)
    squares = places**2 + asides
    lengths = np.maximum(1 + 2 * pull * places + pull**2 * squares, 1e-9)
    return np.asarray((1 + pull) * (places + pull * squares) / lengths)


def _excess(
    count: FloatArray, width: FloatArray, other: FloatArray, other_width: FloatArray
) -> FloatArray:
    """The signed root of the likelihood ratio statistic for equal densities in two windows."""
    density = np.maximum(count + other, 1e-9) / (width + other_width)
    ratio = xlogy(count, count / (density * width)) + xlogy(other, other / (density * other_width))
    return np.asarray(np.sign(count / width - density) * np.sqrt(2 * ratio.clip(0)))
