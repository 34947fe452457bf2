"""A block of rows through dense layers and back, in float32.

With a⁰ the inputs, each extended by a 1 for the bias:

    forward    aˡ = f(aˡ⁻¹·Wˡ)
    backward   δˡ⁻¹ = (δˡ·Wˡᵀ) ∘ f′        from δ = output − target, times f′ of a logistic output
    gradient   Gˡ = aˡ⁻¹ᵀ·δˡ

All three are one routine, `_multiply`. The layers lie end to end in flat arrays, so that one
compiled signature serves any depth. Weights lie in panels of `LANES` units, as in `tiles`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, routine, summing
from patrec.kernels.tiles import TILE_ROWS, Place
from patrec.kernels.vector import (
    LANES,
    Lanes,
    aligned,
    exp2,
    fma,
    full,
    largest,
    load,
    maximum,
    minimum,
    padded,
    spread,
    store,
    where,
)

RELU, LOGISTIC, TANH, SOFTMAX, LINEAR = range(5)
UNITS, STRIDE, SIGNALS, WEIGHTS, TRANSPOSED = range(5)  # the columns of `Net.layout`
TINY = 1e-18  # less is taken as 0: products would be denormal, and on some CPUs very slow
_LOG2_E = math.log2(math.e)

Steps: TypeAlias = tuple[Place, Place, Place]  # a matrix's start, and its steps down and across


class Examples(NamedTuple):
    """Row i is to give `targets[labels[i]]`. Classes share the rows of an identity matrix."""

    X: FloatArray
    targets: FloatArray
    labels: IntArray


class Net(NamedTuple):
    """The weights, and room for one block of rows."""

    layout: IntArray  # for the inputs and each layer: its units, and where its parts lie
    hidden: int
    output: int
    slope: float
    weights: FloatArray
    transposed: FloatArray
    gradient: FloatArray
    signals: FloatArray
    deltas: FloatArray
    is_output: FloatArray  # 1 in the lanes of output units, 0 in the padding
    errors: FloatArray  # of each row: the log loss, or the sum of squares

    @classmethod
    def of(cls, sizes: Sequence[int], hidden: int, output: int, slope: float, rows: int) -> Self:
        layout, signals, weights, transposed = [], 0, 0, 0
        for layer, units in enumerate(sizes):
            layout.append((units, padded(units + 1), signals, weights, transposed))
            signals += rows * padded(units + 1)
            weights += (sizes[layer - 1] + 1) * padded(units) * (layer > 0)
            transposed += padded(sizes[layer - 1]) * units * (layer > 1)
        is_output = (np.arange(padded(sizes[-1])) < sizes[-1]).astype(np.float32)
        return cls(
            np.array(layout),
            hidden,
            output,
            slope,
            weights=zeros(weights),
            transposed=zeros(transposed),
            gradient=zeros(weights),
            signals=zeros(signals),
            deltas=zeros(signals),
            is_output=is_output,
            errors=np.zeros(rows),
        )

    def places(self) -> IntArray:
        """Where each weight lies: layer by layer, (inputs + 1) × units, with the biases last."""
        places = []
        for (inputs, *_), (units, _, _, start, _) in zip(
            self.layout, self.layout[1:], strict=False
        ):
            panel, lane = np.divmod(np.arange(units), LANES)
            rows = np.arange(inputs + 1)[:, None]
            places.append((rows * LANES + (start + panel * (inputs + 1) * LANES + lane)).ravel())
        return np.concatenate(places)


def zeros(size: int) -> FloatArray:
    array = aligned((size,))
    array[:] = 0
    return array


@kernel
def propagate(net: Net, labels: IntArray, low: Place, high: int, backward: bool) -> None:
    """Rows `low` to `high` of the block, whose inputs and targets are in place."""
    layout, last = net.layout, len(net.layout) - 1
    for layer in range(1, last + 1):
        inputs, units = layout[layer - 1, UNITS] + 1, layout[layer, UNITS]
        _multiply(
            net.signals,
            (_row(layout, layer - 1, low), layout[layer - 1, STRIDE], np.int64(1)),
            net.weights,
            (layout[layer, WEIGHTS], np.int64(LANES), inputs * LANES),
            net.signals,
            (_row(layout, layer, low), layout[layer, STRIDE], np.int64(LANES)),
            (high - low, inputs, units),
            np.bool_(False),
        )
        if layer < last:
            for row in range(low, high):
                at = _row(layout, layer, row)
                for place in range(at, at + units, LANES):
                    store(
                        net.signals, place, _fire(load(net.signals, place), net.hidden, net.slope)
                    )
                net.signals[at + units] = 1
    for row in range(low, high):
        at, units = _row(layout, last, row), layout[last, UNITS]
        if net.output == SOFTMAX:
            net.errors[row] = _log_loss(net, at, units, labels[row])
        else:
            net.errors[row] = _squared_error(net, at, units)
    for layer in range(last - 1 if backward else 0, 0, -1):
        units, following = layout[layer, UNITS], layout[layer + 1, UNITS]
        _multiply(
            net.deltas,
            (_row(layout, layer + 1, low), layout[layer + 1, STRIDE], np.int64(1)),
            net.transposed,
            (layout[layer + 1, TRANSPOSED], np.int64(LANES), following * LANES),
            net.deltas,
            (_row(layout, layer, low), layout[layer, STRIDE], np.int64(LANES)),
            (high - low, following, units),
            np.bool_(False),
        )
        for row in range(low, high):
            at = _row(layout, layer, row)
            for place in range(at, at + units, LANES):
                rise = _rise(load(net.signals, place), net.hidden, net.slope)
                store(net.deltas, place, load(net.deltas, place) * rise)


@kernel
def accumulate(net: Net, count: int, adds: bool, part: Place, parts: Place) -> None:
    """The gradient of a block of `count` rows, for one of `parts` shares of each layer's inputs."""
    layout = net.layout
    for layer in range(1, len(layout)):
        inputs = layout[layer - 1, UNITS] + 1
        low, high = inputs * part // parts, inputs * (part + 1) // parts
        _multiply(
            net.signals,
            (layout[layer - 1, SIGNALS] + low, np.int64(1), layout[layer - 1, STRIDE]),
            net.deltas,
            (layout[layer, SIGNALS], layout[layer, STRIDE], np.int64(LANES)),
            net.gradient,
            (layout[layer, WEIGHTS] + low * LANES, np.int64(LANES), inputs * LANES),
            (high - low, count, layout[layer, UNITS]),
            adds,
        )


@routine
def transpose(layout: IntArray, weights: FloatArray, transposed: FloatArray) -> None:
    """Lay out the weights of all layers but the first for the way back."""
    for layer in range(2, len(layout)):
        inputs, units = layout[layer - 1, UNITS], layout[layer, UNITS]
        for unit in range(units):
            source = layout[layer, WEIGHTS] + unit // LANES * (inputs + 1) * LANES + unit % LANES
            for first in range(0, inputs, LANES):
                target = layout[layer, TRANSPOSED] + first * units + unit * LANES
                for lane in range(min(LANES, inputs - first)):
                    value = weights[np.uint64(source + (first + lane) * LANES)]
                    transposed[np.uint64(target + lane)] = value


@inlined
def _row(layout: IntArray, layer: int, row: Place) -> int:
    return layout[layer, SIGNALS] + row * layout[layer, STRIDE]  # type: ignore[no-any-return]


@routine
def _multiply(
    A: FloatArray,
    a: Steps,
    B: FloatArray,
    b: Steps,
    C: FloatArray,
    c: Steps,
    shape: Steps,
    adds: bool | np.bool_,
) -> None:
    """C = A·B, or C += A·B, for the `shape` (rows, depth, columns).

    A's step across is by one column, and that of B and C by a whole vector.
    """
    rows, depth, columns = shape
    for panel in range((columns + LANES - 1) // LANES):
        for row in range(0, rows, TILE_ROWS):
            spare = rows - 1 - row  # a last tile repeats its last row
            r1, r2, r3, r4, r5 = (
                min(1, spare),
                min(2, spare),
                min(3, spare),
                min(4, spare),
                min(5, spare),
            )
            x, y, z = a[0] + row * a[1], b[0] + panel * b[2], c[0] + row * c[1] + panel * c[2]
            s0 = s1 = s2 = s3 = s4 = s5 = full(0.0)
            if adds:
                s0, s1, s2 = load(C, z), load(C, z + r1 * c[1]), load(C, z + r2 * c[1])
                s3, s4, s5 = load(C, z + r3 * c[1]), load(C, z + r4 * c[1]), load(C, z + r5 * c[1])
            for _ in range(depth):
                vector = load(B, y)
                s0 = fma(spread(A, x), vector, s0)
                s1 = fma(spread(A, x + r1 * a[1]), vector, s1)
                s2 = fma(spread(A, x + r2 * a[1]), vector, s2)
                s3 = fma(spread(A, x + r3 * a[1]), vector, s3)
                s4 = fma(spread(A, x + r4 * a[1]), vector, s4)
                s5 = fma(spread(A, x + r5 * a[1]), vector, s5)
                x, y = x + a[2], y + b[1]
            store(C, z, s0)
            store(C, z + r1 * c[1], s1)
            store(C, z + r2 * c[1], s2)
            store(C, z + r3 * c[1], s3)
            store(C, z + r4 * c[1], s4)
            store(C, z + r5 * c[1], s5)


@inlined
def _fire(value: Lanes, kind: int, slope: float) -> Lanes:
    """f(z). With σ(z) = 1/(1 + e⁻ᶻ), tanh z = 2σ(2z) − 1."""
    if kind == RELU:
        return maximum(value, 0.0)
    if kind == LINEAR:
        return value
    height = 2.0 if kind == TANH else 1.0
    power = minimum(maximum(value * (-height * slope * _LOG2_E), -40.0), 40.0)
    return height / (exp2(power) + 1.0) + (1.0 - height)


@inlined
def _rise(fired: Lanes, kind: int, slope: float) -> Lanes:
    """f′(z), from f(z)."""
    if kind == RELU:
        return where(fired > 0.0, full(1.0), full(0.0))
    if kind == LINEAR:
        return full(1.0)
    return (fired + (1.0 if kind == TANH else 0.0)) * (1.0 - fired) * slope


@inlined
def flushed(value: Lanes) -> Lanes:
    return where(maximum(value, 0.0 - value) < TINY, full(0.0), value)


@summing
def _total(values: FloatArray, at: int, count: int) -> float:
    total = 0.0
    for place in range(count):
        total += values[np.uint64(at + place)]
    return total


@inlined
def _log_loss(net: Net, at: int, units: int, label: int) -> float:
    """−ln softmax(z)[label]. The row's targets become its δ."""
    tops = full(-np.inf)
    for lane in range(0, units, LANES):
        value = where(load(net.is_output, lane) > 0.0, load(net.signals, at + lane), tops)
        tops = maximum(value, tops)
    top = largest(tops)
    behind = np.float64(top) - net.signals[at + label]
    for lane in range(0, units, LANES):
        power = minimum((load(net.signals, at + lane) - top) * _LOG2_E, 0.0)
        store(net.signals, at + lane, exp2(power) * load(net.is_output, lane))
    total = _total(net.signals, at, units)
    for place in range(at, at + units, LANES):
        delta = load(net.signals, place) * (1 / total) - load(net.deltas, place)
        store(net.deltas, place, flushed(delta))
    return float(math.log(total) + behind)


@inlined
def _squared_error(net: Net, at: int, units: int) -> float:
    """Σ (output − target)². The row's targets become its δ."""
    for lane in range(0, units, LANES):
        output = _fire(load(net.signals, at + lane), net.output, net.slope)
        miss = (output - load(net.deltas, at + lane)) * load(net.is_output, lane)
        store(net.deltas, at + lane, flushed(miss * _rise(output, net.output, net.slope)))
        store(net.signals, at + lane, miss * miss)
    return _total(net.signals, at, units)
