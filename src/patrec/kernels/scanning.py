"""One point against all others, in float64: the inner loop of linkages that keep no table.

Clusters lie in panels (see `tiles`). One that is used up is moved to infinity, and its driver packs
the others together again from time to time.
"""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import inlined
from patrec.kernels.tiles import to_panels
from patrec.kernels.vector import LANES, Lanes, full, largest, load, padded, spread, widen

CALL_WORK = 2**29  # differences in one call of a kernel: well under a second on any CPU


def packed(points: FloatArray, places: int) -> FloatArray:
    """Panels with room for `places` points. The spare places are at infinity."""
    spare = np.full((padded(places) - len(points), points.shape[1]), np.inf)
    return to_panels(np.concatenate([points, spare]))


def merges_before_packing(count: int) -> int:
    return min(count - 1, max(2 * LANES, count // 12))


@inlined
def take_out(panels: FloatArray, place: int, point: FloatArray) -> None:
    """Copy a point, and leave infinity in its place."""
    for feature in range(len(point)):
        point[feature] = panels[place // LANES, feature, place % LANES]
    panels[place // LANES, 0, place % LANES] = np.inf


@inlined
def squares_to(point: FloatArray, panels: FloatArray, panel: int) -> Lanes:
    """‖x − y‖² for each y of a panel, rounded as by a plain loop, so that ties fall as in SciPy."""
    total = widen(full(0.0))
    for feature in range(len(point)):
        difference = load(panels, (panel, feature, 0)) - spread(point, feature)
        total = total + difference * difference
    return total


@inlined
def smallest(vector: Lanes) -> float:
    return float(-largest(0.0 - vector))
