"""Recordings of any lengths in one array, and windows cut from them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data.source import counted
from patrec.errors import InputError
from patrec.kernels.pool import blocks
from patrec.limits import MOST_CELLS
from patrec.signals.packing import Names, fill_gaps, pack, places_of
from patrec.stats.lazy import require_in_memory
from patrec.stats.validation import require_count

_BLOCK_VALUES = 2**18


class Recordings(Sequence[FloatArray]):
    """A read-only sequence of steps × channels arrays that has been checked once.

    Make one with `Recordings.of`. Its gaps are filled already: a channel of a recording is either
    finite throughout or, if it held only gaps, NaN throughout.

    Attributes
    ----------
    values
        The steps of all recordings, one after another: steps × channels, in float64.
    starts, lengths
        Recording i is `values[starts[i] : starts[i] + lengths[i]]`.
    channels
        The channels' names, or None if they have none.

    Examples
    --------
    >>> recordings = Recordings.of([[1, np.nan, 3], [4, 5]])
    >>> recordings.starts, recordings.lengths
    (array([0, 3]), array([3, 2]))
    >>> recordings[0].ravel()
    array([1., 2., 3.])
    >>> recordings[[1, 1, 0]]
    <3 recordings of 2 to 3 steps × 1 channel>
    """

    def __init__(self, values: FloatArray, lengths: IntArray, channels: Names = None) -> None:
        self.values = np.ascontiguousarray(values, np.float64).view()
        self.values.flags.writeable = False
        self.lengths = np.asarray(lengths, np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.channels = channels

    @classmethod
    def of(cls, X: Any, channels: Sequence[str] | None = None) -> "Recordings":
        """Pack a list of arrays or DataFrames, a 3-D array, or a 2-D array of one-channel rows.

        Where X names its channels, `channels` picks those to keep and their order.
        """
        wanted = None if channels is None else tuple(channels)
        if not isinstance(X, Recordings):
            require_in_memory(X)
            values, lengths, names = pack(X, wanted)
            fill_gaps(values, lengths)
            return cls(values, lengths, names)
        if wanted is None or X.channels in (None, wanted):
            return X
        return cls(X.values[:, places_of(wanted, X.channels or (), "X")], X.lengths, wanted)

    @property
    def n_channels(self) -> int:
        return int(self.values.shape[1])

    @property
    def shape(self) -> tuple[int]:
        """With a shape, scikit-learn's splitters take rows without unpacking them."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.lengths)

    @overload
    def __getitem__(self, rows: int) -> FloatArray: ...
    @overload
    def __getitem__(self, rows: slice | Array | list[int]) -> "Recordings": ...
    def __getitem__(self, rows: Any) -> Any:
        starts, lengths = self.starts[rows], self.lengths[rows]
        if starts.ndim == 0:
            return self.values[starts : starts + lengths]
        return self.stretches(starts, lengths)

    def __repr__(self) -> str:
        sizes = dict.fromkeys(np.sort(self.lengths)[[0, -1]] if len(self) else [0])
        return (
            f"<{counted(len(self), 'recording')} of {' to '.join(map(str, sizes))} steps × "
            f"{counted(self.n_channels, 'channel')}>"
        )

    def stretches(self, starts: IntArray, lengths: IntArray) -> "Recordings":
        """New recordings, each from one stretch of `values`."""
        steps = np.repeat(starts, lengths) + step_numbers(lengths)
        return Recordings(self.values.take(steps, axis=0), lengths, self.channels)

    def with_values(self, values: FloatArray) -> "Recordings":
        return Recordings(values, self.lengths, self.channels)

    def per_step(self, each_recording: Array) -> Array:
        """Each recording's entry, repeated for all its steps."""
        return np.repeat(each_recording, self.lengths, axis=0)

    def by_length(self) -> Iterator[tuple[IntArray, FloatArray]]:
        """Batches of equally long recordings: their rows, and a rows × channels × steps copy."""
        order = np.argsort(self.lengths, kind="stable")
        sizes, firsts = np.unique(self.lengths[order], return_index=True)
        for length, alike in zip(sizes, np.split(order, firsts[1:]), strict=False):
            for block in blocks(len(alike), 1 + _BLOCK_VALUES // (length * self.n_channels)):
                steps = self.values.take(self.starts[alike[block], None] + np.arange(length), 0)
                yield alike[block], np.ascontiguousarray(steps.transpose(0, 2, 1))

    def filtered(
        self, change: Callable[[FloatArray], FloatArray], lengths: IntArray | None = None
    ) -> "Recordings":
        """Apply `change` to each batch. It keeps the number of steps, or gives `lengths`.

        It sees each channel less its first reading, so it must pass a constant unchanged. A large
        offset then costs no precision, and a channel of gaps is all zeros to it.
        """
        lengths = self.lengths if lengths is None else lengths
        values, starts = np.empty((lengths.sum(), self.n_channels)), np.cumsum(lengths) - lengths
        for rows, batch in self.by_length():
            first = batch[..., :1].copy()
            batch -= first
            batch[np.isnan(first[..., 0])] = 0
            changed = (change(batch) + first).transpose(0, 2, 1)
            values[starts[rows, None] + np.arange(changed.shape[1])] = changed
        return Recordings(values, lengths, self.channels)


def step_numbers(lengths: IntArray) -> IntArray:
    """0, 1, 2 … counted afresh for each length.

    >>> step_numbers(np.array([2, 3]))
    array([0, 1, 0, 1, 2])
    """
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def require_room(steps: int, channels: int, remedy: str) -> None:
    """Refuse a result that is past the limit, before it is made."""
    if steps * channels > MOST_CELLS:
        raise InputError(
            f"That would make {steps * channels:,} readings, and the limit is {MOST_CELLS:,}. "
            f"{remedy}"
        )


def windows(recordings: Any, length: int, step: int | None = None) -> tuple[Recordings, IntArray]:
    """Cut each recording into windows, and give the recording that each came from.

    Windows start `step` apart, by default `length`. The last ends at its recording's end, and a
    recording shorter than `length` is one window.

    >>> cut, owners = windows([range(7), range(2)], length=4, step=2)
    >>> [window.ravel().tolist() for window in cut]
    [[0.0, 1.0, 2.0, 3.0], [2.0, 3.0, 4.0, 5.0], [3.0, 4.0, 5.0, 6.0], [0.0, 1.0]]
    >>> owners
    array([0, 0, 0, 1])
    """
    step = length if step is None else step
    require_count("length", length)
    require_count("step", step)
    whole = Recordings.of(recordings)
    starts, sizes, owners = window_places(whole, length, step)
    return whole.stretches(starts, sizes), owners


def window_places(whole: Recordings, length: int, step: int) -> tuple[IntArray, IntArray, IntArray]:
    """Each window's start among all steps, its length, and its recording."""
    sizes = np.minimum(whole.lengths, min(length, MOST_CELLS))
    spare, step = whole.lengths - sizes, min(step, MOST_CELLS)
    counts = 1 - (-spare // step)
    require_room(int(counts @ sizes), whole.n_channels, "Use a larger step or shorter windows.")
    owners = np.repeat(np.arange(len(whole)), counts)
    starts = whole.starts[owners] + np.minimum(step_numbers(counts) * step, spare[owners])
    return starts, sizes[owners], owners
