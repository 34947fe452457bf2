"""Reading what is asked of `PatternMap.smallest_change`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.errors import InputError, closest_hint
from patrec.stats.validation import require


def one_row(sample: Any, names: Any) -> Any:
    """A table of one row. A sample with names is matched by name, and one without by position."""
    if isinstance(sample, Mapping | pd.Series):
        sample = pd.DataFrame([dict(sample.items())])
    if names is not None and isinstance(sample, pd.DataFrame):
        for name in names:
            require(name in sample, f'The sample has no "{name}".' + closest_hint(name, sample))
        sample = sample[list(names)]
    else:
        sample = np.atleast_2d(sample)
        if names is not None:
            require(sample.shape[1:] == (len(names),), f"The sample must have {len(names)} values.")
            sample = pd.DataFrame(sample, columns=names)
    require(len(sample) == 1, f"Give one sample at a time, not {len(sample)}.")
    return sample


def allowed_values(
    sample: FloatArray, names: list[Any], fixed: Any, bounds: Any
) -> tuple[FloatArray, FloatArray]:
    """The least and the greatest value that each feature may take."""
    low, high = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    require(
        bounds is None or isinstance(bounds, Mapping),
        'bounds must map features to (low, high), as in {"speed": (0, None)}.',
    )
    for feature, ends in (bounds or {}).items():
        column = _column(feature, names)
        try:
            least, most = ends
            low[column] = -np.inf if least is None else float(least)
            high[column] = np.inf if most is None else float(most)
        except (TypeError, ValueError):
            low[column] = np.nan
        require(
            low[column] <= high[column] and low[column] < np.inf and high[column] > -np.inf,
            f'The bounds of "{feature}" must be (low, high) in that order; either may be None.',
        )
    held: Any = [fixed] if np.isscalar(fixed) else fixed
    for feature in () if held is None else held:
        column = _column(feature, names)
        require(
            low[column] <= sample[column] <= high[column],
            f'"{feature}" is held fixed at {sample[column]:g}, which is outside its bounds.',
        )
        low[column] = high[column] = sample[column]
    return low, high


def _column(feature: Any, names: list[Any]) -> int:
    if isinstance(feature, str) and feature in names:
        return names.index(feature)
    is_number = isinstance(feature, int | np.integer) and not isinstance(feature, bool)
    if is_number and 0 <= feature < len(names):
        return int(feature)
    raise InputError(
        f'There is no feature "{feature}". Give a column\'s name, or its position from 0 to '
        f"{len(names) - 1}." + closest_hint(str(feature), names)
    )
