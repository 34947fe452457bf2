"""The squared distances between all rows, laid out as by SciPy's `pdist` and rounded as there."""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import kernel
from patrec.kernels.scanning import squares_to
from patrec.kernels.tiles import read_only
from patrec.kernels.vector import LANES, store


def start_of(row: int, count: int) -> int:
    """Where the distances from `row` to the later ones of `count` rows begin."""
    return row * (2 * count - row - 1) // 2


def squares_to_later(X: FloatArray, panels: FloatArray, rows: slice, squares: FloatArray) -> None:
    """From each of these `rows` to all later ones, end to end. `panels` holds all of X.

    >>> from patrec.kernels.tiles import to_panels
    >>> X, squares = np.array([[0.0], [1.0], [3.0]]), np.empty(3)
    >>> squares_to_later(X, to_panels(X), slice(0, 3), squares)
    >>> squares
    array([1., 9., 4.])
    """
    if len(squares) != start_of(rows.stop, len(X)) - start_of(rows.start, len(X)):
        raise ValueError(f"The distances of {rows} do not number {len(squares)}.")
    _fill(read_only(X), panels, rows.start, rows.stop, np.empty(LANES), squares)


@kernel
def _fill(
    X: FloatArray, panels: FloatArray, first: int, stop: int, lanes: FloatArray, squares: FloatArray
) -> None:
    count = len(X)
    for panel in range(first // LANES, len(panels)):  # outermost, so that it stays in the cache
        column, origin = panel * LANES, -first - 1  # a row's distance to j lies at origin + j
        for row in range(first, min(stop, column + LANES)):
            values = squares_to(X[row], panels, panel)
            if row < column and column + LANES <= count:
                store(squares, origin + column, values)
            else:
                store(lanes, 0, values)
                for other in range(max(column, row + 1), min(column + LANES, count)):
                    squares[origin + other] = lanes[other - column]
            origin += count - row - 2
