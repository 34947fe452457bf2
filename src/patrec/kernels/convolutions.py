"""How often dilated convolutions exceed their biases.

A bank is `FILTERS` filters of `TAPS` taps with one dilation, over one mixture of the channels. Each
lane holds a filter, not a step. So a recording of any length fills whole vectors, and the counts
stay in registers until its end.
"""

import math

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.packed import over_recordings
from patrec.kernels.tiles import read_only
from patrec.kernels.vector import LANES, aligned, fma, full, load, spread, store, where

FILTERS = 32  # a multiple of every CPU's lanes
TAPS = 9
BIASES = 4  # for each filter
LARGEST = 1e12  # a wild reading is cut to this, so that no sum overflows

_LEAST_COUNTED = 128  # skipping steps leaves about this many, so that shares stay fine
_BLOCK_STEPS = 2**12
_BLOCK_ROWS = 32


def exceedances(
    values: FloatArray,
    lengths: IntArray,
    scaling: FloatArray,
    mixtures: FloatArray,
    dilations: IntArray,
    radii: IntArray,
    padded: BoolArray,
    weights: FloatArray,
    biases: FloatArray,
    n_features: int,
    n_jobs: int | None,
) -> FloatArray:
    """The share of steps at which each filter exceeds each of its biases: recordings × features.

    `scaling` holds the channels' zeros and scales. `mixtures` is banks × channels, `weights` banks
    × taps × filters, and `biases` banks × biases × filters. Each bank gives an equal part of the
    `n_features`. One that is not `padded` leaves out the steps where it reaches past an end. One
    with a radius reads the mean of the steps within it, and so need not count at every step.
    """
    banks, channels = len(dilations), values.shape[1]
    shapes = [each.shape for each in (scaling, mixtures, radii, padded, weights, biases)]
    expected = [(2, channels), (banks, channels), (banks,), (banks,)]
    expected += [(banks, TAPS, FILTERS), (banks, BIASES, FILTERS)]
    if shapes != expected or (dilations < 1).any() or (radii < 0).any() or n_features > biases.size:
        raise ValueError(f"The parts of the filter banks do not fit together: {shapes}.")
    scaling = read_only(scaling)
    layout = np.array([dilations, radii, padded], np.int64)
    mixtures, weights, biases = (
        np.array(each, np.float32, order="C") for each in (mixtures, weights, biases)
    )
    features = np.empty((len(lengths), n_features), np.float32)

    def count(rows: slice, values: FloatArray, offsets: IntArray, longest: int) -> None:
        scaled = aligned((channels, longest))
        mixed = aligned((longest + (TAPS - 1) * min(longest, int(dilations.max())),))
        shares = aligned((len(offsets) - 1, banks, BIASES * FILTERS))
        sums = np.empty(longest + 1)
        _count(
            values, offsets, scaling, layout, mixtures, weights, biases, scaled, mixed, sums, shares
        )
        features[rows] = dealt(shares, n_features)

    over_recordings(count, values, lengths, _BLOCK_STEPS, n_jobs, _BLOCK_STEPS // _BLOCK_ROWS)
    return features


def dealt(by_bank: Array, n_features: int) -> Array:
    """From rows × banks × anything to rows × features, with an equal part from each bank."""
    rows, banks = by_bank.shape[:2]
    parts = by_bank.reshape(rows, banks, -1)[:, :, : -(-n_features // banks)]
    return parts.reshape(rows, -1)[:, :n_features]


@inlined
def _mix(
    scaled: FloatArray, length: int, mixture: FloatArray, reach: int, mixed: FloatArray
) -> None:
    """The weighted sum of the channels, with `reach` zeros on either side."""
    for t in range(length + 2 * reach):
        mixed[t] = 0.0
    middle = mixed[reach:]
    for channel in range(len(mixture)):
        weight = mixture[channel]
        if weight != 0:
            for t in range(length):
                middle[t] += weight * scaled[channel, t]


@inlined
def _average(trace: FloatArray, length: int, radius: int, sums: FloatArray) -> None:
    """Replace each step by the mean of those within `radius` of it."""
    total = sums[0] = 0.0
    for t in range(length):
        total += trace[t]
        sums[t + 1] = total
    inner, ahead, weight = trace[radius:], sums[2 * radius + 1 :], 1 / (2 * radius + 1)
    for t in range(length - 2 * radius):
        inner[t] = (ahead[t] - sums[t]) * weight
    for t in range(min(radius, length)):
        count = min(t + radius + 1, length)
        trace[t] = sums[count] / count
        trace[length - 1 - t] = (total - sums[length - count]) / count


@kernel
def _count(
    values: FloatArray,
    offsets: IntArray,
    scaling: FloatArray,
    layout: IntArray,
    mixtures: FloatArray,
    weights: FloatArray,
    biases: FloatArray,
    scaled: FloatArray,
    mixed: FloatArray,
    sums: FloatArray,
    shares: FloatArray,
) -> None:
    dilations, radii, padded = layout[0], layout[1], layout[2]
    for row in range(len(shares)):
        length = offsets[row + 1] - offsets[row]
        for channel in range(values.shape[1]):
            for t in range(length):
                z = (values[offsets[row] + t, channel] - scaling[0, channel]) / scaling[1, channel]
                scaled[channel, t] = math.copysign(LARGEST, z) if abs(z) > LARGEST else z
        for bank in range(len(dilations)):
            dilation = min(dilations[bank], length)  # any larger one reads the same zeros
            reach = TAPS // 2 * dilation
            _mix(scaled, length, mixtures[bank], reach, mixed)
            radius = min(radii[bank], length)
            if radius:
                _average(mixed[reach:], length, radius, sums)
            margin = 0 if padded[bank] else min(reach, length // 4)
            steps = range(margin, length - margin, 1 + min(radius // 2, length // _LEAST_COUNTED))
            share = mixed[reach] if math.isnan(mixed[reach]) else 1 / len(steps)
            for lane in range(0, FILTERS, LANES):
                a = b = c = d = full(0.0)
                for t in steps:
                    output = load(weights, (bank, 0, lane)) * spread(mixed, t)
                    for tap in range(1, TAPS):
                        reading = spread(mixed, t + tap * dilation)
                        output = fma(load(weights, (bank, tap, lane)), reading, output)
                    a = where(output > load(biases, (bank, 0, lane)), a + 1.0, a)
                    b = where(output > load(biases, (bank, 1, lane)), b + 1.0, b)
                    c = where(output > load(biases, (bank, 2, lane)), c + 1.0, c)
                    d = where(output > load(biases, (bank, 3, lane)), d + 1.0, d)
                store(shares, (row, bank, lane), a * share)
                store(shares, (row, bank, FILTERS + lane), b * share)
                store(shares, (row, bank, 2 * FILTERS + lane), c * share)
                store(shares, (row, bank, 3 * FILTERS + lane), d * share)
