"""Networks whose units compete or recall."""

from typing import Literal

import numpy as np

from patrec.arrays import Array
from patrec.neural import SOM, CompetitiveLayer, HammingNetwork, Hopfield
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    THREADS,
    Claims,
    Contents,
    Rules,
    within,
)

CONTENTS: Contents = {
    CompetitiveLayer: ESTIMATOR
    | THREADS
    | {"cluster_centers_": "finite units features", "labels_": "int rows"}
    | {"inertia_": float, "n_iter_": int},
    HammingNetwork: ESTIMATOR
    | {
        "classes_": "labels classes",
        "prototypes_": "int8 prototypes features",
        "labels_": "int prototypes",
        "inhibition_": float,
    },
    Hopfield: ESTIMATOR
    | THREADS
    | {
        "continuous": bool,
        "gain": float,
        "max_sweeps": int,
        "patterns_": "int8 patterns features",
        "off_": Literal[-1, 0],
        "weights_": "finite features features",
        "order_": "int features",
        "stable_": "bool patterns",
    },
    SOM: CLASSIFIER
    | {
        "cluster_centers_": "finite units features",
        "hits_": "int rows columns",
        "topology_": Literal["rectangular", "hexagonal"],
        "votes_": np.ndarray | None,
        "n_iter_": int,
    },
}


def _layer(model: CompetitiveLayer) -> Claims:
    yield "labels_", within(model.labels_, len(model.cluster_centers_))


def _hamming(model: HammingNetwork) -> Claims:
    yield "prototypes_", np.isin(model.prototypes_, (-1, 0, 1)).all()
    yield "labels_", _is_each_of(np.unique(model.labels_), len(model.classes_))
    yield "inhibition_", 0 < model.inhibition_ < 1 / len(model.labels_)


def _hopfield(model: Hopfield) -> Claims:
    weights = model.weights_
    yield "patterns_", np.isin(model.patterns_, (-1, 1)).all()
    yield "weights_", np.array_equal(weights, weights.T) and not weights.diagonal().any()
    yield "weights_", weights.dtype == np.float64 and weights.max() <= len(model.patterns_)
    yield "weights_", weights.min() >= -len(model.patterns_)
    yield "order_", _is_each_of(np.sort(model.order_), len(weights))
    yield "gain and max_sweeps", 0 < model.gain <= 1e100 and model.max_sweeps > 0


def _map(model: SOM) -> Claims:
    units, votes = len(model.cluster_centers_), model.votes_
    yield "hits_", model.hits_.size == units
    if votes is None:
        yield "classes_", len(model.classes_) == units
    else:
        yield "votes_", votes.shape == (units, len(model.classes_)) and votes.dtype == np.float64
        yield "votes_", ((votes >= 0) & (votes < 2**63)).all()


def _is_each_of(places: Array, count: int) -> bool:
    return np.array_equal(places, np.arange(count))


RULES: Rules = {CompetitiveLayer: _layer, HammingNetwork: _hamming, Hopfield: _hopfield, SOM: _map}
