"""What scores subsets of features."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

from patrec.arrays import FloatArray
from patrec.kernels.pool import blocks
from patrec.kernels.subset_plan import Plan

Subset: TypeAlias = tuple[int, ...]  # groups, in rising order
Groups: TypeAlias = Sequence[Sequence[int]]  # the columns of each; a lone feature is a group of one

_MOST_AT_ONCE = 128


class Judge(Protocol):
    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        """The higher, the better. Subsets that are much alike should follow each other."""

    def work(self, size: int) -> float:
        """Roughly the nanoseconds that a subset of so many groups takes. It sets limits."""


def plans_for(subsets: Sequence[Subset], groups: Groups, work: float) -> list[Plan]:
    """Each is short enough for Ctrl-C to be seen, if a subset takes so much `work`."""
    count = max(1, min(_MOST_AT_ONCE, int(2e8 / work)))
    return [Plan.of(subsets[block], groups) for block in blocks(len(subsets), count)]


def width_of(size: int, groups: Groups) -> float:
    """The columns in so many groups, on average."""
    return size * sum(map(len, groups)) / len(groups)
