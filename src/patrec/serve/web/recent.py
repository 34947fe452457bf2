"""What the live page shows: the latest decisions and readings, and the drift alarm."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.decide.rule import STATUSES
from patrec.recognizer import Recognizer
from patrec.serve.drift import DriftAlarm
from patrec.serve.judging import Evidence

KEPT = 200  # decisions, and points of a trace
_MOST_TRACES = 32
_LONGEST_TEXT = 200


class Recent:
    def __init__(self, model: Recognizer, tell: Callable[[str], None]) -> None:
        self._tell, self._alarm = tell, DriftAlarm(model)
        self._are_steps, names = model.parts.kind == "recordings", model.columns_.numbers
        self._channels = len(names)
        self._traced = np.unique(
            np.linspace(0, len(names) - 1, min(len(names), _MOST_TRACES)).astype(int)
        )
        self._names = [names[place] for place in self._traced]
        self._readings: FloatArray = np.empty((0, len(self._traced)))
        self._decisions: deque[tuple[float, dict[str, Any]]] = deque(maxlen=KEPT)
        self._counts: Counter[str] = Counter(dict.fromkeys(STATUSES, 0))
        self._lock, self._alarm_lock = threading.Lock(), threading.Lock()
        self._unchecked: deque[Evidence] = deque()

    def add(
        self,
        latest: list[dict[str, Any]],
        statuses: Iterable[str],
        evidence: Evidence,
        readings: FloatArray,
    ) -> None:
        """`latest` are the last of the decisions, and `statuses` those of all."""
        now, counts = time.time(), Counter(statuses)
        shown = readings[:: 1 + len(readings) // KEPT] if self._are_steps else readings[-KEPT:]
        shown = shown[:, self._traced]
        with self._lock:
            self._counts.update(counts)
            self._decisions.extend((now, _shortened(record)) for record in latest)
            self._readings = (
                shown if self._are_steps else np.vstack([self._readings, shown])[-KEPT:]
            )
        # A small request does not wait while the alarm goes through a large one.
        self._unchecked.append(evidence)
        while self._unchecked and self._alarm_lock.acquire(blocking=False):
            try:
                for state in self._alarm.add(self._unchecked.popleft()) if self._unchecked else ():
                    cleared = "The drift alarm has cleared."
                    self._tell(f"Drift alarm: {state.cause}" if state.is_raised else cleared)
            finally:
                self._alarm_lock.release()

    def drift(self) -> dict[str, Any]:
        state = self._alarm.state
        return {"alarm": state.is_raised, "cause": state.cause, "samples": self._alarm.seen}

    def facts(self) -> dict[str, Any]:
        with self._lock:
            decisions, counts, readings = [*self._decisions], {**self._counts}, self._readings
        values = np.ma.masked_invalid(readings).T.tolist()
        return {
            "counts": counts,
            "recent": [{"time": time, "answer": record} for time, record in decisions],
            "channels": self._channels,
            "traces": [{"name": n, "values": v} for n, v in zip(self._names, values, strict=True)],
        }


def _shortened(record: dict[str, Any]) -> dict[str, Any]:
    if next(iter(record)) == "decision":  # there is no identifier, which may be of any length
        return record
    return {k: v[:_LONGEST_TEXT] if isinstance(v, str) else v for k, v in record.items()}
