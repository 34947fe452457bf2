"""Classifiers that learn from one fold's training rows in many subsets of columns at once."""

from typing import Protocol

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.features.selection.spreads import Spreads
from patrec.kernels.subset_gaussians import subset_discriminants
from patrec.kernels.subset_plan import Plan
from patrec.kernels.subset_votes import subset_votes
from patrec.stats.parameters import checked_priors
from patrec.stats.scaling import Scaling


class Fold(Protocol):
    n_classes: int

    def posteriors(self, plan: Plan, rows: slice) -> Array:
        """Subsets × classes × these test rows."""

    def decisions(self, plan: Plan, rows: slice) -> Array:
        """Subsets × these test rows: the most probable class."""

    def work(self, width: float) -> float:
        """Roughly the nanoseconds for one test row and one more column beside `width` others."""


class NeighbourFold:
    """The vote of k neighbours by Euclidean distance."""

    def __init__(
        self, X: FloatArray, labels: IntArray, n_classes: int, tests: FloatArray, k: int
    ) -> None:
        # From one of the rows and in a power of two, so that whole numbers stay exact in float32.
        unit = 2.0 ** (np.frexp(np.ptp(X, axis=0).max())[1] - 20)
        self.training, self.tests = (
            np.ascontiguousarray(((rows - X[0]) / unit).clip(-1e15, 1e15).T, np.float32)
            for rows in (X, tests)
        )
        self.labels, self.n_classes = np.array(labels, np.int64), n_classes
        self.k = min(k, len(labels))

    def posteriors(self, plan: Plan, rows: slice) -> Array:
        tests = self.tests[:, rows]
        votes = subset_votes(plan, self.training, self.labels, self.n_classes, tests, self.k)
        votes /= self.k
        return votes

    def decisions(self, plan: Plan, rows: slice) -> Array:
        return np.asarray(self.posteriors(plan, rows).argmax(axis=1))

    def work(self, width: float) -> float:
        return 20 * self.k + 0.15 * len(self.labels) + 5 * self.n_classes


def shuffled_neighbours(
    X: FloatArray, labels: IntArray, n_classes: int, tests: FloatArray, k: int
) -> Fold:
    """Unshuffled, the first class of a file that is sorted by class wins every tie."""
    order = np.random.default_rng(0).permutation(len(X))
    return NeighbourFold(X[order], labels[order], n_classes, tests, k)


class GaussianFold:
    """Bayes' rule with the densities of `GaussianBayes`. `is_biased` divides the scatter by n."""

    def __init__(
        self,
        X: FloatArray,
        labels: IntArray,
        n_classes: int,
        tests: FloatArray,
        covariance: str,
        pooling: float,
        shrinkage: float,
        priors: object = None,
        is_biased: bool = False,
    ) -> None:
        scaling, self.n_classes = Scaling.standardising(X), n_classes
        X = np.ascontiguousarray(scaling.transform(X))
        self.spreads = Spreads(X, labels, n_classes, covariance, pooling, shrinkage)
        self.tests = np.ascontiguousarray(scaling.transform(tests).clip(-1e50, 1e50).T)
        counts = self.spreads.counts
        sizes = counts if self.spreads.n_matrices > 1 else np.array([len(X)])
        freedom = sizes - (1 if self.spreads.n_matrices > 1 else np.count_nonzero(counts))
        self.factors = (freedom.clip(1) / sizes.clip(1))[:, None, None] if is_biased else 1.0
        with np.errstate(divide="ignore"):  # a fold may lack a class
            self.log_priors = np.log(checked_priors(priors, counts) * (counts > 0))

    def posteriors(self, plan: Plan, rows: slice) -> Array:
        joint = self._discriminants(plan, rows, decide=False)
        joint -= joint.max(axis=1, keepdims=True)
        np.exp(np.maximum(joint, -100, out=joint), out=joint)  # what underflows is slow
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def decisions(self, plan: Plan, rows: slice) -> Array:
        return self._discriminants(plan, rows, decide=True)[:, 1]

    def _discriminants(self, plan: Plan, rows: slice, decide: bool) -> FloatArray:
        (means, covariances), tests = self.spreads.of(plan.columns), self.tests[plan.columns, rows]
        covariances *= self.factors
        return subset_discriminants(plan, means, covariances, self.log_priors, tests, decide)

    def work(self, width: float) -> float:
        return 15 * self.n_classes + self.spreads.n_matrices * width * (0.3 + width / 200)
