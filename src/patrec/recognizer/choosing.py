"""Choosing settings and weights from held-out scores, and judging the choice on other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.decide import Calibration, Typicality
from patrec.decide.calibration import SHARPNESSES, log_losses

_SHORTLIST = 8  # the most accurate settings, among which log loss decides


@dataclass(frozen=True)
class HeldOut:
    """What models that had not seen them made of some rows."""

    rows: IntArray
    labels: IntArray
    folds: IntArray
    taught: BoolArray  # whether the row's class was among the training rows of its fold
    scores: Sequence[FloatArray]  # for each method: settings × rows × classes
    strangeness: FloatArray


@dataclass(frozen=True)
class Choice:
    settings: Sequence[int]  # for each method
    calibration: Calibration
    typicality: Typicality


class Chooser:
    """Makes the choice from all held-out rows, or from all but one fold's."""

    def __init__(self, held: HeldOut, n_classes: int) -> None:
        self.held, self.n_classes = held, n_classes
        self._hits = [scores.argmax(axis=2) == held.labels for scores in held.scores]
        self._losses = cache(self._losses_by_fold)

    def choose(self, without: int = -1) -> Choice:
        held = self.held
        others = held.folds != without
        rows = others & held.taught
        picks = [self._pick(method, rows, without) for method in range(len(held.scores))]
        settings = [setting for setting, _ in picks]
        calibration = Calibration(np.zeros(0), np.zeros(self.n_classes))
        if picks:
            sharpnesses = np.array([sharpness for _, sharpness in picks])
            calibration = Calibration.fit(
                self._scores(settings, rows), held.labels[rows], sharpnesses
            )
        # With one sample a class, the gaps between the classes are the only scale there is.
        known = rows if rows.any() else others
        return Choice(settings, calibration, Typicality.fit(held.strangeness[known]))

    def nested_estimates(self) -> tuple[FloatArray, FloatArray]:
        """Each fold's posteriors and typicalities, under the choice that the other folds make.

        The choice from all folds is the luckiest of many on just those rows, and would flatter.
        """
        held = self.held
        posteriors, typicalities = (
            np.ones((len(held.rows), self.n_classes)),
            np.ones(len(held.rows)),
        )
        for fold in np.unique(held.folds):
            rows, choice = held.folds == fold, self.choose(without=fold)
            typicalities[rows] = choice.typicality.of(held.strangeness[rows])
            if choice.settings:
                posteriors[rows] = choice.calibration.posteriors(
                    self._scores(choice.settings, rows)
                )
        return posteriors, typicalities

    def _pick(self, method: int, rows: BoolArray, without: int) -> tuple[int, float]:
        """A method's best setting, and the sharpness that calibrates it."""
        if not rows.any():
            return len(self._hits[method]) // 2, 1.0
        shortlist = np.argsort(-self._hits[method][:, rows].sum(axis=1), kind="stable")[:_SHORTLIST]
        by_fold = np.array([self._losses(method, int(setting)) for setting in shortlist])
        losses = by_fold[:, :, np.arange(by_fold.shape[2]) != without].sum(axis=2)
        place, sharpness = np.unravel_index(losses.argmin(), losses.shape)
        return int(shortlist[place]), float(SHARPNESSES[sharpness])

    def _losses_by_fold(self, method: int, setting: int) -> FloatArray:
        held = self.held
        losses = log_losses(held.scores[method][setting][held.taught], held.labels[held.taught])
        return np.asarray(losses @ np.eye(held.folds.max() + 1)[held.folds[held.taught]])

    def _scores(self, settings: Sequence[int], rows: BoolArray) -> FloatArray:
        chosen = zip(self.held.scores, settings, strict=True)
        return np.array([scores[setting][rows] for scores, setting in chosen])
