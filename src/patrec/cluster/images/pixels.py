"""From the classes of a reduced image to those of every pixel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from patrec.arrays import Array
from patrec.kernels.pool import blocks, parallel_map

_AROUND = [4, 1, 3, 5, 7, 0, 2, 6, 8]  # a 3 × 3 window from its middle out, as the first wins a tie


def _neighbours(grid: Array, rows: Array, columns: Array) -> Array:
    """Cells × 9: each of these cells and those around it."""
    down, right = np.divmod(_AROUND, 3)
    rows, columns = rows[:, None] + down - 1, columns[:, None] + right - 1
    return np.asarray(grid[rows.clip(0, len(grid) - 1), columns.clip(0, grid.shape[1] - 1)])


def _alike_around(labels: Array) -> Array:
    """How many of the 9 cells around each, itself among them, have its class."""
    windows = sliding_window_view(np.pad(labels, 1, "edge"), (3, 3))
    alike = np.zeros(labels.shape, np.uint8)
    for place in np.ndindex(3, 3):
        alike += windows[..., *place] == labels
    return alike


def without_specks(labels: Array) -> Array:
    """A cell with at most one neighbour of its class takes that of five or more others.

    >>> without_specks(np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]])).max().item()
    0
    """
    rows, columns = np.nonzero(_alike_around(labels) <= 2)
    around = np.sort(_neighbours(labels, rows, columns), axis=1)
    middle = around[:, 4]  # a majority always holds the middle
    is_outvoted = (around == middle[:, None]).sum(axis=1) >= 5
    cleaned = labels.copy()
    cleaned[rows[is_outvoted], columns[is_outvoted]] = middle[is_outvoted]
    return cleaned


def enlarged(labels: Array, reduced: Array, pixels: Array, step: int, n_jobs: int | None) -> Array:
    """Each cell of `reduced` stands for step × step `pixels`.

    At a border, a pixel takes the class of the nearby cell that is most like it in colour.
    """
    if step == 1:
        return labels
    height, width = pixels.shape[:2]
    full = labels.repeat(step, axis=1).repeat(step, axis=0)
    cells = full.reshape(len(labels), step, labels.shape[1], step)
    alike, within = _alike_around(labels), np.arange(step)
    all_rows, all_columns = np.nonzero(alike < 9)
    flat = pixels.reshape(-1, 3)

    def refine(block: slice) -> None:
        rows, columns = all_rows[block], all_columns[block]
        down = (rows[:, None] * step + within).clip(max=height - 1)
        right = (columns[:, None] * step + within).clip(max=width - 1)
        places = (down[:, :, None] * width + right[:, None]).reshape(len(rows), -1)
        colours = _neighbours(reduced, rows, columns).astype(np.float32)
        # ‖c‖² − 2·p·c, which float32 holds exactly for 8-bit colours.
        distances = flat.take(places, axis=0).astype(np.float32) @ (-2 * colours.transpose(0, 2, 1))
        distances += np.square(colours).sum(axis=2)[:, None]
        chosen = np.take_along_axis(_neighbours(labels, rows, columns), distances.argmin(axis=2), 1)
        cells[rows, :, columns] = chosen.reshape(-1, step, step)

    parallel_map(refine, blocks(len(all_rows), 1 + 2**16 // step**2), n_jobs)
    return np.ascontiguousarray(full[:height, :width])
