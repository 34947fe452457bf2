"""CSV and its kin. pandas parses a regular file; any other is gone through line by line."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.assembly import assemble
from patrec.data.cells import GAPS, holds_numbers, is_number, is_word, to_numbers
from patrec.data.dataset import Dataset
from patrec.data.dialect import (
    SPACES,
    Row,
    find_decimal_mark,
    find_delimiter,
    head_rows,
    is_comment,
    split_rows,
    typical_rows,
)
from patrec.data.header import find_header
from patrec.data.roles import Request, assign_roles
from patrec.data.source import Source, counted, listed

BLOCK_CELLS = 500_000
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|合计|总计):?", re.IGNORECASE)


@dataclass(frozen=True)
class Body:
    """The part of a file below its header."""

    source: Source
    first_line: int
    delimiter: str
    decimal: str
    names: list[str]
    numbers: list[str]  # The columns to convert; the rest stay text.
    width: int  # Cells in a row: more than the names where rows end in a separator.


def read_delimited(source: Source, request: Request) -> Dataset:
    delimiter = find_delimiter(source)
    head = head_rows(source, delimiter)
    if not head:
        next((row for row in split_rows(source, delimiter) if any(row.cells)), None)  # May raise.
        raise source.error("has no data rows. Export the data again.")
    header = find_header(source, head, delimiter, request)
    head = [row for row in head if row.line >= header.first_data_line]
    samples = {
        name: [(line, cells[position]) for line, cells in head if position < len(cells)]
        for position, name in enumerate(header.names)
    }
    text = {name for name in samples if not holds_numbers(cell for _, cell in samples[name])}
    roles = assign_roles(source, header.names, request, named=header.named, text=text)
    figures = {n: [pair for pair in samples[n] if is_number(pair[1])] for n in roles.features}
    if layout := request.layout:
        numbers = [name for name, column in roles.features.items() if column not in layout.text]
    else:
        numbers = [name for name in roles.features if figures[name] and name not in text]
    decimal = find_decimal_mark(source, delimiter, [pair for n in numbers for pair in figures[n]])
    width = max([len(header.names), *map(len, typical_rows(head))])
    body = Body(source, header.first_data_line, delimiter, decimal, header.names, numbers, width)

    # pandas would take a column of True and False for numbers.
    is_clean = not any(is_word(cell) for name in numbers for _, cell in samples[name][:1])
    table = _parse_regular(body) if head and is_clean else None
    if table is None:
        # With nothing but features in a file, a row of separators is a sample without values.
        only_features = layout is not None and len(roles.features) == len(header.names)
        table = _parse_by_line(body, keep_empty_rows=only_features)
    if not layout:
        for name in table.columns[table.dtypes != np.float64]:  # The head may not tell the kind.
            if name in roles.features and holds_numbers(_spread(table[name])):
                table[name] = to_numbers(source, table[name], decimal)
    _check_last_row(source, table, roles.label)
    return assemble(source, table, roles, request)


def _parse_regular(body: Body) -> pd.DataFrame | None:
    """The table, if every line is a whole row with clean numbers."""
    data = body.source.data
    stream = io.BytesIO(data)
    for _ in range(body.first_line - 1):
        stream.readline()
    start = stream.tell()
    numbers = set(body.numbers)
    count = len(body.names)
    gaps: dict[Any, list[str]] = {
        position: list(GAPS) for position, name in enumerate(body.names) if name in numbers
    }
    try:
        table: pd.DataFrame = pd.read_csv(
            stream,
            engine="c",
            sep=r"\s+" if body.delimiter == SPACES else body.delimiter,
            decimal=body.decimal,
            header=None,
            dtype={i: "float64" if i in gaps else "object" for i in range(body.width)},
            keep_default_na=False,
            na_values=gaps,
            skipinitialspace=True,
        )
    except ValueError:
        return None
    line_count = data.count(b"\n", start) + (not data.endswith(b"\n"))
    lines: Sequence[int] = range(body.first_line, body.first_line + line_count)
    if len(table) < line_count:  # pandas has skipped blank lines, or joined quoted ones.
        lines = [line for line, text in _numbered_lines(body) if text.strip(" \n")]
    if table.shape != (len(lines), body.width):
        return None
    if data.find(b"#", start) >= 0 and any(is_comment(text) for _, text in _numbered_lines(body)):
        return None

    def is_empty(position: int) -> "pd.Series[bool]":
        return table[position].isna() | (table[position] == "")

    # pandas pads a short row, so an empty last cell must be vouched for by the separators.
    if (empty := is_empty(body.width - 1)).any():
        separators = data.count(body.delimiter.encode(), start)
        if body.delimiter == SPACES or b'"' in data or separators != len(table) * (body.width - 1):
            return None
        if not all(is_empty(position).all() for position in range(count, body.width)):
            return None
        if np.logical_and.reduce([empty, *map(is_empty, range(count))]).any():
            return None
    elif body.width > count:
        return None
    return table.iloc[:, :count].set_axis(body.names, axis=1).set_axis(pd.Index(lines))


def _parse_by_line(body: Body, keep_empty_rows: bool) -> pd.DataFrame:
    """The table, or an error that names the first faulty line. Blocks bound the memory."""
    rows = _checked_rows(body, keep_empty_rows)
    numbers = set(body.numbers)
    blocks = []
    while block := list(islice(rows, BLOCK_CELLS // body.width + 1)):
        lines, cells = zip(*block, strict=True)
        text = pd.DataFrame(list(cells), index=list(lines), columns=body.names, dtype=object)
        columns = {
            name: to_numbers(body.source, text[name], body.decimal)
            if name in numbers
            else text[name].copy()
            for name in body.names
        }
        blocks.append(pd.DataFrame(columns, index=text.index))
    return pd.concat(blocks) if blocks else pd.DataFrame(columns=body.names)


def _checked_rows(body: Body, keep_empty_rows: bool) -> Iterator[Row]:
    source, count = body.source, len(body.names)
    empty: list[int] = []  # The rows of bare separators since the last row with content.
    skipped: list[int] = []
    broken: list[int] = []
    for line, cells in split_rows(source, body.delimiter, body.first_line):
        content = "".join(cells)
        if not content.strip():
            if cells:
                (empty if keep_empty_rows and len(cells) >= count else skipped).append(line)
            continue
        # Where rows end in a separator, one that lacks a cell has as many as there are names.
        lacks_cell = len(cells) == count < body.width and not cells[-1]
        if len(cells) < count or lacks_cell or "".join(cells[count:]).strip():
            raise source.error(
                f"has {counted(len(cells) - lacks_cell, 'cell')} where the table has "
                f"{counted(count, 'column')}. "
                + (
                    "Put quotes around a cell that holds the separator, or remove the line."
                    if len(cells) > count
                    else "It may be cut off: complete it or remove it."
                ),
                line,
            )
        if "\n" in content:
            broken.append(line)
        yield from (Row(above, [""] * count) for above in empty)
        empty.clear()
        yield Row(line, cells[:count])
    if len(empty) == 1:  # A run of them at the end is a spreadsheet's padding.
        yield Row(empty.pop(), [""] * count)
    comments = [line for line, text in _numbered_lines(body) if is_comment(text)]
    for what, found in (
        ("skipped rows of bare separators", skipped + empty),
        ("skipped comments", comments),
        ("a quoted cell runs over several lines", broken),
    ):
        if found:
            source.note(f"{what} (line {listed(found, quote='')}).")


def _numbered_lines(body: Body) -> Iterator[tuple[int, str]]:
    return islice(enumerate(body.source.lines(), 1), body.first_line - 1, None)


def _spread(cells: "pd.Series[str]") -> list[str]:
    """A bounded sample from all along a column, without its gaps."""
    filled = cells[~cells.isin(GAPS)]
    return filled.iloc[:: len(filled) // 2000 + 1].tolist()


def _check_last_row(source: Source, table: pd.DataFrame, label: str | None) -> None:
    """Faults that leave a last row of the right width."""
    if len(table) < 2:
        return
    line = int(table.index[-1])
    first, last = table.iloc[:, 0], table.iloc[:, -1]
    if _SUMMARY.fullmatch(str(first.iloc[-1])) and (first == first.iloc[-1]).sum() == 1:
        raise source.error(f'"{first.iloc[-1]}" starts a summary, not a sample. Remove it.', line)
    if last.name == label and not source.data.endswith(b"\n") and (stump := last.iloc[-1]):
        others = set(last.iloc[:-1].unique())
        if stump not in others and any(other.startswith(stump) for other in others):
            source.note(f'line {line} may be cut off: no other row has the label "{stump}".')
