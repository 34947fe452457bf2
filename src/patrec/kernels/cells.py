"""Distances to segments and triangles, from the distances to their corners.

One matrix product gives the squared distances from a block of rows to all corners. With a, b those
to the ends of a segment of squared length L, the row's foot lies at t = (a − b + L) / 2L, and each
cell costs a few operations however many features there are.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import blocks, checkpoint

_FLAT = 1e-8  # sin² of an angle below which a triangle is left to its sides
_LEAST = 1e-200  # stands for a square of 0 in a divisor


class CellIndex:
    """Segments and triangles between points. A cell's radius is the mean of its corners' radii.

    A triangle counts only where the foot falls inside it, so its sides must be among the segments.

    >>> ends, no_triangles = np.array([[0.0, 0], [4, 0]]), np.empty((0, 3), int)
    >>> index = CellIndex(ends, np.array([2.0, 2]), np.array([[0, 1]]), no_triangles)
    >>> index.measure(np.array([[1.0, 3], [5, 0]]))
    array([[9.  , 1.  ],
           [2.25, 0.25]])
    """

    def __init__(
        self, points: FloatArray, radii: FloatArray, segments: IntArray, triangles: IntArray
    ) -> None:
        self._origin = np.mean(points - points[0], axis=0) + points[0]
        points = points - self._origin
        self._lengths, self._doubled = _dots(points, points), -2 * points
        steps = points[segments[:, 1]] - points[segments[:, 0]]
        self._segments = np.ascontiguousarray(segments, np.int64)
        self._sizes = np.column_stack([_dots(steps, steps), radii[segments].mean(axis=1) ** 2])

        first, second = (points[triangles[:, i]] - points[triangles[:, 0]] for i in (1, 2))
        uu, vv, uv = _dots(first, first), _dots(second, second), _dots(first, second)
        cosines = uv / (np.sqrt(uu) * np.sqrt(vv)).clip(_LEAST)
        wide = (1 - cosines**2 > _FLAT) & (np.minimum(uu, vv) > _LEAST)
        self._triangles = np.ascontiguousarray(triangles[wide], np.int64)
        self._shapes = np.column_stack([uu, vv, uv, radii[triangles].mean(axis=1) ** 2])[wide]

    @property
    def block_size(self) -> int:
        """Rows whose distances to all corners stay in the cache, or take little memory."""
        return int(np.clip(2**17 // len(self._lengths), 32, 512))

    def measure(self, X: FloatArray) -> FloatArray:
        """For each row the least d² to any cell, and below it the least d²/r²."""
        least = np.empty((2, len(X)))
        for block in blocks(len(X), self.block_size):
            checkpoint()
            rows, found = X[block] - self._origin, np.full((2, block.stop - block.start), np.inf)
            _nearest(
                self._doubled @ rows.T,
                self._lengths,
                _dots(rows, rows),
                self._segments,
                self._sizes,
                self._triangles,
                self._shapes,
                found[0],
                found[1],
            )
            least[:, block] = found
        return least.clip(0, 1e300)


def _dots(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("ij,ij->i", first, second))


@kernel
def _nearest(
    products: FloatArray,
    corner_lengths: FloatArray,
    row_lengths: FloatArray,
    segments: IntArray,
    sizes: FloatArray,
    triangles: IntArray,
    shapes: FloatArray,
    squares: FloatArray,
    ratios: FloatArray,
) -> None:
    """`products` holds −2·corner·row, corners × rows, so that the inner loops vectorise."""
    for cell in range(len(segments)):
        a, b, length = segments[cell, 0], segments[cell, 1], sizes[cell, 0]
        per_length, per_radius = 1 / max(length, _LEAST), 1 / max(sizes[cell, 1], _LEAST)
        start, shift = corner_lengths[a], corner_lengths[a] - corner_lengths[b] + length
        for row in range(len(squares)):
            along = 0.5 * (products[a, row] - products[b, row] + shift)
            t = min(max(along * per_length, 0.0), 1.0)
            square = products[a, row] + start + row_lengths[row] - t * (2 * along - t * length)
            squares[row] = min(squares[row], square)
            ratios[row] = min(ratios[row], square * per_radius)

    for cell in range(len(triangles)):
        a, b, c = triangles[cell, 0], triangles[cell, 1], triangles[cell, 2]
        uu, vv, uv = shapes[cell, 0], shapes[cell, 1], shapes[cell, 2]
        start, per_radius = corner_lengths[a], 1 / max(shapes[cell, 3], _LEAST)
        shift_u, shift_v = start - corner_lengths[b] + uu, start - corner_lengths[c] + vv
        slant, per_u = uv / uu, 1 / uu
        per_height = 1 / (vv - slant * uv)
        for row in range(len(squares)):
            # The foot is a + s·u + t·v, from the two normal equations.
            on_u = 0.5 * (products[a, row] - products[b, row] + shift_u)
            on_v = 0.5 * (products[a, row] - products[c, row] + shift_v)
            t = (on_v - slant * on_u) * per_height
            s = on_u * per_u - slant * t
            square = products[a, row] + start + row_lengths[row] - s * on_u - t * on_v
            square = square if (s >= 0) & (t >= 0) & (s + t <= 1) else np.inf
            squares[row] = min(squares[row], square)
            ratios[row] = min(ratios[row], square * per_radius)
