"""Where the table starts in a delimited file, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from patrec.data.cells import are_numbers, is_number, is_word, number_unit, tidy
from patrec.data.dialect import SPACES, Row, is_comment, typical_rows
from patrec.data.notation import NO_UNIT, NO_VALUE, UNIT, Unit, as_figure
from patrec.data.roles import Request, folded, numbered, numbered_span
from patrec.data.source import Source, listed
from patrec.limits import LONGEST_CELL

_UNIT = re.compile(rf"[\[(].*[\])]|{UNIT.pattern}")
RULE = re.compile(r"[:+]*+[-=]{3}[-=:+ ]*+")
_DIGITS = re.compile(r"\d+")
_FIRST_ROWS = 10  # Further down, a stray cell in a column of numbers cannot pass for a name.


@dataclass(frozen=True)
class Header:
    names: list[str]
    named: bool  # False where the file has no header, and the names are x1, x2, …
    first_data_line: int


def find_header(source: Source, head: list[Row], delimiter: str, request: Request) -> Header:
    written = {row.line: row for row in head}
    head, numeric = _with_plain_numbers(head)
    typical = typical_rows(head)
    expected = request.expected_names()
    width = len(typical[0])
    header = _row_of_known_names(head, width, numeric, request)
    header = header or _row_unlike_data(source, head, width, numeric, request)
    header = header and written[header.line]
    if header is None:
        # Only a lone word can be a title here: anything more may be a damaged row.
        start = next((row for row in head if width == 1 or not _is_title(row)), head[0])
        header = _commented_header(source, start, delimiter, expected)
    if header is None:
        _note_preamble(source, start.line)
        source.note("no header was found, so the columns are named x1, x2, … by position.")
        width = max(map(_filled_width, typical))
        if request.layout:  # A last feature that is empty throughout is no trailing separator.
            width = max(width, min(len(typical[0]), len(request.layout.columns)))
        return Header(numbered(width), False, start.line)

    _note_preamble(source, header.line)
    below = [row for row in head if row.line > header.line]
    last = header
    if len(below) > 1 and is_units(below[0], head, numeric):
        last = written[below.pop(0).line]
        source.note(f"skipped line {last.line} as a row of units ({listed(last.cells)}).")
    if below and all(map(RULE.fullmatch, filter(None, below[0].cells))):
        last = below.pop(0)
    cells = _header_cells(source, header, below, delimiter)
    if max(map(len, cells)) > LONGEST_CELL:
        raise source.long_cell_error(header.line)
    width = _filled_width(cells)
    if width < len(cells):
        width = max([width, *(_filled_width(row.cells[: len(cells)]) for row in below)])
    first_data_line = last.line + 1 + "".join(last.cells).count("\n")
    return Header(_distinct_names(source, cells[:width]), True, first_data_line)


def _with_plain_numbers(head: list[Row]) -> tuple[list[Row], list[int]]:
    """The head with 12.5 V, −3 and #DIV/0! made plain, and the columns that hold numbers."""
    columns = list(zip(*typical_rows(head), strict=True))
    plain = {position for position, cells in enumerate(columns) if are_numbers(cells)}
    others = {
        i: number_unit(cells[1:] or cells) for i, cells in enumerate(columns) if i not in plain
    }
    units = {position: unit for position, unit in others.items() if unit}
    all_units = dict.fromkeys(plain, NO_UNIT) | units
    head = [
        _undressed(row, all_units if number < _FIRST_ROWS else units)
        for number, row in enumerate(head)
    ]
    if units:
        columns = list(zip(*typical_rows(head), strict=True))
    # In a file of a few rows the header is among these, and must not outvote one row of data.
    return head, [
        position
        for position, cells in enumerate(columns)
        if position in plain or sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells[1:])))
    ]


def _undressed(row: Row, units: dict[int, Unit]) -> Row:
    if not units:
        return row
    cells = row.cells.copy()
    for position, unit in units.items():
        if position < len(cells) and is_word(cell := cells[position]):
            if (figure := as_figure(cell)) and figure.unit == unit:
                cells[position] = figure.sign + re.sub(r"\D", "", figure.digits)
            elif NO_VALUE.fullmatch(cell) and cell.strip("-"):  # Dashes may be units or a rule.
                cells[position] = "NaN"
    return Row(row.line, cells)


def _header_cells(source: Source, header: Row, below: list[Row], delimiter: str) -> list[str]:
    """A cell for each column, where a known way of writing headers gives more or fewer."""
    rows = typical_rows(below)
    if not rows or len(rows[0]) == len(header.cells):
        return header.cells
    if header.cells[0] == "%" and len(rows[0]) == len(header.cells) - 1:  # MATLAB's comment mark
        return header.cells[1:]
    lines = list(islice(source.lines(), below[-1].line))
    if delimiter == SPACES:  # Names with a space in them, set further apart from each other.
        names = re.split(r"\s{2,}|\t", lines[header.line - 1].strip())
        if len(names) == len(rows[0]):
            return names
    # R's write.table quotes the names of rows and columns, and gives the former no heading.
    if (
        all(len(row.cells) == len(header.cells) + 1 for row in below)
        and all(lines[row.line - 1].startswith('"') for row in [header, *below])
        and len({row.cells[0] for row in below}) == len(below)
        and any(row.cells[-1] for row in below)
    ):
        source.note("the header is one name short, so the first column is taken as R's row names.")
        return ["", *header.cells]
    return header.cells


def _row_of_known_names(
    head: list[Row], width: int, numeric: list[int], request: Request
) -> Row | None:
    """The row above the data with most of the names that the options or the model mention."""
    expected, labels = request.expected_names(), request.label_names()
    needed = set(request.layout.columns) if request.layout else None
    best, most = None, 0
    for position, row in enumerate(head):
        is_data = _is_data(row, numeric)
        if needed and needed <= set(row.cells) and (not is_data or position == 0 < len(needed) - 1):
            return row
        # Over numbers, a word like a feature's name is more likely a label that is spelled alike.
        names = {folded(cell) for cell in row.cells} & (labels if is_data else expected)
        if len(names) > most and _is_full(row, width) and not _recurs(row, head, numeric):
            best, most = row, len(names)
        if is_data and sum(map(bool, row.cells)) >= width:
            break
    return best


def _row_unlike_data(
    source: Source, head: list[Row], width: int, numeric: list[int], request: Request
) -> Row | None:
    """The fullest row of words above the numbers, or a row of numbers that form an axis."""
    full = [row for row in head if _is_full(row, width)] or head
    if not numeric:
        return _header_over_text(source, full, request)

    lines = {row.line for row in head}

    def promise(row: Row) -> tuple[bool, bool, bool, int]:
        fits = _filled_width(row.cells) <= width
        # A blank line sets a title apart, however many words it has.
        return _is_full(row, width), fits, row.line + 1 in lines, len({*row.cells, ""})

    first = next((r for r in full if _is_data(r, numeric) and len(r.cells) >= width), head[-1])
    above = [row for row in head if row.line < first.line and not _is_data(row, numeric)]
    above = [row for row in above if any(map(is_word, _over_numbers(row, numeric)))]
    if above and (_is_full(best := max(above, key=promise), width) or not _is_title(best)):
        return None if _recurs(best, head, numeric) else best
    others = [row for row in head if row.line > first.line]
    if not others or not _is_axis(first) or any(map(_is_axis, others)):
        return None
    if _recurs(first, head, numeric):
        return None
    source.note(f"line {first.line} holds numbers in sequence, and is taken as the header.")
    return first


def _header_over_text(source: Source, rows: list[Row], request: Request) -> Row | None:
    """With no numbers to stand out from, a header shows only by not coming up again."""
    first = max(rows, key=lambda row: len(row.cells) == len(rows[-1].cells))
    if _recurs(first, rows, []) or _is_like_rest(first, rows):
        return None
    if (
        request.layout
        and request.layout.text
        and (numbered_span(request.layout) or first is rows[-1])
    ):
        return None
    source.note(f"line {first.line} is taken as the header.")
    return first


def _is_like_rest(first: Row, rows: list[Row]) -> bool:
    """Whether a cell differs from all below it only in its several numbers, as dates do."""
    below = [row.cells for row in rows if row.line > first.line]
    for cell, *others in zip(first.cells, *below, strict=False):
        shape = _DIGITS.split(cell)
        if len(shape) > 2 and others and all(_DIGITS.split(other) == shape for other in others):
            return True
    return False


def _commented_header(source: Source, start: Row, delimiter: str, expected: set[str]) -> Row | None:
    """A header behind "# ", as NumPy writes it."""
    above = ["", *islice(source.lines(), start.line - 1)][-1]
    names = above.lstrip("#").split(None if delimiter == SPACES else delimiter)
    names = [name.strip() for name in names]
    if not is_comment(above) or len(names) != len(start.cells) or not all(map(is_word, names)):
        return None
    # Any remark of the right number of words would pass for a header that spaces separate.
    if (delimiter == SPACES or len(names) == 1) and not expected & set(map(str.casefold, names)):
        return None
    return Row(start.line - 1, names)


def _is_title(row: Row) -> bool:
    return _filled_width(row.cells) == 1 and is_word(row.cells[0])


def _is_axis(row: Row) -> bool:
    """Whether the numbers run like column numbers or the wavelengths of a spectrum."""
    numbers = [float(cell.replace(",", ".")) for cell in row.cells if is_number(cell)]
    steps = np.diff(np.clip(numbers, -1e300, 1e300))
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    return len(steps) >= 12 or (len(steps) >= 3 and np.allclose(steps, steps[0]))


def is_units(row: Row, head: list[Row], numeric: list[int]) -> bool:
    cells = _over_numbers(row, numeric)
    words = set(filter(is_word, cells))
    if not words or any(map(is_number, cells)) or _recurs(row, head, numeric):
        return False
    if any(map(_UNIT.fullmatch, words)) or set(row.cells) <= {"", "-"}:
        return True
    return len(words) > 1 and row.cells[-1] in ("", "-")


def _is_full(row: Row, width: int) -> bool:
    # One cell fewer may be a header without the rows' trailing separator.
    return sum(map(bool, row.cells)) > width / 2 and len(row.cells) >= width - 1


def _is_data(row: Row, numeric: list[int]) -> bool:
    cells = _over_numbers(row, numeric)
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _over_numbers(row: Row, numeric: list[int]) -> list[str]:
    return [row.cells[position] for position in numeric if position < len(row.cells)]


def _recurs(row: Row, head: list[Row], numeric: list[int]) -> bool:
    """Whether a word of this row comes up again lower in its column of text, as data does."""
    skipped = set(numeric)
    words = {(i, cell) for i, cell in enumerate(row.cells) if i not in skipped and is_word(cell)}
    # A header repeated in full, as in files joined end to end, is still a header.
    below = (other.cells for other in head if other.line > row.line and other.cells != row.cells)
    return any(cells[i : i + 1] == [word] for cells in below for i, word in words)


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def _note_preamble(source: Source, first_line: int) -> None:
    above = [line.strip(",;| \t\n") for line in islice(source.lines(), first_line - 1)]
    if any(above):
        source.note(f"skipped the text above line {first_line} ({listed(filter(None, above))}).")


def _distinct_names(source: Source, cells: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names, changed = [], []
    for position, cell in enumerate(cells, 1):
        name = base = tidy(cell) or f"column {position}"
        while seen[name]:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] += 1
        names.append(name)
        if name != tidy(cell):
            changed.append(name)
    if changed:
        source.note(f"columns with an empty or repeated name are called {listed(changed)}.")
    return names
