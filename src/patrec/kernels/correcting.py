"""The cheapest derivation of a string, where symbols may be changed, missing or extra.

Each such error costs `penalty`, and each rule its weight, which is not negative. `rules` has the
columns head, first and second. Tables of choices hold a rule's number, and are read by the caller.
"""

import math

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel

NONE = -1  # in a rule: no symbol
EXTRA = -1  # among the choices: pass over a symbol of the string


@inlined
def _column(
    rules: IntArray,
    weights: FloatArray,
    penalty: float,
    symbol: int,
    later: FloatArray,
    costs: FloatArray,
    choices: IntArray,
) -> None:
    """`costs[A]` of deriving the rest of the string from A. State 0 is the end of a derivation."""
    for state in range(len(costs)):
        costs[state], choices[state] = later[state] + penalty, EXTRA
    if symbol == NONE:
        costs[0] = 0.0
    for rule in range(len(rules)):
        head, written = rules[rule, 0], rules[rule, 1]
        cost = weights[rule] + later[rules[rule, 2]] + (0.0 if written == symbol else penalty)
        if cost < costs[head] and written != NONE:
            costs[head], choices[head] = cost, 2 * rule + 1
    for _ in range(len(costs)):  # Bellman-Ford, over the rules that use up nothing of the string
        improved = False
        for rule in range(len(rules)):
            head = rules[rule, 0]
            cost = weights[rule] + costs[rules[rule, 2]]
            cost += 0.0 if rules[rule, 1] == NONE else penalty
            if cost < costs[head]:
                costs[head], choices[head], improved = cost, 2 * rule, True
        if not improved:
            break


@kernel
def correct_linear(
    rules: IntArray,
    weights: FloatArray,
    penalty: float,
    codes: IntArray,
    start: int,
    stop: int,
    costs: FloatArray,
    choices: IntArray,
) -> None:
    """For rules A → a B and A → B: the columns from `stop` − 1 down to `start`.

    `codes` ends in NONE, and `costs` is two rows, infinite at first. A choice is twice the rule's
    number, plus 1 if it uses up a symbol.
    """
    for i in range(stop - 1, start - 1, -1):
        _column(rules, weights, penalty, codes[i], costs[1 - i % 2], costs[i % 2], choices[i])


@kernel
def correct_spans(
    pairs: IntArray,
    weights: FloatArray,
    units: IntArray,
    unit_weights: FloatArray,
    length: int,
    costs: FloatArray,
    choices: IntArray,
    splits: IntArray,
) -> None:
    """Cocke-Younger-Kasami for rules A → B C and A → B: all spans of one length.

    The span from i to j is at `[A, i, j]`, and in `costs` also at `[A, j, i]`, so that both halves
    of a split are read along rows. The caller has filled in the terminals. Units are numbered
    after the pairs.
    """
    for i in range(costs.shape[1] - length):
        j = i + length
        for rule in range(len(pairs)):
            head, left, right = pairs[rule, 0], costs[pairs[rule, 1], i], costs[pairs[rule, 2], j]
            least, split = math.inf, 0
            for k in range(i + 1, j):
                if left[k] + right[k] < least:
                    least, split = left[k] + right[k], k
            if least + weights[rule] < costs[head, i, j]:
                costs[head, i, j] = least + weights[rule]
                choices[head, i, j], splits[head, i, j] = rule, split
        for _ in range(len(costs)):
            improved = False
            for unit in range(len(units)):
                head, cost = units[unit, 0], unit_weights[unit] + costs[units[unit, 1], i, j]
                if cost < costs[head, i, j]:
                    costs[head, i, j], choices[head, i, j] = cost, len(pairs) + unit
                    improved = True
            if not improved:
                break
        for symbol in range(len(costs)):
            costs[symbol, j, i] = costs[symbol, i, j]
