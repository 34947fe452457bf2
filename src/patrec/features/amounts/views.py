"""The scales on which readings and amounts are related. A power law is a line in logarithms."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.features.amounts.factors import Factors
from patrec.limits import FAR
from patrec.stats.scaling import GuardedScaling

_REDUNDANT = 0.1  # the share of its variance that the factors leave unexplained
_WILD = 0.5  # spans outside the training range
_MOST_WILD = 0.25  # of a row


@dataclass(frozen=True)
class View:
    """Standardised readings, some of them after asinh(x / knee): a logarithm that allows 0.

    Attributes
    ----------
    knees : 0 for a column that stays linear.
    low, high : in standard units, where a column that others can stand in for has gone wild.
    """

    knees: FloatArray
    scaling: GuardedScaling
    factors: Factors
    low: FloatArray
    high: FloatArray

    @classmethod
    def fit(cls, X: FloatArray, logarithmic: bool) -> Self:
        knees = _knees(X) if logarithmic else np.zeros(X.shape[1])
        scaling = GuardedScaling.fit(bent := _bent(X, knees))
        factors = Factors.fit(scaled := scaling.transform(bent))
        low, high = np.nan_to_num(scaled).min(axis=0), np.nan_to_num(scaled).max(axis=0)
        room = np.where(factors.noise < _REDUNDANT, _WILD * (high - low), np.inf)
        return cls(knees, scaling, factors, low - room, high + room)

    def scaled(self, X: FloatArray) -> FloatArray:
        """Gaps stay."""
        return self.scaling.transform(_bent(X, self.knees))

    def failed(self, scaled: FloatArray) -> BoolArray:
        """The readings that are far out of range while the rest of their row is not."""
        wild = (scaled < self.low) | (scaled > self.high)
        if wild.any():
            witnesses = np.isfinite(self.low) & (self.low < self.high) & ~np.isnan(scaled)
            wild &= (wild.sum(axis=1) <= _MOST_WILD * witnesses.sum(axis=1))[:, None]
        return wild


def _knees(X: FloatArray) -> FloatArray:
    """Logarithms suit columns that keep their sign, noise about 0 apart, and vary by a factor."""
    ordered = np.sort(np.stack([X, np.abs(X)]), axis=1)  # NaN goes last
    last, columns = (~np.isnan(X)).sum(axis=0).clip(1) - 1, np.arange(X.shape[1])
    low, high = ordered[0, last // 50, columns], ordered[0, last - last // 50, columns]
    largest, opposite = np.maximum(high, -low), np.minimum(high, -low)
    knees = np.max([0.3 * ordered[1, last // 20, columns], opposite, 1e-3 * largest], axis=0)
    return np.where((opposite < 0.1 * largest) & (-opposite < 0.9 * largest), knees, 0.0)


def _bent(X: FloatArray, knees: FloatArray) -> FloatArray:
    bends = knees > 0
    if not bends.any():
        return X
    with np.errstate(over="ignore"):
        return np.where(bends, np.arcsinh((X / np.where(bends, knees, 1)).clip(-FAR, FAR)), X)


@dataclass(frozen=True)
class AmountScale:
    """(amount + shift)^power, or its logarithm for power 0. Amounts are at most 1 in size.

    Above `reach` the way back is a straight line, so that no odd row is raised to a vast amount.

    >>> scale, powers = AmountScale(0.0, 2.0), np.array([1, 0.5, 0])
    >>> scale.back(scale.forth(np.array([0.25]), powers), powers)
    array([[0.25, 0.25, 0.25]])
    """

    shift: float
    reach: float

    @classmethod
    def fit(cls, y: FloatArray) -> Self:
        # Zeros stand a little below the smallest amount, not far off where they would rule the fit.
        shift = 0 if y.min() > 1e-4 else max(y[y > 0].min(initial=1) / 2, 0.01 * y.mean())
        return cls(float(shift), 1.5)

    def forth(self, y: FloatArray, powers: FloatArray) -> FloatArray:
        raised = (y[:, None] + self.shift) ** powers
        return np.asarray(np.log(y[:, None] + self.shift, out=raised, where=powers == 0))

    def back(self, values: FloatArray, powers: FloatArray) -> FloatArray:
        top, is_log = self.reach + self.shift, powers == 0
        exponents = np.where(is_log, 1, powers)
        inside = np.minimum(values, np.where(is_log, np.log(top), top**powers))
        raised = np.copysign(np.abs(inside) ** (1 / exponents), inside)
        beyond = (values - inside) * top ** (1 - powers) / exponents
        return np.asarray(np.where(is_log, np.exp(inside), raised) + beyond - self.shift)
