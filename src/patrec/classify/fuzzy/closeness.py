"""How close two fuzzy sets are, from 0 to 1."""

from typing import Any, Literal

import numpy as np

from patrec.arrays import FloatArray
from patrec.limits import FAR
from patrec.stats.validation import require

BY_AREA = ("hamming", "euclidean")
_FLANK = np.linspace(0, 1, 17)


def in_widths(distances: FloatArray, widths: FloatArray) -> FloatArray:
    """t/b. Beyond a sharp limit, where b is 0, it is infinite."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = np.fmax(distances / widths, 0)  # 0/0 lies on the plateau
    return np.minimum(ratios, np.where(widths > 0, FAR, np.inf), out=ratios)


def log_membership(u: FloatArray, shape: str) -> FloatArray:
    """ln exp(−u²) or ln max(0, 1 − u²), at u = t/b widths from the plateau."""
    if shape == "normal":
        return -(u * u)
    with np.errstate(divide="ignore"):
        return np.log1p(-np.minimum(u * u, 1))


def log_closeness(u: FloatArray, shape: str, kind: str) -> FloatArray:
    """From u = t/(b + b′). The flanks of the two sets cross at the height `membership(u)`.

    That is their inner product. Their outer product is 0, so the lattice closeness is
    (height + 1)/2. The "parabolic" one is that of parabolas, but 0 once they no longer meet.
    """
    height = np.exp(log_membership(u, shape if kind == "lattice" else "parabolic"))
    return np.where((u < 1) | (kind == "lattice"), np.log((height + 1) / 2), -np.inf)


def closeness_by_area(
    low: FloatArray, high: FloatArray, widths: FloatArray, own: FloatArray, shape: str, kind: str
) -> FloatArray:
    """1 − ∫|A − B| / ∫(A + B), or 1 − √(∫(A − B)² / ∫(A² + B²)).

    A has a plateau from `low` to `high`. B peaks at 0, with the width `own`. Dividing by their own
    size, and not by the length of some axis, makes sets that do not meet 0 however narrow they are.
    """
    low, high, widths, own = (
        each[..., None] for each in np.broadcast_arrays(low, high, widths, own)
    )
    steps = _FLANK * (4 if shape == "normal" else 1)
    flanks = [low - steps * widths, high + steps * widths, -steps * own, steps * own]
    nodes = np.sort(np.concatenate(flanks, axis=-1))
    lengths, middles = np.diff(nodes), (nodes[..., 1:] + nodes[..., :-1]) / 2
    a = np.exp(log_membership(in_widths(np.maximum(low - middles, middles - high), widths), shape))
    b = np.exp(log_membership(in_widths(np.abs(middles), own), shape))
    # |a − b| = a + b − 2·min(a, b), and (a − b)² = a² + b² − 2ab: small values keep their digits.
    common, whole = (np.minimum(a, b), a + b) if kind == "hamming" else (a * b, a * a + b * b)
    share = (2 * (common * lengths).sum(-1) / (whole * lengths).sum(-1).clip(1e-300)).clip(0, 1)
    return np.asarray(share if kind == "hamming" else share / (1 + np.sqrt(1 - share)))


def fuzzy_closeness(
    A: Any, B: Any, kind: Literal["lattice", "hamming", "euclidean"] = "lattice"
) -> FloatArray:
    """The closeness of fuzzy sets on a finite universe, whose elements run along the last axis.

    "lattice" is (max min(A, B) + 1 − min max(A, B))/2, "hamming" is 1 − mean |A − B|, and
    "euclidean" is 1 − √mean (A − B)².

    >>> grades = [[0.9, 0.6, 0.1], [0.2, 0.5, 0.8]]
    >>> fuzzy_closeness(grades, [0.8, 0.5, 0.2], "hamming")
    array([0.9, 0.6])
    """
    require(kind in ("lattice", *BY_AREA), 'kind must be "lattice", "hamming" or "euclidean".')
    a, b = np.asarray(A, np.float64), np.asarray(B, np.float64)
    require(
        a.shape[-1:] == b.shape[-1:] not in ((), (0,))
        and all(((each >= 0) & (each <= 1)).all() for each in (a, b)),
        "Each fuzzy set must have a membership from 0 to 1 for each of the same elements.",
    )
    if kind == "lattice":
        return np.asarray((np.minimum(a, b).max(-1) + 1 - np.maximum(a, b).min(-1)) / 2)
    power = 1 if kind == "hamming" else 2
    return np.asarray(1 - (np.abs(a - b) ** power).mean(-1) ** (1 / power))
