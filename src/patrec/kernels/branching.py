"""Branch and bound over groups of columns, for a monotone criterion made of `Terms`.

A node has groups that are taken and groups that are still free. It takes the free group whose loss
would hurt most, searches on from there, and then drops that group for good. J of all that is taken
or free bounds whatever lies below, so the node ends once that falls to the best J found.

Taking and dropping are the same elimination of a column: from (M, B) given the taken columns, and
from (M⁻¹, M⁻¹BM⁻¹) of all that are left. Each is needed for the free columns only.
"""

from collections.abc import Sequence

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.compiling import inlined, kernel, routine, summing
from patrec.kernels.subset_terms import Terms

# What is kept for each depth: the free groups' count, the group in hand, the table of drops.
_FREE, _GROUP, _DROPS = range(3)
_TAKEN, _BOUND, _SPENT = range(3)  # J of the taken groups, J with all free ones, and the cost
_ENTERING, _RETURNING = range(2)


def room_needed(n_terms: int, n_columns: int, size: int) -> int:
    """In numbers."""
    return (2 * size + 2) * 2 * n_terms * n_columns**2


class Branching:
    """The search for the `size` groups with the most J − price · cost, at a cost within `budget`.

    Group g has the columns from `starts[g]` up to `starts[g + 1]`. Only what beats `merit` counts.
    """

    def __init__(
        self,
        terms: Terms,
        starts: Sequence[int],
        size: int,
        costs: FloatArray,
        price: float,
        budget: float,
        merit: float,
    ) -> None:
        spreads, contrasts, log_weights = terms
        inverses, n_groups = np.linalg.inv(spreads), len(starts) - 1
        tables = np.empty((2 * size + 2, starts[-1], starts[-1], 2, len(spreads)))
        tables[0] = np.transpose([spreads, contrasts], (2, 3, 0, 1))
        tables[size] = np.transpose([inverses, -inverses @ contrasts @ inverses], (2, 3, 0, 1))
        marks, sums = np.zeros((size, 3), np.int64), np.zeros((size, 3))
        marks[0] = n_groups, -1, size
        sums[0, _BOUND] = log_weights @ np.linalg.slogdet(spreads)[1] + np.sum(inverses * contrasts)
        self.best = np.full(size, -1, np.int64)
        self._merit = np.array([merit])
        self._place = np.array([0, _ENTERING, 0], np.int64)  # depth, phase and evaluations
        self._arguments = (
            (tables, np.array(starts, np.int64), np.ascontiguousarray(log_weights)),
            (np.empty(starts[-1], np.int64), np.empty((starts[-1], 2, len(spreads)))),
            (np.array(costs, np.float64), float(price), float(budget)),
            np.tile(np.arange(n_groups, dtype=np.int64), (size, 1)),
            np.zeros((size, n_groups)),
            marks,
            sums,
        )

    @property
    def evaluations(self) -> int:
        return int(self._place[2])

    def advance(self, evaluations: int) -> bool:
        """Go on for about so many. Gives whether the search is over."""
        stop = self.evaluations + evaluations
        _advance(*self._arguments, self._place, stop, self._merit, self.best)
        return bool(self._place[0] < 0)


@kernel
def _advance(
    problem: tuple[Array, Array, Array],
    scratch: tuple[Array, Array],
    money: tuple[Array, float, float],
    free: Array,
    drops: Array,
    marks: Array,
    sums: Array,
    place: Array,
    stop: int,
    merit: Array,
    best: Array,
) -> None:
    """Tables 0 … size − 1 are for taking at each depth, the next `size` for dropping."""
    (costs, price, budget), size = money, len(best)
    depth, phase, cheapest, spare = place[0], place[1], np.inf, 2 * size
    for cost in costs:
        cheapest = min(cheapest, cost)
    while depth >= 0 and place[2] < stop:
        groups, count, wanted = free[depth], marks[depth, _FREE], size - depth
        least_cost = sums[depth, _SPENT] + wanted * cheapest
        if phase == _RETURNING:
            sums[depth, _BOUND] += drops[depth, marks[depth, _GROUP]]
        is_beaten = sums[depth, _BOUND] - price * least_cost <= merit[0] + 1e-12 * abs(merit[0])
        if count < wanted or least_cost > budget or is_beaten:
            depth, phase = depth - 1, _RETURNING
        elif wanted == 1:
            for group in groups[:count]:
                cost = sums[depth, _SPENT] + costs[group]
                value = sums[depth, _TAKEN] + _change(problem, scratch, depth, spare, group)
                if cost <= budget and value - price * cost > merit[0]:
                    merit[0], marks[depth, _GROUP] = value - price * cost, group
                    for each in range(size):
                        best[each] = marks[each, _GROUP]
            place[2] += count
            depth, phase = depth - 1, _RETURNING
        else:
            if phase == _RETURNING:
                source, marks[depth, _DROPS] = marks[depth, _DROPS], size + depth
                group = marks[depth, _GROUP]
                _remove(problem, scratch, source, size + depth, groups[:count], group, False)
            if phase == _RETURNING or depth == 0:
                for group in groups[:count]:
                    drops[depth, group] = _change(problem, scratch, size + depth, spare, group)
                place[2] += count
            chosen = 0
            for at in range(count):
                if drops[depth, groups[at]] < drops[depth, groups[chosen]]:
                    chosen = at
            marks[depth, _GROUP] = group = groups[chosen]
            marks[depth, _FREE] = count = count - 1
            for at in range(count):
                free[depth + 1, at] = groups[at] = groups[at + (at >= chosen)]
                drops[depth + 1, groups[at]] = drops[depth, groups[at]]
            gain = _change(problem, scratch, depth, spare, group)
            _remove(problem, scratch, depth, depth + 1, groups[:count], group, wanted == 2)
            marks[depth + 1, _FREE], marks[depth + 1, _DROPS] = count, marks[depth, _DROPS]
            sums[depth + 1, _TAKEN] = sums[depth, _TAKEN] + gain
            sums[depth + 1, _BOUND] = sums[depth, _BOUND]
            sums[depth + 1, _SPENT] = sums[depth, _SPENT] + costs[group]
            depth, phase = depth + 1, _ENTERING
    place[0], place[1] = depth, phase


@routine
def _change(
    problem: tuple[Array, Array, Array],
    scratch: tuple[Array, Array],
    at: int,
    spare: int,
    group: int,
) -> float:
    """What taking or dropping a group does to J."""
    (tables, starts, log_weights), first = problem, problem[1][group]
    total = 0.0
    for left in range(starts[group + 1] - first - 1, -1, -1):
        total += _pivot_value(tables[at, first + left, first + left], log_weights)
        if left:
            for each in range(left):
                scratch[0][each] = first + each
            _eliminate(
                tables[at], tables[spare], scratch[0][:left], first + left, scratch[1], False
            )
            at = spare
    return total


@summing
def _pivot_value(pivot: Array, log_weights: Array) -> float:
    total = 0.0
    for term in range(len(log_weights)):
        total += pivot[1, term] / pivot[0, term] + log_weights[term] * np.log(pivot[0, term])
    return total


@routine
def _remove(
    problem: tuple[Array, Array, Array],
    scratch: tuple[Array, Array],
    source: int,
    target: int,
    others: Array,
    group: int,
    is_last: bool,
) -> None:
    """Eliminate a group's columns. Before the last choice, single columns need only a diagonal."""
    (tables, starts, _), columns = problem, scratch[0]
    for pivot in range(starts[group + 1] - 1, starts[group] - 1, -1):
        count, is_placed = 0, False
        for at in range(len(others) + 1):  # in rising order, as only the lower triangle is kept
            if not is_placed and (at == len(others) or others[at] > group):
                count, is_placed = _append(columns, count, starts[group], pivot), True
            if at < len(others):
                count = _append(columns, count, starts[others[at]], starts[others[at] + 1])
        diagonal = is_last and starts[-1] == len(starts) - 1
        _eliminate(tables[source], tables[target], columns[:count], pivot, scratch[1], diagonal)
        source = target


@inlined
def _append(columns: Array, count: int, start: int, stop: int) -> int:
    for column in range(start, stop):
        columns[count + column - start] = column
    return count + stop - start


@routine
def _eliminate(
    source: Array, target: Array, columns: Array, pivot: int, shares: Array, diagonal: bool
) -> None:
    """With u = M[:, p] / M[p, p] and v = B[:, p] − u·B[p, p] / 2: M − u·M[p], B − uvᵀ − vuᵀ."""
    corner, n_terms = source[pivot, pivot], source.shape[3]
    for i in range(len(columns)):
        row, mine = columns[i], shares[i]
        edge = source[max(row, pivot), min(row, pivot)]
        for term in range(n_terms):
            mine[0, term] = edge[0, term] / corner[0, term]
            mine[1, term] = edge[1, term] - 0.5 * mine[0, term] * corner[1, term]
        for j in range(i if diagonal else 0, i + 1):
            old, new, other = source[row, columns[j]], target[row, columns[j]], shares[j]
            for term in range(n_terms):
                new[0, term] = old[0, term] - edge[0, term] * other[0, term]
                across = mine[0, term] * other[1, term] + mine[1, term] * other[0, term]
                new[1, term] = old[1, term] - across
