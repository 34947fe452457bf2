"""Single linkage by Prim's minimum spanning tree.

The tree takes in the nearest row outside it, again and again. Whatever a row's true neighbour in
the tree is, the row taken just before it is in the same cluster by the height at which it joins. So
only the order of the rows and those heights are kept.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import blocks, checkpoint
from patrec.kernels.scanning import (
    CALL_WORK,
    merges_before_packing,
    packed,
    smallest,
    squares_to,
    take_out,
)
from patrec.kernels.vector import (
    LANES,
    aligned,
    bits,
    full,
    load,
    lowest_bit,
    minimum,
    store,
    widen,
)


def spanning_order(X: FloatArray, rooted: bool = True) -> tuple[IntArray, FloatArray]:
    """The rows in the order in which they join row 0, and the squared distance of each but that.

    If the heights are to be `rooted`, squares that differ but have one root count as a tie.

    >>> spanning_order(np.array([[0.0], [9.0], [2.0]]))
    (array([0, 2, 1]), array([ 4., 49.]))
    """
    order, squares = np.zeros(len(X), np.int64), np.empty(len(X) - 1)
    outside, newest, done = np.arange(1, len(X)), X[0].copy(), 0
    nearest = np.full(len(outside), np.inf)
    while count := len(outside):
        panels = packed(X[outside], count)
        reach = aligned((len(panels) * LANES,), np.float64)
        reach[:count], reach[count:] = nearest, np.inf
        places = np.empty(merges_before_packing(count + 1), np.int64)
        for steps in blocks(len(places), 1 + CALL_WORK // panels.size):
            checkpoint()
            _grow(panels, reach, newest, rooted, places[steps], squares[done:][steps])
        order[done + 1 :][: len(places)] = outside[places]
        outside, nearest = np.delete(outside, places), np.delete(reach[:count], places)
        done += len(places)
    return order, squares


@kernel
def _grow(
    panels: FloatArray,
    reach: FloatArray,
    newest: FloatArray,
    rooted: bool,
    places: IntArray,
    squares: FloatArray,
) -> None:
    """`reach` holds the squared distance from each outside row to the tree."""
    for step in range(len(places)):
        least = widen(full(np.inf))
        for turn in range(len(panels)):
            # To and fro: what was read last is still in the cache.
            panel = turn if step % 2 else len(panels) - 1 - turn
            nearer = minimum(squares_to(newest, panels, panel), load(reach, panel * LANES))
            store(reach, panel * LANES, nearer)
            least = minimum(nearer, least)
        square = smallest(least)

        # Of equally distant rows, the first.
        place, start, limit = -1, 0, square * (1 + 2.0**-50) + 1e-300
        while place < 0:
            close = bits(load(reach, start) < limit)
            while close and place < 0:
                rival = reach[start + lowest_bit(close)]
                if rival == square or (rooted and np.sqrt(rival) == np.sqrt(square)):
                    place = start + lowest_bit(close)
                close &= close - 1
            start += LANES
        places[step], squares[step], reach[place] = place, square, np.inf
        take_out(panels, place, newest)
