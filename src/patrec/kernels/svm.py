"""One-against-one support vector machines: the driver of `smo`, and their evaluation."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array, csr_array

from patrec.arrays import FloatArray, IntArray
from patrec.kernels import gram, smo
from patrec.kernels.compiling import kernel
from patrec.kernels.gram import Formula, Panels, Points, Terms, add_weighted_rows
from patrec.kernels.pool import blocks, checkpoint, parallel_map, thread_count
from patrec.kernels.tiles import TILE_ROWS, middle, strip_width, to_points
from patrec.kernels.vector import (
    LANES,
    TAG_LIMIT,
    aligned,
    full,
    load,
    minimum,
    padded,
    store,
    where,
    widen,
)

# From this many features on, a kernel value is cheaper to fetch from main memory than to compute.
# With fewer, rows are cached only for problems so small that they stay near the CPU.
_COSTLY_FEATURES = 48
_SMALL_PROBLEM = 8192
_SMALL_DESK = 2**15  # cells
_LONGEST_PRODUCT = 256  # squared length up to which 2x·y − ‖x‖² − ‖y‖² keeps four decimals
_LARGEST_VALUE = 1e36  # of a kernel, with room to spare in float32
_THREADED_SWEEP = 400_000  # multiplications in one kernel row, from which threads pay in a sweep


@dataclass(frozen=True)
class KernelFunction:
    """K(x, y) by LIBSVM's names: "linear", "poly", "rbf" or "sigmoid"."""

    name: str
    gamma: float
    coef0: float
    degree: int
    origin: FloatArray  # subtracted from each row: zero, unless the kernel is linear or RBF

    @classmethod
    def of(cls, name: str, gamma: float, X: FloatArray, coef0: float = 0, degree: int = 3) -> Self:
        origin = middle(X) if name in ("linear", "rbf") else np.zeros(X.shape[1])
        return cls(name, float(gamma), float(coef0), int(degree), origin)

    def bound(self, X: FloatArray) -> float:
        """The largest |K| among these rows, or infinity if float32 cannot hold their products."""
        if self.name == "rbf":
            return 1.0
        longest = np.float64(self.points(X).lengths.max())
        if self.name == "sigmoid":
            return 1.0 if longest < np.inf else np.inf
        with np.errstate(over="ignore"):
            return float(
                (longest + abs(self.coef0)) ** self.degree if self.name == "poly" else longest
            )

    def points(self, X: FloatArray) -> Points:
        factor = {"linear": 1.0, "rbf": self.gamma * gram.LOG2_E}.get(self.name, self.gamma)
        return Points(*to_points(X, self.origin, np.sqrt(factor)))

    def points_against(self, others: Points, X: FloatArray) -> Points:
        """As `points`. A row whose K with the others would overflow moves toward the origin.

        So far out, its direction alone decides the sign of a sum of kernel values.
        """
        points = self.points(X)
        if self.name == "rbf":
            return points
        degree = max(self.degree, 1) if self.name == "poly" else 1
        product = max(_LARGEST_VALUE ** (1 / degree) - abs(self.coef0), 0)
        longest = min(product**2 / (float(others.lengths.max(initial=0)) or 1), _LARGEST_VALUE)
        far = np.flatnonzero(points.lengths > longest)
        if len(far):
            rows = X[far] / np.abs(X[far]).max(axis=1, keepdims=True)
            points.coordinates[far] = rows * np.sqrt(longest / (rows**2).sum(axis=1, keepdims=True))
            points.lengths[far] = longest
        return points

    def formula(self, points: Points) -> Formula:
        if self.name == "rbf":
            short = points.lengths.max(initial=0) < _LONGEST_PRODUCT
            return Formula(gram.RBF if short else gram.RBF_BY_DIFFERENCES, 0.0, 0)
        if self.name == "linear":
            return Formula(gram.POLYNOMIAL, 0.0, 1)
        kind = gram.POLYNOMIAL if self.name == "poly" else gram.SIGMOID
        return Formula(kind, float(self.coef0), int(self.degree))


class Tally(NamedTuple):
    """Each class's contests with the others, as arrays of rows × settings of C × classes."""

    votes: FloatArray
    total: FloatArray  # of the decision values in its favour
    smallest: FloatArray


@dataclass(frozen=True)
class Machines:
    """Trained machines for each C and, within it, each pair of classes: (0, 1), (0, 2) … (1, 2) …

    A machine's value is positive for the first class of its pair. The coefficients are a sparse
    matrix of support vectors × machines, in the compressed-row form of `Terms`.
    """

    function: KernelFunction
    n_classes: int
    support: IntArray  # rows of the training data
    vectors: FloatArray
    starts: IntArray
    targets: IntArray
    coefficients: FloatArray
    biases: FloatArray
    objectives: FloatArray
    gaps: FloatArray
    steps: FloatArray

    @property
    def matrix(self) -> csr_array:
        shape = len(self.vectors), len(self.biases)
        matrix = csr_array((self.coefficients, self.targets, self.starts), shape)
        matrix.check_format()  # a model file may be wrong, and no product checks bounds
        return matrix

    @cached_property
    def normals(self) -> FloatArray:
        """With the linear kernel, each machine is w·(x − origin) + bias. This is machines × w."""
        return np.asarray(self.matrix.T @ (self.vectors - self.function.origin))

    def values(self, X: FloatArray, n_jobs: int | None) -> FloatArray:
        """Decision values, rows × machines."""
        values = np.empty((len(X), len(self.biases)))

        def evaluate(block: slice) -> None:
            values[block] = self._block_values(X[block])[:, : block.stop - block.start].T

        parallel_map(evaluate, self._blocks(X), n_jobs)
        return values

    def tally(self, X: FloatArray, n_jobs: int | None) -> Tally:
        """The decision values summed up by class, without ever holding them all."""
        n_Cs = len(self.biases) // (self.n_classes * (self.n_classes - 1) // 2)
        tallies = np.empty((3, len(X), n_Cs, self.n_classes))

        def evaluate(block: slice) -> None:
            values = self._block_values(X[block])
            tally = np.zeros((3, n_Cs, self.n_classes, values.shape[1]))
            tally[2] = np.inf
            _tally(values, *tally)
            tallies[:, block] = tally[..., : block.stop - block.start].transpose(0, 3, 1, 2)

        parallel_map(evaluate, self._blocks(X), n_jobs)
        return Tally(*tallies)

    def _blocks(self, X: FloatArray) -> list[slice]:
        return blocks(len(X), strip_width(X.shape[1], min(128, 1 + 2**20 // len(self.biases))))

    @cached_property
    def _prepared(self) -> tuple[Formula, Points, Terms]:
        matrix = self.matrix
        points = self.function.points(self.vectors)
        rows = np.arange(len(self.vectors))
        # Copies, because arrays that a file or another process hands over may be read-only.
        sparse = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data + 0.0
        return self.function.formula(points), points, Terms(rows, rows, rows % TILE_ROWS, *sparse)

    def _block_values(self, X: FloatArray) -> FloatArray:
        width, count = padded(len(X)), len(self.vectors)
        values = aligned((len(self.biases), width), np.float64)
        values[:] = self.biases[:, None]
        if self.function.name == "linear":
            values[:, : len(X)] += self.normals @ (X - self.function.origin).T
            return values
        formula, points, terms = self._prepared
        panels = Panels.of(self.function.points_against(points, X))
        buffer = aligned((TILE_ROWS, width))
        add_weighted_rows(formula, points, panels, terms, count, count, buffer, values, 0, width)
        return values


@kernel
def _tally(values: FloatArray, votes: FloatArray, total: FloatArray, smallest: FloatArray) -> None:
    machine = 0
    for c in range(votes.shape[0]):
        for first in range(votes.shape[1]):
            for second in range(first + 1, votes.shape[1]):
                for column in range(0, values.shape[1], LANES):
                    value = load(values, (machine, column))
                    won = where(value > 0.0, widen(full(1.0)), widen(full(0.0)))
                    for side, margin, vote in (first, value, won), (second, 0.0 - value, 1.0 - won):
                        place = (c, side, column)
                        store(votes, place, load(votes, place) + vote)
                        store(total, place, load(total, place) + margin)
                        store(smallest, place, minimum(margin, load(smallest, place)))
                machine += 1


class Limits(NamedTuple):
    tol: float = 1e-3
    max_steps: int = 10_000_000  # for each machine
    cache_bytes: float = 2**29  # for all threads together


def train(
    X: FloatArray,
    labels: IntArray,
    n_classes: int,
    weights: FloatArray,
    functions: Sequence[KernelFunction],
    Cs: Sequence[float],
    limits: Limits,
    n_jobs: int | None,
    folds: IntArray | None = None,
) -> list[list[Machines]]:
    """Machines by kernel function and fold; those of fold f have not seen the rows of fold f.

    `Cs` must rise. Without `folds` there is one fold, which sees every row.
    """
    folds = np.full(len(X), -1) if folds is None else folds.astype(np.int64)
    n_folds = max(1, int(folds.max()) + 1)
    # The first working set is taken from the top, so the top should be a fair sample. But the
    # sigmoid kernel's problem has many local optima, and the first steps decide among them. To
    # reach LIBSVM's, it starts as LIBSVM does: on the rows as given, and as many as will fit.
    convex = all(function.name != "sigmoid" for function in functions)
    order = np.flatnonzero(weights)
    order = np.random.default_rng(0).permutation(order) if convex else order
    members = [order[labels[order] == label] for label in range(n_classes)]
    pairs = list(combinations(range(n_classes), 2))
    prepared = [(points := function.points(X), function.formula(points)) for function in functions]
    tasks = [(*given, *pair) for given in prepared for pair in pairs]
    solver = _Solver(
        sum(sorted(map(len, members))[-2:]),
        X.shape[1],
        np.array(Cs, np.float64),
        n_folds,
        convex,
        limits._replace(cache_bytes=limits.cache_bytes / min(len(tasks), thread_count(n_jobs))),
        n_jobs,
    )

    def solve(task: tuple[Points, Formula, int, int]) -> _Solved:
        points, formula, first, second = task
        rows = np.concatenate((members[first], members[second]))
        signed = weights[rows]
        signed[len(members[first]) :] *= -1
        return solver.solve(formula, points, rows, signed, folds[rows])

    solved = parallel_map(solve, tasks, n_jobs)
    return [
        _assemble(X, function, n_classes, n_folds, solved[block])
        for function, block in zip(functions, blocks(len(tasks), len(pairs)), strict=True)
    ]


class _Solved(NamedTuple):
    """One pair of classes in every stage: the β that are not zero, and a summary by stage."""

    stages: IntArray
    rows: IntArray
    betas: FloatArray
    summary: FloatArray  # bias, objective, gap, steps


class _Desk(NamedTuple):
    """The arrays for problems of one width. Small ones take longer to make than to use."""

    points: Points
    panels: Panels
    weights: FloatArray
    folds: IntArray
    state: smo.State
    cache: smo.Cache
    solutions: smo.Solutions
    summary: FloatArray
    marks: IntArray  # all that starts at −1
    rows: IntArray

    @classmethod
    def of(cls, width: int, n_features: int, n_stages: int, storage: FloatArray) -> "_Desk":
        points = Points(np.empty((width, n_features), np.float32), np.empty(width, np.float32))
        reals, marks = aligned((5, width), np.float64), np.empty((4, TILE_ROWS + width), np.int64)
        counters, summary = np.empty(smo.N_COUNTERS, np.int64), np.empty((4, n_stages))
        n_slots = min(TILE_ROWS + width, len(storage) // width)
        cached = storage[: n_slots * width].reshape(n_slots, width)
        return cls(
            points,
            Panels(
                aligned((width // LANES, n_features, LANES)),
                points.lengths,
                strip_width(n_features, 1024),
            ),
            reals[0],
            marks[0, :width],
            smo.State(counters, reals[1], reals[2:3], reals[3], reals[4], marks[1, :width]),
            smo.Cache(cached, marks[2, :width], marks[3, :n_slots], n_features >= _COSTLY_FEATURES),
            smo.Solutions(np.empty((n_stages, width)), *summary),
            summary,
            marks,
            np.empty(width, np.int64),
        )

    def lay_out(self, points: Points, rows: IntArray, signed: FloatArray, folds: IntArray) -> None:
        count = len(rows)
        for each in self.weights, self.rows, self.summary, self.state.counters:
            each.fill(0)
        self.marks.fill(-1)
        self.weights[:count], self.folds[:count], self.rows[:count] = signed, folds, rows
        for own, given in zip(self.points, points, strict=True):
            given.take(self.rows, 0, own, "clip")  # the other modes go through a copy
        panels = self.panels.coordinates
        panels[:] = self.points.coordinates.reshape(len(panels), LANES, -1).transpose(0, 2, 1)


class _Solver:
    """Solves pairs of classes. Each thread keeps its large buffers from one pair to the next."""

    def __init__(
        self,
        most_rows: int,
        n_features: int,
        Cs: FloatArray,
        n_folds: int,
        convex: bool,
        limits: Limits,
        n_jobs: int | None,
    ) -> None:
        self.Cs, self.n_stages, self.limits, self.n_jobs = Cs, n_folds * len(Cs), limits, n_jobs
        self.width, self.n_features = padded(most_rows or 1), n_features
        self.room = padded(min(max(512, self.width // 8), TAG_LIMIT)) if convex else TAG_LIMIT
        self.least_intake = 64 if convex else TAG_LIMIT
        self.per_thread = threading.local()

    def solve(
        self, formula: Formula, points: Points, rows: IntArray, signed: FloatArray, folds: IntArray
    ) -> _Solved:
        count, width = len(rows), padded(len(rows) or 1)
        if not hasattr(self.per_thread, "buffers"):
            self.per_thread.buffers, self.per_thread.desks = self._buffers(), {}
        (working, terms, storage), desks = self.per_thread.buffers, self.per_thread.desks
        desk = desks.get(width) or _Desk.of(width, self.n_features, self.n_stages, storage)
        if width * (self.n_features + self.n_stages + 32) <= _SMALL_DESK:
            desks[width] = desk
        desk.lay_out(points, rows, signed, folds)
        state, cache, solutions = desk.state, desk.cache, desk.solutions
        problem = smo.Problem(
            formula,
            desk.points,
            desk.panels,
            desk.weights,
            desk.folds,
            self.Cs,
            float(self.limits.tol),
            int(self.limits.max_steps),
            max(self.least_intake, count // 32),
        )

        threaded = count * (self.n_features + 16) >= _THREADED_SWEEP
        while status := smo.advance(problem, state, working, cache, terms, solutions, threaded):
            checkpoint()
            if status == smo.SWEEP_WANTED:
                self._sweep(problem, state, cache, terms)
        stages, places = solutions.betas.nonzero()
        return _Solved(stages, rows[places], solutions.betas[stages, places], desk.summary.copy())

    def _sweep(
        self, problem: smo.Problem, state: smo.State, cache: smo.Cache, terms: Terms
    ) -> None:
        counts = state.counters[smo.N_TERMS], state.counters[smo.N_MISSING]
        operands = (*problem[:3], terms, *counts, cache.rows, state.gradient)
        width = len(state.beta)
        share = min(width // (2 * thread_count(self.n_jobs)), 2**21 // self.n_features)
        parallel_map(
            lambda block: add_weighted_rows(*operands, block.start, block.stop),
            blocks(width, padded(share + 1)),
            self.n_jobs,
        )

    def _buffers(self) -> tuple[smo.WorkingSet, Terms, FloatArray]:
        room = self.room
        gradient, bar_rise, bar_fall, diagonal, lengths = aligned((5, room))
        members, candidates, order, rows, slots = np.empty((5, room), np.int64)
        working = smo.WorkingSet(
            members,
            candidates,
            np.empty(room),
            gradient,
            bar_rise,
            bar_fall,
            diagonal,
            Panels(aligned((room // LANES, self.n_features, LANES)), lengths, room),
            # One vector more in each row, or all rows would compete for the same cache lines.
            aligned((room, room + LANES)),
            np.empty(room, np.bool_),
        )
        starts, targets = np.arange(room + 1), np.zeros(room, np.int64)
        terms = Terms(order, rows, slots, starts, targets, np.empty(room))
        n_slots = min(self.width, int(self.limits.cache_bytes // (4 * self.width)))
        if self.n_features < _COSTLY_FEATURES and self.width > _SMALL_PROBLEM:
            n_slots = 0
        return working, terms, aligned(((TILE_ROWS + n_slots) * self.width,))


def _assemble(
    X: FloatArray, function: KernelFunction, n_classes: int, n_folds: int, pairs: list[_Solved]
) -> list[Machines]:
    """Join the pairs' solutions into one set of machines for each fold."""
    stages, rows, betas = (np.concatenate([pair[part] for pair in pairs]) for part in range(3))
    summaries = np.stack([pair.summary for pair in pairs], axis=2).reshape(4, n_folds, -1)
    n_machines = summaries.shape[2]
    pair_of = np.repeat(np.arange(len(pairs)), [len(pair.rows) for pair in pairs])
    fold_of, machine_of = np.divmod(stages * len(pairs) + pair_of, n_machines)
    by_fold = []
    for fold in range(n_folds):
        own = fold_of == fold
        matrix = coo_array((betas[own], (rows[own], machine_of[own])), (len(X), n_machines)).tocsr()
        support = np.flatnonzero(np.diff(matrix.indptr))
        starts = np.append(matrix.indptr[support], matrix.nnz).astype(np.int64)
        sparse = starts, matrix.indices.astype(np.int64), matrix.data
        by_fold.append(
            Machines(function, n_classes, support, X[support], *sparse, *summaries[:, fold])
        )
    return by_fold
