"""The operations. Each gives a vector of float64, whose `size` is known beforehand.

An operation names its operands, which are operations too, so a few outputs hold a whole graph.
Operations and their arrays are told apart by identity: what is shared is the same object.

- Truth values are 1 and 0. Places and counts are whole numbers, and places count from 0.
- An array has the narrowest type that holds its numbers exactly, from int8 to float64, and is
  C-contiguous and never empty. Whatever its type, all arithmetic is in float64.
- Only `Input` and the donors of `Fill` hold NaN, and only "equal" and `Where` are given it.
  Infinities may arise anywhere, and follow IEEE 754.
- Sums may be taken in any order.
"""

from dataclasses import dataclass, fields
from typing import Literal, TypeAlias

from patrec.arrays import Array

UnaryFunction: TypeAlias = Literal["abs", "exp", "log", "sqrt", "tanh", "round", "single"]
BinaryFunction: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "minimum", "maximum", "less", "equal"
]
Reduction: TypeAlias = Literal["sum", "min", "max", "argmax"]


@dataclass(frozen=True, eq=False, repr=False)
class Operation:
    size: int

    @property
    def operands(self) -> "list[Operation]":
        """In the order of the fields."""
        values = (getattr(self, each.name) for each in fields(self))
        parts = (part for value in values for part in (value if type(value) is tuple else [value]))
        return [part for part in parts if isinstance(part, Operation)]


@dataclass(frozen=True, eq=False, repr=False)
class Input(Operation):
    """The sample. It may hold any float64."""


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Operation):
    values: Array  # size


@dataclass(frozen=True, eq=False, repr=False)
class Unary(Operation):
    """Of each element. "round" takes halves to the even number; "single" rounds to float32."""

    function: UnaryFunction
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Binary(Operation):
    """Of each pair of elements. An operand of size 1 stands for all of them."""

    function: BinaryFunction
    a: Operation
    b: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Where(Operation):
    """a where the condition is not 0, and b elsewhere. An operand of size 1 stands for all."""

    condition: Operation
    a: Operation
    b: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Gather(Operation):
    """x[places[i]]. Either operand may be a constant. The places are always within x."""

    x: Operation
    places: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Join(Operation):
    """The parts, end to end."""

    parts: tuple[Operation, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Reduce(Operation):
    """Of each of `size` runs of equal length in x. "argmax" is the first such place in its run."""

    function: Reduction
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Dense(Operation):
    """matrix · x."""

    matrix: Array  # size × x.size
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Sparse(Operation):
    """Element i is Σ weights[j] · x[places[j]], over starts[i] ≤ j < starts[i + 1]."""

    starts: Array  # size + 1
    places: Array
    weights: Array
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Distances(Operation):
    """Element i is Σⱼ (x[j] − points[i, j])², which is exactly 0 where x is that point."""

    points: Array  # size × x.size
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Smallest(Operation):
    """The places of the `size` smallest elements of x, smallest first. The earlier wins a tie."""

    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Rank(Operation):
    """For each element of x, how many entries of the table are less than it."""

    table: Array  # ascending
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Hull(Operation):
    """The squared distance from x to the local hull of each of `size` groups of points.

    Group g has the rows from starts[g] to before starts[g + 1], at least one. Of these take the n
    with the smallest `squares`, as `Smallest` does: n is k, or the group's size if that is less.
    With p the nearest of them, their mean is m = p + Σ (point − p) / n. Let the rows of V be each
    of them less m, and then x − m; and G = VVᵀ, which is (n + 1) × (n + 1)::

        spread = (G[0, 0] + … + G[n − 1, n − 1]) / n
        for j in 0 … n − 1:
            inverse = 1 / max(G[j, j] + ridge · spread, 1e-300)
            for i, c > j:  G[i, c] −= (G[i, j] · inverse) · G[c, j]
        result = max(G[n, n], 0)

    A row of zeros in V changes nothing but n, so short groups may be padded.
    """

    points: Array  # rows × x.size
    starts: Array  # size + 1
    k: int
    ridge: float
    x: Operation
    squares: Operation  # the `Distances` from x to these points


@dataclass(frozen=True, eq=False, repr=False)
class Trees(Operation):
    """For each of `size` classes, the sum over the trees of its share in the leaf that x reaches.

    Start at each root. While feature[node] ≥ 0, go to right[node] if x[feature[node]] >
    threshold[node], and else to node + 1. At the leaf, for each of the −feature[node] entries from
    right[node] on, add shares[entry] to class classes[entry]. Leaves may share their entries.
    x, the thresholds and the shares are exact in float32.
    """

    roots: Array
    feature: Array  # nodes
    threshold: Array  # nodes
    right: Array  # nodes
    classes: Array  # entries
    shares: Array  # entries
    x: Operation


@dataclass(frozen=True, eq=False, repr=False)
class Fill(Operation):
    """x, with each element where `gaps` is 1 taken from the nearest donors. Mostly there is none.

    A donor's distance is the sum, over the elements that are no gaps, of (x − donor)², or of x² + 1
    where the donor has NaN. Take the k nearest, the earlier winning a tie. With a `draw`, keep of
    these only the one at place draw mod k when they are put in the order of their rows. A gap gets
    the mean of the values of those taken that are not NaN, or 0 if all are.
    """

    donors: Array  # at least k × size
    k: int
    x: Operation  # finite, also at the gaps
    gaps: Operation
    draw: Operation | None  # of size 1


@dataclass(frozen=True, eq=False, repr=False)
class Turn(Operation):
    """0, 1, 2 …: the count of the one `Average` that names it. Its size is 1."""


@dataclass(frozen=True, eq=False, repr=False)
class Average(Operation):
    """If the condition is not 0, the mean of x over `count` turns; and else `otherwise`.

    The operations that depend on the turn are its body. Nothing outside uses them, and they include
    no other `Average`. The condition seldom holds, so the body should run only then.
    """

    count: int
    turn: Turn
    condition: Operation  # of size 1
    otherwise: Operation
    x: Operation
