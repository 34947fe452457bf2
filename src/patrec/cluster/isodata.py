"""ISODATA: C-means that drops, splits and merges its clusters."""

import math
import warnings
from functools import cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import CentreClusterer, nearest_centres, require_distinct, validate_samples
from patrec.cluster.cmeans import CMeans
from patrec.cluster.settings import given_centres, wanted_count
from patrec.stats.gaussian import Moments
from patrec.stats.settings import is_auto, keep_history, require_number
from patrec.stats.validation import require, require_count, seed_from

_MOST_CENTRES = 5000  # all pairs of them are compared
_CYCLE = "splits and merges the same clusters in turn. Raise max_std or lower min_distance."


class _Clusters(NamedTuple):
    sizes: IntArray
    centres: FloatArray
    deviations: FloatArray  # along each axis

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray) -> "_Clusters":
        moments = Moments.of(X, labels, int(labels.max()) + 1, "diagonal")
        variances = moments.scatters / moments.counts.clip(1)[:, None]
        return cls(moments.counts, moments.means, np.sqrt(variances))


class ISODATA(CentreClusterer):
    """C-means that changes the number of clusters on the way.

    Each step gives the samples to the nearest centres, drops the clusters that are too small, and
    moves the centres to the means. With at most half the clusters wanted, or in an odd step with
    under twice as many, it then splits those that are too wide along their widest axis. If it
    splits none, it merges the closest pairs.

    Thresholds that are "auto" come from the clusters that `CMeans` finds in the data: a fifth
    above the width of the widest, and a fifth below the distance of the closest two. If their
    number is 1, or over four times off `n_clusters`, a partition into `n_clusters` stands in.

    Parameters
    ----------
    n_clusters
        The number wanted, K. The result may have more or fewer.
    min_size
        θ_N: a cluster with fewer samples is dropped. "auto" is 2% of samples/K.
    max_std
        θ_S: a cluster with a larger standard deviation along an axis is split, if it also has over
        2·(θ_N + 1) samples and they are farther from their centre than the average sample is.
        With at most K/2 clusters, its width is enough.
    min_distance
        θ_C: centres that are closer are merged.
    max_merges
        L: the most pairs that one step merges. By default there is no limit.
    init
        "auto" for the K centres of `CMeans`; or any number of centres, clusters × features.
    max_iter
        I: the cap on steps. The last one neither splits nor merges.
    trace
        Keep the steps in `history_`.
    random_state
        Seeds `CMeans`.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    labels_, cluster_centers_, inertia_
        Each sample's cluster, the centres, and the sum of squared distances J.
    n_clusters_, n_iter_
        The numbers of clusters found and of steps taken.
    min_size_, max_std_, min_distance_
        The thresholds used.
    history_
        With `trace`, for each step: the `labels`, `sizes` and `centers` once small clusters are
        gone; how many were `dropped`; the clusters that it `split`, and the pairs that it `merged`.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [4, 3], [5, 3], [4, 4], [5, 4], [6, 5]]
    >>> model = ISODATA(2, min_size=1, max_std=1, min_distance=4, init=[[0, 0]]).fit(X)
    >>> model.cluster_centers_
    array([[1. , 1. ],
           [4.8, 3.8]])
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        min_size: int | Literal["auto"] = "auto",
        max_std: float | Literal["auto"] = "auto",
        min_distance: float | Literal["auto"] = "auto",
        max_merges: int | None = None,
        init: Any = "auto",
        max_iter: int = 300,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_size = min_size
        self.max_std = max_std
        self.min_distance = min_distance
        self.max_merges = max_merges
        self.init = init
        self.max_iter = max_iter
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self._check_settings()
        X = validate_samples(self, X)[0]
        wanted, centres = self._prepare(X)
        history, seen = [], dict[int, int]()
        last_change, problem = 0, f"stopped at max_iter={self.max_iter} steps. Raise it."
        for step in range(1, self.max_iter + 1):
            labels = self._without_small(X, centres)
            clusters = _Clusters.of(X, labels)
            dropped, count = len(centres) - len(clusters.sizes), len(clusters.sizes)
            split: IntArray = np.empty(0, np.int64)
            merged: IntArray = np.empty((0, 2), np.int64)
            # Odd and even steps differ, so a state has recurred only in a step of the same kind.
            earlier = seen.setdefault(hash((labels.tobytes(), step % 2)), step)
            if earlier < step:
                problem = "" if earlier > last_change else _CYCLE
            elif step < self.max_iter:
                if count <= wanted / 2 or (step % 2 and count < 2 * wanted):
                    split = self._to_split(X, labels, clusters, count <= wanted / 2)
                merged = merged if len(split) else self._to_merge(clusters.centres)
            centres = _split(clusters, split) if len(split) else _merged(clusters, merged)
            last_change = step if len(split) or len(merged) else last_change
            if self.trace:
                state = {"labels": labels, "sizes": clusters.sizes, "centers": clusters.centres}
                history.append(state | {"dropped": dropped, "split": split, "merged": merged})
            if earlier < step:
                break
        if problem:
            warnings.warn(f"ISODATA {problem}", ConvergenceWarning, stacklevel=2)

        labels, squares = nearest_centres(X, centres, self.n_jobs)
        kept, self.labels_ = np.unique(labels, return_inverse=True)
        self.cluster_centers_, self.inertia_ = centres[kept], float(squares.sum())
        self.n_clusters_, self.n_iter_ = len(kept), step
        keep_history(self, history)
        return self

    def _check_settings(self) -> None:
        require_count("max_iter", self.max_iter)
        if not is_auto(self.min_size):
            require_count("min_size", self.min_size)
        require_number("max_std", self.max_std, zero=True, most=np.inf, auto=True)
        require_number("min_distance", self.min_distance, zero=True, most=np.inf, auto=True)
        if self.max_merges is not None:
            require_count("max_merges", self.max_merges, least=0)

    def _prepare(self, X: FloatArray) -> tuple[int, FloatArray]:
        """Set the thresholds. Gives K and the first centres."""
        wanted, centres = wanted_count(self.n_clusters), given_centres(self.init, X, None)
        most = max(wanted or 1, 0 if centres is None else len(centres))
        require(most <= _MOST_CENTRES // 2, f"ISODATA takes up to {_MOST_CENTRES // 2:,} clusters.")
        require_distinct(X, wanted or 1)
        seed = seed_from(self.random_state)

        @cache
        def found(count: int | None) -> _Clusters:
            model = CMeans(count or "auto", random_state=seed, n_jobs=self.n_jobs).fit(X)
            return _Clusters.of(X, model.labels_)

        aim = wanted or len(found(None).sizes)
        width, distance = self.max_std, self.min_distance
        if isinstance(width, str) or isinstance(distance, str):
            natural = len(found(None).sizes) if aim > 1 else 1
            like = found(None if natural > 1 and aim / 4 <= natural <= 4 * aim else wanted)
            width = 1.2 * like.deviations.max() if is_auto(width) else width
            distance = 0.8 * min(pdist(like.centres), default=0) if is_auto(distance) else distance
        self.min_size_ = (
            math.ceil(0.02 * len(X) / aim) if is_auto(self.min_size) else int(self.min_size)
        )
        self.max_std_, self.min_distance_ = float(width), float(distance)
        return aim, found(wanted).centres if centres is None else centres

    def _without_small(self, X: FloatArray, centres: FloatArray) -> IntArray:
        """Each sample's cluster. The largest stays, however small."""
        labels = nearest_centres(X, centres, self.n_jobs)[0]
        sizes = np.bincount(labels, minlength=len(centres))
        is_kept = sizes >= self.min_size_
        is_kept[sizes.argmax()] = True
        return labels if is_kept.all() else nearest_centres(X, centres[is_kept], self.n_jobs)[0]

    def _to_split(
        self, X: FloatArray, labels: IntArray, clusters: _Clusters, are_few: bool
    ) -> IntArray:
        is_due = clusters.deviations.max(axis=1) > self.max_std_
        if is_due.any() and not are_few:
            distances = np.linalg.norm(X - clusters.centres[labels], axis=1)
            is_due &= np.bincount(labels, distances) / clusters.sizes > distances.mean()
            is_due &= clusters.sizes > 2 * (self.min_size_ + 1)
        return np.flatnonzero(is_due & (clusters.sizes > 1))

    def _to_merge(self, centres: FloatArray) -> IntArray:
        """Pairs, the closest first. No cluster is in two."""
        distances = pdist(centres)
        close = np.flatnonzero(distances < self.min_distance_)
        close = close[distances[close].argsort(kind="stable")][: self.max_merges]
        pairs, taken = [], set[int]()
        for pair in np.column_stack(np.triu_indices(len(centres), 1))[close].tolist():
            if taken.isdisjoint(pair):
                pairs.append(pair)
                taken.update(pair)
        return np.array(pairs, np.int64).reshape(-1, 2)


def _split(clusters: _Clusters, wide: IntArray) -> FloatArray:
    """Each new pair of centres lies ±σ/2 from the old one, along its widest axis."""
    axes, shifts = clusters.deviations[wide].argmax(axis=1), np.zeros_like(clusters.centres)
    shifts[wide, axes] = clusters.deviations[wide, axes] / 2
    return np.vstack([clusters.centres - shifts, (clusters.centres + shifts)[wide]])


def _merged(clusters: _Clusters, pairs: IntArray) -> FloatArray:
    centres, (first, second) = clusters.centres.copy(), pairs.T
    share = clusters.sizes[second] / (clusters.sizes[first] + clusters.sizes[second])
    centres[first] += share[:, None] * (centres[second] - centres[first])
    return np.delete(centres, second, axis=0)
