"""Clustering: classes found in samples that have no labels."""

from patrec.cluster.cmeans import CMeans

__all__ = ["CMeans"]
