"""Choosing how to guess the classes of a batch's rows, and guessing them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.recognizer.drift.batch import Batch
from patrec.recognizer.drift.correction import Attempt, Corrector, stand_out, with_labels
from patrec.recognizer.drift.picking import clustered
from patrec.recognizer.drift.recalibrated import answer_shares
from patrec.recognizer.drift.self_training import self_trained
from patrec.stats.gaussian import Moments

Way = Literal["corrected", "linear", "nearest"]

_FOLDS = 5
_AGREEMENT = 0.75  # between the first and the last round of self-training
_RECOGNISED = 0.9  # of the labelled rows
_LEAST_DISSENT = 0.05  # of the rows, for the trained classifiers to be given up
_LINEAR_SLACK = 0.03  # of accuracy, against the nearest neighbour


@dataclass(frozen=True)
class Guess:
    way: Way
    attempts: list[Attempt]  # none, if no correction is called for
    posteriors: FloatArray  # of every row, over all classes
    opinions: FloatArray  # a second opinion, in which no guess has been learned from
    held_out: FloatArray  # of the labelled rows, each without its label
    is_doubtful: bool  # whether guesses were given up, since they cut across the clusters


@dataclass(frozen=True)
class Guesser:
    corrector: Corrector
    n_classes: int  # new ones included

    @property
    def batch(self) -> Batch:
        return self.corrector.batch

    def guess(self, given: IntArray) -> Guess:
        """In the way that suits the data, unless another misses clearly fewer held-out labels."""
        attempts, rows = self.corrector.attempts(given), np.flatnonzero(given >= 0)
        ways = self._ways(given, attempts)
        held = np.zeros((len(ways), len(rows), self.n_classes))
        folds = stratified_folds(given[rows], _FOLDS, self.batch.seed) if len(rows) else rows
        for fold in np.unique(folds):
            hidden, others = rows[folds == fold], given.copy()
            others[hidden] = -1
            # Among many guessed rows, a few labels hardly move the correction.
            is_swayed = not self.batch.is_wide or len(rows) > len(given) / 4
            without = self.corrector.attempts(others) if is_swayed else attempts
            held[:, folds == fold] = [self._by(way, others, without)[0][hidden] for way in ways]
        misses = (held.argmax(axis=2) != given[rows]).sum(axis=1)
        lead = 0.5 + misses[0] ** 0.5 * (2 if self._is_explained(given, attempts) else 1)
        best = int(np.argmin(misses + lead * (np.arange(len(ways)) > 0)))
        way, is_doubtful = ways[best], False
        if way == "corrected" and not len(rows) and self._is_outdone(given, attempts):
            way = "linear"
        posteriors, opinions = self._by(way, given, attempts)
        if way == "linear" and not len(rows) and not self._is_plausible(posteriors, opinions):
            way, is_doubtful = "corrected", True
            posteriors, opinions = self._by(way, given, attempts)
        posteriors = with_labels(posteriors, given)
        return Guess(way, attempts, posteriors, opinions, held[best], is_doubtful)

    def adopted(self, guess: Guess, given: IntArray) -> BoolArray:
        """The rows to learn from: not those far from the reference and from all labelled rows."""
        best = guess.attempts[0] if guess.attempts else self.corrector.untouched
        old, new = self.batch.pattern.old, self.batch.pattern.new
        labelled = given >= 0
        far = ~best.usual
        if guess.way != "corrected" and labelled.any() and not labelled.all():
            anchors = np.vstack([old, new[labelled]])
            squares = NeighbourIndex(anchors).search(new[~labelled], 1)[0][:, 0]
            far[~labelled] = stand_out(np.log(squares + 1e-12) / 2)
            far &= best.typicalities < 0.01
        labels = guess.posteriors.argmax(axis=1)
        if guess.way == "corrected":
            far &= labels < self.batch.n_classes
        elif not self.batch.is_wide:
            far |= ~np.isin(labels, given)
        return np.asarray(labelled | ~far & ~np.isnan(self.batch.X).all(axis=1))

    def _ways(self, given: IntArray, attempts: list[Attempt]) -> list[Way]:
        """The preferred one first. Labels of one class cannot tell which is better."""
        batch, classes = self.batch, np.unique(given[given >= 0])
        can_learn = self._is_linear if batch.is_wide else len(classes) > 0
        ways: list[Way] = ["corrected", "linear"]
        if can_learn and not self._is_explained(given, attempts):
            ways.reverse()
        if len(classes) < 2:
            return ways[:1]
        return [*ways, "nearest"] if self._are_covering(given) else ways

    def _is_plausible(self, posteriors: FloatArray, opinions: FloatArray) -> bool:
        """Where classes are missing, alignment makes them up by cutting others in pieces."""
        labels = posteriors.argmax(axis=1)
        agreement = opinions[np.arange(len(labels)), labels].mean()
        return self._cohesion(labels) > (0.85 if agreement > _AGREEMENT else 0.95)

    def _is_outdone(self, given: IntArray, attempts: list[Attempt]) -> bool:
        """Whether self-training follows the batch's clusters better than the correction does.

        A model of several batches takes so much for typical that any correction seems enough.
        """
        if not (attempts and self.batch.is_wide and self._is_linear):
            return False
        posteriors, opinions = self._by("linear", given, attempts)
        learned, corrected = posteriors.argmax(axis=1), attempts[0].posteriors.argmax(axis=1)
        return bool(
            np.mean((learned != corrected)[attempts[0].usual]) > _LEAST_DISSENT
            and self._is_plausible(posteriors, opinions)
            and self._cohesion(learned) > self._cohesion(corrected)
        )

    def _cohesion(self, labels: IntArray) -> float:
        """Cohen's κ between the guesses of neighbouring rows."""
        by_chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
        alike = (labels[self._neighbours] == labels[:, None]).mean()
        return float((alike - by_chance) / (1.0001 - by_chance))

    def _is_explained(self, given: IntArray, attempts: list[Attempt]) -> bool:
        """Whether a correction is all that the batch needs.

        A few classes are best not learned anew if they are recognised, as they might claim others.
        """
        known = (given >= 0) & (given < self.batch.n_classes)

        def is_recognised(posteriors: FloatArray) -> bool:
            right = posteriors[known].argmax(axis=1) == given[known]
            return bool(right.sum() >= _RECOGNISED * len(right))

        # Rows can look typical of the wrong classes, and only the labels show it.
        if not attempts:
            untouched = self.corrector.untouched
            return not self.corrector.has_moved and is_recognised(untouched.posteriors)
        trust = attempts[0].correction.trust
        if self.batch.is_wide or self.batch.n_classes == 1 or not known.any():
            return trust == 1 and is_recognised(attempts[0].posteriors)
        both = self.corrector.untouched, attempts[0]
        shares = answer_shares(
            [each.correction for each in both], np.array([each.typicalities for each in both])
        )
        answers = np.einsum("kr,krc->rc", shares, [each.posteriors for each in both])
        return trust >= 0.5 and is_recognised(answers)

    def _by(
        self, way: Way, given: IntArray, attempts: list[Attempt]
    ) -> tuple[FloatArray, FloatArray]:
        if way == "nearest" and (given >= 0).any():
            return (self._by_nearest_label(given),) * 2
        best = attempts[0] if attempts else self.corrector.untouched
        corrected = self._with_new_classes(best, given)
        if way != "linear":
            return corrected, corrected
        covering = self._are_covering(given)
        start = self._by_nearest_label(given) if covering else np.ones_like(corrected)
        start /= start.sum(axis=1, keepdims=True)
        posteriors, first = self_trained(self.batch, given, self.n_classes, start, covering)
        return posteriors, start if covering else first

    def _with_new_classes(self, attempt: Attempt, given: IntArray) -> FloatArray:
        """An unknown row is of a new class if it is nearer to one than to any old row."""
        posteriors = np.zeros((len(given), self.n_classes))
        posteriors[:, : self.batch.n_classes] = attempt.posteriors
        if (is_new := given >= self.batch.n_classes).any():
            ensemble, way = self.corrector.former.ensemble, self.corrector.former.way
            old, new = (
                ensemble.spaces.views(way.apply(X), self.corrector.n_jobs).whitened
                for X in (self.batch.rows.old, attempt.correction.apply(self.batch.X))
            )
            nearest = NeighbourIndex(np.vstack([new[is_new], old])).search(new, 1)[1][:, 0]
            taken = (nearest < is_new.sum()) & (attempt.typicalities < 0.2)
            posteriors[taken] = np.eye(self.n_classes)[given[is_new][nearest[taken]]]
        return posteriors

    def _are_covering(self, given: IntArray) -> bool:
        return len(np.unique(given[given >= 0])) >= max(2, 2 / 3 * self.n_classes)

    def _by_nearest_label(self, given: IntArray) -> FloatArray:
        nearest = NeighbourIndex(self._clustered[given >= 0]).search(self._clustered, 1)[1]
        return np.asarray(np.eye(self.n_classes)[given[given >= 0][nearest[:, 0]]])

    @cached_property
    def _clustered(self) -> FloatArray:
        return clustered(self.batch)

    @cached_property
    def _neighbours(self) -> IntArray:
        return without_self(*NeighbourIndex(self._clustered).search(self._clustered, 6))[1]

    @cached_property
    def _is_linear(self) -> bool:
        """Whether a linear discriminant tells the old classes about as well as neighbours do."""
        X, labels, count = self.batch.pattern.old, self.batch.labels, self.batch.n_classes
        held = stratified_folds(labels, 3, self.batch.seed) == 0
        moments = Moments.of(X[~held], labels[~held], count, "shared")
        slopes = np.linalg.solve(moments.covariances(1, 0.1)[0], moments.means.T)
        linear = (X[held] @ slopes - (moments.means * slopes.T).sum(axis=1) / 2).argmax(axis=1)
        nearest = labels[~held][NeighbourIndex(X[~held]).search(X[held], 1)[1][:, 0]]
        lost = (nearest == labels[held]).astype(int) - (linear == labels[held])
        return bool(lost.mean() <= _LINEAR_SLACK + 2 * lost.std() / np.sqrt(len(lost)))
