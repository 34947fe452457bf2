"""Gaussian log-densities in many subsets of columns.

Each step of a `Plan` adds a row to the Cholesky factor of Σ, and with it one whitened coordinate.
"""

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.compiling import kernel
from patrec.kernels.subset_plan import Plan

_BLOCK = 256  # rows, whose coordinates then stay in the cache


def subset_discriminants(
    plan: Plan,
    means: FloatArray,
    covariances: FloatArray,
    log_priors: FloatArray,
    queries: FloatArray,
    decide: bool,
) -> FloatArray:
    """ln (prior · density) but for a constant, subsets × classes × queries.

    All is given for the plan's columns alone: a covariance for each class or one for all, and
    `queries` with a row for each column. With `decide` the classes give way to two entries: the
    largest value, and the first class that has it.
    """
    height, sharing = plan.height, len(means) // len(covariances)
    results = np.empty((plan.n_subsets, 2 if decide else len(means), queries.shape[1]))
    if decide:
        results[:, 0], results[:, 1] = -np.inf, 0
    _discriminants(
        plan.steps,
        np.ascontiguousarray(means),
        np.ascontiguousarray(covariances),
        log_priors,
        np.ascontiguousarray(queries),
        np.empty(height, np.int64),
        np.empty((height, height)),
        np.empty((height, _BLOCK)),
        np.empty((height, sharing)),
        np.zeros((height + 1, sharing, _BLOCK)),
        decide,
        results,
    )
    return results


@kernel
def _discriminants(
    steps: Array,
    means: Array,
    covariances: Array,
    log_priors: Array,
    queries: Array,
    stack: Array,
    factor: Array,
    white: Array,
    white_means: Array,
    sums: Array,
    decide: bool,
    results: Array,
) -> None:
    sharing = sums.shape[1]
    for owner in range(len(covariances)):
        for start in range(0, queries.shape[1], _BLOCK):
            size = min(_BLOCK, queries.shape[1] - start)
            for step in range(len(steps)):
                depth, column, subset = steps[step, 0], steps[step, 1], steps[step, 2]
                stack[depth], variance = column, covariances[owner, column, column]
                new, given = white[depth], queries[column, start:]
                for row in range(size):
                    new[row] = given[row]
                for below in range(depth):
                    entry = covariances[owner, column, stack[below]]
                    for earlier in range(below):
                        entry -= factor[depth, earlier] * factor[below, earlier]
                    factor[depth, below] = entry = entry / factor[below, below]
                    variance -= entry * entry
                    for row in range(size):
                        new[row] -= entry * white[below, row]
                factor[depth, depth] = deviation = np.sqrt(max(variance, 1e-12))
                inverse, logarithm = 1 / deviation, np.log(deviation)
                for row in range(size):
                    new[row] *= inverse
                for each in range(sharing):
                    mean = means[owner + each, column]
                    for below in range(depth):
                        mean -= factor[depth, below] * white_means[below, each]
                    white_means[depth, each] = mean = mean * inverse
                    before, after, which = sums[depth, each], sums[depth + 1, each], owner + each
                    constant = -logarithm if subset < 0 else log_priors[which] - logarithm
                    if subset >= 0 and decide:
                        largest, best = results[subset, 0, start:], results[subset, 1, start:]
                        for row in range(size):
                            value = before[row] + constant - 0.5 * (new[row] - mean) ** 2
                            best[row] = which if value > largest[row] else best[row]
                            largest[row] = value if value > largest[row] else largest[row]
                    else:
                        target = after if subset < 0 else results[subset, which, start:]
                        for row in range(size):
                            target[row] = before[row] + constant - 0.5 * (new[row] - mean) ** 2
