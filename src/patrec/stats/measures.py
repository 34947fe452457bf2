"""Distances and nearest neighbours under any of the classic measures of dissimilarity."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks, parallel_map
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require

# These are Euclidean distances after a change of coordinates, so the fast search serves them.
_EMBEDDED = ("euclidean", "mahalanobis", "cosine", "correlation")
MEASURES = (*_EMBEDDED, "cityblock", "chebyshev", "minkowski", "canberra", "tanimoto", "hamming")
_BLOCK_WORK = 2**25


@dataclass(frozen=True)
class Measure:
    """One of `MEASURES`, with what it needs to know of the data."""

    name: str
    p: float
    mean: FloatArray | None = None
    whitener: FloatArray | None = None

    @classmethod
    def fit(cls, name: str, p: float, X: FloatArray) -> Self:
        name = "cityblock" if name == "manhattan" else name
        require(name in MEASURES, f'There is no metric "{name}". Use one of {", ".join(MEASURES)}.')
        require(p > 0, "p must be above 0.")
        if name != "mahalanobis":
            return cls("euclidean" if name == "minkowski" and p == 2 else name, float(p))
        scaling = Scaling.standardising(X)
        _, singular, axes = aside(np.linalg.svd, scaling.transform(X), full_matrices=False)
        # Directions in which the data never vary are left out, as a pseudo-inverse would do.
        spread = np.where(singular > 1e-8 * singular[0], singular, np.inf)
        whitener = axes.T / spread * np.sqrt(len(X) - 1) / scaling.scale[:, None]
        return cls(name, float(p), scaling.mean, whitener)

    @property
    def is_embedded(self) -> bool:
        """Whether it grows with the Euclidean distance between embedded rows."""
        return self.name in _EMBEDDED

    def from_squares(self, squares: FloatArray) -> FloatArray:
        """An embedded measure, from squared Euclidean distances."""
        return squares / 2 if self.name in ("cosine", "correlation") else squares**0.5

    def embed(self, X: FloatArray) -> FloatArray:
        """The rows in the coordinates that `nearest` and `table` expect."""
        if self.mean is not None and self.whitener is not None:
            return (X - self.mean) @ self.whitener
        if self.name in ("cosine", "correlation"):
            # Squares then neither overflow nor vanish, and a constant row is exactly its mean.
            reach = np.abs(X).max(axis=1, keepdims=True)
            X = X / np.where(reach > 0, reach, 1)
            if self.name == "correlation":
                X -= X.mean(axis=1, keepdims=True)
            lengths = np.linalg.norm(X, axis=1, keepdims=True)
            # A row with no direction gets an axis of its own: at a right angle to all others.
            return np.hstack([X / np.where(lengths > 0, lengths, 1), lengths == 0])
        return X

    def nearest(
        self, queries: FloatArray, index: NeighbourIndex, k: int, n_jobs: int | None
    ) -> tuple[FloatArray, IntArray]:
        """Distances to each query's k nearest references, and their rows; earlier rows win ties."""
        if self.is_embedded:
            squares, found = index.search(queries, k, n_jobs)
            return self.from_squares(squares), found

        def search(block: slice) -> tuple[FloatArray, IntArray]:
            table = self.table(queries[block], index.references)
            kth = np.partition(table, k - 1, axis=1)[:, k - 1 : k]
            rows, columns = np.nonzero(~(table > kth))
            order = np.lexsort((table[rows, columns], rows))
            firsts = np.searchsorted(rows, np.arange(len(table)))
            found = columns[order[firsts[:, None] + np.arange(k)]]
            return np.take_along_axis(table, found, axis=1), found

        parts = parallel_map(search, table_blocks(len(queries), index.references), n_jobs)
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def table(self, A: FloatArray, B: FloatArray) -> FloatArray:
        """From each embedded row of A to each of B."""
        table: FloatArray
        if self.is_embedded:
            table = self.from_squares(cdist(A, B, "sqeuclidean"))
        elif self.name == "tanimoto":  # 1 − a·b / (‖a‖² + ‖b‖² − a·b)
            squares = cdist(A, B, "sqeuclidean")
            with np.errstate(over="ignore", invalid="ignore"):
                table = np.divide(squares, squares + A @ B.T, out=squares, where=squares > 0)
            table[np.isnan(table)] = 1  # the limit as one row grows, here until it overflowed
        else:
            table = cdist(A, B, self.name, **{"p": self.p} if self.name == "minkowski" else {})
        return table


def table_blocks(count: int, references: FloatArray) -> list[slice]:
    """`count` rows in blocks whose tables against the references are small and soon made."""
    return blocks(count, 1 + _BLOCK_WORK // (references.size + 16 * len(references)))
