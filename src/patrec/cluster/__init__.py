"""Clustering: classes found in samples that have no labels."""

__all__: list[str] = []
