"""Images taken at even steps along a path, such as views from a turntable.

Leaving one of them out opens a gap twice as wide as any that a new view can fall into, so radii
that hold the left-out views would be too generous. How much smaller the misses of new views are
was measured on simulated rotating solids.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from patrec.arrays import FloatArray
from patrec.classify.covers.radii import LEAST_MISS, widths
from patrec.classify.covers.skeleton import Skeleton, closes

_FEWEST = 12
_USUAL, _SCATTER = 0.33, 0.38  # a new view's miss over a left-out one's is log-normal with these
_LOCALITY = 0.75
# The least growth and the most unevenness. A search makes any cloud look somewhat like a path.
_AS_GIVEN, _AS_FOUND = (1.3, 0.7), (1.6, 0.4)


@dataclass(frozen=True)
class Sweep:
    path: Skeleton

    @classmethod
    def find(cls, rows: FloatArray, found: Skeleton | None, shape: str) -> Self | None:
        """In the order of the `rows` if that is a sweep, and else along the path that was `found`.

        The first is the better guide: a short path mixes up a front and a back that look alike.
        """
        if len(rows) < _FEWEST:
            return None
        chain, ring = Skeleton.along(rows, closed=False), Skeleton.along(rows, closed=True)
        is_ring = shape == "ring" or (shape == "auto" and closes(chain, ring))
        if (given := cls(ring if is_ring else chain))._is_even(*_AS_GIVEN):
            return given
        return cls(found) if found and cls(found)._is_even(*_AS_FOUND) else None

    @property
    def is_closed(self) -> bool:
        return bool(self.path.parents[0])

    def radii(self, coverage: float) -> FloatArray:
        factor = _USUAL * np.exp(_SCATTER * ndtri(coverage))
        return np.asarray(factor * widths(self.path, self._misses(1), _LOCALITY))

    def _is_even(self, least_growth: float, most_unevenness: float) -> bool:
        """Along a path, a wider gap gives a wider miss. Where noise sets the miss, it does not."""
        lengths = self.path.lengths[int(not self.is_closed) :]
        growth = np.median(self._misses(2) / self._misses(1))
        return bool(growth >= least_growth and lengths.std() <= most_unevenness * lengths.mean())

    def _misses(self, reach: int) -> FloatArray:
        """Each point's distance from the chord between those `reach` steps before and after it."""
        points, middles = self.path.points, np.arange(len(self.path.points))
        if not self.is_closed:  # the ends take their neighbours' values
            middles = middles.clip(reach, len(points) - 1 - reach)
        start = points[middles - reach]
        chords, offsets = points[(middles + reach) % len(points)] - start, points[middles] - start
        feet = (offsets * chords).sum(axis=1) / (chords**2).sum(axis=1).clip(1e-300)
        distances = np.linalg.norm(offsets - feet.clip(0, 1)[:, None] * chords, axis=1)
        return np.asarray(distances.clip(LEAST_MISS * np.median(self.path.lengths)))
