"""The searches. Each leaves the best subset that it has seen of each size in its `Tally`."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from patrec.features.selection.judge import Subset
from patrec.features.selection.tally import Tally

_OVERSHOOT = 2  # floating goes this far past the wanted size, to come back to a better subset
_BATCH = 4096


def individual(tally: Tally) -> None:
    """The groups that are best by themselves."""
    subset: Subset = ()
    for (group,) in tally.ranked(larger((), tally)):
        if len(subset) < tally.size and tally.prices.allow(joined(subset, [group]), tally.size):
            subset = joined(subset, [group])
    tally.step(tally.ranked([subset])[0])


def forward(tally: Tally) -> None:
    """Add the group that helps most."""
    plus_minus(tally, 1, 0)


def backward(tally: Tally) -> None:
    """Take away the group that is missed least."""
    plus_minus(tally, 0, 1)


def plus_minus(tally: Tally, plus: int, minus: int) -> None:
    """Plus l, take away r: up from none if l > r, and else down from all."""
    if plus > minus:
        subset: Subset = ()
        moves = [larger] * min(plus, tally.n_groups + 1) + [smaller] * min(minus, tally.n_groups)
    else:
        subset = tally.step(tally.ranked([tuple(range(tally.n_groups))])[0])
        moves = [smaller] * min(minus, tally.n_groups) + [larger] * min(plus, tally.n_groups)
    while len(subset) < tally.size if plus > minus else len(subset) > tally.size:
        for move in moves:
            if not (options := tally.ranked(move(subset, tally))):
                break  # at none or all of the groups, where there is no going on
            subset = tally.step(options[0])


def floating(tally: Tally, leads: Sequence[Subset] = ()) -> None:
    """Add a group, then take groups away for as long as that beats the best of the smaller size.

    Each of the `leads`, groups that may matter only together, is also tried as a whole.
    """
    float_on(tally, 0, min(tally.size + _OVERSHOOT, tally.n_groups), leads)


def float_on(tally: Tally, size: int, last: int, leads: Sequence[Subset]) -> None:
    """From the best subset of `size` to one of `last`. It ends, as each way back is a gain."""
    while size < last:
        subset = tally.best[size]
        leaps = [joined(subset, lead) for lead in leads if not set(lead) <= set(subset)]
        tally.ranked([*larger(subset, tally), *leaps])
        subset = tally.step(tally.best[size + 1])
        while len(subset) > 2:
            held = tally.best[len(subset) - 1]
            tally.ranked(smaller(subset, tally))
            if tally.best[len(held)] == held:
                break
            subset = tally.step(tally.best[len(held)])
        size = len(subset)


def exhaustive(tally: Tally) -> None:
    subsets = combinations(range(tally.n_groups), tally.size)
    while batch := list(islice(subsets, _BATCH)):
        held = tally.best.get(tally.size)
        tally.ranked(batch)
        if tally.best.get(tally.size) != held:
            tally.step(tally.best[tally.size])
        tally.forget()


def larger(subset: Subset, tally: Tally) -> Iterator[Subset]:
    taken = set(subset)
    return (joined(subset, [group]) for group in range(tally.n_groups) if group not in taken)


def smaller(subset: Subset, tally: Tally) -> Iterator[Subset]:
    places = range(len(subset) if len(subset) > 1 else 0)
    return (subset[:at] + subset[at + 1 :] for at in places)


def joined(subset: Subset, groups: Sequence[int]) -> Subset:
    return tuple(sorted({*subset, *groups}))
