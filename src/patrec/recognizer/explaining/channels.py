"""The channels that decided a class, and those that made a sample unknown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.kernels.pool import blocks

_MOST_NAMED = 3
_MOST_TRIED = 12  # channels a sample; each costs one more prediction
_LEAST_SHARE = 0.2  # of the largest effect, for another channel to be named
_PEERS = 5
_FAR = 1e6  # standard deviations


class Blame(NamedTuple):
    """For each sample some channels, the weightiest first; −1 where there are fewer."""

    channels: IntArray
    signs: FloatArray  # whether each reads higher or lower than what it is compared with


@dataclass(frozen=True)
class Channels:
    """The channel that each feature comes from. A channel's features stand side by side."""

    owners: IntArray

    def sums(self, values: FloatArray) -> FloatArray:
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.owners, prepend=-1)), axis=1)

    def blame(self, effects: FloatArray, offsets: FloatArray) -> Blame:
        """Those of greatest effect; `offsets` are by feature."""
        order = np.argsort(-effects, axis=1, kind="stable")[:, :_MOST_NAMED]
        sizes = np.take_along_axis(effects, order, axis=1)
        is_named = (sizes > 0) & (sizes >= _LEAST_SHARE * sizes[:, :1])
        signs = np.sign(np.take_along_axis(self.sums(offsets), order, axis=1))
        return Blame(np.where(is_named, order, -1), signs)


def deciding(
    X: FloatArray,
    rivals: FloatArray,
    weights: FloatArray,
    channels: Channels,
    odds: Callable[[FloatArray], FloatArray],
) -> Blame:
    """By how far the log `odds` of its class fall when a channel reads as in the sample's rival.

    `weights` bring the features to one scale, and pick the channels that are worth trying.
    """
    offsets = np.nan_to_num((X - rivals) * weights).clip(-_FAR, _FAR)
    promise = channels.sums(offsets**2)
    effects, before, rows = np.zeros(promise.shape), odds(X), np.arange(len(X))
    for tried in np.argsort(-promise, axis=1, kind="stable")[:, :_MOST_TRIED].T:
        is_swapped = (channels.owners == tried[:, None]) & (offsets != 0)
        effects[rows, tried] = before - odds(np.where(is_swapped, rivals, X))
    return channels.blame(np.where(promise > 0, effects, 0), offsets)


@dataclass(frozen=True)
class Usual:
    """Known rows in standard units, and how far each feature strays from that of a row's peers."""

    rows: FloatArray
    spreads: FloatArray

    @classmethod
    def of(cls, rows: FloatArray) -> Self:
        peers = without_self(*NeighbourIndex(rows).search(rows, min(_PEERS + 1, len(rows))))[1]
        residuals = rows - rows[peers].mean(axis=1)
        return cls(rows, np.sqrt(np.mean(residuals**2, axis=0) + 0.01))

    def unusual(self, X: FloatArray, gaps: BoolArray, channels: Channels) -> Blame:
        """By how far a channel is from the known rows that match the sample on the whole."""
        known, X = self.rows / self.spreads, X.clip(-_FAR, _FAR) / self.spreads
        offsets = np.empty(X.shape)
        for block in blocks(len(X), 1 + 2**15 // X.shape[1]):
            # Neither measure lets one wild channel choose the peers, as squares would.
            near = known[np.argsort(cdist(X[block], known, "cityblock"), axis=1)[:, : 20 * _PEERS]]
            misfit = np.log1p((near - X[block, None]) ** 2).sum(axis=2)
            peers = np.take_along_axis(near, np.argsort(misfit)[:, :_PEERS, None], axis=1)
            offsets[block] = X[block] - peers.mean(axis=1)
        offsets[gaps] = 0
        return channels.blame(channels.sums(offsets**2) / np.bincount(channels.owners), offsets)
