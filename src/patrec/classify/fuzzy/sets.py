"""A fuzzy set for each class and feature, and a sample's membership of each class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from patrec.arrays import FloatArray
from patrec.classify.fuzzy.closeness import (
    BY_AREA,
    closeness_by_area,
    in_widths,
    log_closeness,
    log_membership,
)
from patrec.kernels.pool import blocks, parallel_map
from patrec.limits import FAR

# What each setting may be. The first is the default.
CHOICES = {
    "membership": ("normal", "parabolic"),
    "combine": ("minimum", "product", "mean"),
    "method": ("direct", "indirect"),
    "closeness": ("parabolic", "lattice", *BY_AREA),
    "ties": ("first", "centre"),
}
_BLOCK_CELLS = 2**15
_TIE = 1e-10


@dataclass(frozen=True)
class FuzzySets:
    """The arrays are classes × features. A plateau's ends, `low` and `high`, may be open."""

    low: FloatArray
    high: FloatArray
    widths: FloatArray
    weights: FloatArray  # for the mean
    membership: str
    combine: str
    method: str
    closeness: str
    ties: str

    @property
    def by_area(self) -> bool:
        return self.method == "indirect" and self.closeness in BY_AREA

    @property
    def is_bounded(self) -> bool:
        """Whether nothing tells samples apart that are more than their widths from a plateau."""
        by_parabolas = self.method == "indirect" and self.closeness == "parabolic"
        return by_parabolas or self.membership == "parabolic"

    def log_memberships(self, X: FloatArray, own: FloatArray, n_jobs: int | None) -> FloatArray:
        """Rows × classes. `own` has the samples' widths b′. A gap counts as on the plateau."""
        return self._by_blocks(self._log_memberships, X, own, n_jobs)

    def scores(self, X: FloatArray, own: FloatArray, n_jobs: int | None) -> FloatArray:
        """The `log_memberships`, made finite and with their ties broken."""
        return self._by_blocks(self._scores, X, own, n_jobs)

    def _by_blocks(
        self,
        work: Callable[[FloatArray, FloatArray], FloatArray],
        X: FloatArray,
        own: FloatArray,
        n_jobs: int | None,
    ) -> FloatArray:
        own = np.broadcast_to(own, X.shape)

        def task(rows: slice) -> FloatArray:
            return work(X[rows, None].clip(-1e300, 1e300), own[rows, None])

        size = 1 + _BLOCK_CELLS // (self.low.size * (32 if self.by_area else 1))
        return np.concatenate(parallel_map(task, blocks(len(X), size), n_jobs))

    def _distances(self, x: FloatArray) -> FloatArray:
        return np.fmax(np.maximum(self.low - x, x - self.high), 0)

    def _log_memberships(self, x: FloatArray, own: FloatArray) -> FloatArray:
        if self.by_area:
            ends = ((end - x).clip(-1e300, 1e300) for end in (self.low, self.high))
            low, high = (np.nan_to_num(each) for each in ends)
            areas = closeness_by_area(low, high, self.widths, own, self.membership, self.closeness)
            with np.errstate(divide="ignore"):
                logs = np.where(np.isnan(x), 0, np.log(areas))
        else:
            is_direct = self.method == "direct"
            u = in_widths(self._distances(x), self.widths if is_direct else self.widths + own)
            if self.combine == "minimum":  # the farthest feature has the least membership
                u = u.max(axis=2, keepdims=True)
            shape = self.membership
            logs = (
                log_membership(u, shape) if is_direct else log_closeness(u, shape, self.closeness)
            )
        if self.combine == "mean":
            with np.errstate(divide="ignore"):
                shares = np.log(self.weights / self.weights.sum(axis=1, keepdims=True))
            # On every plateau it must be exactly 1, whatever the weights round to.
            mean = logsumexp(logs + shares, axis=2) - logsumexp(shares, axis=1)
            return np.asarray(np.minimum(mean, 0))
        return np.asarray(logs.min(axis=2) if self.combine == "minimum" else logs.sum(axis=2))

    def _scores(self, x: FloatArray, own: FloatArray) -> FloatArray:
        logs = self._log_memberships(x, own)
        is_zero = np.isneginf(logs)
        is_tied = (logs == logs.max(axis=1, keepdims=True)).sum(axis=1) > 1
        if len(rows := np.flatnonzero(is_tied | is_zero.any(axis=1))):
            x, some = x[rows], logs[rows]
            offsets = self._distances(x)
            if self.ties == "centre":
                with np.errstate(invalid="ignore"):
                    centres = self.low / 2 + self.high / 2
                from_centres = np.fmax(np.abs(x - np.where(np.isinf(centres), np.nan, centres)), 0)
                offsets = np.where(some[..., None] == 0, from_centres, offsets)
            u = in_widths(offsets, self._units()).clip(max=FAR)
            remoteness = np.log1p((u * u).sum(axis=2))
            below_all = 2 * np.where(is_zero[rows], 0, some).min(axis=1, keepdims=True) - 5
            logs[rows] = np.where(is_zero[rows], below_all - remoteness, some - _TIE * remoteness)
        return logs

    def _units(self) -> FloatArray:
        """The widths. For a sharp set, the span of the feature's limits stands in."""
        if self.widths.all():
            return self.widths
        ends = np.r_[self.low, self.high]
        ends[np.isinf(ends)] = np.nan
        top = np.fmax.reduce(ends)
        spans = top - np.fmin.reduce(ends)
        spans = np.where(spans > 0, spans, np.where(np.abs(top) > 0, np.abs(top), 1))
        return np.where(self.widths > 0, self.widths, spans)
