"""Complete and average linkage on a table of distances, by a chain of nearest neighbours.

Go from a cluster to its nearest neighbour, and on, until two are each other's nearest. Merging
those brings no cluster nearer to another, so the rest of the chain holds. SciPy does the same, but
on a copy of the table and deaf to Ctrl-C.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.pool import blocks, checkpoint

_CALL_WORK = 2**22  # merges × rows


def chain_merges(table: FloatArray, count: int, average: bool) -> tuple[IntArray, FloatArray]:
    """For each merge, a row of either cluster, and their distance; not in order of height.

    `table` has the finite distances of `count` rows, laid out as by `pdist`. It is used up.

    >>> chain_merges(np.array([2.0, 7.0, 5.0]), 3, average=True)
    (array([[0, 1],
           [1, 2]]), array([2., 6.]))
    """
    pairs, heights = np.empty((count - 1, 2), np.int64), np.empty(count - 1)
    alive, sizes = np.arange(count), np.ones(count)
    origins = alive * (2 * count - alive - 3) // 2 - 1  # for i < j, the cell is origins[i] + j
    chain, length = np.empty(count, np.int64), 0
    for steps in blocks(count - 1, 1 + _CALL_WORK // count):
        checkpoint()
        left = alive[: count - steps.start]
        length = _chain(
            table, origins, left, sizes, chain, length, average, pairs[steps], heights[steps]
        )
    return pairs, heights


@kernel
def _chain(
    table: FloatArray,
    origins: IntArray,
    alive: IntArray,
    sizes: FloatArray,
    chain: IntArray,
    length: int,
    average: bool,
    pairs: IntArray,
    heights: FloatArray,
) -> int:
    for step in range(len(heights)):
        left = alive[: len(alive) - step]  # in rising order
        if length == 0:
            chain[0], length = left[0], 1
        while True:
            # In a tie the chain turns back, or it might go round for ever.
            tip, nearest, height = chain[length - 1], -1, np.inf
            if length > 1:
                nearest = chain[length - 2]
                height = table[_cell(origins, tip, nearest)]
            # Up to the tip a column is read: a lean loop fetches many of its cells at once.
            place = _place(left, tip)
            for other in left[:place]:
                distance = table[np.uint64(origins[np.uint64(other)] + tip)]
                if distance < height:
                    nearest, height = other, distance
            for other in left[place + 1 :]:
                distance = table[np.uint64(origins[tip] + other)]
                if distance < height:
                    nearest, height = other, distance
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length], length = nearest, length + 1
        length -= 2

        a, b = min(tip, nearest), max(tip, nearest)  # b stands for both from now on
        pairs[step, 0], pairs[step, 1], heights[step] = a, b, height
        later = left[_place(left, a) :]
        for place in range(len(later) - 1):
            later[place] = later[place + 1]
        size_a, size_b = sizes[a], sizes[b]
        for other in left[:-1]:
            if other != b:
                cell = _cell(origins, other, b)
                to_a, to_b = table[_cell(origins, other, a)], table[cell]
                mean = (size_a * to_a + size_b * to_b) / (size_a + size_b)
                table[cell] = mean if average else max(to_a, to_b)
        sizes[b] += size_a
    return length


@inlined
def _place(rising: IntArray, value: int) -> int:
    place = 0
    for each in rising:
        place += each < value
    return place


@inlined
def _cell(origins: IntArray, i: int, j: int) -> np.uint64:
    return np.uint64(origins[np.uint64(min(i, j))] + max(i, j))
