"""Smoothing that delays nothing."""

from numbers import Real
from typing import Literal

from patrec.arrays import FloatArray
from patrec.signals.base import Preprocessor
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require, require_count

METHODS = ("average", "median", "savgol", "butterworth")


class Denoiser(Preprocessor):
    """Smooth each channel with one of SciPy's filters, centred in time.

    Parameters
    ----------
    method
        "average" is the moving average. "median" removes spikes and keeps edges. "savgol"
        (Savitzky-Golay) fits a polynomial in each window, and so keeps the height of peaks.
        "butterworth" is a low-pass filter, run forward and backward.
    window
        An odd number of steps, for all but "butterworth". It shrinks to fit a shorter recording.
    order
        Of the polynomial, or of the Butterworth filter in each direction.
    cutoff
        For "butterworth": the frequency that keeps half its amplitude, in cycles per step.

    Examples
    --------
    >>> Denoiser("median", window=3).fit_transform([[1, 1, 90, 1, 1, 5, 5, 5]])[0].ravel()
    array([1., 1., 1., 1., 1., 5., 5., 5.])
    """

    def __init__(
        self,
        method: Literal["average", "median", "savgol", "butterworth"] = "average",
        *,
        window: int = 5,
        order: int = 2,
        cutoff: float = 0.1,
    ) -> None:
        self.method = method
        self.window = window
        self.order = order
        self.cutoff = cutoff

    def _check_settings(self) -> None:
        require(self.method in METHODS, f"method must be one of {', '.join(METHODS)}.")
        require_count("window", self.window)
        require(self.window % 2 == 1, "window must be odd, so that it has a middle step.")
        require_count("order", self.order)
        require(self.order <= 20, "order must be at most 20.")
        require(self.method != "savgol" or self.order < self.window, "order must be below window.")
        require(
            isinstance(self.cutoff, Real) and 1e-6 <= self.cutoff < 0.5,
            "cutoff is in cycles per step: at least 1e-6 and below 0.5. Divide hertz by the "
            "sampling rate.",
        )

    def _apply(self, recordings: Recordings) -> Recordings:
        from scipy import ndimage, signal

        sections = signal.butter(self.order, self.cutoff, fs=1, output="sos")

        def smooth(batch: FloatArray) -> FloatArray:
            length = batch.shape[-1]
            window = min(self.window, length - 1 + length % 2)
            smoothed: FloatArray
            if self.method == "butterworth":
                settling = min(int(2 * self.order / self.cutoff), length - 1)
                smoothed = signal.sosfiltfilt(sections, batch, padlen=settling)
            elif self.method == "savgol":
                smoothed = signal.savgol_filter(batch, window, min(self.order, window - 1))
            elif self.method == "median":  # mirrored, so that a spike at an end is outvoted too
                smoothed = ndimage.median_filter(batch, (1, 1, window), mode="mirror")
            else:
                smoothed = ndimage.uniform_filter1d(batch, window, mode="nearest")
            return smoothed

        return recordings.filtered(smooth)
