"""One calibration curve: from readings to one amount, for one class or for all together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.features.amounts.blend import Blend, Recipe, choose_weights, combined
from patrec.features.amounts.spread import Signs, Spread
from patrec.kernels.pool import blocks

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Curve:
    """`blend` and `spread` work in multiples of `unit`."""

    unit: float
    blend: Blend
    spread: Spread

    def estimates(self, X: FloatArray) -> FloatArray:
        parts = [combined(self.blend.answers(rows), self.blend.weights) for rows in _in_parts(X)]
        return self.unit * np.concatenate(parts)

    def with_errors(self, X: FloatArray) -> FloatArray:
        """2 × rows: the estimates, and the errors to expect of them."""
        blend, parts = self.blend, []
        for rows in _in_parts(X):
            answers = blend.answers(rows)
            signs = Signs.of(answers, blend.weights, blend.distances(rows), blend.doubts(rows))
            parts.append([signs.estimates, self.spread(signs)])
        return self.unit * np.hstack(parts)


class Tested(NamedTuple):
    """A curve, and its training rows' held-out errors: NaN for a row that was never held out."""

    curve: Curve
    residuals: FloatArray
    scores: FloatArray  # residuals over expected errors


def fit_curve(
    X: FloatArray, y: FloatArray, trials: list[tuple[BoolArray, BoolArray]], recipe: Recipe
) -> Tested:
    """`trials` are pairs of training and test rows. The amounts may not all be 0."""
    unit = float(np.abs(y).max())
    y = y / unit
    blends = [Blend.of_all_members(X[training], y[training], recipe) for training, _ in trials]
    tests = [np.flatnonzero(test) for _, test in trials]
    rows, trial = np.concatenate(tests), np.repeat(range(len(tests)), [len(each) for each in tests])
    answers = [blend.answers(X[test]) for blend, test in zip(blends, tests, strict=True)]
    truth = y[rows]

    # Each trial is scored with weights and a spread from the others, lest the choice flatter it.
    judges = [(trial != place) | (len(trials) == 1) for place in range(len(trials))]
    parts = []
    for blend, test, own, others in zip(blends, tests, answers, judges, strict=True):
        weights = choose_weights(np.vstack(answers)[others], truth[others], recipe.method)
        doubts = blend.weighted(weights).doubts(X[test])
        parts.append(Signs.of(own, weights, blend.distances(X[test]), doubts))
    signs, (residuals, scores) = np.hstack(parts), np.full((2, len(y)), np.nan)
    for test, own_signs, others in zip(tests, parts, judges, strict=True):
        spread = Spread.fit(Signs(*signs[:, others]), truth[others])
        residuals[test] = y[test] - own_signs.estimates
        scores[test] = residuals[test] / spread(own_signs)

    weights = choose_weights(np.vstack(answers), truth, recipe.method)
    blend = Blend.of_all_members(X, y, recipe).weighted(weights)
    return Tested(Curve(unit, blend, Spread.fit(Signs(*signs), truth)), unit * residuals, scores)


def _in_parts(X: FloatArray) -> list[FloatArray]:
    return [X[block] for block in blocks(len(X), 1 + _CELLS_AT_ONCE // max(X.shape[1], 1000))]
