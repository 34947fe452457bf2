"""Layered networks, trained on the labels."""

from typing import Literal

import numpy as np

from patrec.neural import BPClassifier, BPRegressor, RBFNetwork, SingleLayer
from patrec.neural.bp import BPNetwork
from patrec.neural.bp_settings import MOST_HIDDEN_LAYERS, count_weights
from patrec.stats.scaling import Scaling
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    THREADS,
    Claims,
    Contents,
    Rules,
    at_most,
)

_SCALED = {
    "scaling_": Scaling,
    "scaling_.mean": "finite features",
    "scaling_.scale": "positive features",
}
_BP = _SCALED | {
    "activation": Literal["relu", "tanh", "logistic", "sigmoid"],
    "slope": float,
    "layer_sizes_": "int layers",
    "weights_": "finite weights",
    "loss_curve_": "float epochs",
    "validation_loss_curve_": "float validated?",
    "kept_epoch_": int,
    "alpha_": float,
}

CONTENTS: Contents = {
    BPClassifier: CLASSIFIER | _BP | {"out_activation_": Literal["softmax", "logistic"]},
    BPRegressor: ESTIMATOR
    | THREADS
    | _BP
    | {
        "out_activation_": Literal["identity"],
        "is_flat_": bool,
        "target_scaling_": Scaling,
        "target_scaling_.scale": "finite outputs",
    },
    RBFNetwork: CLASSIFIER
    | _SCALED
    | {
        "scaled_centers_": "finite units features",
        "gamma_": float,
        "alpha_": float,
        "coef_": "finite classes units",
        "intercept_": "finite classes",
    },
    SingleLayer: ESTIMATOR
    | {
        "activation": Literal["threshold", "sigmoid", "piecewise"],
        "slope": float,
        "classes_": "labels classes",
        "coef_": "finite units features",
        "intercept_": "finite units",
        "loss_curve_": "float epochs",
    },
}


def _layers(model: BPNetwork, outputs: int) -> Claims:
    sizes = model.layer_sizes_.tolist()
    yield "layer_sizes_", len(sizes) >= 2 and min(sizes) >= 1
    yield at_most(MOST_HIDDEN_LAYERS, "the hidden layers", len(sizes) - 2)
    yield "layer_sizes_", (sizes[0], sizes[-1]) == (model.n_features_in_, outputs)
    yield "weights_", len(model.weights_) == count_weights(sizes)
    yield "slope", 0 < model.slope < np.inf
    yield "kept_epoch_", 0 <= model.kept_epoch_ <= len(model.loss_curve_)


def _classifier(model: BPClassifier) -> Claims:
    yield from _layers(model, len(model.classes_))


def _regressor(model: BPRegressor) -> Claims:
    yield from _layers(model, len(model.target_scaling_.scale))
    yield "is_flat_", model.n_outputs_ == 1 or not model.is_flat_


def _radial(model: RBFNetwork) -> Claims:
    yield "gamma_", 0 < model.gamma_ < np.inf


def _single(model: SingleLayer) -> Claims:
    yield "coef_", len(model.coef_) == len(model.classes_) - (len(model.classes_) == 2)
    yield "slope", 0 < model.slope < np.inf


RULES: Rules = {
    BPClassifier: _classifier,
    BPRegressor: _regressor,
    RBFNetwork: _radial,
    SingleLayer: _single,
}
