"""Linking the samples of one class into a tree, a chain or a ring."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.bridging import spanning_edges
from patrec.kernels.touring import shortened

Shape: TypeAlias = Literal["chain", "ring", "tree"]

_MOST_LEAVES = 0.4  # of the rows, in a tree that may be a curve
_MOST_DETOUR = 1.12  # of a chain over the tree, if the rows lie along a curve
_MOST_CLOSING = 1.5  # of the length that a ring adds, over the chain's longest link
_FEWEST_IN_RING = 6


@dataclass(frozen=True)
class Skeleton:
    """Each point is linked to its parent, which along a chain or ring is the point before it."""

    points: FloatArray
    parents: IntArray  # the first point is its own, except in a ring; a parent comes first

    @classmethod
    def along(cls, points: FloatArray, closed: bool) -> Self:
        rows = np.arange(len(points))
        return cls(points, np.roll(rows, 1) if closed else (rows - 1).clip(0))

    @property
    def lengths(self) -> FloatArray:
        """Of each point's link to its parent."""
        return np.asarray(np.linalg.norm(self.points - self.points[self.parents], axis=1))

    def without(self, held: BoolArray) -> Self:
        """The gaps are bridged: a point that loses its parent takes the next ancestor."""
        parents, kept = self.parents.copy(), np.flatnonzero(~held)
        while len(lost := kept[held[parents[kept]]]):
            ancestors = self.parents[parents[lost]]
            parents[lost] = np.where(ancestors == parents[lost], lost, ancestors)
        places = np.cumsum(~held) - 1
        return type(self)(self.points[kept], places[parents[kept]])

    def cells(self, triangles: bool) -> tuple[IntArray, IntArray]:
        """Segments, and the triangles spanned by two successive links."""
        rows, parents = np.arange(len(self.points)), self.parents
        alone = np.bincount(parents, minlength=len(rows)) == 1
        segments = np.column_stack([parents, rows])[(parents != rows) | alone]
        corners = np.column_stack([parents[parents], parents, rows])
        corners = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1) & triangles]
        return np.vstack([segments, corners[:, ::2]]), corners

    def arcs(self) -> tuple[FloatArray, IntArray]:
        """The middle of a Catmull-Rom spline over each link of a chain or ring, and its ends."""
        points, lengths = self.points, self.lengths
        steps = points - points[self.parents]
        spans = (lengths + np.roll(lengths, -1)).clip(1e-300)
        tangents = (steps + np.roll(steps, -1, axis=0)) / spans[:, None]
        ends = np.flatnonzero(self.parents != np.arange(len(points)))
        starts = self.parents[ends]
        bulges = lengths[ends, None] * (tangents[starts] - tangents[ends]) / 8
        return points[ends] - steps[ends] / 2 + bulges, np.column_stack([starts, ends])


def linked(X: FloatArray, shape: str, n_jobs: int | None) -> tuple[Skeleton, Shape]:
    """Distinct rows, in any order. "auto" takes a chain or ring if it is hardly longer than a tree.

    >>> linked(np.array([[0.0], [2], [1], [3]]), "auto", 1)[0].points.ravel()
    array([3., 2., 1., 0.])
    """
    if len(X) < 3:
        return Skeleton.along(X, closed=False), "chain"
    tree = _tree(X, n_jobs)
    leaves = len(X) - len(np.unique(tree.parents))
    if shape == "tree" or (shape == "auto" and leaves > _MOST_LEAVES * len(X)):
        return tree, "tree"
    X = tree.points
    order = shortened(X, np.arange(len(X)), closed=False)
    chain = Skeleton.along(X[order], closed=False)
    if shape == "chain":
        return chain, "chain"
    if shape == "auto" and chain.lengths.sum() > _MOST_DETOUR * tree.lengths.sum():
        return tree, "tree"
    ring = Skeleton.along(X[shortened(X, order, closed=True)], closed=True)
    return (ring, "ring") if shape == "ring" or closes(chain, ring) else (chain, "chain")


def closes(chain: Skeleton, ring: Skeleton) -> bool:
    """Whether the ring costs about one more link."""
    extra = ring.lengths.sum() - chain.lengths.sum()
    return len(ring.points) >= _FEWEST_IN_RING and bool(
        extra <= _MOST_CLOSING * chain.lengths.max()
    )


def _tree(X: FloatArray, n_jobs: int | None) -> Skeleton:
    """The minimum spanning tree, walked from one end with short branches before long ones.

    That order is already a fair chain.
    """
    neighbours: list[list[int]] = [[] for _ in X]
    for a, b in spanning_edges(X, n_jobs)[0].tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    end = int(_walk(neighbours, 0)[2].argmax())
    order, parents, depths = _walk(neighbours, end)
    reach = depths.tolist()
    for row in order[::-1].tolist():
        reach[parents[row]] = max(reach[parents[row]], reach[row])
    longest_first = [sorted(each, key=lambda row: (-reach[row], row)) for each in neighbours]
    order = _walk(longest_first, end)[0]
    return Skeleton(X[order], np.argsort(order)[parents[order]])


def _walk(neighbours: list[list[int]], root: int) -> tuple[IntArray, IntArray, IntArray]:
    """Depth first, last neighbour first: the order of visits, and each row's parent and depth."""
    parents, depths = [root] * len(neighbours), [0] * len(neighbours)
    order, waiting = [], [root]
    while waiting:
        order.append(row := waiting.pop())
        for child in neighbours[row]:
            if child != parents[row]:
                parents[child], depths[child] = row, depths[row] + 1
                waiting.append(child)
    return np.array(order), np.array(parents), np.array(depths)
