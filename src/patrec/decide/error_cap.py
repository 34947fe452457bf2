"""The lowest confidence at which the accepted samples still err seldom enough.

Every threshold is a test on the held-out samples. Trying them all would pass one by luck, so one
must first pass at a level that allows for their number. From there the threshold is lowered for as
long as each passes at 5%, which costs nothing more, as the first that should fail is met only once.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.decide.evidence import (
    DOUBT,
    chance_of_so_few,
    percent,
    samples_needed,
    variance_inflation,
)
from patrec.errors import InputError
from patrec.stats.validation import require


class _Thresholds(NamedTuple):
    """From the strictest down: those just short of an error, and the one that takes all."""

    confidences: FloatArray
    accepted: IntArray
    errors: IntArray

    @classmethod
    def of(cls, confidences: FloatArray, is_wrong: BoolArray) -> Self:
        levels, places = np.unique(-confidences, return_inverse=True)
        accepted, errors = (
            np.bincount(places).cumsum(),
            np.bincount(places[is_wrong], None, len(levels)).cumsum(),
        )
        kept = np.diff(errors, append=errors[-1] + 1) > 0
        halfway = np.append(-(levels[:-1] + levels[1:]) / 2, 0)  # clear of rounding errors
        return cls(halfway[kept], accepted[kept], errors[kept])

    def lowest(self, rate: float, inflation: float) -> int | None:
        chances = chance_of_so_few(self.errors, self.accepted, rate, inflation)
        # Tests on overlapping samples count as about 2.5 for each factor e in their sizes.
        tests = 1 + 2.5 * np.log(max(1, self.accepted[-1] / samples_needed(rate)))
        if not len(sure := np.flatnonzero(chances <= DOUBT / tests)):
            return None
        return int(sure[-1] + np.argmax(np.append(chances[sure[-1] :], 1) > DOUBT) - 1)


@dataclass(frozen=True)
class ErrorCap:
    rate: float
    confidence: float  # the least that is accepted
    assured: bool  # whether held-out samples show the rate with 95% confidence

    @classmethod
    def fit(
        cls, rate: float, confidences: FloatArray, is_wrong: BoolArray, units: IntArray | None
    ) -> Self:
        """From the held-out samples that nothing else rejects."""
        require_enough(rate, len(confidences), "held-out samples that are not rejected otherwise")
        thresholds = _Thresholds.of(confidences, is_wrong)
        if (place := thresholds.lowest(rate, 1)) is None:
            raise InputError(_why_not(rate, thresholds))
        near = confidences >= thresholds.confidences[place]
        inflation, is_bound = variance_inflation(
            is_wrong[near], None if units is None else units[near]
        )
        if (careful := thresholds.lowest(rate, inflation)) is not None:
            return cls(rate, float(thresholds.confidences[careful]), is_bound)
        chances = chance_of_so_few(thresholds.errors, thresholds.accepted, rate, inflation)
        return cls(rate, float(thresholds.confidences[chances[: place + 1].argmin()]), False)


def require_enough(rate: float, count: int, which: str) -> None:
    require(
        count >= samples_needed(rate),
        f"Showing with 95% confidence that at most {percent(rate)} of the accepted samples are "
        f"wrong takes {samples_needed(rate):,} {which}, and there are {count:,}. Collect more, or "
        "allow a higher --max-error.",
    )


def _why_not(rate: float, thresholds: _Thresholds) -> str:
    count = int(thresholds.accepted[-1])
    text = f"An error of at most {percent(rate)} cannot be shown with 95% confidence"
    higher = (float(f"{each:.2g}") for each in np.geomspace(rate, 0.99, 200))
    least = next((each for each in higher if thresholds.lowest(each, 1) is not None), None)
    remedy = "." if least is None else f", or allow {least:g}."
    # As many more samples, with errors at the rate that these make likely.
    likely = (thresholds.errors + 0.5) / thresholds.accepted
    for times in np.geomspace(1.2, 1000, 50):
        accepted = thresholds.accepted * times
        if (
            thresholds._replace(accepted=accepted, errors=likely * accepted).lowest(rate, 1)
            is not None
        ):
            needed = int(float(f"{count * times:.2g}"))
            return f"{text} on {count:,} held-out samples. Collect about {needed:,}{remedy}"
    return (
        f"{text}: even the most confident of {count:,} held-out samples are too few or too often "
        f"wrong. More samples may not help; measure something more{remedy}"
    )
