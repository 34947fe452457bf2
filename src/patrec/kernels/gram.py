"""Kernel functions K(x, y), a tile at a time, and weighted sums of them.

`add_weighted_rows` is the one heavy loop of the SVM. In training it brings the gradient up to date;
in prediction it evaluates each support vector once, for all the pairs of classes that use it.
"""

from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, routine
from patrec.kernels.tiles import (
    TILE_ROWS,
    Place,
    TileRows,
    products,
    squared_distances,
    strip_width,
    tile_rows,
    to_panels,
)
from patrec.kernels.vector import LANES, Lanes, exp2, fma, full, load, minimum, spread, store, widen

# Points are scaled beforehand so that γ drops out of these formulas.
RBF = 0  # 2^−‖x − y‖², from 2x·y − ‖x‖² − ‖y‖²
RBF_BY_DIFFERENCES = 1  # the same, for points so long that this sum would cancel
POLYNOMIAL = 2  # (x·y + offset)^degree
SIGMOID = 3  # tanh(x·y + offset)

LOG2_E = float(np.log2(np.e))


class Formula(NamedTuple):
    kind: int
    offset: float
    degree: int


class Points(NamedTuple):
    """The rows of a kernel matrix."""

    coordinates: FloatArray
    lengths: FloatArray  # squared


class Panels(NamedTuple):
    """The columns of a kernel matrix."""

    coordinates: FloatArray
    lengths: FloatArray
    strip: int  # columns to take at a time

    @classmethod
    def of(cls, points: Points) -> "Panels":
        strip = strip_width(points.coordinates.shape[1], 1024)
        return cls(to_panels(points.coordinates), points.lengths, strip)


class Terms(NamedTuple):
    """A sparse matrix of weights: term t adds weights[e]·K(rows[t], ·) to the sum targets[e],
    for each e from starts[t] up to starts[t + 1].
    """

    order: IntArray  # in which to add the terms
    rows: IntArray
    slots: IntArray  # the row of the buffer that holds, or is to hold, K(rows[t], ·)
    starts: IntArray
    targets: IntArray
    weights: FloatArray


@inlined
def of_product(formula: Formula, product: Lanes) -> Lanes:
    """The polynomial or sigmoid kernel, given x·y."""
    base = product + formula.offset
    if formula.kind == SIGMOID:
        return 1.0 - 2.0 / (exp2(minimum(base * (2 * LOG2_E), 60.0)) + 1.0)
    power = full(1.0)
    for _ in range(formula.degree):
        power = power * base
    return power


@routine
def fill_rows(
    formula: Formula,
    points: Points,
    rows: TileRows,
    panels: Panels,
    first: Place,
    last: int,
    buffer: FloatArray,
    slots: TileRows,
) -> None:
    """buffer[slots[r], first:last] = K(points[rows[r]], those columns), for six rows r."""
    for column in range(first, last, LANES):
        if formula.kind == RBF_BY_DIFFERENCES:
            tile = squared_distances(points.coordinates, rows, panels.coordinates, column // LANES)
            for row in range(TILE_ROWS):
                store(buffer, (slots[row], column), exp2(0.0 - tile[row]))
            continue
        tile = products(points.coordinates, rows, panels.coordinates, column // LANES)
        if formula.kind == RBF:
            column_lengths = load(panels.lengths, column)
            for row in range(TILE_ROWS):
                # Adding the lengths first makes K(x, y) and K(y, x) round alike.
                lengths = column_lengths + spread(points.lengths, rows[row])
                store(buffer, (slots[row], column), exp2(tile[row] * 2.0 - lengths))
        else:
            for row in range(TILE_ROWS):
                store(buffer, (slots[row], column), of_product(formula, tile[row]))


@kernel
def add_weighted_rows(
    formula: Formula,
    points: Points,
    panels: Panels,
    terms: Terms,
    n_terms: int,
    n_missing: int,
    buffer: FloatArray,
    sums: FloatArray,
    first: Place,
    last: int,
) -> None:
    """Add the terms to columns first…last of `sums`, in float64, where large weights can cancel.

    The first `n_missing` terms' kernel rows are computed into `buffer`; it holds the rest already.
    Those terms must come in rising order, though others may come between them.
    """
    for left in range(first, last, panels.strip):
        right = min(left + panels.strip, last)
        for turn in range(n_terms):
            term = terms.order[turn]
            if term < n_missing and term % TILE_ROWS == 0:
                rows = tile_rows(terms.rows, term, n_missing)
                slots = tile_rows(terms.slots, term, n_missing)
                fill_rows(formula, points, rows, panels, left, right, buffer, slots)
            slot = terms.slots[term]
            for entry in range(terms.starts[term], terms.starts[term + 1]):
                target, weight = terms.targets[entry], spread(terms.weights, entry)
                for column in range(left, right, LANES):
                    values = widen(load(buffer, (slot, column)))
                    store(sums, (target, column), fma(values, weight, load(sums, (target, column))))
