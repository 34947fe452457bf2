"""A sample in each of the methods' spaces, as `recognizer.spaces.Views` has it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec.arrays import FloatArray
from patrec.limits import FAR
from patrec.program import operations as op
from patrec.program.building import Vector, join, made, narrowest, vector, where
from patrec.recognizer.lowering.formulas import arsinh, log1p, scaled, signs
from patrec.recognizer.lowering.samples import Row
from patrec.recognizer.metric import Metric
from patrec.recognizer.spaces import Logarithms, Spaces
from patrec.stats import magnitudes, scaling
from patrec.stats.gaps import COARSE_STEPS, N_DONORS
from patrec.stats.magnitudes import Magnitudes
from patrec.stats.whitening import LocalWhitening


@dataclass(frozen=True)
class Views:
    spaces: Spaces
    row: Row
    draw: op.Turn | None = None

    @cached_property
    def standard(self) -> Vector:
        guard, (x, gaps), donors = self.spaces.scaling, self.row, self.spaces.filling.donors
        x = scaled(guard.scaling, x.within(scaling._LARGEST)).within(scaling._LARGEST)
        fenced = x.at_least(guard.low).at_most(guard.high)
        beyond = x - fenced
        x = fenced + signs(beyond) * log1p(beyond.apply("abs"))
        x = (x * 2.0**20).apply("round") * 2.0**-20
        if gaps.is_always(0):
            return x
        count = min(N_DONORS, len(donors))
        steps = 1 if (donors * COARSE_STEPS % 1).any() else COARSE_STEPS
        operands = (x * steps).operation, gaps.operation, self.draw
        return made(op.Fill(len(x), narrowest(donors * steps), count, *operands)) / steps

    @cached_property
    def marked(self) -> Vector:
        had_gaps = self.spaces.gap_rates > 0
        return join([self.standard, self.row.gaps[had_gaps]]) if had_gaps.any() else self.standard

    @cached_property
    def compact(self) -> Vector:
        return self._narrowed(self.standard)

    @cached_property
    def pattern(self) -> Vector:
        pattern = self.spaces.pattern
        x = _without_level(pattern.magnitudes, self.standard - pattern.zero)
        return self._narrowed(scaled(pattern.scaling, _logarithms(pattern.magnitudes, x)))

    @cached_property
    def logarithms(self) -> Vector:
        return self._logarithms(self.spaces.logarithms)

    @cached_property
    def log_ratios(self) -> Vector:
        return self._logarithms(self.spaces.log_ratios)

    @cached_property
    def whitened(self) -> Vector:
        return _measured(self.spaces.whitened, self.standard)

    @cached_property
    def weighted(self) -> Vector:
        return _measured(self.spaces.weighted, self.standard)

    @cached_property
    def reshaped(self) -> Vector:
        power, x = self.spaces.power, self.standard
        exponents = where(x < 0, 1 - (power.powers - 1), (power.powers - 1) + 1)
        raised = signs(x) * ((exponents * log1p(x.apply("abs"))).apply("exp") - 1) / exponents
        return _measured(self.spaces.reshaped, scaled(power.scaling, raised))

    def _logarithms(self, logarithms: Logarithms) -> Vector:
        sizes, x = logarithms.pattern.magnitudes, self.standard - logarithms.pattern.zero
        x = x if logarithms.keeps_level else _without_level(sizes, x)
        return self._narrowed(scaled(logarithms.scaling, _logarithms(sizes, x)))

    def _narrowed(self, x: Vector) -> Vector:
        return x if self.spaces.axes is None else x.times(self.spaces.axes)


def whitened(
    whitening: LocalWhitening, x: Vector, factor: float = 1, stretch: FloatArray | None = None
) -> Vector:
    """The whitening, the factor and the stretch as one matrix, or as one number."""
    x = x - vector(whitening.mean_)
    axes, other = whitening.components_, whitening.other_scale_
    if not len(axes) and stretch is None:
        return x * other * factor
    matrix = (other * np.eye(len(x)) + axes.T * (whitening.scales_ - other) @ axes) * factor
    return x.times((matrix if stretch is None else matrix @ stretch).T)


def _measured(metric: Metric, x: Vector) -> Vector:
    x = whitened(metric.whitening, x * metric.weights, metric.factor, metric.stretch)
    return x.apply("single")


def _relative(sizes: Magnitudes, x: Vector) -> Vector:
    """Of all columns, so that none has to be put back in its place."""
    divisors = np.ones(len(x))
    divisors[sizes.columns] = sizes.sizes
    return (x / divisors).within(FAR)


def _without_level(sizes: Magnitudes, x: Vector) -> Vector:
    if len(sizes.sizes) < magnitudes.FEWEST_FOR_PATTERN:
        return x
    level = _relative(sizes, x)[sizes.columns].apply("abs").reduce("sum") / len(sizes.sizes)
    return where(sizes.columns, x / level.at_least(1e-9), x)


def _logarithms(sizes: Magnitudes, x: Vector) -> Vector:
    return where(sizes.columns, arsinh(_relative(sizes, x) / 0.3), x)
