"""Short moves into a region. All is in units of each feature's spread, from the sample at 0."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import nnls

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.neighbours import NeighbourIndex

Arrives: TypeAlias = Callable[[FloatArray], BoolArray]  # whether each move ends in the region

_MOST_GOALS = 32
_STOPS, _ZOOMS = 10, 4  # along a line, so it is resolved to 1e-4
_ROUNDS, _PROBES = 20, 200
_TURNS = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 1.0])[:, None]
_CORE = 0.75  # of a class's samples, those with the nearest neighbours


class Limits(NamedTuple):
    """Of each feature's change. Both are 0 for one that is held fixed."""

    low: FloatArray
    high: FloatArray

    def applied(self, moves: FloatArray) -> FloatArray:
        return np.asarray(moves.clip(self.low, self.high))


def across_planes(normals: FloatArray, needs: FloatArray, limits: Limits) -> FloatArray | None:
    """The shortest move with normals·move ≥ needs within the limits, or None if there is none.

    Lawson and Hanson's least distance programming: for G·x ≥ h, fit [Gᵀ; hᵀ]·u to (0 … 0, 1) with
    u ≥ 0. The residual r is 0 if the constraints contradict each other, and else x = −r[:-1]/r[-1].

    >>> free = Limits(np.full(2, -np.inf), np.full(2, np.inf))
    >>> across_planes(np.array([[1.0, 1.0]]), np.array([2.0]), free).round(9)
    array([1., 1.])
    """
    move, free = limits.applied(np.zeros(normals.shape[1])), limits.low < limits.high
    needs, normals = needs - normals[:, ~free] @ move[~free], normals[:, free]
    lengths = np.linalg.norm(normals, axis=1)
    if (needs[lengths == 0] > 0).any():
        return None
    rows, floors = (
        [normals[lengths > 0] / lengths[lengths > 0, None]],
        [needs[lengths > 0] / lengths[lengths > 0]],
    )
    for sign, ends in (1, limits.low[free]), (-1, limits.high[free]):
        bounded = np.flatnonzero(np.isfinite(ends))
        rows.append(sign * (bounded[:, None] == np.arange(len(ends))))
        floors.append(sign * ends[bounded])
    heights = np.concatenate(floors)
    if (unit := heights.max(initial=0)) == 0:
        return move
    system = np.vstack([np.vstack(rows).T, heights / unit])[:, heights > -1e6 * unit]
    aim = np.append(np.zeros(free.sum()), 1)
    residual = system @ nnls(system, aim, maxiter=30 * system.shape[1])[0] - aim
    if residual[-1] > -1e-10:
        return None
    move[free] = -unit * residual[:-1] / residual[-1]
    return limits.applied(move)


def searched(goals: FloatArray, arrives: Arrives, limits: Limits) -> FloatArray | None:
    """A short move into a region of any shape, given some `goals` that may lie in it.

    The way to the best goal ends on the boundary. Probes around that end tell the boundary's
    normal, and the move is turned toward it for as long as that shortens it.
    """
    goals = limits.applied(goals)
    goals = goals[arrives(goals)]
    if not len(goals):
        return None
    start = limits.applied(np.zeros(goals.shape[1]))
    goals = goals[np.argsort(np.linalg.norm(goals, axis=1))[:_MOST_GOALS]]
    move, random = (
        _first_arrival(np.broadcast_to(start, goals.shape), goals, arrives),
        np.random.default_rng(0),
    )
    free = limits.low < limits.high
    for _ in range(_ROUNDS * bool(free.any())):
        length = np.linalg.norm(move)
        probes = random.normal(size=(_PROBES, len(move))) * free
        hits = arrives(limits.applied(move + 0.02 * length * probes / np.sqrt(free.sum())))
        normal = (hits - hits.mean()) @ probes
        if not normal.any():
            break
        turned = (1 - _TURNS) * move + _TURNS * normal * length / np.linalg.norm(normal)
        goals = np.vstack([move, limits.applied(1.2 * turned), limits.applied(turned)])
        goals = goals[np.append(True, arrives(goals[1:]))]
        move = _first_arrival(np.broadcast_to(start, goals.shape), goals, arrives)
    return move


def among_samples(
    samples: FloatArray, is_own: BoolArray, arrives: Arrives, limits: Limits
) -> FloatArray | None:
    """A short move that arrives, and ends as near to a core sample as the class's samples lie.

    The sample nearest to its end must be of the class too.
    """
    own, index = samples[is_own], NeighbourIndex(samples)
    gaps = np.sqrt(NeighbourIndex(own).search(own, min(4, len(own)))[0])
    reach = np.median(gaps[:, min(1, len(own) - 1)])
    core = own[gaps[:, -1] <= np.quantile(gaps[:, -1], _CORE)]

    def is_among(moves: FloatArray) -> BoolArray:
        nearest: IntArray = index.search(moves, 1)[1][:, 0]
        return np.asarray(arrives(moves) & is_own[nearest])

    # What the limits keep a goal from its sample uses up some of the reach.
    goals, start = limits.applied(core), limits.applied(np.zeros(samples.shape[1]))
    ways, offsets = start - goals, goals - core
    a, b = np.square(ways).sum(axis=1), (ways * offsets).sum(axis=1)
    room = reach**2 - np.square(offsets).sum(axis=1)
    back = (np.sqrt(b**2 + a * room.clip(0)) - b) / a.clip(1e-300)  # ‖offset + back·way‖ = reach
    entries, usable = goals + back.clip(0, 1)[:, None] * ways, (room >= 0) & is_among(goals)
    best = np.flatnonzero(usable)[np.argsort(np.linalg.norm(entries[usable], axis=1))[:_MOST_GOALS]]
    return _first_arrival(entries[best], goals[best], is_among) if len(best) else None


def _first_arrival(starts: FloatArray, goals: FloatArray, arrives: Arrives) -> FloatArray:
    """Go along each line until it arrives, as it does at its goal. Gives the shortest such move."""
    lines, shares = np.arange(len(goals)), np.linspace(0, 1, _STOPS + 1)[:, None, None]
    for _ in range(_ZOOMS):
        stops = starts + shares * (goals - starts)
        stops[-1] = goals
        there = arrives(stops.reshape(-1, goals.shape[1])).reshape(len(shares), -1)
        there[-1] = True
        first = there.argmax(axis=0)
        starts, goals = stops[(first - 1).clip(0), lines], stops[first, lines]
    return np.asarray(goals[np.linalg.norm(goals, axis=1).argmin()])
