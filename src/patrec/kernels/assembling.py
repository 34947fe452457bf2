"""A program laid out for the interpreter, and the means to run it."""

from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels import interpreting as code
from patrec.kernels.vector import LANES, aligned, padded
from patrec.program import Program, memory_of
from patrec.program import operations as op

_DENSE_ENOUGH = 0.15  # from this share of entries on, whole vectors beat picking them out


class Runner:
    """Runs a program on the rows of a matrix. Threads may share it.

    >>> from patrec.program import Column
    >>> total = op.Reduce(1, "sum", op.Input(2))
    >>> program = Program((Column("a"), Column("b")), np.zeros(1), (), {"total": total})
    >>> Runner(program).outputs([[1, 2], [3, 4]])
    {'total': array([[3.],
           [7.]])}
    """

    def __init__(self, program: Program) -> None:
        self._count, self._code = len(program.columns), _Assembly(program).arrays()
        self._blank = self._code.pop()
        self._idle: list[FloatArray] = []  # working vectors; taking one is atomic
        self._idle_for_one: list[tuple[Array, ...]] = []  # all arguments, for one row
        ends = np.cumsum([0, *(each.size for each in program.outputs.values())]).tolist()
        self._columns = {name: slice(*ends[at : at + 2]) for at, name in enumerate(program.outputs)}
        self._width = ends[-1]

    def results(self, X: FloatArray) -> tuple[FloatArray, float]:
        """The outputs side by side, and the sum of the last column.

        X is in float64 and C order, and can be written to: any other would be compiled for anew.
        """
        if X.shape[1] != self._count:
            raise ValueError(f"The program takes {self._count} columns, not {X.shape[1]}.")
        try:
            work = self._idle.pop()
        except IndexError:
            work = _aligned_copy(self._blank)
        results = np.empty((len(X), self._width))
        steps, words, singles, doubles = self._code
        total = code.interpret(steps, words, singles, doubles, work, X, results)
        self._idle.append(work)
        return results, total

    def ends(self, row: Array) -> tuple[float, float]:
        """The first and the last output for one row of real numbers, with no array made."""
        try:
            arguments = self._idle_for_one.pop()
        except IndexError:
            rooms = np.empty((1, self._count)), np.empty((1, self._width))
            arguments = (*self._code, _aligned_copy(self._blank), *rooms)
        arguments[-2][...] = row
        last = code.interpret(*arguments)
        first = arguments[-1].item(0)
        self._idle_for_one.append(arguments)
        return first, last

    def outputs(self, X: Any) -> dict[str, FloatArray]:
        """As `program.run` gives them."""
        results, _ = self.results(np.array(X, np.float64, order="C"))
        return {name: results[:, columns] for name, columns in self._columns.items()}


class _Pool:
    """Arrays end to end, each from the start of a vector."""

    def __init__(self, dtype: Any, start: int = 0) -> None:
        self.dtype, self.size = dtype, start
        self.parts: list[tuple[int, Array]] = []

    def add(self, array: Any) -> int:
        start, part = self.size, np.ravel(array)
        self.parts.append((start, part))
        self.size += padded(len(part))
        return start

    def joined(self, more: int = 0) -> Array:
        whole = aligned((self.size + LANES + more,), self.dtype)
        whole[:] = 0
        for start, part in self.parts:
            whole[start : start + len(part)] = part
        return whole


class _Assembly:
    """The working vector has the input, the results, constants, scratch and last the outputs."""

    def __init__(self, program: Program) -> None:
        self.program, memory, first = (
            program,
            memory_of(program, LANES),
            padded(len(program.columns)),
        )
        self.work = _Pool(np.float64, first + memory.size)
        self.words, self.doubles = _Pool(np.int32), _Pool(np.float64)
        self.places = {each: first + start for each, start in memory.starts.items()}
        for each in program.operations:
            if isinstance(each, op.Input | op.Constant):
                self.places[each] = 0 if isinstance(each, op.Input) else self.work.add(each.values)
        self.no_draw, self.scratch = self.work.add(-1), 0
        self.steps: list[list[int]] = []
        self.stored: dict[Any, Any] = {}

    def arrays(self) -> list[Array]:
        """The interpreter's arguments, up to a working vector."""
        for step in self.program.steps:
            self._emit(step)
        outputs, scratch = [*self.program.outputs.values()], self.work.size
        self.work.size += padded(self.scratch)
        self._join(self.work.size + LANES, outputs)
        steps = np.full((len(self.steps), code.WIDTH), scratch, np.int64)
        for row, numbers in zip(steps, self.steps, strict=True):
            row[: len(numbers)] = numbers
        words, work = self.words.joined(), self.work.joined(sum(each.size for each in outputs))
        return [steps, words, words.view(np.float32), self.doubles.joined(), work]

    def _emit(self, step: op.Operation) -> None:
        out = self.places[step]
        if isinstance(step, op.Unary | op.Binary | op.Where):
            name = "where" if isinstance(step, op.Where) else step.function
            self._elementwise(getattr(code, name.upper()), step, step.operands)
        elif isinstance(step, op.Join):
            self._join(out, step.operands)
        elif isinstance(step, op.Average):
            self._average(step)
        else:
            (action, *rest), x = self._own_numbers(step), step.operands[0]
            self.steps.append([action, out, step.size, self.places[x], x.size, *rest])

    def _elementwise(self, action: int, out: op.Operation, operands: list[op.Operation]) -> None:
        given = [number for each in operands for number in (self.places[each], each.size > 1)]
        self.steps.append([action, self.places[out], out.size, *given, 0, 0])

    def _join(self, out: int, parts: list[op.Operation]) -> None:
        for part in parts:
            self.steps.append([code.COPY, out, part.size, self.places[part], part.size])
            out += part.size

    def _average(self, step: op.Average) -> None:
        out, turn = self.places[step], self.places[step.turn]
        self._join(out, [step.otherwise])
        begin = [code.BEGIN, turn, self.places[step.condition], 0]
        self.steps.append(begin)
        zero = self.work.add(0)
        self.steps.append([code.ADD, out, step.size, zero, 0, zero, 0])
        first = len(self.steps)
        for each in self.program.body(step):
            self._emit(each)
        self._elementwise(code.ADD, step, [step, step.x])
        self.steps.append([code.REPEAT, turn, 0, step.count, first])
        self.steps.append([code.DIVIDE, out, step.size, out, 1, self.work.add(step.count), 0])
        begin.append(len(self.steps))

    def _own_numbers(self, step: op.Operation) -> list[int]:
        match step:
            case op.Reduce():
                return [getattr(code, step.function.upper()), step.x.size // step.size]
            case op.Gather():
                return [code.GATHER, self.places[step.places]]
            case op.Rank():
                return [code.RANK, self.doubles.add(step.table), len(step.table)]
            case op.Smallest():
                self.scratch = max(self.scratch, step.size)
                return [code.SMALLEST]
            case op.Dense():
                return self._once(self._dense, step.matrix)
            case op.Sparse():
                return self._once(self._sparse, step.starts, step.places, step.weights, step.x.size)
            case op.Distances():
                return [code.DISTANCES, *self._once(self._points, step.points)]
            case op.Hull():
                self.scratch = max(self.scratch, padded(step.k + 1) * (step.x.size + step.k + 2))
                groups = *self._once(self._points, step.points), self.words.add(step.starts)
                squares, ridge = self.places[step.squares], self.doubles.add(step.ridge)
                return [code.HULL, *groups, step.k, squares, ridge]
            case op.Trees():
                self.scratch = max(self.scratch, len(step.roots))
                forest = step.roots, step.feature, step.right, step.threshold
                return self._once(self._trees, *forest, step.classes, step.shares)
            case op.Fill():
                self.scratch = max(self.scratch, 2 * step.k + padded(len(step.donors)))
                donors = *self._once(self._points, step.donors), len(step.donors), step.k
                draw = self.no_draw if step.draw is None else self.places[step.draw]
                return [code.FILL, *donors, self.places[step.gaps], draw]
        raise TypeError(f"The interpreter has no {type(step).__name__}.")

    def _once(self, store: Any, *parts: Any) -> list[int]:
        key = (
            store.__name__,
            *(id(each) if isinstance(each, np.ndarray) else each for each in parts),
        )
        if key not in self.stored:
            self.stored[key] = store(*parts)
        return list(self.stored[key])

    def _dense(self, matrix: Array) -> list[int]:
        rows, columns = matrix.shape
        if padded(rows) * columns <= rows * (columns + 4 * LANES):
            return [code.PANELS, *self._points(matrix)]
        return [code.ROWS, self.doubles.add(matrix)]

    def _sparse(self, starts: Array, places: Array, weights: Array, width: int) -> list[int]:
        count = len(starts) - 1
        if len(weights) < _DENSE_ENOUGH * count * width:
            return [code.SPARSE, *map(self.words.add, (starts, places)), self.doubles.add(weights)]
        matrix = np.zeros((count, width))
        np.add.at(matrix, (np.arange(count).repeat(np.diff(starts)), places), weights)
        return self._dense(matrix)

    def _points(self, points: Array) -> list[int]:
        if np.can_cast(points.dtype, np.float32):
            return [self.words.add(_panels(points.astype(np.float32)).view(np.int32))]
        return [-1 - self.doubles.add(_panels(points))]

    def _trees(
        self, roots: Array, feature: Array, right: Array, cuts: Array, *leaves: Array
    ) -> list[int]:
        nodes = np.column_stack([feature, right, cuts.astype(np.float32).view(np.int32)])
        entries = self.doubles.add(np.column_stack(leaves))
        return [code.TREES, self.words.add(roots), len(roots), self.words.add(nodes), entries]


def _panels(rows: Array) -> Array:
    whole = np.zeros((padded(len(rows)), rows.shape[1]), rows.dtype)
    whole[: len(rows)] = rows
    return np.ascontiguousarray(whole.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1))


def _aligned_copy(array: FloatArray) -> FloatArray:
    copy = aligned(array.shape, np.float64)
    copy[:] = array
    return copy
