"""How a delimited file separates its cells and writes its numbers, judged from its head."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from patrec.data.cells import is_number, is_word
from patrec.data.source import Source
from patrec.errors import InputError

HEAD_ROWS = 200
HEAD_CELLS = 50_000
SPACES = " "
_COMMENT = re.compile(r"#(\s|#|$)|```")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_comment(line: str) -> bool:
    """A line such as "# by hand". A bare "#7" may be an identifier, so it does not count."""
    return _COMMENT.match(line) is not None


def split_rows(source: Source, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Every row from `first_line` on. A blank line or a comment has no cells."""
    lines: Iterator[str] = islice(source.lines(), first_line - 1, None)
    lines = ("\n" if is_comment(line) or not line.strip(" \n") else line for line in lines)
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    # Strict, or one stray quote would swallow the rows that follow it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise source.error(
            f"a quoted cell does not end where it should ({error}). "
            'Close the quote, and write a quote inside a cell as "".',
            line,
        ) from None


def head_rows(source: Source, delimiter: str) -> list[Row]:
    """The first rows that have content, stripped. A fault is left for the full read to report."""
    rows: list[Row] = []
    cell_count = 0
    with suppress(InputError):
        for line, cells in split_rows(source, delimiter):
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(line, cells))
                cell_count += len(cells)
            if len(rows) == HEAD_ROWS or (cell_count > HEAD_CELLS and len(rows) > 20):
                break
    return rows


def typical_rows(head: list[Row]) -> list[list[str]]:
    """The rows of the commonest width in the later half of the head, where titles are over."""
    later = [row.cells for row in head[-max(3, len(head) // 2) :]]
    widths = Counter(map(len, later))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [cells for cells in later if len(cells) == width]


def find_delimiter(source: Source) -> str:
    if declared := re.match(rb'"?sep=([,;|\t])"?\n', source.data):
        return declared[1].decode()
    fits = {delimiter: _fit(head_rows(source, delimiter)) for delimiter in "\t;,|"}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > 0 and best != ",":
        return best
    spaced = typical_rows(head_rows(source, SPACES))
    # In space-aligned text, every comma is a decimal mark.
    commas = (cell for cells in spaced for cell in cells if "," in cell)
    if spaced and len(spaced[0]) > 1 and (fits[best] == 0 or all(map(is_number, commas))):
        return SPACES
    return ","


def find_decimal_mark(source: Source, delimiter: str, numbers: list[tuple[int, str]]) -> str:
    """`numbers` holds the line and the text of each number feature in the head."""
    commas = [(line, cell) for line, cell in numbers if "," in cell]
    points = sum("." in cell for _, cell in numbers)
    if not commas and not points and delimiter == ";" and re.search(rb"\d,\d", source.data):
        return ","  # The fractions start below the head.
    if len(commas) <= points:
        return "."
    if delimiter != ";" and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise source.error(
            f'the comma in "{commas[0][1]}" may mark decimals or thousands. '
            "Write numbers like 1234.5, or use semicolons between cells with decimal commas.",
            commas[0][0],
        )
    source.note(f'commas in numbers such as "{commas[0][1]}" are read as decimal marks.')
    return ","


def _fit(head: list[Row]) -> float:
    """High where rows are equally wide, cells are numbers and no other delimiter is left over."""
    rows = typical_rows(head)
    if not rows or len(rows[0]) < 2:
        return 0
    regular = sum(len(row.cells) == len(rows[0]) for row in head) / len(head)
    words = [[cell for cell in cells if is_word(cell)] for cells in rows]
    numeric = 1 - sum(map(len, words)) / (len(rows) * len(rows[0]))
    clean = sum(not re.search("[,;\t]", "".join(cells)) for cells in words) / len(rows)
    return regular + numeric + clean
