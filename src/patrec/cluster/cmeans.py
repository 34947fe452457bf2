"""C-means (k-means)."""

import warnings
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from patrec.arrays import FloatArray
from patrec.cluster.base import (
    CentreClusterer,
    centre_distances,
    nearest_centres,
    require_distinct,
    validate_samples,
)
from patrec.cluster.counting import count_clusters
from patrec.cluster.descent import History, Solution, batch, transfer
from patrec.cluster.escaping import escape
from patrec.cluster.in_blocks import Sample, inertia_in_blocks, least_count, require_no_trace
from patrec.cluster.settings import given_centres, wanted_count
from patrec.cluster.starts import BY_CHANCE, STARTS
from patrec.errors import closest_hint
from patrec.kernels.partition import Rows, nearest
from patrec.stats.blocks import Blocks
from patrec.stats.lazy import blockwise, is_lazy
from patrec.stats.settings import keep_history, require_number, require_switch, switched
from patrec.stats.validation import require, require_count, seed_from, validate_new

_DESCENTS = {"batch": batch, "transfer": transfer}


class CMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CentreClusterer):
    """Centres that make J = Σ w·‖x − the nearest centre‖² small.

    By default it searches beyond the first local optimum. From given centres, or from one of the
    textbook's starts, it is the plain textbook algorithm. An empty cluster is re-seeded with the
    row that is farthest from its centre. The features are taken in their own units.

    A Dask array is fitted block by block: the start and the search see a sample, the descent sees
    all rows, and `labels_` is lazy.

    Parameters
    ----------
    n_clusters
        c, or "auto" for a knee of the c-J curve; or 1, if the rows thin out between no two
        centres. With given centres, "auto" is their number.
    init
        The first centres, clusters × features, or how to choose them: "k-means++", "first",
        "random", "random-partition", "density", "max-min", "hierarchical", "incremental" or "sum".
    algorithm
        "batch" moves all rows and then all centres. "transfer" moves one row at a time, if that
        lowers J, and its two centres with it.
    refine
        Whether to leave local optima, by splitting and merging clusters and by new starts. "auto"
        does so for init="k-means++" only. Refined clusters are numbered from the largest.
    n_init
        Runs, of which the one with the least J is kept. A start without chance is run once.
    max_iter
        The most passes over the rows in a descent.
    tol
        Stop once the centres' squared moves add up to at most this share of the features' mean
        variance. With 0 it goes on until no row moves.
    max_clusters
        The most that "auto" considers. By default 2√n, but at most n/3 and 200.
    trace
        Keep `history_`: for each step its `kind` and the `centers`, `labels`, `sizes` and
        `inertia` after it; for a pass over the rows, also how many `moved`.
    random_state
        Seeds the starts and the search.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    cluster_centers_, n_clusters_
        The centres, and how many there are.
    labels_
        Each row's nearest centre.
    inertia_
        J.
    n_iter_
        The passes of the last descent.
    inertia_curve_
        With "auto", J for c = 1, 2, 3 …; estimated from a sample if there are many rows.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [1, 1], [0, 1], [3, 0], [4, 0], [3, 2], [3, 3], [4, 3], [4, 4]]
    >>> model = CMeans(2, init="first").fit(X)
    >>> model.cluster_centers_, model.inertia_
    (array([[0.5, 0.5],
           [3.5, 2. ]]), 17.5)
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        init: Any = "k-means++",
        algorithm: Literal["batch", "transfer"] = "batch",
        refine: bool | Literal["auto"] = "auto",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 0.0,
        max_clusters: int | None = None,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.algorithm = algorithm
        self.refine = refine
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_clusters = max_clusters
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Rows of weight 0 get a label, but move no centre."""
        self._check_parameters()
        solution = (self._fit_blocks if is_lazy(X) else self._fit_rows)(X, sample_weight)
        self.inertia_, self.n_iter_ = solution.inertia, solution.steps
        if not solution.converged:
            warnings.warn(
                f"C-means stopped after max_iter={self.max_iter} passes, with rows still moving. "
                "Raise max_iter, or set tol=1e-4 to stop once the centres hardly move.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    @blockwise
    def transform(self, X: Any) -> FloatArray:
        """The distance from each row to each centre."""
        X = validate_new(self, X)
        return centre_distances(X, self.cluster_centers_, self.n_jobs)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """−J of these rows."""
        if is_lazy(X):
            check_is_fitted(self)
            blocks = Blocks(self, X, reset=False).weighted(sample_weight)
            return -inertia_in_blocks(blocks, self.cluster_centers_)
        X = validate_new(self, X)
        squares = nearest_centres(X, self.cluster_centers_, self.n_jobs)[1]
        return -float(np.sum(squares * _check_sample_weight(sample_weight, X)))

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def _fit_rows(self, X: Any, sample_weight: Any) -> Solution:
        X, weights = validate_samples(self, X, sample_weight)
        kept = slice(None) if weights.all() else np.flatnonzero(weights)
        rows = Rows(X[kept], weights[kept], self.n_jobs)
        solution, history = self._solve(rows)
        self.cluster_centers_, self.n_clusters_ = solution.centres, len(solution.centres)
        self.labels_ = solution.labels
        if len(rows) < len(X):
            self.labels_ = nearest(X, solution.centres, self.n_jobs)
            for step in history or ():
                labels, step["labels"] = step["labels"], np.full(len(X), -1, np.int32)
                step["labels"][kept] = labels
        keep_history(self, history or [])
        return solution

    def _fit_blocks(self, X: Any, sample_weight: Any) -> Solution:
        require(
            self.algorithm == "batch",
            'algorithm="transfer" moves one row at a time, which a Dask array cannot. Use "batch".',
        )
        require_no_trace(self)
        blocks, count = (
            Blocks(self, X).weighted(sample_weight),
            least_count(self.n_clusters, self.init),
        )
        sample = Sample.of(blocks, seed_from(self.random_state), count, self.n_jobs)
        solution = self._solve(sample.rows, sample)[0]
        self.cluster_centers_, self.n_clusters_ = solution.centres, len(solution.centres)
        self.labels_ = self.predict(X)
        keep_history(self, [])
        return solution

    def _solve(self, rows: Rows, drawn: Sample | None = None) -> tuple[Solution, History | None]:
        """If the rows are `drawn` from a Dask array, the descent is on all of that."""
        start = self.init if isinstance(self.init, str) else None
        refine = switched(self.refine, start == "k-means++")
        random = np.random.default_rng(seed_from(self.random_state) if start or refine else 0)
        self.__dict__.pop("inertia_curve_", None)
        count, sample = wanted_count(self.n_clusters), None
        centres = None if start else given_centres(self.init, rows.X, count)
        if count := count if centres is None else len(centres):
            require_distinct(rows.X, count)
        else:
            sample, found, self.inertia_curve_ = count_clusters(rows, self.max_clusters, random)
            count, centres = len(found), found if start == "k-means++" else None
        if drawn and start == "first":
            centres = drawn.first_rows(count)
        descend = drawn.batch if drawn else partial(_DESCENTS[self.algorithm], rows)
        tolerance = self.tol and self.tol * _mean_variance(rows, drawn)

        def run(random: Generator) -> tuple[Solution, History | None]:
            history: History | None = [] if self.trace else None
            first = STARTS[self.init](rows, count, random) if centres is None else centres
            if refine:
                first = escape(rows, first, random, history, sample)
            if refine and drawn and len(rows) < len(drawn.blocks):
                first = escape(drawn.with_farthest(first), first, random, None, None)
            return descend(first, self.max_iter, tolerance, history), history

        runs = self.n_init if refine or start in BY_CHANCE else 1
        return min((run(random) for _ in range(runs)), key=lambda each: each[0].inertia)

    def _check_parameters(self) -> None:
        if isinstance(self.init, str) and self.init not in STARTS:
            hint = closest_hint(self.init, STARTS)
            require(False, f"init must be centres, or one of {', '.join(STARTS)}.{hint}")
        require(self.algorithm in tuple(_DESCENTS), 'algorithm must be "batch" or "transfer".')
        require_switch("refine", self.refine)
        require_count("n_init", self.n_init)
        require_count("max_iter", self.max_iter)
        require_number("tol", self.tol, zero=True)
        if self.max_clusters is not None:
            require_count("max_clusters", self.max_clusters)


def _mean_variance(rows: Rows, drawn: Sample | None) -> float:
    whole = (drawn.batch if drawn else partial(batch, rows))(rows.origin[None], 1, 0)
    return float(whole.inertia / whole.masses[0] / rows.X.shape[1])
