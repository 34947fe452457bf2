"""Neyman and Pearson's rule: the least risk at which a class is still missed seldom enough.

By Lagrange's method, a cap on class c is a price λ ≥ 0 for missing it, on top of the loss. The
price at which c would win a sample is that sample's score, and λ is an order statistic of the
held-out scores of class c. So the cap holds whatever the posteriors are worth.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data.source import listed
from patrec.decide.class_names import place_of
from patrec.decide.evidence import (
    DOUBT,
    chance_of_so_few,
    checked_rate,
    percent,
    samples_needed,
    variance_inflation,
)
from patrec.errors import InputError
from patrec.stats.validation import require

FLOOR = 1e-100  # a posterior of 0 could be outbid at no price
_MOST_ROUNDS = 300


@dataclass(frozen=True)
class MissCap:
    """The class at `place` takes each sample that it wins at `price`; below 0, the cap is slack."""

    place: int
    rate: float
    price: float
    assured: bool  # whether held-out samples show the rate with 95% confidence


def align_rates(max_miss: Any, classes: Array) -> dict[int, float]:
    """The cap of each class that has one, by its place in `classes`."""
    require(
        isinstance(max_miss, Mapping), 'max_miss must map classes to rates, as {"leak": 0.01} does.'
    )
    rates = {
        place_of(name, classes, "--max-miss"): checked_rate(rate, f'The cap on "{name}"')
        for name, rate in max_miss.items()
    }
    require(len(rates) == len(max_miss), "--max-miss names a class twice. Give it one rate.")
    return dict(sorted(rates.items()))


def require_enough(
    rates: Mapping[int, float], labels: IntArray, classes: Array, which: str
) -> None:
    for place, rate in rates.items():
        count, needed = int(np.sum(labels == place)), samples_needed(rate)
        least = np.ceil(1000 * (1 - DOUBT ** (1 / max(count, 1)))) / 1000
        require(
            count >= needed,
            f'Showing with 95% confidence that at most {percent(rate)} of "{classes[place]}" is '
            f"missed takes {needed:,} {which} of it, and there are {count:,}. Collect more"
            + (f", or allow {least:g}." if count else "."),
        )


def fit_caps(
    rates: Mapping[int, float],
    risks: FloatArray,
    posteriors: FloatArray,
    labels: IntArray,
    units: IntArray | None,
    classes: Array,
) -> list[MissCap]:
    """Classes outbid one another until each has its share, or the prices run away."""
    require_enough(rates, labels, classes, "held-out samples")
    caps, allowed = [], []
    for place, rate in rates.items():
        rows = labels == place
        prices = _prices(place, [], risks[rows], posteriors[rows])
        is_hard = prices > np.quantile(prices, 1 - rate)
        inflation, is_bound = variance_inflation(is_hard, None if units is None else units[rows])
        chances = chance_of_so_few(np.arange(len(prices)), len(prices), rate, inflation)
        allowed.append(max(0, int(np.sum(chances <= DOUBT)) - 1))
        caps.append(MissCap(place, rate, -np.inf, is_bound and bool(chances[0] <= DOUBT)))
    for turn in range(_MOST_ROUNDS):
        before = list(caps)
        for at, cap in enumerate(before):
            rows = labels == cap.place
            prices = _prices(cap.place, caps, risks[rows], posteriors[rows])
            if (price := float(np.sort(prices)[-1 - allowed[at]])) >= cap.price:
                # A little more wins ties, however they are rounded.
                excess = (1e-3 if turn else 1e-5) * abs(price) + FLOOR
                caps[at] = replace(cap, price=price + excess)
        if caps == before:
            return caps
        if max(cap.price for cap in caps) > 1e200:
            break
    rivals = listed([str(classes[cap.place]) for cap in caps if cap.price > 0])
    raise InputError(
        f"The caps on {rivals} cannot hold together: these classes overlap, so missing less of "
        "one misses more of another. Allow higher rates, or use --max-error, which rejects."
    )


def claimed(
    caps: Sequence[MissCap], risks: FloatArray, posteriors: FloatArray, best: IntArray
) -> IntArray:
    """`best`, but for the samples that the caps claim. So they hold under any priors."""
    for cap in caps:
        best = np.where(_prices(cap.place, caps, risks, posteriors) < cap.price, cap.place, best)
    return best


def _prices(
    place: int, caps: Iterable[MissCap], risks: FloatArray, posteriors: FloatArray
) -> FloatArray:
    """The λ from which a class wins each sample, at the other classes' present prices."""
    rivals = risks.copy()
    for cap in caps:
        rivals[:, cap.place] -= max(cap.price, 0) * (posteriors[:, cap.place] + FLOOR)
    rivals[:, place] = np.inf
    with np.errstate(over="ignore"):
        return np.asarray((risks[:, place] - rivals.min(axis=1)) / (posteriors[:, place] + FLOOR))
