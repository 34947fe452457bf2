"""The table on a sheet, as delimited text whose line numbers are the sheet's row numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.data.cells import is_number, is_word
from patrec.data.dialect import find_delimiter
from patrec.data.roles import Request, folded
from patrec.data.source import Source, counted, listed
from patrec.data.workbook_xml import Place, address

_HEAD_ROWS = 30


@dataclass
class Sheet:
    """`cells` holds text. `rows` and `columns` say where each lies on the sheet, from 0."""

    source: Source
    cells: Array
    rows: IntArray
    columns: IntArray
    merges: list[tuple[Place, Place]] = field(default_factory=list)

    def keep(self, rows: Any = slice(None), columns: Any = slice(None)) -> None:
        self.cells = self.cells[rows][:, columns]
        self.rows, self.columns = self.rows[rows], self.columns[columns]

    def body(self) -> IntArray:
        """The rows that are more than half as full as the table's: no titles and no remarks."""
        counts = self.cells.astype(bool).sum(axis=1)
        ordered = np.sort(counts)
        # Weighted by cells, or a page of remarks would outvote a short table.
        usual = ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
        return np.flatnonzero(counts > usual / 2)

    def top(self) -> int:
        """The row that is the header if there is one: the first with the most words."""
        head = self.body()[:_HEAD_ROWS]
        return int(max(head, key=lambda row: sum(map(is_word, self.cells[row]))))

    def quoted(self, rows: Iterable[int], columns: Iterable[int]) -> str:
        """These cells with their addresses, for a message."""
        cells = [(row, column) for row, column in zip(rows, columns, strict=True)]
        shown = (
            f'{address(self.rows[r], self.columns[c])} "{self.cells[r, c][:40]}"' for r, c in cells
        )
        return listed(shown, quote="")


def as_delimited(sheet: Sheet, request: Request) -> Source:
    """Only the table's own cells, but titles stay for the header's search to pass over."""
    source = sheet.source
    if not sheet.cells.size:
        raise source.error("is empty. Export the data again.")
    _fill_merged(sheet)
    _drop_beside(sheet, request.expected_names())
    _drop_below(sheet)
    if len(sheet.columns) == 1:  # Each cell may be a whole line of a CSV file.
        source.data = _joined(sheet, sheet.cells[:, 0].tolist(), "")
        return source
    # To a model, an empty row may be a sample without values, as in a sheet saved as CSV.
    blank = "\t" * (len(sheet.columns) - 1) if request.layout else ""
    rows = sheet.cells.tolist()
    source.data = _joined(sheet, map(_line, rows), blank)
    if find_delimiter(source) != "\t":  # With every cell in quotes, no other one can fit.
        source.data = _joined(sheet, ("\t".join(map(_quoted, row)) for row in rows), blank)
    return source


def _fill_merged(sheet: Sheet) -> None:
    """A value that is merged down holds for each of its rows."""
    if not sheet.merges:
        return
    header = int(sheet.rows[sheet.top()])
    has_tiers = any(top == header and left < right for (top, left), (_, right) in sheet.merges)
    places = {column: place for place, column in enumerate(sheet.columns.tolist())}
    filled = []
    for (top, left), (bottom, right) in sheet.merges:
        first, end = np.searchsorted(sheet.rows, [top, bottom + 1])
        if end - first < 2 or left not in places or sheet.rows[first] != top:
            continue
        # A name merged over the header and a row of units must not make the units the header.
        if top == header and not has_tiers and not any(map(is_number, sheet.cells[first + 1])):
            continue
        cells = sheet.cells[first:end, places[left]]
        # pandas writes ODS ranges that run on over the next value.
        own = np.flatnonzero(cells[1:].astype(bool))
        cells[: own[0] + 1 if len(own) else None] = cells[0]
        filled.append(f"{address(top, left)}:{address(bottom, right)}")
    if filled:
        sheet.source.note(f"merged cells count for each row they span ({listed(filled, '')}).")


def _drop_beside(sheet: Sheet, expected: set[str]) -> None:
    """Empty columns go, and so do remarks: a few words without a header, or a few cells apart."""
    filled = sheet.cells.astype(bool)
    body, top = sheet.body(), sheet.top()
    counts = filled[body].sum(axis=0)
    used = np.flatnonzero(counts)
    blocks = np.split(used, np.flatnonzero(np.diff(sheet.columns[used]) > 1) + 1)
    main = max(blocks, key=lambda block: counts[block].sum())
    names = sheet.cells[top]
    keep = np.zeros(len(counts), dtype=bool)
    for block in blocks:
        is_copy = block is not main and len(main) > 1 and np.array_equal(names[block], names[main])
        if is_copy and all(map(is_word, names[main])):
            raise sheet.source.error(
                f"has tables side by side ({sheet.quoted([top, top], [main[0], block[0]])}). "
                "Put them below one header, with a column for the class."
            )
        is_expected = any(folded(name) in expected for name in names[block])
        is_tall = counts[block].max() > len(body) / 2 or filled[body[-1], block].any()
        keep[block] = block is main or is_expected or is_tall
    for column in np.flatnonzero(keep & ~filled[top] & (counts <= len(body) / 2)):
        keep[column] = not all(map(is_word, sheet.cells[body[filled[body, column]], column]))
    if not keep.all():
        rows, columns = np.nonzero(filled & ~keep)
        _note_skipped(sheet, "beside", rows, columns)
        sheet.keep(filled[:, keep].any(axis=1), keep)


def _drop_below(sheet: Sheet) -> None:
    """After the last full row go those set apart by an empty one, and words under numbers."""
    last = sheet.body()[-1]
    under_numbers = np.array([is_number(cell) for cell in sheet.cells[last]])
    for above, row in pairwise(range(last, len(sheet.rows))):
        is_apart = sheet.rows[row] > sheet.rows[above] + 1
        is_remark = any(map(is_word, sheet.cells[row, under_numbers])) and not any(
            map(is_number, sheet.cells[row])
        )
        if is_apart or is_remark:
            rows, columns = np.nonzero(sheet.cells[row:].astype(bool))
            _note_skipped(sheet, "below", rows + row, columns)
            sheet.keep(slice(row))
            return


def _note_skipped(sheet: Sheet, side: str, rows: IntArray, columns: IntArray) -> None:
    cells = counted(len(rows), "cell")
    sheet.source.note(f"skipped {cells} {side} the table ({sheet.quoted(rows, columns)}).")


def _joined(sheet: Sheet, lines: Iterable[str], blank: str) -> bytes:
    gaps = np.diff(sheet.rows, prepend=sheet.rows[0] - 1) - 1
    blank += "\n"
    text = "".join(f"{blank * gap}{line}\n" for gap, line in zip(gaps.tolist(), lines, strict=True))
    return b"\n" * int(sheet.rows[0]) + text.encode(errors="replace")


def _line(cells: list[str]) -> str:
    line = "\t".join(cells)
    if '"' in line or line.count("\t") >= len(cells):
        line = "\t".join(_quoted(cell) if re.search('["\t]', cell) else cell for cell in cells)
    if line.startswith("#") and any(cells[1:]):  # A column called "#" makes no comment.
        line = _quoted(cells[0]) + line[len(cells[0]) :]
    return line


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
