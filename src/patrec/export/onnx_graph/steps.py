"""Each operation of a program for a block of rows: its value is a matrix, rows × size."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from patrec.export.onnx_graph import searches
from patrec.export.onnx_graph.forest import shares
from patrec.export.onnx_graph.nodes import DOUBLE, FLOAT, TRUTH, WHOLE, Graph, padded
from patrec.program import Program
from patrec.program import operations as op

_OPERATORS = {
    **{"subtract": "Sub", "multiply": "Mul", "divide": "Div", "minimum": "Min", "maximum": "Max"},
    **{"min": "ReduceMin", "max": "ReduceMax"},
}
_COST_OF_GATHERING = 16  # one number, in multiply-adds of a matrix product


@dataclass(frozen=True)
class Steps:
    """The values in one graph. In the body of an `Average`, they are those of some `places`."""

    program: Program
    graph: Graph
    sample: str  # any matrix with these rows
    outer: "Steps | None" = None
    places: str = ""
    values: dict[op.Operation, dict[int, str]] = field(default_factory=dict)  # by type

    def work(self, steps: list[op.Operation]) -> None:
        for step in steps:
            name, kind = self._result(step)
            self.values[step] = {kind: name}

    def of(self, x: op.Operation, kind: int = DOUBLE) -> str:
        """A constant has one row, which stands for all."""
        if isinstance(x, op.Constant):
            return self.graph.constant(x.values[None], kind)
        if x not in self.values:
            own = self.graph("Gather", self.outer.of(x), self.places) if self.outer else self.sample
            self.values[x] = {DOUBLE: own}
        forms = self.values[x]
        if kind not in forms:
            forms[kind] = self.graph("Cast", next(iter(forms.values())), to=kind)
        return forms[kind]

    def in_full(self, x: op.Operation, kind: int = DOUBLE) -> str:
        name = self.of(x, kind)
        return self.graph("Expand", name, self._column) if isinstance(x, op.Constant) else name

    @cached_property
    def _column(self) -> str:
        return self.graph(
            "Concat", self.graph("Shape", self.sample, end=1), self.graph.whole([1]), axis=0
        )

    def _result(self, step: op.Operation) -> tuple[str, int]:
        node = self.graph
        match step:
            case op.Binary(function="less" | "equal"):
                return node(step.function.title(), self.of(step.a), self.of(step.b)), TRUTH
            case op.Unary(function="single"):
                return self.of(step.x, FLOAT), FLOAT
            case op.Reduce(function="argmax"):
                return node("ArgMax", self._runs(step), axis=2, keepdims=0), WHOLE
            case op.Smallest():
                return node.smallest(self.of(step.x), step.size), WHOLE
            case op.Rank():
                return searches.ranks(node, step, self.of(step.x)), WHOLE
        return self._numbers(step), DOUBLE

    def _numbers(self, step: op.Operation) -> str:
        node, full = self.graph, self.in_full
        match step:
            case op.Unary() | op.Binary():
                operator = _OPERATORS.get(step.function, step.function.title())
                return node(operator, *map(self.of, step.operands))
            case op.Where():
                return node(
                    "Where", self.of(step.condition, TRUTH), self.of(step.a), self.of(step.b)
                )
            case op.Gather(x=op.Constant(values=table)):
                return node("Gather", node.constant(table, DOUBLE), self.of(step.places, WHOLE))
            case op.Gather():
                return node("GatherElements", self.of(step.x), full(step.places, WHOLE), axis=1)
            case op.Join():
                return node("Concat", *map(full, step.parts), axis=1)
            case op.Reduce(function="sum"):
                return node.sum(self._runs(step), 2)
            case op.Reduce():
                return node(_OPERATORS[step.function], self._runs(step), axes=[2], keepdims=0)
            case op.Dense():
                return node("MatMul", self.of(step.x), node.constant(step.matrix.T, DOUBLE))
            case op.Sparse():
                return _sparse_product(node, step, self.of(step.x))
            case op.Distances():
                return searches.squares(node, step, self.of(step.x))
            case op.Hull():
                return searches.hulls(node, step, full(step.x), full(step.squares))
            case op.Trees():
                return shares(node, step, self.of(step.x, FLOAT))
            case op.Fill():
                draw = full(step.draw, WHOLE) if step.draw else None
                return searches.filled(node, step, full(step.x), full(step.gaps), draw)
            case op.Average():
                return self._average(step)
        raise TypeError(f"{type(step).__name__} has no nodes.")

    def _runs(self, step: op.Reduce) -> str:
        return self.graph.shaped(self.of(step.x), -1, step.size, step.x.size // step.size)

    def _average(self, step: op.Average) -> str:
        body = self.program.body(step)
        for operand in (x for each in body for x in each.operands if x in self.values):
            self.of(operand)  # an inner graph sees only what comes before it

        def mean(then: Graph, places: str) -> str:
            def one_turn(node: Graph, turn: str) -> str:
                steps = Steps(self.program, node, places, self, places)
                steps.values[step.turn] = {WHOLE: node("Expand", turn, steps._column)}
                steps.work(body)
                return steps.of(step.x)

            turns = then.loop(then.whole(step.count), one_turn)
            return then("Div", then.sum(turns, 0), then.number(step.count))

        usual, is_marked = self.in_full(step.otherwise), self.in_full(step.condition, TRUTH)
        return self.graph.amended(usual, is_marked, mean)


def widest(program: Program) -> int:
    """The most numbers that any operation holds for one row."""

    def width(step: op.Operation) -> int:
        match step:
            case op.Hull():
                return step.size * (step.k + 1) * max(step.k + 1, step.x.size)
            case op.Trees():
                return step.size * len(step.roots)
            case op.Fill():
                return max(len(step.donors), step.k * step.size)
            case op.Sparse() if not _is_nearly_dense(step):
                return step.size * int(np.diff(step.starts).max())
            case op.Rank():
                return step.size * searches.run_length(step)
        return step.size

    return max(map(width, program.operations))


def _is_nearly_dense(step: op.Sparse) -> bool:
    return step.x.size <= _COST_OF_GATHERING * int(np.diff(step.starts).max())


def _sparse_product(node: Graph, step: op.Sparse, x: str) -> str:
    if not _is_nearly_dense(step):
        places, weights = (padded(each, step.starts, 0) for each in (step.places, step.weights))
        terms = node("Gather", x, node.constant(places, WHOLE), axis=1)
        return node.sum(node("Mul", terms, node.constant(weights, DOUBLE)), 2)

    def matrix() -> str:  # the file is spared its zeros
        top, columns = node.outermost, np.arange(step.size).repeat(np.diff(step.starts))
        cells = top.whole(step.places.astype(np.int64) * step.size + columns)
        zeros = top("Expand", top.constant(0.0), top.whole([step.x.size * step.size]))
        entries = top("ScatterElements", zeros, cells, top.constant(step.weights, DOUBLE))
        return top.shaped(entries, step.x.size, step.size)

    key = "sparse", id(step.starts), id(step.places), id(step.weights), step.x.size
    return node("MatMul", x, node.once(key, matrix))
