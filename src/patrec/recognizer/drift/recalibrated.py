"""A model after recalibration. It decides each row by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray
from patrec.decide.rule import STATUSES, status_ranks
from patrec.recognizer.ensemble import Ensemble, Member

FALLBACK_ODDS, FALLBACK_FLOOR = 50, 0.001  # how much more typical a correction must make a row
NEAR = 0.04  # the typicality at which a row is as likely as not to be near the new samples


@dataclass(frozen=True)
class Correction:
    """x · gain + offset: from today's readings to those that an ensemble was trained on.

    An offset of NaN makes a gap of a stuck feature, which is then filled from similar rows.
    """

    gain: FloatArray
    offset: FloatArray
    trust: float = 1.0  # from 0 to 1

    @classmethod
    def none(cls, n_features: int) -> Self:
        return cls(np.ones(n_features), np.zeros(n_features))

    def apply(self, X: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.asarray(X * self.gain + self.offset)

    def undo(self, X: FloatArray) -> FloatArray:
        return np.asarray((X - self.offset) / self.gain)

    def after(self, first: "Correction") -> "Correction":
        return Correction(first.gain * self.gain, self.apply(first.offset), first.trust)


@dataclass(frozen=True)
class Recalibrated:
    """The former ensemble behind corrections, and one that has learned some classes anew.

    A correction that was learned from a few classes may not hold for the others. So the former
    ensemble sees a row through each of them, and each answer counts as much as that makes the row
    typical. The first correction is the one to fall back on.
    """

    former: Ensemble
    corrections: Sequence[Correction]
    fresh: Ensemble | None
    relearned: BoolArray  # for each class: whether `fresh` answers for it
    reach: float  # from 0 to 1: how far it does so for rows that are not typical of them
    columns: Sequence[int]  # the place of each of the former classes among all classes
    doubt: FloatArray  # [what `fresh` says, truth]: it was taught by guesses, and is too sure
    unchecked: Sequence[int] = ()  # classes that the batch lacked, whose drift is not known
    keeps_rules: bool = False  # whether `former`'s members still reject; not in older files

    @property
    def members(self) -> Sequence[Member]:
        fresh = self.fresh.members if self.fresh else []
        return fresh if self.relearned.all() else [*self.former.members, *fresh]

    def estimate(
        self, X: FloatArray, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Posteriors, and typicalities, which may be left at 0 unless asked for."""
        if self.fresh is None:
            return self._by_former(X, n_jobs, typicality)
        if self.relearned.all():
            posteriors, typicalities = self.fresh.estimate(X, n_jobs, typicality)
            return posteriors @ self.doubt, typicalities
        former, was_typical = self._by_former(X, n_jobs, True)
        fresh, is_typical = self.fresh.estimate(X, n_jobs)
        # A class that has drifted may lie where another one would, so it claims only what is near.
        rival = NEAR + 2 * was_typical * former[:, ~self.relearned].sum(axis=1)
        nearness = np.maximum(is_typical**2 / (is_typical**2 + rival**2), self.reach)
        claimed = fresh * self.relearned * nearness[:, None]
        share = claimed.sum(axis=1)
        posteriors = claimed @ self.doubt + (1 - share[:, None]).clip(0) * former
        is_claimed = fresh[:, self.relearned].sum(axis=1) > 0.5
        typicalities = np.maximum(is_typical * is_claimed, was_typical * (share < 0.5))
        return posteriors / posteriors.sum(axis=1, keepdims=True), typicalities

    @property
    def rejecting(self) -> list[Member]:
        return self.former.rejecting if self.keeps_rules and not self.relearned.all() else []

    def statuses(self, X: FloatArray, n_jobs: int | None) -> Array | None:
        """The mildest through any correction. `former` has no say on a class learned anew."""
        if not self.rejecting:
            return None
        found = (self.former.statuses(each.apply(X), n_jobs) for each in self.corrections)
        ranks = np.min([status_ranks(each, len(X)) for each in found], axis=0)
        if self.fresh is not None:
            ranks[self.relearned[self.estimate(X, n_jobs)[0].argmax(axis=1)]] = 0
        return np.asarray(np.array(STATUSES, object)[ranks])

    def _by_former(
        self, X: FloatArray, n_jobs: int | None, typicality: bool
    ) -> tuple[FloatArray, FloatArray]:
        typicality |= len(self.corrections) > 1
        answers = [
            self.former.estimate(each.apply(X), n_jobs, typicality) for each in self.corrections
        ]
        votes, typicalities = (np.array(each) for each in zip(*answers, strict=True))
        shares = answer_shares(self.corrections, typicalities)
        posteriors = np.zeros((len(X), len(self.relearned)))
        posteriors[:, self.columns] = np.einsum("kr,krc->rc", shares, votes)
        # A correction that hardly shapes the answer must not vouch for a class that it never saw.
        is_unchecked = np.isin(posteriors.argmax(axis=1), self.unchecked)
        as_answered = (shares * typicalities).sum(axis=0)
        return posteriors, np.where(is_unchecked, as_answered, typicalities.max(axis=0))


def answer_shares(corrections: Sequence[Correction], typicalities: FloatArray) -> FloatArray:
    """Corrections × rows: how much the answer through each counts. The first is the fallback."""
    weights = typicalities * np.array([[each.trust] for each in corrections])
    weights[0] = FALLBACK_ODDS * weights[0] + FALLBACK_FLOOR
    return np.asarray(weights / weights.sum(axis=0))
