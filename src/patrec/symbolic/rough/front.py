"""The trade-off between few rules and cheap attributes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.errors import InputError
from patrec.stats.validation import require, require_count
from patrec.symbolic.rough.candidates import Candidates, spans_of
from patrec.symbolic.rough.covering import class_goals
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.induction import MOST_RULES, covers
from patrec.symbolic.rough.partitions import is_mixed, partition
from patrec.symbolic.rough.table import DecisionTable

_MOST_CELLS, _MOST_WORK = 1_000_000, 20_000_000  # elementary sets × attributes: in a trial, in all


class Point(NamedTuple):
    cost: float
    rules: int
    attributes: tuple[int, ...]


def rule_front(
    X: Any, y: Any, costs: Any, *, discretiser: Discretiser | None = None, max_trials: int = 100
) -> pd.DataFrame:
    """Sets of attributes such that no other that was tried is both cheaper and needs fewer rules.

    Each holds a reduct, and its rules are a minimal cover of the lower approximations. All
    attributes are tried first. Half of the trials go to the cheapest reducts, and the rest add an
    attribute to a set on the front or take one away.

    Parameters
    ----------
    X, y, discretiser
        As for `DecisionTable`.
    costs
        A mapping from the attributes to their costs, or a cost for each.
    max_trials
        The most sets to try. Large tables get fewer, but at least four.

    Returns
    -------
    A row for each set, the cheapest first: `cost`, `rules` and `attributes`.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "differ": [0, 1, 1, 0]})
    >>> rule_front(X, ["no", "yes", "yes", "no"], {"a": 1, "b": 1, "differ": 5})
       cost  rules attributes
    0   2.0      4     [a, b]
    1   5.0      2   [differ]
    """
    require_count("max_trials", max_trials, least=2)
    table = DecisionTable(X, y, discretiser)
    prices, (columns, labels) = table.prices(costs), table.consistent
    require(
        (cells := len(labels) * len(columns)) <= _MOST_CELLS,
        f"The front is limited to {_MOST_CELLS:,} cells, and the distinct rows have {cells:,}. "
        "Give a sample of the rows, or coarser intervals.",
    )
    trials = min(max_trials, max(4, _MOST_WORK // cells))
    try:
        reducts = table.reducts(effort=1)
    except InputError:
        reducts = [table.reduct(prices), table.reduct()]
    starts = sorted(map(table.places, reducts), key=lambda each: prices[each].sum())
    tried: dict[frozenset[int], Point] = {}
    waiting = [frozenset(each) for each in (range(len(columns)), *starts[: trials // 2])]
    while waiting and len(tried) < trials:
        if (places := waiting.pop(0)) not in tried and _tells_all(table, places):
            count, used = _cover(table, sorted(places))
            tried[places] = Point(float(prices[used].sum()), count, tuple(used))
        if not waiting:
            changes = np.argsort(prices, kind="stable").tolist()
            near = (frozenset(each.attributes) ^ {at} for at in changes for each in _best(tried))
            waiting = [each for each in near if each not in tried and _tells_all(table, each)]
    rows = [(cost, count, [table.names[at] for at in used]) for cost, count, used in _best(tried)]
    return pd.DataFrame(rows, columns=[*Point._fields])


def _tells_all(table: DecisionTable, places: frozenset[int]) -> bool:
    columns, labels = table.consistent
    return not is_mixed(partition((columns[at] for at in places), len(labels)), labels).any()


def _cover(table: DecisionTable, places: list[int]) -> tuple[int, list[int]]:
    """The number of certain rules, and the attributes that they test."""
    columns, labels = table.consistent
    if not np.ptp(labels):
        return int(labels.any()), []
    attributes = [table.discretiser.attributes_[at] for at in places]
    columns = [columns[at] for at in places]
    spans = [spans_of(*each, None) for each in zip(attributes, columns, strict=True)]
    candidates = Candidates(attributes, columns, spans)
    goals = (each for each in class_goals(labels, np.arange(len(labels))) if each.label)
    rules, is_whole = covers(candidates, goals, exact=True)
    require(is_whole, f"A class needs over {MOST_RULES:,} rules. Give coarser intervals.")
    return len(rules), sorted({places[each.column] for rule in rules for each in rule.conditions})


def _best(tried: dict[frozenset[int], Point]) -> list[Point]:
    front: list[Point] = []
    for point in sorted(tried.values()):
        if not front or point.rules < front[-1].rules:
            front.append(point)
    return front
