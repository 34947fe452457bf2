"""Taking samples in turn, each the farthest from those before it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.pool import checkpoint
from patrec.stats.measures import Measure

_EUCLIDEAN = Measure("euclidean", 2.0)
_MOST_TRIED = 200


def farthest_points(
    X: FloatArray, first: int = 0, measure: Measure = _EUCLIDEAN
) -> Iterator[tuple[int, float]]:
    """Rows of X, each with its distance to the nearest earlier one, until only copies are left.

    X is embedded for the measure. Of equally far rows, the earlier is taken.

    >>> list(farthest_points(np.array([[0.0], [4], [10], [4]])))
    [(0, inf), (2, 10.0), (1, 4.0)]
    """
    distances, row = np.full(len(X), np.inf), first
    while distances[row] > 0:
        yield row, float(distances[row])
        checkpoint()
        np.minimum(distances, measure.table(X[row : row + 1], X)[0], out=distances)
        distances[row] = 0
        row = int(distances.argmax())


def natural_radius(X: FloatArray, first: int, measure: Measure) -> float:
    """A distance above the clusters' widths and below their gaps.

    The farthest distance drops sharply once every cluster has a point. This is the middle of its
    sharpest drop within the first 2√n points.
    """
    most = min(int(2 * len(X) ** 0.5), len(X) // 2, _MOST_TRIED)
    steps = islice(farthest_points(X, first, measure), 1, max(most, 2) + 1)
    distances = np.array([distance for _, distance in steps])
    if len(distances) < max(most, 2):  # so few distinct rows that each is a cluster
        return float(distances[-1] / 2) if len(distances) else 0.0
    step = np.argmax(distances[:-1] / distances[1:])
    return float(np.sqrt(distances[step]) * np.sqrt(distances[step + 1]))
