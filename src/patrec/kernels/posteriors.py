"""From ln (prior · density), as classes × rows, to posteriors and the best class."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.vector import LANES, full, load, maximum, minimum, store, where, widen

_CLOSE = 1e-12  # scores that differ by more have different posteriors
_FLOOR = -700.0  # below it exp is slow, as it underflows
_NEGLIGIBLE = 1e-303  # just above exp of that


def to_log_posteriors(joint: FloatArray) -> FloatArray:
    """In place.

    >>> np.exp(to_log_posteriors(np.log([[1.0], [3.0]])))
    array([[0.25],
           [0.75]])
    """
    joint -= joint.max(axis=0)
    joint -= np.log(np.exp(np.maximum(joint, -50)).sum(axis=0))  # exp is slow where it underflows
    return joint


def to_posteriors(joint: FloatArray) -> FloatArray:
    """In place. The rows fill whole panels."""
    _below_the_largest(joint)
    _normalise(np.exp(joint, out=joint))
    return joint


def most_probable(joint: FloatArray) -> IntArray:
    """The first class of the largest posterior. The rows fill whole panels."""
    best, lead = np.empty((2, joint.shape[1]))
    _best(joint, best, lead)
    if lead.min() < _CLOSE:
        close = lead < _CLOSE
        best[close] = to_posteriors(joint)[:, close].argmax(axis=0)
    return best.astype(np.intp)


@kernel
def _below_the_largest(joint: FloatArray) -> None:
    for column in range(0, joint.shape[1], LANES):
        top = load(joint, (0, column))
        for k in range(1, len(joint)):
            top = maximum(load(joint, (k, column)), top)
        for k in range(len(joint)):
            store(joint, (k, column), maximum(load(joint, (k, column)) - top, _FLOOR))


@kernel
def _normalise(odds: FloatArray) -> None:
    zero = widen(full(0.0))
    for column in range(0, odds.shape[1], LANES):
        total = zero
        for k in range(len(odds)):
            total = total + load(odds, (k, column))
        share = 1.0 / total
        for k in range(len(odds)):
            odd = load(odds, (k, column))
            store(odds, (k, column), where(odd > _NEGLIGIBLE, odd, zero) * share)


@kernel
def _best(joint: FloatArray, best: FloatArray, lead: FloatArray) -> None:
    zero = widen(full(0.0))
    for column in range(0, joint.shape[1], LANES):
        top, second, place = load(joint, (0, column)), zero - np.inf, zero
        for k in range(1, joint.shape[0]):
            value = load(joint, (k, column))
            place = where(value > top, zero + k, place)
            second = maximum(minimum(value, top), second)
            top = maximum(value, top)
        store(best, column, place)
        store(lead, column, top - second)
