"""`Decisions`."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from patrec.atomic import replacing
from patrec.bulk.ahead import ahead, emptied
from patrec.bulk.answers import Answerer
from patrec.bulk.batches import batches_of, fused_batches, pieces_for, read_for
from patrec.bulk.remarks import Account, Remarks
from patrec.bulk.saving import save_decisions
from patrec.bulk.spreading import check_spreadable, spread_answers
from patrec.columns.identifiers import has_id_name
from patrec.data.reading import PathLike, completed
from patrec.errors import DataNote, InputError
from patrec.kernels.workers import active_client
from patrec.recognizer import Recognizer
from patrec.recognizer.logic import rules_of


class Decisions:
    """A model's decisions on files of any size, as one table after another, in input order.

    End to end, the tables are `model.decide(patrec.read(...))`. Nothing is read until they are
    asked for, and memory does not grow with the input.

    Parameters
    ----------
    model
        A fitted `Recognizer`.
    path, *more_paths
        Files or folders, as for `patrec.read`.
    fuse
        The column that names each sample's object. There is then a row for each object.
    explain, proofs
        Add the columns of `decide(explain=True)`; add the `proof` of a model of written rules.
    client
        A Dask `Client`, whose workers read and decide the parts of a Parquet folder. By default it
        is that of an active Dask joblib backend, where the input allows.
    **options
        Those of `patrec.read`, and `piece_bytes`.

    Attributes
    ----------
    notes
        What was guessed or looks wrong in the input as a whole. They are known, and given as
        `DataNote` warnings, once the last table has been taken.
    """

    def __init__(
        self,
        model: Recognizer,
        path: PathLike,
        *more_paths: PathLike,
        fuse: str | None = None,
        explain: bool = False,
        proofs: bool = False,
        client: Any = None,
        **options: Any,
    ) -> None:
        if fuse and (proofs or explain):
            what, option = ("A proof", "--proofs") if proofs else ("An explanation", "--explain")
            raise InputError(f"{what} is for one sample. Leave out {option}, or --fuse.")
        if proofs:
            rules_of(model.ensemble_)  # refuses any other model
        origin = model.origin_
        options["keeps"] = partial(_is_needed, {*origin.identifiers, origin.group})
        self.model, self.fuse, self.client = model, fuse, client
        self.notes: list[str] = []
        self._answerer = Answerer(model, explain, proofs)
        self._pieces = pieces_for(model, (path, *more_paths), fuse, options)

    def check_spreadable(self) -> None:
        """Refuse an input that workers cannot share, before any are started."""
        check_spreadable(self._answerer, self._pieces, self.fuse)

    def save(self, path: PathLike) -> None:
        """Write CSV or, if the name ends in .parquet, Parquet: whole, or not at all."""
        if any(each.exists() and each.samefile(path) for each in self._inputs(Path(path))):
            raise InputError(f"{path} is also an input, and would be lost. Choose another name.")
        with replacing(Path(path)) as file:
            save_decisions(self, self.model.classes_, file, os.fspath(path))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        pieces = self._pieces
        if client := self._client():
            pieces.restart()
            yield from self._accounted(spread_answers(client, self._answerer, pieces))
            return
        read = read_for(pieces, self.fuse)
        first = [next(read)]
        if (second := next(read, None)) is None:
            with collected(self.notes):
                warn(pieces.notes)
                data = completed(pieces.paths[0], first[0], pieces.request)
                table = self._answerer.whole(data, bool(self.fuse))
            yield table
            return
        every = chain(emptied([*first, second]), read)
        del first, second
        if self.fuse:
            batches = fused_batches(self.model, every, pieces.piece_bytes)
        else:
            batches = batches_of(self.model, every)
        with closing(ahead(batches)) as ready:
            yield from self._accounted(map(self._answerer.answer, ready))

    def _accounted(self, answers: Iterable[tuple[pd.DataFrame, Remarks]]) -> Iterator[pd.DataFrame]:
        account, count, columns = Account(self.model), 0, None
        for table, remarks in answers:
            account.add(remarks)
            columns = [*table] if columns is None else columns
            if late := [name for name in table if name not in columns]:
                raise InputError(
                    f'Only a later input has the column "{late[0]}". Name that input first.'
                )
            table = table if [*table] == columns else table.reindex(columns=columns, fill_value="")
            yield table.set_axis(pd.RangeIndex(count, count := count + len(table)))
        self.notes[:] = [*self._pieces.notes, *account.notes()]
        warn(self.notes)

    def _client(self) -> Any:
        client = self.client or active_client()
        try:
            if client:
                self.check_spreadable()
        except InputError:
            if self.client:
                raise
            return None
        return client

    def _inputs(self, out: Path) -> list[Path]:
        return [file.path for file in self._pieces.files] if out.is_file() else []


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=3)


@contextmanager
def collected(notes: list[str]) -> Iterator[None]:
    """Put the `DataNote` warnings into `notes`. All are still given."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True, action="always", category=DataNote) as caught:
            yield
    finally:
        notes[:] = [str(each.message) for each in caught if each.category is DataNote]
        for each in caught:
            warnings.warn(each.message, each.category, stacklevel=4)


def _is_needed(known: set[str | None], name: str) -> bool:
    return name in known or has_id_name(name)
