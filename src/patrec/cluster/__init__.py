"""Clustering: classes found in samples that have no labels."""

from patrec.cluster.analysis.finding import find_clusters
from patrec.cluster.cmeans import CMeans
from patrec.cluster.criteria import (
    error_rate,
    match_clusters,
    scatter_criteria,
    silhouette,
    within_sum_of_squares,
)
from patrec.cluster.distances import pairwise_distances
from patrec.cluster.fuzzy_cmeans import FuzzyCMeans
from patrec.cluster.fuzzy_relation import FuzzyRelationClustering
from patrec.cluster.gaussian_cmeans import GaussianCMeans
from patrec.cluster.hierarchical import Hierarchical
from patrec.cluster.images.segmentation import segment_image
from patrec.cluster.isodata import ISODATA
from patrec.cluster.max_min import MaxMinClustering
from patrec.cluster.threshold import ThresholdClustering

__all__ = [
    "ISODATA",
    "CMeans",
    "FuzzyCMeans",
    "FuzzyRelationClustering",
    "GaussianCMeans",
    "Hierarchical",
    "MaxMinClustering",
    "ThresholdClustering",
    "error_rate",
    "find_clusters",
    "match_clusters",
    "pairwise_distances",
    "scatter_criteria",
    "segment_image",
    "silhouette",
    "within_sum_of_squares",
]
