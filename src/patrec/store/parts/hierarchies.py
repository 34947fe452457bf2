"""Clusterings made from distances between samples, and the fuzzy one."""

from typing import Any

import numpy as np

from patrec.cluster.fuzzy_cmeans import LARGEST_M, FuzzyCMeans
from patrec.cluster.fuzzy_relation import FuzzyRelationClustering
from patrec.cluster.hierarchical import Hierarchical
from patrec.cluster.linkages import LINKAGES
from patrec.cluster.max_min import MaxMinClustering
from patrec.cluster.threshold import ThresholdClustering
from patrec.cluster.tree import labels_at, sizes_of
from patrec.kernels.neighbours import NeighbourIndex
from patrec.stats.measures import MEASURES, Measure
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules, within

_MEASURED = (
    ESTIMATOR
    | THREADS
    | {"measure_": Measure, "n_clusters_": "size clusters", "labels_": "int rows"}
)
_EXEMPLARS = _MEASURED | {
    "cluster_centers_": "finite clusters features",
    "center_indices_": "int clusters",
    "threshold_": float,
}
CONTENTS: Contents = {
    FuzzyCMeans: ESTIMATOR
    | THREADS
    | {
        "cluster_centers_": "finite clusters features",
        "n_clusters_": "size clusters",
        "memberships_": "finite rows? clusters",  # those of a Dask array are not kept
        "labels_": "int rows?",
        "m_": float,
        "objective_": float,
        "n_iter_": int,
    },
    FuzzyRelationClustering: ESTIMATOR
    | THREADS
    | {
        "hierarchy_": Hierarchical | None,
        "scale_": float | None,
        "linkage_matrix_": "finite merges? 4",
        "n_clusters_": "size clusters",
        "labels_": "int rows",
    },
    Hierarchical: _MEASURED
    | {
        "linkage": str,
        "distance_threshold": float | None,
        "linkage_matrix_": "finite merges? 4",
        "index_": NeighbourIndex,
        "index_.references": "finite rows coordinates",
    },
    MaxMinClustering: _EXEMPLARS,
    ThresholdClustering: _EXEMPLARS,
}


def _measured(model: Any) -> Claims:
    measure = model.measure_
    yield "measure_", measure.name in MEASURES and measure.p > 0
    yield "measure_.mean", measure.mean is None or len(measure.mean) == model.n_features_in_
    yield "labels_", within(model.labels_, model.n_clusters_)


def _exemplars(model: Any) -> Claims:
    yield from _measured(model)
    yield "center_indices_", within(model.center_indices_, len(model.labels_))


def _hierarchy(model: Hierarchical) -> Claims:
    yield from _measured(model)
    n_rows, width = model.index_.references.shape
    yield "linkage", model.linkage in LINKAGES
    yield "index_", model.measure_.embed(np.zeros((1, model.n_features_in_))).shape[1] == width
    yield from _tree(model, n_rows)


def _relation(model: FuzzyRelationClustering) -> Claims:
    single, width = model.hierarchy_, model.n_features_in_
    yield "hierarchy_", single is None or single.n_features_in_ == width
    yield "scale_", single is None or 0 < (model.scale_ or 0) < np.inf
    yield from _tree(model, width if single is None else single.n_leaves_)
    heights = np.r_[model.linkage_matrix_[:, 2], 1]
    yield "levels_", (np.diff(heights) >= 0).all()


def _tree(model: Any, n_rows: int) -> Claims:
    tree = model.linkage_matrix_
    yield "linkage_matrix_", len(tree) == n_rows - 1 and (tree[:, 2] >= 0).all()
    # Each cluster but the last is merged once, and only after it was made.
    yield "children_", np.array_equal(np.sort(tree[:, :2], axis=None), np.arange(2 * len(tree)))
    children = tree[:, :2].astype(np.int64)
    yield "children_", (n_rows + np.arange(len(tree)) > children.T).all()
    yield "linkage_matrix_", np.array_equal(sizes_of(tree)[children].sum(axis=1), tree[:, 3])
    yield "n_clusters_", model.n_clusters_ <= n_rows
    yield "labels_", np.array_equal(model.labels_, labels_at(tree, model.n_clusters_))


def _fuzzy(model: FuzzyCMeans) -> Claims:
    yield "m_", 1 < model.m_ <= LARGEST_M
    yield "labels_", within(model.labels_, model.n_clusters_)


RULES: Rules = {
    FuzzyCMeans: _fuzzy,
    FuzzyRelationClustering: _relation,
    Hierarchical: _hierarchy,
    MaxMinClustering: _exemplars,
    ThresholdClustering: _exemplars,
}
