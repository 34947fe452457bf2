"""One file's samples in pieces: its rows, its strings, or the recordings of a long table."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile

import pandas as pd

from patrec.data.assembly import no_labels_error
from patrec.data.binary import reader_for
from patrec.data.cells import to_text
from patrec.data.dataset import Dataset, Layout
from patrec.data.formats import OTHER_TEXT_SUFFIXES, TEXT_READERS, as_written, parse, suffix_of
from patrec.data.images import is_image
from patrec.data.kinds import samples_in, string_names
from patrec.data.long import evident_recording, nameless_error, recordings_in, usual_recording
from patrec.data.pieces.delimited import delimited_pieces, whole_rows
from patrec.data.pieces.notes import Notes
from patrec.data.pieces.parquet import MAGIC, ParquetPieces, first_rows
from patrec.data.pieces.regrouping import regrouped, scratch_errors
from patrec.data.pieces.rows import taken
from patrec.data.pieces.text import Text, first_bytes
from patrec.data.roles import Request
from patrec.data.samples import named_column
from patrec.data.scanning import CHUNK
from patrec.data.source import Source, chunks_of, drained, source_of
from patrec.data.strings import evident_strings, strings_in

WHOLE = 4  # A file of no more pieces than this is read whole.


@dataclass(frozen=True)
class _Table:
    """A file that can be read in pieces."""

    source: Source
    rows: Callable[[Request, Notes], Iterator[Dataset]]
    head: Callable[[Request], Source]  # a small file of the same kind, with the first rows
    whole: Callable[[], tuple[Source, str | None]]  # and its encoding, if that has changed


def sample_pieces(
    path: Path,
    request: Request,
    size: int,
    notes: Notes,
    keeps: Callable[[str], bool] | None = None,
) -> Generator[Dataset, None, None]:
    """A small file, or one of a format that cannot be cut, is one piece."""
    with ExitStack() as stack:
        table = _opened(path, request, size, keeps, stack)
        pieces = None if isinstance(table, Source) else _samples(table, request, size, notes)
        if pieces is None:
            source, encoding = (table, None) if isinstance(table, Source) else table.whole()
            data = samples_in(
                source, path, replace(request, encoding=encoding or request.encoding)
            )[0]
            notes.add(data.notes)
            yield data
            return
        count, last = 0, None
        for last in pieces:
            count += len(last.X)
            if len(last.X):
                yield last
        source = source_of(path)
        if not count and last and last.y is not None:
            raise no_labels_error(source, str(last.y.name))
        if not count:
            raise source.error("has no data rows. Export the data again.")


def is_parquet(path: Path) -> bool:
    """Whether it is a file in which Arrow can seek."""
    try:
        if str(path) == "-" or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:  # reported when it is read
        return False


def is_delimited(name: str, start: bytes) -> bool:
    source = Source(name, start)
    if start.startswith(b"PK") or is_image(source) or suffix_of(name) in OTHER_TEXT_SUFFIXES:
        return start.startswith(b"PK") and start[2:3] >= b" "
    if reader_for(source):
        return False
    text = start.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore").encode()
    source.data = text[: text.rfind(b"\n") + 1] or text
    return not any(fits(source) for fits in TEXT_READERS)


def _opened(
    path: Path, request: Request, size: int, keeps: Callable[[str], bool] | None, stack: ExitStack
) -> _Table | Source:
    source = source_of(path)
    if is_parquet(path):
        return _parquet(source, path, size, keeps)
    rest = stack.enter_context(closing(chunks_of(source, path, min(size, CHUNK))))
    start, count = deque[bytes](), 0
    for chunk in rest:
        start.append(chunk)
        if (count := count + len(chunk)) > max(WHOLE * size, CHUNK):
            break
    first = first_bytes(start)
    if count > WHOLE * size and first.startswith(MAGIC):  # packed or piped: its index is at the end
        with scratch_errors():
            copy = stack.enter_context(NamedTemporaryFile(prefix="patrec-"))  # noqa: SIM115
            copy.writelines(chain(start, rest))
            copy.flush()
        return _parquet(source, Path(copy.name), size, keeps)
    if count <= WHOLE * size or not is_delimited(source.name, first):
        return replace(source, data=drained(source, chain(start, rest)))
    if request.sheet is not None:
        source.note("is no workbook, so --sheet does not apply to it.")
    text = Text(source, path, start, rest, request.encoding)

    def rows(request: Request, notes: Notes) -> Iterator[Dataset]:
        return delimited_pieces(text, request, size, notes)

    def whole() -> tuple[Source, str | None]:
        return Source(source.name, drained(source, text.chunks)), "utf-8" if text.recoded else None

    return _Table(source, rows, lambda request: whole_rows(text.head(CHUNK), request), whole)


def _parquet(source: Source, path: Path, size: int, keeps: Callable[[str], bool] | None) -> _Table:
    def rows(request: Request, notes: Notes) -> Iterator[Dataset]:
        is_table = request.layout and request.layout.kind == "table" and request.layout.columns
        file = ParquetPieces(source.name, path, request, size, keeps if is_table else None)
        return file.read(file.spans(), notes)

    def head(_: Request) -> Source:
        return replace(source, data=first_rows(source, path))

    def whole() -> tuple[Source, None]:
        return replace(source, data=drained(source, chunks_of(source, path))), None

    return _Table(source, rows, head, whole)


def _samples(table: _Table, request: Request, size: int, notes: Notes) -> Iterator[Dataset] | None:
    """None for a file that is one recording."""
    layout, source = request.layout, table.source
    if request.strings or (layout and layout.kind == "strings"):
        return _strings(table, request, string_names(source, request), notes)
    if layout and layout.kind == "table" and not request.recording:
        return table.rows(replace(request, is_piece=True), notes)
    aside = [*request.ignore, *filter(None, [request.recording])]
    plain = replace(request, ignore=aside, encoding="utf-8", sheet=None, is_piece=True)
    first = parse(head := table.head(plain), plain)[0]
    column = request.recording or (layout and usual_recording(first.extras.columns, layout))
    if not column and not layout and len(first.X) > 1:
        column = _evident_recording(first)
        if not column and (strings := evident_strings(head, first, plain)):
            notes.add(note for note in strings.notes if "strings of symbols" in note)
            return _strings(table, request, [strings.string_column, *first.order], notes)
    if not column:
        return None if layout else table.rows(replace(request, is_piece=True), notes)
    notes.add(note for note in first.notes if "is taken as the label" in note)
    label = request.label if first.y is None or layout else str(first.y.name)
    steps = replace(request, label=label, ignore=[*request.ignore, column], needs_labels=False)
    return _recordings(source, table.rows(steps, notes), request, column, size, notes)


def _evident_recording(first: Dataset) -> str | None:
    """The head may end just after the first step of a recording."""
    return evident_recording(first) or evident_recording(taken(first, slice(-1)))


def _recordings(
    source: Source, steps: Iterator[Dataset], request: Request, column: str, size: int, notes: Notes
) -> Iterator[Dataset]:
    def names_of(data: Dataset) -> "pd.Series[str]":
        cells = dict(data.extras.items()) | {
            e.name: e for e in (data.y, data.groups) if e is not None
        }
        return to_text(cells[named_column(source, map(str, cells), column, "recording")], [""])

    def checked() -> Iterator[Dataset]:
        count = 0
        for data in steps:
            if (names := names_of(data)).hasnans:
                raise nameless_error(source, column, count + int(names.isna().argmax()))
            count += len(names)
            yield replace(data, notes=())

    if not request.recording and not request.layout:
        notes.add([f'{source.name}: the rows are read as the steps of recordings, by "{column}".'])
    request = replace(request, recording=column, is_piece=True)
    for some, _ in regrouped(checked(), names_of, size // 2):
        data = recordings_in(source, some, request, column)
        notes.add(data.notes)
        yield data


def _strings(table: _Table, request: Request, names: list[str], notes: Notes) -> Iterator[Dataset]:
    def asking_for(names: list[str]) -> Request:
        layout = Layout((), frozenset(), None, unused=tuple(names))
        return Request(label=False, layout=layout, root=request.root)

    plain = replace(request, encoding="utf-8", sheet=None)
    columns = [*as_written(table.head(Request(label=False)), plain, names)[0].columns]
    column, count = named_column(table.source, columns, names[0], "strings"), 0
    for piece in table.rows(asking_for(columns), own := Notes()):
        rows = pd.RangeIndex(1, len(piece.extras) + 1, name="data row") + count
        source, count = Source(table.source.name), count + len(rows)
        data = strings_in(
            source, piece.extras.set_axis(rows), column, replace(request, is_piece=True)
        )
        notes.add(data.notes)
        yield data
    notes.add(note for note in own if "the model's" not in note)
