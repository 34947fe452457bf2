"""Branch and bound: the best subset by a monotone criterion, without scoring every one."""

import numpy as np

from patrec.features.selection.criteria import Monotone
from patrec.features.selection.judge import width_of
from patrec.features.selection.searches import floating, forward
from patrec.features.selection.tally import ExhaustedError, Tally
from patrec.kernels.branching import Branching, room_needed
from patrec.stats.gaussian import MOST_ENTRIES
from patrec.stats.validation import require


def bounding_work(judge: Monotone) -> float:
    """Roughly the nanoseconds for each evaluation."""
    columns = width_of(1, judge.groups)
    return (6 + judge.n_terms) * columns**3 * (3 + len(judge.groups) / 10)


def branch_and_bound(tally: Tally, judge: Monotone) -> None:
    columns = np.concatenate([list(group) for group in judge.groups])
    require(
        room_needed(judge.n_terms, len(columns), tally.size) <= MOST_ENTRIES,
        f"Branch and bound among {len(columns):,} features would take over 1 GiB, and not end. "
        'Use search="floating".',
    )
    if tally.prices.budget < np.inf:  # or the first subset that it comes to would do for a start
        forward(tally)
    held, prices = tally.best.get(tally.size), tally.prices
    search = Branching(
        judge.terms(columns),
        np.cumsum([0, *map(len, judge.groups)]).tolist(),
        tally.size,
        *(prices.costs, prices.weight, prices.allowed),
        -1e300 if held is None else tally.merit(held),
    )
    stride, is_over = int(max(1, 1e8 / bounding_work(judge))), False
    while not is_over:
        left, before = tally.most_evaluations - tally.evaluations, search.evaluations
        if left <= 0 and tally.size in tally.best:
            tally.most_evaluations = np.inf
            floating(tally)  # so that it is no worse than that
            raise ExhaustedError
        is_over = search.advance(int(min(stride, max(left, 1))))
        tally.evaluations += search.evaluations - before
        if search.best[0] >= 0 and (found := tuple(sorted(search.best.tolist()))) != held:
            tally.scores[found] = float(judge.scores([found])[0])
            tally.best[tally.size] = held = tally.step(found)
