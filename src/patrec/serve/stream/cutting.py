"""Windows of a stream's steps, in the same places as `predict` cuts them."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from patrec.arrays import FloatArray
from patrec.recognizer.recordings.cutting import packed

Tag = TypeVar("Tag")


class Window(NamedTuple, Generic[Tag]):
    steps: FloatArray
    filled: FloatArray  # with its gaps interpolated along the run, if that was asked for
    tags: list[Tag]  # of the steps that no earlier window reached
    fresh: FloatArray  # those steps
    run: int


class Cutter(Generic[Tag]):
    """The last window of a run ends with it.

    With `fills`, a window that ends in a gap waits for the channel's next reading, to interpolate
    as in a file. It waits no longer than its own length.
    """

    def __init__(self, length: int, step: int, fills: bool) -> None:
        self.length, self._step, self._patience = length, step, length * fills
        self._run, self._end = 0, length  # of the next window, among the steps that are kept
        self._steps: list[FloatArray] = []
        self._tags: list[Tag] = []  # of the last steps, which no window has reached
        self._awaited: FloatArray | None = None

    def add(self, run: int, step: FloatArray, tag: Tag) -> Iterator[Window[Tag]]:
        if run != self._run:
            yield from self.finish()
            self._run = run
        self._steps.append(step)
        self._tags.append(tag)
        while len(self._steps) >= self._end and self._is_ready(step):
            yield self._cut(self._end)

    def finish(self) -> Iterator[Window[Tag]]:
        while self._tags:
            yield self._cut(min(self._end, len(self._steps)))
        self._steps, self._end = [], self.length

    def _is_ready(self, latest: FloatArray) -> bool:
        if len(self._steps) >= self._end + self._patience:
            return True
        if self._awaited is None:
            latest = np.fmax.reduce(self._steps[self._end - 1 :])
        self._awaited = latest if self._awaited is None else np.fmax(self._awaited, latest)
        return not np.isnan(self._awaited).any()

    def _cut(self, end: int) -> Window[Tag]:
        start = max(0, end - self.length)
        steps = filled = np.array(self._steps[start:end])
        if self._patience and np.isnan(steps).any():
            filled = packed(np.array(self._steps), np.array([len(self._steps)])).values[start:end]
        reached = len(self._tags) - (len(self._steps) - end)
        tags, self._tags = self._tags[:reached], self._tags[reached:]
        fresh = np.array(self._steps[end - reached : end])
        spent = max(0, start - self._patience)
        del self._steps[:spent]
        self._end, self._awaited = end + self._step - spent, None
        return Window(steps, filled, tags, fresh, self._run)
