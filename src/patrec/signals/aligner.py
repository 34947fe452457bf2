"""Shifting recordings in time so that their events coincide."""

from typing import Any, Literal

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.exposure import find_exposures
from patrec.kernels.pool import blocks
from patrec.signals.base import Preprocessor
from patrec.signals.levels import centres_and_spreads
from patrec.signals.recordings import Recordings, step_numbers
from patrec.stats.validation import require, require_count

_MOST_EXAMPLES = 500  # that the template is averaged from
_ROUNDS = 3
_BLOCK_VALUES = 2**18


class Aligner(Preprocessor):
    """Shift each recording by whole steps. It keeps its length; its end readings fill the room.

    Parameters
    ----------
    by
        "onset" moves the start of the exposure to where it lies in the median training recording.
        "correlation" takes the shift of greatest correlation with a template, the mean of the
        aligned training recordings; it suits signals of any shape that resemble one another.
    max_shift
        In steps. By default it is half the median training length.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    onset_
        The median training onset.
    template_, scales_
        Steps × channels, about each channel's mean and in units of its scale; no steps for "onset".
    max_shift_
        The largest shift allowed.

    Examples
    --------
    >>> peaks = [np.roll([0, 0, 0, 1, 3, 1, 0, 0, 0], delay) for delay in (-2, 0, 1)]
    >>> Aligner("correlation").fit(peaks).shifts(peaks)
    array([ 2,  0, -1])
    """

    def __init__(
        self,
        by: Literal["onset", "correlation"] = "onset",
        *,
        max_shift: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.by = by
        self.max_shift = max_shift
        self.n_jobs = n_jobs

    def shifts(self, X: Any) -> IntArray:
        """By how many steps `transform` delays each recording."""
        recordings = self._matched(X)
        if self.by == "correlation":
            return self._best_shifts(recordings)
        shifts: FloatArray = np.rint(self.onset_ - self._onsets(recordings))
        return shifts.clip(-self.max_shift_, self.max_shift_).astype(np.int64)

    def _check_settings(self) -> None:
        require(self.by in ("onset", "correlation"), 'by must be "onset" or "correlation".')
        if self.max_shift is not None:
            require_count("max_shift", self.max_shift)

    def _onsets(self, recordings: Recordings) -> FloatArray:
        return find_exposures(recordings.values, recordings.lengths, self.n_jobs)[:, 0]

    def _learn(self, recordings: Recordings, y: Any) -> None:
        length = int(np.median(recordings.lengths))
        self.max_shift_ = int(min(self.max_shift or length // 2, recordings.lengths.max()))
        # A recording's own onset: between two, every shift could be a tie at half a step.
        self.onset_ = float(np.quantile(self._onsets(recordings), 0.5, method="lower"))
        examples = recordings[:: -(-len(recordings) // _MOST_EXAMPLES)]
        moves = examples.values - examples.per_step(examples.values[examples.starts])
        self.scales_ = centres_and_spreads(moves)[1]
        self.template_: FloatArray = np.zeros((0, recordings.n_channels))
        if self.by == "correlation":
            self._learn_template(examples, np.arange(length))

    def _learn_template(self, examples: Recordings, steps: IntArray) -> None:
        shapes = self._shapes(examples, steps)
        # The mean of unaligned recordings is a blur, so start from the one that is most like it.
        self.template_ = shapes[np.einsum("ijk,jk", shapes, shapes.mean(axis=0)).argmax()]
        for _ in range(_ROUNDS):
            shifts = self._best_shifts(examples)
            shifts -= int(np.median(shifts))
            self.template_ = self._shapes(examples, steps - shifts[:, None]).mean(axis=0)

    def _shapes(self, recordings: Recordings, steps: IntArray) -> FloatArray:
        """Recordings × steps × channels, centred and scaled. Past an end, its reading is held."""
        inside = np.clip(steps, 0, recordings.lengths[:, None] - 1)
        shapes = recordings.values.take(recordings.starts[:, None] + inside, axis=0)
        shapes = np.nan_to_num(shapes - shapes[:, :1]) / self.scales_
        return np.asarray(shapes - shapes.mean(axis=1, keepdims=True))

    def _best_shifts(self, recordings: Recordings) -> IntArray:
        length, reach = len(self.template_), self.max_shift_
        steps, candidates = np.arange(-reach, length + reach), np.arange(reach, -reach - 1, -1)
        size = next_fast_len(len(steps), real=True)
        pattern = rfft(self.template_, size, axis=0).conj() / (np.linalg.norm(self.template_) or 1)

        def over_windows(series: FloatArray) -> FloatArray:
            sums = np.cumsum(np.concatenate([0 * series[:, :1], series], axis=1), axis=1)
            return sums[:, length:] - sums[:, :-length]

        shifts = np.empty(len(recordings), np.int64)
        for rows in blocks(len(recordings), 1 + _BLOCK_VALUES // (size * recordings.n_channels)):
            shapes = self._shapes(recordings[rows], steps)
            spectra = np.einsum("ijk,jk->ij", rfft(shapes, size, axis=1), pattern)
            products = irfft(spectra, size)[:, : len(candidates)]
            squares = np.sum(over_windows(shapes**2) - over_windows(shapes) ** 2 / length, axis=2)
            # A window that has slid off the event is nearly flat, and could correlate by chance.
            squares = np.maximum(squares, 1e-2 * squares.max(axis=1, keepdims=True))
            scores = products / np.sqrt(np.where(squares > 0, squares, 1))
            shifts[rows] = candidates[np.argmax(scores - 1e-9 * np.abs(candidates), axis=1)]
        return shifts

    def _apply(self, recordings: Recordings) -> Recordings:
        steps = step_numbers(recordings.lengths) - recordings.per_step(self.shifts(recordings))
        steps = np.clip(steps, 0, recordings.per_step(recordings.lengths - 1))
        steps += recordings.per_step(recordings.starts)
        return recordings.with_values(recordings.values.take(steps, axis=0))
