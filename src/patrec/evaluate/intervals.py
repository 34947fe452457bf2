"""How far a measured share may lie from the true one."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from patrec.arrays import BoolArray, IntArray


def share_interval(hits: BoolArray, units: IntArray | None = None) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share.

    Rows of one unit fail together. They count as the number of independent rows that would give the
    variance seen between the units (Korn and Graubard's method).

    >>> np.round(share_interval(np.arange(100) < 90), 3)
    array([0.824, 0.951])
    """
    share, count = float(hits.mean()), float(len(hits))
    if units is not None and 1 < (n_units := len(np.unique(units))) < len(hits):
        sums = np.bincount(units, hits - share)
        variance = n_units / (n_units - 1) * (sums @ sums) / count**2
        quantiles = stdtrit(len(hits) - 1, 0.975) / stdtrit(n_units - 1, 0.975)
        equivalent = share * (1 - share) / variance if variance > 0 else count
        count = max(1.0, min(count, equivalent) * quantiles**2)
    right, wrong = share * count, (1 - share) * count
    return (
        float(betaincinv(right, wrong + 1, 0.025)) if right else 0.0,
        float(betaincinv(right + 1, wrong, 0.975)) if wrong else 1.0,
    )
