"""A sheet's values as text, written as a CSV file would have them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from patrec.data.notation import as_figure
from patrec.data.sheet import Sheet
from patrec.data.source import Source, counted
from patrec.data.workbook_xml import Place
from patrec.limits import LONGEST_CELL

_LINE_BREAK = re.compile(r"\s*[\r\n\0]\s*")
_OTHER_MARKS = str.maketrans(",.", ".,")


def to_sheet(source: Source, values: Sequence[list[Any]], start: Place = (0, 0)) -> Sheet:
    """`values` are rows of equal length, from `start` on, with "" in the empty cells."""
    rows = [place for place, row in enumerate(values) if row.count("") < len(row)]
    grid = np.array([values[row] for row in rows], dtype=object, ndmin=2)
    columns = np.flatnonzero((grid != "").any(axis=0))
    sheet = Sheet(source, grid[:, columns], np.array(rows, np.intp) + start[0], columns + start[1])
    errors: list[Place] = []
    commas: list[Place] = []
    has_fractions = False
    for column in range(len(columns)):
        cells = sheet.cells[:, column].tolist()
        others = [row for row, cell in enumerate(cells) if type(cell) is not float]
        has_fractions = has_fractions or any(type(cell) is float and cell % 1 for cell in cells)
        has_clock = any(type(cells[row]) is datetime for row in others)
        text = [repr(cell).removesuffix(".0") if type(cell) is float else "" for cell in cells]
        for row in others:
            if type(cells[row]).__name__ == "CellError":
                errors.append((row, column))
                text[row] = cells[row].value
                continue
            text[row] = cell = _text(cells[row], has_clock)
            if "," in cell and (figure := as_figure(cell)) and figure.decimal_mark() == ",":
                commas.append((row, column))
            if len(cell) > LONGEST_CELL:
                raise source.long_cell_error(int(sheet.rows[row]) + 1)
        sheet.cells[:, column] = np.array(text, dtype=object)
    if errors:
        found = sheet.quoted(*zip(*errors, strict=True))
        source.note(f"{counted(len(errors), 'cell')} with an error read as empty ({found}).")
        sheet.cells[*zip(*errors, strict=True)] = ""
    # Typed decimal commas must not make the points of true numbers look like marks for thousands.
    if commas and has_fractions:
        example = sheet.cells[commas[0]]
        source.note(f'commas in numbers such as "{example}" are read as decimal marks.')
        for place in commas:
            sheet.cells[place] = sheet.cells[place].translate(_OTHER_MARKS)
    filled = sheet.cells.astype(bool)
    if rows:
        sheet.keep(filled.any(axis=1), filled.any(axis=0))
    return sheet


def _text(value: Any, has_clock: bool) -> str:
    """`has_clock` says that other dates in the column have a time of day."""
    if isinstance(value, str):
        return value.strip() if value.isprintable() else _LINE_BREAK.sub(" ", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):  # As Excel's [h]:mm:ss shows it.
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value < timedelta(0))}{hours:02}{str(rest)[1:]}"
    return f"{value} 00:00:00" if has_clock and type(value) is date else str(value)
