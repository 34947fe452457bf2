"""A program as a table of steps and a few arrays of constants, which c/operations.c runs.

A table takes a fifth of the flash that a loop for each step would, and its size does not depend on
the compiler.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from patrec.arrays import Array
from patrec.export import literals
from patrec.program import Program, memory_of
from patrec.program import operations as op

_HOMES = {
    "float64": "DOUBLES",
    "float32": "FLOATS",
    "int8": "BYTES",
    "int16": "SHORTS",
    "int32": "LONGS",
}
_FUNCTIONS = {
    "abs": "fabs(a)",
    "exp": "exp(a)",
    "log": "log(a)",
    "sqrt": "sqrt(a)",
    "tanh": "tanh(a)",
    "round": "rint(a)",
    "single": "(double)(float)a",
    "add": "a + b",
    "subtract": "a - b",
    "multiply": "a * b",
    "divide": "a / b",
    "minimum": "smaller(a, b)",
    "maximum": "larger(a, b)",
    "less": "a < b",
    "equal": "a == b",
}
_FOLDS = {"sum": "add", "min": "minimum", "max": "maximum"}

Word = str | int


@dataclass
class Pool:
    """All constants of one type, end to end. Equal arrays lie there once."""

    dtype: str
    parts: list[Array] = field(default_factory=list)
    starts: dict[bytes, int] = field(default_factory=dict)
    size: int = 0

    def start_of(self, values: Array) -> int:
        if (key := values.tobytes()) not in self.starts:
            self.starts[key] = self.size
            self.parts.append(values.ravel())
            self.size += values.size
        return self.starts[key]

    @property
    def home(self) -> str:
        return _HOMES[self.dtype]

    @property
    def name(self) -> str:
        return self.home.lower()

    @property
    def type(self) -> str:
        return literals.C_TYPES[self.dtype]

    @property
    def source(self) -> str:
        return literals.array(self.name, np.concatenate(self.parts))


class Code:
    """What c/machine.c.jinja is filled with."""

    homes = ("WORK", "INPUTS", *_HOMES.values())

    def __init__(self, program: Program, window_program: Program | None = None) -> None:
        self.statuses, self.scratch_start = program.statuses, 0
        self.pools: dict[str, Pool] = {}
        self.loops: dict[str, set[str]] = defaultdict(set)
        self.functions: dict[str, str] = {}  # the C expression for each
        self.calls: dict[str, list[str]] = {}  # the operations that each call serves
        self.tables: dict[str, list[list[Word]]] = {}
        if window_program:
            self.window_output = self._add("window_program", window_program)["evidence"]
        self.outputs = self._add("program", program)

    def _add(self, name: str, program: Program) -> dict[str, str]:
        """Gives the operand for each output."""
        self._program, self._memory = program, memory_of(program)
        self.scratch_start = max(self.scratch_start, self._memory.size)
        self.tables[name] = [row for step in program.steps for row in self._rows(step)]
        return {name: self._operand(each) for name, each in program.outputs.items()}

    @property
    def names(self) -> list[str]:
        return sorted({*self.functions, *(name for names in self.calls.values() for name in names)})

    def _rows(self, step: op.Operation) -> list[list[Word]]:
        if not isinstance(step, op.Average):
            return [self._row(step)]
        body = [self._row(each) for each in self._program.body(step)]
        turn = self._memory.starts[step.turn]
        n_words = sum(len(row) + 1 for row in body) + 6  # the head of a row is two words
        first: list[Word] = [
            self._operand(step.condition),
            self._operand(step.otherwise),
            turn,
            n_words,
        ]
        last: list[Word] = [self._operand(step.x), turn, n_words, step.count]
        return [
            [self._head(step, "average"), *first],
            *body,
            [self._head(step, "end_average"), *last],
        ]

    def _row(self, step: op.Operation) -> list[Word]:
        match step:
            case op.Unary() | op.Binary():
                call = f"each_element(m, operation, {len(step.operands)})"
                head = self._head(step, self._function(step.function), call)
                return [head, *map(self._operand, step.operands)]
            case op.Reduce():
                call = ""
                if fold := _FOLDS.get(step.function):
                    call = f"reduce(m, {self._function(fold)})"
                head = self._head(step, step.function + "_of_runs" * bool(fold), call)
                return [head, self._doubles(step.x), step.x.size // step.size]
        return [self._head(step, type(step).__name__.lower()), *self._arguments(step)]

    def _arguments(self, step: op.Operation) -> list[Word]:
        """In the order in which the C function of the same name reads them."""
        stored, doubles = self._stored, self._doubles
        match step:
            case op.Where() | op.Gather():
                return [*map(self._operand, step.operands)]
            case op.Join():
                return [word for part in step.parts for word in (self._operand(part), part.size)]
            case op.Dense():
                self._loop("DENSE", "OVER_ROWS", "PRODUCT", matrix=step.matrix)
                return [stored(step.matrix), doubles(step.x), step.x.size]
            case op.Distances():
                self._loop("DISTANCES", "OVER_ROWS", "SQUARED_DIFFERENCE", matrix=step.points)
                return [stored(step.points), doubles(step.x), step.x.size]
            case op.Sparse():
                self._loop("SPARSE", "OVER_ENTRIES", places=step.places, weights=step.weights)
                return [*map(stored, (step.starts, step.places, step.weights)), doubles(step.x)]
            case op.Smallest():
                return [doubles(step.x), step.x.size]
            case op.Rank():
                return [stored(step.table), doubles(step.x), len(step.table)]
            case op.Hull():
                given = (
                    doubles(step.x),
                    doubles(step.squares),
                    stored(np.full(1, float(step.ridge))),
                )
                return [stored(step.points), stored(step.starts), *given, step.x.size, step.k]
            case op.Trees():
                nodes = step.roots, step.feature, step.threshold, step.right
                leaves = step.classes, step.shares
                return [*map(stored, (*nodes, *leaves)), doubles(step.x), len(step.roots)]
            case op.Fill():
                draw = doubles(step.draw) if step.draw else stored(np.full(1, -1.0))
                given = doubles(step.x), doubles(step.gaps), draw
                return [stored(step.donors), *given, len(step.donors), step.k]
        raise TypeError(f"{type(step).__name__} has no C.")

    def _head(self, step: op.Operation, name: str, call: str = "") -> str:
        names = self.calls.setdefault(call or f"{name}(m)", [])
        if name.upper() not in names:
            names.append(name.upper())
        return f"STEP({name.upper()}, {step.size}, {self._memory.starts[step]})"

    def _function(self, name: str) -> str:
        self.functions[name.upper()] = _FUNCTIONS[name]
        return name.upper()

    def _operand(self, value: op.Operation) -> str:
        if isinstance(value, op.Constant):
            return self._stored(value.values)
        if isinstance(value, op.Input):
            return _word("INPUTS", 0, value.size)
        return _word("WORK", self._memory.starts[value], value.size)

    def _doubles(self, value: op.Operation) -> str:
        if isinstance(value, op.Constant):
            return self._stored(value.values.astype(np.float64))
        return self._operand(value)

    def _stored(self, values: Array) -> str:
        pool = self.pools.setdefault(values.dtype.name, Pool(values.dtype.name))
        return _word(pool.home, pool.start_of(values), values.size)

    def _loop(self, user: str, macro: str, *more: str, **arrays: Array) -> None:
        """Ask for a copy of a hot loop for the types of these arrays."""
        types = {name: values.dtype.name for name, values in arrays.items()}
        fits = " && ".join(f"{name}.home == {_HOMES[dtype]}" for name, dtype in types.items())
        arguments = [*(literals.C_TYPES[dtype] for dtype in types.values()), *more]
        self.loops[user].add(f"if ({fits}) {macro}({', '.join(arguments)})")


def _word(home: str, start: int, size: int) -> str:
    return f"{'ALL' if size > 1 else 'ONE'}({home}, {start})"
