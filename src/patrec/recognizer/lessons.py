"""The search's work as tasks that can run in any order, here or on a worker."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.recognizer.ensemble import Member
from patrec.recognizer.methods import Method, Setting, class_scores

if TYPE_CHECKING:
    from patrec.recognizer.search import Search

ALL_FOLDS = -1  # in place of the fold that is left out


class Lesson(NamedTuple):
    """A method with one setting or, for None, with each. No method asks for the strangeness."""

    fold: int
    method: Method | None = None
    setting: Setting | None = None


@dataclass
class _Fold:
    number: int
    training: Any
    views: Any = None  # of its tested samples


class Lessons:
    """Train on `rows`, and score those `tested`. The last fold's preparation is kept."""

    def __init__(self, rows: IntArray, tested: IntArray) -> None:
        self.rows, self.tested = rows, tested
        self._lock = threading.Lock()
        self._last: _Fold | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Lessons, (self.rows, self.tested)

    def training(self, search: "Search") -> Any:
        """On all folds."""
        return self._fold(search, ALL_FOLDS).training

    def member(self, search: "Search", lesson: Lesson) -> Member:
        member: Member = self.training(search).member(lesson.method, lesson.setting)
        return member

    def held_out(
        self, search: "Search", lesson: Lesson
    ) -> FloatArray | tuple[FloatArray, BoolArray]:
        """Settings × rows × classes; or each row's strangeness, and whether its class is taught."""
        fold, (_, method, setting) = self._fold(search, lesson.fold), lesson
        training, rows = fold.training, self.tested[search.split.folds[self.tested] == fold.number]
        if method is None:
            fold.views, strangeness = training.examined(search.samples(fold.number)[rows])
            return strangeness, np.isin(search.labels[rows], training.classes)
        if fold.views is None:
            fold.views = search.views(training, search.samples(fold.number)[rows])
        task, held = training.task(method), getattr(fold.views, method.space)
        if task.n_classes == 1:
            count = len(method.settings) if setting is None else 1
            found: FloatArray = np.zeros((count, len(held), 1))
        elif setting is None:
            found = method.try_all(task, held)
        else:
            found = class_scores(method.fit(setting, task), held)[None]
        return _with_all_classes(found, training.classes, search.n_classes).astype(np.float32)

    def _fold(self, search: "Search", number: int) -> _Fold:
        with self._lock:
            if self._last is None or self._last.number != number:
                self._last = None  # or two folds' rows would be held at once
                X, rows = search.X, self.rows
                if number != ALL_FOLDS:
                    X, rows = search.samples(number), rows[search.split.training(number)[rows]]
                self._last = _Fold(number, search.training(X, rows))
            return self._last


def _with_all_classes(scores: FloatArray, classes: IntArray, n_classes: int) -> FloatArray:
    """A class that the training rows lacked scores below all others."""
    if len(classes) == n_classes:
        return scores
    widened = np.repeat(scores.min(axis=2, keepdims=True) - 1, n_classes, axis=2)
    widened[:, :, classes] = scores
    return widened
