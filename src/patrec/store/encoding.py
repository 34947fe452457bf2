"""Estimators as JSON and a list of arrays, and back.

None, booleans, whole numbers, finite floats, text and lists stand for themselves. Anything else is
an object with one telling key. Only the types in `names.TYPES` are ever built.
"""

import dataclasses
import math
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from patrec.arrays import Array
from patrec.errors import InputError
from patrec.store.names import ESTIMATORS, NAMES, TYPES


def encode(value: Any, keep: Callable[[Array], str]) -> Any:
    """`keep` stores an array and gives its name."""

    def each(values: Any) -> list[Any]:
        return [encode(item, keep) for item in values]

    def named(values: Mapping[str, Any]) -> dict[str, Any]:
        return dict(zip(values, each(values.values()), strict=True))

    if kind := NAMES.get(type(value)):
        if isinstance(value, BaseEstimator):
            fitted = {name: item for name, item in vars(value).items() if name.endswith("_")}
            return {
                "type": kind,
                "settings": named(value.get_params(False)),
                "fitted": named(fitted),
            }
        names = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        return {"type": kind, "fields": named({name: getattr(value, name) for name in names})}
    match value:
        case np.ndarray() if value.dtype.kind in "OU":
            return {
                "items": each(value.ravel()),
                "shape": value.shape,
                "text": value.dtype != object,
            }
        case np.ndarray() if value.dtype == np.float64 and _fits_float32(value):
            return {"widened": encode(value.astype(np.float32), keep)}
        case np.ndarray():
            return {"array": keep(value), "shape": value.shape}
        case np.bool_() | np.number() | np.str_():
            return encode(value.item(), keep)
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case os.PathLike():
            return os.fspath(value)
        case set() | frozenset():
            return each(sorted(value, key=repr))  # their own order changes with each process
        case pd.Series() if not isinstance(value.index, pd.RangeIndex):
            return encode(value.to_dict(), keep)
        case list() | range() | pd.Index() | pd.Series():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case slice():
            return {"slice": each([value.start, value.stop, value.step])}
        case dict():
            return {"keys": each(value), "values": each(value.values())}
        case pd.DataFrame():
            return {"table": each([value.to_numpy(), value.index, value.columns])}
        case np.random.RandomState():
            return None  # it has moved on since the fit, so it would not repeat it anyway
    raise InputError(
        f"Cannot save {type(value).__name__}: a model file holds only patrec's own estimators, so "
        "that it opens safely and in later releases. Use one of `patrec methods`, or pickle the "
        "model."
    )


def _fits_float32(array: Array) -> bool:
    with np.errstate(over="ignore"):
        return bool(np.array_equal(array.astype(np.float32), array, equal_nan=True))


def decode(value: Any, fetch: Callable[[str], Array]) -> Any:
    """`fetch` gives the array of a name."""

    def each(values: list[Any]) -> list[Any]:
        return [decode(item, fetch) for item in values]

    def named(values: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(item, fetch) for name, item in values.items()}

    match value:
        case {"type": kind} if kind not in TYPES:
            raise ValueError(f'it holds a "{kind}", which this release of patrec does not have')
        case {"type": kind, "settings": settings, "fitted": fitted}:
            estimator = ESTIMATORS[kind](**named(settings))
            if not all(name.endswith("_") and not name.startswith("_") for name in fitted):
                raise ValueError(f"its {kind} has entries that are no results of fitting")
            vars(estimator).update(named(fitted))
            return estimator
        case {"type": kind, "fields": fields}:
            return TYPES[kind](**named(fields))
        case {"items": items, "shape": shape, "text": text}:
            return np.fromiter(each(items), object).astype(str if text else object).reshape(shape)
        case {"array": name, "shape": shape}:
            if list((array := fetch(name)).shape) != shape:
                raise ValueError(f"its {name} has the shape {array.shape}, not {tuple(shape)}")
            return array
        case {"widened": array}:
            return decode(array, fetch).astype(np.float64)
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(each(items))
        case {"slice": ends}:
            return slice(*each(ends))
        case {"keys": keys, "values": values}:
            return dict(zip(each(keys), each(values), strict=True))
        case {"table": parts}:
            cells, index, columns = each(parts)
            if cells.shape != (len(index), len(columns)):  # or one cell could fill a vast table
                raise ValueError("its table does not have a cell for each row and column")
            return pd.DataFrame(cells, index, columns)
        case list():
            return each(value)
        case dict():
            raise ValueError("its manifest has an entry of no known kind")
    return value
