"""`Pieces`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data.assembly import label_notes
from patrec.data.dataset import PLACE, Dataset, Portion
from patrec.data.folder import read_folder
from patrec.data.joining import Speller, check_distinct, groups_note, joined_samples, said_once
from patrec.data.pieces.notes import Notes
from patrec.data.pieces.parquet import ParquetPieces, Span, cells_in
from patrec.data.pieces.rows import taken
from patrec.data.pieces.samples import WHOLE, is_delimited, is_parquet, sample_pieces
from patrec.data.reading import (
    PathLike,
    completed,
    label_of,
    read_paths,
    request_of,
    time_cells,
    with_amounts,
)
from patrec.data.roles import Request
from patrec.data.scanning import CHUNK
from patrec.data.source import GZIP, Source, chunks_of, source_of
from patrec.errors import InputError
from patrec.limits import MOST_CLASSES

PIECE_BYTES = 2**21
_USUAL_PACKING = 10


class File(NamedTuple):
    path: Path
    root: Path | None = None  # the folder that was given
    data: Dataset | None = None  # of a folder whose files are the samples


class Pieces:
    """The samples of files or folders of any size, as one `Dataset` after another.

    It takes the options of `patrec.read`, and gives the same samples in the same order. Only
    `times` is not set: the column stays in `extras`. `notes` is complete once all is read.

    CSV and its kin, also packed or piped, and Parquet are cut into pieces of about `piece_bytes`.
    Files of other formats, and folders of recordings or images, are one piece each. So is all the
    input if it is no larger than four pieces. Parquet's extras are read only if `keeps` wants them.
    """

    def __init__(
        self,
        path: PathLike,
        *more_paths: PathLike,
        piece_bytes: int = PIECE_BYTES,
        keeps: Callable[[str], bool] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(piece_bytes, int) or piece_bytes < 1:
            raise InputError("piece_bytes must be a whole number above 0.")
        self.paths = [Path(each) for each in (path, *more_paths)]
        self.request = request_of(**options)
        self.piece_bytes, self.keeps, self.gathered = piece_bytes, keeps, Notes()
        self.home = Path.cwd()
        self._whole_notes: list[str] | None = None
        self._folder_notes: list[str] = []
        self.restart()

    @property
    def notes(self) -> list[str]:
        if self._whole_notes is not None:
            return self._whole_notes
        inner = [str(file.path) for file in self.files if file.root]
        return [*self._folder_notes, *said_once(self.gathered, inner)]

    @cached_property
    def files(self) -> list[File]:
        files = []
        for path in self.paths:
            if str(path) == "-" or not os.path.isdir(path):  # noqa: PTH112 (it never raises)
                files.append(File(path))
            elif isinstance(
                found := read_folder(source := Source(str(path)), path, self.request), list
            ):
                files += [File(each, path) for each in found]
                self._folder_notes += source.notes
            else:
                files.append(File(path, data=found))
        check_distinct([file.path for file in files])
        return files

    def whole(self, most_bytes: int) -> Dataset | None:
        """All the samples at once, if the input is no larger or cannot be read in pieces."""
        files = self.files
        if len(files) == 1 and files[0].data:
            return with_amounts(self.paths[0], files[0].data, self.request)
        sizes = [_size(file.path) for file in files if not file.data]
        layout = self.request.layout
        if layout and layout.kind == "recordings" and not self.request.recording:
            sizes = sorted(sizes)[-1:]  # each file may be a recording, and a bad one is answered
        # Sparse files and images are brought to one width, which needs them all.
        if sum(sizes) > most_bytes and (layout or all(map(_can_be_cut, files))):
            return None
        return with_amounts(self.paths[0], read_paths(self.paths, self.request), self.request)

    @property
    def is_size_known(self) -> bool:
        return all(_size(file.path) < np.inf for file in self.files)

    @property
    def portions(self) -> tuple[Portion, ...]:
        """As in a `Dataset` of all that has been read."""
        return tuple(starmap(Portion, self.counts.items())) if len(self.counts) > 1 else ()

    def sampled(self, data: Dataset, places: IntArray) -> Dataset:
        """Some of the samples that have been read, checked and timed as `patrec.read` would."""
        data = completed(
            self.paths[0], replace(data, notes=tuple(self.notes)), self.request, places
        )
        extras = data.extras.set_axis(pd.Index(places, name=PLACE))
        return replace(data, extras=extras, portions=self.portions)

    def restart(self) -> None:
        self.gathered, self._whole_notes = Notes(), None
        self.counts: Counter[str] = Counter()  # of the samples so far, by file

    def __iter__(self) -> Iterator[Dataset]:
        self.restart()
        data = self.whole(WHOLE * self.piece_bytes)
        self._whole_notes = [*data.notes, *_on_labels(data.y)] if data else None
        if data:
            yield replace(data, notes=())
            return
        request, speller, first, labels = self.request, Speller(), None, dict[str, None]()
        for file in self.files:
            for number, data in enumerate(self.of_file(file, request, self.gathered)):
                if len(self.files) > 1:
                    data = speller.alike(file.path, data)
                    self.gathered.add(data.notes)
                if data.y is not None and len(labels) <= MOST_CLASSES:
                    labels |= dict.fromkeys(data.y.unique())
                if number == 0 and request.time:
                    time_cells(file.path, data, request.time)  # may refuse
                if number == 0:
                    sample = taken(data, slice(1000))
                    first = first or sample
                    joined_samples([self.files[0].path, file.path], [first, sample])  # may refuse
                self.counts[str(file.path)] += len(data.X)
                yield replace(data, notes=())
            if not request.layout and request.label is None and first:
                request = replace(request, label=label_of(first))
        self.gathered.add(_on_labels(pd.Series([*labels], dtype=object)))
        if len(self.files) > 1 and not request.group and request.drops_unlabelled:
            self.gathered.add([groups_note([file.path for file in self.files])])

    def of_file(self, file: File, request: Request, notes: Notes) -> Iterator[Dataset]:
        if file.data:
            notes.add(file.data.notes)
            return self._as_part(file, iter([file.data]))
        request = replace(request, root=file.root)
        pieces = sample_pieces(file.path, request, self.piece_bytes, notes, self.keeps)
        return self._as_part(file, pieces)

    def parquet(self, file: File) -> ParquetPieces:
        """Another machine may work in another folder, so the path is made absolute."""
        request = replace(self.request, root=file.root, is_piece=True)
        path = self.home / file.path
        return ParquetPieces(str(file.path), path, request, self.piece_bytes, self.keeps)

    def of_spans(self, file: File, spans: list[Span], notes: Notes) -> Iterator[Dataset]:
        return self._as_part(file, self.parquet(file).read(spans, notes))

    @cached_property
    def extra_names(self) -> list[str]:
        """Those of all files, since each piece must have the same. A pipe cannot be asked ahead."""
        names: dict[str, None] = {}
        for file in self.files if len(self.files) > 1 and self.request.layout else ():
            request = replace(self.request, root=file.root)
            is_table = request.layout and request.layout.kind == "table"
            with suppress(InputError):  # reported in its turn
                if file.data:
                    names |= dict.fromkeys(file.data.extras.columns)
                elif is_table and is_parquet(file.path):
                    names |= dict.fromkeys(self.parquet(file).extra_names)
                elif str(file.path) != "-" and file.path.is_file():
                    with closing(sample_pieces(file.path, request, CHUNK // 16, Notes())) as pieces:
                        names |= dict.fromkeys(next(pieces).extras.columns)
        return [*names]

    def _as_part(self, file: File, pieces: Iterator[Dataset]) -> Iterator[Dataset]:
        count = 0
        for data in pieces:
            data = with_amounts(file.path, replace(data, notes=()), self.request, count)
            count += len(data.X)
            if len(self.files) > 1 and data.groups is None:
                names = np.array([str(file.path)], object).repeat(len(data.X))
                data = replace(data, groups=pd.Series(names, dtype=object, name="file"))
            every = [*dict.fromkeys([*self.extra_names, *data.extras])]
            if every != [*data.extras]:
                data = replace(data, extras=data.extras.reindex(columns=every, fill_value=""))
            yield data


def _on_labels(y: "pd.Series[str] | None") -> list[str]:
    return [] if y is None else label_notes(y)


def _size(path: Path) -> float:
    """About its bytes in memory. That of a pipe is not known."""
    if is_parquet(path):
        return 8 * cells_in(path)
    try:
        if str(path) == "-" or (path.exists() and not path.is_file()):
            return np.inf
        with path.open("rb") as file:
            return path.stat().st_size * (_USUAL_PACKING if file.read(2) == GZIP else 1)
    except OSError:  # reported when it is read
        return 0


def _can_be_cut(file: File) -> bool:
    if file.data:
        return False
    if str(file.path) == "-" or not file.path.is_file() or is_parquet(file.path):
        return True
    with closing(chunks_of(source := source_of(file.path), file.path)) as chunks:
        return is_delimited(source.name, next(chunks, b""))
