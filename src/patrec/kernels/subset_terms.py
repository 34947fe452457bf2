"""Criteria of the form J(S) = Σ_t a_t·ln |M_t[S]| + tr(M_t[S]⁻¹·B_t[S]), for subsets S of columns.

If w·x is what the columns before it leave unexplained of a column, under M, then that column adds
a·ln (wᵀMw) + wᵀBw / wᵀMw.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.compiling import kernel, summing
from patrec.kernels.subset_plan import Plan


class Terms(NamedTuple):
    spreads: FloatArray  # M: terms × columns × columns, positive definite
    contrasts: FloatArray  # B: the same shape, symmetric
    log_weights: FloatArray  # a


def subset_criteria(plan: Plan, terms: Terms) -> FloatArray:
    """J of each subset. The terms are for the plan's columns alone."""
    values, height = np.zeros(plan.n_subsets), plan.height
    stack, sums = np.empty(height, np.int64), np.zeros(height + 1)
    spread, contrast, directions = np.empty((3, height, height))
    spreads, contrasts, log_weights = map(np.ascontiguousarray, terms)
    scratch = stack, sums, spread, contrast, directions, np.empty(height)
    _criteria(plan.steps, spreads, contrasts, log_weights, *scratch, values)
    return values


@kernel
def _criteria(
    steps: Array,
    spreads: Array,
    contrasts: Array,
    log_weights: Array,
    stack: Array,
    sums: Array,
    spread: Array,
    contrast: Array,
    directions: Array,
    variances: Array,
    values: Array,
) -> None:
    for term in range(len(spreads)):
        for step in range(len(steps)):
            depth, column, subset = steps[step, 0], steps[step, 1], steps[step, 2]
            stack[depth], w = column, directions[depth]
            for below in range(depth + 1):
                spread[depth, below] = spreads[term, column, stack[below]]
                contrast[depth, below] = contrasts[term, column, stack[below]]
                w[below] = below == depth
            for below in range(depth):
                share = _dot(directions[below], spread[depth], below + 1) / variances[below]
                for place in range(below + 1):
                    w[place] -= share * directions[below, place]
            variances[depth] = variance = max(_dot(w, spread[depth], depth + 1), 1e-12)
            square = 0.0
            for below in range(depth + 1):
                across = 2 * _dot(w, contrast[below], below) + w[below] * contrast[below, below]
                square += w[below] * across
            sums[depth + 1] = sums[depth] + log_weights[term] * np.log(variance) + square / variance
            if subset >= 0:
                values[subset] += sums[depth + 1]


@summing
def _dot(first: Array, second: Array, count: int) -> float:
    total = 0.0
    for place in range(count):
        total += first[place] * second[place]
    return total
