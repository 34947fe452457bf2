"""The region of one class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.covers.radii import learned_radii
from patrec.classify.covers.skeleton import linked
from patrec.classify.covers.sweeps import Sweep
from patrec.kernels.cells import CellIndex


@dataclass(frozen=True)
class Cover:
    """All points within a radius of some segment or triangle."""

    shape: Literal["chain", "ring", "tree"]
    points: FloatArray  # the samples, in their order along a chain or ring; then the arcs' middles
    n_samples: int
    radii: FloatArray  # at each point; a cell's radius is the mean of its corners'
    segments: IntArray  # pairs of points
    triangles: IntArray

    @classmethod
    def of(
        cls,
        X: FloatArray,
        *,
        shape: str,
        triangles: bool,
        radius: float | None,
        coverage: float,
        are_images: bool,
        n_jobs: int | None,
    ) -> Self:
        """From one class's rows alone. Copies among them count once."""
        # Sorted, so that ties between links fall the same way for any order of the rows.
        order = np.lexsort(X.T[::-1])
        order = order[np.append(True, (X[order[1:]] != X[order[:-1]]).any(axis=1))]
        skeleton, found = linked(X[order], shape, n_jobs)
        points, count = skeleton.points, len(order)
        if radius is not None:
            return cls(found, points, count, np.full(count, radius), *skeleton.cells(triangles))
        if are_images and shape != "tree":
            sweep = Sweep.find(X[np.sort(order)], None if found == "tree" else skeleton, shape)
            if sweep:
                return cls._curved(sweep, triangles, coverage)
        radii = learned_radii(skeleton, triangles, coverage)
        return cls(found, points, count, radii, *skeleton.cells(triangles))

    @classmethod
    def _curved(cls, sweep: Sweep, triangles: bool, coverage: float) -> Self:
        """Beside each link runs an arc of two segments, as a curve bulges between its samples."""
        path, radii = sweep.path, sweep.radii(coverage)
        (segments, faces), (middles, ends) = path.cells(triangles), path.arcs()
        halves = np.column_stack([ends.ravel(), len(radii) + np.arange(len(ends)).repeat(2)])
        return cls(
            "ring" if sweep.is_closed else "chain",
            np.vstack([path.points, middles]),
            len(radii),
            np.append(radii, radii[ends].mean(axis=1)),
            np.vstack([segments, halves]),
            faces,
        )

    @property
    def samples(self) -> FloatArray:
        """To learn from again. Only a sweep keeps its order: a searched one could pass for it."""
        samples = self.points[: self.n_samples]
        return samples if len(self.points) > self.n_samples else samples[np.lexsort(samples.T)]

    @cached_property
    def index(self) -> CellIndex:
        return CellIndex(self.points, self.radii, self.segments, self.triangles)
