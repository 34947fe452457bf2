"""Training dense layers: block after block of rows, with a step after each batch.

The objective is E = error + c·alpha·‖W‖²/2. The error is the mean log loss, with c = 1/rows, or the
mean squared error, with c = 2/(rows·outputs). So ∂E/∂W = c·(G + alpha·W). A batch estimates that
from its own rows and their share of the penalty.

A small network runs many epochs in one call. A wide one has each block spread over the threads.
Every sum is taken in the same order either way.
"""

import math
from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel, routine, summing
from patrec.kernels.layers import (
    SIGNALS,
    SOFTMAX,
    STRIDE,
    TINY,
    UNITS,
    WEIGHTS,
    Examples,
    Net,
    accumulate,
    flushed,
    propagate,
    transpose,
    zeros,
)
from patrec.kernels.pool import blocks, checkpoint, parallel_map, thread_count
from patrec.kernels.tiles import Place
from patrec.kernels.vector import LANES, fma, full, load, store

ERROR, GRADIENT, CLASSIC, ADAM = range(4)  # the first two take no step
CONSTANT, ADAPTIVE, COSINE = range(3)
GROWTH, SHRINKAGE, MOST_RISE = 1.05, 0.7, 1.04  # of the adaptive rate
BLOCK_ROWS = 256

_ROW, _EPOCH, _STEP, _RANDOM, _ENDED = range(5)  # `State.counts`
_RATE, _SUM, _ERROR, _OBJECTIVE, _UNDONE = range(5)  # `State.values`
_WARM_UP = 0.03  # the share of a cosine schedule in which the rate rises
_BETA_2, _EPSILON = 0.999, 1e-8  # Adam's
_FASTEST = 1e30
_WORK_IN_A_CALL = 2**30  # weights × rows: about a tenth of a second
_WORK_FOR_THREADS = 2**23
_NOISES = 2**14


class Rule(NamedTuple):
    solver: int
    batch: int
    alpha: float = 0.0
    schedule: int = CONSTANT
    rate: float = 0.0
    momentum: float = 0.0  # η, or Adam's β₁
    noise: float = 0.0
    steps: float = 1.0  # in all, for the cosine
    goal: float = -1.0
    shuffle: bool = False

    @property
    def is_planned(self) -> bool:
        """Whether the last epoch is where the schedule ends, rather than where it is cut off."""
        return self.schedule == COSINE


class State(NamedTuple):
    counts: IntArray
    values: FloatArray
    order: IntArray
    labels: IntArray  # of the block
    noises: FloatArray
    velocity: FloatArray  # Δw, or Adam's mean gradient
    memory: FloatArray  # the gradient before the step, or Adam's mean squared gradient
    former: FloatArray  # the weights before the step


class Run:
    """One solver on one set of examples. It changes the weights of `net`."""

    def __init__(
        self, net: Net, examples: Examples, rule: Rule, seed: int = 0, n_jobs: int | None = 1
    ) -> None:
        self.net, self.examples, self.rule, self.n_jobs = net, examples, rule, n_jobs
        count, width = examples.X.shape
        noises = np.zeros(_NOISES + width + LANES if rule.noise else 0, np.float32)
        if rule.noise:
            np.random.default_rng(seed).standard_normal(dtype=np.float32, out=noises)
        needed = rule.solver >= CLASSIC, rule.solver >= CLASSIC, rule.solver == CLASSIC
        self.state = State(
            np.array([0, 0, 0, seed, 0], np.int64),
            np.array([rule.rate, 0, np.inf, np.inf, 0]),
            np.arange(count),
            np.zeros(len(net.errors), np.int64),
            noises,
            *(zeros(len(net.weights) * each) for each in needed),
        )

    @property
    def rate(self) -> float:
        return float(self.state.values[_RATE])

    @property
    def was_undone(self) -> bool:
        return bool(self.state.values[_UNDONE])

    @property
    def objective(self) -> float:
        return float(self.state.values[_OBJECTIVE])

    @property
    def weights(self) -> FloatArray:
        """Those that the last error is of. The classic solver has a next step ready in `net`."""
        return self.state.former if self.rule.solver == CLASSIC else self.net.weights

    def epochs(self, count: int) -> FloatArray:
        """The error of each; of fewer, if one reaches the goal or is not finite."""
        net, counts, errors = self.net, self.state.counts, np.empty(count)
        work = len(net.weights) * min(self.rule.batch, len(net.errors))
        threads = thread_count(self.n_jobs) if work >= _WORK_FOR_THREADS else 1
        counts[_EPOCH] = counts[_ENDED] = 0
        while not counts[_ENDED]:
            checkpoint()
            if threads > 1:
                self._spread_block(errors, min(threads, 2 * work // _WORK_FOR_THREADS))
            else:
                most = 1 + _WORK_IN_A_CALL // (work + 32 * len(net.weights) + 2**14)
                _advance(net, self.examples, self.rule, self.state, errors, most)
        return errors[: counts[_EPOCH]]

    def _spread_block(self, errors: FloatArray, threads: int) -> None:
        net, rule, state = self.net, self.rule, self.state
        count, adds = _gather(net, self.examples, rule, state)
        learns, shares = rule.solver != ERROR, blocks(count, -(-count // threads))
        parallel_map(
            lambda s: propagate(net, state.labels, s.start, s.stop, learns), shares, threads
        )
        if learns:
            parallel_map(
                lambda p: accumulate(net, count, adds, p, threads), range(threads), threads
            )
        _settle(net, rule, state, errors, count)


@kernel
def _advance(
    net: Net, examples: Examples, rule: Rule, state: State, errors: FloatArray, most: int
) -> None:
    for _ in range(most):
        count, adds = _gather(net, examples, rule, state)
        propagate(net, state.labels, np.int64(0), count, rule.solver != ERROR)
        if rule.solver != ERROR:
            accumulate(net, count, adds, np.int64(0), np.int64(1))
        _settle(net, rule, state, errors, count)
        if state.counts[_ENDED]:
            return


@routine
def _draw(counts: IntArray, limit: Place) -> int:
    """A random number below `limit`, by Knuth's 64-bit congruence."""
    counts[_RANDOM] = counts[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return ((counts[_RANDOM] >> 33) & 0x7FFFFFFF) * limit >> 31  # type: ignore[no-any-return]


@kernel
def _gather(net: Net, examples: Examples, rule: Rule, state: State) -> tuple[int, bool]:
    """Put the next block in place. Gives its rows, and whether it goes on with a batch."""
    X, layout, order, first = examples.X, net.layout, state.order, state.counts[_ROW]
    begun, last = first % rule.batch, len(layout) - 1
    count = min(len(net.errors), rule.batch - begun, len(X) - first)
    if not begun and rule.solver != ERROR:
        transpose(layout, net.weights, net.transposed)
    for place in range(first, first + count * rule.shuffle):
        other = place + _draw(state.counts, len(X) - place)
        order[place], order[other] = order[other], order[place]
    for row in range(count):
        sample, at = order[first + row], row * layout[0, STRIDE]
        state.labels[row] = label = examples.labels[sample]
        for feature in range(X.shape[1]):
            net.signals[np.uint64(at + feature)] = X[sample, feature]
        if rule.noise:
            shift = _draw(state.counts, np.int64(_NOISES))
            for lane in range(0, X.shape[1], LANES):
                noise = load(state.noises, shift + lane)
                store(net.signals, at + lane, fma(noise, rule.noise, load(net.signals, at + lane)))
        net.signals[at + X.shape[1]] = 1
        at = layout[last, SIGNALS] + row * layout[last, STRIDE]
        store(net.deltas, at + (layout[last, UNITS] - 1) // LANES * LANES, full(0.0))
        for unit in range(layout[last, UNITS]):
            net.deltas[np.uint64(at + unit)] = examples.targets[label, unit]
    return count, begun > 0


@kernel
def _settle(net: Net, rule: Rule, state: State, errors: FloatArray, count: int) -> None:
    """Count a block in. Take a step if it ends a batch, and note the error if it ends an epoch."""
    counts, values, total = state.counts, state.values, len(state.order)
    for row in range(count):
        values[_SUM] += net.errors[row]
    counts[_ROW] += count
    if counts[_ROW] % rule.batch and counts[_ROW] < total:
        return
    outputs = 1 if net.output == SOFTMAX else net.layout[-1, UNITS]
    error = values[_SUM] / (total * outputs)
    if rule.solver != ERROR:
        # A short last batch takes a short step, so that every row weighs the same.
        share = ((counts[_ROW] - 1) % rule.batch + 1) / total
        factor = (1 if net.output == SOFTMAX else 2) / (rule.batch * outputs)
        _finish_gradient(net.layout, net.weights, net.gradient, factor, rule.alpha * share)
        if rule.solver == ADAM:
            _adam_step(net.weights, net.gradient, rule, state)
        else:
            objective = error + factor * rule.alpha * _squares(net.layout, net.weights) / 2
            if rule.solver == CLASSIC:
                error = _classic_step(net.weights, net.gradient, rule, state, error, objective)
            else:
                values[_OBJECTIVE] = objective
    if counts[_ROW] == total:
        errors[counts[_EPOCH]] = error
        counts[_EPOCH] += 1
        counts[_ROW] = values[_SUM] = 0
        counts[_ENDED] = counts[_EPOCH] == len(errors) or not rule.goal < error < np.inf


@routine
def _finish_gradient(
    layout: IntArray, weights: FloatArray, gradient: FloatArray, factor: float, alpha: float
) -> None:
    """G becomes c·(G + alpha·W). Biases, the last row of each panel, bear no penalty."""
    for layer in range(1, len(layout)):
        inputs, at = layout[layer - 1, UNITS], layout[layer, WEIGHTS]
        for _ in range(0, layout[layer, UNITS], LANES):
            for row in range(inputs + 1):
                pull = alpha if row < inputs else 0.0
                store(gradient, at, fma(load(weights, at), pull, load(gradient, at)) * factor)
                at += LANES


@summing
def _squares(layout: IntArray, weights: FloatArray) -> float:
    total = np.float32(0)
    for layer in range(1, len(layout)):
        size, at = layout[layer - 1, UNITS] * LANES, layout[layer, WEIGHTS]
        for _ in range(0, layout[layer, UNITS], LANES):
            for place in range(size):
                total += weights[np.uint64(at + place)] * weights[np.uint64(at + place)]
            at += size + LANES
    return float(total)


@routine
def _classic_step(
    weights: FloatArray,
    gradient: FloatArray,
    rule: Rule,
    state: State,
    error: float,
    objective: float,
) -> float:
    """Judge the last step, and take the next: Δw ← η·Δw − α·(1 − η)·∂E/∂w.

    A step that is undone has moved nothing, so its Δw is 0. Gives the error that stands.
    """
    values, change, slopes, former = state.values, state.velocity, state.memory, state.former
    adapts = rule.schedule == ADAPTIVE and state.counts[_STEP] > 0
    state.counts[_STEP] += 1
    values[_UNDONE] = adapts and not objective <= values[_OBJECTIVE] * MOST_RISE
    if values[_UNDONE]:
        values[_RATE] *= SHRINKAGE
    else:
        if adapts and objective < values[_OBJECTIVE]:
            values[_RATE] = min(values[_RATE] * GROWTH, _FASTEST)
        values[_ERROR], values[_OBJECTIVE] = error, objective
        for place in range(0, len(weights), LANES):
            store(former, place, load(weights, place))
            store(slopes, place, load(gradient, place))
    momentum = 0.0 if values[_UNDONE] else rule.momentum
    pace = values[_RATE] * (1 - rule.momentum)
    for place in range(0, len(weights), LANES):
        step = flushed(load(change, place) * momentum - load(slopes, place) * pace)
        store(change, place, step)
        store(weights, place, load(former, place) + step)
    return float(values[_ERROR])


@routine
def _adam_step(weights: FloatArray, gradient: FloatArray, rule: Rule, state: State) -> None:
    """Kingma and Ba's: w ← w − rate · mean(g) / √mean(g²), by running means."""
    state.counts[_STEP] += 1
    step, rate = float(state.counts[_STEP]), rule.rate
    if rule.schedule == COSINE:
        rate *= min(1.0, step / (_WARM_UP * rule.steps))
        rate *= (1 + math.cos(math.pi * (step - 1) / rule.steps)) / 2
    state.values[_RATE] = rate
    pace = np.float32(rate * math.sqrt(1 - _BETA_2**step) / (1 - rule.momentum**step))
    first, second = np.float32(1 - rule.momentum), np.float32(1 - _BETA_2)
    epsilon, tiny, zero = np.float32(_EPSILON), np.float32(TINY), np.float32(0)
    means, squares = state.velocity, state.memory
    for place in range(len(weights)):
        slope = gradient[place]
        slope = zero if abs(slope) < tiny else slope
        mean = means[place] + first * (slope - means[place])
        square = max(squares[place] + second * (slope * slope - squares[place]), np.float32(1e-30))
        weight = weights[place] - pace * mean / (np.sqrt(square) + epsilon)
        means[place], squares[place] = zero if abs(mean) < tiny else mean, square
        weights[place] = zero if abs(weight) < tiny else weight
