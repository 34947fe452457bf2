"""How far a measured share may lie from the true one."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from patrec.arrays import Array, IntArray

_UNSEEN_LOSS = 0.3


def share_interval(
    hits: Array, units: IntArray | None = None, inflation: float = 1.0
) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share, its variance times `inflation`.

    Rows of one unit fail together. They count as the number of independent rows that would give the
    variance seen between the units (Korn and Graubard's method). That misses a rare bad unit, so
    the interval also allows for one in as many as were seen losing 30% of its hits.

    >>> np.round(share_interval(np.arange(100) < 90), 3)
    array([0.824, 0.951])
    >>> np.round(share_interval(np.ones(5000), np.arange(5000) % 5), 3)
    array([0.94, 1.  ])
    """
    share = float(hits.mean())
    if units is None:
        return counted_interval(share, len(hits), inflation=inflation)
    surpluses = np.bincount(units, hits - share)
    return counted_interval(share, len(hits), surpluses, len(np.unique(units)), inflation)


def counted_interval(
    share: float, n_rows: int, sums: Array | None = None, n_units: int = 0, inflation: float = 1.0
) -> tuple[float, float]:
    """`share_interval` from counts. `sums` has each unit's hits beyond its `share`."""
    count, highest_low = float(n_rows), 1.0
    if sums is not None and 1 < n_units < n_rows:
        variance = n_units / (n_units - 1) * (sums @ sums) / count**2
        quantiles = stdtrit(n_rows - 1, 0.975) / stdtrit(n_units - 1, 0.975)
        equivalent = share * (1 - share) / variance if variance > 0 else count
        count = max(1.0, min(count, equivalent) * quantiles**2)
        highest_low = share * (1 - _UNSEEN_LOSS / n_units)
    right, wrong = share * count / inflation, (1 - share) * count / inflation
    return (
        min(highest_low, float(betaincinv(right, wrong + 1, 0.025))) if right else 0.0,
        float(betaincinv(right + 1, wrong, 0.975)) if wrong else 1.0,
    )


def cross_validated_interval(hits: Array, units: IntArray, labels: IntArray) -> tuple[float, float]:
    """Rows teach each other's models, which ties their errors, and most of all near chance.

    The factors on the variance bring the coverage to 95% on simulated data.
    """
    sizes = np.bincount(labels)
    by_chance = 1 - np.sum((sizes / len(labels)) ** 2)
    nearness = min(1, (1 - hits.mean()) / by_chance) if by_chance else 0
    low, high = share_interval(hits, units, 1.1 + 0.5 * nearness**2)
    # It may have learned only which class is commonest, and that may be the luck of this sample.
    if low <= (guesses := labels == sizes.argmax()).mean():
        low = min(low, share_interval(guesses)[0])
    return low, high
