"""The public functions: pick each file's reader, and join the files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import Literal, TypeAlias

from patrec.data.assembly import label_notes
from patrec.data.cells import is_number, tidy
from patrec.data.dataset import Dataset, Layout
from patrec.data.delimited import read_delimited
from patrec.data.dialect import Row, find_decimal_mark, find_delimiter, split_rows
from patrec.data.joining import join
from patrec.data.libsvm import is_libsvm, read_libsvm, widened
from patrec.data.roles import Request, find_columns
from patrec.data.source import Source, open_source
from patrec.data.weka import is_arff, read_arff
from patrec.errors import InputError, closest_hint

PathLike: TypeAlias = str | os.PathLike[str]
Reader: TypeAlias = Callable[[Source, Request], Dataset]

# Formats go by content: LIBSVM files have any extension or none. Delimited text is what is left.
READERS: dict[Callable[[Source], bool], Reader] = {is_arff: read_arff, is_libsvm: read_libsvm}


def read(
    path: PathLike,
    *more_paths: PathLike,
    label: str | Literal[False] | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    layout: Layout | None = None,
) -> Dataset:
    """Read delimited text, ARFF or LIBSVM files, plain or gzip, as one data set.

    Parameters
    ----------
    path, *more_paths
        Several files are matched by column name; without `group`, each is a group.
    label
        The label column. By default it is the one named label or class, or else the last.
        False reads a file that has none.
    group
        The column that says which rows belong together.
    ignore
        Columns that are not features. They go to `Dataset.extras`.
    encoding
        The text encoding, where it is not to be detected.
    layout
        What a trained model expects. `X` then has exactly its columns, the label may be absent,
        and no sample is left out.

    Raises
    ------
    InputError
        For any fault in a file, naming the file, the place and the remedy.
    """
    request = Request(label, group, [ignore] if isinstance(ignore, str) else ignore, layout)
    paths = [Path(each) for each in (path, *more_paths)]
    readers, parts = set(), []
    for each in paths:
        source = open_source(each, encoding)
        reader = next((reader for fits, reader in READERS.items() if fits(source)), read_delimited)
        readers.add(reader)
        parts.append(part := reader(source, request))
        if not layout and request.label is None and part.y is not None:
            # "The last column" must not change with each file's column order.
            request = replace(request, label=str(part.y.name))
    if more_paths and readers == {read_libsvm} and not layout:
        parts = widened(parts)
    data = join(paths, parts, for_training=not layout) if more_paths else parts[0]
    if not layout:
        _check_ignored(paths[0], data, request.ignore)
    return data if data.y is None else replace(data, notes=(*data.notes, *label_notes(data.y)))


def read_cells(path: PathLike, encoding: str | None = None) -> list[list[str]]:
    """A small delimited file as rows of stripped cells, with no guess at a header.

    Titles, blank rows, comments and a trailing separator go. Below the first row and right of the
    first column, where names stand, decimal commas become points.
    """
    source = open_source(Path(path), encoding)
    delimiter = find_delimiter(source)
    rows = [Row(line, list(map(tidy, cells))) for line, cells in split_rows(source, delimiter)]
    rows = [row for row in rows if any(row.cells) and not row.cells[0].startswith("sep=")]
    if not rows:
        raise source.error("has no data rows. Export the data again.")
    width = max(position for row in rows for position, cell in enumerate(row.cells, 1) if cell)
    if width > 2:
        rows = list(dropwhile(lambda row: not any(row.cells[1:]), rows))
    numbers = [(line, cell) for line, cells in rows[1:] for cell in cells[1:] if is_number(cell)]
    decimal = find_decimal_mark(source, delimiter, numbers)
    for line, cell in numbers:
        if ("," if decimal == "." else ".") in cell:
            raise source.error(
                f'"{cell}" has another decimal mark than the other numbers, or one for thousands. '
                f"Write a plain number such as 1234{decimal}5.",
                line,
            )
    for _, cells in rows[1:]:
        cells[1:] = [cell.replace(",", ".") if is_number(cell) else cell for cell in cells[1:]]
    return [row.cells[:width] for row in rows]


def _check_ignored(path: Path, data: Dataset, ignore: Sequence[str]) -> None:
    """An ignored column may be absent from some files, but not from all: that is a slip."""
    names = [*data.X.columns, *data.extras.columns]
    names += [str(column.name) for column in (data.y, data.groups) if column is not None]
    found = find_columns(names, ignore)
    if absent := next((name for name in ignore if name not in found), None):
        hint = closest_hint(absent, names)
        raise InputError(f'{path} has no column "{absent}" to leave out. Check --ignore.{hint}')
