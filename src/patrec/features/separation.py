"""How well a set of features keeps the classes apart."""

from typing import Any

import numpy as np
from sklearn.utils import check_X_y

from patrec.features.selection.criteria import (
    SHRINKAGE,
    class_pairs,
    criterion_judge,
    require_criterion,
)
from patrec.kernels.pool import single_blas_thread
from patrec.stats.gaussian import Moments
from patrec.stats.overlap import GaussianPair
from patrec.stats.scatter import Scatter
from patrec.stats.validation import encode_labels, require


def separability(X: Any, y: Any, criterion: str = "scatter") -> float:
    """The larger, the better the classes are kept apart.

    Parameters
    ----------
    criterion
        "scatter" is tr(Sw⁻¹Sb), "determinant" ln(|St| / |Sw|) and "trace_ratio" tr Sb / tr Sw.
        "bhattacharyya", "chernoff" (at its best s) and "divergence" are distances between Gaussian
        classes, averaged over the pairs with weights Pᵢ·Pⱼ. "entropy" is the bits by which the
        entropy of the Gaussian posteriors lies below that of the priors.

    Examples
    --------
    Variances of 2, and means 4 apart: Δ² = 8.

    >>> X, y = [[0], [2], [4], [6]], ["low", "low", "high", "high"]
    >>> [round(separability(X, y, name), 6) for name in ("scatter", "bhattacharyya", "divergence")]
    [4.0, 1.0, 8.0]
    """
    require_criterion(criterion)
    X, y = check_X_y(X, y, dtype=np.float64, order="C")
    classes, labels = encode_labels(y)
    require(len(classes) > 1, "All rows are of one class, so there is nothing to keep apart.")
    if criterion in ("scatter", "determinant", "trace_ratio"):
        found = Scatter.of(X, labels).criteria()
        values = {"scatter": found.trace, "determinant": np.log(found.determinant_ratio)}
        return float(values.get(criterion, found.trace_ratio))
    if criterion == "entropy":
        with single_blas_thread():
            judge = criterion_judge(criterion, X, labels, [range(X.shape[1])], 1)
            return float(judge.scores([(0,)])[0])
    moments = Moments.standardising(X, labels, len(classes), "full")[1]
    means, covariances = moments.means, moments.covariances(0, SHRINKAGE)
    total = 0.0
    for i, j, weight in zip(*class_pairs(moments.counts), strict=True):
        pair = GaussianPair.of(means[i], covariances[i], means[j], covariances[j])
        total += weight * _distance(pair, criterion)
    return float(total)


def _distance(pair: GaussianPair, criterion: str) -> float:
    if criterion == "divergence":  # ∫ (p₁ − p₂)·ln(p₁ / p₂)
        ratios = pair.ratios
        return float((ratios + 1 / ratios - 2 + pair.offsets**2 * (1 + 1 / ratios)).sum() / 2)
    return pair.chernoff(pair.tightest()) if criterion == "chernoff" else pair.bhattacharyya()
