"""Ward, centroid and median linkage from the clusters' centres, with no table of distances.

Clusters stand in order of age. Each holds a *bound*, at most its distance to any older cluster, and
a *partner* at exactly that distance. If the cluster with the least bound still has its partner,
they are the nearest pair. If not, it searches again. A merged cluster is the youngest, so it spoils
nobody's bound, even where it is nearer than both its parts were (after Müllner, 2011).

Squared distances are ‖m_a − m_b‖² / (s_a + s_b), where s is 1/(2·size) for Ward and else ½.
"""

from typing import NamedTuple, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.outsiders import OutsiderIndex
from patrec.kernels.pool import checkpoint
from patrec.kernels.scanning import (
    CALL_WORK,
    merges_before_packing,
    packed,
    smallest,
    squares_to,
    take_out,
)
from patrec.kernels.tiles import middle, read_only
from patrec.kernels.vector import LANES, bits, load, lowest_bit

_ALL_LANES = (1 << LANES) - 1


class Centres(NamedTuple):
    """A cluster goes by one of its rows. Kept as an offset from it, its centre loses no digits."""

    rows: FloatArray
    offsets: FloatArray
    sizes: FloatArray
    origin: FloatArray  # for searching

    @classmethod
    def of(cls, X: FloatArray, sizes: FloatArray | IntArray) -> Self:
        """Each row of X stands for `sizes` equal ones."""
        return cls(read_only(X), np.zeros(X.shape), sizes.astype(np.float64), middle(X))

    def at(self, rows: IntArray) -> FloatArray:
        return np.asarray(self.rows[rows] - self.origin + self.offsets[rows])


class _Places(NamedTuple):
    panels: FloatArray
    rows: IntArray
    slacks: FloatArray  # s
    bounds: FloatArray  # infinite once the cluster is merged
    partners: IntArray  # −1 for none


def merge_nearest(
    centres: Centres, rows: IntArray, linkage: str, n_jobs: int | None = 1
) -> tuple[IntArray, FloatArray]:
    """Merge the clusters of `rows`. Gives a row of either side and their squared distance, in turn.

    >>> centres = Centres.of(np.array([[0.0], [2.0], [7.0]]), np.ones(3))
    >>> merge_nearest(centres, np.arange(3), "centroid")[1]
    array([ 4., 36.])
    """
    pairs, squares = np.empty((len(rows) - 1, 2), np.int64), np.empty(len(rows) - 1)
    ward, median = linkage == "ward", linkage == "median"
    slacks = 0.5 / centres.sizes[rows] if ward else np.full(len(rows), 0.5)
    each, point = np.arange(len(rows)), np.empty(len(centres.origin))
    index = OutsiderIndex(centres.at(rows))
    bounds, partners = index.nearest_outsiders(each, each, slacks, n_jobs)
    done = 0
    while len(rows) > 1:
        stop = done + merges_before_packing(len(rows))
        end = len(rows) + stop - done
        panels = packed(centres.at(rows), end)
        spare = len(panels) * LANES - len(rows)
        places = _Places(
            panels,
            np.append(rows, np.zeros(spare, np.int64)),
            np.append(slacks, np.ones(spare)),
            np.append(bounds, np.full(spare, np.inf)),
            np.append(partners, np.full(spare, -1)),
        )
        winners = np.empty(2 * len(places.bounds), np.int64)
        while done < stop:
            checkpoint()
            free, results = end - (stop - done), (pairs[done:stop], squares[done:stop])
            done += _merge(centres, places, free, ward, median, winners, point, *results)
        alive = np.flatnonzero(np.isfinite(panels[:, 0].ravel()))
        moved = np.full(len(places.bounds) + 1, -1)
        moved[alive] = np.arange(len(alive))
        rows, slacks, bounds = places.rows[alive], places.slacks[alive], places.bounds[alive]
        partners = moved[places.partners[alive]]
    return pairs, squares


@kernel
def _merge(
    centres: Centres,
    places: _Places,
    free: int,
    ward: bool,
    median: bool,
    winners: IntArray,
    point: FloatArray,
    pairs: IntArray,
    squares: FloatArray,
) -> int:
    """Fill as many `pairs` as `CALL_WORK` allows. New clusters stand from `free` on."""
    panels, rows, slacks, bounds, partners = places
    # A tournament: node i holds the winner of nodes 2i and 2i + 1, so node 1 has the least bound.
    for place in range(len(bounds)):
        winners[len(bounds) + place] = place
    for node in range(len(bounds) - 1, 0, -1):
        _play(winners, bounds, node)

    done = work = 0
    while done < len(squares) and work < CALL_WORK:
        place = winners[1]
        partner = partners[place]
        if partner >= 0 and panels[partner // LANES, 0, partner % LANES] < np.inf:
            a, b = rows[place], rows[partner]
            share = 0.5 if median else centres.sizes[b] / (centres.sizes[a] + centres.sizes[b])
            centres.sizes[a] += centres.sizes[b]
            square = 0.0
            for feature in range(len(point)):
                step = centres.rows[b, feature] - centres.rows[a, feature]
                step += centres.offsets[b, feature] - centres.offsets[a, feature]
                square += step * step
                centres.offsets[a, feature] += share * step
                start = centres.rows[a, feature] - centres.origin[feature]
                panels[free // LANES, feature, free % LANES] = start + centres.offsets[a, feature]
            pairs[done, 0], pairs[done, 1] = a, b
            squares[done] = square / (slacks[place] + slacks[partner])
            for merged in place, partner:
                panels[merged // LANES, 0, merged % LANES] = np.inf
                _set_bound(winners, bounds, merged, np.inf)
            rows[free], slacks[free] = a, 0.5 / centres.sizes[a] if ward else 0.5
            place, free, done = free, free + 1, done + 1

        take_out(panels, place, point)
        bound, partners[place] = _nearest_older(panels, slacks, point, place)
        panels[place // LANES, 0, place % LANES] = point[0]
        _set_bound(winners, bounds, place, bound)
        work += (place + LANES) * len(point)
    return done


@inlined
def _nearest_older(
    panels: FloatArray, slacks: FloatArray, point: FloatArray, place: int
) -> tuple[float, int]:
    """Younger clusters in its own panel count too, which does no harm."""
    best, partner = np.inf, -1
    for panel in range(place // LANES, -1, -1):
        squares = squares_to(point, panels, panel)
        divisors = load(slacks, panel * LANES) + slacks[place]
        if bits(squares < divisors * best):  # seldom, so there is seldom a division
            distances = squares / divisors
            best = smallest(distances)
            partner = panel * LANES + lowest_bit(bits(distances > best) ^ _ALL_LANES)
    return best, partner


@inlined
def _play(winners: IntArray, bounds: FloatArray, node: int) -> None:
    left, right = winners[2 * node], winners[2 * node + 1]
    winners[node] = right if bounds[right] < bounds[left] else left


@inlined
def _set_bound(winners: IntArray, bounds: FloatArray, place: int, bound: float) -> None:
    bounds[place] = bound
    node = (len(bounds) + place) // 2
    while node:
        _play(winners, bounds, node)
        node //= 2
