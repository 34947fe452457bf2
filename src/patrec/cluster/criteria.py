"""How good a partition is: by its own shape, or against known classes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from sklearn.utils import check_random_state

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.distances import as_rows
from patrec.kernels.pool import parallel_map
from patrec.stats.measures import Measure, table_blocks
from patrec.stats.scatter import Scatter, ScatterCriteria, class_offsets
from patrec.stats.validation import require, require_count


def within_sum_of_squares(X: Any, labels: Any) -> float:
    """J = Σ ‖x − the mean of its cluster‖².

    >>> within_sum_of_squares([[0], [2], [10], [12]], ["a", "a", "b", "b"])
    4.0
    """
    X = as_rows(X)
    return float(np.square(class_offsets(X, _numbered(labels, len(X)))[0]).sum())


def scatter_criteria(X: Any, labels: Any) -> ScatterCriteria:
    """tr Sb / tr Sw, tr(Sw⁻¹Sb) and |St| / |Sw|. No linear map of X changes the last two.

    >>> np.round(scatter_criteria([[0], [2], [10], [12]], [0, 0, 1, 1]), 9)
    array([25., 25., 26.])
    """
    X = as_rows(X)
    return Scatter.of(X, _numbered(labels, len(X))).criteria()


def silhouette(
    X: Any,
    labels: Any,
    metric: str = "euclidean",
    *,
    p: float = 2,
    sample_size: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> float:
    """The mean of (b − a) / max(a, b), from −1 to 1.

    a is a row's mean distance to the rest of its cluster, and b that to the nearest other cluster.
    A row alone in its cluster counts 0, and so does every row if there is one cluster.

    Parameters
    ----------
    metric, p
        As in `pairwise_distances`.
    sample_size, random_state
        Average over so many random rows, each still measured against all.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> round(silhouette([[0], [2], [10], [12]], [0, 0, 1, 1]), 3)
    0.798
    """
    X = as_rows(X)
    labels, measure, rows = _numbered(labels, len(X)), Measure.fit(metric, p, X), np.arange(len(X))
    if sample_size is not None:
        require_count("sample_size", sample_size)
        rows = check_random_state(random_state).permutation(rows)[:sample_size]
    if not labels.any():
        return 0.0
    X, counts = measure.embed(X), np.bincount(labels)
    by_cluster, starts = X[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts

    def widths(block: slice) -> FloatArray:
        sums = np.add.reduceat(measure.table(X[rows[block]], by_cluster), starts, axis=1)
        own = np.arange(len(sums)), labels[rows[block]]
        companions = counts[own[1]] - 1
        a, sums[own] = sums[own] / companions.clip(1), np.inf
        b = (sums / counts).min(axis=1)
        counted = (companions > 0) & (a != b)
        return np.asarray(np.divide(b - a, np.maximum(a, b), out=np.zeros_like(a), where=counted))

    return float(np.concatenate(parallel_map(widths, table_blocks(len(rows), X), n_jobs)).mean())


def match_clusters(classes: Any, labels: Any) -> dict[Any, Any]:
    """The class of each cluster, in the one-to-one matching under which most rows agree.

    A cluster that is left over has no entry.

    >>> match_clusters(["tea", "tea", "oil", "oil", "oil"], [1, 1, 0, 0, 2])
    {0: 'oil', 1: 'tea'}
    """
    rows, _ = _matching(classes, labels)
    pairs = zip(*(_listed(each)[rows].tolist() for each in (labels, classes)), strict=True)
    return dict(pairs)


def error_rate(classes: Any, labels: Any) -> float:
    """The share of rows whose cluster is not matched to their class by `match_clusters`.

    >>> error_rate(["tea", "tea", "oil", "oil", "oil"], [1, 1, 0, 0, 2])
    0.2
    """
    return (len(labels) - _matching(classes, labels)[1]) / len(labels)


def _matching(classes: Any, labels: Any) -> tuple[IntArray, int]:
    """A row of each matched pair of a cluster and a class, and how many rows those pairs have."""
    labels = _numbered(labels)
    classes = _numbered(classes, len(labels), "classes")
    few, many = sorted([labels, classes], key=np.max)  # the solver's time goes with its rows
    width = many.max() + 1
    cells, rows, counts = np.unique(few * width + many, return_index=True, return_counts=True)
    # Each may also take a partner of its own that has no rows, so that all can be matched.
    # Weights are one more than the rows gained, as a sparse matrix has no edge of weight 0.
    shared = csr_array((counts + 1.0, tuple(np.array(np.divmod(cells, width), np.int32))))
    weights = hstack([shared, eye_array(shared.shape[0])], format="csr")
    takers, partners = min_weight_full_bipartite_matching(weights, maximize=True)
    matched = np.isin(cells, (takers.astype(np.int64) * width + partners)[partners < width])
    rows = rows[matched]
    return rows[np.argsort(labels[rows])], int(counts[matched].sum())


def _listed(labels: Any) -> Any:
    return np.asarray(labels, None if hasattr(labels, "dtype") else object)


def _numbered(labels: Any, count: int | None = None, name: str = "labels") -> IntArray:
    labels = _listed(labels)
    require(labels.ndim == 1 and labels.size > 0, f"{name} must be a list with an entry a row.")
    require(
        count in (None, len(labels)),
        f"{name} has {len(labels):,} entries for {count} rows. Give one for each row.",
    )
    codes: IntArray = pd.factorize(labels, sort=True)[0]
    require(codes.min() >= 0, f"Row {codes.argmin() + 1} has no entry in {name}. Leave it out.")
    return codes
