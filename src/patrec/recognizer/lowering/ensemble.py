"""From a row to its posteriors and its typicality, as `Ensemble.estimate` goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from patrec.classify import SVM
from patrec.decide import Calibration, Typicality
from patrec.program import operations as op
from patrec.program.building import Vector, vector, where
from patrec.recognizer import ensemble as blend
from patrec.recognizer import strangeness
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.lowering.formulas import softmax
from patrec.recognizer.lowering.members import require_formula, scores_of, status_of
from patrec.recognizer.lowering.points import Points, hull_squares, references_of
from patrec.recognizer.lowering.samples import Row
from patrec.recognizer.lowering.views import Views
from patrec.recognizer.middle import FLOOR, Middle
from patrec.recognizer.strangeness import Remoteness
from patrec.stats.gaps import N_DONORS


class Estimate(NamedTuple):
    posteriors: Vector
    typicality: Vector
    status: Vector = vector(0)  # of members that reject by themselves


@dataclass(frozen=True)
class Blend:
    """Without `judges`, the typicality is left at 0, and its rows are not kept."""

    ensemble: Ensemble
    judges: bool

    def estimate(self, row: Row) -> Estimate:
        for member in self.ensemble.members:
            require_formula(member)
        views, status = Views(self.ensemble.spaces, row), vector(0)
        for member in self.ensemble.rejecting:
            status = status.at_least(status_of(member, views, self._points))
        typicality = self._typicality(views) if self.judges else vector(0)
        return Estimate(self._over_fillings(views), typicality, status)

    @cached_property
    def _points(self) -> Points:
        points = Points()
        for each in self.ensemble.strangeness.by_space.values() if self.judges else ():
            points.keep(references_of(each.hull))
        classifiers = (each.classifier for each in self.ensemble.members)
        vectors = [each.machines_.vectors for each in classifiers if isinstance(each, SVM)]
        if len(vectors) > 1:
            points.keep(np.unique(np.vstack(vectors), axis=0))
        return points

    def _over_fillings(self, views: Views) -> Vector:
        spaces, posteriors = views.spaces, self._posteriors(views)
        weights = spaces.weighted.weights**2
        lacking = (views.row.gaps - spaces.gap_rates).times(weights[None]) / weights.sum()
        is_vague, turn = lacking > blend.MANY_GAPS, op.Turn(1)
        if is_vague.is_always(0) or posteriors.known is not None:
            return posteriors
        drawn = self._posteriors(Views(spaces, views.row, turn))
        operands = is_vague.operation, posteriors.operation, drawn.operation
        return Vector(op.Average(len(posteriors), N_DONORS, turn, *operands))

    def _posteriors(self, views: Views) -> Vector:
        members, calibration = self.ensemble.members, self.ensemble.calibration
        if not members:
            return vector(np.ones(len(calibration.bias)))
        return calibrated(calibration, [scores_of(each, views, self._points) for each in members])

    def _typicality(self, views: Views) -> Vector:
        guard, (x, gaps) = views.spaces.scaling, views.row
        spaces = self.ensemble.strangeness.by_space
        parts = (self._remoteness(each, getattr(views, name)) for name, each in spaces.items())
        remoteness = sum(parts, vector(0)) / len(spaces)
        fenced = views.standard.at_least(guard.low).at_most(guard.high)
        excess = (views.standard - fenced).apply("abs").reduce("max")
        wildness = (excess - strangeness.TOLERATED_EXCESS).at_least(0)
        is_void = gaps.reduce("min")
        if (constant := np.isinf(guard.scaling.scale)).any():
            usual = guard.scaling.mean[constant]
            departs = (x[constant] / 2 - usual / 2).apply("abs") > vector(1e-6 * np.abs(usual))
            is_void = is_void.at_least(where(gaps[constant], 0, departs).reduce("max"))
        return where(is_void, 0, typical(self.ensemble.typicality, remoteness + wildness))

    def _remoteness(self, remoteness: Remoteness, x: Vector) -> Vector:
        hulls = hull_squares(remoteness.hull, x)
        logs = (hulls[hulls.smallest(2)] + remoteness.floor).apply("log") / 2
        squares = self._points.squares(x, remoteness.index.references)
        nearest = squares.smallest(10)
        spacing = vector(remoteness.log_spacings)[nearest].reduce("sum") / len(nearest)
        own = logs[0] - spacing * strangeness.SPACING_POWER - logs[-1] * strangeness.RIVAL_POWER
        if remoteness.middle:
            own = own + _depth(remoteness.middle, x) * strangeness.DEPTH_WEIGHT
        return where(squares[nearest[0]] > 1e-8 * remoteness.floor, own, strangeness.OF_A_TWIN)


def _depth(middle: Middle, x: Vector) -> Vector:
    x = (x - vector(middle.mean)) / middle.scale
    along = x.times(middle.axes)
    square = ((x * x).reduce("sum") - (along * along).reduce("sum")).at_least(0).at_most(middle.rim)
    return ((middle.rim + FLOOR) / (square + FLOOR)).apply("log") / 2


def calibrated(calibration: Calibration, scores: Iterable[Vector]) -> Vector:
    total = vector(calibration.bias)
    for weight, each in zip(calibration.weights, scores, strict=True):
        total = total + each * weight if weight else total
    return softmax(total)


def typical(typicality: Typicality, score: Vector) -> Vector:
    """As `Typicality.of`."""
    held_out, count = typicality.held_out, len(typicality.held_out)
    beyond = (score - float(held_out[-1])).at_least(0)
    share = (count + 1 - (score - 1e-9).rank_in(held_out)) / (count + 1)
    return share * (beyond / -typicality.decay).apply("exp")
