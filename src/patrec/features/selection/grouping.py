"""Groups of features and their costs, as users give them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.source import listed
from patrec.features.selection.tally import Prices
from patrec.stats.parameters import checked_array
from patrec.stats.sampling import rows_by_class
from patrec.stats.settings import require_number
from patrec.stats.validation import require


def named_groups(given: Any, features: Sequence[Any]) -> dict[Any, list[int]]:
    """The columns of each group, in order of appearance. A lone feature goes by its own name."""
    count = len(features)
    if given is None:
        return {name: [column] for column, name in enumerate(features)}
    if isinstance(given, int | np.integer):
        require(
            given >= 1 and count % given == 0,
            f"{count} features do not fall into groups of {given}. Check feature_groups.",
        )
        given = np.arange(count) // given
    require(
        np.shape(given) == (count,),
        f"feature_groups must be a size, or name the group of each of the {count} features.",
    )
    codes, names = pd.factorize(np.array(given, object), use_na_sentinel=False)
    members = rows_by_class(codes, len(names))
    return {name: columns.tolist() for name, columns in zip(names, members, strict=True)}


def checked_prices(costs: Any, names: Sequence[Any], budget: Any, weight: Any) -> Prices:
    """Without `costs`, each group costs 1."""
    if isinstance(costs, Mapping | pd.Series):
        missing = [name for name in names if name not in costs]
        require(not missing, f"There is no cost for {listed(missing)}. Give 0 for what is free.")
        costs = [costs[name] for name in names]
    values = checked_array("costs", np.ones(len(names)) if costs is None else costs, (len(names),))
    require(values.min() >= 0 and values.max() <= 1e100, "Each cost must be a number, 0 or more.")
    require_number("cost_weight", weight, zero=True)
    if budget is not None:
        require_number("budget", budget, zero=True)
    return Prices(values, np.inf if budget is None else float(budget), float(weight))
