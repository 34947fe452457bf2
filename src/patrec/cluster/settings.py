"""Reading the parameters `n_clusters` and `init` of the methods that start from `CMeans`."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray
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


def given_centres(init: Any, X: FloatArray) -> FloatArray | None:
    """None for "auto"."""
    if is_auto(init):
        return None
    try:
        centres = np.array(init, np.float64)
    except (TypeError, ValueError):
        centres = np.empty(0)
    require(
        centres.shape[1:] == X.shape[1:] and len(centres) > 0 and (abs(centres) < 1e145).all(),
        f'init must be "auto", or centres: rows of {X.shape[1]} finite numbers.',
    )
    return centres
