"""Probability densities estimated from samples."""

from patrec.density.gaussian import Gaussian
from patrec.density.knn_density import KNNDensity

__all__ = ["Gaussian", "KNNDensity"]
