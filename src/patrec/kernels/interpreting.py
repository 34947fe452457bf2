"""One compiled interpreter for all programs. `assembling` writes its instructions.

An instruction is a row: what to do, where the result goes, its size, and numbers of its own.
All operands lie in one working vector, each in whole SIMD vectors, whose spare lanes hold rubbish.
An elementwise operand is a place and a flag: 1 for a vector, and 0 for one number.
"""

from patrec.arrays import FloatArray, IntArray
from patrec.kernels import elementary, stepping
from patrec.kernels.compiling import inlined, kernel, routine
from patrec.kernels.vector import LANES, Lanes, load, maximum, minimum, spread, store, where

(ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM, LESS, EQUAL, WHERE) = range(9)
(ABS, EXP, LOG, SQRT, TANH, ROUND, SINGLE) = range(9, 16)
(SUM, MIN, MAX, ARGMAX) = range(16, 20)
(COPY, GATHER, RANK, SMALLEST, PANELS, ROWS, SPARSE, DISTANCES, HULL, TREES, FILL) = range(20, 31)
(BEGIN, REPEAT) = range(31, 33)
WIDTH = 12  # of an instruction


@inlined
def _operand(work: FloatArray, place: int, is_vector: int, first: int) -> Lanes:
    return load(work, place + first) if is_vector else spread(work, place)


@inlined
def _elementwise(step: IntArray, work: FloatArray) -> None:
    action, zero = step[0], elementary.zeros()
    for first in range(0, step[2], LANES):
        a, b = _operand(work, step[3], step[4], first), _operand(work, step[5], step[6], first)
        if action == ADD:
            a = a + b
        elif action == SUBTRACT:
            a = a - b
        elif action == MULTIPLY:
            a = a * b
        elif action == DIVIDE:
            a = a / b
        elif action == MINIMUM:
            a = minimum(a, b)
        elif action == MAXIMUM:
            a = maximum(a, b)
        elif action == LESS:
            a = where(a < b, zero + 1.0, zero)
        elif action == EQUAL:
            a = where(elementary.equal(a, b), zero + 1.0, zero)
        elif action == WHERE:
            a = where(elementary.equal(a, zero), _operand(work, step[7], step[8], first), b)
        elif action == ABS:
            a = elementary.absolute(a)
        elif action == EXP:
            a = elementary.exp(a)
        elif action == LOG:
            a = elementary.log(a)
        elif action == SQRT:
            a = elementary.root(a)
        elif action == TANH:
            a = elementary.tanh(a)
        elif action == ROUND:
            a = elementary.rounded(a)
        else:
            a = elementary.single(a)
        store(work, step[1] + first, a)


@inlined
def _reduced(action: int, x: FloatArray) -> float:
    result, place = x[0], 0
    for i in range(1, len(x)):
        if action == SUM:
            result += x[i]
        elif (x[i] < result) if action == MIN else (x[i] > result):
            result, place = x[i], i
    return place if action == ARGMAX else result


@inlined
def _rank(table: FloatArray, value: float) -> int:
    low, span = 0, len(table)
    while span > 1:
        low += (table[low + span // 2] < value) * (span // 2)
        span -= span // 2
    return low + int(table[low] < value)


@routine
def _other(
    step: IntArray, words: IntArray, singles: FloatArray, doubles: FloatArray, work: FloatArray
) -> None:
    """The first operand is x, as a place and a size. The last number is the place of scratch."""
    action, size, width, a, b, c, d = step[0], step[2], step[4], step[5], step[6], step[7], step[8]
    out, x = work[step[1] : step[1] + size], work[step[3] : step[3] + width]
    scratch = work[step[WIDTH - 1] :]
    if action <= ARGMAX:
        for i in range(size):
            out[i] = _reduced(action, x[i * a : (i + 1) * a])
    elif action == COPY:
        for i in range(size):
            out[i] = x[i]
    elif action == GATHER:
        for i in range(size):
            out[i] = x[int(work[a + i])]
    elif action == RANK:
        for i in range(size):
            out[i] = _rank(doubles[a : a + b], x[i])
    elif action == SMALLEST:
        stepping.smallest(x, out, scratch)
    elif action == PANELS:
        stepping.products(singles, doubles, a, x, out)
    elif action == ROWS:
        for i in range(size):
            out[i] = stepping.dot(x, doubles[a + i * width :])
    elif action == SPARSE:
        for i in range(size):
            first = words[a + i]
            out[i] = stepping.scattered_dot(
                x, words[b + first : b + words[a + i + 1]], doubles[c + first :]
            )
    elif action == DISTANCES:
        stepping.distances(singles, doubles, a, x, out)
    elif action == HULL:
        for i in range(size):
            first, stop = words[b + i], words[b + i + 1]
            found, rest = scratch[: min(c, stop - first)], scratch[-(-c // LANES) * LANES :]
            stepping.smallest(work[d + first : d + stop], found, rest)
            out[i] = stepping.hull(singles, doubles, a, first, found, doubles[step[9]], x, rest)
    elif action == TREES:
        stepping.trees(words[a : a + b], words[c:], singles[c:], doubles[d:], x, out, scratch)
    else:
        has_gaps = False
        for i in range(size):
            out[i], has_gaps = x[i], has_gaps or work[d + i] != 0
        if has_gaps:
            draw = int(work[step[9]])
            stepping.fill(singles, doubles, a, b, c, draw, work[d:], out, scratch)


@kernel
def interpret(
    steps: IntArray,
    words: IntArray,
    singles: FloatArray,
    doubles: FloatArray,
    work: FloatArray,
    X: FloatArray,
    results: FloatArray,
) -> float:
    """`work` begins with a row of X and ends with one of `results`. Sums their last column."""
    total, width = 0.0, results.shape[1]
    for row in range(len(X)):
        for j in range(X.shape[1]):
            work[j] = X[row, j]
        at = turn = 0
        while at < len(steps):
            step = steps[at]
            at += 1
            if step[0] <= SINGLE:
                _elementwise(step, work)
            elif step[0] < BEGIN:
                _other(step, words, singles, doubles, work)
            else:  # the turn's place, the condition's, the number of turns, and where to jump
                turn = 0 if step[0] == BEGIN else turn + 1
                work[step[1]] = turn
                if (not work[step[2]]) if step[0] == BEGIN else turn < step[3]:
                    at = step[4]
        for j in range(width):
            results[row, j] = work[len(work) - width + j]
        total += work[len(work) - 1]
    return total
