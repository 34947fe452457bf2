"""What a program needs as C: flash, RAM and operations a sample.

The sizes are upper bounds for the object file of the model, as gcc builds it at -O1, -O2 or -Os.
They leave out the C library's exp, log and the like, and any routines for floating point.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from patrec.program import operations as op
from patrec.program.memory import memory_of
from patrec.program.program import Program

_DOUBLE, _WORD, _POINTER = 8, 4, 8
_STACK = 1024
# Bytes of machine code: what every program has, and what each kind of operation adds.
_MACHINE = 2500
_CODE: dict[type[op.Operation], int] = {
    op.Where: 280,
    op.Gather: 200,
    op.Join: 250,
    op.Reduce: 450,
    op.Dense: 150,
    op.Sparse: 150,
    op.Distances: 150,
    op.Smallest: 500,
    op.Rank: 300,
    op.Hull: 1350,
    op.Trees: 750,
    op.Fill: 1250,
    op.Average: 700,
}
_ROW_LOOP = 250  # for each type of matrix
_READ_ANY_TYPE = op.Unary | op.Binary | op.Where | op.Gather | op.Join | op.Average


@dataclass(frozen=True)
class Cost:
    """`operations` counts multiply-adds, comparisons and function values for one usual sample."""

    flash: int
    ram: int
    operations: int

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.flash + other.flash, self.ram + other.ram, self.operations + other.operations
        )


def cost_of(*programs: Program, names: Sequence[str] | None = None) -> Cost:
    """Of programs that share their code and working vector. The first one gives the result.

    RAM includes the caller's inputs, working vector and result, and the stack. `names` are those of
    the inputs that the C keeps, if not the first program's own columns.
    """
    first, operations = programs[0], (each for part in programs for each in part.operations)
    work = [each for each in operations if not isinstance(each, op.Input | op.Constant)]
    names = [each.name for each in first.columns] if names is None else names
    names = [*names, *map(str, first.classes), *first.statuses]
    pointers = _POINTER * len(names)  # a loader may move them, and then they lie in RAM
    text = sum(len(name.encode(errors="backslashreplace")) + _POINTER for name in names)
    constants = sum(map(_constant_bytes, programs)) + _WORD * sum(map(_words, work))
    inputs = sum(len(each.columns) for each in programs)
    return Cost(
        _code_bytes(work) + constants + pointers + text,
        _DOUBLE * (work_size(*programs) + inputs + len(first.classes) + 5) + pointers + _STACK,
        sum(_operations(step) for each in programs for step in each.steps),
    )


def work_size(*programs: Program) -> int:
    """The doubles of their working vector: all results, and then an operation's own scratch."""
    scratch = max(_scratch(step) for each in programs for step in each.operations)
    return max(1, scratch + max(memory_of(each).size for each in programs))


def _scratch(step: op.Operation) -> int:
    if isinstance(step, op.Hull):
        return (step.k + 1) * (step.k + 3)
    return 2 * step.k if isinstance(step, op.Fill) else 0


def _code_bytes(work: list[op.Operation]) -> int:
    loops: set[tuple[object, ...]] = set()
    for each in work:
        match each:
            case op.Dense(matrix=matrix) | op.Distances(points=matrix):
                loops.add((type(each), matrix.dtype))
            case op.Sparse():
                loops.add((each.places.dtype, each.weights.dtype))
    kinds = sum(_CODE.get(kind, 0) for kind in {*map(type, work)})
    return _MACHINE + kinds + _ROW_LOOP * len(loops)


def _constant_bytes(program: Program) -> int:
    widened = {
        operand
        for each in program.operations
        if not isinstance(each, _READ_ANY_TYPE)
        for operand in each.operands
        if isinstance(operand, op.Constant)
    }
    settings = sum(isinstance(each, op.Hull | op.Fill) for each in program.operations)
    doubles = settings + sum(each.size for each in widened)
    return sum(each.nbytes for each in program.arrays) + _DOUBLE * doubles


def _words(step: op.Operation) -> int:
    if isinstance(step, op.Unary | op.Binary):
        return 2 + len(step.operands)
    if isinstance(step, op.Join):
        return 2 + 2 * len(step.parts)
    return 12 if isinstance(step, op.Average) else 2 + len(fields(step))


def _operations(step: op.Operation) -> int:
    """For a sample without gaps."""
    match step:
        case op.Reduce() | op.Smallest():
            return step.x.size
        case op.Dense() | op.Distances():
            return step.size * step.x.size
        case op.Sparse():
            return len(step.weights)
        case op.Rank():
            return step.size * len(step.table).bit_length()
        case op.Hull():
            side = step.k + 1
            return len(step.points) + step.size * side * side * (3 * step.x.size + side) // 6
        case op.Trees():  # as deep as balanced trees of this size
            return math.ceil(len(step.roots) * (math.log2(len(step.feature) / len(step.roots)) + 1))
    return step.size
