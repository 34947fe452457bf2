"""Where the units of a map lie, and which are neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.competing import REACH
from patrec.kernels.pool import blocks, checkpoint

TOPOLOGIES = ("rectangular", "hexagonal")
# Takes in a square's diagonal, √2, and leaves out a hexagon's second ring, √3.
_NEIGHBOURLY = 1.5
_BLOCK_WORK = 5e7


@dataclass(frozen=True)
class Lattice:
    """Units are numbered row by row. On a hexagonal map, odd rows lie half a unit to the right.

    >>> Lattice(2, 2, "hexagonal").positions.round(2).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.5, 0.87], [1.5, 0.87]]
    >>> Lattice(2, 2, "hexagonal").pairs.tolist()
    [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]
    """

    rows: int
    columns: int
    topology: str

    def __len__(self) -> int:
        return self.rows * self.columns

    @property
    def positions(self) -> FloatArray:
        """Each unit's x and y. The nearest units are 1 apart."""
        cells, spacing = self._cells()
        return np.ascontiguousarray((cells * spacing)[:, ::-1])

    @property
    def pairs(self) -> IntArray:
        """All pairs of neighbours."""
        pairs = KDTree(self.positions).query_pairs(_NEIGHBOURLY, output_type="ndarray")
        return np.asarray(pairs[np.lexsort(pairs.T[::-1])])

    @property
    def rings(self) -> IntArray:
        """Units × 8: each one's neighbours, filled up with the first of them."""
        tree = KDTree(self.positions)
        found = tree.query(tree.data, 9, distance_upper_bound=_NEIGHBOURLY)[1][:, 1:]
        return np.asarray(np.where(found < len(self), found, found[:, :1]))

    def are_neighbours(self, first: IntArray, second: IntArray) -> BoolArray:
        positions = self.positions
        return np.asarray(np.hypot(*(positions[first] - positions[second]).T) < _NEIGHBOURLY)

    def smoothed(self, values: FloatArray, sigma: float) -> FloatArray:
        """For each unit, Σ exp(−d²/2σ²)·values over all units, up to one common factor."""
        cells, spacing = self._cells()
        extent, sums = cells.max(axis=0) + 1, np.empty_like(values)
        radii = np.minimum(REACH * sigma / spacing, extent).astype(int)
        # The Gaussian is a product of one along each axis, so no table of pairs is needed.
        for block in blocks(values.shape[1], 1 + int(_BLOCK_WORK / extent.prod() / sum(radii + 1))):
            checkpoint()
            grid = np.zeros((*extent, block.stop - block.start))
            grid[*cells.T] = values[:, block]
            grid = gaussian_filter(
                grid, sigma / spacing, mode="constant", radius=radii.tolist(), axes=(0, 1)
            )
            sums[:, block] = grid[*cells.T]
        return sums

    def _cells(self) -> tuple[IntArray, FloatArray]:
        """Each unit's row and column in a plain grid, and the height and width of a cell."""
        row, column = np.divmod(np.arange(len(self)), self.columns)
        if self.topology == "hexagonal":
            return np.c_[row, 2 * column + row % 2], np.array([0.75**0.5, 0.5])
        return np.c_[row, column], np.ones(2)
