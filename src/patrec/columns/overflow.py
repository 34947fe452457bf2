"""What instruments and loggers write for "no reading".

Such a value is a code only where it lies far outside the rest of its column: 999 among values near
1,000 is a reading.
"""

import numpy as np

from patrec.arrays import BoolArray, FloatArray

_CODES = np.array(
    [
        *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(3, 10)),
        *(-99, -99.9, -99.99, -999.9, -999.99, -9999.9, -9999.99, 9999.9, 9999.99),
        *(2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1, 2**32),
        *(9.9e37, -9.9e37, 9.91e37),
        -127,  # a DS18B20 thermometer that is not connected
        # The largest float32, to the digits that programs print.
        *(sign * float(f"{2**128 - 2**104:.{n}e}") for sign in (1, -1) for n in (1, 5, 6, 7, 16)),
    ],
    np.float64,
)
_SMALLEST = np.abs(_CODES).min()


def plausible_range(values: FloatArray) -> tuple[float, float]:
    """The range of a column's ordinary values, widened generously but never to below 0."""
    ordinary = values[np.isfinite(values) & ~_is_listed(values)]
    if not len(ordinary):
        return 0.0, 0.0
    low, high = float(ordinary.min()), float(ordinary.max())
    margin = max(high - low, abs(low) / 2, abs(high) / 2)
    return max(low - margin, 0.0 if low >= 0 else -1e300), min(high + margin, 1e300)


def is_overflow(values: FloatArray, low: FloatArray | float, high: FloatArray | float) -> BoolArray:
    """
    >>> is_overflow(np.array([5, 500, -9999.0]), 0, 10)
    array([False, False,  True])
    """
    outside = (values < low) | (values > high)
    outside[outside] = _is_listed(values[outside])
    return outside


def _is_listed(values: FloatArray) -> BoolArray:
    found: BoolArray = np.abs(values) >= _SMALLEST
    if found.any():
        found[found] = np.isin(values[found], _CODES)
    return found
