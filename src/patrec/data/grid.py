"""A small table of settings, such as a loss, cell by cell."""

import os
from itertools import dropwhile
from pathlib import Path

from patrec.data.binary import reader_for
from patrec.data.cells import is_number, tidy
from patrec.data.dialect import Row, find_decimal_mark, find_delimiter, split_rows
from patrec.data.roles import Request
from patrec.data.source import decode, open_source
from patrec.data.workbook import read_workbook, sheet_text


def read_cells(path: str | os.PathLike[str], encoding: str | None = None) -> list[list[str]]:
    """A small delimited file or workbook as rows of stripped cells, with no guess at a header.

    Titles, blank rows, comments and a trailing separator go. Below the first row and right of the
    first column, where names stand, decimal commas become points.
    """
    return [row.cells for row in read_rows(path, encoding)]


def read_rows(path: str | os.PathLike[str], encoding: str | None = None) -> list[Row]:
    """As `read_cells`, with the number of the line on which each row starts."""
    source = open_source(Path(path))
    if (reader := reader_for(source)) is read_workbook:
        source = sheet_text(source, Request())
    elif reader:
        raise source.error("is neither text nor a workbook. Save the table as CSV.")
    else:
        decode(source, encoding)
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
    return [Row(line, cells[:width]) for line, cells in rows]
