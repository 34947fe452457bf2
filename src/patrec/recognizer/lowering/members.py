"""Which formula gives each classifier's class scores and status.

Scores may differ from the classifier's by a term common to all classes, which calibration ignores.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from patrec import classify, neural
from patrec.decide.rule import STATUSES, UNKNOWN
from patrec.program import operations as op
from patrec.program.building import Vector, made, narrowest, vector
from patrec.recognizer.ensemble import Member
from patrec.recognizer.lowering import densities, neighbours, planes
from patrec.recognizer.lowering.formulas import arsinh, log_shares, refuse, shares
from patrec.recognizer.lowering.points import Points
from patrec.recognizer.lowering.views import Views


def _trees(model: classify.ExtraTrees, x: Vector) -> Vector:
    x = ((x - model.origin_) / model.unit_).within(2).apply("single")
    roots, feature, threshold, right, classes, parts = model.forest_
    # Nearly all leaves hold one class, and all those of a class can share one entry.
    count, is_pure = len(model.classes_), feature == -1
    is_pure[is_pure] = parts[right[is_pure]] == 1
    is_mixed, right = (feature < 0) & ~is_pure, right.astype(np.int64)
    sizes = -feature[is_mixed]
    firsts = np.cumsum(sizes) - sizes
    entries = np.repeat(right[is_mixed] - firsts, sizes) + np.arange(sizes.sum())
    right[is_pure], right[is_mixed] = classes[right[is_pure]], count + firsts
    trees = op.Trees(
        count,
        narrowest(roots),
        narrowest(feature),
        narrowest(np.where(feature < 0, 0, threshold)),
        narrowest(right),
        narrowest(np.r_[:count, classes[entries]]),
        narrowest(np.r_[np.ones(count), parts[entries]]),
        x.operation,
    )
    return log_shares(shares(made(trees)))


_LINEAR = (
    *(classify.Perceptron, classify.FisherDiscriminant, classify.LeastSquares),
    neural.SingleLayer,
)
# By exact type: a subclass may score in its own way.
_SCORES: dict[type, Callable[[Any, Vector], Vector]] = {
    **dict.fromkeys(_LINEAR, planes.linear),
    classify.HoKashyap: lambda model, x: arsinh(planes.linear(model, x)),
    classify.Logistic: planes.logistic,
    classify.PiecewiseLinear: planes.piecewise,
    classify.PolynomialDiscriminant: planes.polynomial,
    classify.SubspaceClassifier: planes.subspace,
    neural.BPClassifier: planes.network,
    classify.GaussianBayes: densities.gaussian,
    classify.SharedKernelClassifier: densities.shared_kernels,
    classify.DensityBayes: densities.densities,
    classify.LocalHull: neighbours.hull,
    classify.KNN: neighbours.vote,
    classify.TemplateMatcher: neighbours.templates,
    neural.SOM: neighbours.map_votes,
    neural.RBFNetwork: neighbours.radial_basis,
    classify.ExtraTrees: _trees,
}


def require_formula(member: Member) -> None:
    if type(member.classifier) not in (*_SCORES, classify.SVM, classify.PotentialFunction):
        refuse(f'The method "{member.name}"')


def scores_of(member: Member, views: Views, points: Points) -> Vector:
    model, x = member.classifier, getattr(views, member.space)
    if isinstance(model, classify.SVM):
        return neighbours.support_vectors(model.machines_, x, points)
    if isinstance(model, classify.PotentialFunction):
        return neighbours.potentials(model, x, points)
    return _SCORES[type(model)](model, x)


def status_of(member: Member, views: Views, points: Points) -> Vector:
    """A place in `STATUSES`, for a member that rejects by itself."""
    model = member.classifier
    if not isinstance(model, classify.TemplateMatcher):
        scores = scores_of(member, views, points)
        return planes.linear_status(getattr(model, "estimator_", model), scores)
    if model.threshold is None:
        return vector(0)
    distance = neighbours.template_distances(model, getattr(views, member.space)).reduce("min")
    return (distance > model._greatest_distance(model.measure_.name)) * STATUSES.index(UNKNOWN)
