"""Which of more rows than fit in memory fail together: groups, neighbours in time, or copies."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.bulk.numbering import Numbering
from patrec.bulk.sample import Sample
from patrec.evaluate.dependence import follow_in_time
from patrec.evaluate.splits import dependent_units

_CELLS = 2**20
_RUN = 1024  # successive rows, to see whether they are alike
_BY_CHANCE = 5  # standard deviations


class Known(NamedTuple):
    """A sample of the rows of trained classes."""

    places: IntArray
    truth: IntArray
    hits: BoolArray
    weights: FloatArray  # how many rows each stands for
    times: FloatArray | None


class Dependence:
    """Hits and rows are counted for each class in a fixed number of bins, by group and by content.

    Up to that number, each group has its own bin. Beyond it, and for copies, a hash picks the bin.
    Independent units add their variances, so bins of several give the variance of the whole too.
    """

    def __init__(self, n_classes: int) -> None:
        self._n_bins = int(np.clip(_CELLS // n_classes, 1000, 2**16))
        self._groups = Numbering(self._n_bins)
        self._by_group, self._by_content = np.zeros((2, 2, self._n_bins, n_classes))
        self._runs: Sample | None = None

    def add(
        self,
        places: IntArray,
        truth: IntArray,
        hits: BoolArray,
        X: FloatArray,
        groups: Array | None,
    ) -> None:
        if groups is not None:
            bins = self._groups(groups)
            bins[bins < 0] = pd.util.hash_array(groups[bins < 0]) % np.uint64(self._n_bins)
            _count(self._by_group, bins, truth, hits)
        if len(self._groups.known) < 2:
            _count(self._by_content, _hashes(X) % np.uint64(self._n_bins), truth, hits)
            self._runs = self._runs or Sample(max(2 * _RUN, _CELLS // X.shape[1]), run=_RUN)
            self._runs.add(places, [X, truth])

    def units(self, sample: Known) -> tuple[FloatArray | None, str | None]:
        """Hits and rows × units × classes, or None for independent rows; and the reason."""
        if len(self._groups.known) > 1 or self._runs is None:
            return self._by_group, None
        X, truth = self._runs.rows()[1]
        if sample.times is not None or follow_in_time(X, truth):
            times = sample.places.astype(np.float64) if sample.times is None else sample.times
            blocks, reason = dependent_units(X, pd.factorize(sample.truth)[0], times)
            units = np.zeros((2, blocks.max() + 1, self._by_group.shape[2]))
            _count(units, blocks, sample.truth, sample.hits, sample.weights)
            return units, reason
        return self._by_content if self._has_copies(X) else None, None

    def _has_copies(self, X: FloatArray) -> bool:
        """As `are_copies`. Equal rows show as more pairs within the bins than chance gives."""
        sizes = self._by_content[1].sum(axis=1)
        pairs = sizes.sum() * (sizes.sum() - 1)
        equal = sizes @ (sizes - 1) - pairs / self._n_bins
        shares = (np.unique(column, return_counts=True)[1] for column in X.T)
        chance = np.prod([each @ (each - 1.0) / max(1, len(X) * (len(X) - 1)) for each in shares])
        return bool(
            equal > max(_BY_CHANCE * np.sqrt(2 * pairs / self._n_bins), 10 * chance * pairs)
        )


def _count(
    table: FloatArray, bins: Array, truth: IntArray, hits: BoolArray, weights: Array | None = None
) -> None:
    cells = bins.astype(np.int64) * table.shape[2] + truth
    weights = np.ones(len(cells)) if weights is None else weights
    np.add.at(table[0].reshape(-1), cells, hits * weights)
    np.add.at(table[1].reshape(-1), cells, weights)


def _hashes(X: FloatArray) -> Array:
    """Equal for equal rows."""
    bits = np.ascontiguousarray(X + 0.0, np.float64).view(np.uint64)
    bits ^= bits >> np.uint64(32)  # whole numbers differ in their high bits only
    factors = np.random.default_rng(0).integers(
        2**64, size=X.shape[1], dtype=np.uint64
    ) | np.uint64(1)
    return np.asarray(pd.util.hash_array(bits @ factors))
