"""Telling a stored pattern from the other states in which a Hopfield network comes to rest."""

import numpy as np

from patrec.arrays import Array, IntArray

STORED, INVERSE, MIXTURE, OTHER = "stored", "inverse", "mixture", "other"
_MOST_MIXED = 7


def identified(states: Array, patterns: Array) -> tuple[Array, IntArray, IntArray]:
    """Each ±1 state's kind, the pattern that it or its inverse is nearest to, and its distance.

    A mixture is sign(± x₁ ± x₂ ± x₃ …) of the 3, 5 or 7 patterns that it overlaps most.

    >>> patterns = np.array([[1, 1, 1, -1], [1, 1, -1, 1], [1, -1, 1, 1]])
    >>> identified(np.array([[1, 1, -1, 1], [-1, -1, -1, 1], [1, 1, 1, 1]]), patterns)[0].tolist()
    ['stored', 'inverse', 'mixture']
    """
    overlaps = states.astype(np.float32) @ patterns.T.astype(np.float32)
    rows, size = np.arange(len(states)), states.shape[1]
    strengths = np.abs(overlaps) + 0.5 * (overlaps > 0)  # a pattern goes before an equal inverse
    nearest = strengths.argmax(axis=1)
    kinds, sums = np.full(len(states), OTHER, object), np.zeros(states.shape, np.float32)
    for count in range(1, min(_MOST_MIXED, len(patterns)) + 1):
        strongest = strengths.argmax(axis=1)
        strengths[rows, strongest] = -1
        sums += np.sign(overlaps[rows, strongest])[:, None] * patterns[strongest]
        if count % 2:
            kinds[(np.sign(sums) == states).all(axis=1)] = MIXTURE
    distances = (size - overlaps[rows, nearest]).astype(np.int64) // 2
    kinds[distances == 0], kinds[distances == size] = STORED, INVERSE
    return kinds, nearest, distances
