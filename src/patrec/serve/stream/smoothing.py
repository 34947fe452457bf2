"""Each answer from the last few samples together."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from patrec.arrays import FloatArray, IntArray
from patrec.decide import DecisionRule
from patrec.decide.rule import STATUSES, status_ranks
from patrec.recognizer.fusing import Estimates
from patrec.stats.validation import require, require_count

_LONGEST = 1000


class Smoother:
    """The mean of the posteriors, and the median of the typicalities.

    As in fusing, an unknown sample has no vote unless all are unknown. But neighbours in time are
    not independent, so their evidence is averaged and not added up.
    """

    def __init__(self, length: int, rule: DecisionRule) -> None:
        require_count("--smooth", length)
        require(length <= _LONGEST, f"--smooth takes up to {_LONGEST:,} samples. Give fewer.")
        require(
            not rule.caps,
            "The model's caps were set for single samples, and would not hold for smoothed ones. "
            "Leave out --smooth, or train without them.",
        )
        self._length, self._unknown_rate = length, rule.unknown_rate
        # Each row: the run, the typicality, the rank of the status, and the posteriors.
        self._past = np.full((length - 1, 3 + len(rule.classes)), np.nan)

    def __call__(self, runs: IntArray, new: Estimates) -> Estimates:
        """Samples of different `runs` are not mixed."""
        ranks = status_ranks(new.statuses, len(runs))
        rows = np.vstack([self._past, np.c_[runs, new.typicalities, ranks, new.posteriors]])
        self._past = rows[len(runs) :].copy()
        own, typicalities, past_ranks = sliding_window_view(rows[:, :3].T, self._length, axis=1)
        counts = own == runs[:, None]
        votes = counts & ~(typicalities < self._unknown_rate)
        votes = np.where(votes.any(axis=1, keepdims=True), votes, counts)
        sums = np.zeros(new.posteriors.shape)
        for lag in range(self._length):  # in one order, whatever the size of the batch
            sums += np.where(votes[:, [lag]], rows[lag : lag + len(runs), 3:], 0)
        return Estimates(
            sums / votes.sum(axis=1, keepdims=True),
            _medians(typicalities, counts),
            np.array(STATUSES, object)[_medians(past_ranks, counts).astype(int)],
        )


def _medians(values: FloatArray, counts: FloatArray) -> FloatArray:
    ordered, sizes = np.sort(np.where(counts, values, np.inf)), counts.sum(axis=1)
    rows = np.arange(len(values))
    return np.asarray((ordered[rows, (sizes - 1) // 2] + ordered[rows, sizes // 2]) / 2)
