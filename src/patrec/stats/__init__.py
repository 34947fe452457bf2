"""Scaling, whitening and Gaussian estimates."""

from patrec.stats.whitening import LocalWhitening

__all__ = ["LocalWhitening"]
