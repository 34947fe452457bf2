"""CSV and its kin, a stretch of lines at a time, by the plan that the head gives."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from patrec.data.assembly import Columns, assemble_columns
from patrec.data.body import Parsed
from patrec.data.dataset import Dataset
from patrec.data.delimited import (
    SUMMARY,
    Plan,
    note_stump,
    plan_of,
    settle_idle_lines,
    summary_error,
    summary_start,
)
from patrec.data.dialect import OpenQuoteError, has_decimal_commas
from patrec.data.pieces.notes import Notes
from patrec.data.pieces.rows import widened_size
from patrec.data.pieces.text import Text
from patrec.data.roles import Request
from patrec.data.source import Source
from patrec.limits import MOST_CLASSES


def delimited_pieces(text: Text, request: Request, size: int, notes: Notes) -> Iterator[Dataset]:
    plan, carried, ending = _plan(text.head(), request, notes), None, _Ending()
    mender, waiting = plan.mender, list[int]()
    for stretch, is_last in text.stretches(widened_size(size, plan.body.width)):
        for pattern in plan.dressings:
            stretch.data = pattern.sub(b"", stretch.data)
        if carried:
            stretch = replace(carried, data=carried.data + stretch.data)
        if plan.is_decimal_open and has_decimal_commas(stretch.data, plan.body.delimiter):
            plan.is_decimal_open, mender.decimal = False, "." if mender.has_seen_fractions else ","
        table, carried = _parsed(plan, stretch, is_last)
        ending.follow(plan, table, is_last)
        for name, values in zip(plan.numbers, table.values, strict=True):
            odd = table.odd.get(name)
            rows = np.zeros(0, np.int64) if odd is None else odd.index.to_numpy()
            cells = None if odd is None else odd.set_axis(table.lines[rows])
            mender.mend_piece(name, values, rows, cells)
        keeps_empty = plan.keeps_empty_rows(request)
        waiting = settle_idle_lines(plan.body, table, keeps_empty, waiting, is_last)
        if len(table.lines):
            columns = Columns(plan.body.names, table.lines, plan.numbers, table.values, table.text)
            yield assemble_columns(stretch, columns, plan.roles, request)
        notes.add(stretch.notes)
    mender.report()
    notes.add([*text.source.notes, *mender.source.notes])


def whole_rows(head: Source, request: Request) -> Source:
    """The head without a last row whose quoted cell goes on below."""
    if b'"' in head.data:
        plan = plan_of(replace(head, notes=[]), request)
        _parsed(plan, head := plan.body.source, is_last=False)
    return replace(head, notes=[])


def _plan(head: Source, request: Request, notes: Notes) -> Plan:
    plan = plan_of(head, request)
    notes.add(head.notes)
    if not request.layout:  # each column keeps the kind that it has in the head
        table = plan.without_codes(_parsed(plan, head, is_last=False)[0])
        numbers = {*plan.numbers, *plan.late_numbers(table)}
        plan.numbers = [name for name in plan.body.names if name in numbers]
    head.data, head.notes = b"", []
    return plan


def _parsed(plan: Plan, stretch: Source, is_last: bool) -> tuple[Parsed, Source | None]:
    """The rows, and what is cut from the stretch because a quoted cell goes on in the next."""
    plan.body = replace(plan.body, source=stretch)
    try:
        return plan.parsed(), None
    except OpenQuoteError as error:
        if is_last:
            raise
        rest = stretch.data.split(b"\n", error.line - stretch.first_line)[-1]
        stretch.data = stretch.data[: len(stretch.data) - len(rest)]
        return plan.parsed(), Source(stretch.name, rest, first_line=error.line)


class _Ending:
    """Whether the last row is a summary or is cut off shows only against all others."""

    def __init__(self) -> None:
        self.summary: tuple[str, int] | None = None
        self.starts: set[str] = set()
        self.labels: set[str] = set()
        self.rows = 0

    def follow(self, plan: Plan, table: Parsed, is_last: bool) -> None:
        body, label = plan.body, plan.roles.label
        if len(table.lines):
            line, start = int(table.lines[-1]), summary_start(body, table)
            self.summary = (start, line) if start and start not in self.starts else None
            self.starts |= _summary_words(table.text.get(body.names[0]))
            self.rows += len(table.lines)
            if label == body.names[-1] and len(self.labels) <= MOST_CLASSES:
                cells, is_open = table.text[label], not body.source.data.endswith(b"\n")
                self.labels |= set(cells[: len(cells) - is_open].unique())
                if is_open:
                    note_stump(body.source, line, cells[-1], self.labels)
        if self.summary and self.rows > 1 and (is_last or body.names[0] in plan.numbers):
            raise summary_error(body.source, *self.summary)


def _summary_words(cells: "pd.api.extensions.ExtensionArray | None") -> set[str]:
    if cells is None:
        return set()
    words = pa.array(cells.categories if isinstance(cells, pd.Categorical) else cells)
    found = pc.match_substring_regex(words, f"^(?:{SUMMARY.pattern})$", ignore_case=True)
    return set(words.filter(found).unique().to_pylist())
