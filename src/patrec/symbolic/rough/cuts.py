"""Where to cut a column of numbers. The values have no gaps."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from patrec.arrays import FloatArray, IntArray
from patrec.symbolic.rough.attributes import cut_between

_MOST_CANDIDATES = 4096
_MOST_COUNTS = 2**22


def equal_width(values: FloatArray, n_bins: int) -> FloatArray:
    """
    >>> equal_width(np.array([0.0, 1, 2, 12]), 3)
    array([4., 8.])
    """
    low, high = values.min(), values.max()
    cuts = low + (high / n_bins - low / n_bins) * np.arange(1, n_bins)
    return np.unique(cuts[cuts < high])


def equal_frequency(values: FloatArray, n_bins: int) -> FloatArray:
    """Equal values stay together, so there may be fewer intervals.

    >>> equal_frequency(np.array([0.0, 1, 2, 12]), 2)
    array([1.5])
    """
    lows, highs = gaps_between(values, n_bins, by_count=True)
    return np.array([*map(cut_between, lows, highs)])


def level_cuts(values: FloatArray, most: int) -> FloatArray | None:
    """Between all values, if they are up to `most` whole numbers. Here there may be gaps."""
    for some in values[:1000], values:  # measurements are told at once
        levels = np.sort(pd.unique(some[~np.isnan(some)]))
        if len(levels) > most or (levels % 1).any():
            return None
    return np.array([*map(cut_between, levels[:-1], levels[1:])])


def gaps_between(
    values: FloatArray, most: int, by_count: bool = False
) -> tuple[FloatArray, FloatArray]:
    """The neighbours of each place for a cut, for up to `most` intervals of like counts."""
    levels, counts = np.unique(values, return_counts=True)
    places = np.arange(len(levels) - 1)
    if len(levels) > (1 if by_count else most):
        below, wanted = counts.cumsum()[:-1], len(values) * np.arange(1, most) / most
        places = np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted))
    return levels[places], levels[places + 1]


def entropy_cuts(
    values: FloatArray, labels: IntArray, context: IntArray | None = None, toll: float = 0.0
) -> FloatArray:
    """Fayyad and Irani's: split where the entropy falls most, while that shortens the description.

    With a `context`, the entropy is that within each of its values. A first cut must also pay the
    `toll`, in nats.

    >>> entropy_cuts(np.arange(30.0), np.arange(30) // 10)
    array([ 9.5, 19.5])
    """
    context = np.zeros_like(labels) if context is None else context
    shape = int(context.max()) + 1, int(labels.max()) + 1
    width = shape[0] * shape[1]
    lows, highs = gaps_between(values, int(np.clip(_MOST_COUNTS // width, 2, _MOST_CANDIDATES)))
    cells = (np.searchsorted(lows, values) + 1) * width + context * shape[1] + labels
    below = np.bincount(cells, minlength=(len(lows) + 2) * width).reshape(-1, *shape).cumsum(axis=0)
    found: list[int] = []
    spans = [(0, len(lows) + 1)]
    while spans:
        start, stop = spans.pop()
        if stop - start < 2:
            continue
        whole, left = below[stop] - below[start], below[start + 1 : stop] - below[start]
        best = int((information(left) + information(whole - left)).sum(axis=1).round(9).argmin())
        if _saving(left[best], whole - left[best]) > (0 if found else toll):
            found.append(start + best)
            spans += [(start, start + best + 1), (start + best + 1, stop)]
    return np.array([cut_between(lows[at], highs[at]) for at in sorted(found)])


def information(counts: IntArray) -> FloatArray:
    """n·H in nats, for class counts along the last axis."""
    totals = counts.sum(axis=-1)
    return np.asarray(xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1))


def _saving(left: IntArray, right: IntArray) -> float:
    """N·gain − ln(N − 1) − ln(3ᵏ − 2) + k·H − k₁·H₁ − k₂·H₂, for counts of contexts × classes."""
    parts = np.array([left + right, left, right])[:, (left + right).any(axis=1)]
    signs, costs, kinds = np.array([1, -1, -1]), information(parts), (parts > 0).sum(axis=2)
    gain = signs @ costs.sum(axis=1)
    codes = signs @ (kinds * costs / parts.sum(axis=2).clip(1)).sum(axis=1)
    choices = np.sum(kinds[0] * np.log(3) + np.log1p(-2 * 3.0 ** -kinds[0]))
    return float(gain - np.log(parts[0].sum() - 1) - choices + codes) if gain > 1e-9 else -np.inf
