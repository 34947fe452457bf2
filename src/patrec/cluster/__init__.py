"""Clustering: classes found in samples that have no labels."""

from patrec.cluster.cmeans import CMeans
from patrec.cluster.criteria import (
    error_rate,
    match_clusters,
    scatter_criteria,
    silhouette,
    within_sum_of_squares,
)
from patrec.cluster.distances import pairwise_distances
from patrec.cluster.hierarchical import Hierarchical
from patrec.cluster.max_min import MaxMinClustering
from patrec.cluster.threshold import ThresholdClustering

__all__ = [
    "CMeans",
    "Hierarchical",
    "MaxMinClustering",
    "ThresholdClustering",
    "error_rate",
    "match_clusters",
    "pairwise_distances",
    "scatter_criteria",
    "silhouette",
    "within_sum_of_squares",
]
