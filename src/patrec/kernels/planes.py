"""Linear functions of rows, as the discriminants of Gaussians with one covariance are.

The work is so light that each pass over X counts. So one pass checks, centres and multiplies.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import kernel
from patrec.kernels.tiles import read_only
from patrec.kernels.transposing import Frame, checked_frame, fill_panel
from patrec.kernels.vector import (
    LANES,
    aligned,
    fma,
    full,
    load,
    maximum,
    minimum,
    padded,
    spread,
    store,
    widen,
)

_FARTHEST = 5e299


class Planes(NamedTuple):
    """Functions of x: constant + coefficients·x."""

    constants: FloatArray
    coefficients: FloatArray

    @property
    def work(self) -> int:
        """Multiplications for each row."""
        return self.coefficients.size

    @property
    def block_rows(self) -> int:
        count, width = self.coefficients.shape
        return padded(1 + 2**18 // (4 * count + width))

    def of_rows(self, X: FloatArray, frame: Frame | None) -> FloatArray:
        """Functions × rows, with the rows that fill up the last panel; finite however far."""
        count, width = self.coefficients.shape
        if X.shape[1] != width or self.constants.shape != (count,):
            raise ValueError(f"Rows and planes differ: {X.shape, self.coefficients.shape}.")
        values, panel = np.empty((count, padded(len(X)))), aligned((width, LANES), np.float64)
        constants, coefficients = map(read_only, self)
        frame = checked_frame(frame, width)
        if not _evaluate(read_only(X), *frame, constants, coefficients, panel, values):
            raise ValueError("Input X contains NaN or infinity.")
        return values


@kernel
def _evaluate(
    X: FloatArray,
    origin: FloatArray,
    gain: FloatArray,
    reach: float,
    constants: FloatArray,
    coefficients: FloatArray,
    panel: FloatArray,
    values: FloatArray,
) -> bool:
    """Three functions at a time, so that each load serves three multiplications."""
    last = len(constants) - 1
    for row in range(0, len(X), LANES):
        if not fill_panel(X, row, origin, gain, reach, panel):
            return False
        for first in range(0, last + 1, 3):
            second, third = min(first + 1, last), min(first + 2, last)
            a = b = c = widen(full(0.0))
            for i in range(len(panel)):
                x = load(panel, (i, 0))
                a = fma(x, spread(coefficients, (first, i)), a)
                b = fma(x, spread(coefficients, (second, i)), b)
                c = fma(x, spread(coefficients, (third, i)), c)
            a = minimum(maximum(a, -_FARTHEST), _FARTHEST)
            b = minimum(maximum(b, -_FARTHEST), _FARTHEST)
            c = minimum(maximum(c, -_FARTHEST), _FARTHEST)
            store(values, (first, row), a + constants[first])
            store(values, (second, row), b + constants[second])
            store(values, (third, row), c + constants[third])
    return True
