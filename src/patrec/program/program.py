"""`Program`: what goes in, what comes out, and the order of the work between."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from patrec.arrays import Array
from patrec.program.operations import Average, Constant, Input, Operation, Turn


@dataclass(frozen=True)
class Column:
    """One element of the input. NaN is a gap, and so is an infinite number.

    A text column has `categories`. Its number is the place of the text among them, or −1 for any
    other text.
    """

    name: str
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Program:
    """From one sample's `columns` to its `outputs`, each of size 1 but for the posteriors.

    ==========  ======================================================================
    best        a place in `classes`
    status      a place in `statuses`; the decision is the best class if this is 0
    confidence  as in `Recognizer.decide`, like `risk` and `typicality`
    posteriors  as from `Recognizer.predict_proba`
    gaps        how many features were missing: gaps, overflow codes, unseen categories
    ==========  ======================================================================

    An output may be a `Constant`, or the same operation as another.
    """

    columns: tuple[Column, ...]
    classes: Array
    statuses: tuple[str, ...]
    outputs: Mapping[str, Operation]

    @cached_property
    def operations(self) -> list[Operation]:
        """All of them, each once and after its operands."""
        return ordered(self.outputs.values())

    @cached_property
    def steps(self) -> list[Operation]:
        """What is to be worked out, in order: no input, constant, turn or part of a body."""
        return [each for each in self._turns if self._turns[each] is None and _is_work(each)]

    def body(self, average: Average) -> list[Operation]:
        """What is to be worked out in each of its turns, in order."""
        return [
            each for each in self._turns if self._turns[each] is average.turn and _is_work(each)
        ]

    @cached_property
    def arrays(self) -> list[Array]:
        """Those of all operations, each once."""
        values = (getattr(each, field.name) for each in self.operations for field in fields(each))
        return [*{id(each): each for each in values if isinstance(each, np.ndarray)}.values()]

    @cached_property
    def _turns(self) -> dict[Operation, Operation | None]:
        """The turn that each operation depends on."""
        turns: dict[Operation, Operation | None] = {}
        for each in self.operations:
            inherited = [] if isinstance(each, Average) else [turns[x] for x in each.operands]
            turns[each] = each if isinstance(each, Turn) else next(filter(None, inherited), None)
        return turns


def ordered(outputs: Iterable[Operation]) -> list[Operation]:
    """Depth first, so that a long vector is soon used up."""
    done: dict[Operation, None] = {}
    stack = [(each, False) for each in reversed([*outputs])]
    while stack:
        operation, is_ready = stack.pop()
        if is_ready:
            done[operation] = None
        elif operation not in done:
            stack += [(operation, True), *((each, False) for each in reversed(operation.operands))]
    return [*done]


def _is_work(operation: Operation) -> bool:
    return not isinstance(operation, Input | Constant | Turn)
