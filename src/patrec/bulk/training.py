"""`read_sample`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter1d

from patrec.arrays import BoolArray, IntArray
from patrec.bulk.ahead import ahead, emptied
from patrec.bulk.numbering import Numbering
from patrec.bulk.sample import Sample
from patrec.data import Dataset
from patrec.data.pieces import Pieces
from patrec.data.pieces.rows import cell_count, stacked, taken
from patrec.data.reading import PathLike, completed
from patrec.data.source import counted, listed
from patrec.errors import InputError
from patrec.limits import MOST_CLASSES

WHOLE_BYTES = 2**28  # of text, or of Parquet at 8 bytes a cell
_PIECE_BYTES = 2**23  # the first four settle each column's kind
_CELLS = 20_000_000
_MOST_ROWS = 500_000
_FEWEST_ROWS = 2000
_RUN = 32  # rows: enough to show that neighbours are alike, and that a column counts the rows
_WINDOWS_A_RUN = 50
_RARE = 1000  # a class keeps so many rows, if it has them


@dataclass(frozen=True)
class Sampled:
    """What `read_sample` gives.

    Attributes
    ----------
    data : all samples, or some in input order. Its notes say which, and the index of its
        `extras` has their `places`.
    total : how many samples the input has.
    places : of the kept samples among them, from 0.
    classes : each class's samples in the whole input.
    """

    data: Dataset
    total: int
    places: IntArray
    classes: dict[Any, int]

    @property
    def is_whole(self) -> bool:
        return self.total == len(self.places)

    @property
    def priors(self) -> dict[Any, float] | None:
        """The input's mix of classes, if rare ones make up more of the sample. For `Recognizer`."""
        if self.is_whole or self.data.y is None or not _enriched(self):
            return None
        labelled = sum(self.classes.values())
        return {name: count / labelled for name, count in self.classes.items()}


def read_sample(
    path: PathLike,
    *more_paths: PathLike,
    seed: int = 0,
    window: int | None = None,
    whole_bytes: int = WHOLE_BYTES,
    **options: Any,
) -> Sampled:
    """`patrec.read`, but of an input past `whole_bytes` it keeps a sample that fits in memory.

    The sample is spread evenly over the input, in runs of successive rows, and keeps their order,
    groups and times. A rare class keeps up to 1,000 rows. With a `window`, each run is 50 windows
    long, and no window spans two. The same input and `seed` give the same sample.
    """
    options.setdefault("piece_bytes", _PIECE_BYTES)
    pieces = Pieces(path, *more_paths, **options)
    if data := pieces.whole(whole_bytes):
        return _all_of(completed(pieces.paths[0], data, pieces.request))
    sample, total, counts = None, 0, np.zeros(MOST_CLASSES + 2, np.int64)
    labels = Numbering(MOST_CLASSES + 1)  # one more is enough to be refused
    with closing(ahead(_held_while_small(pieces, whole_bytes))) as ready:
        for data, is_all in ready:
            if is_all:
                data = replace(data, notes=tuple(pieces.notes))
                return _all_of(completed(pieces.paths[0], data, pieces.request))
            length = window if window and data.kind == "table" else 1
            sample = sample or _sample_for(data, window, seed, whole_bytes)
            strata = None if data.y is None else labels(data.y.to_numpy(object)) + 1
            # All rare classes together add a fiftieth at most, so the figures keep the true mix.
            share = sample.most // (50 * max(1, len(labels.known)))
            sample.least = max(_RUN, sample.run, min(_RARE, share))
            if strata is not None:
                counts += np.bincount(strata, minlength=len(counts))
                strata = _with_lead_in(strata, counts, length)
            sample.add(np.arange(total, total := total + len(data.X)), [data], strata)
    if sample is None:  # each file refuses this by itself
        raise InputError(f"{path} has no data rows. Export the data again.")
    places, (data,) = sample.rows()
    if length > 1:
        rows = _in_windows(places, data, length)
        places, data = places[rows], taken(data, rows)
    classes = {name: int(counts[number + 1]) for name, number in labels.known.items()}
    found = Sampled(data := pieces.sampled(data, places), total, places, classes)
    return replace(found, data=replace(data, notes=(*data.notes, *_notes(found, sample.run))))


def _with_lead_in(strata: IntArray, counts: IntArray, length: int) -> IntArray:
    """Each row counts for the rarest class whose window it may be in, and is kept with that."""
    rarities = counts[strata] * len(counts) + strata
    rarest = minimum_filter1d(rarities, length, mode="nearest", origin=-(length // 2))
    return np.asarray(rarest % len(counts))


def _in_windows(places: IntArray, data: Dataset, length: int) -> BoolArray:
    """All but the scraps of runs that are shorter than a window. No class is lost by that."""
    stretches = places - np.arange(len(places))
    _, owners, sizes = np.unique(stretches, return_inverse=True, return_counts=True)
    is_long: BoolArray = sizes[owners] >= length
    return is_long if data.y is None else is_long | ~data.y.isin(data.y[is_long]).to_numpy()


def _held_while_small(pieces: Pieces, most_bytes: int) -> Iterator[tuple[Dataset, bool]]:
    """Each piece; or all as one, if a pipe or a packed file turns out to be small."""
    read, held, cells = iter(pieces), [], 0
    if pieces.is_size_known:
        yield from ((data, False) for data in read)
        return
    for data in read:
        held.append(data)
        if (cells := cells + cell_count(data)) > most_bytes // 8:
            yield from ((data, False) for data in chain(emptied(held), read))
            return
    yield stacked(held), True


def _sample_for(first: Dataset, window: int | None, seed: int, whole_bytes: int) -> Sample:
    """Sizes are set by the width of a sample, and not by the piece that came first."""
    if first.kind == "table":
        width = cell_count(first) // len(first.X)
        run = _WINDOWS_A_RUN * window if window else _RUN
    else:
        width, run = 2 ** round(np.log2(cell_count(first) / len(first.X))), 1
    cells = min(_CELLS, whole_bytes // 8)
    most = int(np.clip(cells // width, _FEWEST_ROWS if first.kind == "table" else 200, _MOST_ROWS))
    return Sample(max(most, 5 * run), run=run, seed=seed)


def _all_of(data: Dataset) -> Sampled:
    classes = {} if data.y is None else data.y.value_counts().to_dict()
    return Sampled(data, len(data.X), np.arange(len(data.X)), classes)


def _enriched(found: Sampled) -> list[Any]:
    """The classes of which the sample has a clearly larger share than the input."""
    kept = {} if found.data.y is None else found.data.y.value_counts().to_dict()
    rate = len(found.places) / found.total
    return [
        name
        for name, count in found.classes.items()
        if 1.1 * rate * count < kept.get(name, 0) <= max(_RARE, len(found.places) // 5)
    ]


def _notes(found: Sampled, run: int) -> list[str]:
    if found.is_whole:
        return []
    noun = {"table": "row", "recordings": "recording", "strings": "string"}[found.data.kind]
    runs = f", in runs of {run:,}" if run > 1 else ""
    text = (
        f"The input has {counted(found.total, noun)}, too many to hold: {len(found.places):,} are "
        f"used, evenly from all along it{runs}. Counts and rows below are the sample's."
    )
    if rare := _enriched(found):
        text += (
            f" Of the rare classes {listed(rare)} it has more than their share, in the figures too."
        )
    return [text]
