"""Routines on a trace: one channel of one recording, where step t covers the time from t to t + 1.

Times are fractional, and each result is continuous in the trace, so that noise cannot flip a
feature from one regime to another.
"""

import math

from patrec.arrays import FloatArray
from patrec.kernels.compiling import inlined, routine

_NOISE_LEFT = 0.015  # of the trace's range, after smoothing
_WIDEST = 1 / 8  # of the trace's length
# The mean size of a second difference of unit white noise: √6 · √(2/π).
_BEND_OF_NOISE = math.sqrt(12 / math.pi)


@inlined
def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high` on, and linear between."""
    return 0.0 if value <= low else 1.0 if value >= high else (value - low) / (high - low)


@routine
def take(
    values: FloatArray, start: int, length: int, channel: int, trace: FloatArray, sums: FloatArray
) -> None:
    """Copy a channel less its first value, which costs a large offset no precision, and sum it."""
    first, total = values[start, channel], 0.0
    sums[0] = 0.0
    for t in range(length):
        trace[t] = values[start + t, channel] - first
        total += trace[t]
        sums[t + 1] = total
    sums[length + 1] = total


@inlined
def value_at(trace: FloatArray, time: float) -> float:
    """Linear interpolation. The trace has a finite entry past `time`."""
    whole = int(time)
    return float(trace[whole] + (time - whole) * (trace[whole + 1] - trace[whole]))


@inlined
def mean_between(sums: FloatArray, start: float, end: float) -> float:
    return (value_at(sums, end) - value_at(sums, start)) / (end - start)


@routine
def smooth(
    trace: FloatArray, sums: FloatArray, length: int, smoothed: FloatArray
) -> tuple[float, float, float]:
    """A moving average as wide as the noise calls for: a clean trace is left as it is.

    Gives the noise's standard deviation before and after, and the roughness, which is the same for
    white noise but much larger for rare spikes and for a flickering last digit.
    """
    low = high = bends = squares = 0.0
    for t in range(1, length):
        low, high = min(low, trace[t]), max(high, trace[t])
        if t > 1:
            bend = trace[t] - 2 * trace[t - 1] + trace[t - 2]
            bends += abs(bend)
            squares += bend * bend
    count = max(length - 2, 1)
    noise, width = bends / count / _BEND_OF_NOISE, 1.0
    if high > low:
        excess = noise / (_NOISE_LEFT * (high - low))
        width = max(1.0, min(excess * excess, _WIDEST * length))
    if width == 1.0:
        for t in range(length):
            smoothed[t] = trace[t]
    else:
        for t in range(length):
            start, end = max(t + 0.5 - width / 2, 0.0), min(t + 0.5 + width / 2, float(length))
            smoothed[t] = mean_between(sums, start, end)
    smoothed[length] = smoothed[length - 1]
    return noise, noise / math.sqrt(width), math.sqrt(squares / count / 6)


@inlined
def clear_of_noise(size: float, noise: float) -> float:
    """0 for a swing that noise alone would make, rising to 1 for one that it would not."""
    return ramp(size, 5 * noise, 9 * noise)


@routine
def time_to_reach(envelope: FloatArray, count: int, low: float, high: float) -> float:
    """The steps that a trace which never falls takes to reach a level, averaged over a band."""
    time = 0.0
    for t in range(count - 1):
        before, after = envelope[t], envelope[t + 1]
        if before >= high:
            break
        if after <= low:
            time += 1.0
        elif after == before:
            time += (high - before) / (high - low)
        else:
            enters, leaves = max(before, low), min(after, high)
            inside = (leaves - enters) * (high - (enters + leaves) / 2) / (high - low)
            time += (enters - before + inside) / (after - before)
    return time
