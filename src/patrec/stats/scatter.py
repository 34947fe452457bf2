"""The scatter matrices of a partition, and the criteria made from them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside
from patrec.stats.validation import require

_MOST_ENTRIES = 2**26  # of one matrix; two make 1 GiB


class ScatterCriteria(NamedTuple):
    """Each is the larger, the tighter the classes are and the farther apart."""

    trace_ratio: float  # tr Sb / tr Sw
    trace: float  # tr(Sw⁻¹Sb)
    determinant_ratio: float  # |St| / |Sw|


def class_means(X: FloatArray, labels: IntArray) -> FloatArray:
    """For labels 0, 1, 2 …; a class without rows gets zeros."""
    members = csr_array((np.ones(len(X)), (labels, np.arange(len(X)))))
    return np.asarray(members @ X / np.bincount(labels).clip(1)[:, None])


def class_offsets(X: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray]:
    """x − m_j for each row, and √n_j·(m_j − m) for each class 0, 1, 2 …

    Their products with themselves are Sw and Sb, and their sums of squares the traces.
    """
    rows, counts = np.arange(len(X)), np.bincount(labels)
    # Measured from one of its own rows, a class loses no digits to its distance from the others.
    anchors = np.zeros(len(counts), np.intp)
    anchors[labels] = rows
    within = X - X[anchors[labels]]
    means = class_means(within, labels)
    within -= means[labels]
    means += X[anchors] - X[0]
    return within, np.sqrt(counts)[:, None] * (means - counts @ means / len(X))


@dataclass(frozen=True)
class Scatter:
    """Sw = Σ (x − m_j)(x − m_j)ᵀ and Sb = Σ n_j·(m_j − m)(m_j − m)ᵀ: sums, not divided by n.

    >>> scatter = Scatter.of(np.array([[0.0], [2], [10], [12]]), np.array([0, 0, 1, 1]))
    >>> scatter.within, scatter.between.round(9), scatter.total.round(9)
    (array([[4.]]), array([[100.]]), array([[104.]]))
    """

    within: FloatArray
    between: FloatArray

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray) -> Self:
        """For labels 0, 1, 2 …"""
        require(
            X.shape[1] ** 2 <= _MOST_ENTRIES,
            f"Scatter matrices of {X.shape[1]:,} features would take over 1 GiB. "
            "Reduce the features first, by PCA for example.",
        )
        within, between = class_offsets(X, labels)
        return cls(within.T @ within, between.T @ between)

    @property
    def total(self) -> FloatArray:
        return self.within + self.between

    def criteria(self) -> ScatterCriteria:
        """Directions in which nothing varies are left out.

        One in which only the class means vary makes the last two criteria infinite.
        """
        varying = np.flatnonzero(self.total.diagonal() > 0)
        if not len(varying):
            return ScatterCriteria(0.0, 0.0, 1.0)
        cells, scale = np.ix_(varying, varying), np.sqrt(self.total.diagonal()[varying])
        variances, axes = aside(np.linalg.eigh, self.total[cells] / np.outer(scale, scale))
        kept = variances > 1e-12 * variances[-1]
        whitener = axes[:, kept] / np.sqrt(variances[kept]) / scale[:, None]
        # Where St is the identity, Sw has eigenvalues w in [0, 1], and Sw⁻¹Sb has 1/w − 1.
        shares = aside(np.linalg.eigvalsh, whitener.T @ self.within[cells] @ whitener).clip(None, 1)
        shares[shares < 1e-13] = 0
        with np.errstate(divide="ignore", over="ignore"):
            return ScatterCriteria(
                float(self.between.trace() / self.within.trace()),
                float((1 / shares - 1).sum()),
                float((1 / shares).prod()),
            )
