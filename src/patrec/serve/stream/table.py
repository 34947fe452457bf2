"""Which cell of a line is which: by a header, or by the order of training."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from patrec.data.cells import tidy
from patrec.data.dialect import SPACES, find_delimiter, is_comment, split_lines
from patrec.data.roles import Request, Roles, assign_roles, find_columns, folded, numbered
from patrec.data.source import Source, counted
from patrec.errors import InputError
from patrec.serve.stream.numbers import Garbled

DELIMITERS = ",;\t|" + SPACES


def cells_of(text: str, delimiter: str) -> list[str]:
    if '"' not in text:
        return text.split(None if delimiter == SPACES else delimiter)
    try:
        return next(split_lines(Source(""), delimiter, [(0, f"{text}\n")])).cells
    except InputError:
        raise Garbled("has a quoted cell that does not end where it should") from None


def likely_cells(text: str) -> tuple[str, list[str]]:
    """The delimiter and the cells, where nothing is known of either."""
    try:
        delimiter = find_delimiter(Source("", f"{text}\n".encode()))
        return delimiter, [*map(str.strip, cells_of(text, delimiter))]
    except (InputError, Garbled):
        return ",", []


def readings_as_header(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each delimiter with the names that it gives."""
    text = text.lstrip("#%") if is_comment(text) or text.startswith("% ") else text
    for delimiter in DELIMITERS:
        with suppress(Garbled):
            yield delimiter, [*map(tidy, cells_of(text, delimiter))]
    yield SPACES, re.split(r"\s{2,}|\t", text.strip())  # names with a space in them


def known_places(names: list[str], request: Request) -> list[int]:
    known = request.expected_names()
    return [place for place, name in enumerate(names) if folded(name) in known]


@dataclass
class Table:
    delimiter: str
    names: list[str]
    roles: Roles
    is_named: bool
    ends_in_separator: bool = False

    @classmethod
    def named(cls, source: Source, delimiter: str, names: list[str], request: Request) -> Self:
        names = _without_trailing(names, 1)
        firsts = {name: place for place, name in reversed([*enumerate(names)]) if name}
        names = [
            name if firsts.get(name) == place else f"column {place + 1}"
            for place, name in enumerate(names)
        ]
        return cls(delimiter, names, assign_roles(source, names, request, text=names[-1:]), True)

    @classmethod
    def by_position(
        cls, source: Source, delimiter: str, cells: list[str], request: Request
    ) -> Self:
        least = len(request.layout.columns) if request.layout else 1
        names = numbered(len(_without_trailing(cells, least)))
        return cls(delimiter, names, assign_roles(source, names, request, named=False), False)

    @property
    def trained_names(self) -> list[str]:
        """Each column's name in training, where it has one."""
        names = self.roles.features | self.roles.renamed
        return [names.get(name, name) for name in self.names]

    @property
    def extras(self) -> dict[str, int]:
        """The places of the columns that are neither features nor the label."""
        taken = {*self.roles.features, self.roles.label}
        pairs = enumerate(zip(self.names, self.trained_names, strict=True))
        return {trained: place for place, (name, trained) in pairs if name not in taken}

    def place_of(self, column: str) -> int | None:
        names = self.trained_names
        return next(map(names.index, find_columns(names, [column]).values()), None)

    def cells(self, text: str) -> list[str]:
        """One for each name."""
        cells, count = cells_of(text, self.delimiter), len(self.names)
        if len(cells) == count and (cells[-1] or not self.ends_in_separator):
            return cells
        if len(cells) > count and not "".join(cells[count:]).strip():
            self.ends_in_separator = True
            return cells[:count]
        if self.delimiter == "\t" and len(cells) > count == len(words := text.split()):
            return words  # lined up by runs of tabs
        found = counted(len(cells) - (len(cells) == count), "cell")
        raise Garbled(f"has {found} where the table has {counted(count, 'column')}")

    def agrees_with(self, names: list[str], request: Request) -> bool:
        """Whether these may be its own names, with some cut off or garbled."""
        own, names = [*map(folded, self.trained_names)], _without_trailing(names, 1)
        if self.roles.label and not self.is_named and request.layout:
            own[self.names.index(self.roles.label)] = folded(request.layout.label or "")
        known = {place: folded(names[place]) for place in known_places(names, request)}
        return any(
            all(own[place + shift :][:1] == [name] for place, name in known.items())
            for shift in (0, len(own) - len(names))
        )


def _without_trailing(cells: list[str], least: int) -> list[str]:
    return cells[:-1] if len(cells) > least and not cells[-1] else cells
