"""From whatever holds recordings to one array of steps, with the gaps filled."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data.source import counted, listed
from patrec.errors import InputError, closest_hint

Names: TypeAlias = tuple[str, ...] | None

_FORMS = (
    "Give a list of steps × channels arrays or DataFrames, a 3-D array, or a 2-D array with one "
    "recording in each row."
)


def pack(X: Any, names: Names) -> tuple[FloatArray, IntArray, Names]:
    """All steps in a new array, each recording's length, and the channels' names if it has any."""
    if isinstance(X, pd.DataFrame) or (isinstance(X, np.ndarray) and X.ndim in (2, 3)):
        block = _numbers(X, "X").copy()
        if not block.size:
            raise InputError(f"X holds no readings: its shape is {block.shape}. {_FORMS}")
        return (
            block.reshape(len(block) * block.shape[1], -1),
            np.full(len(block), block.shape[1]),
            None,
        )
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable) or _is_scalar(X):
        raise InputError(f"X is a {type(X).__name__}, not recordings. {_FORMS}")

    items, exact = list(X), names is None
    if not items:
        raise InputError(f"X holds no recordings. {_FORMS}")
    found = next(filter(None, map(_names_of, items)), None)
    names = found and (names or found)
    arrays = [_steps(item, number, names, exact) for number, item in enumerate(items, 1)]
    width = len(names) if names else arrays[0].shape[1]
    for number, steps in enumerate(arrays, 1):
        if steps.shape[1] != width:
            raise InputError(
                f"Recording {number} has {counted(steps.shape[1], 'channel')}, not {width}. Give "
                "each recording as steps × channels, with the same channels."
            )
    return np.concatenate(arrays), np.fromiter(map(len, arrays), np.int64), names


def places_of(wanted: Sequence[str], names: Sequence[str], owner: str) -> list[int]:
    """Where each wanted channel stands among `names`."""
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names):
        raise InputError(f"{owner} has two channels of one name. Rename one of them.")
    for name in wanted:
        if name not in places:
            hint = closest_hint(name, names) or f" It has {listed(names)}."
            raise InputError(f'{owner} has no channel "{name}".{hint}')
    return [places[name] for name in wanted]


def fill_gaps(values: FloatArray, lengths: IntArray) -> None:
    """Interpolate NaN and infinity in place, holding the nearest reading at a recording's ends.

    >>> values = np.array([[np.nan], [1], [np.inf], [3], [np.nan]])
    >>> fill_gaps(values, np.array([4, 1]))
    >>> values.ravel()
    array([ 1.,  1.,  2.,  3., nan])
    """
    finite = np.isfinite(values)
    if finite.all():
        return
    ends = np.cumsum(lengths)
    for channel in np.flatnonzero(~finite.all(axis=0)):
        trace, gaps = values[:, channel], np.flatnonzero(~finite[:, channel])
        trace[gaps] = np.nan
        known = np.concatenate([[-1], np.flatnonzero(finite[:, channel]), [len(trace)]])
        place, row = np.searchsorted(known, gaps), np.searchsorted(ends, gaps, side="right")
        before, after = known[place - 1], known[place]
        has_before, has_after = before >= ends[row] - lengths[row], after < ends[row]
        before = np.where(has_before, before, np.where(has_after, after, gaps))
        after = np.where(has_after, after, before)
        along = (gaps - before) / np.maximum(after - before, 1)
        trace[gaps] = trace[before] + along * (trace[after] - trace[before])


def _is_scalar(X: Any) -> bool:
    return getattr(X, "ndim", None) == 0


def _names_of(item: Any) -> Names:
    if isinstance(item, pd.DataFrame):
        names = tuple(item.columns.tolist())
        if all(isinstance(name, str) for name in names):
            return names
    return None


def _steps(item: Any, number: int, names: Names, exact: bool) -> FloatArray:
    owner, own = f"Recording {number}", _names_of(item)
    if names and own and (own != names or number == 1):
        places = places_of(names, own, owner)
        if exact:
            places_of(own, names, "The first recording")
        item = item if own == names else item.iloc[:, places]
    steps = _numbers(item, owner)
    if steps.ndim not in (1, 2):
        raise InputError(f"{owner} has {counted(steps.ndim, 'dimension')}. {_FORMS}")
    if not steps.size:
        raise InputError(f"{owner} is empty. Leave it out.")
    return steps.reshape(len(steps), -1)


def _numbers(item: Any, owner: str) -> FloatArray:
    try:
        if np.ma.isMaskedArray(item):
            item = np.ma.filled(item.astype(np.float64), np.nan)
        array = item.to_numpy() if isinstance(item, pd.DataFrame) else np.asarray(item)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        if array.dtype.kind not in "biufOSU":
            raise TypeError(f"it holds {array.dtype}")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{owner} is not an array of real numbers ({error}). Leave out text and dates, and "
            "mark gaps as NaN."
        ) from None
