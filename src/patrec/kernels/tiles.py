"""The inner loop of every distance: six points against a panel of `LANES` points.

A *panel* holds `LANES` points side by side, one row per feature, so that one load fetches a feature
of them all::

    panels[p, feature, lane] = points[p * LANES + lane, feature]

A *tile* is what six other points make with one panel. Its six running sums stay in registers while
the features go by, and each load from the panel serves six multiplications. That is how a matrix
product reaches the CPU's peak, but here the caller reduces each tile at once (to the nearest few,
or a weighted sum), and no matrix of distances is ever written to memory.
"""

from typing import TypeAlias

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel, summing
from patrec.kernels.vector import LANES, Lanes, aligned, fma, full, load, padded, spread

TILE_ROWS = 6  # twelve registers of sums, of the sixteen that AVX2 has
_STRIP_BYTES = 384 * 1024

Tile: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
# A literal 0 is passed as np.int64(0), or Numba would compile the routine again for that constant.
Place: TypeAlias = int | np.int64
TileRows: TypeAlias = tuple[int, int, int, int, int, int]


def strip_width(n_features: int, most: int) -> int:
    """How many points' panels stay in the L2 cache while many tiles pass over them."""
    return padded(min(most, max(1, _STRIP_BYTES // (4 * n_features))))


def middle(X: FloatArray) -> FloatArray:
    """A point amid the rows, for centring them. Unlike a mean, no outlier can pull it away."""
    sample = X[:: max(1, len(X) // 32)]
    return np.array(np.sort(sample, axis=0)[len(sample) // 2], np.float64)


def to_panels(points: FloatArray) -> FloatArray:
    """The rows of `points` as panels, the last one filled up with zeros."""
    count, n_features = points.shape
    whole, rest = divmod(count, LANES)
    panels = aligned((padded(count) // LANES, n_features, LANES), points.dtype.type)
    panels[:whole] = points[: whole * LANES].reshape(whole, LANES, n_features).transpose(0, 2, 1)
    if rest:
        panels[whole, :, :rest] = points[whole * LANES :].T
        panels[whole, :, rest:] = 0
    return panels


def to_points(X: FloatArray, origin: FloatArray, scale: float) -> tuple[FloatArray, FloatArray]:
    """(X − origin)·scale in float32, and each row's squared length, padded to whole vectors.

    The origin is subtracted in float64, so readings that differ in their ninth digit stay apart.
    """
    if origin.shape != X.shape[1:]:  # a model file may be wrong, and kernels check no bounds
        raise ValueError(f"Rows of {X.shape[1:]} do not fit an origin of {origin.shape}.")
    points = np.empty(X.shape, np.float32)
    lengths = np.zeros(padded(len(X)), np.float32)
    _shift(read_only(X), read_only(origin), float(scale), points, lengths)
    return points, lengths


def read_only(values: FloatArray) -> FloatArray:
    """A contiguous float64 view. Numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


@kernel
def _shift(
    X: FloatArray, origin: FloatArray, scale: float, points: FloatArray, lengths: FloatArray
) -> None:
    for row in range(X.shape[0]):
        for feature in range(X.shape[1]):
            points[row, feature] = (X[row, feature] - origin[feature]) * scale
        lengths[row] = _squared_length(points, row)


@summing
def _squared_length(points: FloatArray, row: int) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        value = np.float64(points[row, feature])
        total += value * value
    return total


@inlined
def tile_rows(rows: IntArray, start: Place, stop: int) -> TileRows:
    """`rows[start:start + 6]`, with `rows[stop - 1]` again where they run out."""
    last = stop - 1
    return (
        rows[start],
        rows[min(start + 1, last)],
        rows[min(start + 2, last)],
        rows[min(start + 3, last)],
        rows[min(start + 4, last)],
        rows[min(start + 5, last)],
    )


@inlined
def products(points: FloatArray, rows: TileRows, panels: FloatArray, panel: int) -> Tile:
    """x·y for each of six points x and each point y of a panel."""
    s0 = s1 = s2 = s3 = s4 = s5 = full(0.0)
    for feature in range(points.shape[1]):
        y = load(panels, (panel, feature, 0))
        s0 = fma(spread(points, (rows[0], feature)), y, s0)
        s1 = fma(spread(points, (rows[1], feature)), y, s1)
        s2 = fma(spread(points, (rows[2], feature)), y, s2)
        s3 = fma(spread(points, (rows[3], feature)), y, s3)
        s4 = fma(spread(points, (rows[4], feature)), y, s4)
        s5 = fma(spread(points, (rows[5], feature)), y, s5)
    return s0, s1, s2, s3, s4, s5


@inlined
def _add_square(difference: Lanes, total: Lanes) -> Lanes:
    return fma(difference, difference, total)


@inlined
def squared_distances(points: FloatArray, rows: TileRows, panels: FloatArray, panel: int) -> Tile:
    """‖x − y‖², by differences: twice the work of `products`, but nothing cancels."""
    s0 = s1 = s2 = s3 = s4 = s5 = full(0.0)
    for feature in range(points.shape[1]):
        y = load(panels, (panel, feature, 0))
        s0 = _add_square(spread(points, (rows[0], feature)) - y, s0)
        s1 = _add_square(spread(points, (rows[1], feature)) - y, s1)
        s2 = _add_square(spread(points, (rows[2], feature)) - y, s2)
        s3 = _add_square(spread(points, (rows[3], feature)) - y, s3)
        s4 = _add_square(spread(points, (rows[4], feature)) - y, s4)
        s5 = _add_square(spread(points, (rows[5], feature)) - y, s5)
    return s0, s1, s2, s3, s4, s5
