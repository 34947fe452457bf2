"""Bhattacharyya's and Chernoff's bounds on the Bayes error of Gaussian classes."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_X_y

from patrec.arrays import Array, FloatArray
from patrec.stats.gaussian import Moments, is_positive_definite
from patrec.stats.overlap import GaussianPair
from patrec.stats.parameters import checked_array, checked_priors
from patrec.stats.settings import require_number
from patrec.stats.validation import encode_labels, require


@dataclass(frozen=True)
class ErrorBounds:
    """The least error that any classifier can make lies below `chernoff` ≤ `bhattacharyya`.

    Each is the sum of its column in `pairs`, but at most 1. That table has a row for each pair of
    classes: `first`, `second`, `bhattacharyya_distance`, `bhattacharyya_bound`, the `s` of the
    tightest Chernoff bound, the `chernoff_distance` there, and `chernoff_bound`.
    """

    bhattacharyya: float
    chernoff: float
    pairs: pd.DataFrame


def bhattacharyya_distance(mean1: Any, covariance1: Any, mean2: Any, covariance2: Any) -> float:
    """−ln ∫ √(p₁·p₂) for two Gaussians. With equal covariances it is Δ²/8.

    >>> bhattacharyya_distance([0, 0], np.eye(2), [4, 0], np.eye(2))
    2.0
    """
    return chernoff_distance(mean1, covariance1, mean2, covariance2, 0.5)


def chernoff_distance(
    mean1: Any, covariance1: Any, mean2: Any, covariance2: Any, s: float | None = None
) -> float:
    """−ln ∫ p₁ˢ·p₂¹⁻ˢ for two Gaussians; by default at the s that makes it largest.

    >>> round(chernoff_distance(0, 1, 4, 1, s=0.25), 6)  # s(1 − s)·Δ²/2
    1.5
    """
    means, covariances = _checked([mean1, mean2], [covariance1, covariance2])
    pair = GaussianPair.of(means[0], covariances[0], means[1], covariances[1])
    if s is not None:
        require_number("s", s, zero=True, most=1)
    return pair.chernoff(pair.tightest() if s is None else s)


def gaussian_error_bounds(means: Any, covariances: Any, priors: Any = None) -> ErrorBounds:
    """From a mean and a covariance for each class. The priors are equal by default.

    >>> round(gaussian_error_bounds([0, 4], [1, 1]).bhattacharyya, 4)  # ½·e⁻², above Φ(−2)
    0.0677
    """
    means, covariances = _checked(means, covariances)
    priors = checked_priors(priors, np.ones(len(means)))
    return _bounds(np.arange(len(means)), means, covariances, priors)


def error_bounds(X: Any, y: Any, priors: Any = None, *, shrinkage: float = 0.0) -> ErrorBounds:
    """From labelled samples, taking each class to be the Gaussian of its moments.

    They are estimates: too low where samples are few, and no bounds if a class is far from
    Gaussian. `priors` are in the order of the sorted classes, and by default their shares.
    `shrinkage`, from 0 to 1, moves the covariances toward the pooled variances.

    >>> round(error_bounds([[-1], [0], [1], [3], [4], [5]], list("aaabbb")).chernoff, 4)
    0.0677
    """
    require_number("shrinkage", shrinkage, zero=True, most=1)
    X, y = check_X_y(X, y, dtype=np.float64)
    classes, labels = encode_labels(y)
    require(len(classes) > 1, "Error bounds need at least two classes.")
    moments = Moments.standardising(X, labels, len(classes), "full")[1]
    fewest = moments.counts.argmin()
    require(
        shrinkage > 0 or moments.counts[fewest] > X.shape[1],
        f'Class "{classes[fewest]}" has too few rows for a covariance: it needs more than the '
        f"{X.shape[1]:,} features. Pass shrinkage=0.3, for example, or use fewer features.",
    )
    priors = checked_priors(priors, moments.counts)
    return _bounds(classes, moments.means, moments.covariances(0, shrinkage), priors)


def _checked(means: Any, covariances: Any) -> tuple[list[FloatArray], list[FloatArray]]:
    require(
        all(hasattr(each, "__len__") for each in (means, covariances))
        and len(means) == len(covariances) > 1,
        "Give a mean and a covariance for each of at least two classes.",
    )
    width = max(np.size(next(iter(means))), 1)
    means = [checked_array("Each mean", each, (width,)) for each in means]
    covariances = [checked_array("Each covariance", each, (width, width)) for each in covariances]
    require(
        all(map(is_positive_definite, covariances)),
        "Each covariance must be symmetric and positive definite.",
    )
    return means, covariances


def _bounds(classes: Array, means: Any, covariances: Any, priors: FloatArray) -> ErrorBounds:
    def of_pair(i: int, j: int) -> dict[str, Any]:
        pair = GaussianPair.of(means[i], covariances[i], means[j], covariances[j])
        both = priors[i] > 0 and priors[j] > 0
        s = pair.tightest(np.log(priors[i]) - np.log(priors[j])) if both else 0.5
        halfway, tightest = pair.bhattacharyya(), pair.chernoff(s)
        return {
            "first": classes[i],
            "second": classes[j],
            "bhattacharyya_distance": halfway,
            "bhattacharyya_bound": np.sqrt(priors[i] * priors[j]) * np.exp(-halfway),
            "s": s,
            "chernoff_distance": tightest,
            "chernoff_bound": priors[i] ** s * priors[j] ** (1 - s) * np.exp(-tightest),
        }

    pairs = pd.DataFrame([of_pair(*pair) for pair in combinations(range(len(classes)), 2)])
    totals = (
        min(float(pairs[f"{name}_bound"].sum()), 1.0) for name in ("bhattacharyya", "chernoff")
    )
    return ErrorBounds(next(totals), next(totals), pairs)
