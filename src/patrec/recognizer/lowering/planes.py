"""The class scores of linear discriminants, and of those that are built from them."""

import numpy as np

from patrec import classify
from patrec.classify.linear import LinearClassifier
from patrec.kernels import feedforward, layers
from patrec.limits import FAR
from patrec.neural import BPClassifier
from patrec.neural.bp_settings import HIDDEN
from patrec.program.building import Vector, join, vector
from patrec.recognizer.lowering.formulas import extremes, log1p, scaled
from patrec.stats.sampling import rows_by_class


def linear(model: LinearClassifier, x: Vector) -> Vector:
    values = x.times(model.coef_) + model.intercept_
    if len(model.classes_) == 2:
        return values * np.array([-0.5, 0.5])
    return least_margins(values * -1, len(model.classes_)) if model._is_pairwise else values


def least_margins(values: Vector, n_classes: int) -> Vector:
    """Each class's worst, from a value for each pair that is positive for its first class."""
    sides = np.concatenate(np.triu_indices(n_classes, 1))
    return extremes("min", join([values, values * -1]), rows_by_class(sides, n_classes))


def linear_status(model: LinearClassifier, scores: Vector) -> Vector:
    claims = scores.equals(scores.reduce("max")) if model.scheme == "argmax" else scores > 0
    return 1 - claims.reduce("sum").equals(1)


def logistic(model: classify.Logistic, x: Vector) -> Vector:
    return scaled(model.scaling_, x).times(model.coef_) + model.intercept_


def piecewise(model: classify.PiecewiseLinear, x: Vector) -> Vector:
    values = x.times(model.coef_) + model.intercept_
    return extremes("max", values, rows_by_class(model.labels_, len(model.classes_)))


def polynomial(model: classify.PolynomialDiscriminant, x: Vector) -> Vector:
    terms = scaled(model.scaling_, x).within(FAR ** (1 / model.factors_.shape[1]))
    if len(model.factors_):
        bases = join([1, terms if model.components_ is None else terms.times(model.components_)])
        products = vector(1)
        for factors in model.factors_.T:
            products = products * bases[factors]
        terms = join([terms, products])
    return linear(model.estimator_, terms.within(FAR))


def subspace(model: classify.SubspaceClassifier, x: Vector) -> Vector:
    z, (count, dimension, _) = scaled(model.scaling_, x).within(FAR), model.components_.shape
    residuals = z.distances_to(model.origins_)
    if dimension:
        shifts = np.einsum("cij,cj->ci", model.components_, model.origins_)
        along = z.times(np.vstack([*model.components_])) - shifts
        residuals = (residuals - (along * along).reduce("sum", count)).at_least(0)
    return log1p(residuals / model.floor_) * -1


def network(model: BPClassifier, x: Vector) -> Vector:
    """Not normalised, since calibration ignores what is common to all classes."""
    signals, slope = scaled(model.scaling_, x).within(feedforward._FAR), float(model.slope)
    *inner, last = zip(model.coefs_, model.intercepts_, strict=True)
    for weights, biases in inner:
        sums = signals.times(weights.T) + biases
        if HIDDEN[model.activation] == layers.RELU:
            signals = sums.at_least(0)
        elif HIDDEN[model.activation] == layers.LOGISTIC:
            signals = ((sums * (slope / 2)).apply("tanh") + 1) / 2
        else:
            signals = (sums * slope).apply("tanh")
    sums = signals.times(last[0].T) + last[1]
    if model.out_activation_ != "logistic":
        return sums
    sums = sums * slope
    return sums.at_most(0) - log1p((sums.apply("abs") * -1).apply("exp"))
