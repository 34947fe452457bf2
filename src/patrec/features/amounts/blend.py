"""A weighted mean of regressions, each on its own scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.features.amounts.regressions import LEARNERS, Lesson, Regression, forest
from patrec.features.amounts.views import AmountScale, View
from patrec.kernels.pool import checkpoint

_GREEDY_STEPS = 10
_SHARPNESS = 6
_LEAST_WEIGHT = 0.05  # of the largest among those given by merit
_TRIM = 0.35  # of the weight, at either end
_DRAWS = 8


class Recipe(NamedTuple):
    method: str
    is_signed: bool  # whether amounts may be negative
    most_centres: int
    n_rows: int  # before any are held out
    seed: int


@dataclass(frozen=True)
class Term:
    view: int
    regression: Regression


@dataclass(frozen=True)
class Blend:
    """Each output of each term is a member, with a power of the amount and a weight.

    Attributes
    ----------
    views : the linear one and, for "auto", the logarithmic one.
    floor : the least that a member answers: 0 or −∞.
    """

    views: Sequence[View]
    terms: Sequence[Term]
    scale: AmountScale
    powers: FloatArray
    weights: FloatArray
    floor: float

    @classmethod
    def of_all_members(cls, X: FloatArray, y: FloatArray, recipe: Recipe) -> Self:
        is_auto = recipe.method == "auto"
        views = [View.fit(X, logarithmic) for logarithmic in (False, True)[: 1 + is_auto]]
        powers = np.array([1, 0.5, 0] if is_auto and not recipe.is_signed else [1.0])
        scale = AmountScale.fit(y)
        targets, terms = scale.forth(y, powers), list[Term]()
        for place, view in enumerate(views):
            rows = view.factors.filled(view.scaled(X))
            # Trees learn from all rows where the kernels cannot. They need no logarithms.
            has_trees = is_auto and place == 0 and recipe.n_rows > recipe.most_centres
            for learner in LEARNERS[recipe.method] + [forest] * has_trees:
                checkpoint()
                lesson = Lesson(rows, targets, recipe.most_centres, recipe.seed)
                terms.append(Term(place, learner(lesson)))
        count = sum(len(term.regression.intercepts) for term in terms)
        floor = -np.inf if recipe.is_signed else 0.0
        return cls(views, terms, scale, np.resize(powers, count), np.full(count, 1 / count), floor)

    def weighted(self, weights: FloatArray) -> Self:
        """Without the members of weight 0."""
        sizes = [len(term.regression.intercepts) for term in self.terms]
        terms = [
            Term(
                term.view,
                Regression(whole.basis, whole.coefficients[:, kept], whole.intercepts[kept]),
            )
            for term, kept in zip(
                self.terms, np.split(weights > 0, np.cumsum(sizes)[:-1]), strict=True
            )
            if kept.any() and (whole := term.regression)
        ]
        used = weights > 0
        return replace(self, terms=terms, powers=self.powers[used], weights=weights[used])

    def answers(self, X: FloatArray, draw: int | None = None) -> FloatArray:
        """Rows × members."""
        scaled = [view.scaled(X) for view in self.views]
        if len(self.views) > 1 and (failed := self.views[1].failed(scaled[1])).any():
            scaled = [np.where(failed, np.nan, each) for each in scaled]
        rows = [
            view.factors.filled(each, draw) for view, each in zip(self.views, scaled, strict=True)
        ]
        values = np.hstack([term.regression(rows[term.view]) for term in self.terms])
        return np.maximum(self.scale.back(values, self.powers), self.floor)

    def distances(self, X: FloatArray) -> FloatArray:
        """From the training rows. A failed reading counts in full."""
        view = self.views[-1]
        return view.factors.distances(view.factors.filled(view.scaled(X)))

    def doubts(self, X: FloatArray) -> FloatArray:
        """The deviation of the answer over what each row's gaps might hold."""
        doubts, rows = np.zeros(len(X)), np.isnan(X).any(axis=1)
        if rows.any():
            draws = [combined(self.answers(X[rows], draw), self.weights) for draw in range(_DRAWS)]
            doubts[rows] = np.std(draws, axis=0, ddof=1)
        return doubts


def combined(answers: FloatArray, weights: FloatArray) -> FloatArray:
    """The weighted mean of each row's middle answers. On an odd row, some members go far astray.

    >>> combined(np.array([[9, 10, 11, 12, 500.0]]), np.full(5, 0.2)).round(9)
    array([11.])
    """
    order = answers.argsort(axis=1)
    ends = weights[order].cumsum(axis=1)
    shares = ends.clip(_TRIM, 1 - _TRIM) - (ends - weights[order]).clip(_TRIM, 1 - _TRIM)
    return np.asarray((np.sort(answers, axis=1) * shares).sum(axis=1) / (1 - 2 * _TRIM))


def choose_weights(answers: FloatArray, y: FloatArray, method: str) -> FloatArray:
    """From held-out answers. A named method takes its best setting.

    For "auto", half the weight goes to members that correct each other, picked one by one. That
    fits chance too, so the other half is spread over all good members by their own merit.
    """
    residuals = answers - y[:, None]
    errors = np.abs(residuals).mean(axis=0) + 1e-12
    if method != "auto":
        return np.asarray(np.arange(len(errors)) == errors.argmin(), np.float64)
    merits = (errors.min() / errors) ** _SHARPNESS
    merits[merits < _LEAST_WEIGHT] = 0
    picks, total = np.zeros(len(errors)), np.zeros((len(y), 1))
    for _ in range(_GREEDY_STEPS):
        best = np.abs(total + residuals).sum(axis=0).argmin()
        picks[best] += 1
        total += residuals[:, [best]]
    return np.asarray((picks / _GREEDY_STEPS + merits / merits.sum()) / 2)
