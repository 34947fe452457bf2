"""Fuzzy C-means."""

import warnings
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct, nearest_centres, require_distinct, validate_samples
from patrec.cluster.cmeans import CMeans
from patrec.cluster.escaping import near_optimum
from patrec.cluster.in_blocks import (
    FuzzyBlocks,
    Sample,
    least_count,
    moments_around,
    require_no_trace,
)
from patrec.cluster.settings import given_centres, wanted_count
from patrec.errors import DataNote
from patrec.kernels.memberships import FuzzyRows
from patrec.kernels.partition import Rows
from patrec.kernels.tiles import middle
from patrec.stats.blocks import Blocks
from patrec.stats.lazy import blockwise, is_lazy
from patrec.stats.scatter import class_means
from patrec.stats.settings import is_auto, is_number, keep_history, require_number
from patrec.stats.validation import require, require_count, seed_from, validate_new

LARGEST_M = 100  # beyond it u^m underflows
_TRIED_M = tuple(1 + 0.5**halvings for halvings in range(13))
_MOST_CELLS = 2**27  # of the memberships: 1 GiB


class _Run(NamedTuple):
    path: list[FloatArray]  # the centres; of every step if traced
    steps: int
    converged: bool


class _Setup(NamedTuple):
    """All is measured from `origin`."""

    rows: Any
    origin: FloatArray
    start: FloatArray
    means: FloatArray  # of the hard clusters at the start
    squares: float  # the mean squared distance to those


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Centres v and memberships u that make J = Σ_i Σ_j u_ij^m·‖x_i − v_j‖² small.

    A step takes u_ij ∝ ‖x_i − v_j‖^(−2/(m−1)) with Σ_j u_ij = 1, and then
    v_j = Σ_i u_ij^m·x_i / Σ_i u_ij^m.

    A Dask array is fitted block by block, from a sample's start; `memberships_` and `labels_` are
    then lazy.

    Parameters
    ----------
    n_clusters
        A number, or "auto" for that of `CMeans`, or of the given centres.
    m
        The fuzziness, above 1. With many features the usual 2 draws all centres to the mean. "auto"
        takes the first of 2, 1.5, 1.25 … under which the closest two centres stay at least half as
        far apart as those of the hard clusters at the start.
    init
        The first centres, or "auto" for those of hard clusters in a sample.
    max_iter, tol
        Stop after so many steps, or once no centre moves by `tol` times the usual distance from a
        sample to its centre.
    trace
        Keep `history_`: the `centers`, `memberships` and `objective` at the start and after each
        step.
    random_state
        Seeds the start.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    cluster_centers_, memberships_, labels_
        v, u, and the cluster of each row's greatest membership.
    objective_, m_, n_clusters_, n_iter_
        J, and the m, the number of clusters and the number of steps taken.

    Examples
    --------
    >>> model = FuzzyCMeans(m=2, init=[[0], [10]]).fit([[0], [1], [9], [10]])
    >>> model.predict_proba([[0], [4], [5]]).round(2)
    array([[1.  , 0.  ],
           [0.71, 0.29],
           [0.5 , 0.5 ]])
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        m: float | Literal["auto"] = "auto",
        init: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require(
            is_auto(self.m) or (is_number(self.m, 1, LARGEST_M) and self.m != 1),
            f'm must be above 1 and at most {LARGEST_M}, or "auto". For m = 1 use CMeans.',
        )
        require_number("tol", self.tol, zero=True)
        require_count("max_iter", self.max_iter)
        if is_lazy(X):
            rows, origin, start, means, squares = self._of_blocks(X)
        else:
            X, _ = validate_samples(self, X)
            rows, origin, start, means, squares = self._of_rows(X)
        # Where every row is on a centre, rounding alone still moves the centres.
        gap, tolerance = _least_gap(means), self.tol**2 * (squares + 1e-20 * np.square(means).max())
        tried = _TRIED_M if isinstance(self.m, str) else (float(self.m),)
        for m in tried:
            if run := self._run(rows, start, m, tolerance, 0 if m == tried[-1] else gap / 2):
                break
        assert run is not None

        self.cluster_centers_, self.n_clusters_ = run.path[-1] + origin, len(start)
        self.m_, self.n_iter_ = m, run.steps
        if is_lazy(X):
            self.memberships_, self.labels_ = self.predict_proba(X), self.predict(X)
            self.objective_ = rows.totals(run.path[-1], m)[1]
        else:
            self.memberships_, self.objective_ = self._memberships(X)
            self.labels_ = self.memberships_.argmax(axis=1)
        steps = [
            {"centers": centres + origin, "memberships": u, "objective": objective}
            for centres in (run.path if self.trace else ())
            for u, objective in [rows.memberships(centres, m)]
        ]
        keep_history(self, steps)
        if _least_gap(run.path[-1]) < gap / 20:
            message = f'With m = {m:g} some centres have run together. Lower m, or use m="auto".'
            warnings.warn(message, DataNote, stacklevel=2)
        if not run.converged:
            message = f"The centres still moved after max_iter={self.max_iter} steps. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @blockwise
    def predict_proba(self, X: Any) -> FloatArray:
        """Each row's membership in each cluster."""
        return self._memberships(validate_new(self, X))[0]

    @blockwise
    def predict(self, X: Any) -> IntArray:
        """The cluster of each row's greatest membership, which has the nearest centre."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def _memberships(self, X: FloatArray) -> tuple[FloatArray, float]:
        return FuzzyRows(X, self.n_jobs).memberships(self.cluster_centers_, self.m_)

    def _of_rows(self, X: FloatArray) -> _Setup:
        origin = middle(X)
        start, centred = self._start(X) - origin, X - origin
        labels = nearest_centres(centred, start, self.n_jobs)[0]
        means = class_means(centred, labels)
        squares = np.square(centred - means[labels]).sum() / len(X)
        rows = FuzzyRows(centred, self.n_jobs)
        return _Setup(rows, origin, start, means[np.bincount(labels) > 0], squares)

    def _of_blocks(self, X: Any) -> _Setup:
        require_no_trace(self)
        blocks, count = Blocks(self, X), least_count(self.n_clusters, self.init)
        sample = Sample.of(blocks, seed_from(self.random_state), count, self.n_jobs).rows
        origin, start = sample.origin, self._start(sample.X)
        hard = moments_around(blocks, start, "diagonal")
        means, squares = hard.means[hard.counts > 0] - origin, hard.scatters.sum() / len(blocks)
        return _Setup(FuzzyBlocks(blocks, origin), origin, start - origin, means, squares)

    def _start(self, X: FloatArray) -> FloatArray:
        count = wanted_count(self.n_clusters)
        centres = given_centres(self.init, X, count)
        if centres is not None:
            require(
                count_distinct(centres, len(centres)) == len(centres),
                "Two centres of init are equal, and would stay so. Give different ones.",
            )
            count = len(centres)
        seed = seed_from(self.random_state)
        if count is None:
            centres = CMeans(random_state=seed, n_jobs=self.n_jobs).fit(X).cluster_centers_
            count = len(centres)
        require_distinct(X, count)
        require(
            len(X) * count <= _MOST_CELLS,
            f"The memberships of {len(X):,} rows in {count:,} clusters would take over 1 GiB. "
            "Fit a sample of the rows, and predict the others in parts.",
        )
        if centres is not None:
            return centres
        random = np.random.default_rng(seed)
        sample = X[random.permutation(len(X))[: max(1000, 40 * count)]]
        X = sample if count_distinct(sample, count) == count else X
        return near_optimum(Rows(X, np.ones(len(X)), self.n_jobs), count, random)

    def _run(
        self,
        rows: FuzzyRows | FuzzyBlocks,
        start: FloatArray,
        m: float,
        tolerance: float,
        least_gap: float,
    ) -> _Run | None:
        """None once two centres come closer than `least_gap`."""
        path = [start]
        for step in range(1, self.max_iter + 1):
            centres = rows.next_centres(path[-1], m)
            if least_gap and _least_gap(centres) < least_gap:
                return None
            move = np.square(centres - path[-1]).sum(axis=1).max()
            path[len(path) if self.trace else 0 :] = [centres]
            if move <= tolerance:
                return _Run(path, step, True)
        return _Run(path, self.max_iter, False)


def _least_gap(centres: FloatArray) -> float:
    return float(pdist(centres).min()) if len(centres) > 1 else 0.0
