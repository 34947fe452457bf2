"""Writing ONNX nodes. A value is its name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from patrec.arrays import Array

DOUBLE, FLOAT = TensorProto.DOUBLE, TensorProto.FLOAT
WHOLE, TRUTH = TensorProto.INT64, TensorProto.BOOL
END = 2**62  # of any axis


@dataclass(frozen=True)
class Graph:
    """The nodes of one graph. Constants lie in the outermost, where all inner ones see them."""

    nodes: list[NodeProto] = field(default_factory=list)
    outer: "Graph | None" = None
    tensors: list[TensorProto] = field(default_factory=list)
    known: dict[Any, Any] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=count)

    @property
    def outermost(self) -> "Graph":
        """A runtime works out its nodes on constants once, while loading."""
        return self.outer.outermost if self.outer else self

    def inner(self) -> Self:
        return replace(self, nodes=[], outer=self)

    def name(self) -> str:
        return f"v{next(self.numbers)}"

    def __call__(self, operator: str, /, *inputs: str, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, size: int, operator: str, /, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [self.name() for _ in range(size)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.known:
            self.known[key] = make()
        return self.known[key]

    def constant(self, values: Any, kind: int | None = None) -> str:
        """Stored in its own type, which may be narrower than the `kind` that it is used as."""
        array = np.asarray(values)

        def stored() -> str:
            self.tensors.append(numpy_helper.from_array(array, self.name()))
            return self.tensors[-1].name

        name: str = self.once((array.dtype, array.shape, array.tobytes()), stored)
        if kind is None or helper.np_dtype_to_tensor_dtype(array.dtype) == kind:
            return name
        return str(self.once((name, kind), lambda: self.outermost("Cast", name, to=kind)))

    def whole(self, values: Any) -> str:
        return self.constant(np.asarray(values, np.int64))

    def number(self, value: float) -> str:
        """Of two axes: ONNX Runtime would fold a scalar into a product, as a float32."""
        return self.constant(np.full((1, 1), value, np.float64))

    def shaped(self, x: str, *shape: int) -> str:
        return self("Reshape", x, self.whole(shape))

    def part(self, x: str, *ranges: tuple[int, int]) -> str:
        """From the start to before the stop, along each of the first axes."""
        return self("Slice", x, *map(self.whole, zip(*ranges, strict=True)))

    def sum(self, x: str, axis: int, keeps: bool = False) -> str:
        return self("ReduceSum", x, self.whole([axis]), keepdims=int(keeps))

    def smallest(self, x: str, size: int) -> str:
        """Places along the last axis. ONNX gives a tie to the earlier."""
        return self.several(2, "TopK", x, self.whole([size]), largest=0)[1]

    def body(self, inputs: Sequence[tuple[str, int]], *outputs: tuple[str, int]) -> GraphProto:
        """For an If or a Loop. Inputs and outputs are names with their types."""
        own = [(self("Identity", name), kind) for name, kind in outputs]
        ends = [[helper.make_tensor_value_info(*x, None) for x in each] for each in (inputs, own)]
        for counter in ends[0][:2]:
            counter.type.tensor_type.shape.SetInParent()  # scalars
        return helper.make_graph(self.nodes, self.name(), ends[0], ends[1])

    def loop(self, turns: str, work: Callable[["Graph", str], str], kind: int = DOUBLE) -> str:
        """What `work` gives in each turn, stacked along a new first axis."""
        inner, turn, goes_on = self.inner(), self.name(), self.name()
        result = work(inner, turn)
        body = inner.body([(turn, WHOLE), (goes_on, TRUTH)], (goes_on, TRUTH), (result, kind))
        return self("Loop", turns, self.constant(True), body=body)

    def amended(self, x: str, is_marked: str, work: Callable[["Graph", str], str]) -> str:
        """x with its marked rows replaced. `work` is given their places, and runs only if any."""
        places = self.shaped(self("NonZero", self.shaped(is_marked, -1)), -1)
        then, otherwise = self.inner(), self.inner()
        new = then("ScatterND", x, then.shaped(places, -1, 1), work(then, places))
        return self(
            "If",
            self("Cast", self("Size", places), to=TRUTH),
            then_branch=then.body([], (new, DOUBLE)),
            else_branch=otherwise.body([], (x, DOUBLE)),
        )


def padded(values: Array, starts: Array, filler: float) -> Array:
    """Runs of unequal length as the rows of a matrix.

    >>> padded(np.array([1, 2, 3]), np.array([0, 1, 3]), 0).tolist()
    [[1, 0], [2, 3]]
    """
    lengths = np.diff(starts.astype(np.int64))
    matrix = np.full((len(lengths), lengths.max()), filler, values.dtype)
    matrix[np.arange(lengths.max()) < lengths[:, None]] = values
    return matrix
