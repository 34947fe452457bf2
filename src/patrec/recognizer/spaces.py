"""The coordinates in which the methods see the rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from patrec.arrays import FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.recognizer.metric import Metric
from patrec.stats.gaps import GapFilling
from patrec.stats.power import PowerTransform
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import GuardedScaling

_MOST_DONORS = 2000
_ROWS_TO_LEARN = 10_000
_WIDE = 200  # more columns than this are too many for a covariance matrix


class Views(NamedTuple):
    """The same rows in each space. "Whitened" is by `LocalWhitening`."""

    standard: FloatArray  # standardised, with the gaps filled
    marked: FloatArray  # standard, and a mark for each gap in the columns that had some in training
    compact: FloatArray  # standard, or its principal components if it is wide
    whitened: FloatArray  # standard, whitened
    weighted: FloatArray  # standard, times each column's relevance, whitened, stretched
    reshaped: FloatArray  # power-transformed, times each column's relevance, whitened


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
    def fit(cls, X: FloatArray, labels: IntArray, seed: int, n_jobs: int | None) -> Self:
        scaling, gap_rates = GuardedScaling.fit(X), np.isnan(X).mean(axis=0)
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
            Metric.fit(X, labels, even, 0.1, n_jobs),
            Metric.fit(X, labels, relevance, 0.3, n_jobs, stretched=True),
            Metric.fit(power.transform(X), labels, relevance, 0.3, n_jobs),
        )

    def views(self, X: FloatArray, n_jobs: int | None, donor: int | None = None) -> Views:
        standard = self.filling.transform(_rounded(self.scaling.transform(X)), donor, n_jobs)
        marks = np.isnan(X[:, self.gap_rates > 0])
        return Views(
            standard,
            np.hstack([standard, marks]) if marks.size else standard,
            standard if self.axes is None else standard @ self.axes.T,
            self.whitened.transform(standard),
            self.weighted.transform(standard),
            self.reshaped.transform(self.power.transform(standard)),
        )


def _rounded(X: FloatArray) -> FloatArray:
    """Without the last digits, which differ with a column's unit and would break ties."""
    return np.round(X * 2.0**20) / 2.0**20


def _relevance(X: FloatArray, labels: IntArray, seed: int, n_jobs: int | None) -> FloatArray:
    trees = ExtraTrees(int(np.clip(400_000 // len(X), 40, 200)), random_state=seed, n_jobs=n_jobs)
    importances = trees.fit(X, labels).feature_importances_
    return np.asarray((importances * X.shape[1] + 1e-6) ** 0.6)
