"""Building the tree of merges by the route that suits the linkage, the measure and the size."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from patrec.arrays import FloatArray
from patrec.stats.measures import Measure

BY_CENTRES = ("median", "centroid", "ward")
LINKAGES = ("single", "complete", "average", *BY_CENTRES)


def build_tree(
    rows: FloatArray, linkage: str, measure: Measure, max_bytes: int, n_jobs: int | None
) -> FloatArray:
    """SciPy's linkage matrix of embedded rows."""
    if len(rows) == 1:
        return np.empty((0, 4))
    return np.asarray(
        hierarchy.linkage(squareform(measure.table(rows, rows), checks=False), linkage)
    )
