"""CSV and its kin: the head settles how the file is read, and then the body is parsed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.assembly import Columns, assemble_columns
from patrec.data.body import Parsed, parse_body
from patrec.data.cells import (
    GAPS,
    MOST_CODES,
    are_codes,
    as_written,
    canonical,
    mended_numbers,
    number_unit,
)
from patrec.data.dataset import Dataset
from patrec.data.dialect import (
    SPACES,
    Row,
    find_decimal_mark,
    find_delimiter,
    head_rows,
    is_comment,
    proven_decimal_mark,
    split_rows,
    typical_rows,
)
from patrec.data.header import Header, find_header
from patrec.data.logs import labview_table_line, strip_terminal_text
from patrec.data.mending import Mender
from patrec.data.roles import Request, Roles, assign_roles
from patrec.data.rows import Body
from patrec.data.source import Source, listed
from patrec.errors import InputError

SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|合计|总计):?", re.IGNORECASE)


@dataclass
class Plan:
    """How a file is read, as its head shows."""

    body: Body
    roles: Roles
    numbers: list[str]  # the columns that are converted as they are parsed
    repeating: set[str]
    mender: Mender
    is_decimal_open: bool  # whether the head has no mark in its numbers
    dressings: list[re.Pattern[bytes]]

    def parsed(self) -> Parsed:
        return parse_body(self.body, self.numbers, self.mender.decimal, self.repeating)

    def late_numbers(self, table: Parsed) -> list[str]:
        """The head may not tell a column's kind."""
        features = self.roles.features
        return [
            name for name, cells in table.text.items() if name in features and _is_numeric(cells)
        ]

    def without_codes(self, table: Parsed) -> Parsed:
        """Parse again if some numbers turn out to be codes."""
        if not (codes := _code_columns(table, self.numbers)):
            return table
        self.numbers = [name for name in self.numbers if name not in codes]
        return self.parsed()

    def keeps_empty_rows(self, request: Request) -> bool:
        """With nothing but features in a file, a row of separators is a sample without values."""
        return request.layout is not None and len(self.roles.features) == len(self.body.names)


def read_delimited(source: Source, request: Request) -> Dataset:
    plan = plan_of(source, request)
    table = plan.parsed() if request.layout else plan.without_codes(plan.parsed())
    body, numbers, mender = plan.body, plan.numbers, plan.mender
    _check_last_row(body, table, plan.roles.label)
    for name, values in zip(numbers, table.values, strict=True):
        if name in table.odd:
            rows = table.odd[name].index.to_numpy()
            mender.mend(name, values, rows, table.odd[name].set_axis(table.lines[rows]))
    if not request.layout:
        _convert(table, late := plan.late_numbers(table), mender)
        numbers += late
    mender.report()
    settle_idle_lines(body, table, plan.keeps_empty_rows(request))
    columns = Columns(body.names, table.lines, numbers, table.values, table.text)
    return assemble_columns(source, columns, plan.roles, request)


def plan_of(source: Source, request: Request) -> Plan:
    dressings = strip_terminal_text(source)
    body, header, head = _find_body(source, request)
    names, layout = body.names, request.layout
    samples = dict.fromkeys(names, ()) | dict(
        zip(names, zip_longest(*(row.cells for row in head), fillvalue=""), strict=False)
    )
    text = {name for name in names if number_unit(samples[name]) is None}
    roles = assign_roles(source, names, request, named=header.named, text=text)
    numbers = [name for name in names if name in roles.features]
    if layout:
        numbers = [name for name in numbers if roles.features[name] not in layout.text]
    else:
        numbers = [
            name for name in numbers if name not in text and not GAPS.issuperset(samples[name])
        ]
    mender = _mender(body, [row.line for row in head], [samples[name] for name in numbers])
    is_open = not any("," in cell or "." in cell for name in numbers for cell in samples[name])
    others = samples.keys() - numbers
    repeating = {name for name in others if len(set(samples[name])) <= len(head) / 2}
    return Plan(body, roles, numbers, repeating, mender, is_open, dressings)


def _find_body(source: Source, request: Request) -> tuple[Body, Header, list[Row]]:
    """The body, the header above it, and its first rows."""
    labview_line = labview_table_line(source)
    delimiter = find_delimiter(source, labview_line or 1)
    head = head_rows(source, delimiter, labview_line or 1)
    if not head:
        next((row for row in split_rows(source, delimiter) if any(row.cells)), None)  # May raise.
        raise source.error("has no data rows. Export the data again.")
    source.check_size(columns=len(typical_rows(head)[0]) - 1)  # less a trailing separator's
    header = find_header(source, head, delimiter, request)
    above = [row.cells for row in head if row.line < header.first_data_line]
    head = [row for row in head if row.line >= header.first_data_line and row.cells not in above]
    # LabVIEW names a last column for comments, and gives most rows no such cell.
    has_remarks = bool(labview_line) and header.names[1:][-1:] == ["Comment"]
    if has_remarks and "comment" not in request.label_names():
        header = replace(header, names=header.names[:-1])
    width = max([len(header.names), *map(len, typical_rows(head))])
    heading = [line for line in islice(source.lines(), header.first_data_line - 1) if line.strip()]
    body = Body(
        source, header.first_data_line, delimiter, header.names, width, heading, has_remarks
    )
    return body, header, head


def _mender(body: Body, lines: list[int], samples: list[tuple[str, ...]]) -> Mender:
    decimal = "."
    if body.delimiter != "," or b'"' in body.source.data:
        figures = (pair for cells in samples for pair in zip(lines, cells, strict=False))
        decimal = find_decimal_mark(body.source, body.delimiter, figures)
    every = (cell for cells in samples for cell in cells)
    return Mender(body.source, decimal, cache(lambda: proven_decimal_mark(every) == decimal))


def _code_columns(table: Parsed, numbers: list[str]) -> set[str]:
    """Columns whose words, below the head, show their numbers to be codes."""
    codes = set()
    for name, values in zip(numbers, table.values, strict=True):
        if name in table.odd and are_codes([], words := table.odd[name].str.strip().unique()):
            distinct = pd.unique(values[~np.isnan(values)])[: MOST_CODES + 1]
            if are_codes((canonical(str(value)) for value in distinct), words):
                codes.add(name)
    return codes


def _is_numeric(cells: Any) -> bool:
    """Judged by a bounded sample from all along the column, without its gaps."""
    if GAPS.isdisjoint(sample := _spread(cells)) and number_unit(sample) is None:
        return False
    filled = cells[~cells.isin(list(GAPS))]
    if number_unit(_spread(filled)) is None:
        return False
    distinct = [cell.strip() for cell in filled.unique()[: 2 * MOST_CODES]]
    return not are_codes(filter(str.isdigit, distinct), (c for c in distinct if not c.isdigit()))


def _spread(cells: Any) -> list[str]:
    step = len(cells) // 500 + 1
    if step > 200:  # Arrow would first join all its chunks.
        return [cells[place] for place in range(0, len(cells), step)]
    sample: list[str] = np.asarray(cells[::step]).tolist()
    return sample


def _convert(table: Parsed, names: list[str], mender: Mender) -> None:
    """Move columns from the text to the end of the numbers."""
    columns = (pd.Series(as_written(table.text.pop(n)), table.lines, object, n) for n in names)
    if values := [mended_numbers(mender, cells) for cells in columns]:
        table.values = np.vstack([table.values, *values])


def settle_idle_lines(
    body: Body,
    table: Parsed,
    keep_empty_rows: bool,
    waiting: Iterable[int] = (),
    is_last: bool = True,
) -> list[int]:
    """Note the lines that were set aside, and bring back those that are samples.

    Gives the empty rows that end a piece: they are `waiting` until the next shows what they are.
    """
    notes, heading, empty = table.oddities, set(body.heading), list(waiting)
    separators = notes["skipped rows of bare separators"]
    for line, text in table.idle:
        if is_comment(text):
            notes["skipped comments"].append(line)
        elif text.strip(f'"{body.delimiter} \t\n') and text in heading:
            notes["skipped repeats of the header"].append(line)
        elif text.strip(" \t\n" if body.delimiter == SPACES else " \n"):
            is_whole = text.count(body.delimiter) + 1 >= len(body.names)
            (empty if keep_empty_rows and is_whole else separators).append(line)
    padding = [line for line in empty if not len(table.lines) or line > table.lines[-1]]
    if len(padding) > 1 or not is_last:  # A run of them at the end is a spreadsheet's.
        separators += padding if is_last else []
        del empty[len(empty) - len(padding) :]
    if empty:
        lines = np.concatenate([table.lines, empty])
        order = lines.argsort()
        table.lines = lines[order]
        gaps = np.full((len(table.values), len(empty)), np.nan)
        table.values = np.hstack([table.values, gaps])[:, order]
        for name, cells in table.text.items():
            filled = np.concatenate([as_written(cells), [""] * len(empty)], dtype=np.object_)
            table.text[name] = pd.arrays.NumpyExtensionArray(filled[order])
    for what, found in notes.items():
        if found:
            body.source.note(f"{what} (line {listed(sorted(found), quote='')}).")
    return [] if is_last else padding


def _check_last_row(body: Body, table: Parsed, label: str | None) -> None:
    """Faults that leave a last row of the right width."""
    source, last = body.source, body.names[-1]
    if len(table.lines) < 2:
        return
    line = int(table.lines[-1])
    if start := summary_start(body, table):
        raise summary_error(source, start, line)
    if last == label and not source.data.endswith(b"\n"):
        note_stump(source, line, table.text[last][-1], set(table.text[last][:-1].unique()))


def summary_start(body: Body, table: Parsed) -> str | None:
    """The word, such as Total, with which the last row starts and no other does."""
    first = body.names[0]
    starts = table.text.get(first)
    if first in table.odd and table.odd[first].index[-1] == len(table.lines) - 1:
        starts = table.odd[first].array
    if starts is None or not SUMMARY.fullmatch(start := starts[-1]):
        return None
    return start if pd.Series(starts).eq(start).sum() == 1 else None


def summary_error(source: Source, start: str, line: int) -> InputError:
    return source.error(f'"{start}" starts a summary, not a sample. Remove it.', line)


def note_stump(source: Source, line: int, stump: str, others: Collection[str]) -> None:
    if stump and stump not in others and any(other.startswith(stump) for other in others):
        source.note(f'line {line} may be cut off: no other row has the label "{stump}".')
