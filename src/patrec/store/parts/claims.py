"""The terms in which contents and rules are stated."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array

Claims = Iterator[tuple[str, Any]]  # what is in question, and whether it is sound
Contents = dict[type[Any], dict[str, Any]]
Rules = dict[type[Any], Callable[[Any], Claims]]

ESTIMATOR: dict[str, Any] = {"n_features_in_": "size features"}
THREADS: dict[str, Any] = {"n_jobs": int | None}
CLASSIFIER = ESTIMATOR | THREADS | {"classes_": "labels classes"}


def within(indices: Array, count: int) -> bool:
    return bool(np.all((indices >= 0) & (indices < count)))


def distinct(items: Sequence[Any] | Array) -> bool:
    return bool(pd.Index(list(items)).is_unique)


def at_most(limit: int, name: str, size: float) -> tuple[str, bool]:
    return f"{name} (the limit is {limit:,})", 0 <= size <= limit
