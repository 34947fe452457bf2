"""Holding a model against what `parts` says of it."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from patrec.store.names import NAMES
from patrec.store.parts import CONTENTS, RULES

_FLOATS: tuple[str, ...] = ("float32", "float64")
_DTYPES = dict.fromkeys(["float", "finite", "positive"], _FLOATS) | {"int": ("int32", "int64")}
_annotations: Callable[..., dict[str, Any]] = cache(get_type_hints)


def check_parts(part: Any) -> None:
    """Raise a ValueError unless `part`, and each part in it, has the right types and shapes."""
    kind = type(part)
    if kind in (list, tuple, dict):
        for item in part.values() if kind is dict else part:
            check_parts(item)
    if kind not in NAMES:
        return
    contents = CONTENTS.get(kind, {})
    types = {name: wanted for name, wanted in contents.items() if not isinstance(wanted, str)}
    shapes = {name: wanted for name, wanted in contents.items() if name not in types}
    if isinstance(part, BaseEstimator):
        types = {name: Any for name in vars(part) if name.endswith("_")} | types
    else:
        types |= _annotations(kind)
    if hasattr(part, "feature_names_in_"):
        shapes["feature_names_in_"] = "names features"

    def demand(name: str, is_sound: Any) -> None:
        if not is_sound:
            raise ValueError(f"{kind.__name__} has a fault in {name}")

    for name, wanted in types.items():
        demand(name, _is_a(value := getattr(part, name), wanted))
        check_parts(value)
    # Models that a method's rules ask stay fitted, so fitting again would run them.
    check_parts(getattr(getattr(part, "method", None), "facts", None))
    sizes: dict[str, int] = {}
    for path, wanted in shapes.items():
        shape, _, method = wanted.partition(" if ")
        if method and method != part.method:
            continue
        shape, is_spare = shape.removesuffix(" or none"), shape.endswith(" or none")
        value = getattr(part, path, None) if is_spare else attrgetter(path)(part)
        is_optional = is_spare or type(None) in get_args(types.get(path))
        demand(path, (value is None and is_optional) or _has_shape(value, sizes, *shape.split()))
    for name, is_sound in RULES[kind](part) if kind in RULES else ():
        demand(name, is_sound)


def _is_a(value: Any, wanted: Any) -> bool:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin in (Union, UnionType):
        return any(_is_a(value, each) for each in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin in (Sequence, list, tuple):
        if not isinstance(value, list | tuple):
            return False
        if origin is tuple and ... not in arguments:
            return len(value) == len(arguments) and all(map(_is_a, value, arguments))
        return all(_is_a(item, arguments[0]) for item in value)
    if origin in (Mapping, dict):
        return isinstance(value, dict) and all(
            all(map(_is_a, pair, arguments)) for pair in value.items()
        )
    if origin is float and isinstance(value, float | np.floating):
        return not math.isnan(value)
    if origin in (int, float):
        return isinstance(value, int | np.integer) and abs(int(value)) < 2**63
    if origin is bool:
        return isinstance(value, bool | np.bool_)
    if "NDArray" in str(origin):  # an alias, in newer releases of NumPy
        origin = np.ndarray
    return origin is Any or isinstance(value, origin)


def _has_shape(value: Any, sizes: dict[str, int], kind: str, *names: str) -> bool:
    """`sizes` has those named so far. Only one whose name ends in "?" may be 0."""
    if kind == "size":
        shape = (value,) if _is_a(value, int) else ()
    elif kind == "list":
        shape = (len(value),)
    elif isinstance(value, np.ndarray) and _holds(value, kind):
        shape = value.shape
    else:
        return False
    return names == ("...",) or (
        len(shape) == len(names)
        and all(
            size == (int(name) if name.isdigit() else sizes.setdefault(name, size))
            and size >= (not name.endswith("?"))
            for name, size in zip(names, shape, strict=True)
        )
    )


def _holds(array: Any, kind: str) -> bool:
    """Kinds are dtypes, "int", "float", "finite", "positive", distinct "labels", and "names"."""
    if kind in ("labels", "names") and array.ndim != 1:
        return False
    if kind == "names":
        return array.dtype == object and all(isinstance(name, str) for name in array)
    if kind == "labels":
        labels = array.tolist()
        return all(map(np.isscalar, labels if array.dtype == object else ())) and _are_labels(
            labels
        )
    if array.dtype.name not in _DTYPES.get(kind, (kind,)):
        return False
    if kind == "positive" and not (array > 0).all():
        return False
    return kind not in ("finite", "positive") or bool(np.isfinite(array).all())


def _are_labels(labels: list[Any]) -> bool:
    return (index := pd.Index(labels)).is_unique and not index.hasnans
