"""Finding the gain and offset of each feature that bring a batch back to the former ensemble."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.recognizer.drift.batch import Batch
from patrec.recognizer.drift.recalibrated import Correction, Recalibrated
from patrec.recognizer.ensemble import Ensemble
from patrec.stats.alignment import BatchAlignment
from patrec.stats.gaussian import Moments

_ROUNDS = 3
_FULLY_TRUSTED = 0.25  # a median typicality; it is 0.5 on data like the training data
_MOST_GAIN = 1e3


@dataclass(frozen=True)
class Former:
    """The ensemble to build on, and the way to it from the reference's units."""

    ensemble: Ensemble
    way: Correction

    @classmethod
    def of(cls, model: Ensemble | Recalibrated, n_features: int) -> "Former":
        """Of a recalibrated model only one part is kept, so that models do not grow."""
        if isinstance(model, Ensemble):
            return cls(model, Correction.none(n_features))
        if model.fresh is not None:
            return cls(model.fresh, Correction.none(n_features))
        way = max(reversed(model.corrections), key=lambda each: each.trust)
        # A feature that was stuck may have been mended, and is then measured as at first.
        gaps = np.isnan(way.offset)
        return cls(model.former, Correction(np.where(gaps, 1, way.gain), np.nan_to_num(way.offset)))


@dataclass(frozen=True)
class Attempt:
    """What the former ensemble makes of the batch after a correction."""

    correction: Correction  # to the reference's units
    posteriors: FloatArray
    strangeness: FloatArray
    typicalities: FloatArray

    @cached_property
    def usual(self) -> BoolArray:
        """Not the rows that are unknown and stand out from the batch: wild, or of new classes."""
        return (self.typicalities > 0.01) | ~stand_out(self.strangeness)


def stand_out(values: FloatArray) -> BoolArray:
    """Far above the others. The lower quantiles are used, which a third of such values spare."""
    low, middle = np.quantile(values, [0.15, 0.5])
    return np.asarray(values > middle + max(3 * (middle - low), 0.5))


@dataclass(frozen=True)
class Corrector:
    former: Former
    batch: Batch
    n_jobs: int | None

    @cached_property
    def untouched(self) -> Attempt:
        return self.attempt(Correction.none(self.batch.X.shape[1]))

    @cached_property
    def has_moved(self) -> bool:
        """Whether the rows are less typical than they were, in a way that no class mix explains."""
        usual, batch = self.untouched.usual, self.batch
        typicality, noise = self.untouched.typicalities[usual].mean(), usual.sum() ** -0.5
        if batch.stuck.any() or typicality < max(0.5 - max(0.15, noise), 0.005):
            return True
        old, new = batch.logarithms.old, batch.logarithms.new[usual]
        moments = Moments.of(old, batch.labels, batch.n_classes, "diagonal")
        spread = np.sqrt(moments.covariances(1, 0.1)[0])
        means = np.column_stack([moments.means / spread, np.full(batch.n_classes, 100)]).T
        mean = np.r_[new.mean(axis=0) / spread, 100]  # the last entry makes the shares sum to 1
        unexplained = np.abs(mean - means @ nnls(means, mean, maxiter=30 * len(means.T))[0]).max()
        least = 0.3 if typicality < 0.45 else 1
        return bool(unexplained > max(least, 5 * np.hypot(noise, moments.counts.min() ** -0.5)))

    def attempt(self, correction: Correction) -> Attempt:
        offset = np.where(self.batch.stuck, np.nan, correction.offset)
        correction, ensemble = replace(correction, offset=offset), self.former.ensemble
        X = self.former.way.after(correction).apply(self.batch.X)
        strangeness = ensemble.strangeness.of(ensemble.spaces.views(X, self.n_jobs), self.n_jobs)
        posteriors = ensemble.estimate(X, self.n_jobs, typicality=False)[0]
        return Attempt(correction, posteriors, strangeness, ensemble.typicality.of(strangeness))

    def attempts(self, given: IntArray) -> list[Attempt]:
        """The corrections worth keeping, with their trust, the best first."""
        batch = self.batch
        known = (given >= 0) & (given < batch.n_classes)
        if not self.has_moved:
            return []
        if known.any() and not batch.is_wide:
            marks = (given[:, None] == np.arange(batch.n_classes)).astype(np.float64)
            kinds = ["gain", "shift", *["moments"] * (len(np.unique(given[known])) > 1)]
            found = [self.attempt(self.fitted(marks, kind)) for kind in kinds]
            return _ranked(found, known)
        return _ranked(list(self._guessed(given)), self.untouched.usual & (given < batch.n_classes))

    def _guessed(self, given: IntArray) -> Iterator[Attempt]:
        """The classes give a correction, and that gives better classes."""
        batch, untouched = self.batch, self.untouched
        as_trained = np.tile(np.bincount(batch.labels) / len(batch.labels), (len(given), 1))
        starts = [(as_trained, "moments"), *((untouched.posteriors, k) for k in ("gain", "shift"))]
        starts += [(untouched.posteriors, "moments")] * batch.is_wide
        for posteriors, kind in starts:
            found = untouched
            for _ in range(_ROUNDS):
                marks = with_labels(posteriors * found.usual[:, None], given)
                found = self.attempt(self.fitted(marks, kind))
                posteriors = found.posteriors
            # One cluster can be moved onto any class, so that proves nothing.
            shares = np.bincount(posteriors[found.usual].argmax(axis=1)) / found.usual.sum()
            if batch.n_classes == 1 or shares.max() < 0.9:
                yield found

    def fitted(self, memberships: FloatArray, kind: str) -> Correction:
        """Matches the new rows to old ones in the same class mix. Rows of zeros do not count.

        "moments" matches means and deviations, "gain" the means of the magnitudes by a factor and
        the others by a shift, "shift" all means by a shift.
        """
        batch = self.batch
        if not memberships.any():
            return Correction.none(batch.X.shape[1])
        weights = (memberships.sum(axis=0) / np.bincount(batch.labels))[batch.labels]
        old = BatchAlignment().fit(batch.rows.old, sample_weight=weights).scaling_
        new = BatchAlignment().fit(batch.rows.new, sample_weight=memberships.sum(axis=1)).scaling_
        gain = np.ones(len(old.mean))
        if kind == "moments":
            varies = np.ptp(batch.rows.new[memberships.any(axis=1)], axis=0) > 0
            varies &= np.ptp(batch.rows.old[weights > 0], axis=0) > 0
            np.divide(old.scale, new.scale, out=gain, where=varies)
        elif kind == "gain":
            scalable = batch.magnitudes.columns & (np.sign(old.mean) * np.sign(new.mean) > 0)
            np.divide(old.mean, new.mean, out=gain, where=scalable)
        gain = np.where(batch.measured, gain.clip(1 / _MOST_GAIN, _MOST_GAIN), 1)
        return Correction(gain, np.where(batch.measured, old.mean - gain * new.mean, 0))


def with_labels(posteriors: FloatArray, given: IntArray) -> FloatArray:
    """Certainty where there is a label; zeros if it is of a class that has no column."""
    marks = given[:, None] == np.arange(posteriors.shape[1])
    return np.where(given[:, None] >= 0, marks, posteriors)


def _ranked(attempts: Sequence[Attempt], rows: BoolArray) -> list[Attempt]:
    """A correction is trusted as far as it makes these rows typical again."""
    if not rows.any():
        return []

    def trusted(attempt: Attempt) -> Attempt:
        trust = min(1.0, float(np.median(attempt.typicalities[rows])) / _FULLY_TRUSTED)
        return replace(attempt, correction=replace(attempt.correction, trust=trust))

    def strangeness(attempt: Attempt) -> float:
        return float(np.quantile(attempt.strangeness[rows], [0.25, 0.5, 0.75, 0.85]).mean())

    return [trusted(each) for each in sorted(attempts, key=strangeness)]
