"""The answers of trained dense layers, in float64.

The weights are one flat array: layer by layer, (inputs + 1) × units, with the biases last.
"""

import math
from itertools import pairwise

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.layers import LOGISTIC, RELU
from patrec.kernels.pool import blocks, parallel_map, single_blas_thread

_FAR = 1e30  # inputs are cut off here, so that the sums stay finite
_SMALL_WORK = 2**17  # weights × rows; below it, calling NumPy takes longer than the arithmetic
_CELLS_IN_A_BLOCK = 2**16


def matrices(weights: FloatArray, sizes: IntArray) -> list[FloatArray]:
    """Views of the flat weights, one for each layer.

    >>> matrices(np.arange(6), np.array([2, 1, 1]))[0].T
    array([[0, 1, 2]])
    """
    views, at = [], 0
    for inputs, units in pairwise(sizes.tolist()):
        views.append(weights[at : (at := at + (inputs + 1) * units)].reshape(inputs + 1, units))
    return views


def net_inputs(
    X: FloatArray,
    mean: FloatArray,
    scale: FloatArray,
    weights: FloatArray,
    sizes: IntArray,
    hidden: int,
    slope: float,
    n_jobs: int | None,
) -> FloatArray:
    """What the output units receive, for the inputs (X − mean)/scale."""
    result = np.empty((len(X), sizes[-1]))
    if len(X) * len(weights) <= _SMALL_WORK:
        scratch = np.empty((2, len(weights)))
        if _few_rows(X.copy(), mean, scale, weights, sizes, hidden, slope, scratch, result):
            return result
    *inner, last = matrices(weights, sizes)

    def answer(rows: slice) -> None:
        with np.errstate(over="ignore"):
            signals = X[rows] - mean
            signals /= scale
        signals.clip(-_FAR, _FAR, out=signals)
        for matrix in inner:
            signals = signals @ matrix[:-1]
            signals += matrix[-1]
            if hidden == RELU:
                np.maximum(signals, 0, out=signals)
            elif hidden == LOGISTIC:
                signals = (1 + np.tanh(slope / 2 * signals)) / 2
            else:
                signals = np.tanh(slope * signals)
        np.matmul(signals, last[:-1], out=result[rows])
        result[rows] += last[-1]

    with single_blas_thread():
        parallel_map(answer, blocks(len(X), max(64, _CELLS_IN_A_BLOCK // sizes.max())), n_jobs)
    return result


@kernel
def _few_rows(
    X: FloatArray,
    mean: FloatArray,
    scale: FloatArray,
    weights: FloatArray,
    sizes: IntArray,
    hidden: int,
    slope: float,
    scratch: FloatArray,
    result: FloatArray,
) -> bool:
    """False if the arrays do not fit each other, as after a user has replaced one."""
    needed = 0
    for layer in range(1, len(sizes)):
        needed += (sizes[layer - 1] + 1) * sizes[layer]
    if needed != len(weights) or not X.shape[1] == len(mean) == len(scale) == sizes[0]:
        return False
    signals, sums = scratch[0], scratch[1]
    for row in range(len(X)):
        at = 0
        for feature in range(X.shape[1]):
            value = (X[row, feature] - mean[feature]) / scale[feature]
            signals[feature] = min(max(value, -_FAR), _FAR)
        for layer in range(1, len(sizes)):
            inputs, units = sizes[layer - 1], sizes[layer]
            for unit in range(units):
                sums[unit] = weights[np.uint64(at + inputs * units + unit)]
            for source in range(inputs):
                signal = signals[source]
                if signal != 0:
                    for unit in range(units):
                        sums[unit] += signal * weights[np.uint64(at + source * units + unit)]
            at += (inputs + 1) * units
            for unit in range(units):
                if layer == len(sizes) - 1:
                    result[row, unit] = sums[unit]
                elif hidden == RELU:
                    signals[unit] = max(sums[unit], 0.0)
                elif hidden == LOGISTIC:
                    signals[unit] = 1 / (1 + math.exp(-slope * sums[unit]))
                else:
                    signals[unit] = 2 / (1 + math.exp(-2 * slope * sums[unit])) - 1
    return True


@kernel
def to_shares(values: FloatArray, logistic_slope: float) -> None:
    """In place: the softmax of each row or, given a slope, its logistic outputs over their sum."""
    for row in range(len(values)):
        top, total = -np.inf, 0.0
        for unit in range(values.shape[1]):
            if logistic_slope:
                z = logistic_slope * values[row, unit]
                values[row, unit] = min(z, 0.0) - math.log1p(math.exp(-abs(z)))
            top = max(top, values[row, unit])
        for unit in range(values.shape[1]):
            values[row, unit] = math.exp(values[row, unit] - top)
            total += values[row, unit]
        for unit in range(values.shape[1]):
            values[row, unit] /= total
