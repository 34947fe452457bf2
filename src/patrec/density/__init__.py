"""Probability densities estimated from samples."""

from patrec.density.gaussian import Gaussian
from patrec.density.knn_density import KNNDensity
from patrec.density.mixture import GaussianMixture
from patrec.density.parzen import Parzen

__all__ = ["Gaussian", "GaussianMixture", "KNNDensity", "Parzen"]
