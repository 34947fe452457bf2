"""Sums of Gaussian windows, ln Σ 2^−‖x − y‖², that never underflow.

Each lane holds a query x. The references y go by in strips. The least squared distance so far is
taken out of each sum, so that its largest term is 1, and what is left needs only float32.

The distances themselves are in float32 too where references are many, but for the queries whose
result that would move by about 1e-4. Those, and all others, are measured in float64.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from patrec.arrays import FloatArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.tiles import middle, to_panels
from patrec.kernels.vector import (
    LANES,
    Lanes,
    Vector,
    aligned,
    exp2,
    fma,
    full,
    load,
    minimum,
    padded,
    spread,
    store,
    where,
    widen,
)

_TILE = 4  # references at a time
_STRIP = 16 * _TILE
_BLOCK_WORK = 2**26
_FEWEST_FOR_FLOAT32 = 2048
_MOST_FOR_FLOAT32 = 1000.0  # of ‖x‖·‖x − y‖, to which the rounding error is proportional
_FAR = 1e140
_TO_BASE_2 = float(np.sqrt(np.log2(np.e) / 2))


def log_window_sums(
    queries: FloatArray,
    references: FloatArray,
    widths: FloatArray,
    n_jobs: int | None = 1,
    without_copies: bool = False,
) -> FloatArray:
    """ln Σ exp(−½‖(x − y) / widths‖²) over the references y, for each query x.

    `without_copies` leaves out the references that equal x.

    >>> log_window_sums(np.array([[100.0]]), np.array([[0.0], [-1.0]]), np.ones(1)).round(6)
    array([-5000.])
    """
    if not queries.shape[1:] == references.shape[1:] == widths.shape:
        raise ValueError(f"Shapes differ: {queries.shape, references.shape, widths.shape}.")
    origin, gain = middle(references), _TO_BASE_2 / widths

    def placed(X: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            X = X - origin
            X *= gain
        return X.clip(-_FAR, _FAR, out=X)

    queries, references = placed(queries), placed(references)
    least, sums = np.zeros((2, len(queries)))
    exact = np.ones(len(queries), bool)
    if len(references) >= _FEWEST_FOR_FLOAT32:
        lengths = np.sqrt(np.einsum("ij,ij->i", queries, queries))
        if (near := 2 * lengths < _MOST_FOR_FLOAT32).any():
            rough = references.clip(-1e15, 1e15, out=np.empty(references.shape, np.float32))
            least[near], sums[near] = _sums(queries[near], rough, without_copies, n_jobs)
            exact = ~near | (np.hypot(lengths, least**0.5) * (least + 4) ** 0.5 > _MOST_FOR_FLOAT32)
    if exact.any():
        least[exact], sums[exact] = _sums(queries[exact], references, without_copies, n_jobs)
    return np.asarray(np.log(sums) - least * np.log(2))


def _sums(
    queries: FloatArray, references: FloatArray, without_copies: bool, n_jobs: int | None
) -> tuple[FloatArray, FloatArray]:
    """In the references' precision: the least squared distances, and Σ 2^(least − squared)."""
    dtype, references = references.dtype.type, np.ascontiguousarray(references)
    panels = to_panels(queries.astype(dtype))
    least = np.full(padded(len(queries)), np.finfo(dtype).max / 4, dtype)
    sums, farthest = np.zeros(len(least)), float(least[0])

    def add(part: slice) -> None:
        lanes = slice(part.start * LANES, part.stop * LANES)
        squares = aligned((_STRIP, LANES), dtype)
        _add(panels[part], references, without_copies, farthest, squares, least[lanes], sums[lanes])

    size = 1 + _BLOCK_WORK // (LANES * (references.size + 8 * len(references)))
    parallel_map(add, blocks(len(panels), size), n_jobs)
    return least[: len(queries)], sums[: len(queries)]


@kernel
def _add(
    panels: FloatArray,
    references: FloatArray,
    without_copies: bool,
    farthest: float,
    squares: FloatArray,
    least: FloatArray,
    sums: FloatArray,
) -> None:
    for first in range(0, len(references), _STRIP):
        count = min(_STRIP, len(references) - first)
        strip = references[first : first + count]
        for panel in range(len(panels)):
            before = load(least, panel * LANES)
            _measure(panels[panel], strip, before * 0.0, squares)
            if without_copies:
                for row in range(count):
                    square = load(squares, (row, 0))
                    store(squares, (row, 0), where(square > 0.0, square, square + farthest))
            nearest = before
            for row in range(count):
                nearest = minimum(load(squares, (row, 0)), nearest)
            total = full(0.0)
            for row in range(count):
                total = total + exp2(_narrow(nearest - load(squares, (row, 0))))
            kept = widen(exp2(_narrow(nearest - before)))
            store(sums, panel * LANES, fma(load(sums, panel * LANES), kept, widen(total)))
            store(least, panel * LANES, nearest)


@inlined
def _measure(panel: FloatArray, strip: FloatArray, zero: Lanes, squares: FloatArray) -> None:
    """Squared distances, by differences, so that nothing cancels."""
    last = len(strip) - 1
    for row in range(0, len(strip), _TILE):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        s0 = s1 = s2 = s3 = zero
        for feature in range(strip.shape[1]):
            x = load(panel, (feature, 0))
            d0, d1 = x - spread(strip, (row, feature)), x - spread(strip, (second, feature))
            d2, d3 = x - spread(strip, (third, feature)), x - spread(strip, (fourth, feature))
            s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
        store(squares, (row, 0), s0)
        store(squares, (row + 1, 0), s1)
        store(squares, (row + 2, 0), s2)
        store(squares, (row + 3, 0), s3)


def _to_float32(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.fptrunc(values[0], ir.VectorType(ir.FloatType(), LANES))

    return Vector(types.float32)(vector), generate


_narrow = intrinsic(_to_float32)
