"""The discriminant functions."""

from typing import Literal

import numpy as np

from patrec.classify import (
    FisherDiscriminant,
    HoKashyap,
    LeastSquares,
    Perceptron,
    PiecewiseLinear,
    PolynomialDiscriminant,
    PotentialFunction,
    SubspaceClassifier,
    TemplateMatcher,
)
from patrec.classify.linear import LinearClassifier, Scheme
from patrec.classify.polynomial_discriminant import MOST_DEGREE
from patrec.stats.measures import Measure
from patrec.stats.scaling import Scaling
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    Claims,
    Contents,
    Rules,
    at_most,
    within,
)
from patrec.store.parts.classifiers import measure_claims

_SERIAL = ESTIMATOR | {"classes_": "labels classes"}
_PLANES = {"coef_": "finite planes features", "intercept_": "finite planes"}
_SCALED = {
    "scaling_": Scaling,
    "scaling_.mean": "finite features",
    "scaling_.scale": "positive features",
}

CONTENTS: Contents = {
    Perceptron: CLASSIFIER | _PLANES | {"multi_class": Scheme, "separated_": bool},
    LeastSquares: _SERIAL | _PLANES | {"multi_class": Scheme},
    HoKashyap: _SERIAL
    | _PLANES
    | {"multi_class": Literal["ovo", "ovr"], "verdicts_": list[bool | None]},
    FisherDiscriminant: _SERIAL
    | _PLANES
    | {
        "priors_": "finite classes",
        "means_": "finite classes features",
        "xbar_": "finite features",
        "scalings_": "finite features axes",
        "eigenvalues_": "finite axes",
        "explained_variance_ratio_": "finite axes",
    },
    PolynomialDiscriminant: _SERIAL
    | _SCALED
    | {
        "estimator_": LinearClassifier,
        "estimator_.classes_": "labels classes",
        "factors_": "int products? degree",
        "components_": np.ndarray | None,
    },
    PiecewiseLinear: CLASSIFIER
    | _PLANES
    | {"prototypes_": "finite planes features", "labels_": "int planes"},
    PotentialFunction: CLASSIFIER
    | _SCALED
    | {
        "kernel": Literal["rbf", "inverse"],
        "gamma_": float,
        "support_": "int centres?",
        "centres_": "finite centres? features",
        "charges_": "finite centres? functions",
        "separated_": bool,
    },
    SubspaceClassifier: CLASSIFIER
    | _SCALED
    | {
        "origins_": "finite classes features",
        "components_": "finite classes axes? features",
        "floor_": float,
    },
    TemplateMatcher: CLASSIFIER
    | {
        "threshold": float | None,
        "templates_": "finite templates features",
        "labels_": "int templates",
        "measure_": Measure,
        "floor_": float,
    },
}


def _planes(model: LinearClassifier) -> Claims:
    count = len(model.classes_)
    is_pairwise = count == 2 or (model.scheme == "ovo" and count > 1)
    yield "coef_", len(model.coef_) == (count * (count - 1) // 2 if is_pairwise else count)


def _polynomial(model: PolynomialDiscriminant) -> Claims:
    axes, width = model.components_, model.n_features_in_
    if axes is not None:
        is_table = axes.dtype.kind == "f" and axes.shape[1:] == (width,)
        yield "components_", is_table and np.isfinite(axes).all()
    yield "factors_", within(model.factors_, 1 + (width if axes is None else len(axes)))
    yield at_most(MOST_DEGREE, "degree", model.factors_.shape[1])
    yield "estimator_", model.estimator_.n_features_in_ == width + len(model.factors_)


def _each_class_occurs(model: PiecewiseLinear | TemplateMatcher) -> Claims:
    yield "labels_", np.array_equal(np.unique(model.labels_), np.arange(len(model.classes_)))


def _pieces(model: PiecewiseLinear) -> Claims:
    yield from _each_class_occurs(model)
    yield "the order of labels_", (np.diff(model.labels_) >= 0).all()


def _potentials(model: PotentialFunction) -> Claims:
    count = len(model.classes_)
    yield "charges_", model.charges_.shape[1] == (1 if count == 2 else count)
    yield "gamma_", 0 < model.gamma_ < np.inf


def _subspaces(model: SubspaceClassifier) -> Claims:
    yield "floor_", 0 < model.floor_ < np.inf
    yield "components_", (np.abs(model.components_) < 2).all()  # of unit vectors


def _templates(model: TemplateMatcher) -> Claims:
    yield from _each_class_occurs(model)
    yield "floor_", model.floor_ > 0
    yield from measure_claims(model.measure_, model.n_features_in_)


RULES: Rules = {
    **dict.fromkeys([FisherDiscriminant, HoKashyap, LeastSquares, Perceptron], _planes),
    PiecewiseLinear: _pieces,
    PolynomialDiscriminant: _polynomial,
    PotentialFunction: _potentials,
    SubspaceClassifier: _subspaces,
    TemplateMatcher: _templates,
}
