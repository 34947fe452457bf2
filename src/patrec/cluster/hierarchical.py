"""Agglomerative hierarchical clustering."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import require_distinct, validate_samples
from patrec.cluster.cutting import natural_count
from patrec.cluster.dendrogram import MOST_LEAVES, draw_dendrogram
from patrec.cluster.distances import MOST_TABLE_BYTES
from patrec.cluster.linkages import BY_CENTRES, LINKAGES, build_tree
from patrec.cluster.settings import wanted_count
from patrec.cluster.tree import count_at, depths_at, labels_at
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import parallel_map
from patrec.stats.measures import Measure, table_blocks
from patrec.stats.settings import is_auto, is_number, keep_history
from patrec.stats.validation import require, validate_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Hierarchical(ClusterMixin, BaseEstimator):
    """Start with a cluster for each sample, and merge the nearest two until one is left.

    Parameters
    ----------
    n_clusters
        Where to cut the tree: a number, or "auto", which counts as `CMeans` does and may give one
        cluster. Stray rows above that cut are further clusters.
    linkage
        The distance between two clusters. "single", "complete" and "average" take the least, the
        greatest and the mean distance between their samples. "centroid" takes that between their
        means, and "median" that between centres which lie halfway between those of their two
        parts. "ward" takes √(2·ΔJ), where ΔJ is what merging adds to the sum of squares.
    metric, p
        The measure, as in `pairwise_distances`. The last three linkages take "euclidean" and
        "mahalanobis" only.
    distance_threshold
        Cut before the first merge at or above this height, instead of by `n_clusters`.
    max_bytes
        "complete" and "average" keep all n·(n − 1)/2 distances, and are refused if those take more.
        The others need memory in proportion to the data.
    trace
        Keep `history_`: for each merge, the two clusters `merged`, their `distance`, and the new
        `cluster` and its `size`.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    labels_, n_clusters_
        Each row's cluster, numbered in order of appearance, and how many there are.
    linkage_matrix_
        The whole tree, as `scipy.cluster.hierarchy.linkage` gives it.
    children_, distances_, n_leaves_
        The same, as scikit-learn gives it.

    Examples
    --------
    >>> model = Hierarchical(2, linkage="single").fit([[0], [1], [3], [10], [12]])
    >>> model.labels_, model.distances_
    (array([0, 0, 0, 1, 1]), array([1., 2., 2., 7.]))
    >>> model.cut(distance_threshold=1.5).labels_
    array([0, 0, 1, 2, 3])
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] | None = "auto",
        *,
        linkage: Literal["single", "complete", "median", "centroid", "average", "ward"] = "ward",
        metric: str = "euclidean",
        p: float = 2,
        distance_threshold: float | None = None,
        max_bytes: int = MOST_TABLE_BYTES,
        trace: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.p = p
        self.distance_threshold = distance_threshold
        self.max_bytes = max_bytes
        self.trace = trace
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require(self.linkage in LINKAGES, f"linkage must be one of {', '.join(LINKAGES)}.")
        require(is_number(self.max_bytes, 0), "max_bytes must be a number of bytes.")
        X, _ = validate_samples(self, X)
        measure = Measure.fit(self.metric, self.p, X)
        require(
            self.linkage not in BY_CENTRES or measure.name in ("euclidean", "mahalanobis"),
            f'linkage="{self.linkage}" works with means, so it needs the metric "euclidean" or '
            f'"mahalanobis". For "{self.metric}" use linkage="average", "complete" or "single".',
        )
        rows = measure.embed(X).copy()
        _check_cut(rows, self.n_clusters, self.distance_threshold)
        self.linkage_matrix_ = build_tree(rows, self.linkage, measure, self.max_bytes, self.n_jobs)
        self.measure_, self.index_ = measure, NeighbourIndex(rows)
        merges = self.linkage_matrix_.tolist() if self.trace else []
        steps = [
            {"merged": [int(a), int(b)], "distance": height, "cluster": new, "size": int(size)}
            for new, (a, b, height, size) in enumerate(merges, len(X))
        ]
        keep_history(self, steps)
        return self.cut(self.n_clusters, distance_threshold=self.distance_threshold)

    @property
    def children_(self) -> IntArray:
        return self.linkage_matrix_[:, :2].astype(np.int64)

    @property
    def distances_(self) -> FloatArray:
        return self.linkage_matrix_[:, 2]

    @property
    def n_leaves_(self) -> int:
        return len(self.linkage_matrix_) + 1

    def cut(
        self,
        n_clusters: int | Literal["auto"] | None = "auto",
        *,
        distance_threshold: float | None = None,
    ) -> Self:
        """Cut the same tree elsewhere. The model becomes as if fitted with these two settings."""
        check_is_fitted(self)
        tree, rows = self.linkage_matrix_, self.index_.references
        _check_cut(rows, n_clusters, distance_threshold)
        self.n_clusters, self.distance_threshold = n_clusters, distance_threshold
        if distance_threshold is not None:
            self.n_clusters_ = count_at(tree, distance_threshold)
        elif n_clusters is None or isinstance(n_clusters, str):
            self.n_clusters_ = natural_count(tree, rows, self.linkage, self.n_jobs)
        else:
            self.n_clusters_ = int(n_clusters)
        self.labels_ = labels_at(tree, self.n_clusters_)
        return self

    def predict(self, X: Any) -> IntArray:
        """The cluster nearest to each row by the linkage. A training row keeps its cluster."""
        X = validate_new(self, X)
        queries = self.measure_.embed(X)
        distances, found = self.measure_.nearest(queries, self.index_, 1, self.n_jobs)
        labels = self.labels_[found[:, 0]]
        if self.linkage != "single":
            # Embedding a row may round differently in another batch.
            rounding = 1e-12 if self.measure_.name == "mahalanobis" else 0
            if len(new := np.flatnonzero(distances > rounding)):
                labels[new] = self._nearest_clusters(queries[new])
        return labels

    def dendrogram(
        self, labels: Sequence[Any] | None = None, *, max_leaves: int = 60, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the tree, with a colour for each cluster and a line at the cut.

        Parameters
        ----------
        labels
            A name for each row; its number by default.
        max_leaves
            With more rows, the lowest branches are drawn as leaves that give their size.
        ax
            Matplotlib axes; those of a new figure by default.
        """
        check_is_fitted(self)
        names = range(self.n_leaves_) if labels is None else list(labels)
        require(self.n_leaves_ > 1, "A dendrogram needs at least two rows.")
        require(len(names) == self.n_leaves_, f"labels must name all {self.n_leaves_:,} rows.")
        require(is_number(max_leaves, 2, MOST_LEAVES), f"max_leaves must be 2 to {MOST_LEAVES}.")
        heights, done = np.r_[0, self.distances_], self.n_leaves_ - self.n_clusters_
        cut = self.distance_threshold
        if cut is None and self.n_clusters_ > 1 and heights[: done + 1].max() < heights[done + 1]:
            cut = (heights[: done + 1].max() + heights[done + 1]) / 2
        tree, title = self.linkage_matrix_, f"{self.measure_.name} distance, {self.linkage} linkage"
        return draw_dendrogram(tree, self.labels_, cut, names, int(max_leaves), title, ax)

    def _nearest_clusters(self, queries: FloatArray) -> IntArray:
        rows, counts = self.index_.references, np.bincount(self.labels_)
        starts = np.cumsum(counts) - counts
        order = np.argsort(self.labels_, kind="stable")
        if self.linkage in BY_CENTRES:
            anchors = rows[order[starts]]  # so that an offset in the data costs the means no digits
            members = csr_array((self._shares(), (self.labels_, np.arange(len(rows)))))
            references = anchors + members @ (rows - anchors[self.labels_])
        else:
            references = rows[order]

        def nearest(block: slice) -> IntArray:
            table = self.measure_.table(queries[block], references)
            if self.linkage == "complete":
                table = np.maximum.reduceat(table, starts, axis=1)
            elif self.linkage == "average":
                table = np.add.reduceat(table, starts, axis=1) / counts
            elif self.linkage == "ward":
                table *= np.sqrt(counts / (counts + 1))
            return np.asarray(table.argmin(axis=1))

        parts = parallel_map(nearest, table_blocks(len(queries), references), self.n_jobs)
        return np.concatenate(parts)

    def _shares(self) -> FloatArray:
        """Each row's weight in the centre of its cluster."""
        if self.linkage == "median":  # each merge halves it
            return np.exp2(-depths_at(self.linkage_matrix_, self.n_clusters_))
        return 1 / np.bincount(self.labels_)[self.labels_]


def _check_cut(rows: FloatArray, n_clusters: Any, threshold: Any) -> None:
    if threshold is not None:
        require(is_number(threshold, 0), "distance_threshold must be a distance, 0 or more.")
        require(
            n_clusters is None or is_auto(n_clusters),
            "Give n_clusters or distance_threshold, not both.",
        )
    elif count := wanted_count(n_clusters):
        require_distinct(rows, count)
