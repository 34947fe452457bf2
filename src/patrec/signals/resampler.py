"""Bringing recordings to one length, or to another sampling rate."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.fft import dst, idst

from patrec.arrays import FloatArray
from patrec.signals.base import Preprocessor
from patrec.signals.recordings import Recordings, require_room
from patrec.stats.validation import require, require_count

_PASSED = 0.8  # of the new Nyquist frequency; the gain falls to 0 over the rest


class Resampler(Preprocessor):
    """Resample by cubic splines, after removing the frequencies that would alias.

    Levels and straight lines are kept up to the first and the last step.

    Parameters
    ----------
    length
        The steps of every recording that comes out, from its first moment to its last. By default
        it is the median training length.
    rate
        In place of `length`: new steps for each old one, such as 0.1 from 100 Hz to 10 Hz.

    Attributes
    ----------
    length_
        The common length, or 0 if `rate` is given.

    Examples
    --------
    >>> Resampler(3).fit_transform([[2, 10], [1, 2, 3, 4, 5, 6, 7]]).values.ravel().round(9)
    array([ 2.,  6., 10.,  1.,  4.,  7.])
    """

    def __init__(self, length: int | None = None, *, rate: float | None = None) -> None:
        self.length = length
        self.rate = rate

    def _check_settings(self) -> None:
        if self.length is not None:
            require_count("length", self.length)
            require(self.rate is None, "Give length or rate, not both.")
        require(
            self.rate is None or (isinstance(self.rate, Real) and 1e-9 <= self.rate <= 1e9),
            "rate must be a number above 0: the new sampling rate over the old one.",
        )

    def _learn(self, recordings: Recordings, y: Any) -> None:
        self.length_ = 0 if self.rate else int(self.length or np.median(recordings.lengths))

    def _counts(self, lengths: Any) -> Any:
        """The new lengths. The tolerance keeps a last step that rounding has moved past the end."""
        if self.rate:
            return 1 + np.floor((lengths - 1) * self.rate + 1e-9)
        return np.full(np.shape(lengths), float(self.length_))

    def _apply(self, recordings: Recordings) -> Recordings:
        counts = self._counts(recordings.lengths)
        require_room(int(counts.sum()), recordings.n_channels, "Ask for fewer steps.")
        return recordings.filtered(self._resample, counts.astype(np.int64))

    def _resample(self, batch: FloatArray) -> FloatArray:
        from scipy.interpolate import make_interp_spline

        length = batch.shape[-1]
        count = int(self._counts(length))
        if count == 1 or length == 1:
            return np.repeat(batch.mean(axis=-1, keepdims=True), count, axis=-1)
        spacing = 1 / self.rate if self.rate else (length - 1) / (count - 1)
        if spacing == 1:
            return batch
        if spacing > 1 and length > 2:
            batch = _without_aliases(batch, spacing)
        spline = make_interp_spline(np.arange(length), batch, min(3, length - 1), axis=-1)
        return np.asarray(spline(np.arange(count) * spacing))


def _without_aliases(batch: FloatArray, spacing: float) -> FloatArray:
    """A low-pass filter on the sines that remain once the line between the ends is taken out.

    That continues the signal past each end with its own level and slope, so nothing droops. The
    ends are read off a line through one new step's worth of readings, or their noise would stay.
    """
    length = batch.shape[-1]
    near = min(round(spacing) + 1, length)
    weights = 2 * (2 * near - 1 - 3 * np.arange(near)) / (near * (near + 1))  # least squares
    first, last = (
        np.einsum("ijk,k", ends[..., :near], weights) for ends in (batch, batch[..., ::-1])
    )
    smooth: FloatArray = first[..., None] + (last - first)[..., None] * np.linspace(0, 1, length)
    of_nyquist = np.arange(1, length - 1) / (length - 1) * spacing
    gains = np.sin(np.pi / 2 * np.clip((1 - of_nyquist) / (1 - _PASSED), 0, 1)) ** 2
    smooth[..., 1:-1] += idst(gains * dst((batch - smooth)[..., 1:-1], 1), 1)
    return smooth
