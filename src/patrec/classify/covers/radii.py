"""How thick a cover must be, from how far its own samples lie when they are left out of it."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri, stdtrit

from patrec.arrays import BoolArray, FloatArray
from patrec.classify.covers.skeleton import Skeleton
from patrec.kernels.cells import CellIndex

_FOLDS = 5
_PAIRS, _CLUMPS = 0.5, 0.25  # twins are nearer than this share of a long link
LEAST_MISS = 0.03  # of a usual link, for samples that lie exactly on a line


def learned_radii(skeleton: Skeleton, triangles: bool, coverage: float) -> FloatArray:
    """A radius at each point, so that the cover holds about `coverage` of the left-out samples."""
    if len(skeleton.points) < 3:
        return np.full(len(skeleton.points), skeleton.lengths.max())
    least = LEAST_MISS * np.median(skeleton.lengths)
    misses, ratios = _misses(skeleton, triangles).clip(least), np.empty(len(skeleton.points))
    for held in _folds(skeleton):
        rest = skeleton.without(held)
        index = CellIndex(rest.points, widths(rest, misses[~held]), *rest.cells(triangles))
        ratios[held] = np.sqrt(index.measure(skeleton.points[held])[1])
    radii = widths(skeleton, misses) * max(_upper_bound(ratios, coverage), 1)
    radii *= 1 + len(radii) ** -0.5  # a factor too small loses more than one too large gains
    # With few samples that factor is rough, so the misses themselves set a limit.
    return np.asarray(radii.clip(0, max(1.2 * misses.max(), _upper_bound(misses, coverage))))


def widths(skeleton: Skeleton, misses: FloatArray, locality: float = 0.5) -> FloatArray:
    """A geometric mean of the misses around each point and the class's usual one.

    The first alone is too noisy, and the second makes the cover too thick where the class is calm.
    """
    count, parents, squares = len(misses), skeleton.parents, misses**2
    sums = 2 * squares + squares[parents] + np.bincount(parents, squares, count)
    local = np.sqrt(sums / (3 + np.bincount(parents, minlength=count)))
    return np.asarray(local**locality * np.median(misses) ** (1 - locality))


def _folds(skeleton: Skeleton) -> Iterator[BoolArray]:
    """Linked points are left out together only if they are twins.

    A repeated measurement would otherwise vouch for its twin, and make the cover far too thin.
    """
    lengths, depths = skeleton.lengths[1:], [0]
    long, shortest = np.quantile(lengths, 0.75), np.append(np.inf, lengths)
    np.minimum.at(shortest, skeleton.parents[1:], lengths)
    is_pair = lengths == np.minimum(shortest[1:], shortest[skeleton.parents[1:]])
    is_step = lengths >= long * np.where(is_pair, _PAIRS, _CLUMPS)
    for parent, step in zip(skeleton.parents[1:].tolist(), is_step.tolist(), strict=True):
        depths.append(depths[parent] + step)
    folds = np.array(depths) % _FOLDS
    if skeleton.parents[0] != 0 and folds[-1] == 0:  # where a ring closes
        folds[-1] = 2
    return (folds == each for each in np.unique(folds))


def _misses(skeleton: Skeleton, triangles: bool) -> FloatArray:
    """Each point's distance from the skeleton without it."""
    squares = np.empty(len(skeleton.points))
    for held in _folds(skeleton):
        rest = skeleton.without(held)
        index = CellIndex(rest.points, np.ones(len(rest.points)), *rest.cells(triangles))
        squares[held] = index.measure(skeleton.points[held])[0]
    return np.sqrt(squares)


def _upper_bound(values: FloatArray, share: float) -> float:
    """Their quantile. Where they are too few to show it, the tail is taken to be Student's.

    It starts from the second largest, so that one stray sample does not blow the cover up.
    """
    count = len(values)
    shown = max(0.75, 1 - 2 / (count + 1))
    middle, high = np.quantile(values, [0.5, min(share, shown)], method="weibull")
    if share <= shown:
        return float(high)
    return float(middle + (high - middle) * stdtrit(count - 1, share) / ndtri(shown))
