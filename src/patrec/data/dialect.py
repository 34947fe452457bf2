"""How a delimited file separates its cells and writes its numbers, judged from its head."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from patrec.data.cells import are_numbers, is_number, is_word
from patrec.data.notation import as_figure
from patrec.data.source import Source
from patrec.errors import InputError
from patrec.limits import MOST_COLUMNS

HEAD_ROWS = 200
HEAD_CELLS = 50_000
SPACES = " "
COMMENT = r"#(\s|#|$)|```"
_COMMENT = re.compile(COMMENT)
_QUOTED = re.compile(r'("[^"]*+")(?: ++(?=[,;|\t\n]|$))?')
_LATE_COMMAS = {
    ";": re.compile(rb",(?<=\d,)\d"),
    "\t": re.compile(rb",(?<=\d,)(?!\d{3}\b)\d++[\t\r\n]"),
}


class Row(NamedTuple):
    line: int
    cells: list[str]


class OpenQuoteError(InputError):
    """The text ends within a quoted cell, of the row that starts in `line`."""

    line = 0


def is_comment(line: str) -> bool:
    """A line such as "# by hand". A bare "#7" may be an identifier, so it does not count."""
    return _COMMENT.match(line) is not None


def split_rows(source: Source, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Every row from `first_line` on. A blank line or a comment has no cells."""
    lines = islice(enumerate(source.lines(), 1), first_line - 1, None)
    return split_lines(source, delimiter, lines)


def split_lines(source: Source, delimiter: str, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    """The rows in numbered lines, of which no more are drawn than the row in hand needs."""
    drawn: list[int] = []

    def texts() -> Iterator[str]:
        for line, text in lines:
            drawn.append(line)
            if text[0] in "#` " and (is_comment(text) or not text.strip(" \n")):
                yield "\n"
            elif delimiter == SPACES:
                yield text.replace("\t", " ").strip(" \n")
            else:  # A space after a closing quote is no fault.
                yield _QUOTED.sub(r"\1", text) if '" ' in text else text

    # Strict, or one stray quote would swallow the rows that follow it.
    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield Row(drawn[0], cells)
            drawn.clear()
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.long_cell_error(drawn[0]) from None
        fault = source.error(
            f"a quoted cell does not end where it should ({error}). "
            'Close the quote, and write a quote inside a cell as "".',
            drawn[0],
        )
        if "end of data" in str(error):
            fault = OpenQuoteError(*fault.args)
            fault.line = drawn[0]
        raise fault from None


def head_rows(source: Source, delimiter: str, first_line: int = 1) -> list[Row]:
    """The first rows that have content, stripped. A fault is left for the full read to report."""
    rows: list[Row] = []
    cell_count = 0
    with suppress(InputError):
        for row in split_rows(source, delimiter, first_line):
            row.cells[:] = map(str.strip, row.cells)
            if any(row.cells):
                rows.append(row)
                cell_count += len(row.cells)
            if len(rows) == HEAD_ROWS or (cell_count > HEAD_CELLS and len(rows) > 20):
                break
    return rows


def typical_rows(head: list[Row]) -> list[list[str]]:
    """The rows of the commonest width in the later half of the head, where titles are over."""
    later = [row.cells for row in head[-max(3, len(head) // 2) :]]
    widths = Counter(map(len, later))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [cells for cells in later if len(cells) == width]


def find_delimiter(source: Source, first_line: int = 1) -> str:
    if declared := re.match(rb'"?sep=([,;|\t])"?\r?\n', source.data):
        return declared[1].decode()
    present = _separators_in_head(source, first_line)
    if present <= {","}:
        return ","
    heads = {
        delimiter: head_rows(source, delimiter, first_line) if delimiter in present else []
        for delimiter in "\t;,|"
    }
    fits = {delimiter: _fit(head) for delimiter, head in heads.items()}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > 0 and best != ",":
        is_ragged = best == "\t" and len({len(row.cells) for row in heads[best]}) > 1
        return SPACES if is_ragged and _is_tab_aligned(heads[best]) else best
    spaced = typical_rows(head_rows(source, SPACES, first_line))
    # In space-aligned text, every comma is a decimal mark.
    commas = (cell for cells in spaced for cell in cells if "," in cell)
    if spaced and len(spaced[0]) > 1 and (fits[best] == 0 or all(map(is_number, commas))):
        return SPACES
    return ","


def find_decimal_mark(source: Source, delimiter: str, numbers: Iterable[tuple[int, str]]) -> str:
    """`numbers` holds the line and the text of each number feature in the head."""
    marked = [(line, cell) for line, cell in numbers if "," in cell or "." in cell]
    commas = [(line, cell) for line, cell in marked if "," in cell and as_figure(cell)]
    if not marked and delimiter in _LATE_COMMAS:
        return "," if has_decimal_commas(source.data, delimiter) else "."  # below the head
    if not commas and delimiter != ";" and all(cell.count(".") < 2 for _, cell in marked):
        return "."
    if (decimal := proven_decimal_mark(cell for _, cell in marked)) is None:
        decimal = "," if len(commas) > len(marked) / 2 else "."
        if decimal == "," and delimiter != ";":
            raise source.error(
                f'the comma in "{commas[0][1]}" may mark decimals or thousands. '
                "Write numbers like 1234.5, or use semicolons between cells with decimal commas.",
                commas[0][0],
            )
        if decimal == "." and marked and not commas:
            source.note(f'points in numbers such as "{marked[0][1]}" are read as decimal marks.')
    if decimal == "," and commas:
        source.note(f'commas in numbers such as "{commas[0][1]}" are read as decimal marks.')
    return decimal


def has_decimal_commas(data: bytes, delimiter: str) -> bool:
    pattern = _LATE_COMMAS.get(delimiter)
    return bool(pattern and b"," in data and pattern.search(data))


def proven_decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most numbers call for. One such as 1,234 allows either."""
    figures = filter(None, map(as_figure, cells))
    votes = Counter(islice(filter(None, (figure.decimal_mark() for figure in figures)), 300))
    return max(".,", key=votes.__getitem__) if votes else None


def check_width(source: Source, line: str) -> None:
    """Refuse a line of far too many cells before it is split."""
    if len(line) > MOST_COLUMNS:
        counts = [line.count(delimiter) for delimiter in "\t;,|"]
        source.check_size(columns=max(counts) or len(line.split(maxsplit=MOST_COLUMNS)))


def _is_tab_aligned(head: list[Row]) -> bool:
    """Whether runs of tabs line up cells of one word each, as they do in a typed table."""
    cells = [list(filter(None, row.cells)) for row in head]
    has_runs = any("" in row.cells[1:-1] for row in head)
    has_spaces = any(" " in "".join(row) for row in cells)
    return has_runs and not has_spaces and len(set(map(len, cells))) == 1


def _separators_in_head(source: Source, first_line: int) -> set[str]:
    """Those that may be the delimiter."""
    head: list[str] = []
    size = 0
    for line in islice(source.lines(), first_line - 1, None):
        check_width(source, line)
        if not line.isspace() and not is_comment(line):
            head.append(line)
            size += len(line)
        if len(head) == HEAD_ROWS or (size > 20 * HEAD_CELLS and len(head) > 20):
            break
    text = "".join(head)
    return {separator for separator in "\t;,| " if separator in text}


def _fit(head: list[Row]) -> float:
    """High where rows are equally wide, cells are numbers and no other delimiter is left over."""
    rows = typical_rows(head)
    if not rows or len(rows[0]) < 2:
        return 0
    regular = sum(len(row.cells) == len(rows[0]) for row in head) / len(head)
    rows = rows[:: len(rows) // 20 + 1]
    words = [
        [] if are_numbers(cells) else [c for c in cells if is_word(c) and not as_figure(c)]
        for cells in rows
    ]
    numeric = 1 - sum(map(len, words)) / (len(rows) * len(rows[0]))
    clean = sum(not re.search("[,;|\t]", "".join(cells)) for cells in words) / len(rows)
    return regular + numeric + clean
