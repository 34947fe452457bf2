"""Whether few errors among held-out samples show, with 95% confidence, that a rate is kept."""

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import betainc, stdtrit

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.stats.validation import require

DOUBT = 0.05  # the chance that a cap is broken after all


def checked_rate(rate: Any, name: str) -> float:
    require(
        isinstance(rate, Real) and 0 < float(rate) < 1,
        f"{name} must be a share above 0 and below 1, such as 0.01 for 1%; it is {rate!r}.",
    )
    return float(rate)


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def samples_needed(rate: float) -> int:
    """The fewest that can show a rate, by having no error at all.

    >>> samples_needed(0.01), samples_needed(0.05)
    (299, 59)
    """
    return math.ceil(min(math.log(DOUBT) / math.log1p(-rate), 1e18))


def chance_of_so_few(errors: Any, samples: Any, rate: float, inflation: float = 1) -> FloatArray:
    """P(at most this many errors), if they come at `rate` with their variance times `inflation`.

    The count is binomial, or negative binomial once its variance exceeds its mean.
    """
    mean, dispersion = np.multiply(samples, rate), inflation * (1 - rate)
    if dispersion >= 1:
        dispersion += 1e-9
        return np.asarray(betainc(mean / (dispersion - 1), errors + 1, 1 / dispersion))
    right = np.maximum(mean / (1 - dispersion) - errors, 1e-9)
    return np.asarray(betainc(right, errors + 1, dispersion))


def variance_inflation(errors: BoolArray, units: IntArray | None) -> tuple[float, bool]:
    """How much more the count of errors varies because the samples of a unit fail together.

    It is judged from few units as Student's t is from few samples. Two units bound it so loosely
    that no rule would be of use, so then it is just what was seen. The flag says if it is a bound.
    """
    if units is None or not 1 < (n_units := len(np.unique(units))) < len(errors):
        return 1.0, True
    sums = np.bincount(units, errors - errors.mean())
    seen = n_units / (n_units - 1) * (sums @ sums) / errors.size / errors.var() if sums.any() else 1
    widening = stdtrit(n_units - 1, DOUBT) / stdtrit(len(errors) - 1, DOUBT)
    return float(max(1, seen * widening**2 if n_units > 2 else seen)), n_units > 2
