"""Fuzzy, Gaussian and self-organising clusterings."""

from typing import Any, Literal

import numpy as np

from patrec.cluster.gaussian_cmeans import GaussianCMeans
from patrec.cluster.isodata import ISODATA
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules, within

_ITERATED = (
    ESTIMATOR
    | THREADS
    | {"n_clusters_": "size clusters", "cluster_centers_": "finite clusters features"}
    | {"labels_": "int rows", "n_iter_": int}
)
CONTENTS: Contents = {
    GaussianCMeans: _ITERATED
    | {
        "covariance": Literal["full", "diagonal"],
        "weights_": "positive clusters",
        "inverse_factors_": "finite ...",
    },
    ISODATA: _ITERATED
    | {"inertia_": float, "min_size_": int, "max_std_": float, "min_distance_": float},
}


def _labels(model: Any) -> Claims:
    yield "labels_", within(model.labels_, len(model.cluster_centers_))


def _gaussians(model: GaussianCMeans) -> Claims:
    yield from _labels(model)
    factors, shape = model.inverse_factors_, model.cluster_centers_.shape
    is_full = model.covariance == "full"
    yield "inverse_factors_", factors.shape == (shape + shape[1:] if is_full else shape)
    yield "inverse_factors_", ((np.diagonal(factors, 0, 1, 2) if is_full else factors) > 0).all()


RULES: Rules = {
    GaussianCMeans: _gaussians,
    ISODATA: _labels,
}
