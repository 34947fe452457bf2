"""The coordinates in which the methods see the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.classify.covers.space import square_image_shape
from patrec.kernels.pool import blocks
from patrec.recognizer.metric import Metric
from patrec.stats.gaps import GapFilling
from patrec.stats.magnitudes import Magnitudes
from patrec.stats.power import PowerTransform
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import GuardedScaling, Scaling

_MOST_DONORS = 2000
_ROWS_TO_SCALE = 50_000
_ROWS_TO_LEARN = 10_000
_BRIGHTEST = 1e30
_WIDE = 200  # more columns than this are too many for a covariance matrix


@dataclass(frozen=True)
class Pattern:
    """From standardised rows to the standardised logarithms of their responses' ratios."""

    zero: FloatArray  # where each column's 0 lies in standard units
    magnitudes: Magnitudes
    scaling: Scaling

    @classmethod
    def fit(cls, X: FloatArray, standardising: Scaling) -> Self:
        zero = _rounded(-standardising.mean / standardising.scale)
        magnitudes = Magnitudes.fit(X - zero)
        return cls(zero, magnitudes, Scaling.standardising(magnitudes.pattern(X - zero)))

    def transform(self, X: FloatArray) -> FloatArray:
        return self.scaling.transform(self.magnitudes.pattern(X - self.zero))


@dataclass(frozen=True)
class Logarithms:
    """The responses' logarithms on one scale, so that a change of gain moves each as far.

    Standardising them one by one would magnify the drift of those that vary least.
    """

    pattern: Pattern
    keeps_level: bool
    scaling: Scaling

    @classmethod
    def fit(cls, X: FloatArray, pattern: Pattern, keeps_level: bool) -> Self:
        as_is = Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        own = Scaling.standardising(cls(pattern, keeps_level, as_is).transform(X))
        shared = pattern.magnitudes.columns
        scale = np.where(shared, np.median(own.scale[shared]) if shared.any() else 1, own.scale)
        return cls(pattern, keeps_level, Scaling(own.mean, scale))

    def transform(self, X: FloatArray) -> FloatArray:
        magnitudes, X = self.pattern.magnitudes, X - self.pattern.zero
        X = X if self.keeps_level else magnitudes.without_level(X)
        return self.scaling.transform(magnitudes.logarithms(X))


@dataclass(frozen=True)
class Spaces:
    scaling: GuardedScaling
    filling: GapFilling
    gap_rates: FloatArray
    axes: FloatArray | None
    power: PowerTransform
    whitened: Metric
    weighted: Metric
    reshaped: Metric

    @classmethod
    def fit(
        cls, X: FloatArray, labels: IntArray, seed: int, n_jobs: int | None, whitens: bool = True
    ) -> Self:
        """Unless it `whitens`, the metrics only weigh the columns, and hold no matrix."""
        scaling = GuardedScaling.fit(X[sample_rows(labels, _ROWS_TO_SCALE, seed)])
        gap_rates = np.isnan(X).mean(axis=0)
        rows = sample_rows(labels, _ROWS_TO_LEARN, seed)
        X, labels = _rounded(scaling.transform(X[rows])), labels[rows]
        filling = GapFilling(X[sample_rows(labels, _MOST_DONORS, seed)])
        X = filling.transform(X, n_jobs=n_jobs)
        axes = None
        if X.shape[1] > _WIDE:
            count = int(np.clip(len(X) // 4, 1, _WIDE // 2))
            axes = randomized_svd(X - X.mean(axis=0), count, n_iter=2, random_state=seed)[2]
        power = PowerTransform.fit(X)
        even = np.ones(X.shape[1])
        relevance = _relevance(X, labels, seed, n_jobs) if np.ptp(labels) else even
        return cls(
            scaling,
            filling,
            gap_rates,
            axes,
            power,
            Metric.fit(X, labels, even, 0.1 if whitens else 1, n_jobs),
            Metric.fit(X, labels, relevance, 0.3 if whitens else 1, n_jobs, stretched=True),
            Metric.fit(power.transform(X), labels, relevance, 0.3 if whitens else 1, n_jobs),
        )

    @cached_property
    def pattern(self) -> Pattern:
        """Worked out anew after loading, so a change to it would change saved models' answers."""
        return Pattern.fit(np.nan_to_num(self.filling.donors), self.scaling.scaling)

    @cached_property
    def logarithms(self) -> Logarithms:
        """Like `pattern`, not stored."""
        return Logarithms.fit(np.nan_to_num(self.filling.donors), self.pattern, keeps_level=True)

    @cached_property
    def log_ratios(self) -> Logarithms:
        """Like `pattern`, not stored."""
        return Logarithms.fit(np.nan_to_num(self.filling.donors), self.pattern, keeps_level=False)

    @cached_property
    def are_images(self) -> bool:
        """Like `pattern`, not stored."""
        return square_image_shape(self.unscaled(np.nan_to_num(self.filling.donors))) is not None

    def unscaled(self, standard: FloatArray) -> FloatArray:
        """Back in the columns' own units, for values within the fences."""
        scaling = self.scaling.scaling
        return np.asarray(scaling.mean + standard * np.nan_to_num(scaling.scale, posinf=0))

    def views(self, X: FloatArray, n_jobs: int | None, donor: int | None = None) -> "Views":
        standard = np.empty(X.shape)
        for block in blocks(len(X), 1 + 2**20 // X.shape[1]):
            scaled = _rounded(self.scaling.transform(X[block]))
            standard[block] = self.filling.transform(scaled, donor, n_jobs)
        return Views(self, standard, np.isnan(X), X)


@dataclass(frozen=True)
class Views:
    """The same rows in each space, worked out when first asked for."""

    spaces: Spaces
    standard: FloatArray  # standardised, with the gaps filled
    gaps: BoolArray
    given: FloatArray

    @cached_property
    def marked(self) -> FloatArray:
        """Standard, and a mark for each gap in the columns that had some in training."""
        marks = self.gaps[:, self.spaces.gap_rates > 0]
        return np.hstack([self.standard, marks]) if marks.size else self.standard

    @cached_property
    def unfilled(self) -> FloatArray:
        """Standard, with the gaps left as they are."""
        return np.where(self.gaps, np.nan, self.standard)

    @cached_property
    def bits(self) -> FloatArray:
        """Patterns of ±1 or 0/1, as ±1. Gaps stay gaps, which favour no prototype."""
        is_on = self.spaces.unscaled(self.standard) > 0.5
        return np.where(self.gaps, np.nan, np.where(is_on, 1.0, -1.0))

    @cached_property
    def compact(self) -> FloatArray:
        """Standard, or its principal components if it is wide."""
        return self._narrowed(self.standard)

    @cached_property
    def pattern(self) -> FloatArray:
        """The ratios of the responses, whatever their level; narrowed as `compact` is."""
        return self._narrowed(self.spaces.pattern.transform(self.standard))

    @cached_property
    def logarithms(self) -> FloatArray:
        """Of the responses, all on one scale; narrowed as `compact` is."""
        return self._narrowed(self.spaces.logarithms.transform(self.standard))

    @cached_property
    def log_ratios(self) -> FloatArray:
        """As `logarithms`, whatever the responses' level."""
        return self._narrowed(self.spaces.log_ratios.transform(self.standard))

    @cached_property
    def whitened(self) -> FloatArray:
        """Locally whitened."""
        return self.spaces.whitened.transform(self.standard)

    @cached_property
    def weighted(self) -> FloatArray:
        """Times each column's relevance, locally whitened, and stretched across the boundaries."""
        return self.spaces.weighted.transform(self.standard)

    @cached_property
    def pixels(self) -> FloatArray:
        """Images as they were given, since their pixels share a scale. Other rows, `weighted`."""
        if not self.spaces.are_images:
            return self.weighted
        filled = np.where(self.gaps, self.spaces.unscaled(self.standard), self.given)
        return filled.clip(-_BRIGHTEST, _BRIGHTEST)

    @cached_property
    def reshaped(self) -> FloatArray:
        """Power-transformed, times each column's relevance, and locally whitened."""
        return self.spaces.reshaped.transform(self.spaces.power.transform(self.standard))

    def sample(self, labels: IntArray, most: int | None, seed: int) -> tuple["Views", IntArray]:
        """About `most` of the rows, and their labels."""
        if most is None or len(labels) <= most:
            return self, labels
        rows = sample_rows(labels, most, seed)
        return Views(self.spaces, self.standard[rows], self.gaps[rows], self.given[rows]), labels[
            rows
        ]

    def _narrowed(self, X: FloatArray) -> FloatArray:
        return X if self.spaces.axes is None else X @ self.spaces.axes.T


def _rounded(X: FloatArray) -> FloatArray:
    """Without the last digits, which differ with a column's unit and would break ties."""
    return np.round(X * 2.0**20) / 2.0**20


def _relevance(X: FloatArray, labels: IntArray, seed: int, n_jobs: int | None) -> FloatArray:
    trees = ExtraTrees(int(np.clip(400_000 // len(X), 40, 200)), random_state=seed, n_jobs=n_jobs)
    importances = trees.fit(X, labels).feature_importances_
    return np.asarray((importances * X.shape[1] + 1e-6) ** 0.6)
