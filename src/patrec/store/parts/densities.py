"""Densities, and the classifiers made of them."""

from collections.abc import Sequence

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import DensityBayes, SharedKernelClassifier
from patrec.density import Gaussian, GaussianMixture, KNNDensity, Parzen
from patrec.density.base import Density
from patrec.density.covariances import CovarianceType
from patrec.kernels.neighbours import NeighbourIndex
from patrec.stats.gaussian import MOST_ENTRIES
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    THREADS,
    Claims,
    Contents,
    Rules,
    at_most,
    within,
)

_KERNELS = {"means_": "finite kernels features", "factors_": "finite ...", "converged_": bool}

CONTENTS: Contents = {
    GaussianMixture: ESTIMATOR
    | THREADS
    | _KERNELS
    | {
        "covariance_type": CovarianceType,
        "weights_": "finite kernels",
        "lower_bounds_": "float steps?",
        "bics_": dict[int, float],
    },
    Parzen: ESTIMATOR
    | THREADS
    | {"samples_": "finite rows features", "widths_": "positive features"},
    SharedKernelClassifier: CLASSIFIER
    | _KERNELS
    | {
        "priors_": "finite classes",
        "weights_": "finite classes kernels",
        "owners_": "int kernels",
        "lower_bounds_": list[list[float]],
    },
    DensityBayes: CLASSIFIER | {"priors_": "finite classes", "densities_": Sequence[Density]},
    Gaussian: ESTIMATOR
    | dict.fromkeys(["mean_", "sample_mean_"], "finite features")
    | dict.fromkeys(["scatter_", "factor_"], "finite features features")
    | dict.fromkeys(["mean_precision_", "degrees_of_freedom_"], float | None)
    | {"covariance_": "float features features", "n_samples_seen_": "size rows"},
    KNNDensity: ESTIMATOR
    | THREADS
    | {
        "n_neighbors_": "size k",
        "tie_radius_": float,
        "scales_": "positive features",
        "index_": NeighbourIndex,
        "index_.references": "finite rows features",
    },
}


def _densities(model: DensityBayes) -> Claims:
    widths = [each.n_features_in_ for each in model.densities_]
    yield "densities_", widths == [model.n_features_in_] * len(model.classes_)
    yield "densities_", not any(hasattr(each, "feature_names_in_") for each in model.densities_)
    yield "priors_", _are_shares(model.priors_)


def _gaussian(model: Gaussian) -> Claims:
    yield "factor_", _are_factors(model.factor_[None])
    degrees = model.degrees_of_freedom_
    yield "degrees_of_freedom_", degrees is None or model.n_features_in_ <= degrees < float("inf")


def _neighbours(model: KNNDensity) -> Claims:
    yield "n_neighbors_", model.n_neighbors_ <= len(model.index_.references)
    yield "tie_radius_", 0 < model.tie_radius_ < float("inf")


def _mixture(model: GaussianMixture) -> Claims:
    count, width = model.means_.shape
    shape = {
        "full": (count, width, width),
        "tied": (1, width, width),
        "diag": (count, width),
        "spherical": (count, 1),
    }[model.covariance_type]
    yield "factors_", model.factors_.shape == shape and _are_factors(model.factors_)
    yield "weights_", _are_shares(model.weights_)
    # One matrix for all kernels would let a small file ask for any amount of work.
    yield at_most(MOST_ENTRIES, "the size of the covariances", count * np.prod(shape[1:]))


def _windows(model: Parzen) -> Claims:
    yield "widths_", model.widths_.min() > 1e-300


def _shared_kernels(model: SharedKernelClassifier) -> Claims:
    shapes = model.means_.shape, (*model.means_.shape, model.n_features_in_)
    yield "factors_", model.factors_.shape in shapes and _are_factors(model.factors_)
    yield "priors_", _are_shares(model.priors_)
    yield "weights_", _are_shares(model.weights_)
    yield "owners_", within(model.owners_, len(model.classes_))


def _are_shares(values: FloatArray) -> bool:
    return bool(values.min() >= 0 and np.allclose(values.sum(axis=-1), 1))


def _are_factors(factors: FloatArray) -> bool:
    return bool(((factors if factors.ndim == 2 else factors.diagonal(0, 1, 2)) > 0).all())


RULES: Rules = {
    GaussianMixture: _mixture,
    Parzen: _windows,
    SharedKernelClassifier: _shared_kernels,
    DensityBayes: _densities,
    Gaussian: _gaussian,
    KNNDensity: _neighbours,
}
