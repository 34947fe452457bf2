"""Choosing settings and weights from held-out scores, and judging the choice on other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.decide import Calibration, Typicality
from patrec.decide.calibration import SHARPNESSES, log_losses
from patrec.kernels.pool import parallel_map

_SHORTLIST = 8  # the most accurate settings, among which log loss decides
_FEWEST_LATE = 30  # rows, to set the typicality by


@dataclass(frozen=True)
class HeldOut:
    """What models that had not seen them made of some rows."""

    rows: IntArray
    labels: IntArray
    folds: IntArray
    shuffled: bool  # whether the folds are all alike, unlike groups or blocks
    taught: BoolArray  # whether the row's class was among the training rows of its fold
    scores: Sequence[FloatArray]  # for each method: settings × rows × classes
    strangeness: FloatArray
    extra: BoolArray | bool = False  # rows that are only to be scored; they do not count as taught
    statuses: Array | None = None  # by a sole method with one setting, if it rejects by itself

    @property
    def late(self) -> BoolArray:
        """By time, the later half of the folds, which had most to train on. Otherwise all."""
        by_time = not self.shuffled and self.folds.min() > 0  # only then is fold 0 never tested
        return np.asarray(self.folds > (self.folds.max() // 2 if by_time else -1))


class Pick(NamedTuple):
    """Some of a method's settings, the best first, and the factors that join their scores."""

    settings: IntArray
    factors: FloatArray


@dataclass(frozen=True)
class Choice:
    picks: Sequence[Pick]  # for each method
    calibration: Calibration  # of the picks' joined scores
    typicality: Typicality


class Chooser:
    """Makes the choice from all held-out rows, or from all but one fold's."""

    def __init__(
        self, held: HeldOut, n_classes: int, most_averaged: Sequence[int], keeps_order: bool = False
    ) -> None:
        self.keeps_order = keeps_order  # then no class gets a bias
        self.held, self.n_classes, self.most_averaged = held, n_classes, most_averaged
        self._hits = [scores.argmax(axis=2) == held.labels for scores in held.scores]
        self._losses: dict[tuple[int, int], FloatArray] = {}

    def choose(self, without: int = -1) -> Choice:
        held = self.held
        others = held.folds != without
        rows = others & held.taught
        picks = [self._pick(method, rows, without) for method in range(len(held.scores))]
        calibration = Calibration(np.ones(len(picks)), np.zeros(self.n_classes))
        if picks and not self.keeps_order:
            scores = self._scores(picks, rows)
            calibration = Calibration.fit(scores, held.labels[rows], np.ones(len(picks)))
        # With one sample a class, the gaps between the classes are the only scale there is.
        known = rows if rows.any() else others
        # Against few training rows all others look strange, which would loosen the threshold.
        if (known & held.late).sum() >= _FEWEST_LATE and held.late[~others].all():
            known = known & held.late
        folds = None if held.shuffled else held.folds[known]
        return Choice(picks, calibration, Typicality.fit(held.strangeness[known], folds))

    def nested_estimates(self, n_jobs: int | None) -> tuple[FloatArray, FloatArray]:
        """Each fold's posteriors and typicalities, under the choice that the other folds make.

        The choice from all folds is the luckiest of many on just those rows, and would flatter.
        """
        held, count = self.held, len(self.held.rows)
        posteriors, typicalities = np.ones((count, self.n_classes)), np.ones(count)

        def estimate(fold: int) -> None:
            rows, choice = held.folds == fold, self.choose(without=fold)
            typicalities[rows] = choice.typicality.of(held.strangeness[rows])
            if choice.picks:
                posteriors[rows] = choice.calibration.posteriors(self._scores(choice.picks, rows))

        parallel_map(estimate, np.unique(held.folds).tolist(), n_jobs)
        return posteriors, typicalities

    def nested_hits(self) -> BoolArray:
        """Methods × rows: whether each method alone is right, as the other folds would set it."""
        held = self.held
        hits = np.zeros((len(held.scores), len(held.rows)), bool)
        for fold in np.unique(held.folds).tolist() if held.scores else ():
            here = held.folds == fold
            picks = [self._pick(each, ~here & held.taught, fold) for each in range(len(hits))]
            hits[:, here] = self._scores(picks, here).argmax(axis=2) == held.labels[here]
        return hits

    def posteriors(self, choice: Choice) -> FloatArray:
        """Of all held-out rows, under one choice."""
        if not choice.picks:
            return np.ones((len(self.held.rows), self.n_classes))
        everything = np.ones(len(self.held.rows), bool)
        return choice.calibration.posteriors(self._scores(choice.picks, everything))

    def _pick(self, method: int, rows: BoolArray, without: int) -> Pick:
        if not rows.any():  # nothing shows how far it can be trusted, so as little as any is
            return Pick(np.array([len(self._hits[method]) // 2]), SHARPNESSES[:1])
        shortlist = np.argsort(-self._hits[method][:, rows].sum(axis=1), kind="stable")[:_SHORTLIST]
        by_fold = np.array([self._losses_by_fold(method, each) for each in shortlist.tolist()])
        by_sharpness = by_fold[:, :, np.arange(by_fold.shape[2]) != without].sum(axis=2)
        losses, sharpnesses = by_sharpness.min(axis=1), SHARPNESSES[by_sharpness.argmin(axis=1)]
        best = np.argsort(losses, kind="stable")[: self.most_averaged[method]]
        # A summed loss L is uncertain by about √L. Within that, averaging is safer than choosing.
        shares = np.exp(-2 * (losses[best] - losses.min()) / np.sqrt(losses.min() + 1e-9))
        best, shares = best[shares > 0.15], shares[shares > 0.15]
        return Pick(shortlist[best], sharpnesses[best] * shares / shares.sum())

    def _losses_by_fold(self, method: int, setting: int) -> FloatArray:
        """Summed log loss: sharpnesses × folds."""
        if (method, setting) not in self._losses:
            held = self.held
            losses = log_losses(held.scores[method][setting][held.taught], held.labels[held.taught])
            in_fold = np.eye(held.folds.max() + 1)[held.folds[held.taught]]
            self._losses[method, setting] = losses @ in_fold
        return self._losses[method, setting]

    def _scores(self, picks: Sequence[Pick], rows: BoolArray) -> FloatArray:
        return np.array(
            [
                np.tensordot(pick.factors, scores[pick.settings][:, rows], 1)
                for scores, pick in zip(self.held.scores, picks, strict=True)
            ]
        )
