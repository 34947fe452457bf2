"""Choosing where to cut a tree of merges: the best cut, if its clusters really lie apart."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.tree import labels_at, nodes_at, sizes_of
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.tiles import middle
from patrec.stats.scatter import class_means

_MOST_CLUSTERS = 200
_MOST_PAIRS, _MOST_ROWS, _MOST_CELLS = 16, 10_000, 500_000  # in the search for valleys
_CLEAR_DROP = 5, 2.2  # along one feature, where chance leaves wider gaps; among several
_DEVIATIONS = 3


def natural_count(tree: FloatArray, rows: FloatArray, linkage: str) -> int:
    """The number of clusters, up to 2√n and 200. One, if the data show no valleys."""
    distinct = 1 + int(np.count_nonzero(tree[:, 2]))
    most = min(int(2 * len(rows) ** 0.5), len(rows) // 2, _MOST_CLUSTERS, distinct)
    if most < 2:
        return 1
    rows = rows - middle(rows)
    rows /= np.abs(rows).max()
    count, drop = _sharpest_drop(tree, most)
    if linkage != "single":
        counts = {count, *_best_variance_ratios(tree, rows, most)} - {1}
    elif drop > _CLEAR_DROP[rows.shape[1] > 1]:  # chains may have any shape, so means say little
        return count
    else:
        counts = {count} - {1}
    depths = [(_valley_depth(rows, labels_at(tree, count)), count) for count in counts]
    return max((each for each in depths if each[0] > 0), default=(0, 1))[1]


def _sharpest_drop(tree: FloatArray, most: int) -> tuple[int, float]:
    """Below which merge the heights fall most, and by what factor. Stray rows do not count."""
    smaller = sizes_of(tree)[tree[:, :2].astype(np.int64)].min(axis=1)
    merges = np.flatnonzero(smaller >= max(2, len(tree) ** 0.5 / 2))
    heights = tree[merges, 2]
    below = np.maximum(np.r_[0, heights][:-1], np.median(tree[:, 2]))
    counts = len(tree) + 1 - merges
    allowed = (counts <= most) & (heights > 0)
    if not allowed.any():
        return 1, 0.0
    with np.errstate(divide="ignore"):
        drops = heights[allowed] / below[allowed]
    return int(counts[allowed][drops.argmax()]), float(drops.max())


def _best_variance_ratios(tree: FloatArray, rows: FloatArray, most: int) -> list[int]:
    """Where Calinski and Harabasz's (tr Sb / (c − 1)) / (tr Sw / (n − c)) is greatest.

    In few dimensions it keeps rising with c, so it is also tried with two penalties on c.
    """
    nodes, labels = np.unique(nodes_at(tree, most), return_inverse=True)
    means, sizes = class_means(rows, labels), sizes_of(tree)
    sums = [float(np.square(rows - means[labels]).sum())]  # J for `most` clusters, and on to 1
    centres = dict(zip(nodes.tolist(), means, strict=True))
    for node in range(2 * len(rows) - most, 2 * len(rows) - 1):
        a, b = tree[node - len(rows), :2].astype(np.int64)
        step, share = centres[b] - centres[a], sizes[b] / sizes[node]
        centres[node] = centres[a] + share * step
        sums.append(sums[-1] + sizes[a] * share * (step @ step))
    counts, within = np.arange(most, 1, -1), np.array(sums[:-1]) + 1e-20 * sums[-1]
    ratios = (sums[-1] / within - 1) * (len(rows) - counts) / (counts - 1)
    return [int(counts[np.argmax(ratios / counts**power)]) for power in (0, 0.25, 1)]


def _valley_depth(rows: FloatArray, labels: IntArray) -> float:
    """How many fewer rows lie between neighbouring clusters than in them, in standard errors.

    0 if chance could explain it.
    """
    means, sizes = class_means(rows, labels), np.bincount(labels)
    neighbours = without_self(*NeighbourIndex(means).search(means, 2))[1][:, 0]
    pairs = np.unique(np.sort(np.column_stack([np.arange(len(means)), neighbours])), axis=0)
    most = min(_MOST_ROWS, max(1000, _MOST_CELLS // rows.shape[1]))
    some = np.random.default_rng(0).permutation(len(rows))[:most]
    rows, labels = rows[some], labels[some]
    lengths = np.square(rows).sum(axis=1)
    peaks = valleys = gaps = 0
    tried = pairs[:: -(-len(pairs) // _MOST_PAIRS)]
    for a, b in tried:
        axis, in_a, in_b = means[b] - means[a], labels == a, labels == b
        if min(in_a.sum(), in_b.sum()) < 3 or not (span := axis @ axis):
            continue
        # Each row's place from mean a (0) to mean b (1), and its squared distance from that line.
        places = (rows @ axis - means[a] @ axis) / span
        from_a = lengths - 2 * (rows @ means[a]) + means[a] @ means[a]
        aside = (from_a - places**2 * span).clip(0)
        # A row pulls its own mean its way, which among many features would part any two groups.
        places[in_a] += aside[in_a] / (sizes[a] - 1) / span
        places[in_b] -= aside[in_b] / (sizes[b] - 1) / span
        # In a tube around the line, a single hump has no fewer rows midway than at both ends.
        tube = aside <= np.quantile(aside[in_a | in_b], 0.8) + 1e-9 * span
        start, end = places[in_a].mean(), places[in_b].mean()
        counts = np.histogram(
            places[tube], start + abs(end - start) * np.linspace(-1 / 6, 7 / 6, 9)
        )[0]
        peaks += min(counts[:2].sum(), counts[6:].sum())
        valleys += counts[3:5].sum()
        # Too few rows to count may still leave a plain gap.
        gap = places[in_b].min() - places[in_a].max()
        gaps += gap > _DEVIATIONS * max(places[in_a].std(), places[in_b].std())
    depth = float((peaks - valleys) / np.sqrt(max(peaks + valleys, 1)))
    if depth < _DEVIATIONS:
        return _DEVIATIONS if gaps > len(tried) / 2 else 0
    return float(depth * np.sqrt(len(pairs) / len(tried)))
