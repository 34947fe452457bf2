"""The shared-kernel model of Titsias and Likas (2001)."""

from typing import Any, Literal, Self

import numpy as np
from scipy.linalg import block_diag

from patrec.arrays import FloatArray
from patrec.classify.bayes import BayesClassifier
from patrec.cluster.base import count_distinct
from patrec.density.base import require_moderate
from patrec.density.covariances import CovarianceType, covariances_from, factors_of
from patrec.density.em import EM, Kernels, Run
from patrec.density.kernel_pool import KernelPool
from patrec.density.starts import Start, Starter
from patrec.kernels.gaussian import Scores, for_rows
from patrec.kernels.mixture import to_shares
from patrec.kernels.pool import parallel_map, single_blas_thread
from patrec.stats.gaussian import require_room
from patrec.stats.parameters import checked_priors
from patrec.stats.pooled import Pooled
from patrec.stats.sampling import rows_by_class
from patrec.stats.settings import is_auto, is_number, keep_history
from patrec.stats.validation import require, seed_from, validate_new, validate_training

SHARINGS = (0.0, 0.25, 0.5, 0.75, 1.0)  # that "average" takes
_MOST_AUTO = 12


class SharedKernelClassifier(KernelPool, BayesClassifier):
    """Bayes' rule with p(x | k) = Σ_j π[k, j]·N(x; μ_j, Σ_j), over one pool of kernels.

    Each class owns a group of the kernels. EM climbs the likelihood in which the kernels of the
    other classes count λ times as much as a class's own.

    Parameters
    ----------
    n_components
        Kernels for each class; fewer for one that has fewer distinct rows. "auto" grows with the
        square root of a class's rows for each feature, up to 12.
    sharing
        λ, from 0 to 1. 0 is a separate mixture for each class, exactly `DensityBayes` of a
        `GaussianMixture`; 1 is the probabilistic RBF network. "average" takes the mean of the
        densities for λ = 0, ¼, ½, ¾ and 1.
    covariance_type
        "full", "tied" (one for each class's group), "diag" or "spherical".
    tol, max_iter
        Stop once a step gains less than `tol` in the mean log-likelihood, or after so many steps.
    reg_covar
        Added to the covariances' diagonals. "auto" adds nothing, but keeps each kernel above a
        share of the covariance within the classes: the larger, the fewer its rows.
    priors
        Class probabilities in the order of `classes_`; by default, the training data's shares.
    trace
        Keep `history_`: for each step its `sharing`, the `log_likelihood` before it, and the
        `weights`, `means` and `covariances` after it.
    random_state
        Seeds the starts.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    weights_
        π, classes × kernels. With "average" the pools of all λ are listed one after another.
    means_, covariances_, owners_
        For each kernel; its owner is a place in `classes_`. Diagonal covariances are variances.
    converged_, n_iter_
        Whether EM converged for every λ, and the most steps that it took.
    lower_bounds_
        For each λ, the mean log-likelihood before each step.

    Examples
    --------
    Each class is two opposite corners of a square, which no single Gaussian can describe.

    >>> corners = np.repeat([[0, 0], [9, 9], [0, 9], [9, 0]], 30, axis=0)
    >>> X, y = np.random.default_rng(0).normal(corners), np.repeat(["even", "odd"], 60)
    >>> SharedKernelClassifier(2, random_state=0).fit(X, y).predict([[8, 8], [1, 8]]).tolist()
    ['even', 'odd']
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] = "auto",
        *,
        sharing: float | Literal["average"] = 0.25,
        covariance_type: CovarianceType = "full",
        tol: float = 1e-3,
        reg_covar: float | Literal["auto"] = "auto",
        max_iter: int = 200,
        priors: Any = None,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.sharing = sharing
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.priors = priors
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def covariances_(self) -> FloatArray:
        return covariances_from(self.factors_)

    def fit(self, X: Any, y: Any) -> Self:
        self._check_em_settings()
        sharings = self._sharings()
        X, self.classes_, labels = validate_training(self, X, y)
        require_moderate(X)
        self.priors_ = checked_priors(self.priors, np.bincount(labels))
        groups = [X[rows] for rows in rows_by_class(labels, len(self.classes_))]
        counts = [self._count_for(rows) for rows in groups]
        if self.covariance_type in ("full", "tied"):
            require_room(sum(counts) * len(sharings), X.shape[1], 'covariance_type="diag"')
        pooled, seed = Pooled(X, labels), seed_from(self.random_state)

        def start_of(label: int) -> Start:
            starter = Starter(groups[label], self.covariance_type, self.reg_covar, pooled, 1)
            return starter.choose(counts[label], seed)

        with single_blas_thread():
            starts = parallel_map(start_of, range(len(groups)), self.n_jobs)
            runs = [self._run(groups, starts, sharing) for sharing in sharings]
        self.owners_ = np.tile(np.repeat(np.arange(len(groups)), counts), len(runs))
        self._keep(runs, sharings)
        return self

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        X = validate_new(self, X)
        used = [np.flatnonzero(weights) for weights in self.weights_]
        logs = [
            np.log(each[kernels, None]) for each, kernels in zip(self.weights_, used, strict=True)
        ]

        def mix(densities: FloatArray) -> FloatArray:
            pairs = zip(used, logs, strict=True)
            return np.transpose([to_shares(densities[kernels] + log) for kernels, log in pairs])

        return for_rows(Scores.gaussian(self.means_, self.factors_), X, mix, self.n_jobs)

    def _sharings(self) -> tuple[float, ...]:
        if isinstance(self.sharing, str) and self.sharing == "average":
            return SHARINGS
        require(is_number(self.sharing, 0, 1), 'sharing must be "average" or from 0 to 1.')
        return (float(self.sharing),)

    def _count_for(self, rows: FloatArray) -> int:
        count = self.n_components
        if is_auto(count):
            count = np.clip(round((len(rows) / (4 * rows.shape[1])) ** 0.5), 1, _MOST_AUTO)
        return count_distinct(rows, int(count))

    def _run(self, groups: list[FloatArray], starts: list[Start], sharing: float) -> Run:
        if sharing == 0:  # the classes are then apart, and each stops in its own time

            def alone(label: int) -> Run:
                em = EM([groups[label]], [starts[label].constraint], self.n_jobs)
                return em.run(starts[label].kernels, self.tol, self.max_iter, trace=self.trace)

            return _side_by_side([alone(label) for label in range(len(groups))], groups)
        kernels = _joined([start.kernels for start in starts])
        own = kernels.weights > 0
        # A class starts with λ times as much weight on all other groups together as on its own.
        others = sharing * kernels.weights.sum(axis=0) / max(len(groups) - 1, 1)
        weights = np.where(own, kernels.weights, others)
        kernels = kernels._replace(weights=weights / weights.sum(axis=1, keepdims=True))
        em = EM(groups, [start.constraint for start in starts], self.n_jobs)
        return em.run(kernels, self.tol, self.max_iter, np.where(own, 1, sharing), self.trace)

    def _keep(self, runs: list[Run], sharings: tuple[float, ...]) -> None:
        weights, means, covariances = zip(*(run.kernels for run in runs), strict=True)
        self.weights_: FloatArray = np.hstack(weights) / len(runs)
        self.means_, self.factors_ = np.vstack(means), factors_of(np.concatenate(covariances))
        self.lower_bounds_ = [run.likelihoods for run in runs]
        self.n_iter_ = max(map(len, self.lower_bounds_))
        self.converged_ = all(run.converged for run in runs)
        history = [
            {"sharing": sharing, "log_likelihood": likelihood, **step._asdict()}
            for sharing, run in zip(sharings, runs, strict=True)
            for likelihood, step in zip(run.likelihoods, run.steps, strict=False)
        ]
        keep_history(self, history)
        self._warn_unless(self.converged_)


def _joined(mixtures: list[Kernels]) -> Kernels:
    """One pool, in which each group has weight only on its own kernels."""
    weights, means, covariances = zip(*mixtures, strict=True)
    return Kernels(block_diag(*weights), np.vstack(means), np.concatenate(covariances))


def _side_by_side(runs: list[Run], groups: list[FloatArray]) -> Run:
    """Separate runs as one. A run that has stopped stands still."""

    def at(values: list[Any], step: int) -> Any:
        return values[min(step, len(values) - 1)]

    sizes, count = [len(rows) for rows in groups], max(len(run.likelihoods) for run in runs)
    table = np.array([[at(run.likelihoods, step) for run in runs] for step in range(count)])
    likelihoods = table.reshape(count, len(runs)) @ sizes / sum(sizes)
    traced = range(max(len(run.steps) for run in runs))
    steps = [_joined([at(run.steps, step) for run in runs]) for step in traced]
    converged = all(run.converged for run in runs)
    return Run(_joined([run.kernels for run in runs]), likelihoods.tolist(), converged, steps)
