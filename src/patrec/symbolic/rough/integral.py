"""The discrete rough integral, and sensors ranked by it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from patrec.stats.parameters import checked_array
from patrec.stats.validation import require
from patrec.symbolic.rough.cells import Cells
from patrec.symbolic.rough.table import checked_mask


def rough_integral(readings: Any, members: Any) -> float:
    """Choquet's integral Σ (f(xᵢ) − f(xᵢ₋₁)) · μ({xᵢ, …, xₙ}), over the readings in rising order.

    The measure is rough membership, μ(X) = |X ∩ [u]| / |[u]|, where `members` marks the rows of
    the elementary set [u]. As that is additive, the integral equals the mean over [u]. Rows with a
    gap are left out; with no others in [u], the result is NaN.

    Examples
    --------
    >>> rough_integral([0.25, 0.5, 0.75, 1.0], [False, True, False, True])
    0.75
    """
    require(np.ndim(readings) == 1, "readings must be one sensor's: a number for each row.")
    values = Cells.of(pd.DataFrame({"readings": readings})).numbers(0)
    inside = checked_mask("members", members, len(values))
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not inside[order].any():
        return np.nan
    at_least = inside[order][::-1].cumsum()[::-1]
    # Up to the lowest member the measure is 1. Starting there keeps wild readings out of the sum.
    start = int(inside[order].argmax())
    return float(np.diff(values[order][start:], prepend=0) @ (at_least[start:] / at_least[0]))


def rank_sensors(X: Any, members: Any, target: Any) -> pd.DataFrame:
    """The sensors, from the one whose rough integral is nearest the middle of the target range.

    Parameters
    ----------
    X
        A column of readings for each sensor.
    members
        True for the rows of the situation in question, such as `y == "obstacle"`.
    target
        The range (low, high); or a mapping from sensors to their own, which ranks just those.

    Returns
    -------
    A row for each sensor: its `integral`; the `distance` of that from the middle, in halves of the
    range; and whether it is `relevant`, which is to lie within the range.

    Examples
    --------
    >>> X = pd.DataFrame({"left": [1.0, 2.0, 9.0], "front": [4.0, 5.0, 0.0]})
    >>> rank_sensors(X, [True, True, False], (4, 6)).reset_index()
      sensor  integral  distance  relevant
    0  front       4.5       0.5      True
    1   left       1.5       3.5     False
    """
    cells = Cells.of(X)
    inside = checked_mask("members", members, len(cells))
    require(inside.any(), "members marks no row. Mark those of the situation in question.")
    ranges = target if isinstance(target, Mapping) else dict.fromkeys(cells.names, target)
    rows = []
    for place, given in zip(cells.places_of(ranges), ranges.values(), strict=True):
        low, high = checked_array("target", given, (2,))
        require(low < high, "A target must be (low, high), with low below high.")
        value = rough_integral(cells.numbers(place), inside)
        distance = abs(value - low / 2 - high / 2) / (high / 2 - low / 2)
        rows.append((cells.names[place], value, distance, low <= value <= high))
    table = pd.DataFrame(rows, columns=["sensor", "integral", "distance", "relevant"])
    return table.set_index("sensor").sort_values("distance", kind="stable")
