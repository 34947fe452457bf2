"""The separability criteria as judges of subsets."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from patrec.arrays import FloatArray, IntArray
from patrec.features.selection.folds import Fold, GaussianFold
from patrec.features.selection.judge import Groups, Judge, Subset, plans_for, width_of
from patrec.features.selection.spreads import Spreads
from patrec.features.selection.validated import Validated
from patrec.kernels.pool import parallel_map
from patrec.kernels.subset_plan import Plan
from patrec.kernels.subset_terms import Terms, subset_criteria
from patrec.stats.overlap import GaussianPair
from patrec.stats.scaling import Scaling
from patrec.stats.scatter import class_offsets
from patrec.stats.validation import require

# No subset scores above a set that holds it.
MONOTONE = ("scatter", "determinant", "bhattacharyya", "chernoff", "divergence")
CRITERIA = (*MONOTONE, "trace_ratio", "entropy")
SHRINKAGE = 1e-6  # makes every covariance invertible, and in the same way for every subset
_MOST_ENTRIES = 2**25
_MOST_COLUMNS_FOR_S = 200


def require_criterion(criterion: object) -> None:
    require(
        isinstance(criterion, str) and criterion in CRITERIA,
        f"criterion must be one of {', '.join(CRITERIA)}. A classifier is given as `estimator`.",
    )


def criterion_judge(
    criterion: str, X: FloatArray, labels: IntArray, groups: Groups, n_jobs: int | None
) -> Judge:
    if criterion == "trace_ratio":
        return TraceRatio(X, labels, groups)
    if criterion == "entropy":
        fold = GaussianFold(X, labels, int(labels.max()) + 1, X, "full", 0, SHRINKAGE)
        before = entr(np.bincount(labels) / len(labels)).sum()

        def bits(fold: Fold, plan: Plan, rows: slice, _: IntArray) -> FloatArray:
            return np.asarray((before - entr(fold.posteriors(plan, rows)).sum(axis=1)) / np.log(2))

        return Validated([(fold, labels)], groups, bits, n_jobs)
    return Monotone(criterion, X, labels, groups, n_jobs)


def class_pairs(counts: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
    """The two classes of each pair, and its weight: Pᵢ·Pⱼ, scaled to sum to 1."""
    first, second = np.triu_indices(len(counts), 1)
    weights = counts[first] * (counts[second] / counts.sum())
    return first, second, weights / weights.sum()


class TraceRatio:
    """tr Sb / tr Sw, in the features' own units."""

    def __init__(self, X: FloatArray, labels: IntArray, groups: Groups) -> None:
        X = (X - X[0]) / (np.ptp(X, axis=0).max() or 1)
        squares = np.array([np.square(part).sum(axis=0) for part in class_offsets(X, labels)])
        self.traces = np.array([squares[:, list(group)].sum(axis=1) for group in groups])

    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        within, between = np.transpose([self.traces[list(each)].sum(axis=0) for each in subsets])
        return np.asarray(between / np.maximum(within, 1e-12 * between + 1e-300))

    def work(self, size: int) -> float:
        return 1e4


class Monotone:
    """The criteria that are sums of `Terms`."""

    def __init__(
        self, criterion: str, X: FloatArray, labels: IntArray, groups: Groups, n_jobs: int | None
    ) -> None:
        self.criterion, self.groups, self.n_jobs = criterion, groups, n_jobs
        count = int(labels.max()) + 1
        covariance = "shared" if criterion in ("scatter", "determinant") else "full"
        X = Scaling.standardising(X).transform(X)
        self.spreads = Spreads(X, labels, count, covariance, 0, SHRINKAGE)
        few = {"scatter": 1, "determinant": 2, "divergence": count}
        self.n_terms = few.get(criterion, count * (count + 1) // 2)
        self.s = self._tightest(X, labels) if criterion == "chernoff" else np.array([0.5])

    def scores(self, subsets: Sequence[Subset]) -> FloatArray:
        def score(plan: Plan) -> FloatArray:
            return subset_criteria(plan, self.terms(plan.columns))

        plans = plans_for(subsets, self.groups, self.work(len(subsets[0])))
        return np.concatenate(parallel_map(score, plans, self.n_jobs))

    def work(self, size: int) -> float:
        columns = width_of(1, self.groups)
        return 1e4 + self.n_terms * columns * (2000 + 3 * width_of(size, self.groups) ** 2)

    def terms(self, columns: IntArray) -> Terms:
        require(
            self.n_terms * len(columns) ** 2 <= _MOST_ENTRIES,
            f"The matrices of {self.criterion} would take over 1 GiB. Choose fewer features"
            + ', or use criterion="scatter"' * (self.n_terms > 2)
            + ".",
        )
        (means, covariances), counts = self.spreads.of(columns), self.spreads.counts
        if self.criterion in ("scatter", "determinant"):
            offsets = means - counts @ means / counts.sum()
            between = (offsets.T * counts) @ offsets / max(counts.sum() - len(counts), 1)
            if self.criterion == "scatter":
                return Terms(covariances, between[None], np.zeros(1))
            both = np.concatenate([covariances + between, covariances])
            return Terms(both, np.zeros_like(both), np.array([1.0, -1]))

        first, second, weights = class_pairs(counts)
        if self.criterion == "divergence":  # Σᵢ tr Σᵢ⁻¹·Σⱼ (Σⱼ − Σᵢ + δδᵀ)·wᵢⱼ/2
            shares = np.zeros((len(counts), len(counts)))
            shares[first, second] = shares[second, first] = weights / 2
            contrasts = np.tensordot(shares - np.diag(shares.sum(axis=1)), covariances, 1)
            for contrast, mean, share in zip(contrasts, means, shares, strict=True):
                contrast += ((means - mean).T * share) @ (means - mean)
            return Terms(covariances, contrasts, np.zeros(len(counts)))

        # s(1 − s)·δᵀΣ⁻¹δ/2 + ln(|Σ| / |Σᵢ|¹⁻ˢ·|Σⱼ|ˢ)/2, with Σ = (1 − s)·Σᵢ + s·Σⱼ
        s, steps = self.s, means[second] - means[first]
        blends = ((1 - s) * covariances[first].T + s * covariances[second].T).T
        contrasts = (steps.T * weights * s * (1 - s) / 2).T[:, :, None] * steps[:, None]
        own = np.bincount(np.r_[first, second], np.r_[weights * (1 - s), weights * s])
        return Terms(
            np.concatenate([blends, covariances]),
            np.concatenate([contrasts, np.zeros_like(covariances)]),
            np.r_[weights, -own] / 2,
        )

    def _tightest(self, X: FloatArray, labels: IntArray) -> FloatArray:
        """Each pair's best s for all the features; of very many, for those best by themselves."""
        between = np.square(class_offsets(X, labels)[1]).sum(axis=0)
        means, covariances = self.spreads.of(np.argsort(-between)[:_MOST_COLUMNS_FOR_S])
        pairs = (
            GaussianPair.of(means[i], covariances[i], means[j], covariances[j])
            for i, j in zip(*class_pairs(self.spreads.counts)[:2], strict=True)
        )
        return np.array([pair.tightest() for pair in pairs])
