"""A SIMD vector type for Numba.

Numba vectorises plain arithmetic, but not `exp`, `min` or `argmax`, which are what our inner loops
end in. Here a `Vector` of `LANES` floats is a value of its own, with `+ - * / < >` and the
functions below. Each maps to one or a few target-independent LLVM operations, so the same code runs
on AVX-512, AVX2, NEON or none of them. A number beside a vector stands for that number in every
lane. These functions exist only inside kernels, and check no bounds: arrays are padded to whole
vectors.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from patrec.arrays import Array
from patrec.kernels.compiling import inlined

Lanes: TypeAlias = Any  # a vector, as Python's type checker sees it


def _lanes() -> int:
    """Two registers' worth of float32: wider vectors spill, narrower ones leave the FPU idle."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    flags = features.split(",")
    return 32 if "+avx512f" in flags else 16 if "+avx" in flags else 8


LANES = _lanes()
TAG_LIMIT = 1 << 11  # `tag` can mark this many positions


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned(shape: tuple[int, ...], dtype: type[np.floating[Any]] = np.float32) -> Array:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = np.dtype(dtype).itemsize
    for extent in shape:
        size *= extent
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


class Vector(types.Type):
    """Numba's type for `LANES` values of `dtype`. Comparisons give one of booleans."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


_FLOATS = Vector(types.float32)
_INT32 = ir.IntType(32)
_INTEGERS = ir.VectorType(_INT32, LANES)


def _splat(builder: Any, scalar: Any) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, _INTEGERS(None))


def _call(builder: Any, name: str, result: Any, operands: list[Any], **options: Any) -> Any:
    """Call the LLVM intrinsic `name`, in its version for the operands' vector type."""
    element = operands[0].type.element
    suffix = f"v{LANES}{element.intrinsic_name}"
    shape = ir.FunctionType(result, [operand.type for operand in operands])
    declared = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}")
    return builder.call(declared, operands, **options)


def _vector_among(operands: Any) -> Vector | None:
    return next((operand for operand in operands if isinstance(operand, Vector)), None)


def lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """The code generator for `emit(builder, *vectors)`, with numbers spread over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector_among(signature.args)
        assert vector is not None
        operands = [
            value
            if isinstance(kind, Vector)
            else _splat(builder, context.cast(builder, value, kind, vector.dtype))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    return generate


def _overload(function: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    def result_type(left: Any, right: Any) -> Vector | None:
        vector = _vector_among((left, right))
        return None if vector is None else result or vector

    type_callable(function)(lambda _: result_type)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *operands)(lanewise(emit))


_MASK = Vector(types.boolean)
_overload(operator.add, ir.IRBuilder.fadd)
_overload(operator.sub, ir.IRBuilder.fsub)
_overload(operator.mul, ir.IRBuilder.fmul)
_overload(operator.truediv, ir.IRBuilder.fdiv)
_overload(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), _MASK)
_overload(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), _MASK)

# Below, each function's first parameter is Numba's typing context, which callers do not pass.
operation: Callable[[Callable[..., Any]], Callable[..., Lanes]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Where the vector at `array[index]` starts, for operands `(array, index, ...)`."""
    array, index = signature.args[:2]
    if isinstance(index, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    else:
        parts = zip([values[1]], [index], strict=True)
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    memory = context.make_array(array)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, array, memory, indices)


def _vector_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(Vector(signature.args[0].dtype))
    return builder.bitcast(_address(context, builder, signature, values), vector.as_pointer())


@operation
def load(_: Any, array: Any, index: Any) -> Any:
    """The `LANES` values from `array[index]` on."""
    return Vector(array.dtype)(array, index), lambda context, builder, *operands: builder.load(
        _vector_address(context, builder, *operands), align=4
    )


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` from `array[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _vector_address(context, builder, signature, values), align=4)

    return types.none(array, index, Vector(array.dtype)), generate


@operation
def spread(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane, without Numba's test for a negative index."""
    return Vector(array.dtype)(array, index), lambda context, builder, *operands: _splat(
        builder, builder.load(_address(context, builder, *operands))
    )


@operation
def full(_: Any, number: Any) -> Any:
    """A float32 vector with `number` in every lane."""
    return _FLOATS(types.float32), lambda _, builder, __, values: _splat(builder, values[0])


@operation
def widen(_: Any, vector: Any) -> Any:
    """The same values in float64."""
    doubles = ir.VectorType(ir.DoubleType(), LANES)
    return Vector(types.float64)(_FLOATS), lanewise(lambda builder, a: builder.fpext(a, doubles))


@operation
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, in one instruction where the CPU has it."""
    return _vector_among((a, b, c))(a, b, c), lanewise(  # type: ignore[misc]
        lambda builder, *operands: _call(builder, "fmuladd", operands[0].type, list(operands))
    )


def _pick(comparison: str) -> Callable[..., Any]:
    return lanewise(
        lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)
    )


@operation
def maximum(_: Any, vector: Any, other: Any) -> Any:
    """The larger value in each lane; `other` where `vector` is NaN."""
    return vector(vector, other), _pick(">")


@operation
def minimum(_: Any, vector: Any, other: Any) -> Any:
    """The smaller value in each lane; `other` where `vector` is NaN."""
    return vector(vector, other), _pick("<")


@operation
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where `mask` holds, else `otherwise`. Both are vectors."""
    return chosen(mask, chosen, chosen), lanewise(ir.IRBuilder.select)


@operation
def largest(_: Any, vector: Any) -> Any:
    """The largest lane of a vector without NaN."""
    return vector.dtype(vector), lanewise(
        lambda builder, a: _call(
            builder, "vector.reduce.fmax", a.type.element, [a], fastmath=("nnan",)
        )
    )


@operation
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer: bit k is lane k."""
    return types.int64(mask), lanewise(
        lambda builder, a: builder.zext(builder.bitcast(a, ir.IntType(LANES)), ir.IntType(64))
    )


@operation
def count_bits(_: Any, integer: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@operation
def lowest_bit(_: Any, integer: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@operation
def tag(_: Any, vector: Any, start: Any) -> Any:
    """Overwrite the lowest bits of each lane with its position, `start` + lane.

    A plain maximum over tagged values is then an argmax, which `untag` reads out. The price is
    precision: values within 1 part in 4,000 of each other may be taken in the wrong order.
    `start` is a multiple of `LANES` below `TAG_LIMIT`, and the values are finite.
    """

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kept = builder.and_(builder.bitcast(values[0], _INTEGERS), _INTEGERS([-TAG_LIMIT] * LANES))
        first = _splat(builder, builder.trunc(values[1], _INT32))
        positions = builder.or_(first, _INTEGERS(list(range(LANES))))
        return builder.bitcast(builder.or_(kept, positions), values[0].type)

    return _FLOATS(_FLOATS, types.int64), generate


@operation
def untag(_: Any, number: Any) -> Any:
    """The position that `tag` wrote into a number."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        position = builder.and_(builder.bitcast(values[0], _INT32), _INT32(TAG_LIMIT - 1))
        return builder.zext(position, ir.IntType(64))

    return types.int64(types.float32), generate


@operation
def _low_bits_to_exponent(_: Any, vector: Any) -> Any:
    return _FLOATS(_FLOATS), lanewise(
        lambda builder, a: builder.bitcast(
            builder.shl(builder.bitcast(a, _INTEGERS), _INTEGERS([23] * LANES)), a.type
        )
    )


# Adding 1.5·2²³ rounds a float32 to an integer and leaves that in its lowest bits; 127 is the
# bias of the exponent field, to which those bits are then moved.
_ROUNDER = 1.5 * 2**23 + 127


@inlined
def exp2(power: Lanes) -> Lanes:
    """2^power for power ≤ 127, to float32 precision, but never below 2⁻¹⁰⁰.

    With power = n + f, n whole and |f| ≤ ½, 2^n is a bit pattern and 2^f a polynomial. The floor
    keeps later products clear of denormal numbers, on which some CPUs are a hundred times slower.
    """
    power = maximum(power, -100.0)
    rounded = power + _ROUNDER
    f = power - (rounded - _ROUNDER)
    # A least-squares fit at Chebyshev nodes.
    series = fma(f, 0.0001537070482, 0.001339984829)
    series = fma(series, f, 0.009618373251)
    series = fma(series, f, 0.05550329035)
    series = fma(series, f, 0.2402264846)
    series = fma(series, f, 0.6931472056)
    return fma(series, f, 1.0) * _low_bits_to_exponent(rounded)
