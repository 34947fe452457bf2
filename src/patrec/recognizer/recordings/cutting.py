"""Cutting long runs into windows, and joining the windows' answers again."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.evaluate.splits import Split, choose_split
from patrec.signals import Recordings, windows
from patrec.signals.packing import fill_gaps
from patrec.signals.recordings import window_places
from patrec.stats.validation import require, require_count


@dataclass(frozen=True)
class Cutting:
    length: int
    step: int

    @classmethod
    def of(cls, window: int | None, step: int | None) -> "Cutting | None":
        """Windows overlap by half unless a step is given."""
        require(window is not None or step is None, "A step needs a window. Give --window too.")
        if window is None:
            return None
        require_count("window", window)
        require_count("step", step := max(1, window // 2) if step is None else step)
        return cls(int(window), int(step))

    def cut(self, runs: Recordings) -> tuple[Recordings, IntArray, IntArray]:
        """The windows, the run of each, and its last step's place among all steps."""
        return windows(runs, self.length, self.step)[0], *self.places(runs)

    def places(self, runs: Recordings) -> tuple[IntArray, IntArray]:
        """The last two results of `cut`, without copying any steps."""
        starts, sizes, owners = window_places(runs, self.length, self.step)
        return owners, starts + sizes - 1

    def unfit_rows(self, values: FloatArray, lengths: IntArray) -> list[int]:
        """A table's rows whose window has readings in under half of its steps."""
        has_readings = np.asarray(~np.isnan(values).all(axis=1, keepdims=True), np.float64)
        pieces, _, lasts = self.cut(Recordings(has_readings, lengths))
        is_unfit = 2 * np.add.reduceat(pieces.values[:, 0], pieces.starts) < self.length
        return np.flatnonzero(is_unfit.repeat(np.diff(lasts, prepend=-1))).tolist()


def packed(values: FloatArray, lengths: IntArray) -> Recordings:
    """Encoded steps as recordings, their gaps interpolated."""
    if np.isnan(values).any():
        fill_gaps(values := values.copy(), lengths)
    return Recordings(values, lengths)


def run_lengths(
    groups: IntArray | None, n_rows: int, stretches: IntArray | None = None
) -> IntArray:
    """A table's runs end where the group or the stretch changes.

    >>> run_lengths(np.array([4, 4, 7, 4]), 4)
    array([2, 1, 1])
    """
    keys = [each for each in (groups, stretches) if each is not None]
    changes = np.flatnonzero(np.diff(keys).any(axis=0)) + 1 if keys else np.zeros(0, np.int64)
    return np.diff(changes, prepend=0, append=n_rows)


def split_windows(
    steps: tuple[IntArray, IntArray | None, FloatArray | None],
    lasts: IntArray,
    lengths: IntArray,
    n_folds: int,
    seed: int,
) -> tuple[Split, IntArray]:
    """The split of the windows that lie within one fold, and which windows those are.

    `steps` has each step's label, group and time. A window across a boundary would share its steps
    with both sides.
    """
    labels, groups, times = steps
    order = np.arange(len(labels), dtype=np.float64)[:, None]  # steps always follow each other
    split = choose_split(order, labels, groups, n_folds, seed, times)
    crossings = np.cumsum(np.diff(split.folds, prepend=split.folds[0]) != 0)
    kept = np.flatnonzero(crossings[lasts] == crossings[lasts - lengths + 1])
    folds = np.unique(split.folds[lasts[kept]], return_inverse=True)[1]
    require(
        len(kept) > 0 and folds.max() > (split.kind == "time") and split.kind != "stratified",
        "The runs are too short to be validated in such windows. Give a shorter --window.",
    )
    reason = f"{split.reason}; no window has steps on both sides"
    return replace(split, folds=folds, units=split.units[lasts[kept]], reason=reason), kept


def pooled(values: FloatArray, owners: IntArray) -> FloatArray:
    """The mean of each owner's rows, the owners in rising order.

    >>> pooled(np.array([1.0, 3.0, 8.0]), np.array([0, 0, 1]))
    array([2., 8.])
    """
    means = pd.DataFrame(values.reshape(len(values), -1)).groupby(owners).mean().to_numpy(copy=True)
    return means.reshape(-1, *values.shape[1:])
