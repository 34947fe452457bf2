"""Cutting a stream of rows so that each row gets the window that it would get in the whole."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.data import Dataset
from patrec.data.pieces.rows import stacked, taken
from patrec.recognizer import Recognizer
from patrec.recognizer.recordings.cutting import Cutting, run_lengths

LONGEST_GAP = 50_000  # rows that are held back, to see at what reading a channel's gap ends


def carried_over(
    model: Recognizer, cutting: Cutting, pieces: Iterable[Dataset]
) -> Iterator[tuple[Dataset, slice]]:
    """Overlapping stretches, and the rows that each is to answer.

    The last run of a stretch may go on. It is answered up to its last window that no later row can
    change, and the next stretch starts on that run's grid of windows, before any open gap.
    """
    parts: list[Dataset] = []
    done = count = carried = 0
    for piece in pieces:
        parts.append(piece)
        count += len(piece.X)
        if count < 1.5 * carried:  # rows that are held back are worked on again each time
            continue
        parts, carried = [held := stacked(parts)], count
        start = count - int(run_lengths(model.origin_.runs(held), count)[-1])
        values = model.columns_.encode(held.X.iloc[start:])[0]
        has_reading = ~np.isnan(values)
        settled = max(int(_last_readings(has_reading).min()) + 1, len(values) - LONGEST_GAP)
        window = (settled - cutting.length) // cutting.step * cutting.step
        end = start + (window + cutting.length if window >= 0 else 0)
        if end <= done:
            continue
        yield held, slice(done, end)
        lasts = _last_readings(has_reading[: max(window, 0) + 1])
        back = max(int(lasts[lasts >= 0].min(initial=max(window, 0))), window - LONGEST_GAP)
        back -= back % cutting.step
        held, done = taken(held, slice(start + back, None)), end - start - back
        parts = [_with_readings(model, held, values, np.where(lasts < back, lasts, -1))]
        count = carried = len(held.X)
    if done < count:
        yield stacked(parts), slice(done, count)


def _last_readings(has_reading: BoolArray) -> np.ndarray:
    """The row of each channel's last reading, or −1."""
    return np.where(has_reading.any(axis=0), len(has_reading) - 1 - has_reading[::-1].argmax(0), -1)


def _with_readings(
    model: Recognizer, held: Dataset, values: FloatArray, rows: np.ndarray
) -> Dataset:
    """A channel that died long ago keeps its last reading, in a first row that is answered."""
    numbers = model.columns_.numbers
    if not len(dead := np.flatnonzero(rows[: len(numbers)] >= 0)):
        return held
    X = held.X.copy()
    X.loc[0, [numbers[channel] for channel in dead.tolist()]] = values[rows[dead], dead]
    return replace(held, X=X)
