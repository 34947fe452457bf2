"""Support vector machines on given distances, for samples that are no vectors."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside
from patrec.kernels.pool import blocks
from patrec.stats.validation import require

MOST_SAMPLES = 8000  # whose kernel matrix takes half a gigabyte
_MOST_STEPS = 1_000_000  # for a pair of classes


@dataclass(frozen=True, eq=False)
class Margins:
    """A machine for each pair of classes, with the kernel exp(−rate·distance), solved by LIBSVM.

    The support samples stand class by class. Row j of `coefficients` has their weights against
    class j, and `biases[i, j]` is that of class i against class j.
    """

    rate: float
    sizes: IntArray  # the support samples of each class
    coefficients: FloatArray
    biases: FloatArray

    @classmethod
    def fit(
        cls, distances: FloatArray, labels: IntArray, C: float, gamma: float
    ) -> tuple[Self, IntArray]:
        """Also gives the support samples. The rate is `gamma` over the median distance."""
        from sklearn.svm import SVC  # here, or every command would wait

        some = distances[:: 1 + len(labels) // 300]
        apart = some[some > 1e-9 * some.max()]
        rate = gamma / float(np.median(apart)) if len(apart) else gamma
        kernel = np.multiply(distances, -rate, dtype=np.float64)
        solver, count = SVC(C=C, kernel="precomputed", max_iter=_MOST_STEPS), int(labels.max()) + 1
        np.exp(kernel, out=kernel)
        if 2 * count <= len(labels):
            aside(solver.fit, kernel, labels)
        else:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")
                aside(solver.fit, kernel, labels)
        sign = -1 if count == 2 else 1  # scikit-learn turns a single machine round
        is_rival = np.arange(count) != labels[solver.support_, None]
        coefficients, biases = np.zeros(is_rival.shape), np.zeros((count, count))
        coefficients[is_rival] = np.abs(solver.dual_coef_.T).ravel()
        biases[np.triu_indices(count, 1)] = sign * solver.intercept_
        sizes = solver.n_support_.astype(np.int64)
        return cls(rate, sizes, coefficients.T.copy(), biases - biases.T), solver.support_

    def scores(self, distances: FloatArray) -> FloatArray:
        """Each class's smallest margin against any other, from the distances to the support."""
        count, ends = len(self.sizes), np.cumsum(self.sizes)
        members = [*map(slice, ends - self.sizes, ends)]
        scores = np.empty((len(distances), count))
        for block in blocks(len(distances), 1 + 2**20 // count**2):
            kernel = np.exp(np.multiply(distances[block], -self.rate, dtype=np.float64))
            pulls = np.stack([kernel[:, own] @ self.coefficients[:, own].T for own in members], 1)
            margins = pulls - pulls.swapaxes(1, 2) + self.biases
            margins[:, np.arange(count), np.arange(count)] = np.inf
            scores[block] = margins.min(axis=2)
        return scores


def require_solvable(C: Any, gamma: Any, labels: IntArray, noun: str) -> None:
    for name, value in ("C", C), ("gamma", gamma):
        is_number = isinstance(value, Real)
        require(is_number and 0 < float(value) < np.inf, f"{name} must be a number above 0.")
    require(labels.any(), "An SVM needs two classes or more, but the data has 1 class.")
    require(
        len(labels) <= MOST_SAMPLES,
        f"{len(labels):,} {noun}s are over this SVM's limit of {MOST_SAMPLES:,}. Take a sample.",
    )
