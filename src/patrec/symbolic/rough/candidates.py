"""The conditions that a rule may have, and the best one for some rows."""

from typing import NamedTuple

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.symbolic.rough.attributes import Attribute, cut_between
from patrec.symbolic.rough.cuts import entropy_cuts, gaps_between
from patrec.symbolic.rough.partitions import is_mixed, members

_MOST_INTERVALS = 128
_MOST_HALVES, _ROWS_FOR_PAIRS, _CLEAR = 200, 2000, 4.5  # the last in standard errors


class Condition(NamedTuple):
    column: int
    allowed: BoolArray  # for each of the attribute's codes


def fine_cuts(values: FloatArray, labels: IntArray, rounded: bool, exact: bool) -> FloatArray:
    """Between all neighbours; or, if those are many, at quantiles and where the classes change.

    `exact` rules need every place at which the classes change.
    """
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    lows, highs = gaps_between(values, _MOST_INTERVALS)
    levels, places = np.unique(values, return_inverse=True)
    if len(levels) > _MOST_INTERVALS:
        if exact:
            own = labels[members(places)]
            own[places[is_mixed(places, labels)]] = -1
            above = 1 + np.flatnonzero((own[1:] != own[:-1]) | (own[1:] < 0))
        else:
            above = np.searchsorted(levels, entropy_cuts(values, labels), side="right")
        lows, highs = np.union1d(lows, levels[above - 1]), np.union1d(highs, levels[above])
    return np.array([cut_between(*each, rounded) for each in zip(lows, highs, strict=True)])


class Candidates:
    """All codes of all columns lie end to end, as bins, so that one count serves every condition.

    Each bin stands for a span of bins: its category, the intervals up to it, or, for the bin of the
    gaps, all values. A condition is the span or the other values, with the gaps or without.
    """

    def __init__(self, attributes: list[Attribute], columns: list[Array], spans: list[Array]):
        """`spans` has the least and the greatest value of each bin, on a scale from 0 to 1."""
        self.attributes, self.columns = attributes, columns
        sizes = np.array([each.gap + 1 for each in attributes])
        starts = sizes.cumsum() - sizes
        self.bins = np.array(columns, np.int32).T.copy() + starts.astype(np.int32)
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.first, self.gap = starts[self.owner], (starts + sizes - 1)[self.owner]
        own = np.arange(len(self.owner))
        self.is_text = np.array([each.categories is not None for each in attributes])[self.owner]
        self.low = np.where(self.is_text & (own < self.gap), own, self.first)
        self.high = np.minimum(own + 1, self.gap)
        self.bottom, self.top = np.hstack(spans)
        self.has_gaps = bool(self.counts(np.arange(len(self.bins)))[self.gap].any())

    def counts(self, rows: IntArray) -> IntArray:
        return np.bincount(self.bins[rows].ravel(), minlength=len(self.owner))

    def holds(self, condition: Condition, rows: IntArray | slice = slice(None)) -> BoolArray:
        return np.asarray(condition.allowed.take(self.columns[condition.column][rows]))

    def best(self, wanted: IntArray, others: IntArray, least: float) -> Condition | None:
        """By Quinlan's gain p · (ln precision − ln precision before), if that is over `least`.

        Of equally good ones, it takes that with the widest empty space around its cut.
        """
        below = np.zeros((2, len(self.owner) + 1))
        counts = np.array([self.counts(wanted), self.counts(others)])
        counts.cumsum(axis=1, out=below[:, 1:])
        used = np.flatnonzero(counts[0] + counts[1])
        inside = below.take(self.high[used], 1) - below.take(self.low[used], 1)
        gaps = counts.take(self.gap[used], 1)
        outside = [[len(wanted)], [len(others)]] - gaps - inside
        kinds = [inside, outside, inside + gaps, outside + gaps][: 4 if self.has_gaps else 2]
        p, n = np.stack(kinds, axis=1)
        before = len(wanted) / (len(wanted) + len(others))
        gains = p * np.log(np.maximum(p, 1e-9) / np.maximum(p + n, 1) / before)
        gains[p + n == len(wanted) + len(others)] = -np.inf
        gains[p == 0] = -np.inf
        if not (top := gains.max()) > least:
            return None
        kind, at = np.nonzero(gains >= top - 1e-9)
        here, after = used[at], used[np.minimum(at + 1, len(used) - 1)]
        is_cut = ~self.is_text[here] & (after < self.gap[here]) & (after > here)
        margins = np.where(is_cut, self.bottom[after] - self.top[here], 1).round(5)
        pick = int(np.argmax(margins - 2 * (kind > 1) - 1e-6 * kind))
        last = int(here[pick])
        if is_cut[pick] and after[pick] > last + 1:  # other rows' values lie in between
            run = np.arange(last, after[pick])
            middle = self.top[last] + self.bottom[after[pick]]
            last = run[np.abs(self.top[run] + self.bottom[run + 1] - middle).round(5).argmin()]
        return self._condition(last, int(kind[pick]))

    def partner(self, wanted: IntArray, others: IntArray) -> Condition | None:
        """Half of the pair of columns that matter most as a product, if any clearly do."""
        step = 1 + (len(wanted) + len(others)) // _ROWS_FOR_PAIRS
        wanted, others = wanted[::step], others[::step]
        rows = np.r_[wanted, others]
        below = np.r_[0, self.counts(rows).cumsum()]
        evenness = np.abs((below[self.high] - below[self.low]) / len(rows) - 0.5)
        order = np.lexsort((evenness, self.owner))
        halves = order[np.unique(self.first)][:_MOST_HALVES]
        bins = self.bins[rows, : len(halves)]
        marks = ((bins >= self.low[halves]) & (bins < self.high[halves])).astype(np.float64)
        marks -= marks.mean(axis=0)
        residuals = (np.arange(len(rows)) < len(wanted)) - len(wanted) / len(rows)
        weighted = marks * residuals[:, None]
        scores = np.abs(weighted.T @ marks) / np.sqrt(weighted.T**2 @ marks**2 + 1e-9)
        scores = np.triu(scores, 1).round(6).max(axis=1)
        return self._condition(halves[scores.argmax()], 0) if scores.max() > _CLEAR else None

    def _condition(self, last: int, kind: int) -> Condition:
        first, gap = self.first[last], self.gap[last] - self.first[last]
        allowed = np.zeros(gap + 2, bool)
        allowed[self.low[last] - first : self.high[last] - first] = True
        allowed[-1] = last == self.gap[last]
        allowed ^= bool(kind % 2)
        allowed[gap] = kind > 1
        return Condition(int(self.owner[last]), allowed)


def spans_of(attribute: Attribute, codes: Array, values: FloatArray | None) -> FloatArray:
    """See `Candidates`."""
    spans = np.array([[1.0], [0.0]]).repeat(attribute.gap + 1, axis=1)
    if values is not None and len(attribute.cuts):
        values = np.nan_to_num(values / 2 - np.fmin.reduce(values) / 2)
        values /= values.max() or 1
        np.minimum.at(spans[0], codes, values)
        np.maximum.at(spans[1], codes, values)
    return spans
