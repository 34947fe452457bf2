"""The search's work as tasks that can run in any order, here or on a worker."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.recognizer.ensemble import Member, gravest, rejecting_among
from patrec.recognizer.methods import Method, Setting, class_scores

if TYPE_CHECKING:
    from patrec.recognizer.search import Search

ALL_FOLDS = -1  # in place of the fold that is left out


class Lesson(NamedTuple):
    """A method with one setting or, for None, with each. No method asks for the strangeness."""

    fold: int
    method: Method | None = None
    setting: Setting | None = None


class Scored(NamedTuple):
    scores: FloatArray  # settings × rows × classes
    statuses: Array | None  # see `HeldOut`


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

    def fitted(self, search: "Search", lesson: Lesson) -> Any:
        """A member, fitted on all folds; or for no method, an ensemble that lacks all else."""
        training = self._fold(search, ALL_FOLDS).training
        if lesson.method is None:
            return training.ensemble([], None, None)
        return training.member(lesson.method, lesson.setting)

    def held_out(self, search: "Search", batch: Sequence[Lesson]) -> list[Any]:
        """The scores of some lessons of one fold."""
        fold = self._fold(search, batch[0].fold)
        return [self._scores(search, fold, each.method, each.setting) for each in batch]

    def _scores(
        self, search: "Search", fold: _Fold, method: Method | None, setting: Setting | None
    ) -> Scored | tuple[FloatArray, BoolArray]:
        """For no method, each row's strangeness, and whether its class is taught."""
        training, rows = fold.training, self.tested[search.split.folds[self.tested] == fold.number]
        if method is None:
            fold.views, strangeness = training.examined(search.samples(fold.number)[rows])
            return strangeness, np.isin(search.labels[rows], training.classes)
        if fold.views is None:
            fold.views = search.views(training, search.samples(fold.number)[rows])
        task, held = training.task(method), getattr(fold.views, method.space)
        statuses = None
        if task.n_classes == 1:
            count = len(method.settings) if setting is None else 1
            found: FloatArray = np.zeros((count, len(held), 1))
        elif setting is None:
            found = method.try_all(task, held)
        else:
            member = Member(method.name, method.space, setting, method.fit(setting, task))
            found = class_scores(member.classifier, held)[None]
            if len(search.methods) == 1 and rejecting_among([member]):
                statuses = gravest([member], fold.views)
        found = _with_all_classes(found, training.classes, search.n_classes)
        return Scored(found.astype(np.float32), statuses)

    def _fold(self, search: "Search", number: int) -> _Fold:
        with self._lock:
            if self._last is None or self._last.number != number:
                self._last = None  # or two folds' rows would be held at once
                X, rows = search.X, self.rows
                if number != ALL_FOLDS:
                    X, rows = search.samples(number), rows[search.split.training(number)[rows]]
                self._last = _Fold(number, search.training(X, rows))
            return self._last


def batches(folds: Sequence[Sequence[Lesson]], workers: int) -> list[Sequence[Lesson]]:
    """Each worker prepares a fold anew. So they take whole folds while there are more than enough.

    >>> batches(["ab", "cd", "ef"], workers=2)
    ['ab', 'cd', 'e', 'f']
    """
    whole = (len(folds) - 1) // workers * workers if workers else 0
    singles = [fold[place : place + 1] for fold in folds[whole:] for place in range(len(fold))]
    return [*folds[:whole], *singles]


def _with_all_classes(scores: FloatArray, classes: IntArray, n_classes: int) -> FloatArray:
    """A class that the training rows lacked scores below all others."""
    if len(classes) == n_classes:
        return scores
    widened = np.repeat(scores.min(axis=2, keepdims=True) - 1, n_classes, axis=2)
    widened[:, :, classes] = scores
    return widened
