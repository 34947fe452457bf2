"""What the operations mean, in plain NumPy. Every faster way to run a program must agree."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.program import operations as op
from patrec.program.program import Program

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "single": lambda x: x.astype(np.float32),
    "round": np.rint,
}


def run(program: Program, X: Any) -> dict[str, FloatArray]:
    """Each output as rows × its size. This is slow: it is for checking."""
    rows = [values_of(program, row) for row in np.asarray(X, np.float64)]
    return {
        name: np.reshape([row[output] for row in rows], (-1, output.size))
        for name, output in program.outputs.items()
    }


def values_of(program: Program, sample: FloatArray) -> dict[op.Operation, FloatArray]:
    """What each operation gives for one sample."""
    values: dict[op.Operation, FloatArray] = {}
    for each in program.operations:
        if isinstance(each, op.Input | op.Constant):
            values[each] = sample if isinstance(each, op.Input) else result_of(each)

    def work(steps: list[op.Operation]) -> None:
        for step in steps:
            if not isinstance(step, op.Average):
                values[step] = result_of(step, *(values[each] for each in step.operands))
            elif values[step.condition][0]:
                values[step] = np.mean([turn(step, at) for at in range(step.count)], axis=0)
            else:
                values[step] = values[step.otherwise]

    def turn(average: op.Average, count: int) -> FloatArray:
        values[average.turn] = np.full(1, float(count))
        work(program.body(average))
        return values[average.x]

    work(program.steps)
    return values


def result_of(operation: op.Operation, *operands: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        return np.asarray(_result(operation, *operands), np.float64)


def _result(step: op.Operation, *given: FloatArray) -> Any:
    match step:
        case op.Constant():
            return step.values
        case op.Unary() | op.Binary():
            return (_FUNCTIONS.get(step.function) or getattr(np, step.function))(*given)
        case op.Where():
            return np.where(given[0] != 0, *given[1:])
        case op.Gather():
            return given[0][given[1].astype(np.intp)]
        case op.Join():
            return np.concatenate(given)
        case op.Reduce():
            return getattr(np, step.function)(given[0].reshape(step.size, -1), axis=1)
        case op.Dense():
            return step.matrix @ given[0]
        case op.Sparse():
            terms = step.weights * given[0][step.places]
            return [terms[first:stop].sum() for first, stop in pairwise(step.starts)]
        case op.Distances():
            return np.square(given[0] - step.points).sum(axis=1)
        case op.Smallest():
            return _smallest(given[0], step.size)
        case op.Rank():
            return np.searchsorted(step.table.astype(np.float64), given[0])
        case op.Hull():
            groups = (slice(*each) for each in pairwise(step.starts))
            found = (step.points[each][_smallest(given[1][each], step.k)] for each in groups)
            return [_hull(each.astype(np.float64), given[0], step.ridge) for each in found]
        case op.Trees():
            return _shares(step, given[0])
        case op.Fill():
            return _filled(step, *given)
    raise TypeError(f"{type(step).__name__} has no result of its own.")


def _smallest(x: FloatArray, count: int) -> Array:
    return np.argsort(x, kind="stable")[:count]


def _hull(points: FloatArray, x: FloatArray, ridge: float) -> float:
    count = len(points)
    offsets = np.vstack([points, x]) - (points[0] + (points - points[0]).sum(axis=0) / count)
    products = offsets @ offsets.T
    spread = products.diagonal()[:-1].sum() / count
    for j in range(count):
        inverse, below = 1 / max(products[j, j] + ridge * spread, 1e-300), products[j + 1 :, j]
        products[j + 1 :, j + 1 :] -= np.outer(below * inverse, below)
    return max(float(products[-1, -1]), 0.0)


def _shares(trees: op.Trees, x: FloatArray) -> FloatArray:
    nodes, sums = trees.roots.astype(np.intp), np.zeros(trees.size)
    while (inner := trees.feature[nodes] >= 0).any():
        at = nodes[inner]
        nodes[inner] = np.where(x[trees.feature[at]] > trees.threshold[at], trees.right[at], at + 1)
    for first, count in zip(
        trees.right[nodes].tolist(), trees.feature[nodes].tolist(), strict=True
    ):
        sums[trees.classes[first : first - count]] += trees.shares[first : first - count]
    return sums


def _filled(
    fill: op.Fill, x: FloatArray, gaps: FloatArray, draw: FloatArray | None = None
) -> FloatArray:
    if not gaps.any():
        return x
    lacks, donors = np.isnan(fill.donors), np.nan_to_num(fill.donors)
    taken = _smallest((np.square(x - donors) + lacks) @ (gaps == 0), fill.k)
    if draw is not None:
        taken = np.sort(taken)[[int(draw[0]) % fill.k]]
    sums = donors[taken].sum(axis=0, dtype=np.float64)
    return np.where(gaps != 0, sums / (~lacks[taken]).sum(axis=0).clip(1), x)
