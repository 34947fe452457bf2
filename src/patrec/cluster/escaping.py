"""Leaving the local optima of J, by having too many centres for a while.

A descent cannot carry a centre from where there are two for one cluster to where there is one for
two. Adding centres and then merging the pairs that matter least can. The added centres come from
splitting the widest clusters, or from another descent, which was wrong in other places.
"""

import numpy as np
from numpy.random import Generator

from patrec.arrays import FloatArray
from patrec.cluster.base import count_distinct
from patrec.cluster.descent import History, Solution, batch, polish
from patrec.cluster.starts import merged, plus_plus
from patrec.kernels.partition import Rows

_SEARCHED_ROWS = 100_000
_TOLERANCE = 5e-6  # of a centre's squared move, against a row's squared distance
_STEPS, _CROWDED_STEPS = 100, 5
_FAILURES = 3
_MOST_TRIALS = 200


def escape(
    rows: Rows, centres: FloatArray, random: Generator, history: History | None, sample: Rows | None
) -> FloatArray:
    """Centres near the best optimum found, those of the largest clusters first.

    With many rows the search runs on a sample, which may be given, and keeps no history.
    """
    count, searched = len(centres), sample or rows
    if len(searched) > 1.5 * (size := max(_SEARCHED_ROWS, 50 * count)):
        # Rows far from every centre are favoured, or a small, distant cluster would be missed.
        errors = rows.weights * batch(rows, centres, 1, 0).squares
        odds = rows.weights / rows.weights.sum() + errors / (errors.sum() or 1)
        sample = rows.sample(size, odds, random)
        searched = sample if len(sample) >= count else rows
    search = _Search(searched, centres, random, history if searched is rows else None)
    if 1 < count < len(searched):
        search.split_and_merge()
        reached = search.best.inertia
        search.start_anew()
        search.swap()
        if search.best.inertia < reached * (1 - 1e-5):
            search.split_and_merge()
    return _largest_first(polish(rows, search.best.centres, _STEPS, search.tolerance / 100))


def near_optimum(rows: Rows, count: int, random: Generator) -> FloatArray:
    """A quick start for other methods: from three times too many centres, merge and descend."""
    solution = batch(rows, plus_plus(rows, count_distinct(rows.X, 3 * count), random), 3, 0)
    for fewer in (len(solution.centres) + 2 * count) // 3, count:
        solution = batch(rows, merged(solution.centres, solution.masses, fewer), 10, 0)
    return _largest_first(solution)


def _largest_first(solution: Solution) -> FloatArray:
    return np.asarray(solution.centres[np.lexsort([*solution.centres.T[::-1], -solution.masses])])


class _Search:
    """The best solution so far, and the moves that may better it."""

    def __init__(
        self, rows: Rows, centres: FloatArray, random: Generator, history: History | None
    ) -> None:
        self.rows, self.random, self.history, self.count = rows, random, history, len(centres)
        self.needs_transfers = len(rows) < 32 * centres.size
        self.best = batch(rows, centres, 2, 0)
        self._note("start")
        self._offer(self._descend(self.best.centres), "descent")

    @property
    def tolerance(self) -> float:
        return float(_TOLERANCE * self.count * self.best.inertia / self.best.masses.sum())

    def split_and_merge(self) -> None:
        """With fewer splits after each failure."""
        most, failures = min(self.count // 2, 5 + self.count // 20), 0
        for _ in range(_MOST_TRIALS):
            crowded = self._split(max(1, most * (_FAILURES - failures) // _FAILURES))
            failures += not self._offer(self._descend(self._shrunk(crowded)), "split and merge")
            if failures == _FAILURES:
                break

    def start_anew(self) -> None:
        """Descend from new starts and merge each with the best, until that leads nowhere."""
        patience = min(max(80 // self.count, 4), 12)  # with few centres, the start matters more
        fruitless = agreeing = 0
        for _ in range(3 * patience):
            other = self._descend(plus_plus(self.rows, self.count, self.random))
            former = self.best
            self._offer(other, "new start")
            if abs(other.inertia - former.inertia) <= 1e-5 * other.inertia:
                agreeing += 1
            else:
                both = np.vstack([former.centres, other.centres])
                self._offer(self._descend(self._shrunk(both)), "merge with a new start")
            fruitless += 1
            if self.best.inertia < former.inertia * (1 - 2e-4):
                fruitless = agreeing = 0
            if fruitless == patience or agreeing == 4:
                break

    def swap(self) -> None:
        """Put a centre on a far row, which may be worth a cluster of its own."""
        for _ in range(8):
            centres, errors = self.best.centres.copy(), self.rows.weights * self.best.squares
            if errors.max() <= 0.01 * self.best.inertia:
                break
            row = self._draw(np.square(errors / errors.max()))
            centres[self.random.integers(self.count)] = self.rows.X[row]
            self._offer(self._descend(centres), "swap")

    def _draw(self, odds: FloatArray) -> int:
        totals = np.cumsum(odds)
        return int(np.searchsorted(totals, totals[-1] * self.random.random()))

    def _split(self, splits: int) -> FloatArray:
        """Two centres in each of some wide clusters, parted in the direction of an outlying row."""
        best, rows = self.best, self.rows
        errors = rows.weights * best.squares
        widths = np.bincount(best.labels, errors, self.count)
        chosen = np.argsort(-widths * self.random.uniform(0.5, 1, self.count))[:splits]
        centres, added = best.centres.copy(), []
        for j in chosen[widths[chosen] > 0]:
            members = np.flatnonzero(best.labels == j)
            row = members[self._draw(errors[members])]
            step = 0.1 * (rows.X[row] - centres[j])
            added.append(centres[j] + step)
            centres[j] -= step
        return np.vstack([centres, *added])

    def _shrunk(self, centres: FloatArray) -> FloatArray:
        if len(centres) > len(self.rows):
            return merged(centres, np.ones(len(centres)), self.count)
        crowded = batch(self.rows, centres, _CROWDED_STEPS, self.tolerance)
        return merged(crowded.centres, crowded.masses, self.count)

    def _descend(self, centres: FloatArray) -> Solution:
        """Roughly at first, and to the end only if it has a chance."""
        if self.needs_transfers:
            return polish(self.rows, centres, _STEPS, self.tolerance)
        rough = batch(self.rows, centres, _STEPS, 100 * self.tolerance)
        if rough.inertia > self.best.inertia * (1 + 0.3 / self.count):
            return rough
        return batch(self.rows, rough.centres, _STEPS, self.tolerance)

    def _offer(self, solution: Solution, move: str) -> bool:
        """Keep it if it is better. Says whether it was better by enough to go on for."""
        gain = self.best.inertia - solution.inertia
        if gain > 1e-7 * solution.inertia:
            self.best = solution
            self._note(move)
        return gain > 0.01 * solution.inertia / self.count

    def _note(self, move: str) -> None:
        if self.history is not None:
            self.history.append(self.best.as_step(move))
