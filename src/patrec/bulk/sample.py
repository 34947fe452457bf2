"""A sample of bounded size, evenly from all along an input whose length is not known."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data import Dataset
from patrec.data.pieces.rows import stacked, taken

_GOLDEN = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio


def lots_of(places: IntArray, run: int = 1, seed: int = 0) -> FloatArray:
    """A number from 0 to 1 for each place; the lowest are sampled.

    Multiples of the golden ratio spread evenly, and unlike every nth row they fall into step with
    no cycle of classes.
    """
    start = np.random.default_rng(seed).integers(2**63, dtype=np.uint64)
    return np.asarray(((places // run).astype(np.uint64) * np.uint64(_GOLDEN) + start) / 2.0**64)


class Sample:
    """`most` rows, and besides at least `least` of each stratum, in runs of `run` rows.

    It depends on the rows' places alone, not on the pieces in which they come or on their order.

    >>> sample = Sample(4)
    >>> for places in np.arange(100).reshape(10, 10):
    ...     sample.add(places, [2 * places])
    >>> places, (doubles,) = sample.rows()
    >>> len(places), bool((doubles == 2 * places).all())
    (4, True)
    """

    def __init__(self, most: int, least: int = 0, run: int = 1, seed: int = 0) -> None:
        self.most, self.least, self.run, self.seed = most, least, run, seed
        self._parts: list[list[Any]] = []  # places, strata, lots, and then the columns
        self._held = self._kept = 0
        self._limit, self._limits = 1.0, np.ones(0)  # no higher lot can still be sampled

    def add(self, places: IntArray, columns: list[Any], strata: IntArray | None = None) -> None:
        """Each of the `columns` is an array or a `Dataset`. The strata count from 0."""
        lots = lots_of(places, self.run, self.seed)
        is_wanted = lots <= self._limit
        if strata is None:
            strata = np.zeros(len(places), np.int64)
        else:
            is_wanted |= lots <= np.append(self._limits, 1.0).take(strata, mode="clip")
        if len(rows := np.flatnonzero(is_wanted)):
            self._parts.append([_of(each, rows) for each in (places, strata, lots, *columns)])
            self._held += len(rows)
        if self._held > 1.25 * max(self._kept, self.most) or len(self._parts) > 200:
            self._thin()

    def rows(self) -> tuple[IntArray, list[Any]]:
        """The places, rising, and the columns. With no rows, there are no columns."""
        if not self._parts:
            return np.zeros(0, np.int64), []
        self._thin()
        places, _, _, *columns = self._parts[0]
        return places, columns

    def _thin(self) -> None:
        places, strata, lots, *columns = map(_joined, zip(*self._parts, strict=True))
        self._parts = []
        order = np.lexsort([places, lots])
        is_kept = np.arange(len(order)) < self.most
        if len(order) >= self.most:
            self._limit = lots[order[self.most - 1]]
        if self.least:
            ranks = pd.Series(order).groupby(strata[order]).cumcount().to_numpy()
            is_kept |= ranks < self.least
            lasts, self._limits = order[ranks == self.least - 1], np.ones(strata.max() + 1)
            self._limits[strata[lasts]] = lots[lasts]
        rows = order[is_kept][places[order[is_kept]].argsort()]
        self._parts = [[_of(each, rows) for each in (places, strata, lots, *columns)]]
        self._held = self._kept = len(rows)


def _joined(parts: tuple[Any, ...]) -> Any:
    return stacked(parts) if isinstance(parts[0], Dataset) else np.concatenate(parts)


def _of(column: Any, rows: IntArray) -> Any:
    return taken(column, rows) if isinstance(column, Dataset) else column[rows]
