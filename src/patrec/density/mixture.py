"""A mixture of Gaussians, fitted by EM."""

from collections.abc import Callable, Sized
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.cluster.base import count_distinct
from patrec.cluster.in_blocks import Sample, least_count
from patrec.density.base import Density, require_moderate
from patrec.density.covariances import (
    CovarianceType,
    compact,
    covariances_from,
    factors_of,
    given_covariances,
    spread_over,
)
from patrec.density.em import Run
from patrec.density.kernel_pool import KernelPool, mixture_scores
from patrec.density.starts import INITS, Start, Starter
from patrec.kernels.gaussian import for_rows
from patrec.kernels.mixture import to_shares
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.posteriors import most_probable, to_posteriors
from patrec.limits import FAR
from patrec.stats.blocks import Blocks
from patrec.stats.lazy import blockwise, is_lazy
from patrec.stats.parameters import checked_array
from patrec.stats.pooled import Pooled
from patrec.stats.settings import is_auto, keep_history
from patrec.stats.validation import require, require_count, seed_from, validate_new

_ROWS_TO_COUNT = 10_000
_PATIENCE = 3  # counts in a row that bring no better BIC


class GaussianMixture(KernelPool, Density):
    """p(x) = Σ π_j·N(x; μ_j, Σ_j), with the parameters and attributes of scikit-learn's.

    From the same start, it takes the same steps. A Dask array is fitted block by block: a sample
    gives the start and the number of kernels, and the steps see all rows.

    Parameters
    ----------
    n_components
        The number of kernels. "auto" takes that of a given start, or else the one of least BIC.
    covariance_type
        "full", "tied" (one for all kernels), "diag" or "spherical".
    tol, max_iter
        Stop once a step gains less than `tol` in the mean of ln p(x), or after so many steps.
    reg_covar
        Added to the covariances' diagonals. "auto" adds a millionth of each feature's variance, so
        that units do not matter. Where kernels have too few rows for their features, or their
        number is being chosen, it keeps them above a share of the covariance within all kernels.
        From a given start it is scikit-learn's 1e-6, for features of a deviation above 0.01.
    n_init, init_params
        How many starts to try, and how to part the rows for each: "kmeans", "k-means++", "random"
        or "random_from_data".
    weights_init, means_init, precisions_init
        A given start. What is left out comes from the rows that are nearest to each mean.
    max_components
        The most that "auto" tries.
    warm_start
        Let the next `fit` go on from this one's result.
    trace
        Keep `history_`: for each step the `log_likelihood` before it, and the `weights`, `means`
        and `covariances` after it.
    random_state
        Seeds the starts, and `sample`.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_
        In scikit-learn's shapes.
    n_components_, bics_
        The number of kernels; and with "auto", the BIC of each number tried.
    converged_, n_iter_, lower_bounds_, lower_bound_
        Of the best start: its steps, the mean of ln p(x) before each, and the last of those.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal([[0]] * 100 + [[10]] * 300)
    >>> model = GaussianMixture(random_state=0).fit(X)
    >>> model.n_components_, np.sort(model.weights_).round(2)
    (2, array([0.25, 0.75]))
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] = "auto",
        *,
        covariance_type: CovarianceType = "full",
        tol: float = 1e-3,
        reg_covar: float | Literal["auto"] = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        max_components: int = 32,
        warm_start: bool = False,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.max_components = max_components
        self.warm_start = warm_start
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def n_components_(self) -> int:
        return len(self.means_)

    @property
    def covariances_(self) -> FloatArray:
        return compact(covariances_from(self.factors_), self.covariance_type)

    @property
    def precisions_cholesky_(self) -> FloatArray:
        factors = self.factors_
        return compact(factors.mT if factors.ndim == 3 else factors, self.covariance_type)

    @property
    def precisions_(self) -> FloatArray:
        factors = self.factors_
        return compact(
            factors.mT @ factors if factors.ndim == 3 else factors**2, self.covariance_type
        )

    @property
    def lower_bound_(self) -> float:
        return float(self.lower_bounds_[-1]) if len(self.lower_bounds_) else -np.inf

    def fit(self, X: Any, y: Any = None) -> Self:
        if not is_lazy(X):
            return super().fit(X)
        self._check_em_settings()
        blocks, count = Blocks(self, X), least_count(self.n_components, self.means_init)
        sample = Sample.of(blocks, seed_from(self.random_state), count, self.n_jobs).rows.X
        require_moderate(sample)
        self._fit(sample, None, blocks)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> IntArray:
        return self.fit(X).predict(X)

    @blockwise
    def score_samples(self, X: Any) -> FloatArray:
        return self._for_rows(X, to_shares)

    @blockwise
    def predict(self, X: Any) -> IntArray:
        """The likeliest kernel of each row."""
        return self._for_rows(X, most_probable)

    @blockwise
    def predict_proba(self, X: Any) -> FloatArray:
        """Each kernel's share of each row."""
        return self._for_rows(X, lambda joint: to_posteriors(joint).T)

    def bic(self, X: Any) -> float:
        """−2·ln L + parameters·ln N. Lower is better."""
        logs = self.score_samples(X)
        count = np.ones_like(logs).sum()  # a Dask array may not know its length
        return float(self._n_parameters(self.n_components_) * np.log(count) - 2 * logs.sum())

    def aic(self, X: Any) -> float:
        """−2·ln L + 2·parameters. Lower is better."""
        return float(-2 * self.score_samples(X).sum() + 2 * self._n_parameters(self.n_components_))

    def sample(self, n_samples: int = 1) -> tuple[FloatArray, IntArray]:
        """Rows drawn from the density, kernel after kernel, and the kernel of each."""
        check_is_fitted(self)
        require_count("n_samples", n_samples)
        random = check_random_state(self.random_state)
        counts = random.multinomial(n_samples, self.weights_ / self.weights_.sum())
        factors, drawn = spread_over(self.factors_, self.means_), []
        for count, mean, factor in zip(counts, self.means_, factors, strict=True):
            noise = random.standard_normal((count, len(mean)))
            offsets = noise / factor if factor.ndim == 1 else np.linalg.solve(factor, noise.T).T
            drawn.append(mean + offsets)
        return np.vstack(drawn), np.repeat(np.arange(len(counts)), counts)

    def _for_rows(self, X: Any, reduce: Callable[[FloatArray], Array]) -> Array:
        X = validate_new(self, X)
        scores = mixture_scores(self.weights_, self.means_, self.factors_)
        return for_rows(scores, X, reduce, self.n_jobs)

    def _fit(self, X: FloatArray, pooled: Pooled | None, blocks: Blocks | None = None) -> None:
        self._check_em_settings()
        require(self.init_params in INITS, f"init_params must be one of {', '.join(INITS)}.")
        for name in "n_init", "max_components":
            require_count(name, getattr(self, name))
        given, seed = self._given(), seed_from(self.random_state)
        count = len(next(iter(given.values()))) if given else self.n_components
        self.bics_: dict[int, float] = {}
        settings = self.covariance_type, self.reg_covar, pooled, self.n_jobs, is_auto(count)
        starter = Starter(X, *settings, blocks)
        inits = self.weights_init, self.means_init, self.precisions_init
        if is_auto(self.reg_covar) and not pooled and any(each is not None for each in inits):
            starter = replace(starter, reg_covar=starter.usual_reg_covar())
        with single_blas_thread():
            if is_auto(count):
                run = self._best_count(starter, seed)
            else:
                distinct = count_distinct(X, count)
                require(
                    distinct == count or (pooled is not None and not given),
                    f"Cannot fit {count:,} components to {distinct:,} distinct rows "
                    f"(n_samples={len(blocks or X)}). Ask for at most {distinct:,}.",
                )
                run = self._best_run(starter, distinct, seed, given)
        self._keep(run)

    def _given(self) -> dict[str, FloatArray]:
        """The parts of the start that are given, by their names in `Kernels`."""
        width, kind = self.n_features_in_, self.covariance_type
        weights, means, precisions = self.weights_init, self.means_init, self.precisions_init
        if self.warm_start and hasattr(self, "factors_") and self.means_.shape[1] == width:
            weights, means, precisions = self.weights_, self.means_, self.precisions_
        sized = weights, means, precisions if kind != "tied" else None
        counts = [len(each) for each in sized if isinstance(each, Sized)]
        count = counts[0] if is_auto(self.n_components) and counts else self.n_components
        given: dict[str, FloatArray] = {}
        if weights is None and means is None and precisions is None:
            return given
        require(
            not is_auto(count) and count > 0, "Set n_components to the size of the given start."
        )
        if weights is not None:
            given["weights"] = weights = checked_array("weights_init", weights, (count,))
            require(
                weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6,
                "weights_init must not be negative, and must sum to 1.",
            )
        if means is not None:
            given["means"] = checked_array("means_init", means, (count, width)).clip(-FAR, FAR)
        if precisions is not None:
            given["covariances"] = given_covariances(precisions, kind, count, width)
        return given

    def _best_run(
        self, starter: Starter, count: int, seed: int, given: dict[str, FloatArray]
    ) -> Run:
        def run(turn: int) -> Run:
            if "means" in given:
                start = starter.around(given["means"])
            else:
                start = starter.choose(count, seed + turn, self.init_params)
            kernels = start.kernels._replace(**given)
            kernels = kernels._replace(weights=np.atleast_2d(kernels.weights))
            return self._run(starter, Start(kernels, start.constraint))

        turns = 1 if "means" in given or count == 1 else self.n_init
        return max(map(run, range(turns)), key=lambda each: each.likelihoods[-1:])

    def _run(self, starter: Starter, start: Start) -> Run:
        em = starter.em(start.constraint)
        return em.run(start.kernels, self.tol, self.max_iter, trace=self.trace)

    def _best_count(self, starter: Starter, seed: int) -> Run:
        """Try 1, 2, 3 … kernels, on a sample if the rows are many, until BIC stops falling."""
        X, whole = starter.X, starter
        if starter.blocks is not None:
            starter = replace(starter, blocks=None)
        if len(X) > _ROWS_TO_COUNT:
            X = X[np.random.default_rng(seed).choice(len(X), _ROWS_TO_COUNT, replace=False)]
            starter = replace(starter, X=X)
        rows_each = X.shape[1] + 1 if self.covariance_type == "full" else 3
        most = count_distinct(X, max(1, min(self.max_components, len(X) // rows_each)))
        for count in range(1, most + 1):
            run = self._best_run(starter, count, seed, {})
            weights, means, covariances = run.kernels
            scores = mixture_scores(weights[0], means, factors_of(covariances))
            likelihood = for_rows(scores, X, to_shares, self.n_jobs).sum()
            self.bics_[count] = float(self._n_parameters(count) * np.log(len(X)) - 2 * likelihood)
            if (best := min(self.bics_, key=self.bics_.__getitem__)) == count:
                best_run = run
            if count - best >= _PATIENCE:
                break
        if len(X) == len(whole.blocks or whole.X):
            return best_run
        constraint = whole.around(best_run.kernels.means).constraint
        return self._run(whole, Start(best_run.kernels, constraint))

    def _n_parameters(self, count: int) -> int:
        width = self.n_features_in_
        matrix = width * (width + 1) // 2
        of_type = {
            "full": count * matrix,
            "tied": matrix,
            "diag": count * width,
            "spherical": count,
        }
        return int(of_type[self.covariance_type] + count * width + count - 1)

    def _keep(self, run: Run) -> None:
        kind, (weights, self.means_, covariances) = self.covariance_type, run.kernels
        needed = covariances[:1] if kind == "tied" else covariances
        self.factors_ = factors_of(needed[:, :1] if kind == "spherical" else needed)
        self.weights_: FloatArray = weights[0]
        self.lower_bounds_: FloatArray = np.array(run.likelihoods)
        self.converged_, self.n_iter_ = run.converged, len(run.likelihoods)
        history = [
            {
                "log_likelihood": likelihood,
                "weights": step.weights[0],
                "means": step.means,
                "covariances": compact(step.covariances, kind),
            }
            for likelihood, step in zip(run.likelihoods, run.steps, strict=False)
        ]
        keep_history(self, history)
        self._warn_unless(run.converged)
