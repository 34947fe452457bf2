"""Laying scattered rows side by side as a panel, which must not take longer than using it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined
from patrec.kernels.vector import LANES

_ROWS, _FEATURES = LANES // 2, LANES // 4  # a register of float32, and one of float64
_INT32 = ir.IntType(32)
_DOUBLES = ir.VectorType(ir.DoubleType(), _FEATURES)
_LINE = 8  # float64 values in a cache line


@inlined
def gather(
    X: FloatArray, rows: IntArray, first: int, origin: FloatArray, scale: float, panel: FloatArray
) -> None:
    """panel[0, feature, lane] = (X[rows[first + lane], feature] − origin[feature])·scale."""
    n_features = X.shape[1]
    if n_features < _FEATURES:
        for feature in range(n_features):
            zero = origin[feature]
            for lane in range(LANES):
                panel[0, feature, lane] = (X[np.uint64(rows[first + lane]), feature] - zero) * scale
    else:
        for lane in range(0, LANES, _ROWS):
            for start in range(0, n_features, _FEATURES):
                feature = min(start, n_features - _FEATURES)  # the last block overlaps
                _transpose_block(X, rows, first, lane, feature, origin, scale, panel)


@inlined
def prefetch_row(X: FloatArray, row: int) -> None:
    """Have the start of a row on its way to the cache. The CPU goes on from there by itself."""
    for feature in range(0, min(X.shape[1] + _LINE - 1, 8 * _LINE), _LINE):
        _prefetch(X, row, feature)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, *indices: Any) -> Any:
    memory = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, memory, list(indices))


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT32, len(picks))(picks))


def _emit_transposition(context: Any, builder: Any, signature: Any, values: Any) -> None:
    X, rows, first, lane, feature, origin, scale, panel = values
    kinds = dict(zip(values, signature.args, strict=True))

    def at(array: Any, *indices: Any) -> Any:
        return _pointer(context, builder, kinds[array], array, *indices)

    def doubles(pointer: Any) -> Any:
        return builder.load(builder.bitcast(pointer, _DOUBLES.as_pointer()), align=8)

    scales = builder.insert_element(_DOUBLES(None), scale, _INT32(0))
    scales = _shuffle(builder, scales, scales, [0] * _FEATURES)
    origins, pieces = doubles(at(origin, feature)), []
    for offset in range(_ROWS):
        row = builder.load(at(rows, builder.add(builder.add(first, lane), lane.type(offset))))
        shifted = builder.fmul(builder.fsub(doubles(at(X, row, feature)), origins), scales)
        pieces.append(builder.fptrunc(shifted, ir.VectorType(ir.FloatType(), _FEATURES)))
    block = [
        _shuffle(builder, pieces[k], pieces[k + 1], [*range(_ROWS)]) for k in range(0, _ROWS, 2)
    ]
    # A perfect shuffle of the whole block, done log₂(rows) times, transposes it.
    interleaved = [k // 2 + k % 2 * _ROWS for k in range(2 * _ROWS)]
    for _ in range(_ROWS.bit_length() - 1):
        block = [
            _shuffle(builder, a, b, picks)
            for a, b in zip(block[: _FEATURES // 2], block[_FEATURES // 2 :], strict=True)
            for picks in (interleaved[:_ROWS], interleaved[_ROWS:])
        ]
    for offset, vector in enumerate(block):
        pointer = at(panel, lane.type(0), builder.add(feature, lane.type(offset)), lane)
        builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=4)


def _type_transposition(
    _: Any, X: Any, rows: Any, first: Any, lane: Any, feature: Any, origin: Any, scale: Any, to: Any
) -> Any:
    index = types.intp
    return types.none(X, rows, index, index, index, origin, types.float64, to), _emit_transposition


def _type_prefetch(_: Any, X: Any, row: Any, feature: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, X, *values), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(prefetch, [address, _INT32(0), _INT32(3), _INT32(1)])  # to read, keep, data

    return types.none(X, types.intp, types.intp), emit


_transpose_block: Any = intrinsic(_type_transposition)
_prefetch: Any = intrinsic(_type_prefetch)
