"""The two rules that correct weights sample by sample: the perceptron's, and Widrow and Hoff's.

Weights are rows (w, bias) for d(x) = w·(x − mean) + bias. A correction adds (x − mean)/scale² to
w, which is the plain rule on standardised features without a standardised copy of the data.

The perceptron's pocket keeps the weights with the fewest training errors. The first corrections
are judged one by one. Later, one epoch's result is judged during the next, while each row is at
hand anyway.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, routine, summing
from patrec.kernels.pool import blocks, checkpoint
from patrec.kernels.tiles import Place, read_only

_BLOCK_WORK = 2**27  # multiplications between two looks for Ctrl-C
_ROWS_JUDGED_AT_ONCE = 4096  # in all, over the first corrections
_SNAPSHOT = 16  # steps between the weights that are averaged
_CACHED = 2**16  # cells of X
_AHEAD = 8  # shuffled rows are asked for this many steps early
_NEARLY, _LONGER = 0.005, 4  # so few errors hint at a thin gap, which gets so many times the wait

# Places in the array of counts.
EPOCH, PLACE, CORRECTIONS, EARLIER, WRONG, FEWEST, GAINED, SNAPSHOTS, RANDOM, DONE = range(10)


class Samples(NamedTuple):
    X: FloatArray
    mean: FloatArray
    inverse: FloatArray  # 1/scale
    is_plain: bool = False  # each mean is 0 and each scale 1, so they need not be read


class Rule(NamedTuple):
    rate: float
    margin: float
    fading: bool  # the margin is divided by the epoch's number, to let thin gaps be found
    one_rival: bool  # only the strongest loses
    shuffle: bool
    average: bool
    most_epochs: int
    patience: int  # epochs without progress
    persistence: int  # or this many steps over the number of errors, if that is more


class Weights(NamedTuple):
    current: FloatArray
    mean: FloatArray  # of the snapshots, in which later ones count for more
    judged: FloatArray
    pocket: FloatArray


class Run:
    """One perceptron in training. A single row of weights is positive for the target 1."""

    def __init__(
        self, samples: Samples, targets: IntArray, start: FloatArray, rule: Rule, seed: int
    ) -> None:
        """Rows with a negative target take no part."""
        self.samples, self.targets, self.rule = samples, targets.astype(np.int32), rule
        self.order = np.flatnonzero(targets >= 0).astype(np.uint32)  # unsigned: faster to index by
        self.weights = Weights(start.copy(), start.copy(), start.copy(), start.copy())
        self.counts = np.zeros(DONE + 1, np.int64)
        self.counts[FEWEST], self.counts[RANDOM] = len(self.order), seed

    def corrections(self) -> Iterator[tuple[int, int]]:
        """Pause after each correction, with its epoch (from 1) and its row."""
        while not self.counts[DONE]:
            before = self.counts[CORRECTIONS]
            self._advance(pause=True)
            if self.counts[CORRECTIONS] > before:
                yield int(self.counts[EPOCH]) + 1, int(self.order[self.counts[PLACE] - 1])

    def finish(self) -> None:
        while not self.counts[DONE]:
            self._advance(pause=False)

    def _advance(self, pause: bool) -> None:
        checkpoint()
        steps = 1 + _BLOCK_WORK // (self.weights.current.size + 32)
        values = np.empty(len(self.weights.current))
        _advance(
            self.samples,
            self.targets,
            self.order,
            self.rule,
            self.weights,
            self.counts,
            values,
            steps,
            pause,
        )


def means_and_variances(X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Of the columns, in one pass. Extreme units overflow, or leave a variance of NaN."""
    sums = np.zeros((2, X.shape[1]))
    _add_offsets(read_only(X), sums[0], sums[1])
    mean, square = sums / len(X)
    square[(square < 1e-280) & (mean != 0)] = np.nan
    with np.errstate(all="ignore"):
        return X[0] + mean, np.maximum(square - mean * mean, 0)


def widrow_hoff_epoch(
    samples: Samples, targets: FloatArray, order: IntArray, rate: float, weights: FloatArray
) -> float:
    """w += rate·(target − d(x))·x for each row in turn. Gives the mean squared error met."""
    spans = blocks(len(order), 1 + _BLOCK_WORK // (weights.size + 32))
    total = sum(_widrow_hoff(samples, targets, order[span], rate, weights) for span in spans)
    return total / targets.size


@kernel
def _advance(
    samples: Samples,
    targets: IntArray,
    order: IntArray,
    rule: Rule,
    weights: Weights,
    counts: IntArray,
    values: FloatArray,
    steps: int,
    pause: bool,
) -> None:
    count = len(order)
    while steps > 0 and not counts[DONE]:
        if counts[PLACE] == count:
            _end_epoch(rule, weights, counts, count)
            continue
        if counts[PLACE] == 0 and rule.shuffle and counts[EPOCH] < rule.most_epochs:
            _shuffle(order, counts)
        stop = min(count, counts[PLACE] + steps)
        is_early = (counts[CORRECTIONS] + 1) * count <= _ROWS_JUDGED_AT_ONCE
        steps -= stop - counts[PLACE] if not (is_early or pause) else 1
        before = counts[CORRECTIONS]
        _visit(samples, targets, order, rule, weights, counts, values, stop, is_early or pause)
        if counts[CORRECTIONS] > before:
            if is_early:
                wrong, current = 0, weights.current
                for row in order:
                    wrong += not _leads(samples, row, targets[row], current, current, values)[0] > 0
                    if wrong > counts[FEWEST]:
                        break
                _offer(weights.current, wrong, weights, counts)
            if pause:
                return
        elif is_early or pause:
            steps -= count


@routine
def _visit(
    samples: Samples,
    targets: IntArray,
    order: IntArray,
    rule: Rule,
    weights: Weights,
    counts: IntArray,
    values: FloatArray,
    stop: int,
    until_corrected: bool,
) -> None:
    """Go on through the rows, up to the place `stop`."""
    current, is_learning = weights.current, counts[EPOCH] < rule.most_epochs
    margin = rule.margin / (counts[EPOCH] + 1) if rule.fading else rule.margin
    wrong = corrections = 0
    width = samples.X.shape[1]
    fetched = min(width + 7, 256) if samples.X.size > _CACHED else 0
    for place in range(max(counts[PLACE], 0), stop):
        row, later = order[place], order[np.uint64(min(place + _AHEAD, stop - 1))]
        feature = 0
        while feature < fetched:
            _prefetch(samples.X, np.int64(later) * width + feature)
            feature += 8
        target = targets[row]
        lead, judged_lead = _leads(samples, row, target, current, weights.judged, values)
        wrong += not judged_lead > 0
        if rule.average and place % _SNAPSHOT == 0:
            _snapshot(weights, counts)
        if is_learning and not lead > margin:
            if len(current) == 1:
                _add(samples, row, rule.rate * (2 * target - 1), current, np.int64(0))
            else:
                _add(samples, row, rule.rate, current, np.int64(target))
                reach = lead if rule.one_rival else margin
                for rival in range(len(current)):
                    if rival != target and values[target] - values[rival] <= reach:
                        _add(samples, row, -rule.rate, current, rival)
                        if rule.one_rival:
                            break
            corrections += 1
            if until_corrected:
                stop = place + 1
                break
    counts[PLACE] = stop
    counts[WRONG] += wrong
    counts[CORRECTIONS] += corrections


@routine
def _end_epoch(rule: Rule, weights: Weights, counts: IntArray, count: int) -> None:
    _offer(weights.judged, counts[WRONG], weights, counts)
    if counts[EPOCH] == rule.most_epochs:  # this pass only judged the last epoch's result
        counts[DONE] = 1
        return
    counts[EPOCH] += 1
    if counts[CORRECTIONS] == counts[EARLIER]:
        _offer(weights.current, np.int64(0), weights, counts)
        counts[DONE] = 1
    idle = counts[EPOCH] - counts[GAINED]
    if 0 < counts[FEWEST] <= _NEARLY * count:
        idle //= _LONGER
    if idle > rule.patience and (
        counts[FEWEST] == 0 or idle * count * counts[FEWEST] > rule.persistence
    ):
        counts[DONE] = 1
    _copy(weights.mean if rule.average else weights.current, weights.judged)
    counts[PLACE], counts[WRONG], counts[EARLIER] = 0, 0, counts[CORRECTIONS]


@routine
def _offer(candidate: FloatArray, wrong: Place, weights: Weights, counts: IntArray) -> None:
    if wrong < 0.95 * counts[FEWEST]:
        counts[GAINED] = counts[EPOCH]
    if wrong <= counts[FEWEST]:
        counts[FEWEST] = wrong
        _copy(candidate, weights.pocket)


@inlined
def _leads(
    samples: Samples,
    row: int,
    target: int,
    first: FloatArray,
    second: FloatArray,
    values: FloatArray,
) -> tuple[float, float]:
    """By how much the target's d(x) exceeds all others, under two sets of weights.

    With several planes, `values` gets each d(x) of the first set.
    """
    if len(first) == 1:
        one, other = _evaluate(samples, row, first, second, np.int64(0))
        return one * (2 * target - 1), other * (2 * target - 1)
    own = rival = own_too = rival_too = -np.inf
    for plane in range(len(first)):
        one, other = _evaluate(samples, row, first, second, plane)
        values[plane] = one
        if plane == target:
            own, own_too = one, other
        rival = max(rival, -np.inf if plane == target else one)
        rival_too = max(rival_too, -np.inf if plane == target else other)
    return own - rival, own_too - rival_too


@summing
def _evaluate(
    samples: Samples, row: int, first: FloatArray, second: FloatArray, plane: Place
) -> tuple[float, float]:
    width = np.uint64(samples.X.shape[1])
    one = other = 0.0
    for feature in range(width):
        offset = samples.X[row, feature]
        if not samples.is_plain:
            offset -= samples.mean[feature]
        one += first[plane, feature] * offset
        other += second[plane, feature] * offset
    return one + first[plane, width], other + second[plane, width]


@inlined
def _add(samples: Samples, row: int, amount: float, weights: FloatArray, plane: Place) -> None:
    width = samples.X.shape[1]
    if samples.is_plain:
        for feature in range(width):
            weights[plane, feature] += amount * samples.X[row, feature]
    else:
        for feature in range(width):
            standard = (samples.X[row, feature] - samples.mean[feature]) * samples.inverse[feature]
            weights[plane, feature] += amount * standard * samples.inverse[feature]
    weights[plane, width] += amount


@inlined
def _snapshot(weights: Weights, counts: IntArray) -> None:
    share = 3 / (counts[SNAPSHOTS] + 3)  # so the k-th counts as k²
    counts[SNAPSHOTS] += 1
    current, mean = weights.current, weights.mean
    for plane in range(mean.shape[0]):
        for place in range(mean.shape[1]):
            mean[plane, place] += share * (current[plane, place] - mean[plane, place])


@routine
def _copy(source: FloatArray, copy: FloatArray) -> None:
    for plane in range(source.shape[0]):
        for place in range(source.shape[1]):
            copy[plane, place] = source[plane, place]


@routine
def _shuffle(order: IntArray, counts: IntArray) -> None:
    """Fisher and Yates's, on Knuth's linear congruential generator."""
    state = np.uint64(counts[RANDOM])
    step = 1 if counts[EPOCH] == 0 else 7  # later, moving some of the rows serves as well
    for place in range(counts[EPOCH] % step, len(order), step):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = (state >> np.uint64(32)) * np.uint64(place + 1) >> np.uint64(32)
        order[place], order[other] = order[other], order[place]
    counts[RANDOM] = np.int64(state)


@kernel
def _add_offsets(X: FloatArray, sums: FloatArray, squares: FloatArray) -> None:
    for row in range(X.shape[0]):
        for feature in range(X.shape[1]):
            offset = X[row, feature] - X[0, feature]  # a constant column gives exactly 0
            sums[feature] += offset
            squares[feature] += offset * offset


@kernel
def _widrow_hoff(
    samples: Samples, targets: FloatArray, order: IntArray, rate: float, weights: FloatArray
) -> float:
    total, width = 0.0, samples.X.shape[1]
    for row in order:
        length = 1.0
        for feature in range(width):
            offset = samples.X[row, feature] - samples.mean[feature]
            length += (offset * samples.inverse[feature]) ** 2
        for plane in range(len(weights)):
            error = targets[row, plane] - _evaluate(samples, row, weights, weights, plane)[0]
            total += error * error
            # A rate of 1/‖x‖² removes this row's error; a higher one would overshoot.
            _add(samples, row, min(rate, 1 / length) * error, weights, plane)
    return total


def _prefetching(_: Any, array: Any, place: Any) -> Any:
    """Ask for the cache line at a place of the flattened array. One past its end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, data
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return types.none(array, types.int64), generate


_prefetch: Callable[[FloatArray, int], None] = intrinsic(_prefetching)
