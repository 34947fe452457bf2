"""Bayes' rule with one Gaussian density for each class."""

from itertools import product
from typing import Any, Literal, Self

import numpy as np
from scipy.special import log_softmax

from patrec.arrays import FloatArray, IntArray
from patrec.classify.bayes import BayesClassifier
from patrec.classify.bayes import tempered as tempered
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.gaussian import log_densities
from patrec.kernels.pool import parallel_map, single_blas_thread
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_new, validate_training

POOLINGS = (0.0, 0.3, 0.7, 1.0)
SHRINKAGES = (0.001, 0.03, 0.3)
_ROWS_TO_CHOOSE = 3000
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
        From 0 to 1, or "auto" to choose by cross-validation. Both 0 is the textbook estimate.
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
        X, self.classes_, labels = validate_training(self, X, y)
        self.priors_ = self._checked_priors(np.bincount(labels))
        self.scaling_ = Scaling.standardising(X)
        X = self.scaling_.transform(X)
        with single_blas_thread():
            self.pooling_, self.shrinkage_ = self._choose_settings(X, labels)
            moments = Moments.of(X, labels, len(self.classes_), self.covariance)
            self.factors_ = inverse_factors(moments.covariances(self.pooling_, self.shrinkage_))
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

    def _choose_settings(self, X: FloatArray, labels: IntArray) -> tuple[float, float]:
        """The setting with the least cross-validated Brier score, which is smoother than errors."""
        poolings = POOLINGS if self.pooling == "auto" else (self.pooling,)
        shrinkages = SHRINKAGES if self.shrinkage == "auto" else (self.shrinkage,)
        settings = list(product((1.0,) if self.covariance == "shared" else poolings, shrinkages))
        if len(settings) == 1 or len(X) < 2:
            return settings[-1]
        folds, n_classes = stratified_folds(labels, 5, seed=0), len(self.classes_)
        judged = sample_rows(labels, _ROWS_TO_CHOOSE, seed=0)

        def brier_scores(fold: int) -> list[float]:
            moments = Moments.of(
                X[folds != fold], labels[folds != fold], n_classes, self.covariance
            )
            rows = judged[folds[judged] == fold]
            scores = []
            for setting in settings:
                misses = np.exp(log_posteriors(X[rows], moments, *setting))
                misses[np.arange(len(rows)), labels[rows]] -= 1
                scores.append(float((misses**2).sum()))
            return scores

        scores = parallel_map(brier_scores, range(folds.max() + 1), self.n_jobs)
        return settings[int(np.sum(scores, axis=0).argmin())]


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
        joint = class_log_densities(X, moments.means, factors, 1) + np.log(moments.counts)
    return np.asarray(log_softmax(joint, axis=1))
