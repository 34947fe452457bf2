"""Samples as bags of parts, such as substrings or subtrees, and the distances between bags."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from patrec.arrays import FloatArray, IntArray

Keys: TypeAlias = NDArray[np.uint64]  # 64-bit hashes, each of which stands for a part
_COMMON = 0.12  # of the bags: for a part in more of them, a dense product is the faster


def mixed(keys: Keys) -> Keys:
    """Scrambled, so that sums of keys collide only by chance."""
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return (keys ^ (keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)


@dataclass(frozen=True, eq=False)
class Bags:
    """`counts` is sparse, with a row for each sample and a column for each of the `keys`."""

    counts: Any
    keys: "pd.Index[Any]"

    @classmethod
    def of(
        cls, n_samples: int, kinds: Iterable[tuple[IntArray, Keys, FloatArray]], power: float = 1
    ) -> Self:
        """Each kind of part lists its occurrences: whose, which part, and how much it counts."""
        tables, keys = [], []
        for owners, found, weights in kinds:
            columns, distinct = pd.factorize(found)
            tables.append(csr_array((weights, (owners, columns)), (n_samples, len(distinct))))
            keys.append(distinct)
        counts = hstack(tables, format="csr")
        counts.data **= power
        return cls(counts, pd.Index(np.concatenate(keys)))

    @cached_property
    def squares(self) -> FloatArray:
        """Each bag's squared length."""
        return np.asarray(self.counts.multiply(self.counts).sum(axis=1))

    def products(self, others: Self) -> FloatArray:
        """Others × these."""
        keys, dense, sparse = self._arranged
        places = keys.get_indexer(others.keys)
        shared = np.flatnonzero(places >= 0)
        moves = (np.ones(len(shared)), (shared, places[shared]))
        counts = others.counts @ csr_array(moves, (len(places), len(keys)))
        products = (counts[:, len(dense) :] @ sparse).toarray()
        return np.asarray(products + counts[:, : len(dense)].toarray() @ dense)

    def distances(self, others: Self) -> FloatArray:
        """Squared Euclidean, others × these."""
        squares = others.squares[:, None] + self.squares - 2 * self.products(others)
        return np.asarray(squares.clip(0, out=squares))

    @cached_property
    def _arranged(self) -> tuple["pd.Index[Any]", FloatArray, Any]:
        """The keys with the common ones first; the counts of those, and of the rest, by key."""
        by_key = self.counts.T.tocsr()
        is_common = np.diff(by_key.indptr) > _COMMON * self.counts.shape[0]
        common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common)
        keys = self.keys[np.r_[common, rare]]
        keys.get_indexer(keys[:1])  # builds its hash table now, before threads share it
        return keys, by_key[common].toarray(), by_key[rare]
