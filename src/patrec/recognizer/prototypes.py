"""The Hamming network's textbook case: one pattern a class, and none to spare for validation.

Confidence and typicality then come from the network's own assumption, that a tenth of the bits are
wrong.
"""

import numpy as np
from scipy.special import bdtr, bdtrc

from patrec.arrays import FloatArray
from patrec.kernels.pool import blocks
from patrec.neural.hamming import WRONG_BITS, HammingNetwork

_SELDOM = 0.02


def are_prototypes(rows: FloatArray, n_classes: int) -> bool:
    """Whether there are fewer than two distinct rows a class."""
    distinct = set[bytes]()
    for row in rows:
        distinct.add(row.tobytes())
        if len(distinct) >= 2 * n_classes:
            return False
    return True


def bit_typicalities(net: HammingNetwork, X: FloatArray) -> FloatArray:
    """The share of noisy copies that lie as far from their prototype as a row does from any.

    The noise may be worse than assumed. So a row that random bits would seldom match in nearness
    gets at least 0.02, the default bar, and up to 0.5.
    """
    count, gaps = len(net.prototypes_), np.isnan(X)
    bits, known = np.where(gaps, np.nan, X > 0.5), (~gaps).sum(axis=1)
    parts = blocks(len(X), 1 + 2**20 // count)
    matches = np.concatenate([net.match_scores(bits[part]).max(axis=1) for part in parts])
    wrong = np.floor(known - (matches - gaps.sum(axis=1) / 2))
    noisy = np.where(wrong > 0, bdtrc((wrong - 1).clip(0), known, WRONG_BITS), 1)
    chance = count * bdtr(wrong, known, 0.5)
    near = _SELDOM**2 / chance.clip(2 * _SELDOM**2)
    return np.where(known > 0, np.maximum(noisy, near), 0)
