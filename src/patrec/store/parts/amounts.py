"""A `Quantifier` and its curves."""

from collections.abc import Sequence

import numpy as np

from patrec.features import Quantifier
from patrec.features.amounts.blend import Blend
from patrec.features.amounts.curve import Curve
from patrec.features.amounts.factors import Factors
from patrec.features.amounts.regressions import HiddenLayer, Kernel, Levels, Regression
from patrec.features.amounts.spread import Spread
from patrec.features.amounts.views import AmountScale, View
from patrec.limits import MOST_COLUMNS
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules, at_most, within

# Filling a row's gaps takes the cube of this.
MOST_FACTORS = 100


CONTENTS: Contents = {
    Quantifier: ESTIMATOR
    | THREADS
    | {
        "is_flat_": bool,
        "curves_": Sequence[Curve],
        "validation_": str,
        "notes_": Sequence[str],
        "classes_": "labels classes?",
        "routes_": "int routes outputs",
        "constants_": "float64 routes outputs",
        "margins_": "finite routes outputs",
        "errors_": "float routes outputs",
        "floors_": "float outputs",
    },
    Blend: {
        "views": "list views",
        "terms": "list terms",
        "powers": "finite members",
        "weights": "finite members",
    },
    Factors: {
        "loadings": "finite factors features",
        "noise": "positive features",
        "projection": "finite features factors",
    },
    HiddenLayer: {"weights": "finite features units", "biases": "finite units"},
    Kernel: {
        "columns": "int columns",
        "stretch": "finite columns",
        "centres": "finite centres columns",
    },
    Regression: {"coefficients": "finite basis members", "intercepts": "finite members"},
    Spread: {"floors": "finite 3", "exponents": "finite 3"},
    View: {
        **dict.fromkeys(["knees", "scaling.low", "factors.noise"], "finite features"),
        **dict.fromkeys(["low", "high"], "float features"),
    },
}


def _quantifier(model: Quantifier) -> Claims:
    yield "routes_", len(model.routes_) == len(model.classes_) + 1
    yield "routes_", within(model.routes_ + 1, len(model.curves_) + 1)
    yield "constants_ and errors_", not np.isinf([model.constants_, model.errors_]).any()
    yield "margins_", (model.margins_ >= 0).all()
    yield "floors_", np.isin(model.floors_, [0, -np.inf]).all()
    yield "is_flat_", len(model.floors_) == 1 or not model.is_flat_
    widths = {len(curve.blend.views[0].knees) for curve in model.curves_}
    yield "curves_", widths <= {model.n_features_in_}
    if not model.curves_:  # no array vouches for the number
        yield at_most(MOST_COLUMNS, "the features", model.n_features_in_)


def _curve(curve: Curve) -> Claims:
    yield "unit", 0 < curve.unit < np.inf


def _spread(spread: Spread) -> Claims:
    yield "size and reach", 0 < spread.size < np.inf and 0 < spread.reach < np.inf
    yield "floors", (spread.floors >= 0).all()


def _scale(scale: AmountScale) -> Claims:
    yield "shift and reach", 0 <= scale.shift < np.inf and 0 < scale.reach < np.inf


def _factors(factors: Factors) -> Claims:
    yield at_most(MOST_FACTORS, "the factors", len(factors.loadings))
    # Beyond this, rounding could make the matrices that fill gaps singular.
    yield "loadings", np.sum(factors.loadings**2 / factors.noise) < 1e14


def _blend(blend: Blend) -> Claims:
    width = len(blend.views[0].knees)
    yield "views", len(blend.views) <= 2 and len(blend.views[-1].knees) == width
    yield "terms", all(0 <= term.view < len(blend.views) for term in blend.terms)
    regressions = [term.regression for term in blend.terms]
    yield "terms", all(len(each.coefficients) == _basis_width(each, width) for each in regressions)
    yield "weights", len(blend.weights) == sum(len(each.intercepts) for each in regressions)
    yield "weights", (blend.weights >= 0).all()
    yield "floor", blend.floor in (0, -np.inf)


def _basis_width(regression: Regression, features: int) -> int:
    """0 if the basis is not for that many features."""
    match basis := regression.basis:
        case Kernel():
            return len(basis.centres) * within(basis.columns, features)
        case HiddenLayer():
            return len(basis.biases) * (len(basis.weights) == features)
        case Levels():
            return len(basis.trees.classes_) * int(basis.trees.n_features_in_ == features)
    return features


RULES: Rules = {
    AmountScale: _scale,
    Blend: _blend,
    Curve: _curve,
    Factors: _factors,
    Quantifier: _quantifier,
    Spread: _spread,
}
