"""Features of the rise, the steady state and the recovery."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.exposure import find_exposures
from patrec.kernels.response import SHAPES, response_shapes
from patrec.signals.base import Extractor, are_numbers
from patrec.signals.levels import quiet_steps
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require


class ResponseFeatures(Extractor):
    """The shape of each channel's response to one exposure. Times are in steps.

    ==================  ==========================================================================
    baseline, mean      the level before the exposure, and over the whole recording
    steady              the mean over the last fifth of the exposure, less the baseline
    peak, range         the farthest rise above the baseline less, and plus, the farthest fall
    area                the sum over the exposure, less the baseline
    final               the mean over the last twentieth of the recording, less the baseline
    noise               the standard deviation of white noise that would be as rough
    rise time, slope    the time from 10% to 90% of the response, and the mean slope in that time
    recovery time, ...  the same for the way back, as far as it was recorded
    cosine 1 to 4       the amplitudes of the slowest cosines that make up the recording
    ema T max, min      the extremes of the derivative's exponential moving average
    ==================  ==========================================================================

    Times and slopes fade to 0 where a channel moves no more than its noise.

    Parameters
    ----------
    exposure
        The steps (start, end) of the exposure, as in a slice, cut to fit a shorter recording.
        "auto" finds them in each recording from all its channels. With no recovery the exposure
        lasts to the end, and with no response it is the whole recording.
    time_constants
        In steps, for the moving averages: the newest step has the weight 1/T.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    A first-order response rises from 10% to 90% in ln 9 = 2.2 time constants.

    >>> rise = 5 * (1 - np.exp(-np.arange(-50, 200).clip(0) / 10))
    >>> shape = ResponseFeatures().set_output(transform="pandas").fit_transform([100 + rise])
    >>> shape[["x0 baseline", "x0 steady", "x0 rise time"]].round()
       x0 baseline  x0 steady  x0 rise time
    0        100.0        5.0          22.0
    """

    def __init__(
        self,
        exposure: Literal["auto"] | tuple[float, float] = "auto",
        *,
        time_constants: Sequence[float] = (3, 10, 100),
        n_jobs: int | None = None,
    ) -> None:
        self.exposure = exposure
        self.time_constants = time_constants
        self.n_jobs = n_jobs

    def exposures(self, X: Any) -> FloatArray:
        """Recordings × 2: the start and the end of each exposure, in fractional steps."""
        recordings = self._matched(X)
        if isinstance(self.exposure, str):
            return find_exposures(recordings.values, recordings.lengths, self.n_jobs)
        latest = recordings.lengths[:, None] - np.array([1.0, 0.0])
        return np.asarray(np.minimum(self.exposure, latest))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        averages = [f"ema {time:g} {end}" for time in self.time_constants for end in ("max", "min")]
        return self._for_each_channel(input_features, [*SHAPES, *averages])

    def _check_settings(self) -> None:
        given: Any = self.exposure
        require(
            given == "auto"
            if isinstance(given, str)
            else are_numbers(given) and len(given) == 2 and 0 <= given[0] <= given[1] - 1,
            'exposure must be "auto", or steps (start, end) with 0 ≤ start < end.',
        )
        require(
            are_numbers(self.time_constants) and all(time >= 1 for time in self.time_constants),
            "time_constants must be a list of numbers of steps, each at least 1.",
        )

    def _measure(self, recordings: Recordings) -> FloatArray:
        exposures = self.exposures(recordings)
        onsets, found = exposures[:, 0], isinstance(self.exposure, str)
        quiet = quiet_steps(recordings, onsets) if found else np.maximum(onsets, 1)
        stretches, rates = np.column_stack([quiet, exposures]), 1 / np.array(self.time_constants)
        shapes = response_shapes(
            recordings.values, recordings.lengths, stretches, rates, self.n_jobs
        )
        return shapes.reshape(len(shapes), shapes.shape[1] * shapes.shape[2])
