"""New rows beside the reference rows, made ready for comparing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.recognizer.drift.stuck import stuck_features
from patrec.recognizer.reference import Reference
from patrec.stats.gaps import GapFilling
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.magnitudes import Magnitudes, is_graded
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import GuardedScaling, Scaling

_MOST_OLD = 1500
_MOST_AXES = 128
_LEAST_COVERAGE = 0.17
_FEWEST_TO_COVER = 3  # rows for each class


@dataclass(frozen=True)
class Sides:
    """The reference rows and the new ones in one space."""

    old: FloatArray
    new: FloatArray


@dataclass(frozen=True)
class Batch:
    """Both sides in the features' own units, without gaps or wild readings."""

    X: FloatArray  # the new rows as they came
    rows: Sides
    labels: IntArray  # of the old rows
    magnitudes: Magnitudes
    stuck: BoolArray  # features that have ceased to vary
    seed: int

    @classmethod
    def of(cls, reference: Reference, X: FloatArray, seed: int) -> Self:
        taken = sample_rows(reference.labels, _MOST_OLD, seed)
        old = _cleaned(reference.X[taken], X)
        rows = Sides(old, _cleaned(X, old))
        stuck = stuck_features(reference, X)
        return cls(X, rows, reference.labels[taken], Magnitudes.fit(old), stuck, seed)

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def measured(self) -> BoolArray:
        """The features in which drift can be measured."""
        return is_graded(self.rows.old) & ~np.isnan(self.X).all(axis=0) & ~self.stuck

    @cached_property
    def pattern(self) -> Sides:
        return self._seen_by("pattern")

    @cached_property
    def logarithms(self) -> Sides:
        return self._seen_by("logarithms")

    @cached_property
    def roots(self) -> Sides:
        return self._seen_by("roots")

    @cached_property
    def is_wide(self) -> bool:
        """Whether the new rows spread in all the directions that tell the classes apart.

        If they do not, classes are missing, and aligning the two sides would take that for drift.
        """
        if self.n_classes == 1 or len(self.X) < _FEWEST_TO_COVER * self.n_classes:
            return False
        return bool(np.log(self.spreads.clip(1e-3, 1)).mean() > np.log(_LEAST_COVERAGE))

    @cached_property
    def spreads(self) -> FloatArray:
        """The new rows' variance over the old ones', in each of Fisher's directions."""
        count, old, new = self.n_classes, self.pattern.old, self.pattern.new
        moments = Moments.of(old, self.labels, count, "shared")
        whitener = inverse_factors(moments.covariances(1, 0.1))[0].T
        means = moments.means @ whitener
        axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][: count - 1]
        old, new = old @ whitener @ axes.T, new @ whitener @ axes.T
        before = np.atleast_2d(np.cov(old.T, aweights=1 / moments.counts[self.labels], ddof=0))
        return np.linalg.eigvals(np.linalg.pinv(before) @ np.atleast_2d(np.cov(new.T))).real

    def _seen_by(self, view: str) -> Sides:
        old, new = self.rows.old.copy(), self.rows.new.copy()
        usual = np.median(old[:, self.stuck], axis=0)
        old[:, self.stuck] = new[:, self.stuck] = usual
        old, new = map(getattr(self.magnitudes, view), (old, new))
        # A feature that was constant has no unit, and so can add to no distance.
        new = np.where(np.ptp(old, axis=0) > 0, new, old[0])
        old, new = map(Scaling.standardising(old).transform, (old, new))
        new = new.clip(-1e3, 1e3)
        if old.shape[1] <= _MOST_AXES:
            return Sides(old, new)
        both = np.vstack([old, new - new.mean(axis=0)])
        axes = randomized_svd(both, _MOST_AXES, n_iter=2, random_state=self.seed)[2].T
        return Sides(old @ axes, new @ axes)


def _cleaned(X: FloatArray, others: FloatArray) -> FloatArray:
    """Wild readings fenced in and gaps filled; from `others` in a column that has nothing else."""
    both = np.vstack([X, np.where(np.isnan(X).all(axis=0), others, np.nan)])
    guarded = GuardedScaling.fit(both)
    scaled = guarded.transform(X).clip(guarded.low, guarded.high)
    filled = GapFilling(scaled[:: 1 + len(X) // 1000]).transform(scaled)
    scale = np.where(np.isinf(guarded.scaling.scale), 0, guarded.scaling.scale)
    is_kept = (filled > guarded.low) & (filled < guarded.high) & ~np.isnan(X) & (scale > 0)
    return np.where(is_kept, X, filled * scale + guarded.scaling.mean)
