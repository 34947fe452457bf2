"""Distances to training rows. Several parts keep the same rows, and a program needs them once."""

from dataclasses import dataclass, field

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import LocalHull
from patrec.program import operations as op
from patrec.program.building import Vector, made, narrowest


@dataclass(frozen=True)
class Points:
    """The sets of rows that are kept anyway, each with the place of each of its rows."""

    kept: list[tuple[FloatArray, dict[bytes, int]]] = field(default_factory=list)

    def keep(self, points: FloatArray) -> None:
        self.kept.append((points, {key: place for place, key in enumerate(_keys(points))}))

    def squares(self, x: Vector, points: FloatArray) -> Vector:
        """Squared distances, by way of the first kept set that has all these points."""
        keys = _keys(points)
        for rows, places in self.kept:
            if np.array_equal(rows, points):
                break
            if all(key in places for key in keys):
                return x.distances_to(rows)[[places[key] for key in keys]]
        return x.distances_to(points)


def references_of(hull: LocalHull) -> FloatArray:
    return np.vstack([each.references for each in hull.indexes_])


def hull_squares(hull: LocalHull, x: Vector) -> Vector:
    """The squared distance to each class's local hull."""
    points, sizes = references_of(hull), [len(each.references) for each in hull.indexes_]
    groups = narrowest(points), narrowest(np.cumsum([0, *sizes]))
    settings = int(min(hull.n_neighbors, max(sizes))), float(hull.ridge)
    operands = x.operation, x.distances_to(points).operation
    return made(op.Hull(len(sizes), *groups, *settings, *operands))


def _keys(points: FloatArray) -> list[bytes]:
    rows = np.ascontiguousarray(points, np.float64)
    return list(rows.view(f"V{8 * rows.shape[1]}").ravel().tolist())
