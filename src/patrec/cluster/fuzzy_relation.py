"""Clustering by the λ-cuts of a fuzzy equivalence relation."""

from typing import Any, Literal, Self

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import validate_samples
from patrec.cluster.distances import MOST_TABLE_BYTES
from patrec.cluster.hierarchical import Hierarchical
from patrec.cluster.settings import wanted_count
from patrec.cluster.tree import labels_at
from patrec.errors import InputError
from patrec.kernels.pool import parallel_map
from patrec.stats.measures import Measure, table_blocks
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, validate_new

_DIGITS = 14  # so that 1 − (1 − 0.8) is 0.8 again


class FuzzyRelationClustering(ClusterMixin, BaseEstimator):
    """Two samples share a cluster if a chain joins them whose every link is at least λ similar.

    A similarity relation R is reflexive and symmetric. Composing it with itself by
    (R∘R)ᵢⱼ = maxₖ min(Rᵢₖ, Rₖⱼ) until nothing changes gives its transitive closure, whose λ-cuts
    are partitions. These are the levels of single linkage, which finds them without the table.

    Parameters
    ----------
    n_clusters
        A number, or "auto". For a given relation, "auto" cuts where λ falls most between merges.
    level
        λ, from 0 to 1: cut there, instead of by `n_clusters`.
    metric, p
        As in `pairwise_distances`; then Rᵢⱼ = max(0, 1 − dᵢⱼ/`scale`). With "precomputed", X is R.
    scale
        The distance at which the similarity is 0; by default, the greatest between two rows.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    labels_, n_clusters_
        Each row's cluster, numbered in order of appearance, and how many there are.
    levels_
        The λ of each merge, falling: the values that the closure has off its diagonal.
    linkage_matrix_
        The merges in SciPy's format, with the heights 1 − λ.
    hierarchy_, scale_
        The `Hierarchical` that was fitted and the scale that was used; None for a given relation.

    Examples
    --------
    >>> R = [[1, 0.8, 0.1], [0.8, 1, 0.4], [0.1, 0.4, 1]]
    >>> model = FuzzyRelationClustering(level=0.8, metric="precomputed").fit(R)
    >>> model.labels_, model.closure()[0]
    (array([0, 0, 1]), array([1. , 0.8, 0.4]))
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        level: float | None = None,
        metric: str = "euclidean",
        p: float = 2,
        scale: float | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.level = level
        self.metric = metric
        self.p = p
        self.scale = scale
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        count = wanted_count(self.n_clusters)
        require_number("scale", self.scale, auto=True)
        if self.level is not None:
            require_number("level", self.level, zero=True, most=1)
            require(count is None, "Give n_clusters or level, not both.")
        X, _ = validate_samples(self, X)
        self.hierarchy_: Hierarchical | None = None
        self.scale_: float | None = None
        if self.metric == "precomputed":
            tree = _tree_of(X)
            require((count or 1) <= len(X), f"There are only {len(X):,} samples to cluster.")
            count = count or _at_widest_gap(tree[:, 2])
        else:
            wanted = self.n_clusters if self.level is None else 1
            self.hierarchy_ = single = Hierarchical(
                wanted, linkage="single", metric=self.metric, p=self.p, n_jobs=self.n_jobs
            ).fit(X)
            self.scale_ = float(
                _diameter(single.index_.references, single.measure_, self.n_jobs) or 1
                if is_auto(self.scale)
                else self.scale
            )
            tree, count = single.linkage_matrix_.copy(), single.n_clusters_
            tree[:, 2] = np.minimum(tree[:, 2], self.scale_) / self.scale_
        self.linkage_matrix_ = tree
        self.n_clusters_ = count if self.level is None else self._count_at(self.level)
        self.labels_ = labels_at(tree, self.n_clusters_)
        return self

    @property
    def levels_(self) -> FloatArray:
        return np.round(1 - self.linkage_matrix_[:, 2], _DIGITS)

    def lambda_cut(self, level: float) -> IntArray:
        """Each row's cluster in the closure's λ-cut. The model stays as it is."""
        check_is_fitted(self)
        require_number("level", level, zero=True, most=1)
        return labels_at(self.linkage_matrix_, self._count_at(level))

    def relation(self) -> FloatArray:
        """R, rows × rows, as it was made from the samples."""
        self._require_room()
        single = self.hierarchy_
        if single is None or self.scale_ is None:
            raise InputError("The relation was given, and is not kept. Use the one that you gave.")
        rows = single.index_.references
        return 1 - np.minimum(single.measure_.table(rows, rows), self.scale_) / self.scale_

    def closure(self) -> FloatArray:
        """The max-min transitive closure of R, rows × rows."""
        self._require_room()
        if not len(self.linkage_matrix_):
            return np.ones((1, 1))
        closure: FloatArray = squareform(hierarchy.cophenet(self.linkage_matrix_))
        return np.round(np.subtract(1, closure, out=closure), _DIGITS, out=closure)

    def predict(self, X: Any) -> IntArray:
        """The cluster of the most similar training row. "precomputed" takes similarities."""
        X = validate_new(self, X)
        if (single := self.hierarchy_) is None:
            return np.asarray(self.labels_[X.argmax(axis=1)])
        found = single.measure_.nearest(single.measure_.embed(X), single.index_, 1, self.n_jobs)[1]
        return self.labels_[found[:, 0]]

    def _count_at(self, level: float) -> int:
        return 1 + int(np.count_nonzero(self.levels_ < np.round(level, _DIGITS)))

    def _require_room(self) -> None:
        check_is_fitted(self)
        require(
            8 * len(self.labels_) ** 2 <= MOST_TABLE_BYTES,
            f"A table of {len(self.labels_):,} rows by as many is too large. Use lambda_cut.",
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


def _tree_of(R: FloatArray) -> FloatArray:
    require(len(R) == R.shape[1], f"A relation must be square, and this one is {R.shape}.")
    for faults, rule in (
        ((R < -1e-9) | (R > 1 + 1e-9), "have values from 0 to 1"),
        (np.diag(R.diagonal() < 1 - 1e-9), "have 1 on its diagonal; it holds no distances"),
        (np.abs(R - R.T) > 1e-9, "be symmetric"),
    ):
        i, j = divmod(int(faults.argmax()), len(R))
        require(not faults[i, j], f"R[{i}, {j}] is {R[i, j]:g}, but a relation must {rule}.")
    if len(R) == 1:
        return np.empty((0, 4))
    return np.asarray(hierarchy.linkage((1 - squareform(R, checks=False)).clip(0, 1), "single"))


def _at_widest_gap(heights: FloatArray) -> int:
    gaps = np.diff(heights)
    return len(heights) - int(gaps.argmax()) if gaps.any() else 1


def _diameter(rows: FloatArray, measure: Measure, n_jobs: int | None) -> float:
    """The greatest distance between two rows."""
    if measure.is_embedded:  # only rows far from the mean can beat a pair that is far apart
        radii = np.linalg.norm(rows - rows.mean(axis=0), axis=1)
        known = np.linalg.norm(rows - rows[radii.argmax()], axis=1).max()
        rows = rows[radii + radii.max() >= known * (1 - 1e-6)]

    def greatest(block: slice) -> float:
        return float(measure.table(rows[block], rows[block.start :]).max())

    return max(parallel_map(greatest, table_blocks(len(rows), rows), n_jobs))
