"""What each line is: a sample, a header, something to pass over, or garbled."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from patrec.data import Layout
from patrec.data.cells import is_word
from patrec.data.dialect import SPACES, Row, is_comment
from patrec.data.header import RULE, is_units
from patrec.data.notation import as_figure
from patrec.data.roles import Request, find_columns, folded, numbered_span
from patrec.data.source import Source, listed
from patrec.errors import InputError
from patrec.serve.stream.lines import Line
from patrec.serve.stream.notes import Notes
from patrec.serve.stream.numbers import Garbled, Numbers
from patrec.serve.stream.table import (
    Table,
    cells_of,
    known_places,
    likely_cells,
    readings_as_header,
)

_LONGEST_PREAMBLE = 1000  # lines
_MOST_MISFITS = 10  # lines of numbers in a row, equally wide, that the model cannot be matched with
_BARE = re.compile(r'[\s,;|"]*')


class Sample(NamedTuple):
    line: int
    numbers: list[float] | None  # None if the line is garbled
    cells: list[str] | None  # None if they cannot be told apart
    table: Table
    starts: int  # how many headers have come before it


class Reader:
    """Each line is judged by those before it, and never by those after."""

    def __init__(self, layout: Layout, name: str, notes: Notes) -> None:
        self.table: Table | None = None
        self.first_table: Table | None = None
        self._layout, self._request = layout, Request(layout=layout)
        self._name, self._notes = name, notes
        self.numeric = [column for column in layout.columns if column not in layout.text]
        self._key = folded(layout.columns[0])
        self._above: list[Line] = []
        self._heading: set[str] = set()  # the lines that come again when a logger starts anew
        self._header, self._starts, self._since_header = "\n", 0, 0
        self._misfits = (0, 0, 0)  # the last such line, its width, and their count
        self._refusal = InputError(f"{name} has no table. {self._remedy}")

    def read(self, line: Line) -> Sequence[Sample]:
        number, text, fault = line
        if not fault and not text.strip(" "):
            return ()
        if (table := self.table) is None:
            return self._first(line)
        if fault:
            return self._garbled(number, fault, None, table)
        if text in self._heading or (text[0] in "#`" and is_comment(text)):
            self._restart(line)
            return ()
        if not self._since_header and table.is_named and self._is_subheading(line, table):
            return ()
        cells = None
        try:
            cells = table.cells(text)
            if (
                not cells[0].strip()
                and _BARE.fullmatch(text)
                and len(cells) > len(self._layout.columns)
            ):
                return ()  # with nothing but features, bare separators are a sample of gaps
            if not self.numeric and self._key in text.casefold() and self._restart(line):
                return ()
            numbers = self._numbers.of([cells[place] for place in self._places])
        except Garbled as error:
            return self._odd(line, str(error), cells, table)
        self._since_header += 1
        return (Sample(number, numbers, cells, table, self._starts),)

    def finish(self) -> None:
        if self.table is None and self._above:
            raise self._refusal
        if self.table is None:
            self._notes.say(f"{self._name} was empty.")

    @property
    def _remedy(self) -> str:
        return f"Send CSV with a header that names {listed(self._layout.columns)}."

    def _first(self, line: Line) -> Sequence[Sample]:
        """A line above the table, or its first."""
        if self._is_header(line):
            if self._above:
                self._notes.once(f"{self._name}: skipped the text above line {line.number}.")
            return ()
        delimiter, cells = likely_cells(line.text)
        if self._looks_like_data(line, cells) and self._begin(line, delimiter, cells):
            assert self.table
            cut = [each for each in self._above if _has_figure(likely_cells(each.text)[1])]
            self._heading -= {each.text for each in cut}
            if len(cut) < len(self._above):
                self._notes.once(f"{self._name}: skipped the text above line {line.number}.")
            return [sample for each in (*cut, line) for sample in self.read(each)]
        self._above.append(line._replace(text=line.text[:10_000]))
        if len(self._above) > _LONGEST_PREAMBLE:
            raise self._refusal
        return ()

    def _is_header(self, line: Line) -> bool:
        """If it is one, later lines are read by it."""
        wanted = self._layout.columns
        for delimiter, names in readings_as_header(line.text):
            is_prose = delimiter == SPACES and (is_comment(line.text) or ":" in line.text)
            if is_prose and self._count_known(names) < len(names):
                continue  # it only mentions the columns
            is_count = self.table is None and numbered_span(self._layout) and _counts_columns(names)
            if is_count or len(find_columns(names, wanted)) == len(wanted):
                self._adopt(Table.named(self._source(), delimiter, names, self._request), line)
                return True
        return False

    def _looks_like_data(self, line: Line, cells: list[str]) -> bool:
        if not any(cells) or is_comment(line.text) or line.text.strip('"').startswith("sep="):
            return False
        if not self.numeric:
            return not known_places(cells, self._request) or bool(numbered_span(self._layout))
        figures = sum(not is_word(cell) or bool(as_figure(cell)) for cell in cells if cell)
        return figures > 0 and figures >= min(len(self.numeric), len(cells)) / 2

    def _begin(self, line: Line, delimiter: str, cells: list[str]) -> bool:
        """Take the line for the first row, where no header has named all the model's columns."""
        request, above = self._request, next((e for e in self._above[::-1] if not e.fault), None)
        names = likely_cells(above.text)[1] if above and not is_comment(above.text) else []
        is_wordy = bool(names) and not _has_figure(names)
        if above and is_wordy and len(names) == len(cells) > 1:
            # A header of other names is refused, unless the model has none to match them with.
            self._adopt(Table.named(self._source(), delimiter, names, request), above)
            return True
        try:
            table = Table.by_position(source := self._source(), delimiter, cells, request)
            places = [table.place_of(column) or 0 for column in self.numeric]
            Numbers(self.numeric, delimiter).of([cells[place] for place in places])
        except Garbled:
            return False
        except InputError as error:
            self._refusal = error
            # Settings above a header come as a name and a value, and may be many.
            is_row = 2 * sum(map(bool, map(as_figure, cells))) > len(cells)
            if is_row and self._count_misfit(line, cells) >= _MOST_MISFITS:
                raise
            return False
        if (
            is_wordy
            and len(known_places(names, request)) > 1
            and not table.agrees_with(names, request)
        ):
            Table.named(source, delimiter, names, request)  # which names the missing column
        self._adopt(table, None)
        return True

    def _adopt(self, table: Table, header: Line | None) -> None:
        self.table, self.first_table = table, self.first_table or table
        self._places = [table.place_of(column) or 0 for column in self.numeric]
        self._numbers = Numbers(self.numeric, table.delimiter)
        self._heading = {each.text for each in (*self._above, header) if each and each.text}
        self._header = header.text if header else "\n"
        self._starts, self._since_header = self._starts + 1, 0
        self._notes.once(*self._said.notes)

    def _source(self) -> Source:
        self._said = Source(self._name)
        return self._said

    def _restart(self, line: Line) -> bool:
        """Whether the line is a header, the same as before or a new one."""
        if line.text == self._header:
            self._starts, self._since_header = self._starts + 1, 0
        elif not self._is_header(line):
            return False
        self._notes.of_line(line.number, "is a header again, as after a restart. It is skipped.")
        return True

    def _odd(
        self, line: Line, fault: str, cells: list[str] | None, table: Table
    ) -> Sequence[Sample]:
        """A line that is no row of the table."""
        number, text, _ = line
        if _BARE.fullmatch(text):
            return ()
        if text.endswith(self._header):  # the logger stopped in mid-line
            garbled = self._garbled(number, "is cut off by a header", None, table)
            self._starts, self._since_header = self._starts + 1, 0
            return garbled
        if ": " not in text and self._has_names(text):
            if self._restart(line):
                return ()
            names = max((each for _, each in readings_as_header(text)), key=self._count_known)
            if not table.agrees_with(names, self._request):  # later rows would be misread
                raise Source(self._name).error(
                    f"has a new header that lacks some of the model's columns. {self._remedy}",
                    number,
                )
        if cells is None and not table.is_named and self._outvotes_first_rows(line):
            return self.read(line)
        return self._garbled(number, fault, cells, table)

    def _outvotes_first_rows(self, line: Line) -> bool:
        """A garbled first row may fit the model by chance, and must not settle the columns."""
        if self._since_header > 2:
            return False
        delimiter, cells = likely_cells(line.text)
        with suppress(InputError):
            if self._count_misfit(line, cells) > self._since_header and self._begin(
                line, delimiter, cells
            ):
                self._misfits = (0, 0, 0)
                self._notes.of_line(
                    line.number,
                    "shows that the first row was cut off or garbled. Disregard the answers above.",
                )
                return True
        return False

    def _count_misfit(self, line: Line, cells: list[str]) -> int:
        """How many lines in a row have been of this width."""
        number, width, count = self._misfits
        count = (
            count + (number < line.number)
            if width == len(cells) and line.number <= number + 1
            else 1
        )
        self._misfits = (line.number, len(cells), count)
        return count

    def _has_names(self, text: str) -> bool:
        most = max(self._count_known(names) for _, names in readings_as_header(text))
        return most >= min(len(self._layout.columns), max(2, len(self._layout.columns) / 2))

    def _count_known(self, names: list[str]) -> int:
        return len(known_places(names, self._request))

    def _is_subheading(self, line: Line, table: Table) -> bool:
        """A row of units, or a rule."""
        try:
            row = Row(line.number, [*map(str.strip, cells_of(line.text, table.delimiter))])
        except Garbled:
            return False
        is_rule = (
            bool(self.numeric)
            and any(row.cells)
            and all(map(RULE.fullmatch, filter(None, row.cells)))
        )
        if not is_rule and (_has_figure(row.cells) or not is_units(row, [], self._places)):
            return False
        if len(self._heading) < _LONGEST_PREAMBLE:
            self._heading.add(line.text)
        self._notes.once(f"{self._name}: skipped line {line.number} as a row of units.")
        return True

    def _garbled(
        self, number: int, fault: str, cells: list[str] | None, table: Table
    ) -> Sequence[Sample]:
        self._notes.of_line(number, f"{fault}. It is passed over as unknown.")
        return (Sample(number, None, cells, table, self._starts),)


def _has_figure(cells: list[str]) -> bool:
    return any(map(as_figure, cells))


def _counts_columns(names: list[str]) -> bool:
    """As pandas heads the columns of an array."""
    return len(names) > 3 and names[:-1] == [*map(str, range(len(names) - 1))]
