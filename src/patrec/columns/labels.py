"""Checks on the labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from patrec.arrays import Array, IntArray
from patrec.data.cells import canonical, is_number
from patrec.data.spellings import respellings
from patrec.errors import InputError
from patrec.limits import MOST_CLASSES
from patrec.stats.validation import encode_labels, require


def name_of(y: Any) -> str | None:
    return name if isinstance(name := getattr(y, "name", None), str) else None


def label_array(y: Any, n_rows: int) -> Array:
    require(y is not None, "Recognizer requires y to be passed, but the target y is None.")
    if isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        y = np.asarray(y.astype(object))  # or whole numbers and booleans would become floats
    labels: Array = column_or_1d(y, warn=True)
    require(len(labels) == n_rows, f"There are {len(labels):,} labels for {n_rows:,} rows.")
    if labels.dtype == object:  # numbers in an object column are numbers
        labels = np.asarray(pd.Series(labels).infer_objects())
    return labels


def training_labels(y: Array, name: str | None, repeat: bool = True) -> tuple[Array, IntArray]:
    """The classes, and each row's place among them. Those of prototypes need not `repeat`."""
    column = f'The label column "{name}"' if name else "y"
    remedy = "Choose the column of classes with --label, or sort these values into classes first."
    counts = pd.Series(y, dtype=object if y.dtype.kind == "S" else None).value_counts()
    if repeat and _are_measurements(counts):
        raise InputError(
            f"{column} holds continuous measurements, not classes: {len(counts):,} different "
            f"numbers, such as {counts.index[0]}. {remedy}"
        )
    if len(counts) > MOST_CLASSES or (repeat and len(counts) > max(50, 0.9 * len(y))):
        raise InputError(
            f"{column} has {len(counts):,} different values in {len(y):,} rows, too many for "
            f"classes (the limit is {MOST_CLASSES:,}, and some must repeat). {remedy}"
        )
    kind = pd.api.types.infer_dtype(y)
    if y.dtype.kind == "f" and (np.nan_to_num(y) % 1).any():
        kind = "continuous"
    require(
        kind in ("string", "integer", "boolean", "floating", "empty"),
        f"{column} holds {kind} values, but classes are text, whole numbers or booleans. If these "
        "do name classes, make them text: y.astype(str).",
    )
    return encode_labels(y)


def _are_measurements(counts: "pd.Series[int]") -> bool:
    """Numbers may well name classes, such as concentrations. But then each was taken many times."""
    names = [str(name) for name in counts.index[: MOST_CLASSES + 1]]
    if len(names) < 10 or not all(map(is_number, names)):
        return False
    whole = all(canonical(name).lstrip("-").isdigit() for name in names)
    return bool((counts < 3).mean() > 0.2 and (len(names) > 30 or not whole))


def as_trained(y: Array, classes: Array) -> Array:
    """Labels as `classes` has them, where they were saved in another type or spelling."""
    codes, distinct = pd.factorize(y, use_na_sentinel=False)
    known = respellings(distinct, classes)
    is_text = all(isinstance(each, str) for each in (classes[0], y[0]))
    by_text = {} if is_text else {canonical(str(each)): each for each in classes}
    labels = [by_text.get(canonical(str(each)), known.get(each, each)) for each in distinct]
    return np.array(labels, object)[codes]
