"""Where EM starts: a partition of the rows, its moments, and the floor under the covariances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster import CMeans
from patrec.cluster.base import count_distinct, nearest_centres
from patrec.cluster.in_blocks import moments_around
from patrec.density.covariances import Constraint
from patrec.density.em import EM, Kernels
from patrec.density.in_blocks import BlockEM
from patrec.stats.blocks import Blocks
from patrec.stats.gaussian import LEAST_SHARE, Moments, require_room
from patrec.stats.pooled import Pooled, guarded_deviations, scaling_stride
from patrec.stats.settings import is_auto

INITS = ("kmeans", "k-means++", "random", "random_from_data")
_ADDED = 1e-6  # of each feature's variance
_ALIKE = 1.5  # features whose deviations differ by less are taken to have the same unit


class Start(NamedTuple):
    kernels: Kernels
    constraint: Constraint


@dataclass(frozen=True)
class Starter:
    """Starts for the mixture of one group of rows. `guarded` asks for a floor in any case.

    With `blocks`, X is a sample of them. It gives the partition, and EM runs on them.
    """

    X: FloatArray
    covariance_type: str
    reg_covar: Any
    pooled: Pooled | None
    n_jobs: int | None
    guarded: bool = False
    blocks: Blocks | None = None

    def em(self, constraint: Constraint) -> EM:
        if self.blocks is None:
            return EM([self.X], [constraint], self.n_jobs)
        return BlockEM(self.blocks, constraint)

    def usual_reg_covar(self) -> FloatArray:
        """scikit-learn's default, but for features whose variance it would swamp, or be lost in."""
        variances = self._deviations**2
        return np.where(variances < 1e-4, _ADDED * variances, np.maximum(1e-6, 1e-13 * variances))

    def choose(self, count: int, seed: int, init: str = "kmeans") -> Start:
        """Partition the rows both as they are and standardised, and keep the likelier start.

        Raw distances fail where units differ, and standardised ones where a feature is only noise.
        """
        self._require_room(count)
        if count == 1:
            return self.of_partition(np.zeros(len(self.X), np.intp), 1)
        views, scales = [self.X], self._deviations
        if init != "random" and scales.max() > _ALIKE * scales.min():
            views.insert(0, (self.X - self.X[0]) / scales)
        starts = [self.of_partition(self._partition(X, count, seed, init), count) for X in views]
        if len(starts) == 1:
            return starts[0]
        em = EM([self.X], [starts[0].constraint], self.n_jobs)
        standardised, raw = (em.step(em.step(each.kernels)[1])[0] for each in starts)
        return starts[int(raw > standardised + 1e-6)]

    def around(self, means: FloatArray) -> Start:
        """From given means, and the rows that are nearest to each."""
        self._require_room(len(means))
        labels = nearest_centres(self.X, means, self.n_jobs)[0]
        moments = self.blocks and moments_around(self.blocks, means, self._covariance)
        kernels, constraint = self.of_partition(labels, len(means), moments or None)
        return Start(kernels._replace(means=means), constraint)

    def of_partition(self, labels: IntArray, count: int, moments: Moments | None = None) -> Start:
        """An empty part starts as if it had one row, with the spread of all the others."""
        moments = moments or Moments.of(self.X, labels, count, self._covariance)
        counts, empty = np.maximum(moments.counts, 1.0), moments.counts == 0
        means, scatters = moments.means.copy(), moments.scatters.copy()
        means[empty], scatters[empty] = self.X[0], moments.pooled
        constraint = self._constraint(labels, count)
        covariances = constraint.covariances(counts, scatters)
        return Start(Kernels(counts[None] / counts.sum(), means, covariances), constraint)

    def _constraint(self, labels: IntArray, count: int) -> Constraint:
        width = self.X.shape[1]
        if not is_auto(self.reg_covar):
            return Constraint(count, self.covariance_type, np.full(width, self.reg_covar, float))
        # What a kernel has to estimate in each direction, against the rows that it has for that.
        unknowns = 1 if self._is_diagonal else width
        rows = len(self.blocks or self.X) / (1 if self.covariance_type == "tied" else count)
        if not (self.pooled or self.guarded or rows <= unknowns):
            return Constraint(count, self.covariance_type, _ADDED * self._deviations**2)
        lack = unknowns / (unknowns + rows)
        within = self.pooled or Pooled(self.X, labels)
        # The spread within classes is known well, and deciding between them rewards caution.
        share = max(lack if self.pooled or rows <= unknowns else lack**2, _ADDED)
        floor = share * (within.variances if self._is_diagonal else within.covariance)
        fixed = np.flatnonzero(~within.varies)  # a constant must weigh the same in every class
        floor[(fixed,) * floor.ndim] = LEAST_SHARE
        return Constraint(count, self.covariance_type, np.zeros(width), floor)

    def _partition(self, X: FloatArray, count: int, seed: int, init: str) -> IntArray:
        random = np.random.default_rng(seed)
        if init == "random":
            return random.permutation(len(X)) % count
        if init == "kmeans":
            count = count_distinct(X, count)  # standardising can round two rows to one
            search = CMeans(count, refine=False, tol=1e-3, random_state=seed, n_jobs=self.n_jobs)
            return search.fit(X).labels_
        if init == "k-means++":
            from sklearn.cluster import kmeans_plusplus  # slow to import

            seeds = kmeans_plusplus(X - X[0], count, random_state=seed)[1]
        else:
            seeds = random.choice(len(X), count, replace=False)
        return nearest_centres(X, X[seeds], self.n_jobs)[0]

    def _require_room(self, count: int) -> None:
        if not self._is_diagonal:
            require_room(count, self.X.shape[1], 'covariance_type="diag"')

    @property
    def _is_diagonal(self) -> bool:
        return self.covariance_type in ("diag", "spherical")

    @property
    def _covariance(self) -> str:
        return "diagonal" if self._is_diagonal else "full"

    @cached_property
    def _deviations(self) -> FloatArray:
        X, count = self.X, len(self.blocks or self.X)
        if self.blocks and count > len(X):  # the very rows that it would look at in memory
            X = self.blocks.rows_at(np.arange(0, count, scaling_stride(count)))[0]
        return guarded_deviations(X, constant=1)
