"""The forward and backward passes of a left-to-right stochastic grammar.

`table[symbol, move, j]` is the probability that position j writes the symbol and moves on by 0, 1,
2 or 3 positions, and `stops[j]` that the string ends there. String s is
`codes[bounds[s]:bounds[s + 1]]`. Each step's probabilities are scaled to sum to 1.
"""

import math

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel, summing

MOVES = 4
MARGIN = MOVES - 1  # zeros before the positions of a forward row, and after a backward row's
_NEGLIGIBLE = 1e-200  # dropped, as subnormal numbers are slow and their reciprocals overflow


@summing
def _advance(table: FloatArray, before: FloatArray, after: FloatArray, scale: float) -> float:
    """One symbol forward. `table` has the margin too. Gives the sum of the new row."""
    total = 0.0
    for j in range(len(after) - MARGIN):
        value = scale * (
            before[j + 3] * table[0, j + 3]
            + before[j + 2] * table[1, j + 2]
            + before[j + 1] * table[2, j + 1]
            + before[j] * table[3, j]
        )
        value = value if value > _NEGLIGIBLE else 0.0
        after[j + MARGIN] = value
        total += value
    return total


@summing
def _begin(row: FloatArray) -> None:
    for j in range(len(row)):
        row[j] = 0.0
    row[MARGIN] = 1.0


@summing
def _dot(left: FloatArray, right: FloatArray) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@kernel
def log_probabilities(
    table: FloatArray,
    stops: FloatArray,
    codes: IntArray,
    bounds: IntArray,
    rows: FloatArray,
    out: FloatArray,
) -> None:
    """ln P(string), summed over all derivations. `rows` is two rows of zeros."""
    for s in range(len(bounds) - 1):
        _begin(rows[0])
        total, product, log, now = 1.0, 1.0, 0.0, 0
        for t in range(bounds[s], bounds[s + 1]):
            product *= total
            if product < 1e-200:
                log, product = log + math.log(product), 1.0
            total = _advance(table[codes[t]], rows[now], rows[1 - now], 1 / total)
            now = 1 - now
        out[s] = log + math.log(product) + math.log(_dot(rows[now], stops))


@kernel
def count_uses(
    table: FloatArray,
    stops: FloatArray,
    codes: IntArray,
    bounds: IntArray,
    forward: FloatArray,
    scales: FloatArray,
    backward: FloatArray,
    uses: FloatArray,
    ends: FloatArray,
) -> None:
    """Add the expected uses of each production to `uses` and `ends`, each over its probability.

    `forward` has a row of zeros for each symbol of the longest string and one more. `backward` is
    two rows of zeros, with a margin at either end.
    """
    width = len(stops)
    for s in range(len(bounds) - 1):
        first, length = bounds[s], bounds[s + 1] - bounds[s]
        _begin(forward[0])
        scale = 1.0
        for t in range(length):
            scales[t] = scale
            scale = 1 / _advance(table[codes[first + t]], forward[t], forward[t + 1], scale)
        last, now = forward[length], 0
        scale = 1 / _dot(last, stops)
        for j in range(width):
            backward[0, j] = stops[j] * scale if last[j] > 0 else 0.0
            ends[j] += last[j] * scale
        for t in range(length - 1, -1, -1):
            chances, used, here = table[codes[first + t]], uses[codes[first + t]], forward[t]
            later, earlier, scale = backward[now], backward[1 - now], scales[t]
            for move in range(MOVES):
                target, ahead = used[move], later[move:]
                for j in range(width):
                    target[j] += here[j] * scale * ahead[j]
            for j in range(width):
                value = scale * (
                    chances[0, j] * later[j]
                    + chances[1, j] * later[j + 1]
                    + chances[2, j] * later[j + 2]
                    + chances[3, j] * later[j + 3]
                )
                earlier[j] = value if here[j] > 0 and value > _NEGLIGIBLE else 0.0
            now = 1 - now
