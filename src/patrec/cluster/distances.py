"""The similarity measures, as a table of distances."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from patrec.arrays import FloatArray
from patrec.kernels.pool import parallel_map
from patrec.stats.lazy import require_in_memory
from patrec.stats.measures import Measure, table_blocks
from patrec.stats.validation import require

MOST_TABLE_BYTES = 2**30


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: str = "euclidean",
    *,
    p: float = 2,
    max_bytes: int = MOST_TABLE_BYTES,
    n_jobs: int | None = None,
) -> FloatArray:
    """The distance from each row of X to each row of Y, exact at any offset.

    Parameters
    ----------
    Y
        X by default.
    metric
        "euclidean", "cityblock", "chebyshev", "minkowski", "mahalanobis" (by the covariance of X),
        "canberra", "hamming" (the share of features that differ), or one minus the similarity for
        "cosine", "correlation" and "tanimoto".
    p
        The power of the Minkowski distance.
    max_bytes
        A larger table is refused.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> pairwise_distances([[0, 0], [3, 4]], [[3, 0]], "cityblock")
    array([[3.],
           [4.]])
    """
    X = as_rows(X)
    Y = X if Y is None else as_rows(Y)
    require(
        X.shape[1] == Y.shape[1],
        f"X has {X.shape[1]} features and Y has {Y.shape[1]}. Give both the same columns.",
    )
    require(
        8 * len(X) * len(Y) <= max_bytes,
        f"A table of {len(X):,} × {len(Y):,} distances would take {len(X) * len(Y) / 2**27:.3g} "
        "GiB. Give fewer rows at a time, or raise max_bytes.",
    )
    measure = Measure.fit(metric, p, X)
    X, Y, table = measure.embed(X), measure.embed(Y), np.empty((len(X), len(Y)))

    def fill(block: slice) -> None:
        table[block] = measure.table(X[block], Y)

    parallel_map(fill, table_blocks(len(X), Y), n_jobs)
    return table


def as_rows(X: Any) -> FloatArray:
    """A finite table in float64."""
    require_in_memory(X)
    rows: FloatArray = check_array(X, dtype=np.float64, order="C")
    return rows
