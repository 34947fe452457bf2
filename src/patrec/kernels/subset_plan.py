"""An order of work for many subsets of columns, in which what they share is done once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from patrec.arrays import IntArray


class Plan(NamedTuple):
    """Steps on a stack of columns: cut it to `depth`, push `column`, and it may now be a `subset`.

    So adding each of d columns to m others takes m + d steps, and taking each of m away m·log m.

    >>> plan = Plan.of([(0, 1), (0, 2)], [[5], [7], [8, 9]])
    >>> plan.columns.tolist(), plan.steps.tolist()
    ([5, 7, 8, 9], [[0, 0, -1], [1, 1, 0], [1, 2, -1], [2, 3, 1]])
    """

    columns: IntArray  # all that are used
    steps: IntArray  # rows of depth, place in `columns`, and subset or −1
    n_subsets: int
    height: int

    @classmethod
    def of(cls, subsets: Sequence[Sequence[int]], groups: Sequence[Sequence[int]]) -> Self:
        """For subsets of the `groups` of columns, none of them empty."""
        sets = [frozenset(subset) for subset in subsets]
        steps: list[list[int]] = []

        def visit(start: int, stop: int, stacked: frozenset[int], depth: int) -> None:
            shared = frozenset.intersection(*sets[start:stop])
            if stop - start > 1 and shared in sets[start:stop]:  # each needs a step of its own
                shared = stacked
            for group in sorted(shared - stacked):
                for column in groups[group]:
                    steps.append([depth, column, -1])
                    depth += 1
            if stop - start == 1:
                steps[-1][2] = start
            else:
                visit(start, (start + stop) // 2, shared, depth)
                visit((start + stop) // 2, stop, shared, depth)

        visit(0, len(sets), frozenset(), 0)
        table = np.array(steps, np.int64)
        columns, table[:, 1] = np.unique(table[:, 1], return_inverse=True)
        return cls(columns, table, len(sets), int(table[:, 0].max()) + 1)
