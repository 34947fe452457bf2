"""Densities, and the classifiers made of them."""

from collections.abc import Sequence

from patrec.classify import DensityBayes
from patrec.density import Gaussian, KNNDensity
from patrec.density.base import Density
from patrec.kernels.neighbours import NeighbourIndex
from patrec.store.parts.claims import CLASSIFIER, ESTIMATOR, THREADS, Claims, Contents, Rules

CONTENTS: Contents = {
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
    yield "priors_", model.priors_.min() >= 0 and model.priors_.max() > 0


def _gaussian(model: Gaussian) -> Claims:
    yield "factor_", (model.factor_.diagonal() > 0).all()
    degrees = model.degrees_of_freedom_
    yield "degrees_of_freedom_", degrees is None or model.n_features_in_ <= degrees < float("inf")


def _neighbours(model: KNNDensity) -> Claims:
    yield "n_neighbors_", model.n_neighbors_ <= len(model.index_.references)
    yield "tie_radius_", 0 < model.tie_radius_ < float("inf")


RULES: Rules = {DensityBayes: _densities, Gaussian: _gaussian, KNNDensity: _neighbours}
