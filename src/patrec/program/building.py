"""Writing a program as formulas. What is known beforehand is worked out at once."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from patrec.arrays import Array
from patrec.program import operations as op
from patrec.program.meaning import result_of

Operand: TypeAlias = "Vector | Array | float"
_NEUTRAL = {
    "add": 0,
    "subtract": 0,
    "multiply": 1,
    "divide": 1,
    "minimum": np.inf,
    "maximum": -np.inf,
}


@dataclass(frozen=True, eq=False)
class Vector:
    """An operation with NumPy's notation.

    >>> x = Vector(op.Input(2))
    >>> type((x * 1 + 0).operation).__name__, (vector([1, 2]) * 3).known
    ('Input', array([3., 6.]))
    """

    operation: op.Operation
    __array_ufunc__ = None  # so that array * vector comes here

    def __len__(self) -> int:
        return self.operation.size

    @property
    def known(self) -> Array | None:
        return result_of(self.operation) if isinstance(self.operation, op.Constant) else None

    def is_always(self, number: float) -> bool:
        return self.known is not None and bool((self.known == number).all())

    def __add__(self, other: Operand) -> "Vector":
        return binary("add", self, other)

    def __sub__(self, other: Operand) -> "Vector":
        return binary("subtract", self, other)

    def __rsub__(self, other: Operand) -> "Vector":
        return binary("subtract", other, self)

    def __mul__(self, other: Operand) -> "Vector":
        return binary("multiply", self, other)

    def __truediv__(self, other: Operand) -> "Vector":
        return binary("divide", self, other)

    def __rtruediv__(self, other: Operand) -> "Vector":
        return binary("divide", other, self)

    def __lt__(self, other: "Vector | float") -> "Vector":
        return binary("less", self, other)

    def __gt__(self, other: "Vector | float") -> "Vector":
        return binary("less", other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __getitem__(self, places: Any) -> "Vector":
        """By a vector of places, or by whatever NumPy takes."""
        if not isinstance(places, Vector):
            places = np.arange(len(self))[places].ravel()
            if np.array_equal(places, np.arange(len(self))):
                return self
            places = vector(places)
        return made(op.Gather(len(places), self.operation, places.operation))

    def equals(self, other: Operand) -> "Vector":
        return binary("equal", self, other)

    def at_least(self, other: Operand) -> "Vector":
        return binary("maximum", self, other)

    def at_most(self, other: Operand) -> "Vector":
        return binary("minimum", self, other)

    def within(self, reach: float) -> "Vector":
        return self.at_least(-reach).at_most(reach)

    def apply(self, function: op.UnaryFunction) -> "Vector":
        return made(op.Unary(len(self), function, self.operation))

    def reduce(self, function: op.Reduction, runs: int = 1) -> "Vector":
        if runs == len(self):
            return vector(np.zeros(runs)) if function == "argmax" else self
        return made(op.Reduce(runs, function, self.operation))

    def smallest(self, count: int) -> "Vector":
        return made(op.Smallest(min(count, len(self)), self.operation))

    def rank_in(self, table: Array) -> "Vector":
        return made(op.Rank(len(self), narrowest(table), self.operation))

    def distances_to(self, points: Array) -> "Vector":
        return made(op.Distances(len(points), narrowest(points), self.operation))

    def times(self, matrix: Any) -> "Vector":
        """matrix · self, in whichever form takes less room. The matrix may be SciPy's sparse."""
        entries, count = csr_array(matrix), matrix.shape[0]
        if not entries.count_nonzero():
            return vector(np.zeros(count))
        starts, places, weights = map(narrowest, (entries.indptr, entries.indices, entries.data))
        dense_bytes = count * len(self) * weights.itemsize
        if starts.nbytes + places.nbytes + weights.nbytes < 0.75 * dense_bytes:
            return made(op.Sparse(count, starts, places, weights, self.operation))
        return made(op.Dense(count, narrowest(entries.toarray()), self.operation))


def vector(value: Any) -> Vector:
    if isinstance(value, Vector):
        return value
    values = narrowest(np.ravel(value))
    return Vector(op.Constant(len(values), values))


def made(operation: op.Operation) -> Vector:
    if all(isinstance(each, op.Constant) for each in operation.operands):
        return vector(result_of(operation, *map(result_of, operation.operands)))
    return Vector(operation)


def binary(function: op.BinaryFunction, first: Operand, second: Operand) -> Vector:
    size, (a, b) = _broadcast(first, second)
    if function in _NEUTRAL:
        if len(a) == size and b.is_always(_NEUTRAL[function]):
            return a
        commutes = function not in ("subtract", "divide")
        if commutes and len(b) == size and a.is_always(_NEUTRAL[function]):
            return b
    return _sized(made(op.Binary(max(len(a), len(b)), function, a.operation, b.operation)), size)


def where(condition: Operand, chosen: Operand, otherwise: Operand) -> Vector:
    size, parts = _broadcast(condition, chosen, otherwise)
    if parts[0].known is not None and len(parts[0]) == 1:
        return _sized(parts[2] if parts[0].is_always(0) else parts[1], size)
    return _sized(made(op.Where(max(map(len, parts)), *(each.operation for each in parts))), size)


def join(parts: Iterable[Operand]) -> Vector:
    operations = tuple(vector(each).operation for each in parts)
    if len(operations) == 1:
        return Vector(operations[0])
    return made(op.Join(sum(each.size for each in operations), operations))


def narrowest(array: Any) -> Array:
    """In the smallest type that holds it exactly.

    >>> [str(narrowest(each).dtype) for each in ([1.0, -128], [128], [0.5, np.nan], [0.1])]
    ['int8', 'int16', 'float32', 'float64']
    """
    array = np.ascontiguousarray(array, np.float64)
    with np.errstate(all="ignore"):
        for dtype in np.int8, np.int16, np.int32, np.float32:
            if ((array.astype(dtype) == array) | (np.isnan(array) & (dtype is np.float32))).all():
                return np.asarray(array.astype(dtype))
    return np.asarray(array)


def rebuilt(operation: op.Operation, change: Any) -> op.Operation:
    """With `change` made to each of its operands and arrays."""
    changes: dict[str, Any] = {}
    for field in fields(operation):
        value = getattr(operation, field.name)
        if isinstance(value, op.Operation | np.ndarray):
            changes[field.name] = change(value)
        elif isinstance(value, tuple):
            changes[field.name] = tuple(map(change, value))
    return replace(operation, **changes)


def _broadcast(*operands: Operand) -> tuple[int, list[Vector]]:
    """The result's size; and the operands, with one number for a constant that is all alike."""
    parts = [*map(vector, operands)]
    size = max(map(len, parts))
    if any(len(each) not in (1, size) for each in parts):
        raise ValueError(f"Sizes differ: {[*map(len, parts)]}.")
    return size, [x[0] if x.known is not None and x.is_always(x.known[0]) else x for x in parts]


def _sized(x: Vector, size: int) -> Vector:
    return x if len(x) == size else x[np.zeros(size, np.intp)]
