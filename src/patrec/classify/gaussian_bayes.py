"""Bayes' rule with one Gaussian density for each class."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.classify.bayes import BayesClassifier
from patrec.kernels.gaussian import Scores, for_rows, log_densities
from patrec.kernels.planes import Planes
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.posteriors import most_probable, to_log_posteriors, to_posteriors
from patrec.kernels.transposing import Frame
from patrec.limits import FAR
from patrec.stats.block_moments import steadied_moments
from patrec.stats.blocks import Blocks, BlockScoring
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.lazy import blockwise, is_lazy
from patrec.stats.parameters import checked_priors
from patrec.stats.scaling import Scaling
from patrec.stats.settings import require_number
from patrec.stats.span import Span, SpanMoments, is_wide
from patrec.stats.steadying import best_setting
from patrec.stats.validation import require, validate_clipped, validate_new, validate_training

POOLINGS = (0.0, 0.3, 0.7, 1.0)
SHRINKAGES = (0.001, 0.03, 0.3)


class GaussianBayes(BlockScoring, BayesClassifier):
    """The quadratic, linear or naive Gaussian classifier.

    Each class's covariance is moved toward the pooled covariance (`pooling`), and then toward the
    diagonal of that (`shrinkage`). So constant and collinear features work, as do classes with
    fewer samples than features, and no result depends on the features' units. A Dask array is
    fitted block by block, to the same result.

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

    span_: Span | None = None  # with it, `factors_` are of its coordinates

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
        for name in "pooling", "shrinkage":
            require_number(name, getattr(self, name), zero=True, most=1, auto=True)
        poolings = POOLINGS if self.pooling == "auto" else (self.pooling,)
        shrinkages = SHRINKAGES if self.shrinkage == "auto" else (self.shrinkage,)
        grid = (1.0,) if self.covariance == "shared" else poolings, shrinkages
        span = None
        if is_lazy(X):
            blocks = Blocks(self, X).labelled(y)
            scaling, moments, setting = steadied_moments(blocks, self.covariance, grid, self.n_jobs)
            classes = blocks.classes
        else:
            X, classes, labels = validate_training(self, X, y)
            has_span = self.covariance != "diagonal" and self.shrinkage != 0 and is_wide(X)
            kind = "diagonal" if has_span else self.covariance
            with single_blas_thread() if X.size > 2**14 else nullcontext():
                scaling, moments = Moments.standardising(X, labels, len(classes), kind)
                frame, judged = scaling, moments
                if has_span:
                    span, X = Span.fit(scaling.transform(X), moments.target)
                    frame = Scaling(np.zeros(len(X)), np.ones(len(X)))
                    judged = SpanMoments.of(X, labels, len(classes), self.covariance)
                setting = best_setting(X, labels, frame, judged, grid, self.n_jobs)
        self.classes_, self.scaling_, self.span_ = classes, scaling, span
        self.priors_ = checked_priors(self.priors, moments.counts)
        self.pooling_, self.shrinkage_, self.factors_ = setting
        self.scaled_means_ = moments.means
        if self._is_linear():
            self._planes()
        return self

    @property
    def means_(self) -> FloatArray:
        return self.scaled_means_ * self.scaling_.scale + self.scaling_.mean

    @property
    def covariances_(self) -> FloatArray:
        if self.factors_.ndim == 2:
            return (self.scaling_.scale / self.factors_) ** 2
        roots = np.linalg.inv(self.factors_)
        scaled = roots @ roots.transpose(0, 2, 1)
        if self.span_:
            scaled = self.span_.covariances(scaled, self.shrinkage_)
        return np.asarray(self.scaling_.scale[:, None] * scaled * self.scaling_.scale)

    @property
    def factored_means(self) -> FloatArray:
        """In the space of `factors_`."""
        return self.span_.coordinates(self.scaled_means_) if self.span_ else self.scaled_means_

    @blockwise
    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        X = validate_clipped(self, X)
        X = self.scaling_.transform(X)
        inner = self.span_.coordinates(X) if self.span_ else X
        scaled = class_log_densities(inner, self.factored_means, self.factors_, self.n_jobs)
        if self.span_:
            scaled += self.span_.log_densities_across(X, self.shrinkage_)[:, None]
        scaled -= np.log(self.scaling_.scale).sum()
        return scaled

    @blockwise
    def predict_log_proba(self, X: Any) -> FloatArray:
        return self._for_rows(X, lambda joint: to_log_posteriors(joint).T)

    @blockwise
    def predict_proba(self, X: Any) -> FloatArray:
        return self._for_rows(X, lambda joint: to_posteriors(joint).T)

    @blockwise
    def predict(self, X: Any) -> Array:
        best = self._for_rows(X, most_probable)
        return np.asarray(self.classes_[best])

    def _for_rows(self, X: Any, reduce: Callable[[FloatArray], Array]) -> Array:
        X = validate_new(self, X, shape_only=self._is_linear())
        frame = Frame(self.scaling_.mean, 1 / self.scaling_.scale, FAR)
        scores: Scores | Planes
        if self._is_linear():
            constants, coefficients = self._planes()
            scores = Planes(constants + self._log_priors(), coefficients)
        else:
            scores = discriminants(self.factored_means, self.factors_, self._log_priors())
            if self.span_:
                with np.errstate(over="ignore"):
                    X = self.span_.coordinates(self.scaling_.transform(X))
                frame = Frame(np.zeros(X.shape[1]), np.ones(X.shape[1]), FAR)
        return for_rows(scores, X, reduce, self.n_jobs, frame, order="F")

    def _planes(self) -> Planes:
        """Without the priors. They take features² to work out, so are kept while they hold."""
        means, factors = self.scaled_means_, self.factors_
        kept: tuple[FloatArray, FloatArray, Planes] | None = vars(self).get("_kept")
        if kept is None or kept[0] is not means or kept[1] is not factors:
            constants, weights = _shared_planes(self.factored_means, factors[0], 0.0)
            weights = weights @ self.span_.projection if self.span_ else weights
            self._kept = kept = means, factors, Planes(constants, weights)
        return kept[2]

    def _is_linear(self) -> bool:
        return hasattr(self, "factors_") and len(self.factors_) < len(self.classes_)


def discriminants(
    means: FloatArray, factors: FloatArray, log_priors: FloatArray
) -> Scores | Planes:
    """ln (prior · density), but for a term common to all classes. Shared, they are linear."""
    if len(factors) == len(means):
        return Scores.gaussian(means, factors, log_priors)
    return _shared_planes(means, factors[0], log_priors)


def _shared_planes(means: FloatArray, factor: FloatArray, log_priors: FloatArray | float) -> Planes:
    whitened = means @ factor.T
    return Planes(log_priors - (whitened * whitened).sum(axis=1) / 2, whitened @ factor)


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
    return for_rows(scores, X, lambda joint: to_log_posteriors(joint).T, 1)
