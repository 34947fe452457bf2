"""Bayes' rule with one Gaussian density for each class."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.bayes import BayesClassifier
from patrec.classify.bayes import tempered as tempered
from patrec.kernels.gaussian import Frame, Scores, log_densities
from patrec.kernels.left_out import LeftOut
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.posteriors import most_probable, to_log_posteriors
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.parameters import checked_priors
from patrec.stats.plain_input import validate_quickly
from patrec.stats.validation import require, validate_new

POOLINGS = (0.0, 0.3, 0.7, 1.0)
SHRINKAGES = (0.001, 0.03, 0.3)
_ROWS_TO_CHOOSE = 640
# Multiples of the golden ratio spread evenly over [0, 1), and fall in step with no order of rows.
_PLACES = np.sort(np.arange(_ROWS_TO_CHOOSE) * (5**0.5 - 1) / 2 % 1)
_LEAST_GAIN = 0.1  # in the summed Brier score, where one confident error counts 2
_FAR = 1e100


class GaussianBayes(BayesClassifier):
    """The quadratic, linear or naive Gaussian classifier.

    Each class's covariance is moved toward the pooled covariance (`pooling`), and then toward the
    diagonal of that (`shrinkage`). So constant and collinear features work, as do classes with
    fewer samples than features, and no result depends on the features' units.

    Parameters
    ----------
    covariance
        "full" for each class, one "shared" by all, or "diagonal" for each class.
    pooling, shrinkage
        From 0 to 1, or "auto" to choose by leaving one row out. Both 0 is the textbook estimate.
    priors
        Class probabilities in the order of `classes_`; by default, the training data's shares.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    means_, covariances_, priors_
        In the original units. One covariance if shared; only the variances if diagonal.
    pooling_, shrinkage_
        The values used.

    Examples
    --------
    >>> model = GaussianBayes().fit([[-3], [-2], [-1], [1], [2], [3]], list("aaabbb"))
    >>> model.predict_proba([[0]])
    array([[0.5, 0.5]])
    """

    def __init__(
        self,
        covariance: Literal["full", "shared", "diagonal"] = "full",
        *,
        pooling: float | Literal["auto"] = "auto",
        shrinkage: float | Literal["auto"] = "auto",
        priors: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.covariance = covariance
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require(
            self.covariance in ("full", "shared", "diagonal"),
            'covariance must be "full", "shared" or "diagonal".',
        )
        for value in self.pooling, self.shrinkage:
            require(
                value == "auto" or (not isinstance(value, str) and 0 <= value <= 1),
                'pooling and shrinkage must be "auto" or from 0 to 1.',
            )
        X, self.classes_, labels = validate_quickly(self, X, y)
        with single_blas_thread() if X.size > 2**14 else nullcontext():
            self.scaling_, moments = Moments.standardising(
                X, labels, len(self.classes_), self.covariance
            )
            self.priors_ = checked_priors(self.priors, moments.counts)
            self.pooling_, self.shrinkage_, self.factors_ = self._choose(X, labels, moments)
        self.scaled_means_ = moments.means
        return self

    @property
    def means_(self) -> FloatArray:
        return self.scaled_means_ * self.scaling_.scale + self.scaling_.mean

    @property
    def covariances_(self) -> FloatArray:
        if self.factors_.ndim == 2:
            return (self.scaling_.scale / self.factors_) ** 2
        roots = self.scaling_.scale[:, None] * np.linalg.inv(self.factors_)
        return roots @ roots.transpose(0, 2, 1)

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        X = validate_new(self, X).clip(-_FAR, _FAR)
        X = self.scaling_.transform(X)
        scaled = class_log_densities(X, self.scaled_means_, self.factors_, self.n_jobs)
        scaled -= np.log(self.scaling_.scale).sum()
        return scaled

    def predict_log_proba(self, X: Any) -> FloatArray:
        return self._for_rows(X, lambda joint: to_log_posteriors(joint).T)

    def predict(self, X: Any) -> Array:
        best = self._for_rows(X, most_probable)
        return np.asarray(self.classes_[best])

    def _for_rows(self, X: Any, reduce: Callable[[FloatArray], Array]) -> Array:
        X = validate_new(self, X)
        frame = Frame(self.scaling_.mean, 1 / self.scaling_.scale, _FAR)
        scores = discriminants(self.scaled_means_, self.factors_, self._log_priors())
        return scores.for_rows(X, reduce, self.n_jobs, frame)

    def _choose(
        self, X: FloatArray, labels: IntArray, moments: Moments
    ) -> tuple[float, float, FloatArray]:
        """Pooling, shrinkage and their factors: go downhill on the leave-one-out Brier score.

        That score is smoother than the count of errors. The path starts amid the grid, or at its
        cautious end if the rows are few for the features.
        """
        poolings = POOLINGS if self.pooling == "auto" else (self.pooling,)
        shrinkages = SHRINKAGES if self.shrinkage == "auto" else (self.shrinkage,)
        poolings = (1.0,) if self.covariance == "shared" else poolings
        here = (len(poolings) - 1) // 2, len(shrinkages) // 2
        if len(X) - len(moments.counts) < 4 * X.shape[1]:
            here = len(poolings) // 2, len(shrinkages) - 1
        factors = inverse_factors(moments.covariances(poolings[here[0]], shrinkages[here[1]]))
        rows = np.arange(len(X)) if len(X) <= len(_PLACES) else (_PLACES * len(X)).astype(np.intp)
        rows = rows[moments.counts[labels[rows]] > 1]
        if len(poolings) == len(shrinkages) == 1 or not len(rows):
            return poolings[here[0]], shrinkages[here[1]], factors
        judged = self.scaling_.transform(X[rows])
        left_out = LeftOut(judged, labels[rows], moments.counts, moments.means)

        def score(place: tuple[int, int], factors: FloatArray) -> float:
            pooling, kept = poolings[place[0]], 1.0 - shrinkages[place[1]]
            return left_out.brier(factors, kept * (1 - pooling), kept * pooling, self.n_jobs)

        least, seen = score(here, factors), {here}
        for step in (0, -1), (0, 1), (-1, 0), (1, 0), (0, -1), (0, 1):
            while (there := (here[0] + step[0], here[1] + step[1])) not in seen:
                if not (0 <= there[0] < len(poolings) and 0 <= there[1] < len(shrinkages)):
                    break
                seen.add(there)
                tried = inverse_factors(
                    moments.covariances(poolings[there[0]], shrinkages[there[1]])
                )
                if not (brier := score(there, tried)) < least - _LEAST_GAIN:
                    break
                here, least, factors = there, brier, tried
        return poolings[here[0]], shrinkages[here[1]], factors


def discriminants(means: FloatArray, factors: FloatArray, log_priors: FloatArray) -> Scores:
    """ln (prior · density), but for a term common to all classes. Shared, they are linear."""
    if len(factors) == len(means):
        return Scores.gaussian(means, factors, log_priors)
    whitened = means @ factors[0].T
    return Scores.linear(whitened @ factors[0], log_priors - (whitened * whitened).sum(axis=1) / 2)


def class_log_densities(
    X: FloatArray, means: FloatArray, factors: FloatArray, n_jobs: int | None
) -> FloatArray:
    """As `log_densities`; but a factor shared by all classes is applied to each row only once."""
    if len(factors) == len(means):
        return log_densities(X, means, factors, n_jobs)
    whitener = factors[0].T
    densities = log_densities(X @ whitener, means @ whitener, np.ones_like(means), n_jobs)
    densities += np.log(whitener.diagonal()).sum()
    return densities


def log_posteriors(X: FloatArray, moments: Moments, pooling: float, shrinkage: float) -> FloatArray:
    """ln P(class | x) for one setting, without the cost of fitting an estimator for each."""
    factors = inverse_factors(moments.covariances(pooling, shrinkage))
    with np.errstate(divide="ignore"):  # a fold may lack a class
        scores = discriminants(moments.means, factors, np.log(moments.counts))
    return scores.for_rows(X, lambda joint: to_log_posteriors(joint).T, 1)
