"""The shape of each channel's response to an exposure."""

import math

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel, routine
from patrec.kernels.exposure import BLOCK_VALUES
from patrec.kernels.packed import over_recordings
from patrec.kernels.tiles import read_only
from patrec.kernels.traces import (
    clear_of_noise,
    mean_between,
    smooth,
    take,
    time_to_reach,
    value_at,
)

SHAPES = (
    *("baseline", "mean", "steady", "peak", "range", "area", "final", "noise"),
    *("rise time", "rise slope", "recovery time", "recovery slope"),
    *("cosine 1", "cosine 2", "cosine 3", "cosine 4"),
)
_N_SHAPES, _FIRST_COSINE = len(SHAPES), SHAPES.index("cosine 1")
_STEADY_SHARE = 0.2  # of the exposure, at its end
_BAND = 0.03  # on either side of the 10% and 90% levels


def response_shapes(
    values: FloatArray,
    lengths: IntArray,
    stretches: FloatArray,
    rates: FloatArray,
    n_jobs: int | None,
) -> FloatArray:
    """Recordings × channels × features: `SHAPES`, then a maximum and a minimum for each rate.

    A row of `stretches` holds the end of the baseline and the exposure's start and end. `rates`
    are the weights of the newest step in exponential moving averages of the derivative.
    """
    quiet, start, end = stretches.T
    if not (
        (quiet > 0) & (quiet <= lengths) & (start >= 0) & (start < end) & (end <= lengths)
    ).all():
        raise ValueError("A baseline or an exposure lies outside its recording.")
    stretches, rates = read_only(stretches), read_only(rates)
    features = np.empty((len(lengths), values.shape[1], _N_SHAPES + 2 * len(rates)))

    def measure(rows: slice, values: FloatArray, offsets: IntArray, longest: int) -> None:
        scratch = np.empty((5, longest + 2))
        _measure(values, offsets, stretches[rows], rates, scratch, features[rows])

    over_recordings(measure, values, lengths, BLOCK_VALUES // values.shape[1], n_jobs)
    return features


@routine
def _transition(
    smoothed: FloatArray, start: float, end: float, origin: float, noise: float, work: FloatArray
) -> tuple[float, float]:
    """The time from 10% to 90% of the farthest move from `origin`, and the mean slope in it."""
    low = high = 0.0
    lowest = highest = value_at(smoothed, start) - origin
    count = int(end - start) + 2
    work[0] = 0.0
    for step in range(1, count):
        move = value_at(smoothed, min(start + step, end)) - origin
        low, high = min(low, move), max(high, move)
        lowest, highest = min(lowest, move), max(highest, move)
        work[step] = max(high, -low)
    size = max(high, -low)
    trust = clear_of_noise(min(size, highest - lowest), noise)
    if trust == 0:
        return 0.0, 0.0
    size -= 1.5 * noise  # by so much, noise lifts the largest move more than the first at 90%
    time = time_to_reach(work, count, (0.9 - _BAND) * size, (0.9 + _BAND) * size)
    time -= time_to_reach(work, count, (0.1 - _BAND) * size, (0.1 + _BAND) * size)
    return trust * time, trust * 0.8 * (high + low) / time


@kernel
def _measure(
    values: FloatArray,
    offsets: IntArray,
    stretches: FloatArray,
    rates: FloatArray,
    scratch: FloatArray,
    features: FloatArray,
) -> None:
    trace, sums, smoothed = scratch[0], scratch[1], scratch[2]
    work, cosines = scratch[3], scratch[4]
    for row in range(len(features)):
        length = offsets[row + 1] - offsets[row]
        quiet, start, end = stretches[row, 0], stretches[row, 1], stretches[row, 2]
        last = length - 1.0
        for t in range(length):
            cosines[t] = math.cos(math.pi * (t + 0.5) / length)
        for channel in range(values.shape[1]):
            first, out = values[offsets[row], channel], features[row, channel]
            if math.isnan(first):
                for feature in range(len(out)):
                    out[feature] = first
                continue
            take(values, offsets[row], length, channel, trace, sums)
            noise, noise_left, _ = smooth(trace, sums, length, smoothed)
            baseline, mean = mean_between(sums, 0.0, quiet), sums[length] / length
            low = high = one = two = three = four = 0.0
            for t in range(length):
                low, high = min(low, smoothed[t] - baseline), max(high, smoothed[t] - baseline)
                centred, cosine = trace[t] - mean, cosines[t]
                double = 2 * cosine * cosine - 1
                one += centred * cosine
                two += centred * double
                three += centred * cosine * (2 * double - 1)
                four += centred * (2 * double * double - 1)

            out[0], out[1] = first + baseline, first + mean
            out[2] = mean_between(sums, end - _STEADY_SHARE * (end - start), end) - baseline
            out[3], out[4] = high + low, high - low  # "the larger one" would jump between signs
            out[5] = (mean_between(sums, start, end) - baseline) * (end - start)
            out[6], out[7] = mean_between(sums, 0.95 * length, float(length)) - baseline, noise
            before, turn = max(start - 1, 0.0), max(end - 1, 0.0)
            out[8], out[9] = _transition(smoothed, before, turn, baseline, noise_left, work)
            level = value_at(smoothed, turn)
            out[10], out[11] = _transition(smoothed, turn, last, level, noise_left, work)
            out[12], out[13], out[14], out[15] = one, two, three, four
            for order in range(1, 5):
                out[_FIRST_COSINE + order - 1] *= 2 / length if order < length else 0.0

            for place in range(len(rates)):
                rate, average, low, high = rates[place], 0.0, 0.0, 0.0
                for t in range(1, length):
                    average = (1 - rate) * average + rate * (trace[t] - trace[t - 1])
                    average = average if abs(average) > 1e-200 else 0.0  # denormals are slow
                    low, high = min(low, average), max(high, average)
                out[_N_SHAPES + 2 * place], out[_N_SHAPES + 2 * place + 1] = high, low
