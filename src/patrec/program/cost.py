"""What a program needs as C: flash, RAM and operations a sample.

The sizes are upper bounds for the object file of the model, at any level of optimisation up to
-O2. They leave out the C library's exp, log and the like, and any routines for floating point.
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
_MACHINE = 4500
_CODE: dict[type[op.Operation], int] = {
    op.Where: 500,
    op.Gather: 500,
    op.Join: 400,
    op.Reduce: 800,
    op.Dense: 300,
    op.Sparse: 300,
    op.Distances: 300,
    op.Smallest: 800,
    op.Rank: 600,
    op.Hull: 2800,
    op.Trees: 1400,
    op.Fill: 2200,
    op.Average: 1300,
}
_ROW_LOOP = 700  # for each type of matrix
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


def cost_of(program: Program, names: Sequence[str] | None = None) -> Cost:
    """RAM includes the caller's inputs, working vector and result, and the stack.

    `names` are those of the inputs that the C keeps, if not the program's own columns.
    """
    work = [each for each in program.operations if not isinstance(each, op.Input | op.Constant)]
    names = [each.name for each in program.columns] if names is None else names
    names = [*names, *map(str, program.classes), *program.statuses]
    pointers = _POINTER * len(names)  # a loader may move them, and then they lie in RAM
    text = sum(len(name.encode(errors="backslashreplace")) + _POINTER for name in names)
    flash = _code_bytes(work) + _constant_bytes(program) + _WORD * sum(map(_words, work))
    numbers = work_size(program) + len(program.columns) + len(program.classes) + 5
    return Cost(
        flash + pointers + text,
        _DOUBLE * numbers + pointers + _STACK,
        sum(map(_operations, program.steps)),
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
