"""One layer of units, learning sample by sample."""

import math

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, summing

THRESHOLD, SIGMOID, PIECEWISE = range(3)


@inlined
def _output(z: float, kind: int, slope: float, low: float) -> float:
    """From `low` to 1, and halfway at z = 0, where a threshold is still `low`."""
    if kind == THRESHOLD:
        return 1.0 if z > 0 else low
    if kind == SIGMOID:
        return low + (1 - low) / (1 + math.exp(-slope * z))
    return min(max((1 + low) / 2 + slope * z, low), 1.0)


@summing
def _net_input(weights: FloatArray, unit: int, X: FloatArray, row: int) -> float:
    total = weights[unit, X.shape[1]]
    for feature in range(X.shape[1]):
        total += weights[unit, feature] * X[row, feature]
    return float(total)


@kernel
def fire(values: FloatArray, kind: int, slope: float, low: float) -> None:
    """Turn a flat array of net inputs into outputs."""
    for place in range(len(values)):
        values[place] = _output(values[place], kind, slope, low)


@kernel
def present(
    X: FloatArray,
    units: IntArray,
    rows: IntArray,
    weights: FloatArray,
    is_hebb: bool,
    rate: float,
    kind: int,
    slope: float,
    low: float,
) -> float:
    """Δw = rate·t·x (Hebb), or rate·(t − y)·x (delta), for each of the rows. Gives Σ (t − y)².

    The target t is 1 for the unit that `units` names for the row, and `low` for the others.
    """
    squares = 0.0
    for place in range(len(rows)):
        row = rows[place]
        for unit in range(len(weights)):
            target = 1.0 if units[row] == unit else low
            miss = target - _output(_net_input(weights, unit, X, row), kind, slope, low)
            squares += miss * miss
            step = rate * (target if is_hebb else miss)
            if step != 0:
                for feature in range(X.shape[1]):
                    weights[unit, feature] += step * X[row, feature]
                weights[unit, np.uint64(X.shape[1])] += step
    return squares
