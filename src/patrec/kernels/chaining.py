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
    chain, length = np.empty(count, np.int64), 0
    for steps in blocks(count - 1, 1 + _CALL_WORK // count):
        checkpoint()
        left = alive[: count - steps.start]
        length = _chain(table, left, sizes, chain, length, average, pairs[steps], heights[steps])
    return pairs, heights


@kernel
def _chain(
    table: FloatArray,
    alive: IntArray,
    sizes: FloatArray,
    chain: IntArray,
    length: int,
    average: bool,
    pairs: IntArray,
    heights: FloatArray,
) -> int:
    count = len(sizes)
    for step in range(len(heights)):
        left = len(alive) - step
        if length == 0:
            chain[0], length = alive[0], 1
        while True:
            # In a tie the chain turns back, or it might go round for ever.
            tip, nearest, height = chain[length - 1], -1, np.inf
            if length > 1:
                nearest = chain[length - 2]
                height = table[_cell(count, tip, nearest)]
            for other in alive[:left]:
                if other != tip and table[_cell(count, tip, other)] < height:
                    nearest, height = other, table[_cell(count, tip, other)]
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length], length = nearest, length + 1
        length -= 2

        a, b = min(tip, nearest), max(tip, nearest)  # b stands for both from now on
        pairs[step, 0], pairs[step, 1], heights[step] = a, b, height
        kept = 0
        for other in alive[:left]:
            if other != a:
                alive[kept], kept = other, kept + 1
                if other != b:
                    to_a, to_b = table[_cell(count, other, a)], table[_cell(count, other, b)]
                    mean = (sizes[a] * to_a + sizes[b] * to_b) / (sizes[a] + sizes[b])
                    table[_cell(count, other, b)] = mean if average else max(to_a, to_b)
        sizes[b] += sizes[a]
    return length


@inlined
def _cell(count: int, i: int, j: int) -> int:
    i, j = min(i, j), max(i, j)
    return (i * (2 * count - i - 3) >> 1) + j - 1
