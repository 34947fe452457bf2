"""The parameters `n_clusters` and `init`, which all methods read alike."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.cluster.base import WIDEST
from patrec.data.source import counted
from patrec.stats.settings import is_auto
from patrec.stats.validation import require


def wanted_count(n_clusters: Any) -> int | None:
    """None for "auto"."""
    if is_auto(n_clusters):
        return None
    require(
        isinstance(n_clusters, int | np.integer) and n_clusters >= 1,
        'n_clusters must be "auto" or a whole number, at least 1.',
    )
    return int(n_clusters)


def given_centres(init: Any, X: FloatArray, count: int | None) -> FloatArray | None:
    """None for "auto". There must be `count` of them, unless that is None."""
    if is_auto(init):
        return None
    try:
        centres = np.array(init, np.float64)
    except (TypeError, ValueError):
        centres = np.empty(0)
    require(
        centres.shape[1:] == X.shape[1:] and len(centres) > 0 and (abs(centres) < WIDEST).all(),
        f"init must be centres: rows of {counted(X.shape[1], 'number')}, all finite.",
    )
    require(
        count in (None, len(centres)),
        f"init has {counted(len(centres), 'centre')}, but n_clusters is {count}. "
        f"Set n_clusters={len(centres)}.",
    )
    return centres
