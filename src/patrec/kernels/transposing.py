"""From rows to float64 panels (see `tiles`), in which each lane holds a row."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from patrec.arrays import FloatArray
from patrec.kernels.compiling import kernel, routine
from patrec.kernels.tiles import read_only
from patrec.kernels.vector import (
    LANES,
    Vector,
    aligned,
    bits,
    fma,
    full,
    load,
    maximum,
    minimum,
    padded,
    store,
    widen,
)


class Frame(NamedTuple):
    """Coordinates (x − origin)·gain, of values that are first clipped to ±reach."""

    origin: FloatArray
    gain: FloatArray
    reach: float


def checked_frame(frame: Frame | None, width: int) -> Frame:
    """As kernels take it. None is the frame that changes nothing."""
    if frame is None:
        return _unchanged(width)
    origin, gain, reach = frame
    if origin.shape != (width,) or gain.shape != (width,):
        raise ValueError(f"Rows and their frame differ: {width, origin.shape, gain.shape}.")
    return Frame(read_only(origin), read_only(gain), reach)


@lru_cache(8)
def _unchanged(width: int) -> Frame:
    return Frame(read_only(np.zeros(width)), read_only(np.ones(width)), np.inf)


def panels_of(X: FloatArray, frame: Frame | None = None) -> FloatArray:
    """The last panel is filled up with the last row."""
    count, width = X.shape
    shape = padded(count) // LANES, width, LANES
    panels = aligned(shape, np.float64) if count > 8 * LANES else np.empty(shape)
    _fill(read_only(X), *checked_frame(frame, width), panels)
    return panels


@kernel
def _fill(
    X: FloatArray, origin: FloatArray, gain: FloatArray, reach: float, panels: FloatArray
) -> None:
    for panel in range(len(panels)):
        fill_panel(X, panel * LANES, origin, gain, reach, panels[panel])


@routine
def fill_panel(
    X: FloatArray, row: int, origin: FloatArray, gain: FloatArray, reach: float, panel: FloatArray
) -> bool:
    """With the rows from `row` on. Tells whether they are finite."""
    count, width = X.shape
    in_pairs = width - width % 2 if row + LANES <= count else 0
    nought = widen(full(0.0))  # x·0 is NaN unless x is finite
    for i in range(0, in_pairs, 2):
        a, b = _two_columns(X, row, i)
        nought = nought + fma(a, 0.0, b * 0.0)
        a, b = minimum(maximum(a, -reach), reach), minimum(maximum(b, -reach), reach)
        store(panel, (i, 0), (a - origin[i]) * gain[i])
        store(panel, (i + 1, 0), (b - origin[i + 1]) * gain[i + 1])
    for i in range(in_pairs, width):
        for lane in range(LANES):
            panel[i, lane] = X[min(row + lane, count - 1), i]
        a = load(panel, (i, 0))
        nought = fma(a, 0.0, nought)
        store(panel, (i, 0), (minimum(maximum(a, -reach), reach) - origin[i]) * gain[i])
    return bits(nought < 1.0) == (1 << LANES) - 1  # type: ignore[no-any-return]


def _columns_of(_: Any, X: Any, row: Any, column: Any) -> Any:
    """X[row : row + LANES] at `column` and at the next, as two vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        memory = context.make_array(X)(context, builder, values[0])

        def shuffled(a: Any, b: Any, places: Any) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(places))(places))

        def pairs(lanes: range) -> Any:
            if half := len(lanes) // 2:
                return shuffled(pairs(lanes[:half]), pairs(lanes[half:]), list(range(4 * half)))
            index = [builder.add(values[1], values[1].type(lanes[0])), values[2]]
            first = cgutils.get_item_pointer(context, builder, X, memory, index)
            pair = ir.VectorType(ir.DoubleType(), 2)
            return builder.load(builder.bitcast(first, pair.as_pointer()), align=4)

        even, odd = pairs(range(0, LANES, 2)), pairs(range(1, LANES, 2))
        places = [lane // 2 * 2 + lane % 2 * LANES for lane in range(LANES)]
        columns = [shuffled(even, odd, [place + k for place in places]) for k in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(Vector(types.float64), 2)(X, types.intp, types.intp), generate


_two_columns: Any = intrinsic(_columns_of)
