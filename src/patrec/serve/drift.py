"""The drift alarm of `predict`, kept up over the most recent samples of an endless stream."""

from dataclasses import dataclass

import numpy as np

from patrec.recognizer import Recognizer
from patrec.recognizer.drift.alarm import Fault, alarm_counts, faults_in
from patrec.recognizer.intake import alarm_notes
from patrec.serve.judging import Evidence

_ROWS, _RECORDINGS = 300, 60  # that are kept
_CHECKS = 6  # while that many pass
_TO_RAISE, _TO_CLEAR = 3, 6  # checks in a row
_MOST_RESTS = 40  # checks that may be spared while the samples look the same


@dataclass(frozen=True)
class DriftState:
    """`cause` says in a sentence what is wrong, and is None while nothing is."""

    cause: str | None = None
    samples: int = 0  # that had been seen when it came about

    @property
    def is_raised(self) -> bool:
        return self.cause is not None


class DriftAlarm:
    """It checks at fixed counts of samples, so it does not matter how they are handed in."""

    def __init__(self, model: Recognizer) -> None:
        self.model, self.state, self.seen = model, DriftState(), 0
        self._size = _RECORDINGS if model.parts.chain else _ROWS
        self._waiting: list[Evidence] = []
        self._against = 0  # checks in a row that contradict the state
        self._told: set[Fault] = set()  # the faults that this alarm has named
        self._look, self._rests = (np.inf, b""), 0

    def add(self, evidence: Evidence) -> list[DriftState]:
        """The changes of state that these samples bring about."""
        stride, before = self._size // _CHECKS, self.seen
        self._waiting.append(evidence)
        self.seen += len(evidence)
        if before // stride == self.seen // stride:
            return []
        recent, changes = self._gathered(), []
        for seen in range(before - before % stride + stride, self.seen + 1, stride):
            end = len(recent) - (self.seen - seen)
            changes += self._check(recent[max(0, end - self._size) : end], seen)
        self._waiting = [recent[np.arange(len(recent))[-self._size :]]]  # a copy frees the rest
        return changes

    def finish(self) -> list[DriftState]:
        """At the end of a stream there is no later check to wait for."""
        if self.state.is_raised or not self._waiting:
            return []
        if (cause := self._cause(self._gathered()[-self._size :])) is None:
            return []
        self.state = DriftState(cause, self.seen)
        return [self.state]

    def _gathered(self) -> Evidence:
        return sum(self._waiting[1:], self._waiting[0])

    def _check(self, recent: Evidence, seen: int) -> list[DriftState]:
        is_flat = recent.features[0] == recent.features[-1]
        is_flat[is_flat] = (recent.features[:, is_flat] == recent.features[0, is_flat]).all(axis=0)
        level, flat = float(recent.typicalities.mean()), is_flat.tobytes()
        is_alike = abs(level - self._look[0]) < 0.04 and flat == self._look[1]
        is_settled = not self._against and len(recent) == self._size
        if is_alike and is_settled and self._rests < _MOST_RESTS:
            self._rests += 1  # a check can take longer than answering its samples
            return []
        self._look, self._rests = (level, flat), 0
        cause, is_raised = self._cause(recent), self.state.is_raised
        self._against = self._against + 1 if (cause is not None) != is_raised else 0
        # The first sign is only that samples are unknown. The fault may show later.
        faults = faults_in(cause or "")
        is_news = is_raised and not faults <= self._told
        if self._against < (_TO_CLEAR if is_raised else _TO_RAISE) and not is_news:
            return []
        self._told = self._told | faults if cause else set()
        self.state, self._against = DriftState(cause, seen), 0
        return [self.state]

    def _cause(self, recent: Evidence) -> str | None:
        recent = recent[~np.isnan(recent.features).all(axis=1)]
        unknown = alarm_counts(recent.features, recent.typicalities)[1]
        # Over months, a batch test finds something now and then. A few strangers are no alarm.
        are_many = unknown >= 10 and unknown > len(recent) / 4
        if self.model.parts.reference is None:
            counts = f"{unknown:,} of the last {len(recent):,} samples are unknown"
            return f"{counts}. Check the sensors, and what they measure." if are_many else None
        steps = None  # to tell a stuck channel, each window's extremes stand in for them
        if recent.extremes.size:
            steps = recent.extremes.reshape(2 * len(recent), -1)
        with np.errstate(all="ignore"):
            notes = alarm_notes(self.model, recent.features, recent.typicalities, steps)
        return " ".join(note for note in notes if are_many or faults_in(note)) or None
