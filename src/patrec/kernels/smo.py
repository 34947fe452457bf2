"""The two-class support vector problem, solved by sequential minimal optimisation.

With labels y = ±1 and β = y·α, the dual of the soft-margin problem is::

    maximise    y·β − ½ βᵀKβ
    subject to  Σβ = 0,   lower ≤ β ≤ upper      ([0, C] where y = +1, [−C, 0] where y = −1)

Its gradient is g = y − Kβ. Because the sum is fixed, one β can only rise if another falls. So the
optimum is reached when no row that can rise has a larger gradient than a row that can fall::

    gap = max{g : β < upper} − min{g : β > lower}  <  tol

The solver works in *rounds*:

1. `_choose` a working set: the rows that break this condition most, and those of the last set that
   are *free* (strictly between their bounds).
2. `_optimise` that set alone, a pair at a time (Fan, Chen and Lin's second-order choice, as in
   LIBSVM), until its gap has fallen to a fraction. The set is small and in float32, so a step is
   two short vector loops through the L1 cache, whatever the size of the whole problem.
3. *Sweep*: subtract the changes' kernel rows from the whole gradient, in float64, so that rounding
   never piles up. Rows are computed six at a time and kept in a bounded cache.

One call can solve many *stages*: each fold of a cross-validation with each C. A held-out row is
simply one whose bounds are both 0, so all stages share the cache.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, routine
from patrec.kernels.gram import (
    RBF_BY_DIFFERENCES,
    Formula,
    Panels,
    Points,
    Terms,
    add_weighted_rows,
    fill_rows,
    of_product,
)
from patrec.kernels.tiles import TILE_ROWS, tile_rows
from patrec.kernels.vector import (
    LANES,
    Lanes,
    bits,
    count_bits,
    fma,
    full,
    largest,
    load,
    lowest_bit,
    maximum,
    store,
    tag,
    untag,
    where,
    widen,
)

# Places in `State.counters`, which lets `advance` stop and resume.
STAGE, ROUND, SET_SIZE, N_TERMS, N_MISSING, NEXT_SLOT, STAGE_ROUNDS = range(7)
N_COUNTERS = 7
# What `advance` returns.
DONE, PAUSED, SWEEP_WANTED = range(3)

_BARRED = 1e30  # added to a gradient to keep its row from being picked; `tag` forbids infinity
_FLAT = 1e-12  # stands in for a curvature that is zero or, with the sigmoid kernel, negative
_SHRINK = 0.1  # of the gap, in each round
_PAUSE_AFTER = 2e9  # multiplications between two looks at Ctrl-C


class Problem(NamedTuple):
    formula: Formula
    points: Points
    panels: Panels  # the same points again, as columns
    weights: FloatArray  # y times each row's weight, so its far bound is C·weight; 0 as padding
    folds: IntArray  # stage f·len(Cs) + c leaves out the rows of fold f
    Cs: FloatArray  # rising, so that each solution is a start for the next
    tol: float
    max_steps: int
    intake: int  # new rows in each working set


class State(NamedTuple):
    counters: IntArray
    beta: FloatArray
    gradient: FloatArray  # one row
    lower: FloatArray
    upper: FloatArray
    chosen_in: IntArray  # the last round that had each row in its working set


class WorkingSet(NamedTuple):
    members: IntArray
    candidates: IntArray  # scratch
    beta: FloatArray
    gradient: FloatArray  # float32, less the bias, so its precision grows as the gap closes
    bar_rise: FloatArray  # 0, or _BARRED where β is at its upper bound
    bar_fall: FloatArray
    diagonal: FloatArray
    panels: Panels
    matrix: FloatArray  # K among the members, a row filled when it is first needed
    filled: BoolArray


class Cache(NamedTuple):
    """Whole kernel rows. The first six slots are scratch, for rows that find no room."""

    rows: FloatArray
    slot_of: IntArray  # by row, or −1
    row_in: IntArray  # by slot, or −1
    gather: bool  # whether picking the members out of a cached row is cheaper than computing them


class Solutions(NamedTuple):
    """One entry for each stage."""

    betas: FloatArray
    biases: FloatArray
    objectives: FloatArray
    gaps: FloatArray
    steps: FloatArray


@kernel
def advance(
    problem: Problem,
    state: State,
    working: WorkingSet,
    cache: Cache,
    terms: Terms,
    solutions: Solutions,
    caller_sweeps: bool,
) -> int:
    """Run rounds for a while. With `caller_sweeps`, leave step 3 to the caller and its threads."""
    counters, width = state.counters, len(state.beta)
    work = 0.0
    while counters[STAGE] < len(solutions.biases):
        if work > _PAUSE_AFTER:
            return PAUSED
        stage = counters[STAGE]
        if counters[STAGE_ROUNDS] == 0:
            _begin_stage(problem, state, stage)
        counters[ROUND] += 1
        counters[STAGE_ROUNDS] += 1

        top, bottom = _extremes(state)
        steps, steps_left = 0, problem.max_steps - int(solutions.steps[stage])
        if top - bottom >= problem.tol and steps_left > 0:
            _choose(problem, state, working, top, bottom)
            _load_set(problem, state, working, cache, (top + bottom) / 2)
            target = max(0.9 * problem.tol, _SHRINK * (top - bottom))
            limit = min(steps_left, 50 * counters[SET_SIZE])
            steps = _optimise(problem, state, working, cache, target, limit)
        if steps == 0:
            _end_stage(problem, state, solutions, top, bottom)
            continue
        solutions.steps[stage] += steps

        _plan_sweep(state, working, cache, terms)
        if caller_sweeps:
            return SWEEP_WANTED
        n_terms, n_missing = counters[N_TERMS], counters[N_MISSING]
        add_weighted_rows(
            problem.formula,
            problem.points,
            problem.panels,
            terms,
            n_terms,
            n_missing,
            cache.rows,
            state.gradient,
            np.int64(0),
            width,
        )
        work += 16.0 * steps * counters[SET_SIZE]
        work += width * (8.0 * n_terms + n_missing * (16 + problem.points.coordinates.shape[1]))
    return DONE


@routine
def _begin_stage(problem: Problem, state: State, stage: int) -> None:
    fold, c = divmod(stage, len(problem.Cs))
    # The last solution, scaled up with C, is feasible and has the same rows at their bounds.
    growth = problem.Cs[c] / problem.Cs[c - 1] if c > 0 else 0.0
    if c == 0:
        state.counters[SET_SIZE] = 0
    # But where few are at their bounds, C hardly matters, and the solution is nearer as it is.
    n_support = n_bound = 0
    for row in range(len(state.beta)):
        if state.beta[row] != 0:
            n_support += 1
            n_bound += state.beta[row] == state.lower[row] + state.upper[row]
    for row in range(len(state.beta)):
        y = 1.0 if problem.weights[row] > 0 else -1.0
        far = problem.Cs[c] * problem.weights[row] if problem.folds[row] != fold else 0.0
        if c == 0:
            state.beta[row], state.gradient[0, row] = 0.0, y
        elif 3 * n_bound >= n_support:
            at_bound = state.beta[row] == state.lower[row] + state.upper[row]
            state.beta[row] = far if at_bound else growth * state.beta[row]
            state.gradient[0, row] = y - growth * (y - state.gradient[0, row])
        state.lower[row], state.upper[row] = min(far, 0.0), max(far, 0.0)


@routine
def _end_stage(
    problem: Problem, state: State, solutions: Solutions, top: float, bottom: float
) -> None:
    stage = state.counters[STAGE]
    n_free, free_gradients, objective = 0, 0.0, 0.0
    for row in range(solutions.betas.shape[1]):
        beta, gradient = state.beta[row], state.gradient[0, row]
        solutions.betas[stage, row] = beta
        objective += (abs(beta) + beta * gradient) / 2
        if state.lower[row] < beta < state.upper[row]:
            n_free += 1
            free_gradients += gradient
    # A free row lies on the margin, where the gradient equals the bias. Without one, any bias
    # between top and bottom will do; one of those is infinite if a class has no rows in this fold.
    if n_free:
        solutions.biases[stage] = free_gradients / n_free
    elif top > -np.inf and bottom < np.inf:
        solutions.biases[stage] = (top + bottom) / 2
    else:
        solutions.biases[stage] = 1.0 if top > -np.inf else -1.0
    solutions.objectives[stage] = objective
    solutions.gaps[stage] = top - bottom
    state.counters[STAGE] += 1
    state.counters[STAGE_ROUNDS] = 0


# Step 1: the working set


@inlined
def _urge(state: State, column: int, rising: bool | np.bool_) -> Lanes:
    """What the objective gains as β rises (g) or falls (−g); −∞ where its bound forbids that."""
    beta, gradient = load(state.beta, column), load(state.gradient, (0, column))
    never = widen(full(-np.inf))
    if rising:
        return where(beta < load(state.upper, column), gradient, never)
    return where(beta > load(state.lower, column), 0.0 - gradient, never)


@routine
def _extremes(state: State) -> tuple[float, float]:
    """The two sides of the gap."""
    rise = fall = widen(full(-np.inf))
    for column in range(0, len(state.beta), LANES):
        rise = maximum(_urge(state, column, np.bool_(True)), rise)
        fall = maximum(_urge(state, column, np.bool_(False)), fall)
    return largest(rise), -largest(fall)


@routine
def _choose(problem: Problem, state: State, working: WorkingSet, top: float, bottom: float) -> None:
    """Newcomers first, then the last set's free rows, so the longest-serving are the ones to go."""
    this_round, room = state.counters[ROUND], len(working.members)
    n_kept = 0
    for place in range(state.counters[SET_SIZE]):
        row = working.members[place]
        if state.lower[row] < state.beta[row] < state.upper[row]:
            working.candidates[n_kept] = row
            n_kept += 1
    intake = min(max(problem.intake, n_kept // 2), room - min(n_kept, room // 2))
    n_kept = min(n_kept, room - intake)
    for place in range(n_kept):
        state.chosen_in[working.candidates[place]] = this_round

    size = 0
    for side in range(2):
        rising = side == 0
        least, most = (bottom, top) if rising else (-top, -bottom)
        size = _take_most_urgent(state, working, size, intake // 2, rising, least, most)
    for place in range(n_kept):
        working.members[size + place] = working.candidates[place]
    state.counters[SET_SIZE] = size + n_kept


@routine
def _take_most_urgent(
    state: State, working: WorkingSet, size: int, quota: int, rising: bool, low: float, high: float
) -> int:
    """Add up to `quota` rows whose urge exceeds `low`, the greatest first; return the new size.

    Bisection brackets the urge that `quota` rows exceed: a few vector passes in place of a sort.
    """
    middle = low
    for _ in range(12):
        count = 0
        for column in range(0, len(state.beta), LANES):
            count += count_bits(bits(_urge(state, column, rising) > middle))
        if count > quota:
            low = middle
        else:
            high = middle
            if middle == low or 4 * count >= 3 * quota:
                low = middle
                break
        middle = (low + high) / 2

    end, this_round = size + quota, state.counters[ROUND]
    for threshold in (high, low):  # all above the bracket, then ties inside it while there is room
        for column in range(0, len(state.beta), LANES):
            above = bits(_urge(state, column, rising) > threshold)
            while above and size < end:
                row = column + lowest_bit(above)
                above &= above - 1
                if state.chosen_in[row] != this_round:
                    state.chosen_in[row] = this_round
                    working.members[size] = row
                    size += 1
        if low == high:
            break
    return size


# Step 2: pairs within the working set


@inlined
def _set_beta(state: State, working: WorkingSet, place: int, beta: float) -> None:
    row = working.members[place]
    working.beta[place] = beta
    working.bar_rise[place] = 0.0 if beta < state.upper[row] else _BARRED
    working.bar_fall[place] = 0.0 if beta > state.lower[row] else _BARRED


@inlined
def _tiled_width(working: WorkingSet, cache: Cache, size: int) -> int:
    """The columns of the working matrix that must be computed. The rest are of cached rows."""
    while cache.gather and size > 0 and cache.slot_of[working.members[size - 1]] >= 0:
        size -= 1
    return -(-size // LANES) * LANES


@routine
def _load_set(
    problem: Problem, state: State, working: WorkingSet, cache: Cache, bias: float
) -> None:
    size, points, panels = state.counters[SET_SIZE], problem.points, working.panels
    width = -(-size // LANES) * LANES
    for place in range(width):
        row = working.members[min(place, size - 1)]  # padding repeats the last member, barred
        working.gradient[place] = state.gradient[0, row] - bias
        working.bar_rise[place] = working.bar_fall[place] = _BARRED
        working.filled[place] = False
        panels.lengths[place] = points.lengths[row]
        if place < size:
            _set_beta(state, working, place, state.beta[row])
        else:
            working.members[place] = row
    n_features = points.coordinates.shape[1]
    for panel in range(_tiled_width(working, cache, size) // LANES):
        for first in range(0, n_features, 64):  # so much of a panel stays in the L1 cache
            for lane in range(LANES):
                row = np.uint64(working.members[panel * LANES + lane])
                for feature in range(np.uint64(first), np.uint64(min(first + 64, n_features))):
                    panels.coordinates[panel, feature, lane] = points.coordinates[row, feature]
    for column in range(0, width, LANES):
        diagonal = full(1.0)
        if problem.formula.kind > RBF_BY_DIFFERENCES:
            diagonal = of_product(problem.formula, load(panels.lengths, column))
        store(working.diagonal, column, diagonal)


@routine
def _fill(problem: Problem, working: WorkingSet, cache: Cache, wanted: int, size: int) -> None:
    """Fill row `wanted` of the working matrix, and the next five empty ones if it takes a tile."""
    width = -(-size // LANES) * LANES
    slot = cache.slot_of[working.members[wanted]]
    if cache.gather and slot >= 0:
        for place in range(width):
            working.matrix[wanted, place] = cache.rows[slot, np.uint64(working.members[place])]
        working.filled[wanted] = True
        return
    count = 0
    for place in range(wanted, size):
        cached = cache.gather and cache.slot_of[working.members[place]] >= 0
        if not (working.filled[place] or cached):
            working.filled[place] = True
            working.candidates[count] = place
            working.candidates[TILE_ROWS + count] = working.members[place]
            count += 1
            if count == TILE_ROWS:
                break
    places = tile_rows(working.candidates, np.int64(0), count)
    rows = tile_rows(working.candidates, np.int64(TILE_ROWS), TILE_ROWS + count)
    tiled, matrix = _tiled_width(working, cache, size), working.matrix
    fill_rows(
        problem.formula, problem.points, rows, working.panels, np.int64(0), tiled, matrix, places
    )
    for place in range(tiled, width):  # K is symmetric
        slot = cache.slot_of[working.members[place]]
        for row in range(TILE_ROWS):
            matrix[places[row], place] = cache.rows[slot, rows[row]]


@routine
def _optimise(
    problem: Problem, state: State, working: WorkingSet, cache: Cache, target: float, limit: int
) -> int:
    """Raise one β and lower another until the set's gap is below `target`; count the steps."""
    size, gradient, matrix = state.counters[SET_SIZE], working.gradient, working.matrix
    best = full(-_BARRED)
    for column in range(0, size, LANES):
        best = maximum(tag(load(gradient, column) - load(working.bar_rise, column), column), best)

    for steps in range(limit):
        # The row to raise is the one with the largest gradient.
        up = min(untag(largest(best)), size - 1)
        if not working.filled[up]:
            _fill(problem, working, cache, up, size)

        # Moving t from a row to it gains t·slope − t²·curvature/2, at most slope²/(2·curvature).
        best = widest = full(0.0)
        top, diagonal = gradient[up] - working.bar_rise[up], working.diagonal[up]
        for column in range(0, size, LANES):
            slope = maximum(top - load(gradient, column) - load(working.bar_fall, column), 0.0)
            bend = fma(load(matrix, (up, column)), -2.0, load(working.diagonal, column) + diagonal)
            best = maximum(tag(slope * slope / maximum(bend, _FLAT), column), best)
            widest = maximum(slope, widest)
        down = min(untag(largest(best)), size - 1)
        rise = np.float64(top - gradient[down] - working.bar_fall[down])
        if not (largest(widest) >= target and rise > 0):
            return steps
        if not working.filled[down]:
            _fill(problem, working, cache, down, size)

        curvature = np.float64(diagonal) + working.diagonal[down] - 2.0 * matrix[up, down]
        upper, lower = state.upper[working.members[up]], state.lower[working.members[down]]
        headroom, legroom = upper - working.beta[up], working.beta[down] - lower
        move = min(rise / max(curvature, _FLAT), headroom, legroom)
        _set_beta(state, working, up, upper if move == headroom else working.beta[up] + move)
        _set_beta(state, working, down, lower if move == legroom else working.beta[down] - move)

        # One pass updates the gradient and finds the next row to raise.
        best = full(-_BARRED)
        for column in range(0, size, LANES):
            change = load(matrix, (down, column)) - load(matrix, (up, column))
            updated = fma(change, move, load(gradient, column))
            store(gradient, column, updated)
            best = maximum(tag(updated - load(working.bar_rise, column), column), best)
    return limit


# Step 3: the sweep


@routine
def _plan_sweep(state: State, working: WorkingSet, cache: Cache, terms: Terms) -> None:
    """Take over the set's new β, and list the changes as terms, those not in the cache first.

    They are added in the set's order all the same. Otherwise rounding would depend on the size of
    the cache, and so on the number of threads that divide it.
    """
    counters = state.counters
    n_changed = 0
    for place in range(counters[SET_SIZE]):
        working.candidates[n_changed] = place
        n_changed += working.beta[place] != state.beta[working.members[place]]

    n_terms, tries_left = 0, len(cache.row_in)
    for cached in range(2):
        counters[N_MISSING] = n_terms
        for turn in range(n_changed):
            place = working.candidates[turn]
            row = working.members[place]
            slot = cache.slot_of[row]
            if working.beta[place] == state.beta[row] or (slot >= 0 and not cached):
                continue
            # Slots are reused in turn, passing over those of this round's members.
            while slot < 0 and tries_left > TILE_ROWS:
                tries_left -= 1
                candidate = TILE_ROWS + counters[NEXT_SLOT] % (len(cache.row_in) - TILE_ROWS)
                counters[NEXT_SLOT] += 1
                tenant = cache.row_in[candidate]
                if tenant < 0 or state.chosen_in[tenant] != counters[ROUND]:
                    if tenant >= 0:
                        cache.slot_of[tenant] = -1
                    slot = cache.slot_of[row] = candidate
                    cache.row_in[slot] = row
            terms.order[turn], terms.rows[n_terms] = n_terms, row
            terms.slots[n_terms] = slot if slot >= 0 else n_terms % TILE_ROWS
            terms.weights[n_terms] = state.beta[row] - working.beta[place]
            state.beta[row] = working.beta[place]
            n_terms += 1
    counters[N_TERMS] = n_terms
