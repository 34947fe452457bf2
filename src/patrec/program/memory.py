"""Where each operation's result lies in one working vector, whose room is used again and again."""

from collections.abc import Mapping
from dataclasses import dataclass

from patrec.program.operations import Average, Binary, Operation, Unary, Where
from patrec.program.program import Program


@dataclass(frozen=True)
class Memory:
    """`starts` has every step, step of a body and turn; the input and constants lie elsewhere.

    A `Unary`, `Binary` or `Where` may lie exactly on an operand of its own size. No other result
    overlaps an operand, and an `Average` overlaps nothing that its body uses. The outputs last.
    A turn's room may be used again within the body, so it is written anew for each turn.
    """

    starts: Mapping[Operation, int]
    size: int


def memory_of(program: Program, unit: int = 1) -> Memory:
    """Each result's room is a whole number of `unit`s."""

    def room(operation: Operation) -> int:
        return -(-operation.size // unit) * unit

    order, last_use = _lifetimes(program)
    starts: dict[Operation, int] = {}
    alive: list[Operation] = []
    for moment, operation in enumerate(order):
        alive = [each for each in alive if last_use[each] >= moment]
        spent = (each for each in alive if last_use[each] == moment and each.size == operation.size)
        host = next((each for each in spent if each in operation.operands), None)
        if host and isinstance(operation, Unary | Binary | Where):
            starts[operation] = starts[host]
        else:
            start = 0
            for each in sorted(alive, key=starts.__getitem__):
                if starts[each] - start >= room(operation):
                    break
                start = starts[each] + room(each)
            starts[operation] = start
        alive.append(operation)
    return Memory(starts, max((start + room(each) for each, start in starts.items()), default=0))


def _lifetimes(program: Program) -> tuple[list[Operation], dict[Operation, float]]:
    """The order in which results need their room, and the last moment at which each does."""
    order: list[Operation] = []
    last_use: dict[Operation, float] = {}
    for step in program.steps:
        inner = [step.turn, *program.body(step)] if isinstance(step, Average) else []
        for each in step, *inner:
            last_use.update(dict.fromkeys(each.operands, len(order)))
            order.append(each)
        if isinstance(step, Average):  # the next turn needs again what came from outside
            outer = {x for each in inner for x in each.operands} - {*inner}
            last_use.update(dict.fromkeys([*outer, *step.operands], len(order) - 0.5))
    return order, last_use | dict.fromkeys(program.outputs.values(), len(order))
