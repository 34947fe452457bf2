"""How much each standardised feature counts in a distance.

Standardising keeps a column in small units from being drowned. But it also stretches a column
whose spread is all noise, and squeezes one whose spread is the distance between clusters. So the
data is clustered in a few scalings, and the partitions are compared by a measure that no unit
changes: the likelihood of a Gaussian for each cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.cluster.analysis.measurements import Measurements
from patrec.cluster.analysis.noise import differ_by_cluster, featureless
from patrec.cluster.shapes import Shapes, rounding_variances
from patrec.stats.gaussian import Moments

SCALES = ("auto", "standard", "none")
MOST_FEATURES_FOR_FULL = 100
_ALIKE = 1.25  # scalings that differ by less give the same clusters
_MOST_COMPARED = 200  # clusters
_MARGIN = 2  # of log-likelihood
_FEWEST_TO_BE_SURE = 1000  # rows

Partitioner = Callable[[FloatArray, int | None], IntArray]


@dataclass(frozen=True)
class Weighing:
    kind: str  # "standard", "none", "range" or "within"
    weights: FloatArray  # 0 for noise

    def transform(self, standard: FloatArray) -> FloatArray:
        is_used = self.weights > 0
        weighted = standard.compress(is_used, axis=1)
        weighted *= self.weights[is_used] / self.weights.max()
        return weighted


def fixed_weighing(measured: Measurements, scale: str) -> Weighing:
    if scale == "none":
        return Weighing(scale, measured.deviations)
    weights, sources = np.ones(len(measured.deviations)), np.array(measured.sources)
    # Two categories lie √2 apart, as two values of a standardised column do on average.
    is_flag = ~_are_measured(measured)
    weights[is_flag] = 2**0.5 / np.ptp(measured.standard[:, is_flag], axis=0).clip(2)
    for text in measured.columns.texts:
        marks = sources == text.name
        weights[marks] = measured.deviations[marks] * (2**0.5 if text.width == 1 else 1)
    return Weighing("standard", weights)


def best_weighing(
    measured: Measurements, Z: FloatArray, count: int | None, partition: Partitioner
) -> Weighing:
    """Z has some of the standardised rows. `partition` makes `count` clusters; None is "auto"."""
    if not measured.columns.texts and _share_a_scale(measured):
        return fixed_weighing(measured, "none")
    is_stray = np.abs(Z[:, : len(measured.columns.numbers)]).max(axis=1, initial=0) > 5
    if is_stray.sum() < 10:  # any partition that sets one aside would win
        Z = Z[~is_stray]
    count = count and min(count, _MOST_COMPARED)
    contest, sources = _Contest(measured, Z, partition), np.array(measured.sources)
    every = np.ones(Z.shape[1], bool)
    is_noise = featureless(Z, measured.sources) & ~np.isin(sources, measured.use)
    if is_noise.all() and count is None and (is_measured := _are_measured(measured)).any():
        every = is_measured  # categories that nothing else goes with are no clusters
    if is_noise.all() or not is_noise.any():
        return contest.best(every, count).weighing
    best = contest.best(~is_noise, None)
    if not best.labels.any():  # the clusters may lie in many columns that each say little
        return contest.best(every, count).weighing
    is_telling = np.isin(sources, sources[is_noise & differ_by_cluster(Z, best.labels)])
    if count or is_telling.any():
        best = contest.best(~is_noise | is_telling, count)
    if len(Z) < _FEWEST_TO_BE_SURE:  # a second hump may have been missed
        other = contest.best(every, count)
        gain = contest.merit(other.labels, every) - contest.merit(best.labels, every)
        if gain > _MARGIN and other.labels.max() >= best.labels.max():
            return other.weighing
    return best.weighing


class _Entry(NamedTuple):
    weighing: Weighing
    labels: IntArray
    merit: float


class _Contest:
    def __init__(self, measured: Measurements, Z: FloatArray, partition: Partitioner) -> None:
        self.measured, self.Z, self.partition = measured, Z, partition
        self.floor = rounding_variances(Z)
        self.is_number = np.arange(Z.shape[1]) < len(measured.columns.numbers)

    def merit(self, labels: IntArray, is_used: BoolArray, is_mixture: bool = True) -> float:
        Z = self.Z.compress(is_used, axis=1)
        covariance = "full" if Z.shape[1] <= MOST_FEATURES_FOR_FULL else "diagonal"
        return Shapes.of(Z, labels, covariance, self.floor[is_used]).merit(Z, 1, is_mixture)

    def best(self, is_used: BoolArray, count: int | None) -> _Entry:
        standard, entries = fixed_weighing(self.measured, "standard").weights, list[_Entry]()
        numbers = self.is_number & is_used

        def enter(kind: str, weights: FloatArray) -> _Entry:
            """Gives the best so far: of equals, the first."""
            if kind != "standard":  # text counts as much as the least of the numbers
                weights = np.where(self.is_number, weights, standard * weights[numbers].min())
            ratios = [weights[is_used] / each.weighing.weights[is_used] for each in entries]
            if all(ratio.max() > _ALIKE * ratio.min() for ratio in ratios):
                weighing = Weighing(kind, weights * is_used)
                labels = self.partition(weighing.transform(self.Z), count)
                # Any odd shape gains from more Gaussians, so further clusters must lie apart.
                is_mixture = not entries or labels.max() <= entries[0].labels.max()
                merit = self.merit(labels, is_used, is_mixture) - _MARGIN * len(entries)
                entries.append(_Entry(weighing, labels, merit))
            return max(entries, key=lambda each: each.merit)

        best = enter("standard", standard)
        if not numbers.any():
            return best
        enter("none", self.measured.deviations)
        low, high = np.quantile(self.Z, [0.005, 0.995], axis=0)
        labels = enter("range", 1 / (high - low).clip(1)).labels
        scatters = Moments.of(self.Z, labels, int(labels.max()) + 1, "diagonal").scatters
        variances = scatters.sum(axis=0) / len(self.Z) + self.floor + 1e-6
        is_spread = self.Z.var(axis=0) > 1e-6  # but for stray rows, a column may be constant
        return enter("within", np.where(is_spread, variances.clip(max=1) ** -0.5, standard))


def _are_measured(measured: Measurements) -> BoolArray:
    """Whether each feature is a number with over two values; filled gaps aside."""
    values = measured.values
    graded = ((np.fmin.reduce(values) < values) & (values < np.fmax.reduce(values))).any(axis=0)
    return np.asarray(graded & (np.arange(len(graded)) < len(measured.columns.numbers)))


def _share_a_scale(measured: Measurements) -> bool:
    """Whether many columns span the same range, as pixels do, and none leaves it."""
    lows, highs = np.fmin.reduce(measured.values), np.fmax.reduce(measured.values)
    is_full = (lows == np.fmin.reduce(lows)) & (highs == np.fmax.reduce(highs))
    return bool((is_full & _are_measured(measured)).sum() >= max(8, len(lows) / 2))
