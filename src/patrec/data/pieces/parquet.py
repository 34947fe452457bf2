"""A Parquet file, a few row groups at a time, of which only the wanted columns are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from patrec.data.dataset import Dataset
from patrec.data.guards import RowSource, refusing_damage
from patrec.data.mending import Mender
from patrec.data.parquet import flat_columns, frame_of, roles_in
from patrec.data.pieces.notes import Notes
from patrec.data.pieces.rows import widened_size
from patrec.data.roles import Request, find_columns
from patrec.data.scanning import CHUNK
from patrec.data.source import Source
from patrec.data.typed import Progress, assemble_typed, column_names

MAGIC = b"PAR1\x15"
_FEWEST_FIRST = 50
_KIND = "a Parquet file"
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Span:
    """Consecutive row groups, which can be read without the others."""

    groups: range
    skipped: int  # the rows before them
    rows: int
    finest: dict[str, Any] | None = None  # as in `Progress`; None if this is the whole file


def cells_in(path: Path) -> int:
    import pyarrow.parquet as pq

    with refusing_damage(Source(str(path)), _KIND):
        metadata = pq.read_metadata(path)
        return int(metadata.num_rows * metadata.num_columns)


def first_rows(source: Source, path: Path) -> bytes:
    """A small Parquet file of them."""
    import pyarrow.parquet as pq

    with refusing_damage(source, _KIND), pq.ParquetFile(path, buffer_size=2**16) as file:
        rows = max(_FEWEST_FIRST, CHUNK // 8 // file.metadata.num_columns)
        first = pa.Table.from_batches(islice(file.iter_batches(rows), 1), file.schema_arrow)
        pq.write_table(first, stream := pa.BufferOutputStream())
        return bytes(stream.getvalue())


class ParquetPieces:
    """`stored_at` is where the file `name` is opened. Extras that `keeps` refuses are not read."""

    def __init__(
        self,
        name: str,
        stored_at: Path,
        request: Request,
        size: int,
        keeps: Callable[[str], bool] | None = None,
    ) -> None:
        import pyarrow.parquet as pq

        self.source = source = RowSource(name)
        self.stored_at, self.request = stored_at, request
        with refusing_damage(source, _KIND):
            self.metadata = pq.read_metadata(stored_at)
            self.schema = schema = self.metadata.schema.to_arrow_schema()
            source.check_size(columns=len(schema))
            flat = flat_columns(source, schema)
            empty = frame_of(source, schema.empty_table(), schema, request)
        self.roles = roles = roles_in(source, empty, schema, request)
        needed = {*roles.features, roles.label, roles.group}
        needed |= {*find_columns(empty.columns, request.ignore).values()}
        self.order = tuple(empty.columns)
        self.names = [
            name
            for name in self.order
            if name in needed or keeps is None or keeps(roles.renamed.get(name, name))
        ]
        wanted, is_flat = set(self.names), set(flat).__contains__
        pairs = zip(column_names(source, schema.names), schema.names, strict=True)
        self.stored = {name: own for name, own in pairs if name in wanted and is_flat(own)}
        self.piece_rows = max(1, widened_size(size, len(self.names)) // (8 * len(self.names)))

    @property
    def extra_names(self) -> list[str]:
        roles = self.roles
        taken = {*roles.features, roles.label, roles.group}
        return [roles.renamed.get(name, name) for name in self.names if name not in taken]

    def spans(self) -> list[Span]:
        spans, first, skipped, rows = [], 0, 0, 0
        for group in range(count := self.metadata.num_row_groups):
            rows += self.metadata.row_group(group).num_rows
            if rows >= self.piece_rows or group == count - 1:
                spans.append(Span(range(first, group + 1), skipped, rows))
                first, skipped, rows = group + 1, skipped + rows, 0
        finest = self._finest() if len(spans) > 1 else None
        return [replace(span, finest=finest) for span in spans]

    def read(self, spans: list[Span], notes: Notes) -> Iterator[Dataset]:
        notes.add(self.source.notes)
        progress = Progress(Mender(RowSource(self.source.name)))
        for span in spans:
            progress.rows = span.skipped
            progress.finest = self._finest() if span.finest is None else span.finest
            for stored in self._tables(span.groups, [*self.stored.values()]):
                source = RowSource(self.source.name)
                with refusing_damage(source, _KIND):
                    table = frame_of(source, stored, self.schema, self.request, progress.rows)
                data = assemble_typed(source, table[self.names], self.roles, self.request, progress)
                progress.rows += len(table)
                notes.add(source.notes)
                yield replace(data, order=self.order)
            with refusing_damage(self.source, _KIND):
                if (found := progress.rows - span.skipped) != span.rows:
                    raise ValueError(f"{found:,} of {span.rows:,} rows were found")
        progress.mender.report()
        notes.add(progress.mender.source.notes)

    def _tables(self, groups: range, columns: list[str]) -> Iterator[Any]:
        import pyarrow.parquet as pq

        with (
            refusing_damage(self.source, _KIND),
            pq.ParquetFile(
                self.stored_at,
                metadata=self.metadata,
                read_dictionary=columns,
                page_checksum_verification=True,
                pre_buffer=False,
                buffer_size=min(CHUNK, 2**25 // max(1, len(columns))),
            ) as file,
        ):
            # A reader holds on to what it has read, so a long file gets a new one for each span.
            for batch in file.iter_batches(self.piece_rows, [*groups], columns, use_threads=False):
                if len(batch):
                    yield pa.Table.from_batches([batch])

    def _finest(self) -> dict[str, Any]:
        """pandas writes a column of times with as many digits as the finest of them needs."""
        finest = {}
        for name, own in self.stored.items():
            kind = self.schema.field(own).type
            if not (pa.types.is_timestamp(kind) or pa.types.is_duration(kind)):
                continue
            ticks = _TICKS[kind.unit]
            steps = [86_400 * ticks, *(ticks // n for n in _TICKS.values() if n < ticks)]
            for group in range(self.metadata.num_row_groups):
                for table in self._tables(range(group, group + 1), [own]) if steps else ():
                    times = table[own].drop_null()
                    counts = np.asarray(times.cast(pa.int64()))
                    while steps and len(finer := np.flatnonzero(counts % steps[0])):
                        finest[name] = pd.Series(times.take(finer[:1]).to_pandas()).iloc[0]
                        del steps[0]
        return finest
