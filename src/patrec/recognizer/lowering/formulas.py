"""Small formulas that several parts need."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.program.building import Vector, vector, where
from patrec.program.operations import Reduction
from patrec.stats.scaling import Scaling


def refuse(what: str, remedy: str = "") -> NoReturn:
    remedy = remedy or "Train with the default method, or with one such as svm, gaussian or bp."
    raise InputError(f"{what} cannot be exported. {remedy}")


def scaled(scaling: Scaling, x: Vector) -> Vector:
    return (x - scaling.mean) / scaling.scale


def log1p(x: Vector) -> Vector:
    """Precise to 1e-16 absolutely, which is all that is needed here."""
    return (x + 1).apply("log")


def signs(x: Vector) -> Vector:
    return where(x < 0, -1, 1)


def arsinh(x: Vector) -> Vector:
    return signs(x) * (x.apply("abs") + (x * x + 1).apply("sqrt")).apply("log")


def shares(x: Vector) -> Vector:
    return x / x.reduce("sum")


def softmax(x: Vector) -> Vector:
    return shares((x - x.reduce("max")).apply("exp"))


def log_sum_exp(x: Vector) -> Vector:
    if len(x) == 1:
        return x
    top = x.reduce("max")
    return top + (x - top).apply("exp").reduce("sum").apply("log")


def log_shares(x: Vector) -> Vector:
    return (x + 0.01).apply("log")


def extremes(function: Reduction, x: Vector, groups: Sequence[IntArray]) -> Vector:
    """The "min" or "max" of each group of places. Short groups repeat theirs."""
    longest = max(map(len, groups))
    return x[np.array([np.resize(each, longest) for each in groups])].reduce(function, len(groups))


def row_of(table: FloatArray, place: Vector) -> Vector:
    width = table.shape[1]
    return vector(table)[place * width + np.arange(width)]
