"""The number of clusters: a knee of the c-J curve with valleys between its clusters."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct
from patrec.cluster.descent import Solution, batch, polish
from patrec.cluster.starts import merged, plus_plus
from patrec.cluster.valleys import valley_depth
from patrec.kernels.partition import Rows
from patrec.kernels.pool import single_blas_thread

_MOST_CLUSTERS = 200
_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 2000, 20_000, 500_000
_MOST_KNEES, _MOST_PAIRS = 10, 16
_POLISHED_WORK = 1e7
_BLUNT = 1.3  # a knee must be sharper than this


class Count(NamedTuple):
    rows: Rows  # those that were looked at
    centres: FloatArray
    curve: FloatArray  # J for c = 1, 2, 3 …


def count_clusters(rows: Rows, most: int | None, random: Generator) -> Count:
    """Go through the knees from few clusters to many, and take each whose new borders are real."""
    size = max(min(_MOST_VALUES // rows.X.shape[1], _MOST_ROWS), _FEWEST_ROWS, 20 * (most or 0))
    rows = _sample(rows, size, random)
    most = most or min(int(2 * len(rows) ** 0.5), max(len(rows) // 3, 2), _MOST_CLUSTERS)
    # The curve goes well past `most`, as its first solutions are poor and would feign a knee.
    centres, curve = _curve(rows, count_distinct(rows.X, most + 2 + most // 4), random)
    sharpness = knee_sharpness(curve)
    # Rounded readings are spread over their step, since the gaps between them are no valleys.
    steps = _rounding_steps(rows.X)
    X = rows.X - rows.origin + steps * random.uniform(-0.5, 0.5, rows.X.shape)
    sharpness[curve < rows.weights.sum() * np.square(steps).sum() / 12] = 1
    knees = np.sort(np.argsort(-sharpness[:most], kind="stable")[:_MOST_KNEES])
    shares = rows.weights / rows.weights.sum()
    counts = shares / np.square(shares).sum()  # they add up to the effective number of rows
    chosen = borders = 0
    for knee in knees[sharpness[knees] > _BLUNT]:
        solution = batch(rows, centres[knee], 1, 0)
        pairs = _neighbours(solution)
        if (new := len(pairs) - borders) <= 0:
            continue
        tested = pairs[np.linspace(0, new - 1, min(new, _MOST_PAIRS)).astype(int)]
        with single_blas_thread():
            depths = [valley_depth(X, counts, solution.labels, j, k) for j, k in tested]
        if _are_real(depths, sharpness[knee], sharpness[chosen] if chosen else np.inf):
            chosen, borders = knee, len(pairs)
    return Count(rows, centres[chosen], curve[: most + 1])


def _are_real(depths: list[float], sharpness: float, former_sharpness: float) -> bool:
    """Whether new borders have valleys. A sharp knee makes up for some depth.

    The constants were set on simulated clouds and mixtures, so that about one cloud in a hundred is
    split. No valley counts for more than 4, or one deep one would carry borders that have none.
    """
    depth = np.minimum(depths, 4).mean()
    evidence = depth + 0.6 * np.log(min(sharpness, 30) / 4)
    needed = 1.2 + 1.2 / np.sqrt(len(depths))
    return bool(evidence > needed or (sharpness > former_sharpness and depth > 1))


def _sample(rows: Rows, size: int, random: Generator) -> Rows:
    """About `size` rows at most. Whole weights stand for copies of a row."""
    weights, total = rows.weights, rows.weights.sum()
    if total > len(rows) and (weights == weights.round()).all():
        copies = weights.astype(int) if total <= size else random.multinomial(size, weights / total)
        X = np.repeat(rows.X, copies, axis=0)
        return Rows(X, np.full(len(X), total / len(X)), rows.n_jobs)
    return rows.sample(size, weights, random) if len(rows) > 1.2 * size else rows


def _curve(rows: Rows, most: int, random: Generator) -> tuple[list[FloatArray], FloatArray]:
    """Centres and J for c = 1 … most, each solution merged from the next."""
    solution = batch(rows, plus_plus(rows, most, random), 5, 0)
    centres, curve = [], []
    for count in range(most, 0, -1):
        tolerance = 1e-4 * count * solution.inertia / solution.masses.sum()
        # Transfers are slow, and matter where clusters are small for their dimension.
        is_small = len(rows) < count * min(8 * rows.X.shape[1], 100)
        descend = polish if is_small and count * rows.X.size < _POLISHED_WORK else batch
        solution = descend(rows, merged(solution.centres, solution.masses, count), 30, tolerance)
        centres.append(solution.centres)
        curve.append(solution.inertia)
    return centres[::-1], np.array(curve[::-1])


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


def _neighbours(solution: Solution) -> IntArray:
    """The pairs of a shortest tree through the centres, those that are cheapest to merge first.

    Clusters of a stray row or two are passed over: they can show no valley.
    """
    sizes = np.bincount(solution.labels, minlength=len(solution.centres))
    clusters = np.flatnonzero(sizes >= min(3, sizes.sum() / 50))
    centres, masses = solution.centres[clusters], solution.masses[clusters]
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
