"""From the pieces that are read to batches that can each be decided alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.bulk.windows import carried_over
from patrec.data import Dataset
from patrec.data.pieces import Pieces
from patrec.data.pieces.regrouping import regrouped
from patrec.data.pieces.rows import taken
from patrec.errors import InputError
from patrec.kernels.pool import blocks
from patrec.recognizer import Recognizer
from patrec.recognizer.recordings.cutting import Cutting

_CELLS = 2**20  # of features and posteriors, or of windows, in one batch


class Batch(NamedTuple):
    data: Dataset
    places: IntArray  # of its samples in the input
    own: slice = slice(None)  # the others only complete the windows
    objects: "pd.Series[Any] | None" = None  # to fuse by


def window_of(model: Recognizer) -> Cutting | None:
    """The windows, if each row is answered from the rows before it."""
    chain = model.parts.chain
    return chain.cutting if chain and chain.by_row else None


def pieces_for(
    model: Recognizer, paths: Iterable[Any], fuse: str | None, options: dict[str, Any]
) -> Pieces:
    """The column to fuse by is read as the groups."""
    if fuse and options.get("group"):
        raise InputError("Each fused object already counts as one. Leave out --group.")
    options = options | ({"group": fuse} if fuse else {})
    return Pieces(*paths, layout=model.layout_, **options)


def read_for(pieces: Pieces, fuse: str | None) -> Iterator[Dataset]:
    try:
        yield from pieces
    except InputError as error:
        if fuse:
            raise InputError(str(error).replace("--group", "--fuse")) from None
        raise


def batches_of(model: Recognizer, pieces: Iterable[Dataset], skipped: int = 0) -> Iterator[Batch]:
    width, cutting = model.columns_.width, window_of(model)
    width *= 1 + cutting.length // cutting.step if cutting else 1
    most = max(256, _CELLS // (width + 2 * len(model.classes_)))
    small = (part for data in pieces for part in _split(data, most))
    stretches = (
        carried_over(model, cutting, small)
        if cutting
        else ((data, slice(0, len(data.X))) for data in small)
    )
    for data, own in stretches:
        yield Batch(data, np.arange(len(data.X)) + skipped - own.start, own)
        skipped += own.stop - own.start


def fused_batches(model: Recognizer, pieces: Iterable[Dataset], size: int) -> Iterator[Batch]:
    """Each has all the samples of its objects."""
    for data, places in regrouped(pieces, lambda data: pd.Series(data.groups), size // 2):
        objects = pd.Series(data.groups)
        if window_of(model):  # rows that were not neighbours in the input are of different runs
            starts = (np.diff(places, prepend=0) != 1) | (objects != objects.shift())
            data = replace(data, groups=starts.cumsum())
        yield Batch(data, places, objects=objects)


def _split(data: Dataset, most: int) -> Iterator[Dataset]:
    if (count := len(data.X)) <= most:
        return iter([data])
    size = -(-count // -(-count // most))  # equal parts
    return (taken(data, block) for block in blocks(count, size))
