"""The class scores of methods that measure the distance to samples, prototypes or centres."""

import numpy as np

from patrec import classify
from patrec.kernels import charges
from patrec.kernels.svm import Machines
from patrec.limits import FAR
from patrec.neural import SOM, RBFNetwork
from patrec.program.building import Vector, join, vector, where
from patrec.recognizer.lowering.formulas import (
    extremes,
    log1p,
    log_shares,
    refuse,
    row_of,
    scaled,
    shares,
)
from patrec.recognizer.lowering.planes import least_margins
from patrec.recognizer.lowering.points import Points, hull_squares
from patrec.recognizer.lowering.views import whitened
from patrec.stats.measures import Measure
from patrec.stats.sampling import rows_by_class
from patrec.stats.scaling import Scaling


def support_vectors(machines: Machines, x: Vector, points: Points) -> Vector:
    function = machines.function
    if function.name == "linear":
        values = (x - function.origin).times(machines.normals)
    else:
        if function.name == "rbf":
            kernels = (points.squares(x, machines.vectors) * -function.gamma).apply("exp")
        else:
            products = x.times(machines.vectors) * function.gamma + function.coef0
            kernels = products.apply("tanh") if function.name == "sigmoid" else vector(1)
            for _ in range(function.degree if function.name == "poly" else 0):
                kernels = kernels * products
        values = (kernels + np.zeros(len(machines.vectors))).times(machines.matrix.T)
    return least_margins(values + machines.biases, machines.n_classes)


def hull(model: classify.LocalHull, x: Vector) -> Vector:
    for step in model.steps_:
        x = scaled(step, x) if isinstance(step, Scaling) else whitened(step, x)
    return (hull_squares(model, x) + model.floor_).apply("log") * -1


def vote(model: classify.KNN, x: Vector) -> Vector:
    squares = _embedded(model.measure_, x).distances_to(model.index_.references)
    found = squares.smallest(1 if model.condense else model.n_neighbors)
    count, classes = len(found), np.arange(len(model.classes_))
    votes, turns = vector(np.ones(count)), np.tile(np.arange(count), len(classes))
    if model.weights == "distance":
        distances = _from_squares(model.measure_, squares[found])
        votes = where(distances > distances[0], distances[0] / distances, 1)
    is_for = vector(model.labels_)[found][turns].equals(classes.repeat(count))
    return log_shares(shares((is_for * votes[turns]).reduce("sum", len(classes))))


def template_distances(model: classify.TemplateMatcher, x: Vector) -> Vector:
    measure, count = model.measure_, len(model.classes_)
    squares = _embedded(measure, x).distances_to(measure.embed(model.templates_))
    return _from_squares(measure, extremes("min", squares, rows_by_class(model.labels_, count)))


def templates(model: classify.TemplateMatcher, x: Vector) -> Vector:
    return log1p(template_distances(model, x) / model.floor_) * -2


def map_votes(model: SOM, x: Vector) -> Vector:
    assert model.votes_ is not None  # a member was given labels
    winner = x.distances_to(model.cluster_centers_).smallest(1)
    return (row_of(model.votes_, winner) + 1 / len(model.classes_)).apply("log")


def radial_basis(model: RBFNetwork, x: Vector) -> Vector:
    squares = scaled(model.scaling_, x).within(FAR).distances_to(model.scaled_centers_)
    responses = (squares.at_most(200 / model.gamma_) * -model.gamma_).apply("exp")
    return responses.times(model.coef_) + model.intercept_


def potentials(model: classify.PotentialFunction, x: Vector, points: Points) -> Vector:
    if not len(model.centres_):
        return vector(np.zeros(len(model.classes_)))
    squares, gamma = points.squares(scaled(model.scaling_, x), model.centres_), model.gamma_
    if model.kernel == "inverse":
        kernels = 1 / (squares * gamma + 1)
    else:
        nearest = squares.reduce("min")
        lifted = squares - nearest + nearest.at_most(charges._LARGEST_EXPONENT / gamma)
        kernels = (lifted * -gamma).at_least(-700).apply("exp")
    values = kernels.times(model.charges_.T)
    return values * np.array([-0.5, 0.5]) if len(model.classes_) == 2 else values


def _embedded(measure: Measure, x: Vector) -> Vector:
    if not measure.is_embedded:
        refuse(f'The metric "{measure.name}"', "Use euclidean, mahalanobis, cosine or correlation.")
    if measure.mean is not None and measure.whitener is not None:
        return (x - measure.mean).times(measure.whitener.T)
    if measure.name == "euclidean":
        return x
    reach = x.apply("abs").reduce("max")
    x = x / where(reach > 0, reach, 1)
    if measure.name == "correlation":
        x = x - x.reduce("sum") / len(x)
    length = (x * x).reduce("sum").apply("sqrt")
    return join([x / where(length > 0, length, 1), length.equals(0)])


def _from_squares(measure: Measure, squares: Vector) -> Vector:
    return squares / 2 if measure.name in ("cosine", "correlation") else squares.apply("sqrt")
