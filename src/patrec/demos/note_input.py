"""Banknotes and their labels as users give them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.data import Dataset
from patrec.data.source import counted
from patrec.errors import InputError
from patrec.limits import FAR
from patrec.signals.packing import Names, pack
from patrec.stats.validation import require

_LABEL = re.compile(r"([0-9]{1,15}(?:\.[0-9]+)?)(?:_.*)?")


def checked_notes(
    X: Any, sensors: Names = None, shape: tuple[int, int] | None = None
) -> tuple[FloatArray, Names]:
    """Notes × readings × sensors with NaN for gaps, and the sensors' names if they have any."""
    X = X.X if isinstance(X, Dataset) else X
    require(
        getattr(X, "ndim", 3) != 2,
        "Give a list of notes, each of readings × sensors. For one note, give [note].",
    )
    values, lengths, sensors = pack(X, sensors)
    readings, width = shape or (int(np.bincount(lengths).argmax()), values.shape[1])
    odd = int(np.argmax(lengths != readings))
    require(
        (lengths[odd], values.shape[1]) == (readings, width),
        f"Note {odd + 1} has {counted(lengths[odd], 'reading')} × "
        f"{counted(values.shape[1], 'sensor')}, not {readings} × {width}. Give all notes in one "
        "shape; patrec.signals.Resampler evens out their lengths.",
    )
    notes = np.ascontiguousarray(values).reshape(-1, readings, width)
    return np.where(abs(notes) <= FAR, notes, np.nan), sensors


def face_values(labels: Iterable[object]) -> Array:
    """The number that each label starts with.

    >>> face_values(["20_down", "5"])
    array([20,  5])
    """
    values = []
    for label in labels:
        if not (found := _LABEL.fullmatch(str(label))):
            raise InputError(
                f'The label "{label}" has no face value. Give genuine notes only, labelled by '
                'value and way of feeding, as in "20_down".'
            )
        values.append(found[1])
    return np.asarray(pd.to_numeric(pd.Series(values, dtype=object)))
