"""Patterns of ±1 or of 0 and 1, in which NaN is a bit that is not known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec.arrays import Array, FloatArray
from patrec.errors import InputError
from patrec.stats.lazy import require_in_memory


class PatternInput:
    """Marks an estimator that takes nothing but patterns."""

    def _new_patterns(self, X: Any) -> tuple[Array, int | None]:
        """scikit-learn's checks for `predict` and `transform`, and then `bipolar`."""
        check_is_fitted(self)
        require_in_memory(X)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return bipolar(X)

    def _new_pattern(self, pattern: Any) -> tuple[Array, int | None]:
        """The same for one pattern, which may also be given flat."""
        if np.ndim(pattern) == 1:
            pattern = pattern.to_frame().T if hasattr(pattern, "to_frame") else [pattern]
        bits, off = self._new_patterns(pattern)
        if len(bits) > 1:
            raise InputError(f"The steps are those of one pattern, but {len(bits):,} were given.")
        return bits, off


def bipolar(X: FloatArray) -> tuple[Array, int | None]:
    """X as +1, −1 and 0 for a gap; and its `off_value`.

    >>> bipolar(np.array([[1, 0, np.nan]]))
    (array([[ 1, -1,  0]], dtype=int8), 0)
    """
    off = off_value(X)
    return np.ascontiguousarray((X > 0).astype(np.int8) - (X <= 0)), off


def off_value(X: FloatArray, names: Sequence[str] | None = None) -> int | None:
    """The value beside 1, which is −1 or 0; None if there is none. Anything else is refused."""
    zeros, minuses = X == 0, X == -1
    is_valid = zeros | minuses | (X == 1) | np.isnan(X)

    def place(among: Array) -> tuple[float, str]:
        row, column = divmod(int(among.argmax()), X.shape[1])
        name = f'"{names[column]}"' if names else column + 1
        return float(X[row, column]), f"row {row + 1:,}, column {name}"

    if not is_valid.all():
        value, where = place(~is_valid)
        raise InputError(
            f"Patterns must be ±1 or 0/1, but there is {value:.10g} in {where}. Threshold the "
            "values first, or use a method for measurements."
        )
    if zeros.any() and minuses.any():
        raise InputError(
            f"Patterns must be ±1 or 0/1, but there is both -1 ({place(minuses)[1]}) and 0 "
            f"({place(zeros)[1]}). Use one coding, and a gap (NaN) for a bit that is not known."
        )
    return 0 if zeros.any() else -1 if minuses.any() else None
