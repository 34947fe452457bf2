"""Elementary functions of float64 vectors, right to the last digit or two."""

import math
from typing import Any

from llvmlite import ir
from numba import types

from patrec.kernels.compiling import inlined
from patrec.kernels.vector import (
    LANES,
    Lanes,
    Vector,
    _call,
    fma,
    full,
    lanewise,
    maximum,
    minimum,
    operation,
    where,
    widen,
)

_DOUBLES = Vector(types.float64)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_LN_2_HIGH = round(math.log(2) * 2**32) / 2**32  # its product with an exponent is exact
_LN_2_LOW = -4.2009150726810846e-11  # ln 2 less that
_EXP_TERMS = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_LOG_TERMS = tuple(2 / n for n in range(23, 0, -2))


def _native(name: str) -> Any:
    def typed(_: Any, vector: Any) -> Any:
        return _DOUBLES(_DOUBLES), lanewise(lambda builder, a: _call(builder, name, a.type, [a]))

    return operation(typed)


absolute, root, rounded = _native("fabs"), _native("sqrt"), _native("rint")


@operation
def single(_: Any, vector: Any) -> Any:
    """Rounded to float32."""
    floats = ir.VectorType(ir.FloatType(), LANES)
    return _DOUBLES(_DOUBLES), lanewise(
        lambda builder, a: builder.fpext(builder.fptrunc(a, floats), a.type)
    )


@operation
def equal(_: Any, vector: Any, other: Any) -> Any:
    return Vector(types.boolean)(vector, other), lanewise(
        lambda builder, a, b: builder.fcmp_ordered("==", a, b)
    )


@operation
def _shifted_up(_: Any, vector: Any) -> Any:
    """The lowest bits become the exponent."""

    def emit(builder: Any, a: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(a, _WORDS), _WORDS(52)), a.type)

    return _DOUBLES(_DOUBLES), lanewise(emit)


@operation
def _shifted_down(_: Any, vector: Any) -> Any:
    """2⁵² plus the biased exponent of a positive number."""

    def emit(builder: Any, a: Any) -> Any:
        exponent = builder.lshr(builder.bitcast(a, _WORDS), _WORDS(52))
        return builder.bitcast(builder.or_(exponent, _WORDS((1023 + 52) << 52)), a.type)

    return _DOUBLES(_DOUBLES), lanewise(emit)


@inlined
def zeros() -> Lanes:
    return widen(full(0.0))


@inlined
def _power_of_two(whole: Lanes) -> Lanes:
    return _shifted_up(whole + (2.0**52 + 1023))


@inlined
def exp(x: Lanes) -> Lanes:
    """2ⁿ · eʳ with |r| ≤ ½ ln 2. It is 0 below −707, where denormals would be slow."""
    bounded = minimum(maximum(x, -707.0), 710.0)
    n = rounded(bounded * (1 / math.log(2)))
    r = fma(n, -_LN_2_LOW, fma(n, -_LN_2_HIGH, bounded))
    total = zeros()
    for term in _EXP_TERMS:
        total = fma(total, r, term)
    return where(x < -707.0, zeros(), total * _power_of_two(n - 1.0) * 2.0)


@inlined
def log(x: Lanes) -> Lanes:
    """n ln 2 + 2 artanh((m − 1)/(m + 1)), where x = 2ⁿ · m. For 0, 1e-300 to 1e307, and ∞."""
    n = _shifted_down(x * math.sqrt(2)) - (2.0**52 + 1023)
    m = x * _power_of_two(0.0 - n)
    s = (m - 1.0) / (m + 1.0)
    total = zeros()
    for term in _LOG_TERMS:
        total = fma(total, s * s, term)
    result = fma(n, _LN_2_HIGH, fma(n, _LN_2_LOW, total * s))
    return where(x > 0.0, where(x < math.inf, result, x), zeros() - math.inf)


@inlined
def tanh(x: Lanes) -> Lanes:
    return 1.0 - 2.0 / (exp(x + x) + 1.0)
