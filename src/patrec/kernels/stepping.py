"""The heavier operations of a program, for one sample. See `program.operations` for their meaning.

Sets of points lie in panels: `LANES` points side by side, feature by feature. A set is in `singles`
if float32 holds it exactly, and else in `doubles`; then its place is given as −1 − place.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, routine, summing
from patrec.kernels.elementary import equal, zeros
from patrec.kernels.vector import (
    LANES,
    Lanes,
    bits,
    fma,
    load,
    lowest_bit,
    spread,
    store,
    where,
    widen,
)


@summing
def dot(a: FloatArray, b: FloatArray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing
def scattered_dot(x: FloatArray, places: IntArray, weights: FloatArray) -> float:
    total = 0.0
    for i in range(len(places)):
        total += x[np.uint32(places[i])] * weights[i]
    return total


@inlined
def _lanes(singles: FloatArray, doubles: FloatArray, points: int, offset: int) -> Lanes:
    if points < 0:
        return load(doubles, offset - 1 - points)
    return widen(load(singles, points + offset))


@inlined
def _cell(
    singles: FloatArray, doubles: FloatArray, points: int, width: int, row: int, feature: int
) -> float:
    offset = (row // LANES * width + feature) * LANES + row % LANES
    return doubles[offset - 1 - points] if points < 0 else singles[points + offset]  # type: ignore[no-any-return]


@routine
def distances(
    singles: FloatArray, doubles: FloatArray, points: int, x: FloatArray, out: FloatArray
) -> None:
    for first in range(0, len(out), LANES):
        total = zeros()
        for j in range(len(x)):
            apart = _lanes(singles, doubles, points, first * len(x) + j * LANES) - spread(x, j)
            total = fma(apart, apart, total)
        store(out, first, total)


@routine
def products(
    singles: FloatArray, doubles: FloatArray, rows: int, x: FloatArray, out: FloatArray
) -> None:
    """Two sums halve the wait for additions."""
    width = len(x)
    for first in range(0, len(out), LANES):
        even, odd, start = zeros(), zeros(), first * width
        for j in range(0, width - 1, 2):
            at = start + j * LANES
            even = fma(_lanes(singles, doubles, rows, at), spread(x, j), even)
            odd = fma(_lanes(singles, doubles, rows, at + LANES), spread(x, j + 1), odd)
        if width % 2:
            last = _lanes(singles, doubles, rows, start + (width - 1) * LANES)
            even = fma(last, spread(x, width - 1), even)
        store(out, first, even + odd)


@routine
def smallest(x: FloatArray, places: FloatArray, values: FloatArray) -> None:
    """Fills `places`, and as many of `values`. A vector at a time is sifted by the last so far."""
    last = len(places) - 1
    for first in range(0, len(x), LANES):
        passed = bits(load(x, first) < values[last]) if first > last else -1
        passed &= (1 << min(LANES, len(x) - first)) - 1
        while passed:
            place = first + lowest_bit(passed)
            passed &= passed - 1
            value, at = x[place], min(place, last)
            if place <= last or value < values[last]:
                while at and values[at - 1] > value:
                    values[at], places[at] = values[at - 1], places[at - 1]
                    at -= 1
                values[at], places[at] = value, place


@routine
def hull(
    singles: FloatArray,
    doubles: FloatArray,
    points: int,
    first: int,
    found: FloatArray,
    ridge: float,
    x: FloatArray,
    scratch: FloatArray,
) -> float:
    """For the points `found`, which count from `first`. A vector holds a part of a column of V."""
    n, width = len(found), len(x)
    room = (n + LANES) // LANES * LANES
    offsets, products = scratch, scratch[width * room :]
    for j in range(width):
        column = offsets[j * room : (j + 1) * room]
        for part in range(0, room, LANES):
            store(column, part, zeros())
        total = 0.0
        for i in range(n):
            column[i] = _cell(singles, doubles, points, width, first + int(found[i]), j)
            total += column[i] - column[0]
        column[n] = x[j]
        mean = column[0] + total / n
        for part in range(0, room, LANES):
            store(column, part, load(column, part) - mean)
    level = 0.0
    for i in range(n + 1):
        for part in range(0, room, LANES):
            sums = zeros()
            for j in range(width):
                sums = fma(load(offsets, j * room + part), spread(offsets, j * room + i), sums)
            store(products, i * room + part, sums)
        level += products[i * room + i] if i < n else 0.0
    for j in range(n):
        inverse = 1 / max(products[j * room + j] + ridge * level / n, 1e-300)
        for i in range(j + 1, n + 1):
            ratio = -products[j * room + i] * inverse
            for part in range(0, room, LANES):
                above, row = load(products, j * room + part), load(products, i * room + part)
                store(products, i * room + part, fma(above, ratio, row))
    return max(products[n * room + n], 0.0)


@routine
def trees(
    roots: IntArray,
    nodes: IntArray,
    thresholds: FloatArray,
    entries: FloatArray,
    x: FloatArray,
    out: FloatArray,
    reached: FloatArray,
) -> None:
    """A node is three words: feature, right, threshold. An entry is a class and its share.

    The trees descend together and without branches, so that the CPU overlaps their loads.
    """
    for tree in range(len(roots)):
        reached[tree] = roots[tree]
    for label in range(len(out)):
        out[label] = 0
    moving = len(roots)
    while moving:
        still_moving = 0
        for tree in range(moving):
            node = int(reached[tree])
            feature, right = nodes[3 * node], nodes[3 * node + 1]
            if feature >= 0:
                goes_right = x[feature] > thresholds[3 * node + 2]
                reached[still_moving] = node + 1 + goes_right * (right - node - 1)
                still_moving += 1
            else:
                for entry in range(right, right - feature):
                    out[int(entries[2 * entry])] += entries[2 * entry + 1]
        moving = still_moving


@routine
def fill(
    singles: FloatArray,
    doubles: FloatArray,
    donors: int,
    count: int,
    k: int,
    draw: int,
    gaps: FloatArray,
    x: FloatArray,
    scratch: FloatArray,
) -> None:
    """In place. A draw of −1 is none."""
    width, found, squares = len(x), scratch[:k], scratch[2 * k :]
    for first in range(0, count, LANES):
        total = zeros()
        for j in range(width):
            if not gaps[j]:
                given = _lanes(singles, doubles, donors, first * width + j * LANES)
                apart = given - x[j]
                total = total + where(
                    equal(given, given), apart * apart, zeros() + (x[j] * x[j] + 1)
                )
        store(squares, first, total)
    smallest(squares[:count], found, scratch[k:])
    for j in range(width):
        if gaps[j]:
            summed, known = 0.0, 0
            for row in found:
                earlier = 0
                for other in found:
                    earlier += other < row
                value = _cell(singles, doubles, donors, width, int(row), j)
                if value == value and (draw < 0 or earlier == draw % k):
                    summed, known = summed + value, known + 1
            x[j] = summed / max(known, 1)
