"""The rows of a new batch that are worth labelling."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct
from patrec.cluster.cmeans import CMeans
from patrec.recognizer.drift.batch import Batch
from patrec.recognizer.reference import Reference
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require_count
from patrec.stats.whitening import LocalWhitening

_MOST_ROWS = 5000


def pick(reference: Reference, X: FloatArray, n: int, seed: int = 0) -> IntArray:
    """The `n` rows nearest to the centres of as many clusters, in order; all, if X has no more."""
    require_count("The number of rows to pick", n)
    if n >= len(X):
        return np.arange(len(X))
    random = np.random.default_rng(seed)
    rows = np.sort(random.permutation(len(X))[: max(_MOST_ROWS, 2 * n)])
    # One thread, or the sums' order would move the points.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        points = clustered(Batch.of(reference, X[rows], seed))
        start = "k-means++" if n <= 200 else "random"
        means = CMeans(
            count_distinct(points, n), init=start, max_iter=10, random_state=seed, n_jobs=1
        )
        means.fit(points)
    squares = ((points - means.cluster_centers_[means.labels_]) ** 2).sum(axis=1)
    order = np.argsort(squares, kind="stable")
    central = order[np.unique(means.labels_[order], return_index=True)[1]]
    # Repeated rows can leave too few clusters.
    spare = order[::-1][~np.isin(order[::-1], central)]
    return np.sort(rows[np.r_[central, spare][:n]])


def clustered(batch: Batch) -> FloatArray:
    """The new rows in a space where their classes form round clusters, as far as they do."""
    X = Scaling.standardising(batch.logarithms.new).transform(batch.logarithms.new)
    if len(X) > 1:
        whitening = LocalWhitening(shrinkage=0.3, n_jobs=1).fit(X, np.zeros(len(X), int))
        X = np.asarray(whitening.transform(X))
    return directions(X)


def directions(X: FloatArray) -> FloatArray:
    """Rows of about one length, which hides the concentration. Few features need their lengths."""
    squares = (X**2).mean(axis=1, keepdims=True)
    return np.asarray(X / np.sqrt(squares + 4 * squares.mean() / X.shape[1] + 1e-300))
