"""Bringing together the samples that belong together, by way of temporary files."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data.dataset import Dataset
from patrec.data.pieces.rows import cell_count, stacked, taken
from patrec.errors import InputError

_SHELVES = 16


class _Rows(NamedTuple):
    data: Dataset
    places: IntArray  # in the input
    ranks: IntArray  # what they are sorted by

    def only(self, rows: IntArray) -> "_Rows":
        return _Rows(taken(self.data, rows), self.places[rows], self.ranks[rows])


def regrouped(
    pieces: Iterable[Dataset], key_of: Callable[[Dataset], "pd.Series[Any]"], most_cells: int
) -> Iterator[tuple[Dataset, IntArray]]:
    """The samples and their places, in pieces that each hold all the samples of their keys.

    The keys come in order of first appearance. A key's samples may lie anywhere, so they are sorted
    twice: by a hash of the key, which shows where each first appears, and then by that place.
    """
    count = 0

    def hashed(data: Dataset) -> _Rows:
        nonlocal count
        count += len(data.X)
        hashes = pd.util.hash_array(key_of(data).to_numpy(object)) >> np.uint64(2)
        return _Rows(data, np.arange(count - len(data.X), count), hashes.astype(np.int64))

    def ranked(rows: _Rows) -> _Rows:
        firsts = pd.Series(rows.places).groupby(pd.factorize(key_of(rows.data))[0]).transform("min")
        return rows._replace(ranks=firsts.to_numpy())

    by_first = map(ranked, _sorted(map(hashed, pieces), 0, 2**62, most_cells))
    if (first := next(by_first, None)) is not None:  # by now all are counted
        for rows in _sorted(chain([first], by_first), 0, count, most_cells):
            rows = rows.only(rows.places.argsort(kind="stable"))
            yield rows.data, rows.places


def _sorted(parts: Iterator[_Rows], low: int, high: int, most_cells: int) -> Iterator[_Rows]:
    """Pieces for rising ranges of the ranks, which lie from `low` to `high`."""
    shelves: dict[int, IO[bytes]] = {}
    ranges: dict[int, tuple[int, int]] = {}
    with scratch_errors(), ExitStack() as stack:
        for rows, is_full in _gathered(parts, most_cells):
            if not shelves and (not is_full or low == high):
                yield _joined([rows, *parts])
                return
            numbers = (rows.ranks - low) // (1 + (high - low) // _SHELVES)
            for number in np.unique(numbers).tolist():
                some = rows.only(np.flatnonzero(numbers == number))
                least, most = ranges.get(number, (high, low))
                ranges[number] = min(least, int(some.ranks.min())), max(most, int(some.ranks.max()))
                if number not in shelves:
                    shelves[number] = stack.enter_context(TemporaryFile())
                pickle.dump(some, shelves[number], pickle.HIGHEST_PROTOCOL)
        for number in sorted(shelves):
            yield from _sorted(_stored(shelves[number]), *ranges[number], most_cells)
            shelves[number].close()


def _gathered(parts: Iterator[_Rows], most_cells: int) -> Iterator[tuple[_Rows, bool]]:
    held, cells = [], 0
    for rows in parts:
        held.append(rows)
        if (cells := cells + cell_count(rows.data)) > most_cells:
            whole, held, cells = _joined(held), [], 0
            yield whole, True
    if held:
        yield _joined(held), False


def _joined(parts: list[_Rows]) -> _Rows:
    data, places, ranks = zip(*parts, strict=True)
    return _Rows(stacked(data), np.concatenate(places), np.concatenate(ranks))


def _stored(shelf: IO[bytes]) -> Iterator[_Rows]:
    """The file has no name and is this process's own, so its pickles are safe."""
    end = shelf.tell()
    shelf.seek(0)
    while shelf.tell() < end:
        yield pickle.load(shelf)


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write temporary files in {gettempdir()}: {error.strerror or error}. "
            "Make room there, or set TMPDIR to another folder."
        ) from error
