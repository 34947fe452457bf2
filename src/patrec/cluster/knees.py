"""The number of clusters, from the c-J curve and its partitions.

Valleys between the clusters tell whether there is more than one. They do not tell how many: curves,
drifts and repeated readings have valleys at every scale. There J falls as a power of c, which is a
straight line on logarithmic axes, so only a knee that bends this line marks a scale of the data.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.valleys import valley_depth
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.tiles import middle
from patrec.stats.scatter import class_means

_MOST_CLUSTERS = 200
_MOST_KNEES, _MOST_PAIRS = 10, 16
_BLUNT = 1.3  # a knee must be sharper than this
_MARKED = 3  # sharpness × bend, which one cloud seldom reaches beyond its first few centres
_DEEP = 4.5  # standard errors: by chance, not one of all the borders tried


def most_clusters(n_rows: int) -> int:
    """The most that "auto" considers."""
    return min(int(2 * n_rows**0.5), max(n_rows // 3, 2), _MOST_CLUSTERS)


def best_knee(
    X: FloatArray,
    weights: FloatArray,
    curve: FloatArray,
    partition: Callable[[int], IntArray],
    most: int,
    random: Generator,
) -> int:
    """A place among the first `most` in `curve`. `partition(place)` labels the rows of X.

    That is the finest marked knee whose new borders are valleys. Failing that, it is the finest
    whose new borders are all deep, if the coarsest one's are; or the strongest, if there is any
    valley; or 0, for one cluster.
    """
    sharpness = knee_sharpness(curve)
    # Rounded readings are spread over their step, since the gaps between them are no valleys.
    steps = _rounding_steps(X)
    X = X - middle(X) + steps * random.uniform(-0.5, 0.5, X.shape)
    sharpness[curve < weights.sum() * np.square(steps).sum() / 12] = 1
    knees = np.sort(np.argsort(-sharpness[:most], kind="stable")[:_MOST_KNEES])
    strengths = {int(k): sharpness[k] * bend(curve, k) for k in knees[sharpness[knees] > _BLUNT]}
    shares = weights / weights.sum()
    counts = shares / np.square(shares).sum()  # they add up to the effective number of rows
    real, deep, borders, has_valley = list[int](), list[int](), 0, False
    for knee in strengths:
        labels = partition(knee)
        pairs = _neighbours(X, counts, labels)
        if (new := len(pairs) - borders) <= 0:
            continue
        tested = pairs[np.linspace(0, new - 1, min(new, _MOST_PAIRS)).astype(int)]
        with single_blas_thread():
            depths = [valley_depth(X, counts, labels, j, k) for j, k in tested]
        has_valley |= max(depths) > _DEEP
        if _are_real(depths, sharpness[knee], sharpness[real[-1]] if real else np.inf):
            if (deep or not real) and min(depths) > _DEEP:
                deep.append(knee)
            real.append(knee)
            borders = len(pairs)
    if clear := [knee for knee in real if strengths[knee] > _MARKED] or deep:
        return clear[-1]
    if real or has_valley:  # of nearly equal knees, the coarser
        return max(strengths, key=lambda knee: strengths[knee] / (knee + 1) ** 0.1)
    return 0


def bend(curve: FloatArray, place: int) -> float:
    """The slope of ln J against ln c from c/1.5 to c, over that from c to 1.5·c; c = place + 1.

    >>> round(bend(1 / np.arange(1, 10), 3), 9), round(bend(np.array([64.0, 16, 12]), 1), 1)
    (1.0, 2.8)
    """
    count = place + 1
    counts = np.array([round(count / 1.5), count, min(round(1.5 * count), len(curve))])
    if counts[2] == count or curve[place] <= curve[0] * 1e-20:
        return np.inf  # nothing is left to divide
    logs = np.log(curve[counts - 1].clip(curve[0] * 1e-20))
    before, after = -np.diff(logs) / np.diff(np.log(counts))
    return float(before / max(after, 1e-9))


def knee_sharpness(curve: FloatArray) -> FloatArray:
    """For each c, what the c-th centre took off J over what the next one does.

    The curve is made convex first, which irons out poor local optima. A J of 0 is the last knee.

    >>> knee_sharpness(np.array([100.0, 50, 10, 8, 6]))
    array([ 1.  ,  1.25, 20.  ,  1.  ,  1.  ])
    """
    if len(curve) == 1:
        return np.ones(1)
    gains = isotonic_regression(-np.diff(curve), increasing=False).x.clip(curve[0] * 1e-30 + 1e-300)
    last = 1 if curve[-1] > curve[0] * 1e-20 else np.inf
    return np.asarray(np.r_[1, gains[:-1] / gains[1:], last])


def _are_real(depths: list[float], sharpness: float, former_sharpness: float) -> bool:
    """Whether new borders have valleys. A sharp knee makes up for some depth.

    The constants were set on simulated clouds and mixtures, so that about one cloud in a hundred is
    split. No valley counts for more than 4, or one deep one would carry borders that have none.
    """
    depth = np.minimum(depths, 4).mean()
    evidence = depth + 0.6 * np.log(min(sharpness, 30) / 4)
    needed = 1.2 + 1.2 / np.sqrt(len(depths))
    return bool(evidence > needed or (sharpness > former_sharpness and depth > 1))


def _neighbours(X: FloatArray, weights: FloatArray, labels: IntArray) -> IntArray:
    """The pairs of a shortest tree through the centres, those that are cheapest to merge first.

    Clusters of a stray row or two are passed over: they can show no valley.
    """
    sizes = np.bincount(labels)
    clusters = np.flatnonzero(sizes >= np.clip(len(X) / 50, 1, 3))
    centres, masses = class_means(X, labels)[clusters], np.bincount(labels, weights)[clusters]
    squares = cdist(centres, centres, "sqeuclidean")
    j, k = minimum_spanning_tree(1 + np.sqrt(squares / (squares.max() or 1))).nonzero()
    costs = squares[j, k] / (1 / masses[j] + 1 / masses[k])
    return np.asarray(clusters[np.c_[j, k][np.argsort(costs, kind="stable")]])


def _rounding_steps(X: FloatArray) -> FloatArray:
    """Each column's least step between values, if that occurs at least four times; else 0."""
    steps = np.diff(np.sort(X, axis=0), axis=0)
    least = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    is_rounded = ((steps > 0) & (steps < 1.01 * least)).sum(axis=0) >= 4
    return np.where(is_rounded, least, 0)
