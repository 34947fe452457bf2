"""How large an error to expect of each answer, and the multiple of that which covers the truth."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import t as student

from patrec.arrays import FloatArray, IntArray
from patrec.features.amounts.blend import combined

_USUAL_EXPONENTS = np.array([0.5, 0.3, 0.3])
_TRUST_IN_USUAL = 20.0
_FEWEST_DEGREES = 3
_WILDEST = 1e100  # of scores, so that their squares stay finite


class Signs(NamedTuple):
    """What is known of an answer without the truth."""

    estimates: FloatArray
    disagreements: FloatArray  # between the members
    distances: FloatArray  # from the training rows
    doubts: FloatArray  # owing to gaps

    @classmethod
    def of(
        cls, answers: FloatArray, weights: FloatArray, distances: FloatArray, doubts: FloatArray
    ) -> Self:
        estimates = combined(answers, weights)
        return cls(estimates, np.abs(answers - estimates[:, None]) @ weights, distances, doubts)


@dataclass(frozen=True)
class Spread:
    """The expected error: size · Π (sign + floor)^exponent, over amount, disagreement and distance.

    No held-out row shows what happens beyond `reach`, so there it grows in step with the distance.
    """

    size: float
    floors: FloatArray
    exponents: FloatArray
    reach: float

    @classmethod
    def fit(cls, signs: Signs, y: FloatArray) -> Self:
        """By the likelihood of Laplace errors, with the exponents drawn toward usual ones."""
        errors = np.abs(signs.estimates - y) + 1e-12
        floors = np.array([0.1 * np.abs(y).mean() + 1e-12, 0.2 * np.median(errors), 0])
        logs = np.log(np.abs(np.column_stack(signs[:3])) + floors)
        centred = logs - logs.mean(axis=0)

        def cost(exponents: FloatArray) -> tuple[float, FloatArray]:
            ratios, away = errors * np.exp(-centred @ exponents), exponents - _USUAL_EXPONENTS
            slope = 2 * _TRUST_IN_USUAL * away / len(y) - ratios @ centred / ratios.sum()
            return np.log(ratios.mean()) + _TRUST_IN_USUAL * away @ away / len(y), slope

        exponents = minimize(cost, _USUAL_EXPONENTS, jac=True, bounds=[(0, 1)] * 3).x
        size = np.mean(errors * np.exp(-logs @ exponents))
        return cls(float(size), floors, exponents, float(np.quantile(signs.distances, 0.95)))

    def __call__(self, signs: Signs) -> FloatArray:
        powers = (np.abs(np.column_stack(signs[:3])) + self.floors) ** self.exponents
        beyond = np.maximum(signs.distances / self.reach, 1) ** (1 - self.exponents[2])
        return np.asarray(np.hypot(self.size * powers.prod(axis=1) * beyond, signs.doubts))


def margin(scores: FloatArray, units: IntArray, confidence: float) -> float:
    """What a new score's size stays below with this confidence, given held-out signed scores.

    It is the conformal one, of rank ⌈(n + 1)·confidence⌉. Student's t widens it where there are too
    few scores for that rank, and where the rows of a unit share their error and so count as fewer.

    >>> margin(np.arange(1.0, 100), np.arange(99), 0.95)
    95.0
    """
    count, scores = len(scores), scores.clip(-_WILDEST, _WILDEST)
    rank = min(count, int(np.ceil((count + 1) * confidence - 1e-9)))
    degrees = min(count, max(_FEWEST_DEGREES, _independent_count(scores, units)))
    reached = min(confidence, rank / (count + 1))
    widening = student.ppf((1 + confidence) / 2, degrees) / student.ppf((1 + reached) / 2, count)
    return float(np.sort(np.abs(scores))[rank - 1] * widening)


def _independent_count(scores: FloatArray, units: IntArray) -> float:
    """n / (1 + (m − 1)·ρ), with m rows a unit and the correlation ρ of scores within units."""
    places = pd.factorize(units)[0]
    sizes, sums, squares = np.bincount(places), np.bincount(places, scores), scores @ scores
    mates = sizes @ (sizes - 1) / len(scores)
    shared = np.clip((sums @ sums - squares) / (squares or 1), 0, mates)
    return float(len(scores) / (1 + shared))
