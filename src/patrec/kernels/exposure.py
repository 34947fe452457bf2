"""When a recording's exposure starts and ends, from all its channels together.

The channels are turned so that they rise, brought to one size and added. The times at which that
sum passes two levels are then extrapolated back along a first-order curve to where it set off. The
same on the way down gives the end. With no response, or no recovery, the answer moves smoothly to
the recording's own start or end.
"""

import math

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.packed import over_recordings
from patrec.kernels.traces import clear_of_noise, ramp, smooth, take, time_to_reach

BLOCK_VALUES = 2**16

_LOW, _MIDDLE, _HIGH = 0.15, 0.35, 0.55  # the edges of the two bands of levels


def _first_order_time(low: float, high: float) -> float:
    """The mean of −ln(1 − level) over a band."""
    return 1 + ((1 - high) * math.log(1 - high) - (1 - low) * math.log(1 - low)) / (high - low)


_EARLY, _LATE = _first_order_time(_LOW, _MIDDLE), _first_order_time(_MIDDLE, _HIGH)
_BACK = _EARLY / (_LATE - _EARLY)
_ROUGH = 30.0  # a channel whose range is this many times its roughness has half the full say


def find_exposures(values: FloatArray, lengths: IntArray, n_jobs: int | None) -> FloatArray:
    """Start and end of each recording's exposure, in fractional steps, at least one step apart.

    >>> pulse = np.repeat([5.0, 2.0, 5.0], [100, 200, 100])[:, None]
    >>> find_exposures(pulse, np.array([400]), 1).round()
    array([[100., 300.]])
    """
    exposures = np.empty((len(lengths), 2))

    def find(rows: slice, values: FloatArray, offsets: IntArray, longest: int) -> None:
        _find(values, offsets, np.empty((4, longest + 2)), exposures[rows])

    over_recordings(find, values, lengths, BLOCK_VALUES // values.shape[1], n_jobs)
    return exposures


@kernel
def _find(
    values: FloatArray, offsets: IntArray, scratch: FloatArray, exposures: FloatArray
) -> None:
    trace, sums, smoothed, activity = scratch[0], scratch[1], scratch[2], scratch[3]
    for row in range(len(exposures)):
        length, presence = offsets[row + 1] - offsets[row], 0.0
        for t in range(length):
            activity[t] = 0.0
        for channel in range(values.shape[1]):
            if math.isnan(values[offsets[row], channel]):
                continue
            take(values, offsets[row], length, channel, trace, sums)
            _, noise, roughness = smooth(trace, sums, length, smoothed)
            low = high = first = smoothed[0]
            for t in range(length):
                low, high = min(low, smoothed[t]), max(high, smoothed[t])
            if high > low:
                side = (high + low - 2 * first) / (high - low)  # ±1 if it keeps to one side
                shaped = clear_of_noise(high - low, noise) * ramp(abs(side), 0.1, 0.6)
                presence = max(presence, shaped)
                rough = _ROUGH * roughness / (high - low)
                weight = shaped * side / (high - low) / (1 + rough * rough)
                for t in range(length):
                    activity[t] += weight * (smoothed[t] - first)

        peak = 0.0
        for t in range(length):
            peak = trace[t] = max(peak, activity[t])
        start, end = 0.0, float(length)
        if peak > 0:
            early = time_to_reach(trace, length, _LOW * peak, _MIDDLE * peak)
            late = time_to_reach(trace, length, _MIDDLE * peak, _HIGH * peak)
            start = presence * max(early - _BACK * (late - early) + 0.5, 0.0)
            top = time_to_reach(trace, length, 0.9 * peak, peak)

            highest = activity[length - 1]
            fall = peak - highest
            recovers = presence * ramp(fall / peak, 0.1, 0.25)
            if recovers > 0:
                for t in range(length - 1, -1, -1):
                    highest = max(highest, activity[t])
                    trace[t] = peak - highest
                early = time_to_reach(trace, length, _LOW * fall, _MIDDLE * fall)
                late = time_to_reach(trace, length, _MIDDLE * fall, _HIGH * fall)
                end -= recovers * (length - max(early - _BACK * (late - early), top) - 0.5)
        start = min(start, length - 1.0)
        exposures[row, 0], exposures[row, 1] = start, max(end, start + 1)
