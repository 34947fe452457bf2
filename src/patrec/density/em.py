"""Expectation-maximisation for a pool of Gaussian kernels that several groups of rows share.

It climbs Σ_groups k Σ_x ln Σ_j a[k, j]·π[k, j]·N(x; μ_j, Σ_j), for fixed affinities a. A plain
mixture is one group, with all affinities 1.

E: each row is shared among the kernels in proportion to their terms.
M: π[k] becomes the mean of group k's shares; μ_j and Σ_j, the moments of all rows by their shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from patrec.arrays import FloatArray
from patrec.density.covariances import Constraint, factors_of
from patrec.kernels.gaussian import Scores
from patrec.kernels.mixture import WeightedSums, to_shares
from patrec.kernels.pool import blocks, checkpoint, parallel_map
from patrec.kernels.tiles import read_only
from patrec.kernels.transposing import panels_of
from patrec.stats.settings import most_traced

_TINY = 10 * np.finfo(float).eps  # the count of a kernel that has lost all its rows
_BLOCK_WORK = 2**30
_MOST_PARTS = 8


class Kernels(NamedTuple):
    weights: FloatArray  # groups × kernels
    means: FloatArray
    covariances: FloatArray  # for each kernel a matrix, or its diagonal


@dataclass(frozen=True)
class Run:
    kernels: Kernels
    likelihoods: list[float]  # the mean over the rows, before each step
    converged: bool
    steps: list[Kernels]  # after each step, if traced


class _Block(NamedTuple):
    group: int
    rows: FloatArray
    panels: FloatArray


class EM:
    """Each of the `constraints` covers as many kernels as its `count`, in turn."""

    def __init__(
        self, groups: Sequence[FloatArray], constraints: Sequence[Constraint], n_jobs: int | None
    ) -> None:
        self.constraints, self.sizes = constraints, np.array([len(rows) for rows in groups])
        count, width = sum(each.count for each in constraints), groups[0].shape[1]
        self.is_diagonal = constraints[0].is_diagonal
        size = count * width * (1 if self.is_diagonal else width)
        every = cut(groups, count, self.is_diagonal)
        work = int(self.sizes.sum()) * size
        # Parts are the same for every number of threads.
        n_parts = min(len(every), _MOST_PARTS, 1 + work // 2**21, max(2, 2**24 // size))
        self.parts, self.n_jobs = [every[first::n_parts] for first in range(n_parts)], n_jobs

    def run(
        self,
        kernels: Kernels,
        tol: float,
        max_iter: int,
        affinities: FloatArray | float = 1.0,
        trace: bool = False,
    ) -> Run:
        """Step until the mean likelihood gains less than `tol`."""
        likelihoods: list[float] = []
        steps: list[Kernels] = []
        most = most_traced(sum(each.size for each in kernels)) if trace else 0
        for _ in range(max_iter):
            likelihood, kernels = self.step(kernels, affinities)
            likelihoods.append(likelihood)
            if len(steps) < most:
                steps.append(kernels)
            if len(likelihoods) > 1 and abs(likelihoods[-1] - likelihoods[-2]) < tol:
                return Run(kernels, likelihoods, True, steps)
        return Run(kernels, likelihoods, False, steps)

    def step(self, kernels: Kernels, affinities: FloatArray | float = 1.0) -> tuple[float, Kernels]:
        """The mean likelihood of these kernels, and better ones."""
        factors = factors_of(kernels.covariances)
        scores = Scores.gaussian(kernels.means, factors)
        with np.errstate(divide="ignore"):
            constants = read_only(scores.constants + np.log(kernels.weights * affinities))
        likelihood, counts, firsts, seconds = self._expect(kernels.means, scores, constants)
        totals = counts.sum(axis=0) + _TINY
        shifts = firsts / totals[:, None]
        seconds = seconds - (
            firsts * shifts if self.is_diagonal else firsts[:, :, None] * shifts[:, None]
        )
        covariances, first = [], 0
        for each in self.constraints:
            own = slice(first, first := first + each.count)
            covariances.append(each.covariances(totals[own], seconds[own]))
        weights = counts / self.sizes[:, None]
        better = Kernels(weights, kernels.means + shifts, np.concatenate(covariances))
        return float(likelihood / self.sizes.sum()), better

    def _expect(self, means: FloatArray, scores: Scores, constants: FloatArray) -> tuple[Any, ...]:
        expect = partial(expected, means, scores, constants, self.is_diagonal)
        parts = parallel_map(expect, self.parts, self.n_jobs)
        return tuple(reduce(add, each) for each in zip(*parts, strict=True))


def cut(groups: Sequence[FloatArray], count: int, is_diagonal: bool) -> list[_Block]:
    """The rows in blocks for `count` kernels, which are the same on every CPU."""
    width = groups[0].shape[1]
    size = count * width * (1 if is_diagonal else width)
    rows = 32 * int(np.clip(min(_BLOCK_WORK // size, 2**18 // count) // 32, 1, 32))
    return [
        _Block(group, read_only(X[block]), panels_of(X[block]))
        for group, X in enumerate(groups)
        for block in blocks(len(X), rows)
    ]


def expected(
    means: FloatArray, scores: Scores, constants: FloatArray, is_diagonal: bool, part: list[_Block]
) -> tuple[float, FloatArray, FloatArray, FloatArray]:
    """The E step: Σ ln p(x), and by the shares the counts, sums and scatters about `means`."""
    likelihood, counts, sums = 0.0, np.zeros(constants.shape), WeightedSums(means, is_diagonal)
    for group, rows, panels in part:
        checkpoint()
        shares = scores._replace(constants=constants[group]).of_panels(panels)
        likelihood += to_shares(shares)[: len(rows)].sum()
        counts[group] += sums.add(rows, shares)
    return likelihood, counts, sums.firsts, sums.seconds
