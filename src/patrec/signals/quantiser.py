"""What an analogue-to-digital converter of a few bits would have recorded."""

from typing import Any

import numpy as np

from patrec.signals.base import Preprocessor, for_each_channel
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require, require_count


class Quantiser(Preprocessor):
    """Cut each channel's range into 2ⁿ equal cells, and give each reading its cell's middle.

    Readings outside the range fall into the outermost cells.

    Parameters
    ----------
    n_bits
        From 1 to 32.
    limits
        (lowest, highest), each one number or one for each channel. By default they are each
        channel's extremes in training.
    codes
        Give the cell's number, 0 to 2ⁿ − 1, in place of its middle.

    Attributes
    ----------
    lowest_, highest_
        The range of each channel.

    Examples
    --------
    >>> Quantiser(2, limits=(0, 8)).fit_transform([[0.1, 2.5, 5.9, 100]])[0].ravel()
    array([1., 3., 5., 7.])
    """

    def __init__(
        self, n_bits: int = 8, *, limits: tuple[Any, Any] | None = None, codes: bool = False
    ) -> None:
        self.n_bits = n_bits
        self.limits = limits
        self.codes = codes

    def _check_settings(self) -> None:
        require_count("n_bits", self.n_bits)
        require(self.n_bits <= 32, "n_bits must be at most 32.")

    def _learn(self, recordings: Recordings, y: Any) -> None:
        if self.limits is None:
            self.lowest_ = np.nan_to_num(np.fmin.reduce(recordings.values))
            self.highest_ = np.nan_to_num(np.fmax.reduce(recordings.values))
            return
        remedy = "limits must be (lowest, highest), with lowest below highest."
        require(isinstance(self.limits, list | tuple) and len(self.limits) == 2, remedy)
        self.lowest_, self.highest_ = (
            for_each_channel("Each limit", limit, recordings.n_channels) for limit in self.limits
        )
        require((self.lowest_ < self.highest_).all(), remedy)

    def _apply(self, recordings: Recordings) -> Recordings:
        count = 2.0**self.n_bits
        widths = (self.highest_ - self.lowest_) / count
        cells = recordings.values.clip(self.lowest_, self.highest_) - self.lowest_
        cells = np.minimum(np.floor(cells / np.where(widths, widths, 1)), count - 1)
        return recordings.with_values(
            cells if self.codes else self.lowest_ + (cells + 0.5) * widths
        )
