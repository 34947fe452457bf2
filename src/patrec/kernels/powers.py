"""x^p on vectors of float64, as 2^(p·log₂ x). LLVM would call the C library for each lane."""

import math
from typing import Any

from llvmlite import ir

from patrec.kernels.compiling import inlined
from patrec.kernels.vector import LANES, Lanes, fma, lanewise, maximum, operation

_WORDS = ir.VectorType(ir.IntType(64), LANES)
_FRACTION_BITS, _BIAS = 52, 1023
# From here on doubles are whole numbers, so adding it rounds, and leaves that in the lowest bits.
_WHOLE = 2.0**_FRACTION_BITS
_WHOLE_BITS = (_BIAS + _FRACTION_BITS) << _FRACTION_BITS
_LOG_SERIES = tuple(2 / math.log(2) / (2 * k + 1) for k in range(9, -1, -1))
_EXP_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(12, -1, -1))


@operation
def _exponent_to_low_bits(_: Any, vector: Any) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        exponent = builder.lshr(builder.bitcast(a, _WORDS), _WORDS([_FRACTION_BITS] * LANES))
        return builder.bitcast(builder.or_(exponent, _WORDS([_WHOLE_BITS] * LANES)), a.type)

    return vector(vector), lanewise(emit)


@operation
def _low_bits_to_exponent(_: Any, vector: Any) -> Any:
    return vector(vector), lanewise(
        lambda builder, a: builder.bitcast(
            builder.shl(builder.bitcast(a, _WORDS), _WORDS([_FRACTION_BITS] * LANES)), a.type
        )
    )


@inlined
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = fma(x, coefficients[0], coefficients[1])
    for term in range(2, len(coefficients)):
        total = fma(total, x, coefficients[term])
    return total


@inlined
def power(x: Lanes, p: float) -> Lanes:
    """x^p for 10⁻³⁰⁰ ≤ x ≤ 10³⁰⁰ and a result below 10³⁰⁰. It is never below 2⁻⁹⁰⁰."""
    # x = 2^n·f with f within √2 of 1, and ln f = 2·(s + s³/3 + …) for s = (f − 1)/(f + 1).
    marked = _exponent_to_low_bits(x * math.sqrt(2))
    base = _low_bits_to_exponent(marked)
    s = (x - base) / (x + base)
    logarithm = fma(s, _polynomial(s * s, _LOG_SERIES), marked - (_WHOLE + _BIAS))

    exponent = maximum(logarithm * p, -900.0)
    marked = exponent + (_WHOLE + _BIAS)
    rest = exponent - (marked - (_WHOLE + _BIAS))
    return _polynomial(rest, _EXP_SERIES) * _low_bits_to_exponent(marked)
